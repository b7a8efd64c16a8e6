//! ndscope on a host: the agent, and the worker that does a command in a job's mirror.

use crate::{registers, terminal};
use ndscope_model::capsule::MANIFEST;
use ndscope_remote::{Folders, Site};
use ndscope_trace::{ProcessFile, Trace, process_files};
use std::ffi::OsString;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

/// The hidden subcommand that calls [`enter`].
pub const WORKER: &str = "remote-worker";

/// The login's folder, and the lock that says that the job runs.
static JOB: OnceLock<(PathBuf, Option<File>)> = OnceLock::new();

#[derive(clap::Args)]
pub struct AgentArguments {
    cache: PathBuf,
}

/// Arguments and not variables, which the program would inherit.
#[derive(clap::Args)]
pub struct WorkerArguments {
    mirror: PathBuf,
    login_folder: PathBuf,
    #[arg(last = true)]
    command: Vec<OsString>,
}

/// The subcommand's own words follow these.
pub fn worker_words(site: &Site, subcommand: &str) -> Vec<OsString> {
    vec![
        WORKER.into(),
        site.mirror.clone(),
        site.login_folder.clone(),
        "--".into(),
        subcommand.into(),
    ]
}

/// Makes this process a worker, and gives the command line that it is to obey.
pub fn enter(arguments: WorkerArguments) -> Vec<OsString> {
    let WorkerArguments { mirror, login_folder, command } = arguments;
    _ = JOB.set((login_folder, ndscope_remote::hold_job(&mirror)));
    ndscope_debug::mirror::enter(&mirror);
    ["ndscope".into()].into_iter().chain(command).collect()
}

pub fn is_worker() -> bool {
    JOB.get().is_some()
}

/// Where a program runs. A worker's own folder is in the mirror, which is no place for it.
pub fn program_folder(chosen: Option<&Path>) -> Option<PathBuf> {
    chosen.or(JOB.get().map(|it| it.0.as_path())).map(PathBuf::from)
}

/// Stores the source lines, which only this machine's binaries can give.
pub fn keep_symbols(trace: &Trace) -> Result<(), String> {
    trace.keep_symbols().map_err(|cause| format!("the trace will lack its source lines: {cause}"))
}

pub fn serve(arguments: &AgentArguments) -> anyhow::Result<u8> {
    ndscope_remote::serve(&arguments.cache, &Traces)?;
    Ok(terminal::DONE)
}

struct Traces;

fn open_trace(folder: &Path) -> Option<Trace> {
    folder.is_dir().then(|| Trace::open(folder).ok())?
}

impl Folders for Traces {
    fn check(&self, folder: &Path) -> Result<(), String> {
        match folder.join(MANIFEST).is_file() || open_trace(folder).is_some() {
            true => Ok(()),
            false => Err(format!("{} is not the folder of a trace or a capsule", folder.display())),
        }
    }

    fn is_being_written(&self, folder: &Path) -> bool {
        let is_written = |path: PathBuf| {
            ProcessFile::open(&path).is_ok_and(|it| it.is_being_written() == Some(true))
        };
        open_trace(folder).is_some_and(|it| it.info.is_live)
            || process_files(folder).any(is_written)
    }

    fn complete(&self, folder: &Path) -> Result<(), String> {
        let Some(mut trace) = open_trace(folder) else { return Ok(()) };
        registers::after_run(&mut trace);
        keep_symbols(&trace)
    }

    /// A copy's date would pass for a sign of life.
    fn stays(&self, file: &Path) -> bool {
        ndscope_trace::job::job_of_marker(file).is_some()
    }

    fn marks(&self, folder: &Path) -> Vec<PathBuf> {
        open_trace(folder).map_or(Vec::new(), |trace| trace.running_marks())
    }
}
