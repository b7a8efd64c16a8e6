//! The one thing that holds a launch back the most.
//!
//! A part of the GPU that is near its peak is the limit. It is then asked whether that part works
//! in vain, on conflicts or on idle lanes. If none is near its peak, the warps wait.

use super::figures::{
    WARP, busiest_unit, conflicts, dram_rate, lanes, private_share, shared_bytes, stalls,
};
use super::set;
use crate::counters::figures::{ratio, value};
use crate::counters::stall_meaning;
use ndscope_model::counters::{Counted, Limit, Verdict};
use ndscope_model::sizes::product;
use ndscope_model::text::{bytes, counted, duration};

/// In percent of a peak.
const BUSY: f64 = 60.0;
const AT_WORK: f64 = 20.0;
/// A part within this share of the busiest may as well be the limit.
const NEAR: f64 = 0.85;
const MANY_CONFLICTS: f64 = 0.3;
const FEW_LANES: f64 = 20.0;
/// In percent of the bytes that sectors bring.
const WASTEFUL_USE: f64 = 60.0;
const MOSTLY: f64 = 0.5;
/// Of the multiprocessors: fewer groups than this leave too many idle.
const ENOUGH_GROUPS: f64 = 0.75;
const LOW_OCCUPANCY: f64 = 50.0;
/// Filling and draining the GPU takes a few microseconds.
const SHORT_NS: f64 = 10_000.0;

fn verdict_of(limit: Limit, message: String, remedy: &str) -> Verdict {
    Verdict { limit, message, remedy: remedy.into() }
}

pub fn verdict(launch: &Counted) -> Verdict {
    match Load::of(launch) {
        Ok(load) => (load.conflicts().or_else(|| load.divergence()).or_else(|| load.throughput()))
            .unwrap_or_else(|| load.latency()),
        Err(why) => verdict_of(
            Limit::Unknown,
            format!("the limit is unknown: {why}"),
            "`ndscope run` needs no counters, and gives each kernel's time and theoretical occupancy",
        ),
    }
}

/// Shares of the peaks, in percent.
struct Load<'a> {
    launch: &'a Counted,
    compute: f64,
    dram: f64,
    l2: f64,
    l1: f64,
    /// The largest of those.
    most: f64,
    /// The largest reason to wait, with its share.
    stall: Option<(&'static str, f64)>,
}

impl<'a> Load<'a> {
    fn of(launch: &'a Counted) -> Result<Self, String> {
        let parts = [set::COMPUTE, set::DRAM, set::L2, set::L1].map(|it| value(launch, it));
        let [mut compute, dram, l2, mut l1] =
            parts.each_ref().map(|it| *it.as_ref().unwrap_or(&0.0));
        // NVIDIA's figure for computing includes the instructions that load and store.
        if let Some((memory, (_, unit))) =
            launch.value(set::LOADS_AND_STORES).zip(busiest_unit(launch))
            && memory >= NEAR * compute
            && memory > unit
        {
            (l1, compute) = (l1.max(compute), unit);
        }
        let (most, stall) = (compute.max(dram).max(l2).max(l1), stalls(launch).first().copied());
        // A part that was not counted may be the limit, unless another is plainly at its own.
        if let Some(why) = parts.into_iter().find_map(Result::err).filter(|_| most < 100.0 * NEAR) {
            return Err(why);
        }
        Ok(Self { launch, compute, dram, l2, l1, most, stall })
    }

    fn waits_for(&self, reasons: &[&str]) -> bool {
        self.stall.is_some_and(|it| reasons.contains(&it.0))
    }

    fn conflicts(&self) -> Option<Verdict> {
        let (share, banks) = (conflicts(self.launch).ok()?, self.launch.value(set::BANKS)?);
        let is_felt = banks >= BUSY
            || banks >= AT_WORK && self.waits_for(&["mio_throttle", "short_scoreboard"]);
        (share >= MANY_CONFLICTS && banks >= NEAR * self.most && is_felt).then(|| {
            let message = format!(
                "bound by bank conflicts: shared memory is at {banks:.0}% of its peak, and {:.0}% of its passes are conflicts",
                100.0 * share
            );
            let remedy = "let a warp's lanes use different banks: pad each row of the array by one element, or swizzle its index";
            verdict_of(Limit::BankConflicts, message, remedy)
        })
    }

    fn divergence(&self) -> Option<Verdict> {
        let lanes = lanes(self.launch).ok().filter(|&it| it < FEW_LANES)?;
        // One lane drives the tensor cores for all, and idle lanes cost memory nothing.
        let is_tensor = self.launch.value(set::TENSOR).is_some_and(|it| it >= AT_WORK);
        let is_felt = match self.most >= BUSY {
            true => self.compute >= NEAR * self.most,
            false => {
                !self.waits_for(&[
                    "long_scoreboard",
                    "lg_throttle",
                    "membar",
                    "imc_miss",
                    "sleeping",
                ]) && self.too_small().is_none()
            }
        };
        (is_felt && !is_tensor).then(|| {
            let message = format!("bound by divergence: {lanes:.1} of a warp's 32 lanes take part in an instruction");
            let remedy = match self.launch.group.map(product).filter(|&it| (it as f64) < WARP) {
                Some(size) => format!("a group of {size} cannot fill a warp; make it a multiple of 32"),
                None => "give neighbouring threads the same branches and numbers of turns, as by sorting or compacting the work".into(),
            };
            verdict_of(Limit::Divergence, message, &remedy)
        })
    }

    fn throughput(&self) -> Option<Verdict> {
        let Self { launch, compute, dram, l2, l1, most, .. } = *self;
        if most < BUSY {
            return None;
        }
        if compute == most {
            let (unit, remedy) = match busiest_unit(launch)
                .filter(|it| it.1 >= NEAR * compute)
                .map(|it| it.0)
            {
                Some(unit @ "the tensor cores") => {
                    (unit, "only less work or a narrower type can make it much faster")
                }
                Some(unit @ "the FP64 units") => (
                    unit,
                    "compute in float where that will do; a constant without `f` is a double",
                ),
                unit => (
                    unit.unwrap_or("the multiprocessors"),
                    "do fewer or cheaper operations: fused ones, fast math, a narrower type, or tensor cores",
                ),
            };
            let message = format!("bound by compute: {unit} are at {compute:.0}% of their peak");
            return Some(verdict_of(Limit::Compute, message, remedy));
        }
        let (part, remedy) = if dram >= NEAR * most {
            let rate = dram_rate(launch, set::DRAM_BYTES)
                .map(|it| format!(" moves {it}, and"))
                .unwrap_or_default();
            (
                format!("DRAM{rate} is at {dram:.0}%"),
                "move fewer bytes: fuse kernels, use a narrower type, or reuse what was loaded",
            )
        } else if l2 >= l1 {
            (
                format!("the L2 cache is at {l2:.0}%"),
                "reuse what was loaded, in shared memory or registers, and use fewer atomics",
            )
        } else {
            (
                format!("L1 and shared memory are at {l1:.0}%"),
                "keep values in registers, as by giving each thread several results, and load vectors",
            )
        };
        let message = format!("bound by memory: {part} of the peak");
        // Where L1 keeps the rest of a sector for a later load, DRAM moves nothing in vain.
        let is_absorbed = dram >= NEAR * most
            && launch.value(set::L1_HITS).is_some_and(|it| it >= 100.0 * MOSTLY);
        let waste = self.spills().or_else(|| self.uncoalesced().filter(|_| !is_absorbed));
        Some(verdict_of(Limit::Memory, message, &waste.unwrap_or(remedy.into())))
    }

    /// The remedy, if most traffic is of values that are not in registers.
    fn spills(&self) -> Option<String> {
        let share = 100.0 * private_share(self.launch).ok().filter(|&it| it >= MOSTLY)?;
        Some(format!(
            "{share:.0}% of the sectors are of spills and private arrays; hold fewer values, allow more registers, and index arrays by constants"
        ))
    }

    /// The remedy, if the loads or stores that take the most sectors waste them.
    fn uncoalesced(&self) -> Option<String> {
        let kinds = [
            ("load", set::LOAD_SECTORS, set::LOAD_REQUESTS, set::LOADED_USE),
            ("store", set::STORE_SECTORS, set::STORE_REQUESTS, set::STORED_USE),
        ];
        let (kind, sectors, requests, used) =
            kinds.into_iter().max_by_key(|it| self.launch.value(it.1).map(|it| it as u64))?;
        let used = self.launch.value(used).filter(|&it| it < WASTEFUL_USE)?;
        // Lanes that share an address use little of one sector, and that costs nothing.
        let sectors = ratio(self.launch, sectors, requests).ok().filter(|&it| it > 4.0)?;
        Some(format!(
            "a {kind} takes {sectors:.1} sectors and uses {used:.0}% of them; let neighbouring threads use neighbouring addresses"
        ))
    }

    /// The remedy, if the launch cannot fill the GPU.
    fn too_small(&self) -> Option<String> {
        let groups = self.launch.groups.map(product).zip(self.launch.value(set::MULTIPROCESSORS));
        if let Some((groups, units)) =
            groups.filter(|&(groups, units)| (groups as f64) < ENOUGH_GROUPS * units)
        {
            return Some(format!(
                "{} cannot fill {units} multiprocessors; launch more groups",
                counted(groups, "group")
            ));
        }
        let ns = self.launch.value(set::DURATION).filter(|&it| it < SHORT_NS)?;
        Some(format!(
            "{} is too short to fill the GPU; give each launch more work, or fuse launches",
            duration(ns as u64)
        ))
    }

    fn latency(&self) -> Verdict {
        let waits = self.stall.and_then(|(reason, share)| {
            Some(format!("; for {share:.0}% of its time, a warp {}", stall_meaning(reason)?))
        });
        let message = format!(
            "bound by latency: no part is above {:.0}% of its peak{}",
            self.most.ceil(),
            waits.unwrap_or_default()
        );
        let capped = || {
            let theoretical =
                self.launch.value(set::THEORETICAL_OCCUPANCY).filter(|&it| it < LOW_OCCUPANCY)?;
            let (registers, shared) =
                (self.launch.value(set::REGISTERS)?, shared_bytes(self.launch).ok()?);
            Some(format!(
                "groups of {} with {registers} registers and {} of shared memory allow only {theoretical:.0}% occupancy; more warps would hide the waits",
                product(self.launch.group?),
                bytes(shared as u64)
            ))
        };
        let usual = match self.stall.map(|it| it.0) {
            Some("long_scoreboard") => {
                "have more loads in flight: more warps, or independent loads before their first use"
            }
            Some("barrier") => "even out the work between barriers, or use smaller groups",
            Some("lg_throttle" | "membar") => {
                "make fewer and wider accesses, with fewer atomics and fences"
            }
            _ => {
                "give the schedulers more to choose from: more warps, or independent chains in each thread"
            }
        };
        let uneven = || {
            let idle = 100.0 - self.launch.value(set::ACTIVE).filter(|&it| it < BUSY)?;
            Some(format!(
                "the multiprocessors have no group for {idle:.0}% of the time; even out the groups' work, or make more and smaller ones"
            ))
        };
        let waits_for_memory = self.waits_for(&["long_scoreboard", "lg_throttle"]);
        let waste = || self.spills().or_else(|| self.uncoalesced()).filter(|_| waits_for_memory);
        let remedy = self.too_small().or_else(uneven).or_else(waste).or_else(capped);
        verdict_of(Limit::Latency, message, &remedy.unwrap_or(usual.into()))
    }
}
