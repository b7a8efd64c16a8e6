//! What `run --counters` sampled of each GPU, and of one kernel.

use super::{Data, View};
use crate::html::widgets::Column::{Number, Text};
use crate::html::widgets::{Cell, Fact, Facts, Html, Prose, Table, clip, within};
use crate::sampling::{host_memory, sources};
use askama::Template;
use ndscope_analysis::{GpuCounter, GpuRow, KernelCounter, KernelSamples};
use ndscope_model::sampling::{Metric, Unit};
use ndscope_model::text::{duration, energy, percent};

pub const VIEW: View = View::new("samples", "Samples", render);

const GPUS_BYTES: usize = 100_000;
const MAX_NAME_CHARACTERS: usize = 300;
const MAX_NOTES: usize = 20;

#[derive(Template)]
#[template(path = "views/samples.html")]
struct Samples<'a> {
    data: &'a Data<'a>,
    gpus: Vec<Html>,
    memory: Option<String>,
}

#[derive(Template)]
#[template(path = "views/sampled_gpu.html")]
struct Gpu {
    title: String,
    figures: Facts,
    counters: Table,
    unsampled: Vec<Prose>,
}

fn render(data: &Data<'_>) -> Option<Html> {
    data.some_run(|run| run.sample_interval_ns.is_some()).then(|| {
        let gpus = within(GPUS_BYTES, data.summary.main_gpus().map(gpu));
        Html::of(&Samples { data, gpus, memory: host_memory(data.summary) })
    })
}

fn figure(unit: Unit, value: f64) -> Cell {
    Cell::number((value / unit.precision()) as u64, |_| unit.show(value))
}

fn gpu(gpu: &GpuRow) -> Gpu {
    let row = |it: &GpuCounter| {
        [
            Cell::text(it.name.label()),
            figure(it.unit, it.mean),
            figure(it.unit, it.max),
            Cell::number(it.sampled_ns, duration),
            Cell::text(sources(it)),
        ]
    };
    let columns =
        [Text("Counter"), Number("Mean"), Number("Most"), Number("Sampled"), Text("Source")];
    let joules = gpu.energy_joules.map(|joules| format!("~{}", energy(joules)));
    let throttled = gpu.throttling.as_ref().map(|it| percent(it.throttled_ns, it.sampled_ns));
    let known = |label, value: Option<String>, note, why| match value {
        Some(value) => Fact::new(label, value).note(note),
        None => Fact::or_unknown(label, None, why),
    };
    let unsampled = gpu.unsampled.iter().take(MAX_NOTES);
    Gpu {
        title: clip(&gpu.title, MAX_NAME_CHARACTERS),
        figures: Facts::figures([
            known("Energy", joules, "an estimate for the whole board", "no power was sampled"),
            known("Throttled", throttled, "of the kernels' time", "not sampled during a kernel"),
            Fact::new("PCI address", gpu.pci.as_deref().unwrap_or_default()),
        ]),
        counters: Table::new(columns, gpu.counters.iter().map(row)).filter(false),
        unsampled: unsampled.map(|it| Prose::new(&format!("{}: {}", it.source, it.why))).collect(),
    }
}

/// A reason that several counters share is given once, and reasons to throttle only if they held.
pub fn of_kernel(samples: &KernelSamples) -> Facts {
    let is_news =
        |it: &&KernelCounter| !it.name.is_throttle() || it.mean.is_some_and(|it| it > 0.0);
    let mut last_why = None;
    let facts = samples.counters.iter().filter(is_news).map(|counter| {
        let (label, why) = (counter.name.label(), counter.why_unknown.as_deref());
        let is_repeated = std::mem::replace(&mut last_why, why) == why;
        match counter.mean {
            Some(mean) => Fact::new(label, counter.unit.show(mean)).note(format!(
                "from {} of its time",
                percent(counter.covered_ns, samples.total_ns)
            )),
            None if is_repeated => Fact::or_unknown(label, None, "likewise"),
            None => Fact::or_unknown(label, None, why.unwrap_or_default()),
        }
    });
    let joules = samples.counter(Metric::Power).map(|_| match samples.energy_joules {
        Some(joules) => Fact::new("Energy", format!("~{}", energy(joules)))
            .note("an estimate for the whole board: its mean power times the kernel's time"),
        None => Fact::or_unknown("Energy", None, "the board's power is unknown for it"),
    });
    Facts::list(facts.chain(joules))
}
