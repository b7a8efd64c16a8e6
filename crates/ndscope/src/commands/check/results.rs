//! What has been found so far, and how it is given out in the end.

use crate::output::Output;
use crate::terminal::{self, COULD_NOT, DONE, FINDING};
use ndscope_analysis::check::{Report, Suppressions};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

pub struct Results {
    pub report: Mutex<Report>,
    pub suppressions: Suppressions,
    pub sarif: Option<PathBuf>,
    pub json: bool,
}

impl Results {
    pub fn lock(&self) -> MutexGuard<'_, Report> {
        self.report.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Gives the exit status. Any other thread that wants the report then waits for the exit.
    pub fn conclude(&self, interrupted: bool) -> anyhow::Result<u8> {
        let mut report = std::mem::ManuallyDrop::new(self.lock());
        report.interrupted |= interrupted;
        report.suppress(&self.suppressions);
        if self.sarif.as_deref() != Some(Path::new("-")) {
            match self.json {
                true => terminal::print_json(&**report)?,
                false => {
                    terminal::print(&ndscope_report::check::page(&report, terminal::screen()))?
                }
            }
        }
        if let Some(path) = &self.sarif {
            let sarif = ndscope_report::check::sarif(&report, &std::env::current_dir()?);
            let text = ndscope_report::json(&sarif)?;
            Output::create(path)?.write(|mut file| file.write_all(text.as_bytes()))?;
        }
        Ok(match report.is_complete() {
            _ if !report.findings.is_empty() => FINDING,
            true => DONE,
            false => COULD_NOT,
        })
    }
}
