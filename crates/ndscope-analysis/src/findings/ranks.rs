//! What went wrong among the ranks of a job.

use super::{Facts, some_of};
use crate::job::{Job, RankRow, SharedDevice};
use ndscope_model::text::{counted, duration, grouped, printable, rank_spans, ranks};
use ndscope_model::{Alignment, Ending};

fn numbers<'a>(rows: impl IntoIterator<Item = &'a RankRow>) -> String {
    ranks(rows.into_iter().map(|row| row.rank))
}

pub fn died(facts: &Facts<'_>) -> Option<String> {
    let job = facts.summary.job.as_ref()?;
    let dead = || job.ranks.iter().filter(|row| row.died);
    // A launcher answers the first death with SIGTERM for the others.
    let is_answer = |row: &RankRow| row.ending == Ending::Signal("SIGTERM".into());
    let first = dead().min_by_key(|row| (is_answer(row), row.end_ns))?;
    if let Some(why) = &first.start_error {
        let failed = numbers(dead().filter(|row| row.start_error.is_some()));
        let why: Vec<_> = why.lines().map(printable).collect();
        let host = printable(&first.host);
        // Where it is the trace's cause, it has been said.
        let is_said = facts.summary.findings.iter().any(|it| it.id == "program-not-found");
        return (!is_said).then(|| format!("the program of {failed} on {host} {}", why.join("\n")));
    }
    let (place, when) = (printable(&job.place(first.rank)), duration(first.end_ns));
    let mut lines = vec![match first.ending {
        Ending::Unknown => {
            format!("{place} died: its last sign of life is at {when}, and nobody saw its status")
        }
        _ => format!("{place} died after {when}: {}", printable(&first.ending.words())),
    }];
    let others = dead().filter(|row| row.rank != first.rank);
    let groups = grouped(others.map(|row| (row.ending.words(), row)));
    let told = groups.into_iter().map(|(ending, rows)| format!("{}: {ending}", numbers(rows)));
    lines.extend(some_of(told, "; ").map(|told| format!("also {told}")));
    lines.push("the figures cover each rank up to its end".into());
    Some(lines.join("\n"))
}

pub fn restarted(facts: &Facts<'_>) -> Option<String> {
    let restarts = Some(facts.summary.job.as_ref()?.restarts).filter(|&restarts| restarts != 0)?;
    Some(format!(
        "the launcher restarted the ranks {}; the figures cover all attempts\n\
         the ranks' endings are the last attempt's, and `summary --all` has each process's",
        counted(restarts.into(), "time")
    ))
}

pub fn missing(facts: &Facts<'_>) -> Option<String> {
    let job = facts.summary.job.as_ref()?;
    let mut lines = Vec::new();
    if !job.missing.is_empty() {
        let of = job.size.map_or(String::new(), |size| format!(" of {size}"));
        lines.push(format!(
            "missing from the trace: {}{of}",
            rank_spans(job.missing.iter().cloned())
        ));
        lines.push(why_missing(facts, job).into());
    }
    let idle = || job.ranks.iter().filter(|row| row.processes == 0 && !row.died);
    if idle().next().is_some() && !facts.summary.processes.is_empty() {
        let yet = if idle().any(|row| row.ending == Ending::Running) { " so far" } else { "" };
        lines.push(format!("{} ran, and reached neither OpenCL nor CUDA{yet}", numbers(idle())));
    }
    (!lines.is_empty()).then(|| lines.join("\n"))
}

fn why_missing(facts: &Facts<'_>, job: &Job) -> &'static str {
    match job.launcher {
        _ if facts.info.is_unfinished() => {
            "the job still runs; a rank may start later, or write to a folder on its own node"
        }
        Some(_) => {
            "no `ndscope run` of theirs wrote to this folder; if each node has its own, `ndscope merge` joins them"
        }
        None => {
            "none of their processes on this host reached OpenCL or CUDA; for other hosts, put ndscope inside the launcher: mpirun ndscope run -o TRACE -- PROGRAM"
        }
    }
}

pub fn shared_devices(facts: &Facts<'_>) -> Option<String> {
    let job = facts.summary.job.as_ref()?;
    let (first, others) = job.shared_devices.split_first()?;
    let SharedDevice { name, kind, unused_gpus, .. } = first;
    let address = first.pci.as_ref().map_or(String::new(), |pci| format!(" at {pci}"));
    let host = if job.hosts.len() > 1 { format!(" on {}", first.host) } else { String::new() };
    let unused = match unused_gpus {
        0 => String::new(),
        some => format!(", which left {} unused", counted(*some, "GPU")),
    };
    let users = ranks(first.ranks.iter().copied());
    let mut lines =
        vec![printable(&format!("{users}{host} shared one device, {name}{address}{unused}"))];
    let elsewhere = others.iter().map(|it| ranks(it.ranks.iter().copied()));
    lines.extend(some_of(elsewhere, "; ").map(|groups| format!("so did {groups}")));
    lines.push("their kernels' times include waiting for each other".into());
    lines.push(match (*kind, unused_gpus) {
        (_, 1..) => "choose the device by the rank on the node: LOCAL_RANK, OMPI_COMM_WORLD_LOCAL_RANK or SLURM_LOCALID",
        ("CPU", _) => "each runs a thread for every core: start fewer ranks on a host, or give each a sub-device",
        _ => "no other GPU was within their reach: ask the scheduler for one a rank, or start fewer ranks on a host",
    }.into());
    Some(lines.join("\n"))
}

pub fn clocks(facts: &Facts<'_>) -> Option<String> {
    let unbound = || facts.info.clocks.iter().filter(|clock| clock.uncertainty_ns.is_none());
    let hosts = some_of(unbound().map(|clock| &clock.host), ", ")?;
    let reference = printable(&facts.info.clocks.first()?.host);
    let wild = unbound().filter(|clock| clock.alignment == Alignment::JobStart);
    let wild = some_of(wild.map(|clock| &clock.host), ", ").map_or(String::new(), |hosts| {
        format!("\nby its wall clock, {hosts} ran at another time, and is taken to have started with {reference}")
    });
    let is_read =
        |host: &String| facts.info.runs.iter().any(|it| it.host == *host && it.clock.is_some());
    let why = match unbound().all(|clock| is_read(&clock.host)) {
        true => "one of their kernels says that neither NTP nor PTP synchronises it",
        false => "no `ndscope run` read it there; put ndscope inside the launcher",
    };
    Some(format!(
        "how far the clock of {hosts} is from that of {reference} is unknown: {why}{wild}\n\
         durations are exact, but the order of events on different hosts is not"
    ))
}
