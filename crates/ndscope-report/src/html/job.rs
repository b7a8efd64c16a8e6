//! What the timeline and the Ranks view both say of a job's ranks and hosts.

use ndscope_analysis::Summary;
use ndscope_analysis::job::{HostRow, Job, RankRow};
use ndscope_model::Alignment;
use ndscope_model::text::duration;
use serde::Serialize;
use std::collections::BTreeSet;

/// More would share a page's room so thinly that no rank's lanes could be read.
pub const MAX_RANKS_WITH_LANES: usize = 64;
const MAX_DEAD_WITH_LANES: usize = 4;

/// The gravest comes last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Mark {
    Straggler,
    Died,
    Missing,
}

pub fn is_straggler(job: &Job, rank: &RankRow) -> bool {
    job.straggler.as_ref().is_some_and(|it| it.rank == rank.rank)
}

pub fn mark(job: &Job, rank: &RankRow) -> Option<Mark> {
    rank.died.then_some(Mark::Died).or(is_straggler(job, rank).then_some(Mark::Straggler))
}

/// Those of a large job that get lanes: what went wrong, and some to compare it with.
pub fn notable_ranks(summary: &Summary) -> BTreeSet<u32> {
    let Some(job) = &summary.job else { return BTreeSet::new() };
    let mut dead: Vec<_> = job.ranks.iter().filter(|rank| rank.died).collect();
    // The first to die mostly takes the others with it.
    dead.sort_by_key(|rank| rank.end_ns);
    let mut working: Vec<_> = job.ranks.iter().filter(|rank| rank.launches != 0).collect();
    working.sort_by_key(|rank| rank.kernel_ns);
    let usual =
        [job.ranks.first(), working.get(working.len() / 2).copied(), working.last().copied()];
    let rows = dead.into_iter().take(MAX_DEAD_WITH_LANES).chain(usual.into_iter().flatten());
    rows.map(|row| row.rank).chain(job.straggler.as_ref().map(|it| it.rank)).collect()
}

/// "0-3,17", as `--rank` takes it.
pub fn rank_option(ranks: &BTreeSet<u32>) -> String {
    let word = |together: &[u32]| match together {
        [first, .., last] => format!("{first}-{last}"),
        _ => together[0].to_string(),
    };
    let ranks = Vec::from_iter(ranks.iter().copied());
    Vec::from_iter(ranks.chunk_by(|a, b| a + 1 == *b).map(word)).join(",")
}

/// How far its times may be off the reference's.
pub fn clock_bound(host: &HostRow) -> String {
    match host.uncertainty_ns {
        _ if host.alignment == Alignment::Reference => "±0".into(),
        Some(ns) => format!("±{}", duration(ns)),
        None => "±?".into(),
    }
}

pub fn clock_alignment(host: &HostRow) -> &'static str {
    match (host.alignment, host.uncertainty_ns) {
        (Alignment::Reference, _) => "it is the reference, to which the others are aligned",
        (Alignment::SameMachine, _) => "it runs on the reference's machine",
        (Alignment::WallClock, Some(_)) => "aligned by the wall clock",
        (Alignment::WallClock, None) => "aligned by a wall clock that nothing synchronises",
        (Alignment::JobStart, _) => "aligned by the job's start, since its wall clock is far off",
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn neighbouring_ranks_become_a_range() {
        assert_eq!(
            super::rank_option(&[0, 1, 2, 5, 7, 8, u32::MAX].into()),
            "0-2,5,7-8,4294967295"
        );
    }
}
