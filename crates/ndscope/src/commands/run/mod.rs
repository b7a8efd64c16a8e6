mod elsewhere;
mod old_logs;
pub mod presets;
mod ranks;

use super::probe::finds_no_platform;
use super::report::{self, Report};
use super::sampler;
use super::summary::summarize;
use crate::gate::Gate;
use crate::output::Output;
use crate::remote::{self, Typed};
use crate::terminal;
use crate::{call_log, values};
use anyhow::Context;
use clap::ValueHint;
use ndscope_analysis::Summary;
use ndscope_launch::{Attach, Destination, GpuSampler, Notice, Recorded, Recording, Request, Seat};
use ndscope_model::Limits;
use ndscope_model::text::{counted, printable, shell_word};
use ndscope_report::View;
use ndscope_report::html::Options;
use ndscope_trace::Trace;
use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    preset: presets::Choice,
    /// The trace's folder [default: PROGRAM.ndscope, or PROGRAM-2.ndscope and so on]
    #[arg(short, long, value_name = "TRACE", value_hint = ValueHint::DirPath)]
    output: Option<PathBuf>,
    /// Replace the trace that is in that folder
    #[arg(long, requires = "output")]
    force: bool,
    /// Run the program in this folder
    #[arg(short = 'C', long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    directory: Option<PathBuf>,
    /// End the program and its children after this time: SIGTERM, then SIGKILL 2 s later
    #[arg(long, value_name = "SECS", value_parser = values::positive_seconds)]
    timeout: Option<u64>,
    #[command(flatten)]
    gate: Gate,
    /// Also write the HTML report [default: beside the trace, NAME.html for NAME.ndscope]
    #[arg(long, value_name = "FILE", require_equals = true, value_hint = ValueHint::FilePath)]
    report: Option<Option<PathBuf>>,
    /// Leave kernel source out of the report, and the build logs that may quote it
    #[arg(long, requires = "report")]
    no_source: bool,
    /// Print each call on stderr as it happens
    #[arg(long)]
    log_calls: bool,
    /// Start recording calls after this time
    #[arg(long, value_name = "SECS", value_parser = values::seconds)]
    delay: Option<u64>,
    /// Record calls for this long; the program goes on
    #[arg(long, value_name = "SECS", value_parser = values::positive_seconds)]
    duration: Option<u64>,
    /// Record only between the program's cudaProfilerStart and cudaProfilerStop
    #[arg(long)]
    profiler_api: bool,
    /// Record the device's work and memory without the calls, which costs less
    #[arg(long, conflicts_with = "log_calls")]
    no_calls: bool,
    /// Record the stack of every enqueue and wait, to give device time by source line
    #[arg(long, conflicts_with_all = ["no_calls", "time_every"])]
    stacks: bool,
    /// Time one launch in N of each OpenCL kernel; counts stay exact, and totals become estimates
    #[arg(long, value_name = "N", value_parser = values::positive_count)]
    time_every: Option<u64>,
    /// Hash the memory of every OpenCL launch, for `diff --outputs`; new memory starts as zeros
    #[arg(long, conflicts_with_all = ["delay", "duration", "profiler_api", "time_every"])]
    hash_outputs: bool,
    /// Sample the GPUs' activity, clocks and power, and the program's memory and page faults
    #[arg(long, group = presets::MAY_SAMPLE)]
    counters: bool,
    /// The time between two samples of a GPU, where its source is that fast [default: 1ms]
    #[arg(long, value_name = "SECS", requires = presets::MAY_SAMPLE, value_parser = values::sample_interval)]
    counters_interval: Option<u64>,
    /// Start the program only once the GPUs are being sampled
    #[arg(long, requires = presets::MAY_SAMPLE)]
    wait_for_counters: bool,
    /// Stop recording when the trace has this size, such as 500M; the program goes on
    #[arg(long, value_name = "SIZE", value_parser = values::size)]
    max_size: Option<u64>,
    /// How to get into the program
    #[arg(long, value_name = "HOW", default_value = "auto")]
    attach: AttachChoice,
    /// The program and its arguments; with --preset, more arguments for its program
    #[arg(required_unless_present = "preset", trailing_var_arg = true, value_name = "PROGRAM", value_hint = ValueHint::CommandWithArguments)]
    command: Vec<OsString>,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
pub enum AttachChoice {
    /// As a layer, or as an extra driver
    #[default]
    Auto,
    /// Also through OCL_ICD_VENDORS, for a program that brings ocl-icd 2.2 or older
    VendorFolder,
}

impl From<AttachChoice> for Attach {
    fn from(choice: AttachChoice) -> Self {
        match choice {
            AttachChoice::Auto => Self::Auto,
            AttachChoice::VendorFolder => Self::VendorFolder,
        }
    }
}

pub fn execute(mut arguments: Arguments, typed: Typed) -> anyhow::Result<u8> {
    // First, since it sets the environment, which must be done before any thread starts.
    if let Some(elsewhere) = presets::apply(&mut arguments, typed.host)? {
        return elsewhere::execute(arguments, typed.line, elsewhere);
    }
    check_report(&arguments)?;
    let mut request = Request {
        program: arguments.command.remove(0),
        arguments: std::mem::take(&mut arguments.command),
        destination: destination(&arguments),
        directory: remote::host::program_folder(arguments.directory.as_deref()),
        limits: Limits {
            timeout_ns: arguments.timeout,
            delay_ns: arguments.delay.filter(|&ns| ns != 0),
            duration_ns: arguments.duration,
            time_every: arguments.time_every,
            max_bytes: arguments.max_size,
            no_calls: arguments.no_calls,
            profiler_api: arguments.profiler_api,
            stacks: arguments.stacks,
            hash_outputs: arguments.hash_outputs,
            sample_interval_ns: (arguments.counters)
                .then(|| arguments.counters_interval.unwrap_or(sampler::DEFAULT_INTERVAL_NS)),
        },
        attach: arguments.attach.into(),
        output: None,
        capture: None,
    };
    let is_for_another_machine = remote::host::is_worker();
    let seat = if is_for_another_machine { None } else { ranks::take_seat(&mut request)? };
    let sampler = start_sampler(&request, seat.as_ref(), arguments.wait_for_counters)?;
    let started = Recording::start_run(&request, sampler);
    let recording = match started {
        Err(error) if error.is_lack_of_room() => {
            drop(seat);
            return run_unrecorded(&request, &error);
        }
        started => started?,
    };
    let (folder, start_ns) = (recording.folder().to_owned(), recording.start_ns());
    let desk = recording.desk();
    let wait = || old_logs::during(desk, || recording.wait(&mut tell, &finds_no_platform));
    let wait = || match arguments.log_calls {
        true => call_log::during(&folder, start_ns, wait),
        false => wait(),
    };
    let recorded = match &seat {
        Some(seat) => seat.during(wait),
        None => wait(),
    };
    // A trace that had no room cannot go home, so its summary is printed where it is.
    let goes_home = is_for_another_machine && recorded.stand_in.is_none();
    Ok(if goes_home { elsewhere::pack(&recorded) } else { finish(&recorded, seat, arguments) })
}

fn destination(arguments: &Arguments) -> Destination {
    match arguments.output.clone() {
        Some(folder) if arguments.force => Destination::Replace(folder),
        Some(folder) => Destination::Folder(folder),
        None => Destination::NamedAfterProgram,
    }
}

/// Gives the exit status.
fn finish(recorded: &Recorded, seat: Option<Seat>, mut arguments: Arguments) -> u8 {
    // A typing mistake should not leave a folder behind, nor a page beside it.
    let is_mistake = arguments.output.is_none()
        && recorded.run.end.as_ref().is_some_and(|end| end.start_error.is_some());
    arguments.report.take_if(|path| is_mistake && path.is_none());
    let own_status = match seat {
        Some(seat) => ranks::conclude(seat, recorded, &arguments),
        None => conclude_alone(recorded, &arguments),
    };
    let own_status = own_status.unwrap_or_else(terminal::fail);
    if is_mistake && recorded.run.rank.is_none() {
        _ = std::fs::remove_dir_all(&recorded.folder);
    }
    if recorded.exit_code == 0 { own_status } else { recorded.exit_code }
}

/// `None` without `--counters`, and where another rank samples this host.
fn start_sampler(
    request: &Request,
    seat: Option<&Seat>,
    waits: bool,
) -> anyhow::Result<Option<GpuSampler>> {
    let Some(interval_ns) = request.limits.sample_interval_ns else { return Ok(None) };
    let _held_until_started = match seat.map(|seat| seat.claim_sampling(waits)) {
        Some(None) => return Ok(None),
        claim => claim,
    };
    let mut sampler = sampler::start(interval_ns).context("cannot start --counters")?;
    if waits {
        sampler.await_sources();
    }
    Ok(Some(sampler))
}

/// Refuses now what would otherwise fail after a long run.
fn check_report(arguments: &Arguments) -> anyhow::Result<()> {
    let program = arguments.command[0].to_string_lossy();
    match (&arguments.report, &arguments.output) {
        (Some(Some(path)), _) => report::check_path(path),
        (Some(None), _) if program.ends_with(".html") => {
            anyhow::bail!("to name the page, write --report={}", shell_word(&program))
        }
        (Some(None), Some(trace)) => report::default_path(trace).map(drop),
        _ => Ok(()),
    }
}

fn conclude_alone(recorded: &Recorded, arguments: &Arguments) -> anyhow::Result<u8> {
    let folder = recorded.stand_in.is_none().then_some(&*recorded.folder);
    conclude(open(recorded)?, folder, true, arguments)
}

/// Prints the summary, writes the page if one was asked for, and returns ndscope's own status.
/// `folder` is `None` for a trace that is not kept.
fn conclude(
    trace: Trace,
    folder: Option<&Path>,
    prints_summary: bool,
    arguments: &Arguments,
) -> anyhow::Result<u8> {
    let name = folder.map(Path::to_string_lossy);
    let show = |summary: &Summary| {
        let styled = terminal::is_styled(&std::io::stderr());
        let view = View { trace: name.as_deref(), all: false, styled };
        if prints_summary {
            terminal::print_on_stderr(&format!("\n{}", ndscope_report::summary(summary, &view)));
        }
        arguments.gate.status(summary)
    };
    let Some(chosen) = &arguments.report else { return Ok(show(&summarize(&trace))) };
    let options = Options { window: 0..u64::MAX, with_source: !arguments.no_source };
    let read = trace.folder().to_owned();
    let report = Report::read(trace, &options);
    let status = show(&report.summary);
    let path = match (chosen, folder) {
        (Some(path), _) => path.clone(),
        (None, None) => anyhow::bail!("no page was written: the trace had no room"),
        (None, Some(folder)) => report::default_path(folder)?,
    };
    report.write(Output::create(&path)?, &path, &read)?;
    Ok(status)
}

fn open(recorded: &Recorded) -> Result<Trace, ndscope_trace::Error> {
    let mut trace = Trace::open(&recorded.folder)?;
    trace.assume(recorded.run.clone());
    crate::registers::after_run(&mut trace);
    Ok(trace)
}

pub fn summarize_run(recorded: &Recorded) -> Result<Summary, ndscope_trace::Error> {
    Ok(summarize(&open(recorded)?))
}

/// With no room for even a page anywhere, the program still runs, in ndscope's place.
fn run_unrecorded(request: &Request, error: &ndscope_launch::Error) -> anyhow::Result<u8> {
    anyhow::ensure!(request.limits.timeout_ns.is_none(), "{error}");
    terminal::say(&format!("nothing is recorded, and the program runs alone: {error}"));
    let mut command = std::process::Command::new(&request.program);
    command
        .args(&request.arguments)
        .current_dir(request.directory.as_deref().unwrap_or(".".as_ref()));
    Err(anyhow::Error::new(command.exec()).context("the program could not be started"))
}

pub fn tell(notice: Notice) {
    const MAX_NAMED: usize = 3;
    terminal::say(&match notice {
        Notice::WaitingForChildren(children) => {
            let named: Vec<_> = children
                .iter()
                .take(MAX_NAMED)
                .map(|(pid, name)| format!("{} (pid {pid})", printable(name)))
                .collect();
            let (number, more) = (
                counted(children.len() as u64, "process"),
                if children.len() > MAX_NAMED { ", …" } else { "" },
            );
            format!(
                "the launcher has returned; waiting for {number} that it left: {}{more}\nCtrl-C stops waiting",
                named.join(", ")
            )
        }
        Notice::TimedOut => "--timeout was reached; ending the program".into(),
        Notice::LeftRunning(processes) => {
            format!("{} left running", counted(processes as u64, "process"))
        }
    });
}
