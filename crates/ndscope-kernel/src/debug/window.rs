//! A stretch of one work-item's steps, as the recorder logged it.

use super::outline::SiteId;
use super::words::{event, next_visit};
use crate::expression::Bytes;
use std::ops::RangeInclusive;

#[derive(Clone, Copy)]
pub struct Access {
    pub realm: u64,
    pub address: u64,
    pub bytes: u64,
    pub bits: u64,
    /// Or else it is what a load gave.
    pub is_store: bool,
}

#[derive(Clone, Copy)]
pub enum Event {
    Step(SiteId),
    Value { slot: usize, bytes: usize, bits: u64 },
    Clear { slot: usize, bytes: usize },
    Access(Access),
    Ticket(u64),
    Barrier,
}

impl Event {
    /// The first of `words`, and how many it takes.
    pub fn decode(words: &[u64]) -> Option<(Self, usize)> {
        let head = *words.first()?;
        let (bytes, operand) = ((head as u32 >> 8) as usize, (head >> 32) as usize);
        Some(match head as usize & 15 {
            event::STEP => (Self::Step(operand), 1),
            event::VALUE if bytes <= 8 => {
                (Self::Value { slot: operand, bytes, bits: *words.get(1)? }, 2)
            }
            event::CLEAR => (Self::Clear { slot: operand, bytes }, 1),
            kind @ (event::STORE | event::SEEN) if bytes <= 8 => {
                let (address, bits, is_store) = (*words.get(2)?, words[1], kind == event::STORE);
                (
                    Self::Access(Access {
                        realm: operand as u64,
                        address,
                        bytes: bytes as u64,
                        bits,
                        is_store,
                    }),
                    3,
                )
            }
            event::TICKET => (Self::Ticket(operand as u64), 1),
            event::BARRIER => (Self::Barrier, 1),
            _ => return None,
        })
    }
}

impl Access {
    /// Each byte that it has of the `bytes` from `start`, with its offset there.
    pub fn within(self, start: u64, bytes: u64) -> impl Iterator<Item = (usize, u8)> {
        (0..self.bytes).filter_map(move |at| {
            let offset = self.address.wrapping_add(at).wrapping_sub(start);
            (offset < bytes).then_some((offset as usize, (self.bits >> (8 * at)) as u8))
        })
    }
}

/// An access, and when it was made.
#[derive(Clone, Copy)]
pub struct Timed {
    pub access: Access,
    pub step: u64,
    pub epoch: u64,
    pub ticket: u64,
    /// It is a load that no store in its step came before, so it tells of the step's start.
    pub is_early: bool,
}

impl Timed {
    /// For its own work-item.
    pub fn is_known_at(&self, step: u64) -> bool {
        self.step < step || self.step == step && self.is_early
    }
}

#[derive(Default)]
pub struct Window {
    pub item: u64,
    pub first_step: u64,
    pub first_epoch: u64,
    /// These two as they are before the first word. They are empty for the first step.
    pub image: Bytes,
    pub visits: Vec<u64>,
    pub words: Vec<u64>,
    /// For each step. What happens in the last may be missing.
    pub sites: Vec<u32>,
    /// All that happened in earlier epochs, from the first step on, is here.
    pub last_epoch: u64,
    /// The work-item ends within it.
    pub is_last: bool,
    /// For each object: its address in its realm, and in its space.
    pub bases: Vec<[u64; 2]>,
}

impl Window {
    /// Checks the words, and drops the steps after epoch `horizon`. Gives whether any were dropped,
    /// or `None` if the words are no log.
    pub fn index(&mut self, sites: usize, image_bytes: usize, horizon: u64) -> Option<bool> {
        let mut at = 0;
        self.last_epoch = self.first_epoch;
        while at < self.words.len() && self.last_epoch <= horizon {
            let (event, length) = Event::decode(&self.words[at..])?;
            match event {
                Event::Step(site) => self.sites.push((site < sites).then_some(site as u32)?),
                Event::Value { slot, bytes, .. } | Event::Clear { slot, bytes } => {
                    (slot + bytes <= image_bytes).then_some(())?
                }
                Event::Barrier => self.last_epoch += 1,
                Event::Access(_) | Event::Ticket(_) => {}
            }
            at += length;
        }
        let is_cut = self.last_epoch > horizon;
        self.words.truncate(at);
        (self.is_last, self.last_epoch) = (self.is_last && !is_cut, self.last_epoch.min(horizon));
        Some(is_cut)
    }

    /// It has at least one step.
    pub fn last_step(&self) -> u64 {
        self.first_step + self.sites.len() as u64 - 1
    }

    pub fn covers(&self, steps: &RangeInclusive<u64>) -> bool {
        self.first_step <= *steps.start()
            && *steps.end() < self.first_step + self.sites.len() as u64
    }

    pub fn site(&self, step: u64) -> SiteId {
        self.sites[(step - self.first_step) as usize] as SiteId
    }

    /// Each with the step and the epoch in which it happens.
    pub fn events(&self) -> impl Iterator<Item = (Event, u64, u64)> {
        let (mut at, mut step, mut epoch) = (0, self.first_step.wrapping_sub(1), self.first_epoch);
        std::iter::from_fn(move || {
            let (event, length) = Event::decode(&self.words[at..])?;
            at += length;
            step = step.wrapping_add(matches!(event, Event::Step(_)).into());
            epoch += u64::from(matches!(event, Event::Barrier));
            Some((event, step, epoch))
        })
    }

    pub fn accesses(&self) -> impl Iterator<Item = Timed> {
        let (mut ticket, mut is_early) = (0, true);
        self.events().filter_map(move |(event, step, epoch)| {
            match event {
                Event::Step(_) => is_early = true,
                Event::Ticket(number) => ticket = number,
                Event::Barrier => (ticket, is_early) = (0, false),
                Event::Access(access) => {
                    is_early &= !access.is_store;
                    return Some(Timed { access, step, epoch, ticket, is_early });
                }
                Event::Value { .. } | Event::Clear { .. } => {}
            }
            None
        })
    }

    /// The step that is this visit of a site.
    pub fn step_of(&self, site: SiteId, visit: u64) -> Option<u64> {
        let mut last = self.visits.get(site).copied().unwrap_or(0);
        self.events().find_map(|(event, step, epoch)| {
            matches!(event, Event::Step(it) if it == site)
                .then(|| last = next_visit(last, epoch))?;
            (last == visit).then_some(step)
        })
    }
}
