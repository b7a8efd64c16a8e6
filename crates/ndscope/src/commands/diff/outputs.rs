//! `diff --outputs`.

use super::Arguments;
use crate::terminal::{self, COULD_NOT, DONE, FINDING};
use ndscope_analysis::diff::{Hashed, Outputs, Parting};
use ndscope_analysis::{Summary, Topic, Totals};
use ndscope_model::Run;
use ndscope_model::text::{shell_line, shell_word};
use ndscope_report::View;
use ndscope_trace::Trace;
use std::path::Path;

#[derive(serde::Serialize)]
struct WithCommand<'a> {
    #[serde(flatten)]
    outputs: &'a Outputs,
    capture_command: Option<&'a String>,
}

pub fn execute(arguments: &Arguments, traces: &[Trace; 2]) -> anyhow::Result<u8> {
    for (trace, path) in traces.iter().zip([&arguments.before, &arguments.after]) {
        anyhow::ensure!(
            trace.info.runs.iter().any(|run| run.limits.hash_outputs),
            "{} holds no hashes\nrecord both runs with `ndscope run --hash-outputs`",
            path.display()
        );
    }
    let [(first, first_summary), (second, second_summary)] = traces.each_ref().map(|trace| {
        let mut folds = (Totals::default(), Hashed::default());
        trace.fold_in_order(&mut folds);
        (folds.1, Summary::new(&trace.info, vec![folds.0]))
    });
    let outputs = Outputs::new([&first, &second]);
    let summaries = [&first_summary, &second_summary];
    let parting = outputs.first.as_ref().zip(traces[0].info.runs.first());
    let next = parting.map(|(parting, run)| commands(parting, run, summaries)).unwrap_or_default();
    if arguments.json {
        terminal::print_json(&WithCommand { outputs: &outputs, capture_command: next.first() })?;
    } else {
        let styled = terminal::is_styled(&std::io::stdout());
        let view = View { trace: None, all: arguments.all, styled };
        terminal::print(&ndscope_report::outputs(&outputs, &next, &view))?;
    }
    let mut is_whole = outputs.compared != 0 && outputs.not_compared == 0;
    for (summary, run) in summaries.into_iter().zip(["first", "second"]) {
        for finding in &summary.findings {
            if finding.topic == Topic::Cause
                || ["trace-damaged", "recording-stopped"].contains(&finding.id)
            {
                terminal::say(&format!("in the {run} run, {}", finding.message));
                is_whole = false;
            }
        }
        if summary.processes.iter().any(|process| process.cupti.is_some()) {
            terminal::say(&format!("the {run} run used CUDA, whose launches are not hashed"));
        }
    }
    Ok(match outputs.first.is_some() || !outputs.unequal_counts.is_empty() {
        true => FINDING,
        false if is_whole => DONE,
        false => COULD_NOT,
    })
}

/// The command that captures the launch in the first run's program, and one that replays it on
/// the second's device if that is another.
fn commands(parting: &Parting, run: &Run, summaries: [&Summary; 2]) -> Vec<String> {
    let capsule = shell_word(&format!("{}.capsule", parting.kernel));
    let is_here = std::env::current_dir().is_ok_and(|here| here == Path::new(&run.directory));
    let folder =
        if is_here { String::new() } else { format!(" -C {}", shell_word(&run.directory)) };
    let program = shell_line(&run.command);
    let (kernel, launch) = (shell_word(&parting.kernel), parting.launch);
    let rank = parting.rank.map(|rank| format!(" --rank {rank}")).unwrap_or_default();
    let capture = format!(
        "ndscope capture --kernel {kernel} --launch {launch}{rank} -o {capsule}{folder} -- {program}"
    );
    let [first, second] = summaries.map(|summary| summary.devices.first().map(|it| &it.name));
    let other = second.filter(|_| first != second);
    let replay =
        other.map(|name| format!("ndscope replay {capsule} --device {}", shell_word(name)));
    [capture].into_iter().chain(replay).collect()
}
