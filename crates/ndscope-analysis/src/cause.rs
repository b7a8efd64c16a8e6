//! The one reason why a trace holds no kernel, from the furthest point that any process reached.

use crate::gaps;
use crate::summary::{Finding, Summary, Topic};
use crate::totals::{Activity, Totals};
use ndscope_model::text::{counted, duration, file_name, printable, shell_word};
use ndscope_model::{
    Ending, Failure, ObjectKind, Obstacle, Process, Route, Run, RunEnd, Sighting, Status, TraceInfo,
};

/// The finding's id, and its lines.
pub type Cause = (&'static str, Vec<String>);

const INSTALL_DRIVER: &str =
    "install a driver (pocl-opencl-icd runs on any CPU); `ndscope doctor` checks it";

pub fn cause(info: &TraceInfo, totals: &Totals, summary: &Summary) -> Option<Finding> {
    if !summary.kernels.is_empty() {
        return None;
    }
    let end = info.runs.iter().find_map(|run| run.end.as_ref());
    let furthest = totals
        .processes
        .iter()
        .max_by_key(|(_, activity)| (activity.commands, activity.created.len(), activity.calls));
    let (id, lines) = (end.and_then(|end| not_started(end, summary)))
        .or_else(|| gap(totals, summary))
        .or_else(|| nothing_kept(info, totals, summary))
        .or_else(|| Some(crate::findings::imported::cause(info.imported.as_ref()?, summary)))
        .or_else(|| unrecorded(info).next().map(missed))
        .or_else(|| {
            furthest.map(|(process, activity)| stopped_short(info, process, activity, summary))
        })
        .unwrap_or_else(|| never_attached(info, summary));
    Some(Finding {
        advice: None,
        id,
        message: format!("no kernels were recorded: {}", lines.join("\n")),
        topic: Topic::Cause,
    })
}

pub fn who(program: &str, pid: u32) -> String {
    format!("{} (pid {pid})", printable(file_name(program)))
}

/// As [`who`], with its rank if it has peers.
pub fn process_name(process: &Process) -> String {
    let Process { program, pid, rank, ranks_in_job, .. } = process;
    match rank.filter(|_| *ranks_in_job != Some(1)) {
        Some(rank) => format!("{} (rank {rank}, pid {pid})", printable(file_name(program))),
        None => who(program, *pid),
    }
}

/// The processes that used a driver that works, and that ndscope did not get into.
pub fn unrecorded(info: &TraceInfo) -> impl Iterator<Item = &Sighting> {
    let ends = info.runs.iter().filter_map(|run| run.end.as_ref());
    let working = ends.filter(|end| end.no_platform_in.is_none() && end.loss.is_none());
    working.flat_map(|end| &end.sightings).filter(|sighting| sighting.driver.is_some())
}

fn program(summary: &Summary) -> String {
    summary.command.first().map_or("the program".into(), |program| shell_word(program))
}

fn not_started(end: &RunEnd, summary: &Summary) -> Option<Cause> {
    let lines = end.start_error.as_ref()?.lines().map(printable);
    let mut lines: Vec<_> = lines.collect();
    lines.first_mut()?.insert_str(0, &format!("{} ", program(summary)));
    Some(("program-not-found", lines))
}

fn gap(totals: &Totals, summary: &Summary) -> Option<Cause> {
    let build_failed = summary.builds.iter().any(|build| !build.succeeded);
    let processes = totals.processes.iter().map(|(process, _)| process);
    processes.filter(|process| process.lacks_cuda_work() || !build_failed).find_map(gaps::gap)
}

fn nothing_kept(info: &TraceInfo, totals: &Totals, summary: &Summary) -> Option<Cause> {
    if !info.damage.is_empty()
        || totals.processes.iter().any(|(process, _)| !process.damage.is_empty())
    {
        return Some((
            "nothing-readable",
            vec!["the trace is damaged, and its readable part holds none".into()],
        ));
    }
    let stopped =
        !info.losses.is_empty() || totals.processes.iter().any(|(process, _)| !process.is_whole());
    (stopped && summary.dropped_records != 0).then(|| {
        ("stopped-before-launch", vec!["the recording stopped before the first launch".into()])
    })
}

/// Why ndscope did not get into a process that used a driver.
pub fn missed(sighting: &Sighting) -> Cause {
    let who = who(&sighting.program, sighting.pid);
    let driver = printable(file_name(sighting.driver.as_deref().unwrap_or_default()));
    let api = if sighting.is_cuda { "CUDA" } else { "OpenCL" };
    match (&sighting.missing_variable, &sighting.loader) {
        (Some(variable), _) => (
            "environment-cleared",
            vec![
                format!(
                    "{who} loaded {api}, but a launcher had removed ndscope from its environment"
                ),
                format!("{} no longer named ndscope's files when it started", printable(variable)),
                "put ndscope inside the launcher: LAUNCHER ndscope run -- PROGRAM".into(),
            ],
        ),
        _ if sighting.obstacle == Some(Obstacle::InnerRun) => (
            "recorded-elsewhere",
            vec![
                format!("{who} ran under another `ndscope run`, which has its records"),
                "read that run's trace, or leave one of the two out".into(),
            ],
        ),
        _ if sighting.is_cuda && !(sighting.was_reached && sighting.driver.is_some()) => {
            gaps::not_attached(sighting)
        }
        _ if sighting.was_reached => (
            "trace-not-writable",
            vec![
                format!("{who} loaded ndscope, but could not write to the trace's folder"),
                "choose a folder with -o that this process may write to".into(),
            ],
        ),
        _ if sighting.obstacle == Some(Obstacle::PreloadedDriver) => (
            "loader-not-reached",
            vec![
                format!("{who} had {driver} in LD_PRELOAD, in front of the OpenCL loader"),
                "list the driver in a vendors' folder instead, and name that in OCL_ICD_VENDORS".into(),
            ],
        ),
        (None, Some(loader)) => (
            "loader-not-reached",
            vec![
                format!("{who} used {driver}, but its OpenCL loader did not load ndscope"),
                format!("the loader is {}", printable(loader)),
                if sighting.obstacle == Some(Obstacle::OldLoader) {
                    "it takes neither layers nor extra drivers: run again with --attach vendor-folder"
                } else {
                    "it would have: let the program call it, and keep OPENCL_LAYERS and OCL_ICD_FILENAMES until then"
                }
                .into(),
            ],
        ),
        (None, None) => (
            "loader-not-reached",
            vec![
                format!("{who} used {driver} without an OpenCL loader, where ndscope attaches"),
                "link the program with -lOpenCL, or have it open libOpenCL.so.1".into(),
            ],
        ),
    }
}

fn explain(failure: &Failure) -> String {
    let culprit = failure.argument.zip(failure.reason.as_ref());
    let culprit =
        culprit.map(|(argument, reason)| format!(" ({argument}: {reason})")).unwrap_or_default();
    format!("its last failed call, {}, returned {}{culprit}", failure.call, failure.error)
}

fn stopped_short(
    info: &TraceInfo,
    process: &Process,
    activity: &Activity,
    summary: &Summary,
) -> Cause {
    let who = who(&process.program, process.pid);
    let has = |kind| activity.created.contains(&kind);
    let how_it_went = match (process.open_calls.last(), &activity.last_failure, activity.last_call)
    {
        (Some(open), ..) => {
            Some(format!("it had been in {} for {}", open.call, duration(open.elapsed_ns)))
        }
        (_, Some(failure), _) => Some(explain(failure)),
        (.., last_call) => last_call.map(|call| format!("its last call was {call}")),
    };
    let yet = if process.ending == Ending::Running { " so far" } else { "" };

    let limits = || info.runs.iter().map(|run| &run.limits);
    if limits().any(|it| it.profiler_api) && process.profiled.is_empty() {
        let lines = vec![
            format!("{who} did not call cudaProfilerStart{yet}, which --profiler-api waits for"),
            "call it around the part to record, or leave the flag out".into(),
        ];
        return ("outside-window", lines);
    }
    let is_cuda = process.route == Some(Route::Injection)
        || process.tracer.is_some() && !has(ObjectKind::Context);
    let no_platform = activity.last_failure.as_ref().is_some_and(|failure| failure.no_platform);
    if let Some(cause) = gaps::uncollected(process, limits().any(|limits| limits.no_calls)) {
        return cause;
    }
    if !is_cuda && (process.route.is_none() || no_platform) {
        return (
            "no-platform",
            vec![format!("{who} loaded OpenCL and found no platform"), INSTALL_DRIVER.into()],
        );
    }
    if !is_cuda && !has(ObjectKind::Context) && activity.commands == 0 {
        let lines = [format!("{who} loaded OpenCL, but created no context{yet}")]
            .into_iter()
            .chain(how_it_went);
        return (
            "no-context",
            lines.chain(["`ndscope devices` lists what this machine has".into()]).collect(),
        );
    }
    if let Some(build) =
        summary.builds.iter().find(|build| !build.succeeded).filter(|_| !has(ObjectKind::Kernel))
    {
        let mut log = build.log.lines();
        let first_error =
            log.clone().find(|line| line.contains("error")).or(log.next()).map(printable);
        let headline = format!(
            "{who} could not build its program: {}",
            build.error.as_deref().unwrap_or_default()
        );
        return ("build-failed", [headline].into_iter().chain(first_error).collect());
    }
    let window = limits().find(|it| it.records_part());
    if let Some(limits) = window.filter(|_| is_cuda || has(ObjectKind::Kernel)) {
        let flags = if limits.has_window() {
            "--delay and --duration leave"
        } else {
            "--profiler-api leaves"
        };
        let lines = vec![
            format!("{who} launched none in the time that {flags}{yet}"),
            "widen that window, or leave the flags out".into(),
        ];
        return ("outside-window", lines);
    }
    if let Some(kernel) = process.open_calls.iter().find_map(|open| open.launching.as_ref()) {
        let verb = if process.ending == Ending::Running { "is" } else { "was" };
        let headline = format!("{who} {verb} still in its first launch, of {}", printable(kernel));
        return ("no-launch", [headline].into_iter().chain(how_it_went).collect());
    }
    let reached = match activity.commands {
        0 if is_cuda => "started CUDA".into(),
        0 if has(ObjectKind::Kernel) => "created kernels".into(),
        0 if has(ObjectKind::Program) => "created a program".into(),
        0 => "created a context".into(),
        commands => format!("enqueued {}", counted(commands, "other command")),
    };
    let mut lines = vec![format!("{who} {reached}, but launched no kernel{yet}")];
    if summary
        .other_commands
        .iter()
        .any(|row| row.kind == ndscope_model::CommandKind::CommandBuffer.name())
    {
        lines.push("kernels inside command buffers are timed as part of their buffer".into());
    } else {
        lines.extend(how_it_went);
    }
    ("no-launch", lines)
}

/// The run whose end explains most. One rank's mere ending says nothing of those that go on.
fn telling_run(info: &TraceInfo) -> Option<(&Run, &RunEnd)> {
    let ended = || info.runs.iter().filter_map(|run| Some((run, run.end.as_ref()?)));
    let saw_more = |end: &RunEnd| end.no_platform_in.is_some() || !end.sightings.is_empty();
    let any = || ended().min_by_key(|(_, end)| end.status == Some(Status::Exited(0)));
    ended().find(|(_, end)| saw_more(end)).or_else(|| any().filter(|_| !info.is_unfinished()))
}

fn never_attached(info: &TraceInfo, summary: &Summary) -> Cause {
    let program = program(summary);
    let Some((run, end)) = telling_run(info) else {
        let when = if info.is_unfinished() { "so far" } else { "before ndscope was killed" };
        return (
            "opencl-not-loaded",
            vec![format!("no process of {program} reached OpenCL or CUDA {when}")],
        );
    };
    if let Some(place) = &end.no_platform_in {
        let lines = vec![
            "OpenCL has no platform here".into(),
            format!("no working driver is listed in {}", printable(place)),
            INSTALL_DRIVER.into(),
        ];
        return ("no-platform", lines);
    }
    let ending = match &end.status {
        _ if end.timed_out => "was stopped by --timeout".into(),
        Some(Status::Exited(code)) => format!("exited with status {code}"),
        Some(Status::Signaled { name, .. }) => format!("was ended by {}", printable(name)),
        None => "was still running".into(),
    };
    let ran = duration(end.end_ns.saturating_sub(run.start_ns));
    let subject = run.rank.as_ref().map_or("it".into(), |rank| format!("rank {}", rank.number));
    let ending = format!("{subject} {ending} after {ran}");
    // It may well have used a driver between two looks.
    let was_out_of_reach = |sighting: &Sighting| {
        sighting.missing_variable.is_some() || sighting.obstacle == Some(Obstacle::InnerRun)
    };
    match end.sightings.iter().max_by_key(|it| (was_out_of_reach(it), !it.is_cuda)) {
        Some(sighting) if was_out_of_reach(sighting) => missed(sighting),
        Some(sighting) if sighting.is_cuda => {
            let (id, mut lines) = gaps::not_attached(sighting);
            lines.insert(1, ending);
            (id, lines)
        }
        Some(sighting) => {
            let headline = format!(
                "{} loaded OpenCL's loader, but never called it",
                who(&sighting.program, sighting.pid)
            );
            (
                "opencl-not-called",
                vec![headline, ending, "check that the program is told to use OpenCL".into()],
            )
        }
        None => {
            let next =
                "check that the program uses the device itself, and not through a server or container"
                    .into();
            (
                "opencl-not-loaded",
                vec![
                    format!("{program} never loaded OpenCL or CUDA, nor did its children"),
                    ending,
                    next,
                ],
            )
        }
    }
}
