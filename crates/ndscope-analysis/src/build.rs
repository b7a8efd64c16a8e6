//! What `ndscope build` says of a program on each device.

use crate::occupancy::{Needs, Occupancy, occupancy};
use ndscope_model::capsule::{BuiltKernel, Diagnostic};
use ndscope_model::sizes::product;
use ndscope_model::text::{bytes, count};
use ndscope_model::{Multiprocessor, Spills};
use serde::Serialize;
use std::collections::BTreeMap;

/// The group for occupancy, where neither the user nor the kernel gives one.
const USUAL_GROUP: u64 = 256;
const REFUSED: &str = "the driver refuses the question";

#[derive(Debug, Serialize)]
pub struct DeviceBuild {
    pub index: usize,
    pub name: String,
    pub platform: String,
    pub status: Status,
    /// Why the compiler came to no verdict.
    pub problem: Option<String>,
    pub diagnostics: Vec<Diagnostic>,
    pub log: String,
    pub kernels: Vec<Figures>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    Built,
    /// The compiler found errors.
    Failed,
    Crashed,
    Hung,
    /// The device cannot be used, or does not take this binary or SPIR-V.
    Refused,
}

#[derive(Debug, PartialEq, Serialize)]
pub struct Figures {
    pub name: String,
    pub registers: Option<u32>,
    pub spills: Option<Spills>,
    /// What the kernel declares, without its `__local` arguments.
    pub local_memory_bytes: Option<u64>,
    pub private_memory_bytes: Option<u64>,
    pub max_group_size: Option<u64>,
    /// `CL_KERNEL_WORK_GROUP_SIZE`, which NVIDIA's driver gives too low.
    pub driver_max_group_size: Option<u64>,
    pub group_multiple: Option<u64>,
    pub required_group: Option<[u64; 3]>,
    /// The one that `occupancy` is for.
    pub group: Option<[u64; 3]>,
    pub occupancy: Option<Occupancy>,
    /// The reason for each figure that is `None`, by its key.
    pub unknown: BTreeMap<&'static str, String>,
}

/// What is known of the device, or why it is not.
pub struct Setting {
    pub max_group_size: u64,
    /// Why a kernel has no `usage`.
    pub no_usage: String,
    pub unit: Result<Multiprocessor, String>,
    /// Why the driver's figure for private memory means nothing.
    pub no_private: Option<String>,
}

/// How a kernel would be launched.
#[derive(Clone, Copy, Default)]
pub struct Intent {
    pub group: Option<[u64; 3]>,
    /// Of its `__local` arguments.
    pub local_bytes: u64,
}

impl Figures {
    pub fn new(kernel: BuiltKernel, setting: &Setting, intent: Intent) -> Self {
        let BuiltKernel { name, required_group, usage, local_bytes, .. } = kernel;
        let mut unknown = BTreeMap::new();
        let known = match (usage, local_bytes, &setting.unit) {
            (None, _, _) => Err(setting.no_usage.clone()),
            (_, None, _) => Err("it depends on the local memory".into()),
            (_, _, Err(why)) => Err(why.clone()),
            (Some(usage), Some(bytes), Ok(unit)) => Ok((usage.registers, bytes, unit)),
        };
        let fitting = |threads, more: u64| {
            let &(registers, bytes, unit) = known.as_ref().ok()?;
            let shared_bytes = bytes.saturating_add(more);
            let needs = Needs { threads, registers, shared_bytes, carveout_percent: None };
            occupancy(unit, needs).filter(|it| it.blocks_per_multiprocessor != 0)
        };
        let by_registers = (1..=setting.max_group_size).rev().find(|&it| fitting(it, 0).is_some());
        let possible = by_registers.or(kernel.max_group_size);
        let largest = match (required_group.map(product), possible) {
            (Some(required), Some(possible)) => Some(required.min(possible)),
            (required, possible) => required.or(possible),
        };
        let usual = [largest.unwrap_or(USUAL_GROUP).min(USUAL_GROUP), 1, 1];
        let group = required_group.or(intent.group).unwrap_or(usual);
        let threads = product(group);
        let occupancy = match (&known, largest.filter(|&largest| largest < threads)) {
            (Err(why), _) => Err(why.clone()),
            (_, Some(largest)) => Err(format!(
                "its groups cannot have {} work-items, only {}",
                count(threads),
                count(largest)
            )),
            (Ok((_, declared, _)), None) => fitting(threads, intent.local_bytes).ok_or_else(|| {
                let needed = bytes(declared.saturating_add(intent.local_bytes));
                format!("a compute unit has no room for {needed} of local memory")
            }),
        };
        let private = match (usage, &setting.no_private) {
            (Some(usage), _) => Ok(usage.stack_bytes),
            (None, Some(why)) => Err(why.clone()),
            (None, None) => kernel.private_bytes.ok_or(REFUSED.into()),
        };
        let reasons = [
            ("registers", usage.is_none().then(|| setting.no_usage.clone())),
            ("spills", usage.is_none().then(|| setting.no_usage.clone())),
            ("local_memory_bytes", local_bytes.is_none().then(|| REFUSED.into())),
            ("private_memory_bytes", private.clone().err()),
            ("max_group_size", largest.is_none().then(|| REFUSED.into())),
            ("occupancy", occupancy.clone().err()),
        ];
        unknown.extend(reasons.into_iter().filter_map(|(key, why)| Some((key, why?))));
        Self {
            name,
            registers: usage.map(|it| it.registers),
            spills: usage.map(|it| it.spills),
            local_memory_bytes: local_bytes,
            private_memory_bytes: private.ok(),
            max_group_size: largest,
            driver_max_group_size: kernel.max_group_size,
            group_multiple: kernel.group_multiple,
            required_group,
            group: known.is_ok().then_some(group),
            occupancy: occupancy.ok(),
            unknown,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::occupancy::Limiter;
    use crate::occupancy::tests::HOPPER;
    use ndscope_model::Usage;

    fn figures(registers: u32, group: Option<u64>, local_bytes: u64) -> Figures {
        let kernel = BuiltKernel {
            max_group_size: Some(256),
            local_bytes: Some(1),
            usage: Some(Usage { registers, ..Usage::default() }),
            ..BuiltKernel::default()
        };
        let setting = Setting {
            max_group_size: 1024,
            no_usage: "".into(),
            unit: Ok(HOPPER),
            no_private: None,
        };
        Figures::new(kernel, &setting, Intent { group: group.map(|it| [it, 1, 1]), local_bytes })
    }

    #[test]
    fn the_largest_group_follows_from_the_registers() {
        let largest = [32, 96, 255].map(|registers| figures(registers, None, 0).max_group_size);
        assert_eq!(largest, [1024, 640, 256].map(Some));
        let heavy = figures(128, None, 0);
        assert_eq!(
            heavy.occupancy.map(|it| (it.fraction, it.limiter)),
            Some((0.25, Limiter::Registers))
        );
        assert!(heavy.unknown.is_empty());
    }

    #[test]
    fn a_group_that_cannot_run_has_no_occupancy_and_says_why() {
        assert!(figures(128, Some(1024), 0).unknown["occupancy"].ends_with("only 512"));
        assert!(figures(32, Some(64), 1 << 20).unknown["occupancy"].contains("1.00 MiB"));
    }
}
