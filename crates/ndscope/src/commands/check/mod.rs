mod checker;
mod interrupt;
mod results;
pub mod subjects;

use super::capture::{Choice, Setting, capture};
use super::report::check_path;
use crate::replaying::Flags;
use crate::{input, terminal, values};
use anyhow::Context;
use checker::Checker;
use clap::ValueHint;
use ndscope_analysis::check::{Report, Suppression, Suppressions};
use ndscope_model::kernel::Check;
use results::Results;
use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;
use subjects::{check_capsules, check_program};

const USUAL_LAUNCHES: u64 = 3;
const MAX_SUPPRESSIONS_BYTES: u64 = 4 << 20;

#[derive(clap::Args)]
#[command(
    mut_arg("kernel", |it| it.help("Check only this kernel of the program")),
    mut_arg("launch", |it| it.help("Check only this launch, from 1, and keep it as KERNEL.capsule")),
    mut_arg("stop", |it| it.requires("launch"))
)]
pub struct Arguments {
    /// Capsules, or folders of capsules
    #[arg(value_name = "CAPSULE", value_hint = ValueHint::AnyPath, required_unless_present = "command", conflicts_with_all = ["command", "Choice", "all", "launches"])]
    capsules: Vec<PathBuf>,
    /// Run only these checks; bounds are always checked
    #[arg(long, value_name = "CHECKS", value_delimiter = ',')]
    only: Vec<CheckName>,
    /// Also find the first place where a NaN appears
    #[arg(long)]
    nan: bool,
    /// Leave out what is found at this line; may be repeated
    #[arg(long, value_name = "FILE:LINE[:ID]")]
    suppress: Vec<Suppression>,
    /// Read such places from a file, one a line, where # starts a comment; may be repeated
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    suppressions: Vec<PathBuf>,
    /// Also write the result as SARIF 2.1.0
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    sarif: Option<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Check the first N launches of each distinct kernel of the program [default: 3]
    #[arg(long, value_name = "N", value_parser = values::positive_count, conflicts_with = "launch")]
    launches: Option<u64>,
    /// Check every launch of the program
    #[arg(long, conflicts_with_all = ["launches", "launch"])]
    all: bool,
    #[command(flatten)]
    choice: Choice,
    #[command(flatten)]
    flags: Flags,
    /// In place of capsules: a program, all of whose kernels are checked
    #[arg(last = true, value_name = "PROGRAM")]
    command: Vec<OsString>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum CheckName {
    Bounds,
    Races,
    Barriers,
    Uninitialized,
    Nan,
}

impl Arguments {
    fn checks(&self) -> Vec<Check> {
        let only = self.only.iter().map(|name| match name {
            CheckName::Bounds => Check::Bounds,
            CheckName::Races => Check::Races,
            CheckName::Barriers => Check::Barriers,
            CheckName::Uninitialized => Check::Uninitialized,
            CheckName::Nan => Check::Nan,
        });
        let usual = Check::USUAL.into_iter().filter(|_| self.only.is_empty());
        let all = only.chain(usual).chain([Check::Bounds]).chain(self.nan.then_some(Check::Nan));
        BTreeSet::from_iter(all).into_iter().collect()
    }

    fn suppressions(&self) -> anyhow::Result<Suppressions> {
        let mut all = Suppressions(self.suppress.clone());
        for path in &self.suppressions {
            let text = input::text(path, MAX_SUPPRESSIONS_BYTES)?;
            all.read(&path.to_string_lossy(), &text).map_err(anyhow::Error::msg)?;
        }
        Ok(all)
    }
}

pub fn execute(arguments: &Arguments) -> anyhow::Result<u8> {
    let Arguments { choice, command, sarif, .. } = arguments;
    sarif.as_deref().map(check_path).transpose()?;
    let results = Arc::new(Results {
        report: Report { checks: arguments.checks(), ..Report::default() }.into(),
        suppressions: arguments.suppressions()?,
        sarif: sarif.clone(),
        json: arguments.json,
    });
    if !command.is_empty() {
        // Not only once the program has run.
        ndscope_kernel::libclang()?;
    }
    let mut checker = Checker::new(&arguments.flags, &results);
    if command.is_empty() || choice.launch.is_some() {
        let capsules = match choice.launch {
            Some(_) => vec![capture(choice, &Setting::default(), command)?.folder],
            None => arguments.capsules.clone(),
        };
        conclude_on_interrupt(&results, None)?;
        check_capsules(&mut checker, &capsules)?;
    } else {
        let each = (!arguments.all).then(|| arguments.launches.unwrap_or(USUAL_LAUNCHES));
        let folder = tempfile::Builder::new().prefix("ndscope-check-").tempdir();
        let folder =
            folder.context("cannot make a folder for the launches; TMPDIR chooses where")?;
        conclude_on_interrupt(&results, Some(folder.path().to_owned()))?;
        check_program(&mut checker, &choice.selection(each)?, command, folder.path())?;
    }
    results.conclude(false)
}

/// `scratch` is then removed.
fn conclude_on_interrupt(results: &Arc<Results>, scratch: Option<PathBuf>) -> anyhow::Result<()> {
    let results = Arc::clone(results);
    let conclude = move || {
        let status = results.conclude(true).unwrap_or_else(terminal::fail);
        _ = scratch.map(std::fs::remove_dir_all);
        status
    };
    interrupt::catch(conclude).context("cannot watch for Ctrl-C")
}
