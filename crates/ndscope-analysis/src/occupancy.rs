//! How many groups of a kernel one compute unit of an NVIDIA GPU can hold at once, and what stops
//! it from holding more. This is the theoretical occupancy; a small grid achieves less.

use ndscope_model::{Multiprocessor, Resources};
use serde::Serialize;

/// Registers are given to a warp in multiples of this.
const REGISTER_UNIT: u64 = 256;
/// The sizes, in KiB, to which shared memory can be set from compute capability 7 on.
const CARVEOUTS_KIB: [u64; 11] = [0, 8, 16, 32, 64, 100, 132, 164, 196, 228, 328];

/// What one group of a launch takes.
#[derive(Clone, Copy, Debug)]
pub struct Needs {
    pub threads: u64,
    /// For each thread.
    pub registers: u32,
    pub shared_bytes: u64,
    pub carveout_percent: Option<u32>,
}

impl Needs {
    /// `None` if the kernel's registers or shared memory are not known.
    pub fn of(threads: u64, resources: &Resources, dynamic_shared_bytes: u64) -> Option<Self> {
        Some(Self {
            threads,
            registers: resources.registers?,
            shared_bytes: resources.local_memory_bytes?.saturating_add(dynamic_shared_bytes),
            carveout_percent: resources.carveout_percent,
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Occupancy {
    pub blocks_per_multiprocessor: u64,
    /// Resident warps, as a share of the most that there can be.
    pub fraction: f64,
    pub limiter: Limiter,
}

/// Where several give the same number of groups, the first of them is named.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Limiter {
    /// No further group's warps fit.
    Warps,
    /// The groups are so small that their number reaches its own limit.
    Blocks,
    Registers,
    SharedMemory,
}

/// `None` if the figures cannot be those of a launch on a real device.
pub fn occupancy(unit: &Multiprocessor, needs: Needs) -> Option<Occupancy> {
    let warp_size = u64::from(unit.warp_size);
    let max_warps = u64::from(unit.max_threads).checked_div(warp_size).filter(|&it| it != 0)?;
    let warps = Some(needs.threads.div_ceil(warp_size)).filter(|&it| it != 0)?;
    let (blocks, limiter) = [
        (max_warps / warps, Limiter::Warps),
        (unit.max_groups.into(), Limiter::Blocks),
        (warps_by_registers(unit, needs.registers) / warps, Limiter::Registers),
        (groups_by_shared_memory(unit, needs)?, Limiter::SharedMemory),
    ]
    .into_iter()
    .min()?;
    let fraction = (blocks * warps) as f64 / max_warps as f64;
    Some(Occupancy { blocks_per_multiprocessor: blocks, fraction, limiter })
}

/// Each scheduler has its own part of the registers, and a warp lies in one part.
fn warps_by_registers(unit: &Multiprocessor, registers: u32) -> u64 {
    let parts = if unit.compute_capability == (6, 0) { 2 } else { 4 };
    let each = (u64::from(registers) * u64::from(unit.warp_size)).next_multiple_of(REGISTER_UNIT);
    (u64::from(unit.registers) / parts).checked_div(each).map_or(u64::MAX, |warps| warps * parts)
}

fn groups_by_shared_memory(unit: &Multiprocessor, needs: Needs) -> Option<u64> {
    let (capability, all) = (unit.compute_capability, u64::from(unit.shared_bytes));
    let each = needs.shared_bytes.checked_add(unit.reserved_shared_bytes.into())?;
    let each = each.checked_next_multiple_of(if capability.0 >= 8 { 128 } else { 256 })?;
    let available = match needs.carveout_percent.filter(|_| capability.0 >= 7) {
        None => all,
        // The driver takes the next size that there is, and at least enough for one group.
        Some(percent) => {
            let least = if capability == (7, 5) { 32 << 10 } else { 0 };
            let wanted = (all * u64::from(percent) / 100).max(each).max(least);
            let sizes = CARVEOUTS_KIB.map(|kib| kib << 10);
            sizes.into_iter().find(|&size| size >= wanted).map_or(all, |size| size.min(all))
        }
    };
    Some(available.checked_div(each).unwrap_or(u64::MAX))
}

#[cfg(test)]
pub(crate) mod tests {
    use super::*;

    pub(crate) const HOPPER: Multiprocessor = Multiprocessor {
        compute_capability: (9, 0),
        warp_size: 32,
        max_threads: 2048,
        max_groups: 32,
        registers: 65_536,
        shared_bytes: 228 << 10,
        reserved_shared_bytes: 1024,
    };

    #[test]
    fn each_limiter_is_named() {
        for (threads, registers, shared_bytes, blocks, limiter) in [
            (256, 32, 0, 8, Limiter::Warps),
            (32, 16, 0, 32, Limiter::Blocks),
            (256, 128, 0, 2, Limiter::Registers),
            (128, 16, 48 << 10, 4, Limiter::SharedMemory),
        ] {
            let needs = Needs { threads, registers, shared_bytes, carveout_percent: None };
            let found = occupancy(&HOPPER, needs).unwrap();
            assert_eq!((found.blocks_per_multiprocessor, found.limiter), (blocks, limiter));
            assert_eq!(found.fraction, (blocks * threads) as f64 / 2048.0);
        }
    }

    #[test]
    fn figures_of_a_damaged_trace_give_none() {
        let needs =
            Needs { threads: 1, registers: u32::MAX, shared_bytes: 0, carveout_percent: None };
        assert_eq!(occupancy(&Multiprocessor::default(), needs), None);
        assert_eq!(occupancy(&HOPPER, Needs { threads: 0, ..needs }), None);
        assert_eq!(occupancy(&HOPPER, Needs { shared_bytes: u64::MAX, ..needs }), None);
    }
}
