//! Splits the run's wall time among the device, transfers, builds and the host.

use crate::sum;
use crate::summary::Wall;
use crate::totals::Totals;
use ndscope_model::TraceInfo;
use std::ops::Range;

pub fn wall(info: &TraceInfo, totals: &mut Totals) -> Wall {
    let ranges = recorded(info, totals);
    let total_ns = length(&ranges);
    let unmeasured_ns = sum(totals.kernels.values().map(|kernel| kernel.unmeasured_ns()));
    let unmeasured_ns = unmeasured_ns / totals.busy.ranks();
    let mut reached = 0;
    let [device_ns, transfer_ns, build_ns, unknown_ns] = [0, 1, 2, 3].map(|level| {
        let covered = totals.busy.within(level, &ranges).saturating_add(unmeasured_ns);
        let covered = covered.clamp(reached, total_ns);
        covered - std::mem::replace(&mut reached, covered)
    });
    let windowed = info.runs.first().is_some_and(|run| run.limits.records_part());
    let estimated = unmeasured_ns != 0 || totals.busy.is_estimate(windowed);
    let (host_ns, active_ns) = (total_ns - reached, length(&totals.advisor.active()).min(total_ns));
    Wall {
        total_ns,
        device_ns,
        transfer_ns,
        build_ns,
        unknown_ns,
        host_ns,
        active_ns,
        estimated,
        windowed,
        mean_of_ranks: Some(totals.busy.ranks()).filter(|&ranks| ranks > 1),
        is_unknown: false,
    }
}

pub fn length(ranges: &[Range<u64>]) -> u64 {
    sum(ranges.iter().map(|range| range.end - range.start))
}

/// The times in which anything was recorded.
fn recorded(info: &TraceInfo, totals: &Totals) -> Vec<Range<u64>> {
    let processes = || totals.processes.iter().map(|(process, _)| process);
    let start =
        info.runs.iter().map(|run| run.start_ns).min().or(processes().map(|it| it.start_ns).min());
    let ended_runs = info.runs.iter().filter_map(|run| Some(run.end.as_ref()?.end_ns));
    let end = info.seen_end_ns().or(processes().map(|it| it.end_ns).chain(ended_runs).max());
    let start = start.unwrap_or(0);
    let window = info.runs.first().map_or(0..u64::MAX, |run| run.limits.window(run.start_ns));
    let whole = start.max(window.start)..end.unwrap_or(start).min(window.end);

    let mut ranges = vec![whole.clone()];
    if info.runs.first().is_some_and(|run| run.limits.profiler_api) {
        let asked = processes().flat_map(|process| {
            process.profiled.iter().map(|range| range.start..range.end.min(process.end_ns))
        });
        ranges = asked.map(|it| it.start.max(whole.start)..it.end.min(whole.end)).collect();
    }
    joined(ranges)
}

/// The same times in order, apart, and none of them empty.
pub fn joined(mut ranges: Vec<Range<u64>>) -> Vec<Range<u64>> {
    ranges.retain(|range| !range.is_empty());
    ranges.sort_by_key(|range| range.start);
    ranges.dedup_by(|next, range| {
        let overlaps = next.start <= range.end;
        if overlaps {
            range.end = range.end.max(next.end);
        }
        overlaps
    });
    ranges
}
