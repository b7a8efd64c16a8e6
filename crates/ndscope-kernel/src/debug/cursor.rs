//! A work-item's private state at one step of a window.

use super::geometry::Position;
use super::outline::SiteId;
use super::tracer::Analysis;
use super::window::{Event, Window};
use super::words::next_visit;
use crate::expression::Bytes;
use crate::syntax::KERNEL;
use std::rc::Rc;

pub struct Cursor {
    analysis: Rc<Analysis>,
    pub window: Rc<Window>,
    pub step: u64,
    pub epoch: u64,
    pub image: Bytes,
    visits: Vec<u64>,
    /// The window's next word.
    word: usize,
}

impl Cursor {
    pub fn new(analysis: Rc<Analysis>, window: Rc<Window>, step: u64) -> Self {
        let (mut image, mut visits) = (window.image.clone(), window.visits.clone());
        image.resize(analysis.slots.bytes as usize, None);
        visits.resize(analysis.outline.sites.len(), 0);
        let (before, epoch) = (window.first_step.wrapping_sub(1), window.first_epoch);
        let mut own = Self { analysis, window, step: before, epoch, image, visits, word: 0 };
        own.advance(step);
        own
    }

    /// To any step of its window.
    pub fn go(&mut self, step: u64) {
        if step < self.step {
            *self = Self::new(self.analysis.clone(), self.window.clone(), step);
        }
        self.advance(step);
    }

    fn advance(&mut self, step: u64) {
        while self.step != step
            && let Some((event, length)) = Event::decode(&self.window.words[self.word..])
        {
            self.word += length;
            match event {
                Event::Step(site) => {
                    self.step = self.step.wrapping_add(1);
                    self.visits[site] = next_visit(self.visits[site], self.epoch);
                }
                Event::Value { slot, bytes, bits } => {
                    self.image[slot..slot + bytes]
                        .copy_from_slice(&bits.to_le_bytes().map(Some)[..bytes]);
                }
                Event::Clear { slot, bytes } => self.image[slot..slot + bytes].fill(None),
                Event::Barrier => self.epoch += 1,
                Event::Access(_) | Event::Ticket(_) => {}
            }
        }
    }

    pub fn position(&self) -> Position {
        Position { item: self.window.item, step: self.step }
    }

    pub fn site(&self) -> SiteId {
        self.window.site(self.step)
    }

    /// The latest visit of a site, which names the same point for all of a group.
    pub fn visit(&self, site: SiteId) -> u64 {
        self.visits[site]
    }

    pub fn number(&self, slot: u64, bytes: usize) -> Option<u64> {
        let bytes = self.image[slot as usize..][..bytes].iter().rev();
        bytes.into_iter().try_fold(0, |all, &byte| Some(all << 8 | u64::from(byte?)))
    }

    /// Its site, and then those to which each function will return.
    pub fn frames(&self) -> Vec<SiteId> {
        let Analysis { outline, slots, .. } = &*self.analysis;
        let caller = |&site: &SiteId| {
            let function = Some(outline.sites[site].function).filter(|&it| it != KERNEL)?;
            let caller = self.number(slots.functions[function].caller, 4)? as SiteId;
            (outline.sites.get(caller)?.callee == Some(function)).then_some(caller)
        };
        std::iter::successors(Some(self.site()), caller).take(slots.functions.len()).collect()
    }
}
