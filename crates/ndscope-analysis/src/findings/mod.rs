//! What a reader must know besides the figures: what is missing from them, and why.

pub mod imported;
mod ranks;
mod registers;
mod sampling;
mod tracer;

use crate::cause::{self, process_name};
use crate::sum;
use crate::summary::{Finding, Summary, Timing, Topic};
use crate::totals::Totals;
use ndscope_model::imported::Starts;
use ndscope_model::text::{bytes, count, counted, duration, printable};
use ndscope_model::{Ending, LossReason, Process, TraceInfo};
use std::collections::{BTreeMap, BTreeSet};

const MAX_NAMES: usize = 4;
const MAX_OPEN_CALLS: usize = 8;

struct Facts<'a> {
    info: &'a TraceInfo,
    totals: &'a Totals,
    summary: &'a Summary,
}

type Rule = fn(&Facts<'_>) -> Option<String>;

/// In the order in which they are shown.
const RULES: [(&str, Topic, Rule); 39] = [
    ("trace-damaged", Topic::Caveat, damaged),
    ("copied-early", Topic::Caveat, copied_early),
    ("rank-died", Topic::Caveat, ranks::died),
    ("rank-missing", Topic::Caveat, ranks::missing),
    ("job-restarted", Topic::Caveat, ranks::restarted),
    ("ranks-share-device", Topic::Caveat, ranks::shared_devices),
    ("clocks-not-synchronised", Topic::Caveat, ranks::clocks),
    ("recording-stopped", Topic::Caveat, dropped),
    ("process-not-recorded", Topic::Caveat, not_recorded),
    ("cuda-not-recorded", Topic::Caveat, tracer::gap),
    ("second-cupti", Topic::Caveat, tracer::other_tracer),
    ("records-dropped", Topic::Caveat, tracer::dropped_by_tracer),
    ("last-work-missing", Topic::Caveat, tracer::last_work),
    ("open-calls", Topic::Caveat, open_calls),
    ("unfinished-commands", Topic::Caveat, unfinished),
    ("failed-commands", Topic::Caveat, failed_commands),
    ("impossible-times", Topic::Caveat, impossible),
    ("times-given-up", Topic::Caveat, tracer::given_up),
    ("times-refused", Topic::Caveat, refused),
    ("extension-not-covered", Topic::Caveat, not_covered),
    ("estimated-totals", Topic::Caveat, estimated),
    ("registers-unknown", Topic::Caveat, registers::missing),
    ("samples-damaged", Topic::Caveat, sampling::damaged),
    ("sampling-stopped", Topic::Caveat, sampling::stopped),
    ("no-gpu-sampled", Topic::Caveat, sampling::no_gpu),
    ("counters-unavailable", Topic::Caveat, sampling::unavailable),
    ("gpu-not-matched", Topic::Caveat, sampling::unmatched),
    ("sampling-late", Topic::Caveat, sampling::late),
    ("gpu-shared", Topic::Caveat, sampling::shared),
    ("limited-window", Topic::Caveat, window),
    ("calls-left-out", Topic::Caveat, no_calls),
    ("outputs-hashed", Topic::Caveat, hashed),
    ("ending-unknown", Topic::Caveat, ending_unknown),
    ("waited-for-children", Topic::Caveat, outlived),
    ("newer-records", Topic::Caveat, newer_records),
    ("internal-fault", Topic::Caveat, faults),
    ("failed-calls", Topic::Program, failed_calls),
    ("failed-builds", Topic::Program, failed_builds),
    ("leaks", Topic::Program, leaks),
];

pub fn findings(info: &TraceInfo, totals: &Totals, summary: &Summary) -> Vec<Finding> {
    let facts = Facts { info, totals, summary };
    let of_logs = info.imported.iter().flat_map(|it| imported::findings(it, summary));
    RULES
        .into_iter()
        .filter_map(|(id, topic, rule)| {
            Some(Finding { id, message: rule(&facts)?, topic, advice: None })
        })
        .chain(of_logs)
        .collect()
}

impl Facts<'_> {
    fn processes(&self) -> impl Iterator<Item = &Process> {
        self.totals.processes.iter().map(|(process, _)| process)
    }

    /// "3 commands (2 blur, 1 read)", for the commands that `counted_by` counts.
    fn commands(&self, counted_by: fn(&Timing) -> u64) -> Option<String> {
        let rows = || {
            self.summary
                .timings()
                .map(|(name, timing)| (name, counted_by(timing)))
                .filter(|row| row.1 != 0)
        };
        let names =
            some_of(rows().map(|(name, number)| format!("{} {name}", count(number))), ", ")?;
        Some(format!("{} ({names})", counted(sum(rows().map(|row| row.1)), "command")))
    }
}

/// The first few items, made printable; `None` if there are none.
fn some_of(items: impl IntoIterator<Item = impl AsRef<str>>, separator: &str) -> Option<String> {
    first_of(MAX_NAMES, items, separator)
}

fn first_of(
    limit: usize,
    items: impl IntoIterator<Item = impl AsRef<str>>,
    separator: &str,
) -> Option<String> {
    let mut items = items.into_iter();
    let mut shown: Vec<_> =
        items.by_ref().take(limit).map(|item| printable(item.as_ref())).collect();
    match items.count() {
        0 => {}
        more => shown.push(format!("and {more} more")),
    }
    (!shown.is_empty()).then(|| shown.join(separator))
}

fn damaged(facts: &Facts<'_>) -> Option<String> {
    let problems =
        some_of(facts.info.damage.iter().chain(facts.processes().flat_map(|it| &it.damage)), "\n")?;
    Some(format!("the trace is damaged; the figures cover what is whole\n{problems}"))
}

fn copied_early(facts: &Facts<'_>) -> Option<String> {
    let text = "this copy was taken while the program ran, and ends there\n\
                for the rest, repeat `ndscope fetch` with --force";
    facts.info.is_early_copy.then(|| text.into())
}

/// Why a recording stopped, and what to do; `None` for a reason that stops none.
fn stop_words(reason: LossReason) -> Option<(&'static str, &'static str)> {
    Some(match reason {
        LossReason::MaxSize => (
            "the trace reached --max-size",
            "raise it, or narrow the run with --delay and --duration",
        ),
        LossReason::DiskFull => {
            ("the disk was nearly full", "free some space, or choose another disk with -o")
        }
        LossReason::FileSizeLimit => {
            ("the trace reached the file size limit", "raise it with `ulimit -f`")
        }
        LossReason::CannotWrite => (
            "the program could no longer open its trace",
            "keep the folder in place, and writable for any user that the program becomes",
        ),
        LossReason::Reentered => return None,
    })
}

fn dropped(facts: &Facts<'_>) -> Option<String> {
    let mut by_reason = BTreeMap::<LossReason, u64>::new();
    for loss in facts.info.losses.iter().copied().chain(facts.processes().filter_map(|it| it.loss))
    {
        crate::add(by_reason.entry(loss.reason).or_default(), loss.records);
    }
    let line = |(reason, records)| {
        let Some((why, advice)) = stop_words(reason) else {
            return format!(
                "{} dropped: a signal handler called the API inside another call",
                counted(records, "record")
            );
        };
        format!(
            "the recording stopped because {why}: {} dropped\nthe figures cover the time before that, and leaks are unknown; {advice}",
            counted(records, "record")
        )
    };
    by_reason.into_iter().map(line).reduce(|all, next| all + "\n" + &next)
}

fn not_recorded(facts: &Facts<'_>) -> Option<String> {
    // With no kernel at all, this is the cause, and has been said.
    let first =
        cause::unrecorded(facts.info).next().filter(|_| !facts.summary.kernels.is_empty())?;
    let processes = counted(cause::unrecorded(facts.info).count() as u64, "process");
    Some(format!("{processes} not recorded: {}", cause::missed(first).1.join("\n")))
}

fn open_calls(facts: &Facts<'_>) -> Option<String> {
    let several = facts.totals.processes.len() > 1;
    let lines = facts.processes().flat_map(|process| {
        let owner = if several { format!(" of {}", process_name(process)) } else { String::new() };
        let verb = if process.ending == Ending::Running { "has been" } else { "was" };
        process.open_calls.iter().map(move |open| {
            let elapsed = duration(open.elapsed_ns);
            format!("thread {}{owner} {verb} in {} for {elapsed}", open.thread, open.described)
        })
    });
    first_of(MAX_OPEN_CALLS, lines, "\n")
}

fn unfinished(facts: &Facts<'_>) -> Option<String> {
    let commands = facts.commands(|timing| timing.unfinished)?;
    let is_running = facts.processes().any(|process| process.ending == Ending::Running);
    let timed_out = facts.processes().any(|process| process.ending == Ending::Timeout);
    let when = match (is_running, timed_out) {
        (true, _) => "so far",
        (_, true) => "at the time-out",
        _ => "when the program ended",
    };
    let held_up = match sum(facts.processes().filter_map(|it| Some(it.tracer.as_ref()?.held_up))) {
        0 => String::new(),
        some => format!(
            "\n{} on other streams may have finished: CUPTI gives no times behind an unfinished launch",
            count(some)
        ),
    };
    Some(format!("{commands} unfinished {when}{held_up}"))
}

fn failed_commands(facts: &Facts<'_>) -> Option<String> {
    Some(format!(
        "{} failed on the device: {}",
        facts.commands(|timing| timing.failed)?,
        some_of(&facts.totals.command_errors, ", ")?
    ))
}

fn impossible(facts: &Facts<'_>) -> Option<String> {
    let commands = facts.commands(|timing| timing.impossible)?;
    Some(format!(
        "the driver gave impossible times for {commands}\nthey are counted, and left out of all times"
    ))
}

fn refused(facts: &Facts<'_>) -> Option<String> {
    let errors = some_of(&facts.totals.stamp_errors, ", ")?;
    Some(format!(
        "the driver gave no times for {}: {errors}\nthis happens on a queue whose properties it does not accept together with profiling",
        facts.commands(|timing| timing.without_stamps)?
    ))
}

fn not_covered(facts: &Facts<'_>) -> Option<String> {
    let names = some_of(
        facts.processes().flat_map(|process| &process.not_covered).collect::<BTreeSet<_>>(),
        ", ",
    )?;
    Some(format!(
        "the program obtained {names}, which ndscope does not cover\nany commands enqueued that way are missing"
    ))
}

fn estimated(facts: &Facts<'_>) -> Option<String> {
    let every = facts.info.runs.iter().find_map(|run| run.limits.time_every);
    if facts.summary.kernels.iter().any(|kernel| kernel.estimated) {
        let share =
            every.map_or("some launches were".into(), |every| format!("one launch in {every} was"));
        return Some(format!(
            "{share} timed: counts are exact, and totals marked ~ are estimates\nfindings about idle time need every launch timed, and are left out"
        ));
    }
    let why =
        "the split of wall time, marked ~, is an estimate: too many commands overlap to keep each";
    (facts.summary.wall.estimated && facts.summary.starts != Some(Starts::Host)).then(|| why.into())
}

fn window(facts: &Facts<'_>) -> Option<String> {
    let limits = || facts.info.runs.iter().map(|run| &run.limits);
    let limits = limits().find(|limits| limits.records_part())?;
    let from = limits.delay_ns.map_or("the start".into(), duration);
    let length =
        limits.duration_ns.map_or("to the end".into(), |ns| format!("for {}", duration(ns)));
    let by_time = limits.has_window().then(|| format!("from {from} {length}"));
    let by_call =
        limits.profiler_api.then(|| "between cudaProfilerStart and cudaProfilerStop".into());
    let when = by_time.into_iter().chain(by_call).collect::<Vec<_>>().join(", ");
    Some(format!("calls and commands were recorded {when}; builds, memory and leaks throughout"))
}

fn no_calls(facts: &Facts<'_>) -> Option<String> {
    let is_asked = facts.info.runs.iter().any(|run| run.limits.no_calls);
    is_asked.then(|| {
        "--no-calls left out the calls, and so which of them failed or kept the device waiting"
            .into()
    })
}

fn hashed(facts: &Facts<'_>) -> Option<String> {
    facts.info.runs.iter().any(|run| run.limits.hash_outputs).then(|| {
        "--hash-outputs read every OpenCL launch's memory, which lengthens waits; there is no advice on speed\n\
         compare two such traces with `ndscope diff --outputs`"
            .into()
    })
}

fn ending_unknown(facts: &Facts<'_>) -> Option<String> {
    let unknown = facts.processes().filter(|process| {
        process.ending == Ending::Unknown && process.pid != 0 && process.logged.is_none()
    });
    let names = some_of(unknown.map(process_name), ", ")?;
    let why = match facts.info.runs.iter().any(|run| run.end.is_some()) {
        true => "its parent took the status, of which Linux keeps a copy only from 6.15 on",
        false => "ndscope was no longer there to see the status, or this was copied before then",
    };
    Some(format!("{names} ended by a signal, _exit or exec\n{why}"))
}

fn outlived(facts: &Facts<'_>) -> Option<String> {
    let outlived_ns = facts.info.runs.iter().find_map(|run| run.end.as_ref()?.outlived_ns)?;
    Some(format!(
        "the launcher returned first; ndscope waited {} more for its children",
        duration(outlived_ns)
    ))
}

fn newer_records(facts: &Facts<'_>) -> Option<String> {
    let records = sum(facts.processes().map(|process| process.unknown_records));
    (records != 0).then(|| {
        format!(
            "{} of unknown kinds skipped; a newer ndscope can read them",
            counted(records, "record")
        )
    })
}

fn faults(facts: &Facts<'_>) -> Option<String> {
    let faults = some_of(facts.processes().flat_map(|process| &process.faults), "\n")?;
    Some(format!("a fault in ndscope may have cost records; please report it\n{faults}"))
}

fn failed_calls(facts: &Facts<'_>) -> Option<String> {
    let failed = &facts.summary.failed_calls;
    let kinds: BTreeSet<_> =
        failed.iter().map(|failed| format!("{} in {}", failed.error, failed.call)).collect();
    Some(format!(
        "{} failed: {}",
        counted(sum(failed.iter().map(|it| it.count)), "call"),
        some_of(kinds, ", ")?
    ))
}

fn failed_builds(facts: &Facts<'_>) -> Option<String> {
    let builds =
        sum(facts.summary.builds.iter().filter(|build| !build.succeeded).map(|build| build.count));
    (builds != 0).then(|| format!("{} failed", counted(builds, "build")))
}

fn leaks(facts: &Facts<'_>) -> Option<String> {
    let leaks = &facts.summary.leaks;
    let kinds = first_of(
        leaks.len(),
        leaks.iter().map(|leak| format!("{} {}", count(leak.count), leak.kind)),
        ", ",
    )?;
    let size = match sum(leaks.iter().map(|leak| leak.bytes)) {
        0 => String::new(),
        total => format!(", {}", bytes(total)),
    };
    Some(format!(
        "{} never released ({kinds}){size}",
        counted(sum(leaks.iter().map(|leak| leak.count)), "object")
    ))
}
