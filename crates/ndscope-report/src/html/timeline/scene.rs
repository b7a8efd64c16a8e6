//! All that was gathered, in the order of time and ready to be shown.

use super::activity::Grid;
use super::bins::Bin;
use super::budget::Budget;
use super::catalog::{Catalog, MAX_LIKE_LANES, MAX_NAMES, MAX_SITES};
use super::counters::Counters;
use super::layout::{self, Row};
use super::spans::{Class, Span};
use super::{MAX_NS, Timeline, first_view};
use crate::html::job::rank_option;
use ndscope_analysis::job::Job;
use ndscope_model::text::{count, duration};
use std::cmp::Reverse;
use std::ops::Range;

pub struct Scene {
    pub catalog: Catalog,
    pub rows: Vec<Row>,
    /// The row of each lane that has one.
    pub row_of_lane: Vec<usize>,
    /// By their starts; of two that start together, the outer comes first.
    pub spans: Vec<Span>,
    /// By their starts, each with its series.
    pub bins: Vec<(u32, Bin)>,
    pub cell_ns: u64,
    pub counters: Counters,
    /// The part of the run that the page covers, and whether that is less than all.
    pub bounds: Range<u64>,
    pub is_clipped: bool,
    pub first_view: Range<u64>,
    /// By [`Class`].
    pub floors_ns: [u64; Class::ALL.len()],
    /// What a page of this trace is sure to hold, however its events lie among the processes.
    pub budget: Budget,
    pub with_source: bool,
    pub is_job: bool,
    pub grid: Grid,
    /// As `--rank` takes them; `None` if all have theirs.
    pub ranks_with_lanes: Option<String>,
}

impl Scene {
    pub fn new(timeline: Timeline, job: Option<&Job>) -> Self {
        let Timeline { window, budget, catalog, stores, mut bins, mut counters, .. } = timeline;
        bins.tidy(budget.bins);
        counters.tidy(budget.steps);
        let floors_ns = stores.each_ref().map(|store| store.floor_ns);
        let mut spans: Vec<_> = stores.into_iter().flat_map(|store| store.spans).collect();
        spans.sort_by_key(|span| (span.start_ns, Reverse(span.duration_ns)));
        let cell_ns = 1 << bins.shift;
        let lists = (0..).zip(bins.by_series);
        let mut bins: Vec<_> = lists
            .flat_map(|(series, bins)| bins.into_iter().map(move |bin| (series, bin)))
            .collect();
        bins.sort_by_key(|(_, bin)| bin.start_ns);

        let with_lanes = job.and(timeline.ranks_with_lanes.as_ref());
        let (rows, grid) = layout::rows(&catalog, &counters, job, with_lanes);
        let mut row_of_lane = vec![0; catalog.lanes.len()];
        for (place, row) in rows.iter().enumerate() {
            row.lane.into_iter().for_each(|lane| row_of_lane[lane as usize] = place);
        }
        let ends = (spans.iter().map(Span::end_ns))
            .chain(bins.iter().map(|(_, bin)| bin.end_ns))
            .chain(catalog.processes.iter().map(|entry| entry.process.end_ns));
        // An event at the very end must lie inside.
        let end_ns = ends.max().unwrap_or(0).min(MAX_NS) + 1;
        let bounds = window.start..window.end.min(end_ns).max(window.start + 1);
        let mut scene = Self {
            catalog,
            rows,
            row_of_lane,
            spans,
            bins,
            cell_ns,
            counters,
            is_clipped: bounds != (0..end_ns),
            first_view: bounds.clone(),
            bounds,
            floors_ns,
            budget: timeline.own_budget,
            with_source: timeline.with_source,
            is_job: job.is_some(),
            grid,
            ranks_with_lanes: with_lanes.map(rank_option),
        };
        scene.first_view = first_view::choose(&scene);
        scene
    }

    pub fn row_of(&self, series: u32) -> usize {
        self.row_of_lane[self.catalog.series[series as usize].lane as usize]
    }

    /// Every event, with its series. One that is kept comes as a bin of its own.
    pub fn events(&self) -> impl Iterator<Item = (u32, Bin)> {
        self.spans.iter().map(|span| (span.series, span.as_bin())).chain(self.bins.iter().copied())
    }

    /// What was thinned, if anything was.
    pub fn thinning(&self) -> Option<String> {
        let floors = Class::ALL.into_iter().zip(self.floors_ns).filter(|&(_, floor)| floor != 0);
        let short: Vec<_> = floors
            .map(|(class, floor)| format!("{} under {}", class.noun(), duration(floor)))
            .collect();
        let events = (!short.is_empty()).then(|| {
            let (short, cell) = (short.join(" and "), duration(self.cell_ns));
            format!("{short} are summed in bins of {cell}")
        });
        let counters = (self.counters.shift != 0)
            .then(|| format!("counters are blended over {}", duration(1 << self.counters.shift)));
        let parts: Vec<_> = events.into_iter().chain(counters).collect();
        (!parts.is_empty()).then(|| format!("{}. Totals stay exact.", parts.join("; ")))
    }

    /// One sentence for each other bound that was reached.
    pub fn exceeded(&self) -> Vec<String> {
        let exceeded = self.catalog.exceeded;
        let [names, lanes, sites] =
            [MAX_NAMES, MAX_LIKE_LANES, MAX_SITES].map(|it| count(it as u64));
        let sentences = [
            (exceeded.names, format!("Some names are counted together: {names} of a kind fit.")),
            (
                exceeded.lanes,
                format!("Further threads or queues share a lane, without CPU use: {lanes} fit."),
            ),
            (exceeded.sites, format!("Call sites after the first {sites} are left out.")),
        ];
        sentences
            .into_iter()
            .filter_map(|(applies, sentence)| applies.then_some(sentence))
            .collect()
    }
}
