//! Turns the sampler's reports into blocks, and joins the samples that say the same.

use ndscope_format::gpu::{self as r, Row, block};
use ndscope_model::sampling::{Metric, Reading, Report, Unit};
use std::collections::HashMap;
use std::ops::Range;

/// Keeps a block within its largest size, whatever the values.
const MAX_ROWS: usize = 1000;
const MAX_TEXT_BYTES: usize = 4096;
/// An idle GPU still moves a little data, such as these very samples.
const IDLE_BYTES_PER_SECOND: f64 = 1e8;

pub struct Encoder {
    /// Only samples that lie within it are kept.
    window: Range<u64>,
    /// Each series' metrics, and the end of its last sample.
    series: HashMap<u32, (Vec<Metric>, u64)>,
}

impl Encoder {
    pub fn new(window: Range<u64>) -> Self {
        Self { window, series: HashMap::new() }
    }

    /// Whole blocks, or nothing.
    pub fn encode(&mut self, report: Report) -> Vec<u8> {
        match report {
            Report::Gpu(gpu, it) => {
                let uuid = it.address.uuid.as_ref().map_or(&[][..], |uuid| uuid);
                let (pci, max_clock_mhz) = (it.address.pci, it.max_clock_mhz);
                block(0, &r::Gpu { gpu, name: bounded(&it.name), uuid, pci, max_clock_mhz })
            }
            Report::Series(gpu, it) => {
                let record = r::Series {
                    series: it.id,
                    gpu,
                    source: bounded(&it.source),
                    interval_ns: it.interval_ns,
                    lag_ns: it.lag_ns,
                    metrics: it.metrics.iter().map(|&metric| metric as u32).collect(),
                };
                self.series.insert(it.id, (it.metrics, 0));
                block(0, &record)
            }
            Report::Unsampled(gpu, it) => {
                block(0, &r::Unsampled { gpu, source: bounded(&it.source), why: bounded(&it.why) })
            }
            Report::Readings { series, readings } => self.rows(series, readings),
            Report::Started | Report::Finished => Vec::new(),
        }
    }

    fn rows(&mut self, series: u32, mut readings: Vec<Reading>) -> Vec<u8> {
        let Some((metrics, last_ns)) = self.series.get_mut(&series) else { return Vec::new() };
        readings.retain_mut(|it| {
            it.start_ns = it.start_ns.max(*last_ns);
            let is_kept = it.start_ns < it.end_ns
                && self.window.start <= it.start_ns
                && it.end_ns <= self.window.end;
            if is_kept {
                *last_ns = it.end_ns;
            }
            is_kept
        });
        readings.dedup_by(|next, last| join(last, next, metrics));
        let encode = |readings: &[Reading]| {
            let mut end_ns = readings[0].start_ns;
            let rows = readings.iter().map(|it| Row {
                pause_ns: it.start_ns - std::mem::replace(&mut end_ns, it.end_ns),
                length_ns: it.end_ns - it.start_ns,
                samples: it.samples,
                values: steps(it, metrics).collect(),
            });
            block(readings[0].start_ns, &r::Rows { series, rows: rows.collect() })
        };
        readings.chunks(MAX_ROWS).flat_map(encode).collect()
    }
}

fn bounded(text: &str) -> &[u8] {
    &text.as_bytes()[..text.len().min(MAX_TEXT_BYTES)]
}

fn steps<'a>(reading: &'a Reading, metrics: &'a [Metric]) -> impl Iterator<Item = u64> + 'a {
    metrics.iter().zip(&reading.values).map(|(metric, value)| {
        let known = value.filter(|it| it.is_finite() && *it >= 0.0);
        known.map_or(0, |it| ((it / metric.unit().precision()).round() as u64).saturating_add(1))
    })
}

/// Adds `next` to `last`, if it follows at the same pace and tells nothing new.
fn join(last: &mut Reading, next: &Reading, metrics: &[Metric]) -> bool {
    let pace = |it: &Reading| (it.end_ns - it.start_ns) / it.samples.max(1);
    let is_trickle = |metric: &Metric, value: &Option<f64>| {
        metric.unit() == Unit::BytesPerSecond && value.is_some_and(|it| it < IDLE_BYTES_PER_SECOND)
    };
    let is_idle = metrics.iter().zip(&next.values).any(|it| it == (&Metric::Active, &Some(0.0)));
    let values = metrics.iter().zip(last.values.iter().zip(&next.values));
    let is_same = steps(last, metrics).zip(steps(next, metrics)).zip(values).all(
        |((ours, theirs), (metric, values))| {
            ours == theirs
                || is_idle && is_trickle(metric, values.0) && is_trickle(metric, values.1)
        },
    );
    if !is_same || next.start_ns != last.end_ns || pace(last).abs_diff(pace(next)) > pace(last) / 10
    {
        return false;
    }
    let weight = (next.end_ns - next.start_ns) as f64 / (next.end_ns - last.start_ns) as f64;
    for (ours, theirs) in last.values.iter_mut().zip(&next.values) {
        *ours = ours.zip(*theirs).map(|(ours, theirs)| ours + weight * (theirs - ours));
    }
    (last.end_ns, last.samples) = (next.end_ns, last.samples.saturating_add(next.samples));
    true
}
