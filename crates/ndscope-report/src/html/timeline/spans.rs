//! The events that are kept one by one. When there are too many, the shortest go to the bins.

use super::bins::{Bin, Bins};
use super::budget::Budget;
use super::catalog::Offsets;
use rustc_hash::FxHashSet;
use std::num::NonZeroU32;
use std::sync::Arc;

pub const MAX_TEXT_BYTES: usize = 8192;
/// What a text takes besides its letters.
pub const BYTES_FOR_EACH_TEXT: usize = 64;

/// Each has a budget of its own, so that a flood of calls costs no kernel and hides no failure.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Class {
    /// What failed or never ended.
    Faults,
    Commands,
    /// Also marks and builds.
    Ranges,
    Calls,
}

impl Class {
    pub const ALL: [Self; 4] = [Self::Faults, Self::Commands, Self::Ranges, Self::Calls];

    pub fn noun(self) -> &'static str {
        ["failures", "commands", "ranges", "calls"][self as usize]
    }
}

/// The page knows these by their numbers.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum State {
    #[default]
    Done,
    Failed,
    /// It had not ended when the trace does.
    Open,
}

#[derive(Default)]
pub struct Span {
    pub start_ns: u64,
    pub duration_ns: u64,
    pub series: u32,
    /// Counts from 1.
    pub site: Option<NonZeroU32>,
    pub state: State,
    pub text: Option<Arc<String>>,
    pub command: Option<Box<CommandPart>>,
}

/// What only commands have.
pub struct CommandPart {
    pub id: u64,
    /// `None` if its call was not recorded.
    pub thread: Option<u32>,
    /// How long before its start it was enqueued, queued and submitted.
    pub leads_ns: [u64; 3],
    pub bytes: Option<u64>,
    pub waits_for: Box<[Wait]>,
}

/// An entry of a wait list.
#[derive(Clone, Copy)]
pub struct Wait {
    pub event: u64,
    pub is_user_event: bool,
}

impl Span {
    pub fn end_ns(&self) -> u64 {
        self.start_ns + self.duration_ns
    }

    pub fn as_bin(&self) -> Bin {
        let bytes = self.command.as_ref().and_then(|command| command.bytes);
        Bin::of(self.start_ns, self.duration_ns, bytes.unwrap_or(0))
    }
}

#[derive(Default)]
pub struct Store {
    pub spans: Vec<Span>,
    /// Every event that lasts this long is kept. It is 0 or a power of two.
    pub floor_ns: u64,
    /// Every kept event that lasts this long has its text.
    text_floor_ns: u64,
    texts: FxHashSet<Arc<String>>,
    text_bytes: usize,
}

impl Store {
    /// `describe` is not called for an event that is too short to have a text.
    pub fn text(
        &mut self,
        duration_ns: u64,
        describe: impl FnOnce() -> String,
    ) -> Option<Arc<String>> {
        if duration_ns < self.text_floor_ns {
            return None;
        }
        let mut text = describe();
        shorten(&mut text, MAX_TEXT_BYTES);
        if let Some(same) = self.texts.get(&text) {
            return Some(same.clone());
        }
        text.shrink_to_fit();
        self.text_bytes += weight(&text);
        let text = Arc::new(text);
        self.texts.insert(text.clone());
        Some(text)
    }

    pub fn keep(&mut self, span: Span, class: Class, budget: &Budget, bins: &mut Bins) {
        self.spans.push(span);
        if self.spans.len() > budget.spans[class as usize] {
            self.thin(class, budget, bins);
        }
        if self.text_bytes > budget.text_bytes {
            self.shed_texts(budget);
        }
    }

    /// Frees a quarter of the texts' budget. The shortest events pay, as they are thinned first.
    #[cold]
    fn shed_texts(&mut self, budget: &Budget) {
        while self.text_bytes > budget.text_bytes / 4 * 3 {
            let described = self.spans.iter().filter(|span| span.text.is_some());
            let mut durations: Vec<_> = described.map(|span| span.duration_ns).collect();
            let quarter = durations.len() / 4;
            self.text_floor_ns = *durations.select_nth_unstable(quarter).1 + 1;
            let short = self.spans.iter_mut().filter(|it| it.duration_ns < self.text_floor_ns);
            short.for_each(|span| span.text = None);
            self.forget_unused_texts();
        }
    }

    fn forget_unused_texts(&mut self) {
        self.texts.retain(|text| Arc::strong_count(text) > 1);
        self.text_bytes = self.texts.iter().map(|text| weight(text)).sum();
    }

    /// Raises the floor until the spans fit. It only rises, so this runs 64 times at most.
    #[cold]
    fn thin(&mut self, class: Class, budget: &Budget, bins: &mut Bins) {
        let above = |floor_ns| self.spans.iter().filter(|it| it.duration_ns >= floor_ns).count();
        let mut floor_ns = self.floor_ns;
        while above(floor_ns) > budget.spans[class as usize] {
            floor_ns = (floor_ns * 2).max(1);
        }
        self.floor_ns = floor_ns;
        for span in self.spans.extract_if(.., |span| span.duration_ns < floor_ns) {
            bins.add(span.series, span.as_bin(), budget.bins);
        }
        self.forget_unused_texts();
    }

    pub fn merge(
        &mut self,
        other: Self,
        offsets: &Offsets,
        class: Class,
        budget: &Budget,
        bins: &mut Bins,
    ) {
        self.floor_ns = self.floor_ns.max(other.floor_ns);
        self.spans.extend(other.spans.into_iter().map(|span| Span {
            series: span.series + offsets.series,
            site: span.site.map(|site| site.saturating_add(offsets.sites)),
            ..span
        }));
        self.thin(class, budget, bins);
    }
}

fn weight(text: &str) -> usize {
    text.len() + BYTES_FOR_EACH_TEXT
}

pub fn shorten(text: &mut String, max_bytes: usize) {
    if text.len() > max_bytes {
        let end = (0..=max_bytes).rfind(|&end| text.is_char_boundary(end));
        text.replace_range(end.unwrap_or(0).., "…");
    }
}
