//! The trace of a job whose ranks each ran their own `ndscope run`.
//!
//! Each rank has a folder in it, which is a trace by itself. So no rank reads another's files
//! while it runs, and a shared file system sees no more of 1,000 ranks than of 1,000 programs.

pub(crate) mod clocks;
mod marker;
mod merge;

pub use marker::Marker;
pub use merge::{Merge, MergeError, Merged};

use std::fmt;
use std::path::{Path, PathBuf};

const LIVE: &str = "live";

/// The name of a rank's folder: `rank-3-JOB`, and `rank-3-JOB-1` after the job's first restart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct RankName {
    pub job: u64,
    pub restarts: u32,
    pub rank: u32,
}

impl RankName {
    pub fn of(path: &Path) -> Option<Self> {
        let text = path.file_name()?.to_str()?;
        let mut parts = text.strip_prefix("rank-")?.split('-');
        let name = Self {
            rank: parts.next()?.parse().ok()?,
            job: u64::from_str_radix(parts.next()?, 16).ok()?,
            restarts: parts.next().map_or(Some(0), |it| it.parse().ok())?,
        };
        (name.to_string() == text).then_some(name)
    }

    /// The rank that a [`live_marker`](Self::live_marker) stands for.
    pub fn of_live_marker(path: &Path) -> Option<Self> {
        Self::of(Path::new(path.file_name()?.to_str()?.strip_suffix(LIVE)?.strip_suffix('.')?))
    }

    /// Whether both are of the same attempt of one job.
    pub fn is_peer_of(self, other: Self) -> bool {
        (self.job, self.restarts) == (other.job, other.restarts)
    }

    pub fn folder(self, trace: &Path) -> PathBuf {
        trace.join(self.to_string())
    }

    /// It is [held](Marker) for as long as the rank's `run` goes on.
    pub fn live_marker(self, trace: &Path) -> PathBuf {
        self.folder(trace).with_extension(LIVE)
    }

    /// A file by which one rank takes a task for all.
    pub fn claim(self, trace: &Path, task: &str) -> PathBuf {
        trace.join(format!("{}{task}.claim", self.start_of_claims()))
    }

    /// `None` unless it is a [claim](Self::claim) of this rank or of a peer.
    pub fn task_of(self, path: &Path) -> Option<&str> {
        path.file_name()?.to_str()?.strip_suffix(".claim")?.strip_prefix(&self.start_of_claims())
    }

    fn start_of_claims(self) -> String {
        format!("job-{:016x}-{}-", self.job, self.restarts)
    }
}

impl fmt::Display for RankName {
    fn fmt(&self, to: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(to, "rank-{}-{:016x}", self.rank, self.job)?;
        if self.restarts == 0 { Ok(()) } else { write!(to, "-{}", self.restarts) }
    }
}

/// The job that a live marker or a claim belongs to.
pub fn job_of_marker(path: &Path) -> Option<u64> {
    let of_claim = || {
        let name = path.file_name()?.to_str()?.strip_prefix("job-")?.strip_suffix(".claim")?;
        u64::from_str_radix(name.split_once('-').filter(|it| it.0.len() == 16)?.0, 16).ok()
    };
    RankName::of_live_marker(path).map(|name| name.job).or_else(of_claim)
}

/// In the order of their names' numbers.
pub fn rank_folders(trace: &Path) -> Vec<(RankName, PathBuf)> {
    let entries = std::fs::read_dir(trace).into_iter().flatten().flatten();
    let named = entries.filter_map(|entry| Some((RankName::of(&entry.path())?, entry.path())));
    let mut folders: Vec<_> = named.filter(|(_, path)| path.is_dir()).collect();
    folders.sort();
    folders
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_names_that_ndscope_gives_are_taken_for_ranks() {
        let trace = Path::new("t");
        for restarts in [0, 2] {
            let name = RankName { job: 0xabc, restarts, rank: 17 };
            assert_eq!(RankName::of(&name.folder(trace)), Some(name));
            assert_eq!(RankName::of_live_marker(&name.live_marker(trace)), Some(name));
            assert_eq!(job_of_marker(&name.claim(trace, "summary")), Some(0xabc));
            assert_eq!(job_of_marker(&name.folder(trace)), None);
        }
        for name in
            ["rank-1", "rank-1-abc", "rank-01-0000000000000abc", "rank-1-0000000000000abc-0"]
        {
            assert_eq!(RankName::of(name.as_ref()), None, "{name}");
        }
        assert_eq!(job_of_marker("job-1-notes.claim".as_ref()), None);
    }
}
