//! The kernels run on a CPU, on a machine whose GPU the program does not use.

use super::{Basis, Facts, Found, Rule, Step, Tally};
use ndscope_model::text::duration;

pub const RULE: Rule = Rule {
    id: "cpu-device-used",
    title: "the kernels run on the CPU, not the GPU",
    basis: Basis::UpperBound,
    least_count: 1,
    least_percent: 20,
    watcher: || Box::new(watch),
    words,
};

fn watch(step: &Step<'_>, tally: &mut Tally) -> Option<()> {
    if step.command.launch.is_some() && step.device.kind == "CPU" {
        tally.count(step, step.exposed_ns, step.duration_ns);
    }
    None
}

fn words(found: &Found<'_>, facts: &Facts<'_>) -> Option<[String; 2]> {
    let devices = &facts.summary.devices;
    let cpu = devices.first().filter(|_| devices.iter().all(|device| device.kind == "CPU"))?;
    let gpu = facts.summary.machine.as_ref()?.gpus.first()?;
    let fix = "ask every platform for `CL_DEVICE_TYPE_GPU`; if `ndscope devices` lists none, install its OpenCL driver";
    let evidence = format!(
        "{} ran for {} on {}, and this machine has {gpu}",
        found.kernels(facts),
        duration(found.all.time_ns),
        cpu.name
    );
    Some([evidence, fix.into()])
}
