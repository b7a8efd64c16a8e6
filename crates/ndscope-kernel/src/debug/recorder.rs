//! Lays out the recorder's buffer for one run, and takes it apart afterwards.

use super::Trouble;
use super::launcher::{Launcher, Scope};
use super::made::Made;
use super::outline::SiteId;
use super::tracer::{Analysis, RECORD};
use super::window::Window;
use super::words::{orders, phase, state};
use super::workshop::overwritten;
use crate::rewrite::Given;
use std::ops::Range;

#[derive(Clone, Copy, PartialEq)]
pub enum Start {
    Step(u64),
    Visit(SiteId, u64),
    Never,
    /// Never, and only its writes are wanted, for a peek.
    Storing,
}

/// What is wanted of one work-item.
#[derive(Clone)]
pub struct Part {
    pub item: u64,
    pub start: Start,
    /// Of its log.
    pub words: u64,
    /// The steps among which a marked site is sought.
    pub seek: Range<u64>,
    /// The step whose hash is wanted.
    pub check: u64,
}

impl Part {
    pub fn new(item: u64, start: Start, words: u64) -> Self {
        Self { item, start, words, seek: 0..0, check: 0 }
    }
}

/// A stretch of shared memory whose writes are wanted.
#[derive(Clone, Copy, PartialEq)]
pub struct Peek {
    pub object: usize,
    pub offset: i64,
    pub bytes: u64,
}

/// One run, for work-items of one group.
#[derive(Default)]
pub struct Order {
    pub parts: Vec<Part>,
    pub marks: Vec<usize>,
    pub is_backward: bool,
    pub last_epoch: Option<u64>,
    pub peek: Option<Peek>,
    /// That a work-item must be allowed.
    pub steps: u64,
    /// The groups after this one that run too, and all work-items of each.
    pub further_groups: Option<u64>,
}

pub struct Result {
    pub item: u64,
    pub window: Option<Window>,
    /// As the window's last step began, unless that was dropped.
    pub last_hash: Option<u64>,
    pub checked: Option<u64>,
    pub found: Option<u64>,
    /// All of its steps, if it was followed to its end.
    pub length: Option<u64>,
    pub is_full: bool,
}

pub struct Recorded {
    /// One for each part.
    pub results: Vec<Result>,
    /// A work-item that was spent, after as few barriers as any.
    pub stuck: Option<u64>,
    /// The last epoch that holds.
    pub horizon: u64,
    /// The lowest spent work-item of all groups that ran.
    pub spent: Option<u64>,
    /// For each byte of the peek, twice: the value, with its writer plus 1 above it.
    pub cells: Vec<u32>,
}

/// The buffer's first words, and its size.
struct Layout {
    start: Vec<u64>,
    words: u64,
}

impl Layout {
    fn take(&mut self, words: u64) -> u64 {
        self.words += words;
        self.words - words
    }

    fn state(&self, member: u64) -> usize {
        (self.start[orders::STATES] + member * self.start[orders::STATE_WORDS]) as usize
    }

    fn new(launcher: &Launcher, made: &Made, order: &Order, items: u64) -> Self {
        let Analysis { outline, slots, .. } = &*launcher.analysis;
        let mut start = vec![0; orders::COUNT];
        start[orders::STEP_LIMIT] = launcher.limit.map_or(u64::MAX, |it| it.max(order.steps));
        start[orders::IS_BACKWARD] = order.is_backward.into();
        start[orders::LAST_EPOCH] = order.last_epoch.unwrap_or(u64::MAX);
        for (address, own) in slots.objects.iter().filter_map(|it| it.slots.clone()) {
            start.extend([address, own.start, own.end - own.start]);
        }
        let marks = start.len();
        start.resize(marks + (outline.sites.len() + made.faults.len()).div_ceil(8), 0);
        order.marks.iter().for_each(|mark| start[marks + mark / 8] |= 1 << (mark % 8 * 8));
        let state_words = state::COUNT + 2 * slots.objects.len();
        (start[orders::MARKS], start[orders::STATES]) = (marks as u64, start.len() as u64);
        start[orders::STATE_WORDS] = state_words as u64;
        start.resize(start.len() + state_words * items as usize, 0);
        let mut own = Self { words: start.len() as u64, start };
        if let Some(Peek { object, offset, bytes }) = order.peek {
            let realm = launcher.subject.program.realm(slots.objects[object].space);
            let peek = [object as u64, offset as u64, realm, bytes, own.take(bytes)];
            own.start[orders::PEEK_OBJECT..=orders::CELLS].copy_from_slice(&peek);
        }
        order.parts.iter().for_each(|part| own.enter(&launcher.analysis, part, part.item % items));
        own
    }

    fn enter(&mut self, analysis: &Analysis, part: &Part, member: u64) {
        let (mut words, at) = ([0; state::COUNT], self.state(member));
        (words[state::OWN], words[state::MEMBER]) = (at as u64, member);
        (words[state::PHASE], words[state::START_SITE], words[state::START]) = match part.start {
            Start::Step(0) => (phase::LOGGING as u64, 0, 0),
            Start::Step(step) => (phase::WAITING as u64, 0, step),
            Start::Visit(site, visit) => (phase::WAITING as u64, site as u64 + 1, visit),
            Start::Never => (phase::DONE as u64, 0, 0),
            Start::Storing => (phase::STORING as u64, 0, 0),
        };
        if words[state::PHASE] == phase::WAITING as u64 {
            words[state::VISITS] = self.take(analysis.outline.sites.len() as u64);
            if part.words != 0 {
                words[state::IMAGE] = self.take(analysis.slots.bytes / 4);
            }
        }
        (words[state::CURSOR], words[state::END]) = (self.take(part.words), self.words);
        (words[state::SEEK_FROM], words[state::SEEK_TO]) = (part.seek.start, part.seek.end);
        words[state::CHECK] = part.check;
        self.start[at..at + state::COUNT].copy_from_slice(&words);
    }

    /// `None` if the kernel has written over the buffer.
    fn result(
        &self,
        analysis: &Analysis,
        item: u64,
        at: usize,
        words: &[u64],
        horizon: u64,
    ) -> Option<Result> {
        let (Analysis { outline, slots, .. }, given) = (analysis, &self.start[at..]);
        let state = &words[at..at + self.start[orders::STATE_WORDS] as usize];
        let is_intact = [state::OWN, state::END].iter().all(|&it| state[it] == given[it])
            && (given[state::CURSOR]..=given[state::END]).contains(&state[state::CURSOR]);
        let stretch = |start: usize, length: usize| match given[start] as usize {
            0 => &[][..],
            start => &words[start..start + length],
        };
        let cells = stretch(state::IMAGE, slots.bytes as usize / 4).iter();
        let cells = cells.flat_map(|word| [0, 16, 32, 48].map(|shift| (word >> shift) as u16));
        let has_ended = state[state::HAS_ENDED] != 0;
        let mut window = Window {
            item,
            first_step: state[state::FIRST_STEP],
            first_epoch: state[state::FIRST_EPOCH],
            image: cells.map(|cell| (cell > 255).then_some(cell as u8)).collect(),
            visits: stretch(state::VISITS, outline.sites.len()).to_vec(),
            words: is_intact.then(|| {
                words[given[state::CURSOR] as usize..state[state::CURSOR] as usize].to_vec()
            })?,
            is_last: has_ended && state[state::PHASE] == phase::LOGGING as u64,
            bases: state[state::COUNT..].as_chunks().0.to_vec(),
            ..Window::default()
        };
        let is_cut = window.index(outline.sites.len(), slots.bytes as usize, horizon)?;
        let is_sure = state[state::EPOCH] <= horizon;
        let unless_zero = |at: usize| Some(state[at]).filter(|&it| it != 0);
        Some(Result {
            item,
            window: Some(window).filter(|it| !it.sites.is_empty()),
            last_hash: unless_zero(state::LAST_HASH).filter(|_| !is_cut),
            checked: unless_zero(state::CHECKED).filter(|_| is_sure),
            found: unless_zero(state::FOUND).map(|it| it - 1),
            length: (has_ended && is_sure).then_some(state[state::STEPS]),
            is_full: state[state::PHASE] == phase::DONE as u64 && !is_cut,
        })
    }
}

pub fn record(
    launcher: &mut Launcher,
    made: &mut Made,
    order: &Order,
) -> std::result::Result<Recorded, Trouble> {
    let items = launcher.geometry.map_or(1, |it| it.group_items());
    let group = order.parts[0].item / items;
    let only = (order.parts.len() == 1 && order.further_groups.is_none())
        .then_some(order.parts[0].item % items);
    let (layout, ran) = loop {
        let layout = Layout::new(launcher, made, order, items);
        made.probe.give(Given::buffer(RECORD, layout.words, &layout.start, true));
        if let Some(ran) = launcher.run(
            made,
            &Scope {
                groups: group..group + 1 + order.further_groups.unwrap_or(0),
                only,
                steps: order.steps,
            },
        )? {
            break (layout, ran);
        }
    };
    let (words, horizon) = (ran.outcome.words(RECORD), ran.stuck.map_or(u64::MAX, |it| it.0));
    let result = |&Part { item, .. }: &Part| {
        layout.result(&launcher.analysis, item, layout.state(item % items), words, horizon)
    };
    let cells =
        &words[layout.start[orders::CELLS] as usize..][..layout.start[orders::PEEK_BYTES] as usize];
    Ok(Recorded {
        results: order.parts.iter().map(result).collect::<Option<_>>().ok_or_else(overwritten)?,
        stuck: ran.stuck.map(|it| group * items + it.1),
        horizon,
        spent: ran.spent,
        cells: cells.iter().flat_map(|&it| [it as u32, (it >> 32) as u32]).collect(),
    })
}
