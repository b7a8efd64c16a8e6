//! The smallest program that shows a device to work.

use crate::discovery;
use crate::error::Error;
use crate::workbench::Workbench;

/// The name of the kernel that [`probe`] launches.
pub const PROBE_KERNEL: &str = "ndscope_probe";
/// How often [`probe`] launches it.
pub const PROBE_LAUNCHES: u64 = 3;

const SOURCE: &str = include_str!("probe.cl");
const LENGTH: usize = 64;

/// Writes one buffer, launches [`PROBE_KERNEL`] on it [`PROBE_LAUNCHES`] times, reads it back and
/// checks it. Uses no profiling and no events, and releases everything.
pub fn probe(device_index: usize) -> Result<(), Error> {
    let bench = Workbench::open(discovery::select(Some(device_index))?)?;
    let kernel = bench.build_kernel(SOURCE, PROBE_KERNEL)?;
    let buffer = bench.buffer(LENGTH)?;

    let before: [f32; LENGTH] = std::array::from_fn(|index| index as f32);
    bench.write(&buffer, &before)?;
    for _ in 0..PROBE_LAUNCHES {
        // SAFETY: the kernel takes one buffer and touches one element a work-item.
        unsafe { bench.launch(&kernel, &[&buffer], [LENGTH], None) }?;
    }
    let mut after = [0.0; LENGTH];
    bench.read(&buffer, &mut after)?;

    for (index, (before, after)) in before.into_iter().zip(after).enumerate() {
        // Small whole numbers are exact in a float.
        let expected = before + PROBE_LAUNCHES as f32;
        if after != expected {
            return Err(Error::WrongResult(format!("element {index} is {after}, not {expected}")));
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::inventory::tests::pocl_device;

    #[test]
    fn pocl_passes() {
        probe(pocl_device().index).unwrap();
    }

    #[test]
    fn a_missing_device_is_named() {
        let error = probe(9999).unwrap_err();
        assert_eq!(error.to_string(), "there is no OpenCL device 9999");
    }
}
