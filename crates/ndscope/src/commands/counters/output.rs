//! Prints what was counted, and what can be.

use crate::terminal;
use ndscope_analysis::counters::Counters;
use ndscope_model::counters::Metric;
use ndscope_report::counters::{self as report, List};

#[derive(clap::Args)]
pub struct Format {
    /// Show every line of the files, not only those near lines with samples
    #[arg(long, requires = "lines")]
    all_lines: bool,
    /// Print JSON, which `report --counters` reads
    #[arg(long)]
    json: bool,
}

impl Format {
    pub fn show(&self, counters: &Counters) -> anyhow::Result<()> {
        if self.json {
            terminal::print_json(&report::json(counters))?;
            report::troubles(counters).for_each(|it| terminal::say(it));
        } else {
            terminal::print(&report::page(counters, terminal::screen(), self.all_lines))?;
        }
        Ok(())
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
