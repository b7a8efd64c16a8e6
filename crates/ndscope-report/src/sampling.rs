//! The parts of the summary that come from `run --counters`.

use crate::View;
use crate::page::Column::{Left, Right};
use crate::page::{Page, hide_after};
use ndscope_analysis::{GpuCounter, GpuRow, KernelRow, KernelSamples, Summary};
use ndscope_model::sampling::Metric;
use ndscope_model::text::{bytes, count, duration, energy, percent, printable};

/// The kernels' columns. JSON and the report have the other metrics.
const COLUMNS: [(Metric, &str); 5] = [
    (Metric::Active, "active"),
    (Metric::Occupancy, "occupancy"),
    (Metric::Dram, "DRAM"),
    (Metric::Clock, "clock"),
    (Metric::Power, "power"),
];

pub fn sampling(page: &mut Page, summary: &Summary, view: &View<'_>) {
    kernels(page, summary, view);
    let gpus = summary.main_gpus().filter(|gpu| !gpu.counters.is_empty());
    let mut lines: Vec<_> = gpus.map(gpu_line).collect();
    let hidden = hide_after(&mut lines, view.limit(2));
    let memory = host_memory(summary).map(|it| format!("host memory: {it}"));
    if !lines.is_empty() || memory.is_some() {
        page.gap();
    }
    lines.iter().for_each(|line| page.line(line));
    page.more(hidden);
    memory.iter().for_each(|line| page.line(line));
    if view.all {
        summary.gpus.iter().for_each(|gpu| counters(page, gpu));
    }
}

pub fn host_memory(summary: &Summary) -> Option<String> {
    let all = || summary.processes.iter().filter_map(|process| process.host_memory);
    let peak = all().map(|it| it.peak_resident_bytes).max()?;
    let major = all().map(|it| it.major_faults).fold(0, u64::saturating_add);
    let faults = all().map(|it| it.minor_faults).fold(major, u64::saturating_add);
    let scope = if all().count() > 1 { " in one process" } else { "" };
    let (peak, faults, major) = (bytes(peak), count(faults), count(major));
    Some(format!("at most {peak} resident{scope}; page faults: {faults}, {major} of them major"))
}

fn gpu_line(gpu: &GpuRow) -> String {
    let mean =
        |metric, words| gpu.counter(metric).map(|it| format!("{} {words}", it.unit.show(it.mean)));
    let figures = [
        mean(Metric::Active, "active"),
        mean(Metric::Power, "on average"),
        gpu.energy_joules.map(|joules| format!("~{} for the board", energy(joules))),
        gpu.counter(Metric::Temperature).map(|it| format!("at most {}", it.unit.show(it.max))),
    ];
    format!(
        "{}, device-wide: {}",
        gpu.title,
        Vec::from_iter(figures.into_iter().flatten()).join(", ")
    )
}

fn kernels(page: &mut Page, summary: &Summary, view: &View<'_>) {
    let sampled = || summary.kernels.iter().filter_map(|it| Some((it, it.sampled.as_ref()?)));
    let heading = |(metric, heading)| {
        if sampled().any(|(_, it)| it.counter(metric).is_some()) { heading } else { "" }
    };
    let headings = COLUMNS.map(heading);
    let [active, occupancy, dram, clock, power] = headings;
    let row = |(kernel, samples): (&KernelRow, &KernelSamples)| {
        let cell = |metric, value: Option<String>| match samples.counter(metric) {
            _ if COLUMNS.iter().zip(headings).any(|it| it.0.0 == metric && it.1.is_empty()) => {
                String::new()
            }
            Some(counter) if counter.is_too_short => "too short".into(),
            _ => value.unwrap_or("?".into()),
        };
        let [active, occupancy, dram, clock, power] = COLUMNS.map(|(metric, _)| {
            cell(metric, samples.counter(metric).and_then(|it| Some(it.unit.show(it.mean?))))
        });
        let joules =
            cell(Metric::Power, samples.energy_joules.map(|it| format!("~{}", energy(it))));
        [kernel.short_name.clone(), active, occupancy, dram, clock, power, joules, covered(samples)]
    };
    let columns = [
        Left("sampled device-wide"),
        Right(active),
        Right(occupancy),
        Right(dram),
        Right(clock),
        Right(power),
        Right(if power.is_empty() { "" } else { "board energy" }),
        Right("covered"),
    ];
    let has_column = headings.iter().any(|it| !it.is_empty());
    page.table(columns, sampled().filter(|_| has_column).map(row), view.limit(3));
}

/// The least and the most of the kernel's time that one of its figures comes from.
fn covered(samples: &KernelSamples) -> String {
    let known =
        COLUMNS.iter().filter_map(|it| samples.counter(it.0)).filter(|it| it.mean.is_some());
    let parts = known.map(|counter| counter.covered_ns);
    let share = |ns: Option<u64>| percent(ns.unwrap_or(0), samples.total_ns);
    match (share(parts.clone().min()), share(parts.max())) {
        (least, most) if least == most => most,
        (least, most) => format!("{least} to {most}"),
    }
}

/// Each source with its interval.
pub fn sources(counter: &GpuCounter) -> String {
    let each =
        counter.sources.iter().map(|it| format!("{}, {}", it.name, duration(it.interval_ns)));
    Vec::from_iter(each).join("; then ")
}

fn counters(page: &mut Page, gpu: &GpuRow) {
    let rows = gpu.counters.iter().map(|it| {
        let (mean, max) = (it.unit.show(it.mean), it.unit.show(it.max));
        [it.name.name().into(), mean, max, duration(it.sampled_ns), sources(it)]
    });
    let title = printable(&gpu.title);
    let columns = [Left(&title), Right("mean"), Right("most"), Right("sampled"), Left("source")];
    page.table(columns, rows, usize::MAX);
}
