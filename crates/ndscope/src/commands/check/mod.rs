mod checker;

use crate::replaying::Flags;
use crate::terminal::{self, COULD_NOT, DONE, FINDING};
use checker::{Checker, Results};
use clap::ValueHint;
use ndscope_analysis::check::Launch;
use ndscope_capsule::Capsule;
use ndscope_model::kernel::Check;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Arguments {
    /// Capsules' folders, their capsule.json, or folders of capsules
    #[arg(value_name = "CAPSULE", value_hint = ValueHint::AnyPath, required = true)]
    capsules: Vec<PathBuf>,
    /// Run only these checks; bounds are always checked
    #[arg(long, value_name = "CHECKS", value_delimiter = ',')]
    only: Vec<Choice>,
    /// Also find the first place where a NaN appears
    #[arg(long)]
    nan: bool,
    #[command(flatten)]
    flags: Flags,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Choice {
    Bounds,
    Races,
    Barriers,
    Uninitialized,
    Nan,
}

impl Arguments {
    fn checks(&self) -> Vec<Check> {
        let only = self.only.iter().map(|choice| match choice {
            Choice::Bounds => Check::Bounds,
            Choice::Races => Check::Races,
            Choice::Barriers => Check::Barriers,
            Choice::Uninitialized => Check::Uninitialized,
            Choice::Nan => Check::Nan,
        });
        let usual = Check::USUAL.into_iter().filter(|_| self.only.is_empty());
        let all = only.chain(usual).chain([Check::Bounds]).chain(self.nan.then_some(Check::Nan));
        std::collections::BTreeSet::from_iter(all).into_iter().collect()
    }
}

pub fn execute(arguments: &Arguments) -> anyhow::Result<u8> {
    let (checks, results) = (arguments.checks(), Results::default());
    results.lock().checks.clone_from(&checks);
    let mut checker = Checker::new(&arguments.flags, &checks, &results);
    for path in &arguments.capsules {
        let capsule = Capsule::open(path)?;
        let launch = Launch {
            kernel: capsule.manifest.kernel.clone(),
            launch: capsule.manifest.captured.as_ref().map_or(1, |it| it.launch.max(1)),
            capsule: Some(path.to_string_lossy().into_owned()),
        };
        results.lock().kernel(&launch.kernel).launches += 1;
        checker.check(&capsule, &launch)?;
    }
    let report = results.lock();
    if arguments.json {
        terminal::print_json(&*report)?;
    } else {
        terminal::print(&ndscope_report::check::page(&report, terminal::screen()))?;
    }
    Ok(match report.is_complete() {
        _ if !report.findings.is_empty() => FINDING,
        true => DONE,
        false => COULD_NOT,
    })
}
