//! What a launch's counters say beside their tables, for the terminal and the page alike.

use super::values::rounded;
use crate::lines::figures::significant;
use crate::lines::words::operation_rate;
use ndscope_analysis::counters::{Counters, Measured};
use ndscope_model::counters::{Bridge, Counted, Counter, Limit, Method, Roofline};
use ndscope_model::text::{bandwidth, count, counted, duration, extents, grouped};

pub const NO_LAUNCH: &str = "no launch was measured";
const NO_CAUSE: &str = "no cause was recorded";

/// For each launch, a name of its kernel that fits a table.
pub fn short_names(result: &Counters) -> Vec<String> {
    let kernels = || result.launches.iter().map(|it| it.counted.kernel.as_str());
    let distinct = Vec::from_iter(std::collections::BTreeSet::from_iter(kernels()));
    let short = ndscope_analysis::short_names(&distinct);
    kernels().map(|name| short[distinct.partition_point(|it| *it < name)].clone()).collect()
}

/// Such as "launch 3 in pid 4121".
pub fn launch(launch: &Counted) -> String {
    let pid = launch.pid.map(|it| format!(" in pid {it}")).unwrap_or_default();
    format!("launch {}{pid}", count(launch.launch))
}

pub fn sizes(launch: &Counted) -> Option<String> {
    let (groups, group) = launch.groups.zip(launch.group)?;
    let plural = if groups == [1; 3] { "" } else { "s" };
    Some(format!("{} group{plural} of {}", extents(groups), extents(group)))
}

pub fn method(launch: &Counted) -> String {
    let passes = counted(launch.passes, "pass");
    match launch.method {
        Method::Cuda => format!("counted by CUPTI inside the program, in {passes}"),
        Method::Bridge => format!("counted on its PTX, replayed through CUDA, in {passes}"),
        Method::PerfEvents => format!("counted by Linux in the driver's threads, in {passes}"),
        Method::Sampling => {
            "device-wide estimates, sampled while the kernel ran again and again".into()
        }
    }
}

/// Such as "memory".
pub fn limit(launch: &Measured) -> &'static str {
    match launch.reading.verdict.as_ref().map(|it| it.limit) {
        Some(Limit::Memory) => "memory",
        Some(Limit::Compute) => "compute",
        Some(Limit::Latency) => "latency",
        Some(Limit::BankConflicts) => "bank conflicts",
        Some(Limit::Divergence) => "divergence",
        Some(Limit::Unknown) => "unknown",
        None => "",
    }
}

pub fn bridge(bridge: &Bridge) -> String {
    let side = |ns, registers: Option<u32>| {
        let registers = registers.map(|it| format!(" with {}", counted(it.into(), "register")));
        duration(ns) + &registers.unwrap_or_default()
    };
    let output = bridge.difference.as_ref();
    format!(
        "{} under OpenCL, {} under CUDA; the output {}",
        side(bridge.opencl_ns, bridge.opencl_registers),
        side(bridge.cuda_ns, bridge.cuda_registers),
        output.map_or("is identical".into(), |it| format!("differs: {it}"))
    )
}

pub fn roofline(
    Roofline { arithmetic, operations, bytes, duration_ns, peaks }: &Roofline,
) -> String {
    let (rate, flow) = (operations * 1e9 / duration_ns, bytes * 1e9 / duration_ns);
    if !(rate + flow).is_finite() {
        return "the launch has no place on it: its time is unknown".into();
    }
    let share = |part: f64, peak: f64| match 100.0 * part / peak {
        share if share.is_finite() => format!(", {} of the peak", rounded(share, "%")),
        _ => String::new(),
    };
    let mut text = format!(
        "{} in {arithmetic}{}; {}{}",
        operation_rate(rate),
        share(rate, peaks.operations_per_second),
        bandwidth(flow as u64),
        share(flow, peaks.bytes_per_second)
    );
    let intensity = operations / bytes;
    if intensity.is_finite() {
        text += &format!("; {} operations a byte", significant(intensity));
    }
    text
}

/// The figures, or without them the counters, that have no value, with their cause. A cause that a
/// trouble or a note gives is not said twice.
pub fn missing(Measured { counted: launch, reading }: &Measured) -> Vec<String> {
    let figures = reading.sections.iter().flat_map(|it| &it.figures);
    let figures = figures.filter(|it| it.value.is_none()).map(|it| (&*it.remark, &*it.label));
    let counters =
        launch.counters.iter().filter(|it| it.value.is_none() && reading.sections.is_empty());
    let counters = counters.map(|it| (it.missing.as_deref().unwrap_or_default(), &*it.name));
    let is_said = |why: &str| {
        !why.is_empty() && launch.troubles.iter().chain(&launch.notes).any(|it| it.contains(why))
    };
    let groups = grouped(figures.chain(counters)).into_iter().filter(|(why, _)| !is_said(why));
    let line = |(why, names): (&str, Vec<&str>)| {
        format!("{}: {}", names.join(", "), if why.is_empty() { NO_CAUSE } else { why })
    };
    groups.map(line).collect()
}

/// What a row of an overview must not hide.
pub fn caveat(launch: &Counted) -> &'static str {
    match launch.method {
        Method::Sampling => "device-wide estimate",
        _ if !launch.troubles.is_empty() => "incomplete",
        _ => "",
    }
}

/// Empty unless it was asked for by an old name.
pub fn asked_as(counter: &Counter) -> String {
    counter.asked_as.as_ref().map(|name| format!("asked for as {name}")).unwrap_or_default()
}
