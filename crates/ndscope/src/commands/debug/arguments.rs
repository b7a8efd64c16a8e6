//! What is to be debugged. An editor's launch configuration is turned into the same arguments.

use super::opening::Opening;
use super::program;
use crate::commands::check::subjects::capsules_at;
use crate::replaying::Flags;
use clap::ValueHint;
use ndscope_debug::launches::{Capsules, Launches};
use ndscope_debug::{Interrupt, Setting};
use ndscope_model::kernel::Check;
use std::ffi::OsString;
use std::os::fd::OwnedFd;
use std::path::PathBuf;

#[derive(clap::Args)]
#[command(
    mut_arg("timeout", |it| it.help("Give up on a run of a launch after this time [default: never]")),
    mut_arg("rtol", |it| it.hide(true)),
    mut_arg("atol", |it| it.hide(true)),
    mut_arg("ulps", |it| it.hide(true))
)]
pub struct Arguments {
    /// Capsules, or folders of capsules
    #[arg(value_name = "CAPSULE", value_hint = ValueHint::AnyPath, required_unless_present = "command", conflicts_with_all = ["command", "stdin"])]
    pub capsules: Vec<PathBuf>,
    /// Stop at what `ndscope check` finds
    #[arg(long)]
    pub check: bool,
    /// With --check, also stop where a NaN first appears
    #[arg(long, requires = "check")]
    pub nan: bool,
    /// The program reads this file [default: /dev/null]
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub stdin: Option<PathBuf>,
    #[command(flatten)]
    pub opening: Opening,
    #[command(flatten)]
    pub flags: Flags,
    #[command(flatten)]
    pub program: program::Flags,
    /// In place of capsules: a program
    #[arg(last = true, value_name = "PROGRAM")]
    pub command: Vec<OsString>,
}

impl Arguments {
    /// A program's stdout and stderr go to `output`, or else to ndscope's stderr.
    pub fn setting(
        &self,
        interrupt: Interrupt,
        output: Option<OwnedFd>,
    ) -> anyhow::Result<Setting> {
        ndscope_kernel::libclang()?;
        let launches: Box<dyn Launches> = if self.command.is_empty() {
            let all = self.capsules.iter().map(|it| capsules_at(it));
            let all = all.collect::<Result<Vec<_>, _>>()?.concat();
            Box::new(Capsules::new(all.into_iter().map(|it| it.1).collect()))
        } else {
            program::launches(self, output)?
        };
        let usual = Check::USUAL.into_iter().filter(|_| self.check);
        let flags = self.flags.clone();
        Ok(Setting {
            launches,
            selection: self.program.selection(),
            edits: flags.edits(),
            build_patience: flags.build_timeout,
            run_patience: flags.timeout,
            open: Box::new(move |capsule| flags.start(capsule)),
            checks: usual.chain(self.nan.then_some(Check::Nan)).collect(),
            interrupt,
        })
    }
}
