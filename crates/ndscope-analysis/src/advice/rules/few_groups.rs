//! A launch has fewer groups than the device has compute units, and nothing else fills the rest.

use super::{Basis, Facts, Found, LONG_KERNEL_NS, Rule, Step, Tally, unused_share};
use crate::Summary;
use ndscope_model::sizes::product;
use ndscope_model::text::counted;

pub const RULE: Rule = Rule {
    id: "too-few-groups",
    title: "too few groups to fill the device",
    basis: Basis::Estimate,
    least_count: 1,
    least_percent: 20,
    watcher: || Box::new(watch),
    words,
};

fn watch(step: &Step<'_>, tally: &mut Tally) -> Option<()> {
    let launch = step.command.launch.as_ref().filter(|_| step.duration_ns >= LONG_KERNEL_NS)?;
    // However the driver groups the work-items, it has no more groups than those.
    let items = || product(launch.global);
    let (groups, units) = (step.groups().map_or_else(items, |it| it.1), step.device.compute_units);
    if groups <= units / 2 && step.alone_ns >= step.duration_ns / 2 {
        let saving_ns = unused_share(step.alone_ns, groups, units);
        tally.count(step, saving_ns, step.duration_ns).with_detail(saving_ns, || {
            format!("runs as {} on {units} compute units", counted(groups, "group"))
        });
    }
    None
}

fn words(found: &Found<'_>, facts: &Facts<'_>) -> Option<[String; 2]> {
    // Unlike a GPU, a CPU runs the kernels of several processes at once.
    let Summary { kernels, devices, wall, .. } = facts.summary;
    let kernel_ns = crate::sum(kernels.iter().filter_map(|kernel| kernel.timing.total_ns));
    if devices.iter().all(|device| device.kind == "CPU") && kernel_ns / 4 > wall.device_ns / 3 {
        return None;
    }
    let (groups, queues) = (facts.word("groups", "blocks"), facts.word("queues", "streams"));
    let fix = format!(
        "split its work among more {groups}, give it larger batches, or run several launches on different {queues}"
    );
    Some([found.kernel_with_detail(facts), fix])
}
