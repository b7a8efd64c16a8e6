//! Runs errands on the device: over as few groups at a time as the kernel allows, so that an early
//! hit is found early.

use super::Trouble;
use super::find::{Hit, Stretch};
use super::geometry::Position;
use super::inspection::Inspection;
use super::launcher::{Ran, Scope};
use super::made::Made;
use super::tracer::{Errand, QUEST, Task};
use super::words::{HIT_ROWS, quest};
use super::workshop::{News, overwritten};
use crate::rewrite::Given;
use ndscope_model::text::count;
use std::ops::{ControlFlow, Range};

const FIRST_ITEMS: u64 = 4096;
/// A part of the launch should take about this long.
const PART_NS: u64 = 300_000_000;
pub const ANSWERS: usize = quest::COUNT + 3 * HIT_ROWS;

/// What a run is asked beside its stretch.
#[derive(Clone, Copy, Default)]
pub struct Terms {
    pub visit: u64,
    pub answer_words: u64,
    /// It must go on until no work-item of the stretch is spent.
    pub is_thorough: bool,
}

/// As `__nd_mix`.
fn mix(hash: u64, bits: u64) -> u64 {
    (hash ^ hash >> 29 ^ bits).wrapping_mul(0x9e37_79b9_7f4a_7c15).wrapping_add(1)
}

impl Inspection {
    pub(super) fn searcher(&self, errands: &[Errand]) -> Result<Made, Trouble> {
        self.history.launcher.make(&self.questions.program, Task::Search(errands))
    }

    pub(super) fn search(
        &mut self,
        errands: &[Errand],
        mut stretch: Stretch,
    ) -> Result<Option<Hit>, Trouble> {
        let mut made = self.searcher(errands)?;
        let terms = Terms { is_thorough: !stretch.is_backward, ..Terms::default() };
        loop {
            let best = self.in_parts(&mut made, stretch, terms, |ran| {
                let words = ran.outcome.words(QUEST);
                let rank = words[quest::BEST] as u32;
                let item =
                    u64::from(if stretch.is_backward { rank.wrapping_sub(1) } else { !rank });
                let row = &words[quest::COUNT + 3 * (item as usize % HIT_ROWS)..];
                if rank == 0 {
                    ControlFlow::Continue(())
                } else {
                    ControlFlow::Break((item, [row[0], row[1], row[2]]))
                }
            })?;
            let Some((item, [seal, step, trap])) = best else { return Ok(None) };
            let own = stretch.within(Position::start_of(item), Position::end_of(item));
            if seal == item ^ mix(step, trap) << 32 && own.edge().is_some() {
                return Ok(Some(Hit { position: Position { item, step }, trap: trap as usize }));
            }
            if own.edge().is_none() || stretch.first.item == stretch.last.item {
                return Err(overwritten());
            }
            // Another work-item has written into its row.
            match self.search(errands, own)? {
                None => stretch.pass(if stretch.is_backward { own.first } else { own.last }),
                hit => return Ok(hit),
            }
        }
    }

    /// `look` gets each run, and may end the search.
    pub(super) fn in_parts<T>(
        &mut self,
        made: &mut Made,
        stretch: Stretch,
        terms: Terms,
        mut look: impl FnMut(&Ran) -> ControlFlow<T>,
    ) -> Result<Option<T>, Trouble> {
        let (geometry, Stretch { first, last, is_backward }) = (self.history.geometry()?, stretch);
        let items = geometry.group_items();
        let (mut left, mut groups) =
            (first.item / items..last.item / items + 1, FIRST_ITEMS.div_ceil(items));
        let mut start = [0; quest::COUNT];
        start[..quest::WANTS_LAST].copy_from_slice(&[first.item, first.step, last.item, last.step]);
        (start[quest::WANTS_LAST], start[quest::VISIT]) = (is_backward.into(), terms.visit);
        made.probe.give(Given::buffer(QUEST, ANSWERS as u64 + terms.answer_words, &start, true));
        let steps =
            first.step.max(if last.step == u64::MAX { 0 } else { last.step }).saturating_mul(2);
        let only = (first.item == last.item).then_some(first.item % items);
        while !left.is_empty() && stretch.edge().is_some() {
            let launcher = &mut self.history.launcher;
            let size = if launcher.may_run_in_parts() {
                groups.min(left.end - left.start)
            } else {
                left.end - left.start
            };
            let part: Range<u64> =
                if is_backward { left.end - size..left.end } else { left.start..left.start + size };
            self.busy = Some(part.start * items);
            let Some(ran) = launcher.run(made, &Scope { groups: part.clone(), only, steps })?
            else {
                groups = 1;
                continue;
            };
            if let ControlFlow::Break(found) = look(&ran) {
                return Ok(Some(found));
            }
            if let Some(spent) = ran.spent.filter(|_| terms.is_thorough && last.step == u64::MAX) {
                let [x, y, z] = geometry.ids(spent).unwrap_or_default().global;
                let limit = count(launcher.limit.unwrap_or(0));
                launcher.tell(News::Progress(format!(
                    "work-item ({x}, {y}, {z}) is still running after {limit} steps"
                )));
                launcher.deepen();
                (left.start, groups) = ((spent / items).clamp(part.start, part.end - 1), 1);
                continue;
            }
            groups = groups.saturating_mul((PART_NS / ran.outcome.ns.max(1)).clamp(1, 1024));
            left = if is_backward { left.start..part.start } else { part.end..left.end };
        }
        Ok(None)
    }
}
