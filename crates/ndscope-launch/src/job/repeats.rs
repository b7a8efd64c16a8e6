//! Finds an earlier job that had this job's id: torchrun gives all its jobs one, and a script
//! under any launcher may call `run` twice.
//!
//! Its ranks' folders have the names that this job's will have. So one rank removes them all
//! before any other begins, and whatever is there beside a sign of the earlier job is old.

use super::claims::{self, SUMMARY};
use super::name_of;
use ndscope_format::ranks::Rank;
use ndscope_trace::is_addition;
use ndscope_trace::job::{Marker, RankName, job_of_marker};
use std::path::{Path, PathBuf};

#[derive(Clone, Copy, PartialEq)]
pub enum Stage {
    Running,
    /// No rank runs, but the last may be about to conclude.
    Unconcluded,
    Over,
}

/// `None` unless the `known` entries of the trace show such a job.
pub fn earlier_job(rank: &Rank, trace: &Path, known: &[PathBuf]) -> Option<Stage> {
    let own = name_of(rank);
    let is_of_attempt = |name: RankName| (name.job, name.restarts) == (own.job, own.restarts);
    let markers = known.iter().filter(|it| RankName::of_live_marker(it).is_some_and(is_of_attempt));
    let (held, stale): (Vec<_>, Vec<_>) = markers.partition(|it| Marker::is_held(it));
    // A rank that has ended since the folder was listed has removed its marker.
    let was_killed = stale.iter().any(|it| it.exists());
    let tasks = || known.iter().filter_map(|path| Some((own.task_of(path)?, path)));
    let is_over = tasks().any(|(task, _)| claims::is_of_last(task))
        || held.is_empty() && (was_killed || tasks().any(|(task, _)| task == SUMMARY));

    let was_here = [own.folder(trace), own.live_marker(trace)].iter().any(|it| known.contains(it));
    let is_concluding =
        || tasks().any(|(task, path)| claims::is_of_conclusion(task) && Marker::is_held(path));
    (was_here || is_over && !rank.job_is_unique).then(|| match is_over {
        true if is_concluding() => Stage::Running,
        true => Stage::Over,
        false if held.is_empty() => Stage::Unconcluded,
        false => Stage::Running,
    })
}

/// Which of the `known` entries that job has left.
pub fn entries_of_earlier_job(rank: &Rank, trace: &Path, known: &[PathBuf]) -> Vec<PathBuf> {
    let own = name_of(rank);
    let is_old = |path: &&PathBuf| match RankName::of(path).or(RankName::of_live_marker(path)) {
        // One that had no part in that job saw no sign of it, and may have begun.
        Some(name) if name.job == own.job => {
            name.restarts >= own.restarts && !Marker::is_held(&name.live_marker(trace))
        }
        _ => job_of_marker(path) == Some(own.job) && !Marker::is_held(path) || is_addition(path),
    };
    known.iter().filter(is_old).cloned().collect()
}
