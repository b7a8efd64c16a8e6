//! A sampled GPU, as a process of its own. A viewer holds a counter's value until the next, so a
//! lane for each source shows when there were samples.

use super::tracks::{Place, Tracks};
use super::{Canvas, Category, Detail, Length, Slice};
use ndscope_model::sampling::{SampledGpu, Series};
use std::ops::Range;

/// `time` turns a moment into one of the timeline.
pub fn draw<C: Canvas>(tracks: &mut Tracks<C>, gpu: &SampledGpu, time: impl Fn(u64) -> u64) {
    if gpu.span().is_none() {
        return;
    }
    tracks.start_gpu(gpu);
    for (series, _) in &gpu.series {
        let (mut sampled, mut last) = (None::<Range<u64>>, Vec::new());
        for reading in gpu.readings.of(series.id, 0) {
            let during = time(reading.start_ns)..time(reading.end_ns);
            last.resize(reading.values.len(), None);
            for ((&metric, &value), last) in
                series.metrics.iter().zip(&reading.values).zip(&mut last)
            {
                if let Some(value) = value.filter(|_| std::mem::replace(last, value) != value) {
                    tracks.value(
                        Place::Gpu(metric),
                        during.start,
                        super::scaled(value, metric.unit()),
                    );
                }
            }
            if reading.values.iter().all(Option::is_none) {
                continue;
            }
            if let Some(ended) =
                sampled.take_if(|it| it.end + (during.end - during.start) / 100 < during.start)
            {
                coverage(tracks, series, ended);
            }
            sampled.get_or_insert(during.clone()).end = during.end;
        }
        sampled.into_iter().for_each(|ended| coverage(tracks, series, ended));
    }
}

fn coverage<C: Canvas>(tracks: &mut Tracks<C>, series: &Series, during: Range<u64>) {
    let names = Vec::from_iter(series.metrics.iter().map(|metric| metric.name())).join(", ");
    let track = tracks.at(Place::Sampled(series.id));
    tracks.slice(&Slice {
        track,
        category: Category::Sampling,
        name: &series.source,
        start_ns: during.start,
        length: Length::Ns(during.end - during.start),
        details: &[
            ("counters", Detail::Text(names.into())),
            ("interval_ns", Detail::Number(series.interval_ns)),
        ],
        flows_out: &[],
        flows_in: &[],
    });
}
