//! Memory is allocated and freed between commands, again and again, while the device idles.

use super::{Basis, Facts, Found, Rule, Step, Tally, Watcher};
use crate::add;
use crate::advice::host::Allocated;
use ndscope_model::text::{bytes, count, duration};

pub const RULE: Rule = Rule {
    id: "allocation-in-loop",
    title: "allocation inside a loop",
    basis: Basis::Estimate,
    least_count: LEAST_REPEATS,
    least_percent: 10,
    watcher: || Box::new(Allocations::default()),
    words,
};

const SUBJECT: &str = "an allocation";
const LEAST_REPEATS: u64 = 10;
/// OpenCL's drivers allocate at a buffer's first use, which makes that call slower than this.
const USUAL_CALL_NS: u64 = 30_000;
/// On a CPU, the commands that first touch a large buffer pay for its pages at about this rate.
const FRESH_BYTES_A_NANOSECOND: u64 = 3;
const LEAST_FRESH_BYTES: u64 = 1 << 20;

#[derive(Default)]
struct Allocations {
    frees: u64,
    /// What the latest allocation's pages have yet to cost.
    untouched_ns: u64,
}

impl Watcher for Allocations {
    fn step(&mut self, step: &Step<'_>, tally: &mut Tally) {
        let Step { command, lead, .. } = step;
        self.frees += u64::from(lead.follows_free);
        if step.follows_kernel && self.frees != 0 && lead.memory_ns != 0 {
            let first_use_ns = match command.is_blocking || command.is_pageable {
                true => 0,
                false => lead.call_ns.saturating_sub(USUAL_CALL_NS),
            };
            // A call that frees may wait for the device, and that time would not be saved.
            let cost_ns = lead.memory_ns.saturating_add(first_use_ns);
            let saving_ns = cost_ns.min(step.idle_ns - step.own_idle_ns);
            let Allocated { site, bytes } = lead.allocated;
            tally.case(site.0, SUBJECT).count(saving_ns, saving_ns, site).with_bytes(bytes);
            if step.device.kind == "CPU" && bytes >= LEAST_FRESH_BYTES {
                self.untouched_ns = (bytes / FRESH_BYTES_A_NANOSECOND).saturating_sub(cost_ns);
            }
        }
        let touch_ns = self.untouched_ns.min(step.exposed_ns / 4 * 3);
        if touch_ns != 0 {
            self.untouched_ns -= touch_ns;
            let case = &mut tally.case(lead.allocated.site.0, SUBJECT).case;
            [&mut case.saving_ns, &mut case.time_ns].into_iter().for_each(|ns| add(ns, touch_ns));
        }
    }

    fn finish(&mut self, tally: &mut Tally) {
        // A pool that grows frees little, and its allocations would be needed anyway.
        tally.retain(|_, case| case.count >= LEAST_REPEATS && self.frees >= case.count / 4);
    }
}

fn words(found: &Found<'_>, facts: &Facts<'_>) -> Option<[String; 2]> {
    let evidence = format!(
        "{} times, {} went into making, first using or freeing buffers of about {}",
        count(found.all.count),
        duration(found.all.mean_ns()),
        bytes(found.all.bytes / found.all.count)
    );
    let pool = facts.word("", ", or take them from a pool with `cudaMallocAsync`");
    Some([evidence, format!("allocate the buffers before the loop and reuse them{pool}")])
}
