//! `--fail-on`: turns a summary into an exit status for CI.

use crate::terminal::{self, COULD_NOT, DONE, FINDING};
use ndscope_analysis::Summary;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Fault {
    /// An object was never released
    Leaks,
    /// A call, a build or a command failed
    Errors,
}

#[derive(clap::Args)]
pub struct Gate {
    /// Exit with 1 on these faults, and with 2 if the trace cannot rule them out
    #[arg(long, value_delimiter = ',', value_name = "FAULTS")]
    fail_on: Vec<Fault>,
}

impl Gate {
    pub fn is_set(&self) -> bool {
        !self.fail_on.is_empty()
    }

    pub fn status(&self, summary: &Summary) -> u8 {
        let judge = |fault: &Fault| match fault {
            Fault::Leaks => ("leaks", !summary.leaks.is_empty(), summary.leaks_are_complete),
            Fault::Errors => ("errors", summary.has_errors(), summary.calls_are_complete),
        };
        let verdicts: Vec<_> = self.fail_on.iter().map(judge).collect();
        let found: Vec<_> =
            verdicts.iter().filter(|(_, found, _)| *found).map(|verdict| verdict.0).collect();
        let unknown: Vec<_> =
            verdicts.iter().filter(|(.., known)| !known).map(|verdict| verdict.0).collect();
        if !found.is_empty() {
            terminal::say(&format!("--fail-on: the program has {}", found.join(" and ")));
            FINDING
        } else if !unknown.is_empty() {
            terminal::say(&format!(
                "--fail-on: {} cannot be ruled out, since the trace does not hold a whole run",
                unknown.join(" and ")
            ));
            COULD_NOT
        } else {
            DONE
        }
    }
}
