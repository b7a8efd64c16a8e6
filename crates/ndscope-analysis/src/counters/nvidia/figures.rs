//! The figures that stand behind a verdict.

use super::set;
use crate::counters::figures::{Known, figure, ratio, value};
use crate::counters::stall_meaning;
use ndscope_model::counters::{Counted, Section};
use ndscope_model::text::{bandwidth, bytes};

pub const WARP: f64 = 32.0;
const SHOWN_STALLS: usize = 3;

/// The busiest of the parts that compute, with its share of its peak.
pub fn busiest_unit(launch: &Counted) -> Option<(&'static str, f64)> {
    let units = set::UNITS.iter().filter_map(|&(name, metric)| Some((name, launch.value(metric)?)));
    // The schedulers come last, and are at least as busy as any unit that takes every cycle.
    units.reduce(|best, it| if it.1 > best.1 * 1.1 { it } else { best })
}

/// The reasons to wait, each with its share of a warp's time in percent. The largest first.
pub fn stalls(launch: &Counted) -> Vec<(&'static str, f64)> {
    let known = set::STALLS.iter().filter_map(|&it| Some((it, launch.value(&set::stalled(it))?)));
    let mut stalls = Vec::from_iter(known);
    let all: f64 = stalls.iter().map(|it| it.1).sum();
    stalls.retain(|it| it.0 != "selected" && it.1 > 0.0);
    stalls.iter_mut().for_each(|it| it.1 *= 100.0 / all);
    stalls.sort_by(|a, b| b.1.total_cmp(&a.1));
    stalls
}

pub fn lanes(launch: &Counted) -> Known {
    ratio(launch, set::LANE_INSTRUCTIONS, set::INSTRUCTIONS)
}

/// Of the passes over shared memory's banks, from 0 to 1.
pub fn conflicts(launch: &Counted) -> Known {
    ratio(launch, set::CONFLICTS, set::BANK_PASSES).map(|it| it.min(1.0))
}

/// The share of the sectors through L1, from 0 to 1, that are of spills and private arrays.
pub fn private_share(launch: &Counted) -> Known {
    let private =
        value(launch, set::PRIVATE_LOAD_SECTORS)? + value(launch, set::PRIVATE_STORE_SECTORS)?;
    let global = value(launch, set::LOAD_SECTORS)? + value(launch, set::STORE_SECTORS)?;
    Ok(private / (private + global).max(1.0))
}

pub fn shared_bytes(launch: &Counted) -> Known {
    Ok(value(launch, set::STATIC_SHARED)? + value(launch, set::DYNAMIC_SHARED)?)
}

/// Such as "2.90 TB/s".
pub fn dram_rate(launch: &Counted, metric: &str) -> Option<String> {
    ratio(launch, metric, set::DURATION).ok().map(|it| bandwidth((it * 1e9) as u64))
}

pub fn sections(launch: &Counted) -> Vec<Section> {
    let percent = |label, metric, remark: &str| figure(label, value(launch, metric), "%", remark);
    let remark =
        |metric, words: fn(f64) -> String| launch.value(metric).map(words).unwrap_or_default();
    let unit = busiest_unit(launch).map(|(name, share)| format!("{name}: {share:.0}%"));
    let rates = [set::DRAM_BYTES, set::DRAM_PEAK_BYTES].map(|it| dram_rate(launch, it));
    let rates =
        rates[0].as_ref().zip(rates[1].as_ref()).map(|(is, peak)| format!("{is} of {peak}"));
    let needs = launch.value(set::REGISTERS).zip(shared_bytes(launch).ok());
    let needs = needs.map(|(registers, shared)| {
        format!("{registers} registers, {} of shared memory", bytes(shared as u64))
    });
    // A kernel that does no such thing has no figure for it.
    let sectors = |label, [sectors, requests, used]: [&str; 3]| {
        let used = launch.value(used).map(|it| format!("{it:.0}% of their bytes are used"));
        let figure = figure(label, ratio(launch, sectors, requests), "", &used.unwrap_or_default());
        (launch.value(requests) != Some(0.0)).then_some(figure)
    };
    let conflicts = figure(
        "bank conflicts",
        conflicts(launch).map(|it| 100.0 * it),
        "%",
        "of the passes over shared memory",
    );
    let stall =
        |(reason, share)| figure(reason, Ok(share), "%", stall_meaning(reason).unwrap_or_default());
    let mut stalls = Vec::from_iter(stalls(launch).into_iter().take(SHOWN_STALLS).map(stall));
    if let Err(why) = value(launch, &set::stalled("wait")) {
        stalls = vec![figure("stall reasons", Err(why), "", "")];
    }

    let throughput = vec![
        percent("compute", set::COMPUTE, &unit.unwrap_or_default()),
        percent("DRAM", set::DRAM, &rates.unwrap_or_default()),
        percent("L2", set::L2, ""),
        percent("L1 and shared memory", set::L1, ""),
        figure("clock", value(launch, set::CLOCK), "hertz", "at which the peaks hold"),
    ];
    let occupancy = vec![
        percent("achieved", set::OCCUPANCY, ""),
        percent("theoretical", set::THEORETICAL_OCCUPANCY, &needs.unwrap_or_default()),
        percent(
            "multiprocessors at work",
            set::ACTIVE,
            &remark(set::WAVES, |it| format!("{it:.2} waves of groups")),
        ),
    ];
    let memory = [
        Some(percent("L1 hits", set::L1_HITS, "")),
        Some(percent("L2 hits", set::L2_HITS, "")),
        sectors("sectors a load", [set::LOAD_SECTORS, set::LOAD_REQUESTS, set::LOADED_USE]),
        sectors("sectors a store", [set::STORE_SECTORS, set::STORE_REQUESTS, set::STORED_USE]),
        private_share(launch)
            .ok()
            .filter(|&it| it > 0.0)
            .map(|it| figure("spills and private arrays", Ok(100.0 * it), "%", "of the sectors")),
        // The bridge declares one byte.
        shared_bytes(launch).map_or(true, |it| it > 1.0).then_some(conflicts),
    ];
    let warps = vec![
        figure("instructions", value(launch, set::INSTRUCTIONS), "", ""),
        figure("active lanes", lanes(launch), "", "of 32"),
    ];
    let sections = [
        ("Of the peak", throughput),
        ("Occupancy", occupancy),
        ("Memory", memory.into_iter().flatten().collect()),
        ("Warps", warps),
        ("Stalls", stalls),
    ];
    sections.map(|(title, figures)| Section { title: title.into(), figures }).into()
}
