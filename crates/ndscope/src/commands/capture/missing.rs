//! Why the wanted launch never came.

use ndscope_analysis::{Summary, Topic};
use ndscope_launch::Wanted;
use ndscope_model::Ending;
use ndscope_model::text::{count, counted};
use std::collections::BTreeSet;

pub const UNKNOWN_ENDING: &str = "ending unknown";
/// What stands before the cause, where the trace has no launch at all.
pub const NOTHING_CAPTURED: &str = "nothing was captured, since ";
const MAX_LISTED: usize = 40;
/// The findings that say that launches may be missing from the list.
const GAPS: [&str; 3] = ["process-not-recorded", "extension-not-covered", "internal-fault"];

/// How the process that made the launch ended, or else the program.
pub fn ending(summary: &Summary, launched_by: Option<(u32, u64)>) -> String {
    ndscope_report::ending(&end_of(summary, launched_by))
}

/// Whether Ctrl-C ended the program.
pub fn was_interrupted(summary: &Summary) -> bool {
    matches!(end_of(summary, None), Ending::Signal(name) if name == "SIGINT")
}

fn end_of(summary: &Summary, launched_by: Option<(u32, u64)>) -> Ending {
    let own = summary.processes.iter().rfind(|it| launched_by.is_some_and(|by| by.0 == it.pid));
    let ending = (own.map(|process| &process.ending))
        .or(summary.launcher.as_ref().map(|launcher| &launcher.ending))
        .or(summary.processes.first().map(|process| &process.ending));
    ending.cloned().unwrap_or_default()
}

pub fn explain(
    summary: &Summary,
    wanted: &Wanted,
    rejection: Option<String>,
    ending: &str,
) -> String {
    let name = wanted.kernel.as_deref().unwrap_or("any kernel");
    let is_wanted = |kernel: &str| wanted.kernel.as_ref().is_none_or(|name| name == kernel);
    let open = summary.processes.iter().flat_map(|process| &process.open_calls);
    let unanswered = open.filter(|it| it.launching.as_deref().is_some_and(is_wanted)).count();
    let kernels = summary.kernels.iter().filter(|it| is_wanted(&it.name));
    let launches = kernels.map(|it| it.launches).sum::<u64>() + unanswered as u64;
    let uses_cuda = summary.processes.iter().any(|process| process.cupti.is_some());
    let cause = summary.findings.iter().find(|finding| finding.topic == Topic::Cause);
    let mut lines = vec![match (rejection, cause) {
        (Some(error), _) => format!(
            "the driver turned down launch {} of {name} with {error}\n`ndscope run` names the argument at fault",
            count(wanted.launch)
        ),
        (None, Some(cause)) => return format!("{NOTHING_CAPTURED}{}", cause.message),
        _ if launches != 0 && wanted.rank.is_some() => {
            let ranks = BTreeSet::from_iter(summary.processes.iter().filter_map(|it| it.rank));
            format!(
                "rank {} made no launch {} of {name}; {} used OpenCL, with {} of it in all",
                wanted.rank.unwrap_or(0),
                count(wanted.launch),
                counted(ranks.len() as u64, "rank"),
                counted(launches, "launch")
            )
        }
        _ if launches >= wanted.launch && uses_cuda => {
            let name = wanted.kernel.as_deref().unwrap_or("its kernels");
            format!(
                "the program launches {name} through CUDA, and only OpenCL's launches can be captured"
            )
        }
        _ if launches >= wanted.launch => format!(
            "launch {} of {name} ran, but ndscope could not write its description\ncheck that the capsule's disk has room",
            count(wanted.launch)
        ),
        _ if launches != 0 => format!(
            "there is no launch {} of {name}: the program made {}\n--launch counts from 1",
            count(wanted.launch),
            counted(launches, "launch")
        ),
        _ => format!("no kernel named {name} was launched; these were:{}", list(summary, name)),
    }];
    if ending != "exit status 0" {
        lines.push(format!("the program's end: {ending}"));
    }
    if summary.dropped_records != 0 {
        lines.push("the program made more calls than a capture records, so later launches are not counted here".into());
    }
    lines.extend(gaps(summary));
    lines.join("\n")
}

/// Why the program may have made OpenCL launches that ndscope did not see.
pub fn gaps(summary: &Summary) -> Vec<String> {
    let buffers = (summary.other_commands.iter().any(|row| row.kind == "command-buffer"))
        .then(|| "launches inside command buffers cannot be captured".into());
    let findings = summary.findings.iter().filter(|finding| GAPS.contains(&finding.id));
    buffers.into_iter().chain(findings.map(|finding| finding.message.clone())).collect()
}

/// Those whose names resemble `wanted` come first.
fn list(summary: &Summary, wanted: &str) -> String {
    let mut kernels: Vec<_> = summary.kernels.iter().collect();
    kernels.sort_by_key(|it| (!it.name.to_lowercase().contains(&wanted.to_lowercase()), &it.name));
    let rows = kernels.iter().take(MAX_LISTED);
    let mut list: String =
        rows.map(|it| format!("\n{} ({})", it.name, counted(it.launches, "launch"))).collect();
    if kernels.len() > MAX_LISTED {
        list += &format!("\n… {} more, which `ndscope run` lists", kernels.len() - MAX_LISTED);
    }
    list
}
