use crate::terminal;
use clap::ValueHint;
use ndscope_model::text::{bytes, count, counted, ranks, shell_word};
use ndscope_trace::Trace;
use ndscope_trace::job::{Merge, Merged};
use std::collections::BTreeSet;
use std::io::IsTerminal;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Arguments {
    /// The folders that `ndscope run` wrote; they stay as they are
    #[arg(required = true, value_name = "TRACE", value_hint = ValueHint::DirPath)]
    traces: Vec<PathBuf>,
    /// A new folder, or one that holds other parts of the job; all nodes may merge into it at once
    #[arg(short, long, value_name = "TRACE", value_hint = ValueHint::DirPath)]
    output: PathBuf,
    /// Also join runs that no launcher started together
    #[arg(long)]
    any_job: bool,
}

pub fn execute(Arguments { traces, output, any_job }: &Arguments) -> anyhow::Result<u8> {
    let mut merge = Merge::new(output, *any_job)?;
    let is_output = |path: &PathBuf| {
        path.canonicalize().is_ok_and(|it| output.canonicalize().is_ok_and(|output| it == output))
    };
    let parts: Vec<_> = traces.iter().filter(|path| !is_output(path)).collect();
    for folder in &parts {
        let trace = Trace::open(folder)?;
        for problem in &trace.info.damage {
            terminal::say(&format!("warning: {} is damaged: {problem}", folder.display()));
        }
        merge.add(trace, folder)?;
    }
    let shows_progress = std::io::stderr().is_terminal();
    let merged = merge.copy(|done| {
        if shows_progress {
            let text = if done == parts.len() {
                String::new()
            } else {
                format!("{done} of {}", parts.len())
            };
            terminal::print_on_stderr(&format!("\r\x1b[K{text}"));
        }
    })?;
    terminal::say(&outcome(&merged, &Trace::open(output)?, output));
    Ok(terminal::DONE)
}

fn outcome(merged: &Merged, trace: &Trace, output: &Path) -> String {
    let name = shell_word(&output.to_string_lossy());
    let places = || trace.info.runs.iter().filter_map(|run| run.rank.as_ref());
    let held: BTreeSet<_> = places().map(|rank| rank.number).collect();
    let of = places().filter_map(|rank| rank.of).max();
    let holds = match held.is_empty() {
        true => counted(trace.info.runs.len() as u64, "run"),
        false => ranks(held) + &of.map_or(String::new(), |of| format!(" of {}", count(of.into()))),
    };
    format!(
        "added {} ({}); {name} holds {holds} from {}\nfor the summary: ndscope summary {name}",
        counted(merged.new_runs as u64, "run"),
        bytes(merged.copied_bytes),
        counted(trace.info.clocks.len() as u64, "host"),
    )
}
