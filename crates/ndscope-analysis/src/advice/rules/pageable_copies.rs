//! Copies that the driver must stage, because the host's memory is not pinned.

use super::{Basis, Facts, Found, LARGE_TRANSFER_BYTES, Rule, Step, Tally};
use ndscope_model::text::{bandwidth, bytes, count};

pub const RULE: Rule = Rule {
    id: "pageable-copies",
    title: "copies from pageable memory",
    basis: Basis::Estimate,
    least_count: 8,
    least_percent: 10,
    watcher: || Box::new(watch),
    words,
};

/// PCIe 4.0 with 16 lanes, which is within a factor of two of the generations on either side.
const PINNED_BYTES_A_NANOSECOND: u64 = 25;

fn watch(step: &Step<'_>, tally: &mut Tally) -> Option<()> {
    let size = step.host_transfer_bytes().filter(|&size| size >= LARGE_TRANSFER_BYTES)?;
    // Pinning memory for one copy, as in a program's setup, costs what it saves.
    if step.command.is_pageable && step.follows_kernel {
        let cost_ns = step.exposed_ns.max(step.unhidden_call_ns);
        let saving_ns = cost_ns.saturating_sub(size / PINNED_BYTES_A_NANOSECOND);
        tally.count(step, saving_ns, cost_ns.max(step.duration_ns)).with_bytes(size);
    }
    None
}

fn words(found: &Found<'_>, facts: &Facts<'_>) -> Option<[String; 2]> {
    let rate = found.all.bytes as f64 * 1e9 / found.all.time_ns as f64;
    let evidence = format!(
        "{} copies moved {} at {}; pinned memory gives about {} on PCIe 4.0",
        count(found.all.count),
        bytes(found.all.bytes),
        bandwidth(rate as u64),
        bandwidth(PINNED_BYTES_A_NANOSECOND * 1_000_000_000)
    );
    let fix = facts.word(
        "copy from and to a buffer that was made with `CL_MEM_ALLOC_HOST_PTR` and mapped once",
        "allocate the host's buffers once with `cudaMallocHost`; in PyTorch, use `pin_memory`",
    );
    Some([evidence, fix.into()])
}
