//! The child process that records a program while ndscope takes its many capsules, or debugs them.

use super::{Setting, request};
use crate::commands::probe::finds_no_platform;
use crate::commands::run::{AttachChoice, tell};
use crate::terminal;
use anyhow::{Context, anyhow};
use clap::ValueEnum;
use ndscope_launch::{Post, Recording, Selection, Wanted};
use ndscope_model::Run;
use serde::{Deserialize, Serialize};
use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

/// The hidden subcommand that calls [`execute`].
pub const NAME: &str = "capture-deputy";

#[derive(clap::Args)]
pub struct Arguments {
    #[arg(long)]
    recording: PathBuf,
    #[arg(long)]
    each: u64,
    #[arg(long)]
    skipped: u64,
    #[arg(long)]
    kernel: Option<String>,
    #[arg(long)]
    rank: Option<u32>,
    #[arg(long)]
    timeout_ns: Option<u64>,
    #[arg(long)]
    directory: Option<PathBuf>,
    #[arg(long)]
    attach: AttachChoice,
    /// It is the debugger's, and `each` is the one launch that is wanted.
    #[arg(long)]
    holds: bool,
    #[arg(last = true, required = true)]
    command: Vec<OsString>,
}

/// What it leaves beside the trace.
#[derive(Serialize, Deserialize)]
pub struct Report {
    pub run: Run,
    pub uncounted: u64,
    pub exit_code: u8,
}

/// One that `holds` launches is for a [`Keeper`](ndscope_launch::Keeper).
pub fn command(
    selection: &Selection,
    setting: &Setting,
    program: &[OsString],
    recording: &Path,
    holds: bool,
) -> Command {
    let number = |value: Option<u64>| value.map(|it| it.to_string().into());
    let flags: [(&str, Option<OsString>); 8] = [
        ("recording", Some(recording.into())),
        ("each", number(selection.each.or(Some(u64::MAX)))),
        ("skipped", number(Some(selection.skipped))),
        ("kernel", selection.kernel.as_ref().map(OsString::from)),
        ("rank", number(selection.rank.map(u64::from))),
        ("timeout-ns", number(selection.timeout_ns)),
        ("directory", setting.program_folder().map(OsString::from)),
        ("attach", setting.attach.to_possible_value().map(|it| it.get_name().into())),
    ];
    // Joined to their flags, so that they may start with a dash.
    let joined = |(name, value): (&str, Option<OsString>)| {
        Some(OsString::from_iter([format!("--{name}=").into(), value?]))
    };
    let mut command = Command::new("/proc/self/exe");
    command.arg0("ndscope").arg(NAME).args(flags.into_iter().filter_map(joined));
    command
        .envs(setting.counters.as_ref().map(|it| (ndscope_format::cuda::counters::VARIABLE, it)));
    command.args(holds.then_some("--holds")).arg("--").args(program);
    command
}

fn report_file(recording: &Path) -> PathBuf {
    recording.with_extension("json")
}

/// `None` if the deputy was killed, or found no room for it.
pub fn report(recording: &Path) -> anyhow::Result<Option<Report>> {
    let bytes = std::fs::read(report_file(recording)).unwrap_or_default();
    let report: Option<Result<Report, String>> = serde_json::from_slice(&bytes).ok();
    report.transpose().map_err(|why| anyhow!(why))
}

pub fn execute(arguments: Arguments) -> anyhow::Result<u8> {
    let Arguments {
        recording,
        each,
        skipped,
        kernel,
        rank,
        timeout_ns,
        directory,
        attach,
        holds,
        command,
    } = arguments;
    let setting = Setting { directory, timeout: timeout_ns, attach, ..Setting::default() };
    let wanted = Wanted { kernel, launch: each, skipped, rank };
    let request = request(wanted, &setting, &command, recording.clone());
    let post = holds.then(|| Post::take(&recording)).transpose();
    let post = post.context("cannot make a folder for the launches; TMPDIR chooses where")?;
    let wait = |recording: Recording| recording.wait(&mut tell, &finds_no_platform);
    let recorded = match &post {
        Some(post) => post.keep(&request, wait),
        None => Recording::start_harvest(&request).map(wait),
    };
    let report = recorded
        .map(|it| Report { run: it.run, uncounted: it.uncounted, exit_code: it.exit_code })
        .map_err(|error| error.to_string());
    // Its parent may have gone, and says itself what a missing report means.
    _ = std::fs::write(report_file(&recording), serde_json::to_vec(&report)?);
    post.into_iter().for_each(Post::leave);
    Ok(terminal::DONE)
}
