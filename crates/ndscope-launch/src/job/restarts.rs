//! Which of its job's attempts a rank of torchrun is in.
//!
//! torchrun's own count will not do. It leaves out a restart for another node's sake, and does not
//! say which of the traces with this job's id holds the attempts before.

use super::claims::{self, SUMMARY};
use super::name_of;
use ndscope_format::ranks::Rank;
use ndscope_trace::job::RankName;
use std::path::{Path, PathBuf};

/// The file which says that this rank's torchrun has had ranks in the trace.
pub fn claim_of_agent(rank: &Rank, trace: &Path) -> Option<PathBuf> {
    Some(RankName { restarts: 0, ..name_of(rank) }.claim(trace, &claims::agent(rank.agent?)))
}

/// `None` unless the `known` entries have that claim.
pub fn restarts_so_far(rank: &Rank, trace: &Path, known: &[PathBuf]) -> Option<u32> {
    claim_of_agent(rank, trace).filter(|claim| known.contains(claim))?;
    let peers = known.iter().filter_map(|it| RankName::of(it)).filter(|it| it.job == rank.job);
    let latest = RankName { restarts: peers.map(|it| it.restarts).max()?, ..name_of(rank) };
    let is_past =
        [latest.folder(trace), latest.claim(trace, SUMMARY)].iter().any(|it| known.contains(it));
    Some(rank.restarts.max(latest.restarts.saturating_add(is_past.into())))
}
