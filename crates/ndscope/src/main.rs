//! The command line. Results go to stdout and messages to stderr. Exit status 1 means a finding or
//! a failed gate, and 2 that ndscope could not do the job.

mod call_log;
mod commands;
mod gate;
mod input;
mod instrumenting;
mod interrupt;
mod output;
mod own_binary;
mod picking;
mod reading;
mod registers;
mod remote;
mod replaying;
mod signals;
mod subject;
mod terminal;
mod values;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use commands::{
    capture, check, completions, demo, devices, diff, doctor, export, lines, probe, query, replay,
    report, run, summary, tune,
};
use std::ffi::OsString;
use std::process::ExitCode;

/// A profiler for OpenCL and CUDA programs that keeps its data however they end.
#[derive(Parser)]
#[command(name = "ndscope", version, after_help = "Try it: ndscope run -- ndscope demo")]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Record a program, then print the summary on stderr
    #[command(arg = remote::flag())]
    Run(run::Arguments),
    /// Get the results that --on has left on a host, or any trace from there
    Fetch(commands::fetch::Arguments),
    /// List the traces in a folder, and the presets
    List(commands::list::Arguments),
    /// Say where a recorded program's time went; works while it still runs
    Summary(summary::Arguments),
    /// Write one HTML page with the timeline, the kernels and what to fix
    Report(report::Arguments),
    /// Ask a trace a question in SQL
    Query(query::Arguments),
    /// Write a trace for Perfetto, Chrome, SQLite, DuckDB or a spreadsheet
    Export(export::Arguments),
    /// Say what got slower between two traces, and whether it is noise
    Diff(diff::Arguments),
    /// Make a trace from the logs of NVIDIA's old profilers, CodeXL or cliloader
    Import(commands::import::Arguments),
    /// Join the folders that the nodes of a job wrote into one trace
    Merge(commands::merge::Arguments),
    /// Save OpenCL launches of a program as capsules, with their source and memory
    #[command(arg = remote::flag())]
    Capture(capture::Arguments),
    /// Run a capsule's launch alone, time it, and compare its output
    #[command(arg = remote::flag())]
    Replay(replay::Arguments),
    /// Compile a kernel's file: errors, registers, memory and occupancy
    #[command(arg = remote::flag())]
    Build(commands::build::Arguments),
    /// Find a capsule's fastest group size and macro values
    #[command(arg = remote::flag())]
    Tune(tune::Arguments),
    /// Profile a launch line by line: executions, bytes, coalescing, latency and a roofline
    #[command(arg = remote::flag())]
    Lines(lines::Arguments),
    /// Read the hardware's counters for a launch, and say what limits it
    #[command(arg = remote::flag())]
    Counters(commands::counters::Arguments),
    /// Write a page on the hottest kernels' occupancy or latency; takes Intel CodeAnalyzer's flags
    Analyze(commands::analyze::Arguments),
    /// Find bad accesses, races and divergent barriers in kernels, on the real device
    #[command(arg = remote::flag())]
    Check(check::Arguments),
    /// Stop in a kernel on the real device, look at its variables, and step in both directions
    #[command(arg = remote::flag())]
    Debug(commands::debug::Arguments),
    /// Serve the debugger to an editor, by the Debug Adapter Protocol on stdin and stdout
    #[command(arg = remote::flag())]
    Dap,
    /// List this machine's OpenCL and CUDA devices
    #[command(arg = remote::flag())]
    Devices(devices::Arguments),
    /// Try every feature on every device, and say what to do where one does not work
    #[command(arg = remote::flag())]
    Doctor(doctor::Arguments),
    /// Run a small program with typical flaws, to try ndscope on
    Demo(demo::Arguments),
    /// Print a completion script for a shell
    Completions(completions::Arguments),
    #[command(hide = true)]
    Probe(probe::Arguments),
    #[command(hide = true, name = capture::deputy::NAME)]
    CaptureDeputy(capture::deputy::Arguments),
    #[command(hide = true)]
    Compiler,
    #[command(hide = true, name = replaying::WORKER)]
    ReplayWorker,
    #[command(hide = true)]
    Assemble,
    #[command(hide = true, name = commands::sampler::NAME)]
    Sampler(commands::sampler::Arguments),
    #[command(hide = true, name = ndscope_remote::AGENT)]
    RemoteAgent(remote::host::AgentArguments),
    #[command(hide = true, name = remote::host::WORKER)]
    RemoteWorker(remote::host::WorkerArguments),
}

fn main() -> ExitCode {
    ExitCode::from(execute(std::env::args_os().collect()).unwrap_or_else(terminal::fail))
}

fn execute(words: Vec<OsString>) -> anyhow::Result<u8> {
    let mut cli = Cli::command();
    let matches = cli.try_get_matches_from_mut(words).unwrap_or_else(|error| error.exit());
    let typed = remote::Typed::of(&cli, &matches);
    let parsed =
        Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.format(&mut cli).exit());
    let command = match (parsed.command, &typed.host) {
        (command @ Command::Run(_), _) | (command, None) => command,
        (_, Some(host)) => return remote::execute(host, typed.line),
    };
    match command {
        Command::Run(arguments) => run::execute(arguments, typed),
        Command::Fetch(arguments) => commands::fetch::execute(&arguments),
        Command::List(arguments) => commands::list::execute(&arguments),
        Command::Summary(arguments) => summary::execute(&arguments),
        Command::Report(arguments) => report::execute(&arguments),
        Command::Query(arguments) => query::execute(&arguments),
        Command::Export(arguments) => export::execute(&arguments),
        Command::Diff(arguments) => diff::execute(&arguments),
        Command::Import(arguments) => commands::import::execute(&arguments),
        Command::Merge(arguments) => commands::merge::execute(&arguments),
        Command::Capture(arguments) => capture::execute(&arguments),
        Command::Replay(arguments) => replay::execute(&arguments),
        Command::Build(arguments) => commands::build::execute(&arguments),
        Command::Tune(arguments) => tune::execute(&arguments),
        Command::Lines(arguments) => lines::execute(&arguments),
        Command::Counters(arguments) => commands::counters::execute(&arguments),
        Command::Analyze(arguments) => commands::analyze::execute(&arguments),
        Command::Check(arguments) => check::execute(&arguments),
        Command::Debug(arguments) => commands::debug::execute(&arguments),
        Command::Dap => commands::dap::execute(),
        Command::Devices(arguments) => devices::execute(&arguments),
        Command::Doctor(arguments) => doctor::execute(&arguments),
        Command::Demo(arguments) => demo::execute(&arguments),
        Command::Completions(arguments) => completions::execute(&arguments),
        Command::Probe(arguments) => probe::execute(&arguments),
        Command::CaptureDeputy(arguments) => capture::deputy::execute(arguments),
        Command::Compiler => commands::compiler::execute(),
        Command::ReplayWorker => replaying::serve(),
        Command::Assemble => registers::serve(),
        Command::Sampler(arguments) => commands::sampler::execute(&arguments),
        Command::RemoteAgent(arguments) => remote::host::serve(&arguments),
        Command::RemoteWorker(arguments) => execute(remote::host::enter(arguments)),
    }
}
