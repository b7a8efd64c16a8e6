//! The timeline view. One pass keeps what fits in a page and sums the rest; scripts draw it.

mod activity;
mod bins;
mod budget;
mod catalog;
mod counters;
mod facts;
mod first_view;
mod fold;
mod gpus;
mod job_layout;
mod layout;
mod markup;
mod pack;
mod picture;
mod room;
mod scene;
mod spans;
#[cfg(test)]
mod tests;

use super::{Context, Options};
use bins::Bins;
use budget::Budget;
use catalog::Catalog;
use counters::Counters;
use ndscope_model::TraceInfo;
use scene::Scene;
use spans::{Class, Store};
use std::collections::BTreeSet;
use std::ops::Range;

macro_rules! assets {
    ($($file:literal),* $(,)?) => {
        [$(include_str!(concat!("../../../assets/timeline/", $file))),*]
    };
}

pub const STYLE: &str = assets!["timeline.css"][0];
pub const SCRIPTS: &[&str] = &assets![
    "format.js",
    "dom.js",
    "data.js",
    "track.js",
    "model.js",
    "palette.js",
    "view.js",
    "lanes.js",
    "gaps.js",
    "links.js",
    "totals.js",
    "search.js",
    "strip.js",
    "activity.js",
    "paint-ranks.js",
    "paint-counters.js",
    "paint-lanes.js",
    "paint-axis.js",
    "paint-marks.js",
    "pick.js",
    "site.js",
    "describe.js",
    "details.js",
    "notice.js",
    "address.js",
    "job-bar.js",
    "app.js",
    "pointer.js",
    "controls.js",
    "main.js",
];

/// JavaScript's numbers hold the sum of two such times exactly.
const MAX_NS: u64 = 1 << 52;

pub struct Timeline {
    origin_ns: u64,
    /// Like every time below, it counts from the origin.
    window: Range<u64>,
    with_source: bool,
    budget: Budget,
    /// The folds that read at the same time share the memory.
    own_budget: Budget,
    catalog: Catalog,
    /// By [`Class`].
    stores: [Store; Class::ALL.len()],
    bins: Bins,
    counters: Counters,
    present: fold::Present,
    /// Otherwise it keeps only each process's activity.
    takes_events: bool,
    activity_cells: u64,
    /// `None` if all have theirs.
    ranks_with_lanes: Option<BTreeSet<u32>>,
}

impl Timeline {
    pub fn new(info: &TraceInfo, options: &Options) -> Self {
        let (window, with_source) = (options.window.clone(), options.with_source);
        let own_budget = Budget::PAGE.for_one_reader_of(info);
        Self { with_source, own_budget, ..Self::with_budget(info, window, Budget::PAGE) }
    }

    fn with_budget(info: &TraceInfo, window: Range<u64>, budget: Budget) -> Self {
        let start = window.start.min(MAX_NS);
        Self {
            origin_ns: info.origin_ns,
            window: start..window.end.max(start),
            with_source: true,
            budget,
            own_budget: budget,
            catalog: Catalog::default(),
            stores: Default::default(),
            bins: Bins::default(),
            counters: Counters::default(),
            present: fold::Present::default(),
            takes_events: true,
            activity_cells: activity::cells_for(budget::processes_of(info)),
            ranks_with_lanes: None,
        }
    }

    /// It will keep only when each process's devices worked, until it [gains](Self::with_lanes_of)
    /// some ranks' lanes.
    pub fn without_lanes(self) -> Self {
        Self { takes_events: false, ..self }
    }

    /// `parts` have read these ranks again, and the processes without a rank.
    pub fn with_lanes_of(mut self, ranks: BTreeSet<u32>, parts: Vec<Self>) -> Self {
        debug_assert!(
            self.catalog.lanes.is_empty(),
            "lanes refer to the processes by their places"
        );
        self.catalog.processes.retain(|it| it.process.rank.is_some_and(|it| !ranks.contains(&it)));
        Self { ranks_with_lanes: Some(ranks), ..parts.into_iter().fold(self, Self::merge) }
    }

    pub fn merge(mut self, other: Self) -> Self {
        let offsets = self.catalog.merge(other.catalog);
        self.bins.merge(other.bins, offsets.series, self.budget.bins);
        self.counters.merge(other.counters, offsets.lanes, self.budget.steps);
        for ((class, ours), theirs) in
            Class::ALL.into_iter().zip(&mut self.stores).zip(other.stores)
        {
            ours.merge(theirs, &offsets, class, &self.budget, &mut self.bins);
        }
        self
    }

    /// The contents of the view's section.
    pub fn render(self, context: &Context<'_>) -> String {
        markup::section(&Scene::new(self, context.summary.job.as_ref()), context)
    }
}
