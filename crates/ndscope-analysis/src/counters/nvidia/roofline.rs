//! A launch's place on the roofline, from what the hardware did.

use super::set;
use ndscope_model::counters::{Counted, Roofline};
use ndscope_model::kernel::Peaks;

/// Below this share of its peak, arithmetic may be only the compiler's way to set a register.
const LEAST_SHARE: f64 = 0.002;

/// `None` for a launch with no floating-point work to speak of.
pub fn roofline(launch: &Counted) -> Option<Roofline> {
    let plain = set::ARITHMETIC.into_iter().filter_map(|(name, letter, lanes)| {
        let [added, multiplied, fused, most] = set::arithmetic(letter).map(|it| launch.value(&it));
        Some((name, lanes * (added? + multiplied? + 2.0 * fused?), lanes * 2.0 * most?))
    });
    // The tensor cores' own peaks are those for sparse matrices. Their busy time gives the right one.
    let tensor: f64 = set::tensor_operations().filter_map(|it| launch.value(&it)).sum();
    let tensor = launch.value(set::TENSOR).map(|busy| ("tensor", tensor, tensor * 100.0 / busy));
    let kinds = plain.chain(tensor).filter(|(_, done, most)| done / most >= LEAST_SHARE);
    // Tensor cores that are used at all do the most work, and half is what sets registers.
    let rank = |(name, done, most): &(&str, f64, f64)| {
        (*name == "tensor", done / most / if *name == "half" { 4.0 } else { 1.0 })
    };
    let (arithmetic, operations, most) =
        kinds.reduce(|best, it| if rank(&it) > rank(&best) { it } else { best })?;
    let duration_ns = launch.value(set::DURATION).filter(|&it| it > 0.0)?;
    let peaks = Peaks {
        bytes_per_second: launch.value(set::DRAM_PEAK_BYTES)? * 1e9 / duration_ns,
        operations_per_second: most * 1e9 / duration_ns,
    };
    Some(Roofline {
        arithmetic: arithmetic.into(),
        operations,
        bytes: launch.value(set::DRAM_BYTES)?,
        duration_ns,
        peaks,
    })
}
