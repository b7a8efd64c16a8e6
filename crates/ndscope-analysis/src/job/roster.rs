//! Which ranks a trace has, and how each of them ended.

use super::RankRow;
use crate::totals::{Activity, Totals};
use ndscope_model::text::grouped;
use ndscope_model::{Ending, Process, Run, TraceInfo};
use std::collections::BTreeMap;
use std::ops::RangeInclusive;

/// The job's size, and a row for each rank, without its kernels.
pub fn roster(info: &TraceInfo, totals: &Totals) -> (Option<u32>, BTreeMap<u32, RankRow>) {
    let of_runs = || info.runs.iter().filter_map(|run| Some((run, run.rank.as_ref()?)));
    let size = totals.processes.iter().filter_map(|(process, _)| process.ranks_in_job).max();
    let size = size.or(of_runs().filter_map(|(_, rank)| rank.of).max());
    // Under `srun ndscope run -- torchrun`, a run is a node of the job, and not a rank. Of a
    // rank's restarts, the last counts.
    let own_runs = of_runs().filter(|(_, rank)| rank.of == size || rank.of.is_none());
    let runs: BTreeMap<_, _> = own_runs.map(|(run, rank)| (rank.number, run)).collect();

    let mut rows = BTreeMap::new();
    for (&rank, run) in &runs {
        let end_ns = run.end.as_ref().map_or(run.start_ns, |end| end.end_ns);
        let (host, start_ns) = (run.host.clone(), run.start_ns);
        let ending = ending_of_run(info, run);
        let start_error = run.end.as_ref().and_then(|end| end.start_error.clone());
        let row = RankRow { rank, host, ending, start_ns, end_ns, start_error, ..<_>::default() };
        rows.insert(rank, row);
    }
    let ranked = totals.processes.iter().filter_map(|it| Some((it.0.rank?, it)));
    for (rank, processes) in grouped(ranked) {
        let row = with_processes(rank, &processes, runs.get(&rank).copied(), rows.remove(&rank));
        rows.insert(rank, row);
    }

    let are_alike = rows.values().zip(rows.values().skip(1)).all(|(a, b)| a.ending == b.ending);
    let are_alike = are_alike && rows.len() > 1;
    for row in rows.values_mut() {
        row.exit_code = row.ending.exit_code();
        row.died = !are_alike && is_bad(&row.ending);
        let moments =
            [&mut row.start_ns, &mut row.end_ns].into_iter().chain(&mut row.last_kernel_ns);
        moments.for_each(|ns| *ns = ns.saturating_sub(info.origin_ns));
    }
    (size, rows)
}

fn is_bad(ending: &Ending) -> bool {
    matches!(ending, Ending::Signal(_) | Ending::Unknown)
        || ending.exit_code().is_some_and(|it| it != 0)
}

fn ending_of_run(info: &TraceInfo, run: &Run) -> Ending {
    match &run.end {
        Some(end) => end.ending().unwrap_or_default(),
        None if info.live_runs.contains(&run.id) => Ending::Running,
        None => Ending::Unknown,
    }
}

fn with_processes(
    rank: u32,
    processes: &[&(Process, Activity)],
    run: Option<&Run>,
    of_run: Option<RankRow>,
) -> RankRow {
    // Helpers come and go, and a wrapper script hides a signal.
    let weight = |(process, activity): &&&(Process, Activity)| {
        let is_latest = run.is_none_or(|run| run.number() == process.run);
        (is_latest, process.ending != Ending::Exec, activity.commands, activity.calls)
    };
    let (main, _) = processes.iter().max_by_key(weight).expect("a group is never empty");
    let is_of_run = run.is_some_and(|run| run.number() == main.run);
    let tells_more = |row: &RankRow| {
        let is_hidden = matches!(main.ending, Ending::Signal(_)) || row.ending == Ending::Unknown;
        is_of_run && is_hidden && is_bad(&row.ending) && is_bad(&main.ending)
    };
    let (ending, end_ns) = match &of_run {
        Some(row) if !tells_more(row) => (row.ending.clone(), row.end_ns.max(main.end_ns)),
        _ => (main.ending.clone(), main.end_ns),
    };
    let start_error = of_run.as_ref().and_then(|row| row.start_error.clone());
    let starts = processes.iter().map(|it| it.0.start_ns).chain(of_run.map(|row| row.start_ns));
    RankRow {
        rank,
        host: main.host.clone(),
        ending,
        start_error,
        processes: processes.len() as u64,
        start_ns: starts.min().unwrap_or(0),
        end_ns,
        last_kernel_ns: processes.iter().filter_map(|it| it.1.devices.last_ns()).max(),
        ..RankRow::default()
    }
}

/// The ranks below `size`, or else below the highest, that are not among the ordered `present`.
pub fn gaps(present: impl Iterator<Item = u32>, size: Option<u32>) -> Vec<RangeInclusive<u32>> {
    let (mut gaps, mut next) = (Vec::new(), 0);
    for rank in present.chain(size) {
        gaps.extend((next < rank).then(|| next..=rank - 1));
        next = next.max(rank.saturating_add(1));
    }
    gaps
}
