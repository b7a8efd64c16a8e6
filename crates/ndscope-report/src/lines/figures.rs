//! The figures that a line may have, for the terminal and the page alike.

use crate::annotated::{self, Column, Sheet, Value};
use ndscope_analysis::profile::Profile;
use ndscope_model::kernel::{Latency, Line, Lines, Requests};
use ndscope_model::text::{bytes, count, counted};

#[derive(Clone, Copy)]
enum Kind {
    Executions,
    Count(fn(&Line) -> u64),
    Bytes(fn(&Line) -> u64),
    Lanes,
    Divergence,
    Requests(fn(&Line) -> Option<Requests>),
    Latency(fn(&Line) -> Option<Latency>),
}

struct Figure {
    heading: [&'static str; 2],
    title: &'static str,
    kind: Kind,
}

const fn figure(heading: [&'static str; 2], title: &'static str, kind: Kind) -> Figure {
    Figure { heading, title, kind }
}

#[rustfmt::skip]
const FIGURES: &[Figure] = &[
    figure(["", "runs"], "Executions", Kind::Executions),
    figure(["global", "read"], "Global bytes read", Kind::Bytes(|it| it.global_read_bytes)),
    figure(["global", "written"], "Global bytes written", Kind::Bytes(|it| it.global_write_bytes)),
    figure(["local", "read"], "Local bytes read", Kind::Bytes(|it| it.local_read_bytes)),
    figure(["local", "written"], "Local bytes written", Kind::Bytes(|it| it.local_write_bytes)),
    figure(["constant", "read"], "Constant bytes read", Kind::Bytes(|it| it.constant_read_bytes)),
    figure(["private", "read"], "Private bytes read", Kind::Bytes(|it| it.private_read_bytes)),
    figure(["private", "written"], "Private bytes written", Kind::Bytes(|it| it.private_write_bytes)),
    figure(["pixels", "read"], "Pixels read", Kind::Count(|it| it.image_reads)),
    figure(["pixels", "written"], "Pixels written", Kind::Count(|it| it.image_writes)),
    figure(["float", "ops"], "Floating-point operations", Kind::Count(|it| it.float_operations)),
    figure(["int", "ops"], "Integer operations", Kind::Count(|it| it.integer_operations)),
    figure(["", "barriers"], "Barriers", Kind::Count(|it| it.barriers)),
    figure(["active", "lanes"], "Active lanes", Kind::Lanes),
    figure(["", "diverged"], "Branch divergence", Kind::Divergence),
    figure(["sectors", "read"], "Sectors a read", Kind::Requests(|it| it.modelled.global_reads)),
    figure(["sectors", "written"], "Sectors a write", Kind::Requests(|it| it.modelled.global_writes)),
    figure(["bank", "passes"], "Passes over the local banks", Kind::Requests(|it| it.modelled.local_accesses)),
    figure(["load", "ticks"], "Latency of loads", Kind::Latency(|it| it.load_latency)),
    figure(["barrier", "ticks"], "Wait at barriers", Kind::Latency(|it| it.barrier_latency)),
];

/// With the figures for which some line has a value.
pub fn sheet(Profile { figures: lines, files, .. }: &Profile) -> Sheet<'_> {
    let is_used = |figure: &&Figure| lines.lines.iter().any(|it| figure.of(it, lines).is_some());
    let used = Vec::from_iter(FIGURES.iter().filter(is_used));
    let columns = used.iter().map(|it| Column {
        heading: it.heading.map(str::to_owned),
        title: it.title.into(),
        group: it.origin(),
        heat: it.heat(),
        total: it.total(lines),
    });
    let annotated = lines.lines.iter().map(|line| annotated::Line {
        file: &line.file,
        number: line.line,
        matters: line.executions != 0,
        values: used.iter().map(|it| it.of(line, lines)).collect(),
    });
    Sheet { columns: columns.collect(), lines: annotated.collect(), texts: files }
}

/// Three significant digits, and a prefix such as G.
pub fn prefixed(mut value: f64) -> (String, &'static str) {
    let mut prefixes = ["k", "M", "G", "T", "P", "E"].into_iter();
    let mut prefix = "";
    while value >= 999.5
        && let Some(next) = prefixes.next()
    {
        (value, prefix) = (value / 1000.0, next);
    }
    (significant(value), prefix)
}

pub fn significant(value: f64) -> String {
    if !value.is_finite() {
        return "?".into();
    }
    let magnitude = if value > 0.0 { (value * 1.0005).log10().floor() } else { 2.0 };
    format!("{value:.*}", (2.0 - magnitude).clamp(0.0, 6.0) as usize)
}

pub fn short(number: u64) -> String {
    match number {
        ..100_000 => count(number),
        _ => {
            let (digits, prefix) = prefixed(number as f64);
            format!("{digits} {prefix}")
        }
    }
}

fn mean(value: f64) -> String {
    let text = format!("{value:.1}");
    text.strip_suffix(".0").map_or(text.clone(), str::to_owned)
}

impl Figure {
    fn origin(&self) -> &'static str {
        match self.kind {
            Kind::Executions | Kind::Count(_) | Kind::Bytes(_) => "exact",
            Kind::Lanes | Kind::Divergence | Kind::Requests(_) => "modelled",
            Kind::Latency(_) => "measured",
        }
    }

    fn heat(&self) -> &'static str {
        match self.kind {
            Kind::Executions | Kind::Count(_) | Kind::Bytes(_) => "the largest count",
            Kind::Lanes => "the most idle lanes, over all its executions",
            Kind::Divergence => "the most executions in which lanes part ways",
            Kind::Requests(_) => "the highest cost, over all its requests",
            Kind::Latency(_) => "the longest mean wait",
        }
    }

    fn exact(&self, number: u64) -> Value {
        let (text, detail) = match self.kind {
            Kind::Bytes(_) => (bytes(number), counted(number, "byte")),
            _ => (short(number), count(number)),
        };
        Value { text, detail, weight: number as f64 }
    }

    fn of(&self, line: &Line, lines: &Lines) -> Option<Value> {
        let (text, detail, weight) = match self.kind {
            Kind::Executions => return Some(self.exact(line.executions)),
            Kind::Count(of) | Kind::Bytes(of) => {
                return (of(line) != 0).then(|| self.exact(of(line)));
            }
            Kind::Lanes => {
                let (active, all) = (line.modelled.active_lanes?, lines.warp?.lanes);
                let idle = line.executions as f64 * (all as f64 / active.max(1.0) - 1.0);
                (mean(active), format!("{active:.2} of {all} lanes"), idle)
            }
            Kind::Divergence => {
                let share = line.modelled.divergence?;
                let text = match 100.0 * share {
                    percent if percent > 0.0 && percent < 1.0 => "<1%".into(),
                    percent => format!("{percent:.0}%"),
                };
                let detail = format!("lanes part ways in {:.2}% of a warp's passes", 100.0 * share);
                (text, detail, share * line.executions as f64)
            }
            Kind::Requests(of) => {
                let Requests { count, cost, ideal } = of(line)?;
                let (cost_text, ideal_text) = (mean(cost), mean(ideal));
                let detail = format!(
                    "{cost:.2} where {ideal:.2} would do, in about {}",
                    counted(count, "request")
                );
                let text = if cost_text == ideal_text {
                    cost_text
                } else {
                    format!("{cost_text} ({ideal_text})")
                };
                (text, detail, cost * count as f64)
            }
            Kind::Latency(of) => {
                let Latency { ticks, samples } = of(line)?;
                let detail =
                    format!("{ticks:.1} ticks, the mean of {}", counted(samples, "sample"));
                (short(ticks.round() as u64), detail, ticks)
            }
        };
        Some(Value { text, detail, weight: weight.max(0.0) })
    }

    fn total(&self, lines: &Lines) -> Option<Value> {
        let (Kind::Count(of) | Kind::Bytes(of)) = self.kind else { return None };
        Some(self.exact(lines.lines.iter().map(of).fold(0, u64::saturating_add)))
    }
}
