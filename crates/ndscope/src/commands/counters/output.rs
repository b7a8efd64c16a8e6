//! Prints what was counted, and what can be.

use crate::commands::report::{check_path, write_page};
use crate::terminal;
use clap::ValueHint;
use ndscope_analysis::counters::Counters;
use ndscope_model::counters::Metric;
use ndscope_report::counters::{self as report, List};
use ndscope_report::html;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Format {
    /// Show every line of the files, not only those near lines with samples
    #[arg(long, requires = "lines")]
    all_lines: bool,
    /// Also write a page with the verdict, the figures, the roofline and the stalls
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    html: Option<PathBuf>,
    /// Print JSON, which `report --counters` reads
    #[arg(long)]
    json: bool,
}

impl Format {
    /// Refuses, before any work, a page that cannot be written.
    pub fn check(&self) -> anyhow::Result<()> {
        self.html.as_deref().map_or(Ok(()), check_path)
    }

    pub fn show(&self, counters: &Counters) -> anyhow::Result<()> {
        let say_troubles = || report::troubles(counters).for_each(|it| terminal::say(it));
        if self.html.as_deref() == Some(Path::new("-")) {
            // The page is all that stdout gets.
            say_troubles();
        } else if self.json {
            terminal::print_json(&report::json(counters))?;
            say_troubles();
        } else {
            terminal::print(&report::page(counters, terminal::screen(), self.all_lines))?;
        }
        let Some(path) = &self.html else { return Ok(()) };
        write_page(path, &html::counters_page(counters, self.all_lines), counters.holds_source())
    }

    /// Those of `device`'s metrics that `filter` finds. An empty one finds all.
    pub fn list(&self, device: &str, metrics: Vec<Metric>, filter: &str) -> anyhow::Result<()> {
        let list = List::new(device, metrics, filter);
        if self.json {
            terminal::print_json(&list)
        } else {
            terminal::print(&list.page(terminal::screen()))
        }
    }
}
