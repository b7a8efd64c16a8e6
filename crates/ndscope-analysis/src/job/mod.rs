//! Compares the ranks of a job. The fields here are the keys of `job` in `summary --json`.

mod devices;
mod roster;
mod shares;
pub(crate) mod straggler;
#[cfg(test)]
mod tests;

pub(crate) use devices::DeviceUses;
pub use devices::SharedDevice;
pub(crate) use shares::Shares;
pub use shares::Spread;
pub use straggler::{Lag, Straggler};

use crate::add;
use crate::summary::{KernelRow, ending_name};
use crate::totals::Totals;
use ndscope_model::{Alignment, Ending, TraceInfo};
use serde::Serialize;
use std::collections::BTreeMap;
use std::ops::RangeInclusive;

/// A launcher's variable may claim billions.
const MOST_MISSING_LISTED: usize = 100_000;

#[derive(Debug, Serialize)]
pub struct Job {
    /// `None` where one `ndscope run` started the launcher.
    pub launcher: Option<String>,
    /// How many ranks it has, if its launcher says.
    pub size: Option<u32>,
    /// How often it started the ranks anew. Figures cover all attempts, and endings the last.
    pub restarts: u32,
    /// Those that the trace has anything of, in order.
    pub ranks: Vec<RankRow>,
    /// The first 100,000 of the others.
    pub missing_ranks: Vec<u32>,
    #[serde(skip)]
    pub missing: Vec<RangeInclusive<u32>>,
    /// In the order of their lowest ranks.
    pub hosts: Vec<HostRow>,
    /// Of each rank's `kernel_ns`; `None` if no launch was timed.
    pub kernel_time: Option<Spread>,
    pub straggler: Option<Straggler>,
    pub shared_devices: Vec<SharedDevice>,
}

#[derive(Debug, Default, Serialize)]
pub struct RankRow {
    pub rank: u32,
    pub host: String,
    #[serde(serialize_with = "ending_name")]
    pub ending: Ending,
    pub exit_code: Option<i32>,
    /// It ended badly, and not as all the others did.
    pub died: bool,
    /// Why its program could not be started.
    pub start_error: Option<String>,
    /// Those that reached OpenCL or CUDA.
    pub processes: u64,
    /// From the trace's start, as is `last_kernel_ns`.
    pub start_ns: u64,
    pub end_ns: u64,
    pub last_kernel_ns: Option<u64>,
    /// These two leave out the kernels of NCCL and RCCL, which mostly wait for other ranks.
    pub launches: u64,
    pub kernel_ns: u64,
    pub collective_ns: u64,
}

#[derive(Debug, Serialize)]
pub struct HostRow {
    pub name: String,
    pub ranks: Vec<u32>,
    pub alignment: Alignment,
    /// Against the reference's clock; `None` if there is no bound.
    pub uncertainty_ns: Option<u64>,
}

impl Job {
    pub fn rank(&self, rank: u32) -> Option<&RankRow> {
        self.ranks.binary_search_by_key(&rank, |row| row.rank).ok().map(|at| &self.ranks[at])
    }

    /// How far any host's times may be off the reference's; `None` if some host has no bound.
    pub fn uncertainty_ns(&self) -> Option<u64> {
        self.hosts.iter().try_fold(0, |most, host| Some(host.uncertainty_ns?.max(most)))
    }

    /// "rank 3", or "rank 3 on node1" in a job with several hosts.
    pub fn place(&self, rank: u32) -> String {
        let host = self.rank(rank).filter(|_| self.hosts.len() > 1);
        format!("rank {rank}{}", host.map_or(String::new(), |row| format!(" on {}", row.host)))
    }
}

fn is_collective(kernel: &str) -> bool {
    ["nccl", "rccl"].iter().any(|start| kernel.trim_start_matches("void ").starts_with(start))
}

/// Also gives each of `kernels` its spread. `None` if the trace is not of several ranks.
pub(crate) fn job(
    info: &TraceInfo,
    totals: &Totals,
    kernels: &mut [KernelRow],
    wall_ns: u64,
) -> Option<Job> {
    let (size, mut rows) = roster::roster(info, totals);
    if rows.len() < 2 && size.is_none_or(|size| size < 2) {
        return None;
    }
    for kernel in kernels.iter_mut() {
        let shares = totals.kernels[&kernel.name].shares.by_rank();
        kernel.ranks = Spread::of(shares.iter().filter_map(|it| Some((it.rank, it.total_ns()?))));
        for share in shares {
            let Some(row) = rows.get_mut(&share.rank) else { continue };
            let total_ns = share.total_ns().unwrap_or(0);
            if is_collective(&kernel.name) {
                add(&mut row.collective_ns, total_ns);
            } else {
                add(&mut row.kernel_ns, total_ns);
                row.launches += share.launches;
            }
        }
    }
    let missing = roster::gaps(rows.keys().copied(), size);
    let ranks: Vec<_> = rows.into_values().collect();
    let working = ranks.iter().filter(|row| row.kernel_ns != 0);
    let mut job = Job {
        launcher: info.runs.iter().find_map(|run| Some(run.rank.as_ref()?.launcher.clone())),
        size,
        restarts: info
            .runs
            .iter()
            .filter_map(|run| Some(run.rank.as_ref()?.restarts))
            .max()
            .unwrap_or(0),
        missing_ranks: missing.iter().cloned().flatten().take(MOST_MISSING_LISTED).collect(),
        missing,
        hosts: hosts(info, &ranks),
        kernel_time: Spread::of(working.map(|row| (row.rank, row.kernel_ns))),
        straggler: None,
        shared_devices: devices::shared(info, totals),
        ranks,
    };
    job.straggler = straggler::find(&job, totals, kernels, wall_ns);
    Some(job)
}

fn hosts(info: &TraceInfo, rows: &[RankRow]) -> Vec<HostRow> {
    let mut ranks = BTreeMap::<&str, Vec<u32>>::new();
    rows.iter().for_each(|row| ranks.entry(&row.host).or_default().push(row.rank));
    let row = |(name, ranks): (&str, Vec<u32>)| {
        // Two machines may have one name.
        let clocks = info.clocks.iter().filter(|clock| clock.host == name);
        let worst = clocks.max_by_key(|clock| clock.uncertainty_ns.unwrap_or(u64::MAX));
        HostRow {
            name: name.into(),
            ranks,
            alignment: worst.map_or(Alignment::Reference, |clock| clock.alignment),
            uncertainty_ns: worst.map_or(Some(0), |clock| clock.uncertainty_ns),
        }
    };
    let mut hosts: Vec<_> = ranks.into_iter().map(row).collect();
    hosts.sort_by_key(|host| host.ranks[0]);
    hosts
}
