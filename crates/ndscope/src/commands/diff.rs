use crate::terminal::{self, COULD_NOT, DONE, FINDING};
use crate::values;
use clap::ValueHint;
use ndscope_analysis::diff::{Change, Diff, Durations, Side};
use ndscope_analysis::{Summary, Totals};
use ndscope_report::View;
use ndscope_trace::Trace;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Arguments {
    /// The trace to compare with
    #[arg(value_hint = ValueHint::DirPath)]
    before: PathBuf,
    /// The trace of the changed program
    #[arg(value_hint = ValueHint::DirPath)]
    after: PathBuf,
    /// Exit with 1 if something got slower by more than this, beyond its noise
    #[arg(long, value_name = "PERCENT", value_parser = values::percent)]
    fail_above: Option<f64>,
    /// What --fail-above looks at
    #[arg(
        long,
        value_delimiter = ',',
        default_value = "kernels,transfers",
        requires = "fail_above"
    )]
    gate: Vec<Table>,
    /// Print JSON, with every row
    #[arg(long)]
    json: bool,
    /// Print every row
    #[arg(long)]
    all: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Table {
    /// Each kernel, and all of them together
    Kernels,
    /// Each kind of transfer that takes a hundredth of the device's time
    Transfers,
    /// Each call that takes a hundredth of the wall time, and does not wait for the device
    Calls,
}

#[derive(serde::Serialize)]
struct Gated<'a> {
    #[serde(flatten)]
    diff: &'a Diff,
    /// The names of the rows that fail the gate.
    failed: Vec<&'a str>,
}

pub fn execute(arguments: &Arguments) -> anyhow::Result<u8> {
    let traces = [Trace::open(&arguments.before)?, Trace::open(&arguments.after)?];
    let read = traces.each_ref().map(|trace| {
        let mut folds = (Totals::default(), Durations::default());
        trace.fold_in_order(&mut folds);
        (Summary::new(&trace.info, vec![folds.0]), folds.1)
    });
    let [before, after] = read.each_ref().map(|(summary, durations)| Side { summary, durations });
    let diff = Diff::new(before, after);
    let mut failed: Vec<_> = arguments.gate.iter().flat_map(|&table| gated(&diff, table)).collect();
    failed.retain(|change| arguments.fail_above.is_some_and(|limit| change.exceeds(limit)));

    if arguments.json {
        let failed = failed.iter().map(|change| change.name.as_str()).collect();
        terminal::print_json(&Gated { diff: &diff, failed })?;
    } else {
        let styled = terminal::is_styled(&std::io::stdout());
        terminal::print(&ndscope_report::diff(
            &diff,
            &View { trace: None, all: arguments.all, styled },
        ))?;
    }
    let Some(limit) = arguments.fail_above else { return Ok(DONE) };
    if !failed.is_empty() {
        let names: Vec<_> = failed.iter().map(|change| change.short_name.as_str()).collect();
        terminal::say(&format!("--fail-above: more than {limit}% slower: {}", names.join(", ")));
        Ok(FINDING)
    } else if !diff.is_conclusive {
        let why = diff.notes.join("\n");
        terminal::say(&format!("--fail-above: a slowdown cannot be ruled out\n{why}"));
        Ok(COULD_NOT)
    } else {
        Ok(DONE)
    }
}

fn gated(diff: &Diff, table: Table) -> Vec<&Change> {
    let time = |change: &Change| change.typical_total_ns.after.unwrap_or(0);
    match table {
        Table::Kernels => diff.kernels.iter().chain([&diff.all_kernels]).collect(),
        Table::Transfers => {
            let times = diff.transfers.iter().chain([&diff.all_kernels]).map(time);
            let device_ns = times.fold(0, u64::saturating_add);
            diff.transfers.iter().filter(|it| time(it) >= device_ns / 100).collect()
        }
        Table::Calls => diff
            .calls
            .iter()
            .filter(|it| !it.waits && time(it) >= diff.wall_ns.after / 100)
            .collect(),
    }
}
