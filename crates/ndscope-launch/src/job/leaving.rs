//! Decides which rank concludes a job: the last to end, or one that fails.
//!
//! A launcher ends the whole job when one rank fails. So a rank that has failed does not return
//! until the summary is out. Where the others go on all the same, the last prints another.

use super::claims::{FINAL_SUMMARY, FIRST_SUMMARY, SUMMARY, WENT_ON, last_of, leaving};
use super::{Held, Seat, name_of, poll, renewing};
use crate::linux::signals::Termination;
use crate::linux::use_all_cores;
use ndscope_format::ranks::Rank;
use ndscope_trace::job::{Marker, RankName};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

/// Ranks that have not come this long after a rank's own start are not waited for.
const LATEST_START: Duration = Duration::from_secs(3);
/// How long a rank that has failed waits for the others, which may be waiting for it.
const PATIENCE: Duration = Duration::from_secs(3);
/// The same where the launcher is ending the job, and SIGKILL may follow within a second.
const HURRIED_PATIENCE: Duration = Duration::from_millis(300);
/// The job may hold many GPUs, and a summary can be had later.
const LONGEST_CONCLUSION: Duration = Duration::from_secs(60);

/// Who is in the trace's folder.
pub struct Roll {
    /// In order.
    pub ranks: Vec<u32>,
    /// How many the job has, if its launcher says.
    pub of: Option<u32>,
    pub is_running: bool,
}

impl Roll {
    fn call(trace: &Path, own: RankName, of: Option<u32>) -> Self {
        let paths = crate::folder::entries(trace).unwrap_or_default();
        let is_peer = |name: &RankName| name.is_peer_of(own);
        let peers = paths.iter().filter_map(|path| RankName::of(path)).filter(is_peer);
        let mut ranks: Vec<_> = peers.map(|name| name.rank).collect();
        ranks.sort_unstable();
        let mut markers =
            paths.iter().filter(|it| RankName::of_live_marker(it).is_some_and(|it| is_peer(&it)));
        Self { ranks, of, is_running: markers.any(|path| Marker::is_held(path)) }
    }

    /// Whether some ranks are known not to be here.
    pub fn is_partial(&self) -> bool {
        self.ranks.first() != Some(&0) || self.of.is_some_and(|of| self.ranks.len() < of as usize)
    }

    /// Whether it may be a node's own folder, whose summary is left to the node with rank 0.
    /// If it lacks some of this host's ranks, the user has picked ranks or given each a folder.
    fn is_of_other_node(&self, on_host: Option<u32>) -> bool {
        self.ranks.first() != Some(&0) && on_host.is_none_or(|it| self.ranks.len() >= it as usize)
    }
}

/// What a rank must do for all before it returns.
pub struct Duty {
    pub trace: PathBuf,
    pub roll: Roll,
    /// False if it has been printed, or is left to the folder that holds rank 0.
    pub prints_summary: bool,
    claims: Vec<Marker>,
    leaving: Option<Held>,
}

impl Duty {
    pub fn perform<T>(&self, work: impl FnOnce() -> T) -> T {
        if !self.roll.is_running {
            use_all_cores();
        }
        renewing(self.claims.iter().chain(self.leaving.as_ref().map(|it| &it.marker)), work)
    }
}

impl Seat {
    /// For a run that has ended with `exit_code`.
    pub fn leave(self, exit_code: u8) -> Option<Duty> {
        let Self { trace, rank, since, live } = self;
        let leaving = Held::take(name_of(&rank).claim(&trace, &leaving(rank.number))).ok();
        drop(live);
        let marker = leaving.as_ref().map(|it| &it.marker);
        let duty = renewing(marker, || Duty::find(trace, rank, since, exit_code))?;
        Some(Duty { leaving, ..duty })
    }
}

impl Duty {
    /// `since` is when the rank took its seat.
    fn find(trace: PathBuf, rank: Rank, since: Instant, exit_code: u8) -> Option<Self> {
        let (own, has_failed) = (name_of(&rank), exit_code != 0);
        let is_hurried =
            [libc::SIGHUP, libc::SIGINT, libc::SIGTERM].contains(&(i32::from(exit_code) - 128));
        let mut patient_until =
            Instant::now() + if is_hurried { HURRIED_PATIENCE } else { PATIENCE };
        let roll = poll(|| {
            if Termination::has_come() {
                patient_until = patient_until.min(Instant::now() + HURRIED_PATIENCE);
            }
            let roll = Roll::call(&trace, own, rank.of);
            let is_whole = rank.of.is_some() && !roll.is_partial();
            let is_settled = match roll.is_running {
                true => !has_failed,
                false => is_whole || since.elapsed() >= LATEST_START,
            };
            (is_settled || Instant::now() >= patient_until).then_some(roll)
        });

        if !has_failed {
            Termination::allow();
        }
        let take = |task: &str| Marker::take(&own.claim(&trace, task)).ok();
        let last = last_of(roll.ranks.len());
        let mut claims = Vec::from_iter((!roll.is_running).then(|| take(&last)).flatten());
        let is_last = !claims.is_empty();
        let await_others = || {
            let is_busy = |task: &&str| Marker::is_held(&own.claim(&trace, task));
            let until = Instant::now() + LONGEST_CONCLUSION;
            poll(|| {
                (![&*last, SUMMARY].iter().any(is_busy) || Instant::now() >= until).then_some(())
            });
        };
        if !is_last && !has_failed {
            return None;
        } else if !is_last {
            await_others();
        }
        let is_taken = |task| own.claim(&trace, task).exists();
        let has_outlived = is_taken(WENT_ON) && !is_hurried && !Termination::has_come();
        let task = match has_failed {
            _ if is_last && has_outlived => Some(FINAL_SUMMARY),
            true if !is_last && !roll.is_running && is_taken(FIRST_SUMMARY) => None,
            true => Some(SUMMARY),
            false if is_taken(SUMMARY) => None,
            // Ranks that come late still get their summary of the whole.
            false if roll.is_partial() => Some(FIRST_SUMMARY),
            false => Some(SUMMARY),
        };
        let summary = task.and_then(take);
        if !is_last && summary.is_none() {
            await_others();
            return None;
        } else if roll.is_running {
            take(WENT_ON);
        }
        let prints_summary = summary.is_some() && !roll.is_of_other_node(rank.on_host);
        claims.extend(summary);
        Some(Self { trace, roll, prints_summary, claims, leaving: None })
    }
}
