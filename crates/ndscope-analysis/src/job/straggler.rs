//! The rank that the others must wait for.

use super::{Job, RankRow, Spread, is_collective};
use crate::advice::{self, LEAST_SAVING_NS};
use crate::summary::{Advice, Finding, KernelRow, Summary};
use crate::totals::Totals;
use ndscope_model::text::{count, duration, printable, ranks};
use serde::Serialize;

/// A straggler differs from the others by one part in this many of their time, and of the run.
const LEAST_PART: u64 = 5;
const LEAST_PART_OF_WALL: u64 = 50;
/// Drivers and compilers alone take this much longer to start on some ranks than on others.
const LEAST_LATENESS_NS: u64 = 500_000_000;

#[derive(Debug, Serialize)]
pub struct Straggler {
    pub rank: u32,
    pub host: String,
    pub lag: Lag,
    /// What the lag is measured by, for it and for the median of the other ranks.
    pub own_ns: u64,
    pub others_ns: u64,
    /// The other ranks that lag by at least half as much.
    pub similar_ranks: Vec<u32>,
    /// For [`Lag::Kernels`], the one with the largest part in it.
    pub kernel: Option<String>,
    /// Its launches of that kernel, and the other ranks' median.
    #[serde(skip)]
    launches: (u64, u64),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Lag {
    /// Its kernels take longer.
    Kernels,
    /// It spends less time in collectives: it comes last to them, and the others wait there.
    Collectives,
    /// Its last kernel ends later.
    Finish,
}

impl Lag {
    fn measure(self, row: &RankRow) -> Option<u64> {
        match self {
            Self::Kernels => Some(row.kernel_ns).filter(|&ns| ns != 0),
            Self::Collectives => Some(row.collective_ns).filter(|&ns| ns != 0),
            Self::Finish => row.last_kernel_ns,
        }
    }

    fn behind(self, own_ns: u64, others_ns: u64) -> u64 {
        match self {
            Self::Collectives => others_ns.saturating_sub(own_ns),
            _ => own_ns.saturating_sub(others_ns),
        }
    }
}

impl Straggler {
    pub fn lag_ns(&self) -> u64 {
        self.lag.behind(self.own_ns, self.others_ns)
    }
}

pub fn find(job: &Job, totals: &Totals, kernels: &[KernelRow], wall_ns: u64) -> Option<Straggler> {
    let least_ns = (wall_ns / LEAST_PART_OF_WALL).max(LEAST_SAVING_NS);
    let by_finish = || {
        // Moments of two hosts are compared, and each may be off.
        let doubt_ns = job.uncertainty_ns()?.saturating_mul(2);
        behind_by(job, Lag::Finish, least_ns.max(LEAST_LATENESS_NS).saturating_add(doubt_ns))
    };
    let mut found = behind_by(job, Lag::Kernels, least_ns)
        .or_else(|| behind_by(job, Lag::Collectives, least_ns))
        .or_else(by_finish)?;
    if found.lag == Lag::Kernels {
        let own = kernels.iter().filter(|kernel| !is_collective(&kernel.name));
        let lags =
            own.filter_map(|kernel| Some((excess(totals, kernel, found.rank)?, &kernel.name)));
        if let Some(((_, launches), name)) = lags.max() {
            (found.kernel, found.launches) = (Some(name.clone()), launches);
        }
    }
    Some(found)
}

fn behind_by(job: &Job, lag: Lag, least_ns: u64) -> Option<Straggler> {
    // A rank that died did less, and would make stragglers of the others.
    let whole = job.ranks.iter().filter(|row| !row.died);
    let times: Vec<_> = whole.filter_map(|row| Some((row.rank, lag.measure(row)?))).collect();
    let all = Spread::of(times.iter().copied())?;
    let (rank, own_ns) = match lag {
        Lag::Collectives => (all.min_rank, all.min_ns),
        _ => (all.max_rank, all.max_ns),
    };
    let others = || times.iter().copied().filter(|time| time.0 != rank);
    let others_ns = Spread::of(others())?.median_ns;
    let lag_ns = lag.behind(own_ns, others_ns);
    let similar = others().filter(|time| lag.behind(time.1, others_ns) >= lag_ns / 2);
    (lag_ns >= least_ns.max(others_ns / LEAST_PART)).then(|| Straggler {
        rank,
        host: job.rank(rank).map(|row| row.host.clone()).unwrap_or_default(),
        lag,
        own_ns,
        others_ns,
        similar_ranks: similar.map(|time| time.0).collect(),
        kernel: None,
        launches: (0, 0),
    })
}

/// How much longer `rank` spent in the kernel than the others' median, and the launches of both.
fn excess(totals: &Totals, kernel: &KernelRow, rank: u32) -> Option<(u64, (u64, u64))> {
    let shares = totals.kernels[&kernel.name].shares.by_rank();
    let own = shares.iter().find(|share| share.rank == rank)?;
    let others = || shares.iter().filter(|share| share.rank != rank);
    let median = |spread: Option<Spread>| spread.map_or(0, |it| it.median_ns);
    let others_ns = median(Spread::of(others().filter_map(|it| Some((it.rank, it.total_ns()?)))));
    let launches = median(Spread::of(others().map(|it| (it.rank, it.launches))));
    Some((own.total_ns()?.saturating_sub(others_ns), (own.launches, launches)))
}

pub fn finding(summary: &Summary) -> Option<Finding> {
    let job = summary.job.as_ref()?;
    let straggler = job.straggler.as_ref()?;
    let (own, others) = (duration(straggler.own_ns), duration(straggler.others_ns));
    let (evidence, fix) = match straggler.lag {
        Lag::Kernels => {
            let (detail, fix) = kernel_words(straggler, summary, job);
            (
                format!(
                    "its kernels took {own}, against {others} for the median of the others{detail}"
                ),
                fix,
            )
        }
        Lag::Collectives => (
            format!(
                "it spent {own} in collectives and the others {others}: they wait there until it comes"
            ),
            "see what its host does between kernels: loading data, logging, or too few cores",
        ),
        Lag::Finish => (
            format!(
                "its last kernel ended after {own}, and the others' after {others}; its kernels are not slower"
            ),
            "see on the timeline whether it started late, or its host kept its device waiting",
        ),
    };
    let advice = Advice {
        title: printable(&format!("{} is the straggler", job.place(straggler.rank))),
        saving_ns: straggler.lag_ns().min(summary.wall.total_ns),
        saving_is_upper_bound: true,
        evidence: printable(&(evidence + &company(straggler, job))),
        site: None,
        has_no_site: true,
        fix: fix.into(),
        kernel: straggler.kernel.clone(),
    };
    Some(advice::finding("straggler", advice, summary.wall.total_ns))
}

fn kernel_words(straggler: &Straggler, summary: &Summary, job: &Job) -> (String, &'static str) {
    let kernel = straggler.kernel.as_deref().and_then(|name| summary.kernel(name));
    let name = kernel.map_or("", |kernel| &kernel.short_name);
    let (own, others) = straggler.launches;
    if own > others.saturating_add(others / (2 * LEAST_PART)) {
        let detail =
            format!("; it launched {name} {} times, and they {}", count(own), count(others));
        return (detail, "spread the work more evenly over the ranks");
    }
    let fix = match job.shared_devices.iter().any(|it| it.ranks.contains(&straggler.rank)) {
        true => {
            "it shares its device with other ranks; give it its own, and then compare its part of the data with theirs"
        }
        false => {
            "compare its part of the data with the others'; if that is the same, `run --counters` shows whether its device is throttled"
        }
    };
    (format!("; each launch of {name} takes longer"), fix)
}

fn company(straggler: &Straggler, job: &Job) -> String {
    let similar = &straggler.similar_ranks;
    let is_beside = |rank: &u32| job.rank(*rank).is_some_and(|row| row.host == straggler.host);
    let place = if job.hosts.len() > 1 && similar.iter().all(is_beside) {
        ", on the same host"
    } else {
        ""
    };
    match similar.len() {
        0 => String::new(),
        _ => format!("; behind too: {}{place}", ranks(similar.iter().copied())),
    }
}
