//! What each rank has of one kernel.

use crate::add;
use ndscope_model::{Command, Outcome};
use serde::Serialize;

/// A rank may have several, since it may have several processes.
#[derive(Clone, Default)]
pub struct Shares(Vec<Share>);

#[derive(Clone, Copy, Default)]
pub struct Share {
    pub rank: u32,
    pub launches: u64,
    timed: u64,
    skipped: u64,
    measured_ns: u64,
}

impl Share {
    /// With an estimate for the launches that `--time-every` skipped; `None` if none was timed.
    pub fn total_ns(&self) -> Option<u64> {
        let all = u128::from(self.measured_ns) * u128::from(self.timed + self.skipped);
        all.checked_div(self.timed.into()).map(|ns| ns.try_into().unwrap_or(u64::MAX))
    }
}

impl Shares {
    #[inline]
    pub fn add(&mut self, rank: u32, command: &Command) {
        if self.0.last().is_none_or(|share| share.rank != rank) {
            self.0.push(Share { rank, ..Share::default() });
        }
        let share = self.0.last_mut().expect("one was just pushed");
        share.launches += 1;
        share.skipped += u64::from(matches!(command.outcome, Outcome::Skipped));
        if let Some(times) = command.outcome.drawn() {
            share.timed += 1;
            add(&mut share.measured_ns, times.duration_ns);
        }
    }

    pub fn merge(&mut self, other: Self) {
        self.0.extend(other.0);
    }

    /// One for each rank, in order.
    pub fn by_rank(&self) -> Vec<Share> {
        let mut shares = self.0.clone();
        shares.sort_by_key(|share| share.rank);
        shares.dedup_by(|next, share| {
            if next.rank == share.rank {
                share.launches += next.launches;
                share.timed += next.timed;
                share.skipped += next.skipped;
                add(&mut share.measured_ns, next.measured_ns);
            }
            next.rank == share.rank
        });
        shares
    }
}

/// How a time differs among the ranks that have it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Spread {
    pub count: u64,
    pub min_ns: u64,
    pub median_ns: u64,
    pub max_ns: u64,
    /// Of equal ones, the lowest.
    pub min_rank: u32,
    pub max_rank: u32,
}

impl Spread {
    /// Of ranks and their times; `None` if there are none.
    pub(super) fn of(times: impl Iterator<Item = (u32, u64)>) -> Option<Self> {
        let mut times: Vec<_> = times.map(|(rank, ns)| (ns, rank)).collect();
        times.sort_unstable();
        let (&(min_ns, min_rank), &(max_ns, _)) = times.first().zip(times.last())?;
        let max_rank = times[times.partition_point(|time| time.0 < max_ns)].1;
        let median_ns = times[(times.len() - 1) / 2].0.midpoint(times[times.len() / 2].0);
        Some(Self { count: times.len() as u64, min_ns, median_ns, max_ns, min_rank, max_rank })
    }
}
