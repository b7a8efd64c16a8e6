//! A kernel has groups to spare, but so few fit on a compute unit that latency may go unhidden.

use super::{Basis, Facts, Found, LONG_KERNEL_NS, Rule, Step, Tally};
use crate::{Limiter, Needs, occupancy};
use ndscope_model::text::bytes;

pub const RULE: Rule = Rule {
    id: "low-occupancy",
    title: "low occupancy",
    basis: Basis::UpperBound,
    least_count: 1,
    least_percent: 10,
    watcher: || Box::new(watch),
    words,
};

const LOW: f64 = 0.25;
/// These libraries trade occupancy for registers on purpose, and their users cannot change it.
const TUNED: [&str; 13] = [
    "cutlass",
    "cublas",
    "cudnn",
    "cufft",
    "cusolver",
    "nvjet",
    "xmma",
    "gemm",
    "flash",
    "fmha",
    "nccl",
    "magma",
    "triton_tem",
];

fn watch(step: &Step<'_>, tally: &mut Tally) -> Option<()> {
    let launch = step.command.launch.as_ref().filter(|_| step.duration_ns >= LONG_KERNEL_NS)?;
    let (unit, resources) =
        (step.device.multiprocessor?, launch.function.resources_on(step.command.device)?);
    let (threads, groups) = step.groups()?;
    let needs = Needs::of(threads, resources, launch.dynamic_local_bytes)?;
    let found = occupancy(&unit, needs)?;
    let resident = found.blocks_per_multiprocessor.saturating_mul(step.device.compute_units);
    let is_tuned = || TUNED.iter().any(|word| launch.function.name.contains(word));
    if found.fraction <= LOW && groups > resident && !is_tuned() {
        // If its time is all latency, it falls with the number of warps that wait together.
        let saving_ns = (step.exposed_ns as f64 * (1.0 - found.fraction)) as u64;
        tally.count(step, saving_ns, step.duration_ns).with_detail(saving_ns, || {
            let [thread, shared, block] = match step.device.platform.as_str() {
                "CUDA" => ["thread", "shared", "block"],
                _ => ["work-item", "local", "group"],
            };
            let limiter = match found.limiter {
                Limiter::Registers => format!("{} registers a {thread}", needs.registers),
                Limiter::SharedMemory => {
                    format!("{} of {shared} memory a {block}", bytes(needs.shared_bytes))
                }
                Limiter::Blocks | Limiter::Warps => format!("its {block} size of {threads}"),
            };
            format!("reaches {:.0}% occupancy, limited by {limiter}", 100.0 * found.fraction)
        });
    }
    None
}

fn words(found: &Found<'_>, facts: &Facts<'_>) -> Option<[String; 2]> {
    let kernel = facts.summary.kernel(found.subject)?;
    let mut occupancies = kernel.configurations.iter().filter_map(|it| it.occupancy);
    let fix = match occupancies.find(|it| it.fraction <= LOW)?.limiter {
        Limiter::Registers => facts.word(
            "use fewer registers: unroll less, give a work-item less to do, or split the kernel",
            "use fewer registers: set `__launch_bounds__`, unroll less, or split the kernel",
        ),
        Limiter::SharedMemory => facts.word(
            "use less local memory for each work-item: smaller tiles, or larger groups",
            "use less shared memory for each thread: smaller tiles, or more threads a block",
        ),
        Limiter::Blocks | Limiter::Warps => {
            facts.word("use groups of 128 or 256 work-items", "use blocks of 128 or 256 threads")
        }
    };
    Some([found.kernel_with_detail(facts), fix.into()])
}
