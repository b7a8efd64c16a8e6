//! Walks over one series of a GPU, in step with the launches.

use ndscope_model::sampling::{Reading, SampledGpu, Series};
use std::iter::Peekable;
use std::ops::Range;

/// Each range that it is asked about must begin after the one before has ended.
pub struct Cursor {
    series: Series,
    readings: Peekable<Box<dyn Iterator<Item = Reading> + Send>>,
}

impl Cursor {
    pub fn new(gpu: &SampledGpu, series: &Series, from_ns: u64) -> Self {
        Self { series: series.clone(), readings: gpu.readings.of(series.id, from_ns).peekable() }
    }

    /// Each reading that reaches into `range`, with the time that they share.
    pub fn overlapping(
        &mut self,
        range: &Range<u64>,
        mut visit: impl FnMut(&Series, &Reading, u64),
    ) {
        while let Some(reading) = self.readings.peek().filter(|it| it.start_ns < range.end) {
            let shared = reading.start_ns.max(range.start)..reading.end_ns.min(range.end);
            if !shared.is_empty() {
                visit(&self.series, reading, shared.end - shared.start);
            }
            if self.readings.next_if(|it| it.end_ns <= range.end).is_none() {
                break;
            }
        }
    }

    /// Each reading with samples that describe nothing outside `range`, and their time.
    pub fn within(&mut self, range: &Range<u64>, mut visit: impl FnMut(&Series, &Reading, u64)) {
        let start_ns = range.start.saturating_add(self.series.lag_ns);
        self.overlapping(&(start_ns.min(range.end)..range.end), |series, reading, _| {
            let (length, samples) = (reading.end_ns - reading.start_ns, reading.samples);
            let scaled = |ns: u64| {
                u128::from(ns.saturating_sub(reading.start_ns).min(length)) * u128::from(samples)
            };
            let (first, end) =
                (scaled(start_ns).div_ceil(length.into()), scaled(range.end) / u128::from(length));
            if first < end {
                visit(series, reading, ((end - first) * u128::from(length / samples)) as u64);
            }
        });
    }
}
