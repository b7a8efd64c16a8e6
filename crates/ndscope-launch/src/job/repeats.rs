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

/// This rank, in the first attempt that an earlier job may have left. If its torchrun is known and
/// has not been here, none of the attempts are its own.
fn first_foreign(rank: &Rank) -> RankName {
    RankName { restarts: if rank.agent.is_some() { 0 } else { rank.restarts }, ..name_of(rank) }
}

/// Whether the `known` entries of the trace show such a job.
pub fn has_earlier_job(rank: &Rank, trace: &Path, known: &[PathBuf]) -> bool {
    let own = first_foreign(rank);
    let was_here = [own.folder(trace), own.live_marker(trace)].iter().any(|it| known.contains(it));
    was_here || !rank.job_is_unique && is_over(own, known)
}

fn is_over(own: RankName, known: &[PathBuf]) -> bool {
    let is_sign_of_life = |path: &&PathBuf| {
        RankName::of_live_marker(path).is_some_and(|it| it.is_peer_of(own))
            || own.task_of(path).is_some_and(claims::is_of_leaving)
    };
    let signs = || known.iter().filter(is_sign_of_life);
    let tasks = || known.iter().filter_map(|path| own.task_of(path));
    // A sign that is left without a holder is that of a rank that was killed.
    tasks().any(claims::is_of_last)
        || !signs().any(|it| Marker::is_held(it))
            && (signs().any(|it| it.exists()) || tasks().any(|task| task == SUMMARY))
}

/// Whether any rank of that job has yet to return.
pub fn goes_on(rank: &Rank, trace: &Path, known: &[PathBuf]) -> bool {
    let names = known.iter().filter_map(|it| owner_of(it));
    // In this order, since a rank takes the second before it gives up the first.
    let signs = |it: RankName| [it.live_marker(trace), it.claim(trace, &claims::leaving(it.rank))];
    names.filter(|it| it.job == rank.job).flat_map(signs).any(|it| Marker::is_held(&it))
}

/// Which of the `known` entries that job has left.
pub fn entries_of_earlier_job(rank: &Rank, known: &[PathBuf]) -> Vec<PathBuf> {
    let own = first_foreign(rank);
    let is_old = |path: &&PathBuf| match owner_of(path) {
        Some(name) if name.job == own.job => name.restarts >= own.restarts,
        _ => job_of_marker(path) == Some(own.job) && !Marker::is_held(path) || is_addition(path),
    };
    known.iter().filter(is_old).cloned().collect()
}

/// Of a rank's folder or live marker.
fn owner_of(entry: &Path) -> Option<RankName> {
    RankName::of(entry).or_else(|| RankName::of_live_marker(entry))
}
