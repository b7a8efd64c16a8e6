//! Runs errands on the device: over as few groups at a time as the kernel allows, so that an early
//! hit is found early.

use super::Trouble;
use super::find::{Hit, Stretch};
use super::geometry::Position;
use super::inspection::Inspection;
use super::launcher::{Launcher, Ran, Scope};
use super::made::Made;
use super::tracer::{Errand, QUEST, Task};
use super::words::{HIT_ROWS, quest};
use super::workshop::{News, overwritten};
use crate::rewrite::Given;
use ndscope_model::text::count;
use std::ops::Range;
use std::time::{Duration, Instant};

const FIRST_ITEMS: u64 = 4096;
/// A part of the launch should take about this long.
const PART_NS: u64 = 300_000_000;
/// After this time, a work-item that is still running no longer holds up what others have given.
const PATIENCE_FOR_ORDER: Duration = Duration::from_secs(3);
pub const ANSWERS: usize = quest::COUNT + 3 * HIT_ROWS;

/// What a run is asked beside its stretch.
#[derive(Clone, Copy, Default)]
pub struct Terms {
    pub visit: u64,
    pub answer_words: u64,
    /// The groups before a spent work-item need not be run again.
    pub may_skip: bool,
}

/// What becomes of a search after one run.
pub enum Course<T> {
    Done(T),
    NextPart,
    /// The same part again, with more steps.
    Deeper,
}

/// Decides whether a spent work-item is waited for.
pub struct Waiting {
    stretch: Stretch,
    started: Instant,
    /// One that was not.
    abandoned: Option<u64>,
}

impl Waiting {
    pub fn new(stretch: Stretch) -> Self {
        Self { stretch, started: Instant::now(), abandoned: None }
    }

    /// `is_endless` waits for as long as it takes.
    pub fn is_for(&mut self, spent: Option<u64>, is_endless: bool) -> bool {
        let Stretch { first, last, .. } = self.stretch;
        // The limit allows for all of such a stretch.
        let spent = spent.filter(|_| first.item != last.item || last.step == u64::MAX);
        let waits = spent.is_some() && (is_endless || self.started.elapsed() < PATIENCE_FOR_ORDER);
        self.abandoned = self.abandoned.or(spent.filter(|_| !waits));
        waits
    }

    pub fn confess(&self, launcher: &Launcher) {
        if let Some(item) = self.abandoned {
            let text = still_running(launcher, item) + ", so its later steps have been passed over";
            launcher.tell(News::Warning(text));
        }
    }
}

fn still_running(launcher: &Launcher, item: u64) -> String {
    let [x, y, z] = launcher.geometry.and_then(|it| it.ids(item)).unwrap_or_default().global;
    format!(
        "work-item ({x}, {y}, {z}) is still running after {} steps",
        count(launcher.limit.unwrap_or(0))
    )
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
        loop {
            let mut waiting = Waiting::new(stretch);
            let best = self.in_parts(
                &mut made,
                stretch,
                Terms { may_skip: true, ..Terms::default() },
                |ran| {
                    let words = ran.outcome.words(QUEST);
                    let rank = words[quest::BEST] as u32;
                    let item =
                        u64::from(if stretch.is_backward { rank.wrapping_sub(1) } else { !rank });
                    let row = &words[quest::COUNT + 3 * (item as usize % HIT_ROWS)..];
                    let is_before = |it: &u64| (stretch.first.item..item).contains(it);
                    let is_alone = stretch.first.item == stretch.last.item;
                    let spent = ran.spent.filter(|it| {
                        rank == 0 || stretch.is_backward && !is_alone || is_before(it)
                    });
                    match rank {
                        _ if waiting.is_for(spent, rank == 0 && !stretch.is_backward) => {
                            Course::Deeper
                        }
                        0 => Course::NextPart,
                        _ => Course::Done((item, [row[0], row[1], row[2]])),
                    }
                },
            )?;
            waiting.confess(&self.history.launcher);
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
                None => stretch.pass_part(own),
                hit => return Ok(hit),
            }
        }
    }

    /// A crash is put down to the user's expressions if the launch runs without them.
    pub(super) fn blame(
        &mut self,
        errands: &[Errand],
        stretch: Stretch,
        trouble: Trouble,
    ) -> Trouble {
        let has_expressions = errands.iter().any(|it| it.questions().next().is_some());
        if !(has_expressions && trouble.is_crash() && self.search(&[], stretch).is_ok()) {
            return trouble;
        }
        Trouble::Wrong(
            "the kernel is sound, but a condition or an expression crashed it: for some work-item, it reads far \
             outside memory\ntest its index first, with `&&`".into(),
        )
    }

    /// `look` gets each run, and may end the search.
    pub(super) fn in_parts<T>(
        &mut self,
        made: &mut Made,
        stretch: Stretch,
        terms: Terms,
        mut look: impl FnMut(&Ran) -> Course<T>,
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
        self.history.launcher.relax();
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
            self.busy = Some(part.clone());
            let Some(ran) = launcher.run(made, &Scope { groups: part.clone(), only, steps })?
            else {
                groups = 1;
                continue;
            };
            match (look(&ran), ran.spent) {
                (Course::Done(found), _) => return Ok(Some(found)),
                (Course::Deeper, Some(spent)) => {
                    launcher.tell(News::Progress(still_running(launcher, spent)));
                    launcher.deepen();
                    groups = 1;
                    if terms.may_skip && !is_backward {
                        left.start = (spent / items).clamp(part.start, part.end - 1);
                    }
                    continue;
                }
                _ => {}
            }
            groups = groups.saturating_mul((PART_NS / ran.outcome.ns.max(1)).clamp(1, 1024));
            left = if is_backward { left.start..part.start } else { part.end..left.end };
        }
        Ok(None)
    }
}
