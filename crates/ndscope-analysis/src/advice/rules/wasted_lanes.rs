//! A group's size is no multiple of the work-items that run in step, so some lanes stay empty.

use super::{Basis, Facts, Found, LONG_KERNEL_NS, Rule, Step, Tally, unused_share};

pub const RULE: Rule = Rule {
    id: "wasted-lanes",
    title: "the group size wastes lanes",
    basis: Basis::UpperBound,
    least_count: 1,
    least_percent: 10,
    watcher: || Box::new(watch),
    words,
};

/// Drivers for CPUs prefer larger multiples than their vector units have lanes.
const MOST_LANES_OF_CPU: u64 = 8;

fn watch(step: &Step<'_>, tally: &mut Tally) -> Option<()> {
    let launch = step.command.launch.as_ref().filter(|_| step.duration_ns >= LONG_KERNEL_NS)?;
    let (size, groups) = step.groups()?;
    let preferred = || launch.function.resources_on(step.command.device)?.lanes;
    let mut lanes =
        step.device.multiprocessor.map(|unit| unit.warp_size.into()).or_else(preferred)?;
    if step.device.kind == "CPU" {
        lanes = lanes.min(MOST_LANES_OF_CPU);
    }
    let taken = size.checked_next_multiple_of(lanes)?;
    // With so few groups, larger ones would only leave compute units empty instead.
    if taken != size && groups > step.device.compute_units {
        let saving_ns = unused_share(step.exposed_ns, size, taken);
        tally.count(step, saving_ns, step.duration_ns).with_detail(saving_ns, || {
            format!("runs in groups of {size}, which use {size} of {taken} lanes")
        });
    }
    None
}

fn words(found: &Found<'_>, facts: &Facts<'_>) -> Option<[String; 2]> {
    let fix = facts.word(
        "make the local size a multiple of 64, or pass NULL to let the driver choose",
        "make the block size a multiple of 32, such as 128 or 256",
    );
    Some([found.kernel_with_detail(facts), fix.into()])
}
