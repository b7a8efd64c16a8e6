//! The launches of a program, which waits at each until the debugger has done with it.

mod run;
mod taker;

use super::Arguments;
use crate::commands::capture::{self, Setting, deputy};
use crate::commands::run::AttachChoice;
use crate::values;
use anyhow::{Context, ensure};
use clap::ValueHint;
use ndscope_debug::Interrupt;
use ndscope_debug::launches::{Launches, Next, Offer};
use ndscope_launch::{CaptureOptions, Holder, Selection, Wanted};
use run::Run;
use std::ffi::OsString;
use std::fs::File;
use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};
use std::process::Stdio;

#[derive(clap::Args)]
#[group(id = "debugged", requires = "command", conflicts_with = "capsules")]
pub struct Flags {
    /// Debug only this kernel of the program
    #[arg(long, value_name = "NAME", value_parser = capture::kernel_name)]
    kernel: Option<String>,
    /// Debug only this launch of that kernel, from 1
    #[arg(long, value_name = "N", value_parser = values::positive_count, requires = "kernel")]
    launch: Option<u64>,
    /// Debug only the launches of this rank of a parallel job
    #[arg(long, value_name = "N")]
    rank: Option<u32>,
    /// Also look here for the files that the source came from
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    source_dir: Vec<PathBuf>,
    /// Run the program in this folder
    #[arg(short = 'C', long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    directory: Option<PathBuf>,
    /// Debug a launch even if its memory seems to hold pointers
    #[arg(long)]
    ignore_pointers: bool,
    /// How to get into the program [default: auto]
    #[arg(long, value_name = "HOW")]
    attach: Option<AttachChoice>,
}

impl Flags {
    pub fn selection(&self) -> Option<String> {
        let flags = [
            self.kernel.as_ref().map(|it| format!("--kernel {it}")),
            self.launch.map(|it| format!("--launch {it}")),
            self.rank.map(|it| format!("--rank {it}")),
        ];
        flags.into_iter().flatten().reduce(|all, it| format!("{all} {it}"))
    }
}

struct Program {
    command: Vec<OsString>,
    selection: Selection,
    setting: Setting,
    options: CaptureOptions,
    stdin: Option<PathBuf>,
    output: Option<OwnedFd>,
    run: Option<Run>,
}

/// The program's stdout and stderr go to `output`, or else to ndscope's stderr.
pub fn launches(
    arguments: &Arguments,
    output: Option<OwnedFd>,
) -> anyhow::Result<Box<dyn Launches>> {
    let Arguments { command, stdin, program: flags, .. } = arguments;
    let selection = Selection {
        skipped: 0,
        kernel: flags.kernel.clone(),
        each: flags.launch,
        rank: flags.rank,
        ..Selection::default()
    };
    let options = CaptureOptions {
        replace: false,
        ignore_pointers: flags.ignore_pointers,
        source_dirs: capture::source_dirs(&flags.source_dir)?,
        captured: capture::captured_from(command),
    };
    let setting = Setting::of_program(flags.directory.clone(), flags.attach.unwrap_or_default());
    let (command, stdin) = (command.clone(), stdin.clone());
    Ok(Box::new(Program { command, selection, setting, options, stdin, output, run: None }))
}

fn input(path: &Path) -> anyhow::Result<File> {
    let cannot = || format!("cannot read the --stdin {}", path.display());
    let file = File::open(path).with_context(cannot)?;
    ensure!(!path.is_dir(), "{}: it is a folder", cannot());
    Ok(file)
}

impl Program {
    fn begin(&self) -> anyhow::Result<Run> {
        let stdin = self.stdin.as_deref().map(input).transpose()?;
        let output = self.output.as_ref().map(OwnedFd::try_clone).transpose()?;
        let folder = tempfile::Builder::new().prefix("ndscope-debug-").tempdir();
        let folder =
            folder.context("cannot make a folder for the launches; TMPDIR chooses where")?;
        let holder = Holder::new(folder.path(), self.options.clone());
        let Self { selection, setting, command, .. } = self;
        let mut deputy = deputy::command(selection, setting, command, &holder.recording(), true);
        deputy.stdin(stdin.map_or(Stdio::null(), Stdio::from));
        deputy.stderr(output.map_or(Stdio::inherit(), Stdio::from));
        let (kernel, launch) = (selection.kernel.clone(), selection.each.unwrap_or(1));
        Run::start(
            deputy,
            holder,
            folder,
            Wanted { kernel, launch, skipped: 0, rank: selection.rank },
        )
    }
}

impl Launches for Program {
    fn known(&self) -> Vec<Offer> {
        Vec::new()
    }

    fn start(&mut self) -> Result<(), String> {
        self.end();
        self.run = Some(self.begin().map_err(|error| format!("{error:#}"))?);
        Ok(())
    }

    fn next(&mut self, interrupt: &Interrupt) -> Result<Next, String> {
        let next = self.run.as_mut().ok_or("the program is not running")?.next(interrupt);
        if matches!(next, Ok(Next::Ended(_)) | Err(_)) {
            self.end();
        }
        next
    }

    fn pass_over(&mut self, identity: u64) {
        self.run.iter().for_each(|run| run.passes.add(identity));
    }

    fn reconsider(&mut self) {
        self.run.iter().for_each(|run| run.passes.clear());
    }

    fn end(&mut self) {
        self.run = None;
    }
}
