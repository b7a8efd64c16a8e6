//! Registers that NVIDIA's compiler could have told, and has not.

use super::{Facts, MAX_NAMES, some_of};
use ndscope_model::NoRegisters;
use ndscope_model::text::printable;
use std::collections::BTreeMap;

pub fn missing(facts: &Facts<'_>) -> Option<String> {
    let mut by_reason = BTreeMap::<&str, Vec<&str>>::new();
    for kernel in &facts.summary.kernels {
        if let Some(NoRegisters::Missing(why)) = &kernel.no_registers {
            by_reason.entry(why).or_default().push(&kernel.short_name);
        }
    }
    let lines = |(why, kernels): (&str, Vec<&str>)| {
        let why: Vec<_> = why.splitn(2, '\n').map(printable).collect();
        let kernels = some_of(kernels, ", ")?;
        Some(format!("the registers and occupancy of {kernels} are unknown\n{}", why.join("\n")))
    };
    by_reason.into_iter().take(MAX_NAMES).filter_map(lines).reduce(|all, next| all + "\n" + &next)
}
