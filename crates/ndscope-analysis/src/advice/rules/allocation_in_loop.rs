//! Memory is allocated and freed between commands, again and again, while the device idles.

use super::{Basis, Facts, Found, Rule, Step, Tally, Watcher};
use ndscope_model::text::{bytes, count, duration};
use ndscope_model::{Object, ObjectKind};
use rustc_hash::FxHashSet;

pub const RULE: Rule = Rule {
    id: "allocation-in-loop",
    title: "allocation inside a loop",
    basis: Basis::Estimate,
    least_count: LEAST_REPEATS,
    least_percent: 10,
    watcher: || Box::new(Allocations::default()),
    words,
};

const LEAST_REPEATS: u64 = 10;
/// OpenCL's drivers allocate at a buffer's first use, which makes that call slower than this.
const USUAL_CALL_NS: u64 = 30_000;

#[derive(Default)]
struct Allocations {
    live: FxHashSet<u64>,
    freed: u64,
    latest: Option<Object>,
}

impl Watcher for Allocations {
    fn created(&mut self, object: &Object) {
        if matches!(object.kind, ObjectKind::Mem | ObjectKind::Svm) && object.parent.is_none() {
            self.live.insert(object.id);
            self.latest = Some(*object);
        }
    }

    fn released(&mut self, id: u64) {
        self.freed += u64::from(self.live.remove(&id));
    }

    fn step(&mut self, step: &Step<'_>, tally: &mut Tally) {
        let (lead, is_in_loop) = (&step.lead, step.follows_kernel && self.freed != 0);
        if let Some(object) = self.latest.filter(|_| is_in_loop && lead.memory_ns != 0) {
            let first_use_ns = match step.command.is_blocking || step.command.is_pageable {
                true => 0,
                false => lead.call_ns.saturating_sub(USUAL_CALL_NS),
            };
            // A call that frees may wait for the device, and that time would not be saved.
            let cost_ns = lead.memory_ns.saturating_add(first_use_ns);
            let saving_ns = cost_ns.min(step.idle_ns - step.own_idle_ns);
            let case = tally.case(object.site.0, "an allocation");
            case.count(saving_ns, saving_ns, object.site).with_bytes(object.bytes.unwrap_or(0));
        }
    }

    fn finish(&mut self, tally: &mut Tally) {
        // A pool that grows frees little, and its allocations would be needed anyway.
        tally.retain(|case| case.count >= LEAST_REPEATS && self.freed >= case.count / 2);
    }
}

fn words(found: &Found<'_>, facts: &Facts<'_>) -> Option<[String; 2]> {
    let evidence = format!(
        "{} times, the device idled for {} while buffers of about {} were made or freed",
        count(found.all.count),
        duration(found.all.mean_ns()),
        bytes(found.all.bytes / found.all.count)
    );
    let pool = facts.word("", ", or take them from a pool with `cudaMallocAsync`");
    Some([evidence, format!("allocate the buffers before the loop and reuse them{pool}")])
}
