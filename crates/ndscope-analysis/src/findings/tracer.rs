//! What is missing because CUDA's work comes through CUPTI.

use super::{Facts, some_of};
use crate::cause::who;
use crate::{gaps, sum};
use ndscope_model::text::{counted, duration, shell_word};
use ndscope_model::{Ending, Process};

pub(super) fn gap(facts: &Facts<'_>) -> Option<String> {
    let mut gaps = facts.processes().filter_map(gaps::gap);
    // It may have been said, as the cause.
    let is_new = |id| facts.summary.findings.iter().all(|cause| cause.id != id);
    let (_, lines) = gaps.next().filter(|gap| is_new(gap.0))?;
    let others = match gaps.count() {
        0 => String::new(),
        more => format!(" of {}", counted(more as u64 + 1, "process")),
    };
    Some(format!("CUDA work{others} is missing: {}", lines.join("\n")))
}

pub(super) fn other_tracer(facts: &Facts<'_>) -> Option<String> {
    let (process, path) =
        facts.processes().find_map(|it| Some((it, it.tracer.as_ref()?.other_copy.as_ref()?)))?;
    Some(format!(
        "{} started a second copy of CUPTI, which the driver refuses after ndscope's\n\
         for the program's own profiler to work, set NDSCOPE_CUPTI={}",
        who(&process.program, process.pid),
        shell_word(path)
    ))
}

pub(super) fn dropped_by_tracer(facts: &Facts<'_>) -> Option<String> {
    let records = sum(facts.processes().filter_map(|it| Some(it.tracer.as_ref()?.dropped_records)));
    (records != 0).then(|| {
        format!(
            "CUPTI dropped {} for lack of memory; their launches are missing",
            counted(records, "record")
        )
    })
}

/// After `exit`, only what a later exit handler launches can be missing.
pub(super) fn last_work(facts: &Facts<'_>) -> Option<String> {
    let line = |process: &Process| {
        let tracer = process.tracer.as_ref().filter(|_| process.is_whole())?;
        let who = who(&process.program, process.pid);
        let last =
            duration(process.end_ns.saturating_sub(tracer.collected_ns.max(process.start_ns)));
        let late = counted(tracer.late_launches, "launch");
        match (&process.ending, tracer.late_launches) {
            (Ending::Running, _) | (Ending::Exit(_), 0) => None,
            (Ending::Exit(_), _) => {
                Some(format!("{late} that {who} made while it exited may be missing"))
            }
            (_, 0) => Some(format!("CUDA work of the last {last} of {who} may be missing")),
            _ => Some(format!(
                "CUDA work of the last {last} of {who} may be missing, such as {late}"
            )),
        }
    };
    some_of(facts.processes().filter_map(line), "\n")
}

/// Where records were lost too, that has been said.
pub(super) fn given_up(facts: &Facts<'_>) -> Option<String> {
    let commands = facts.commands(|timing| timing.lost)?;
    facts.processes().all(Process::is_whole).then(|| {
        format!(
            "the times of {commands} were given up\n\
             CUPTI holds back all that is launched after a running kernel, and that had reached 64 MiB"
        )
    })
}
