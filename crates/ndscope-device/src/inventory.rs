//! Describes this machine's platforms and devices as plain data.

use opencl3::device::{CL_DEVICE_TYPE_ACCELERATOR, CL_DEVICE_TYPE_CPU, CL_DEVICE_TYPE_GPU};
use opencl3::error_codes::ClError;
use opencl3::types::cl_device_type;
use serde::{Deserialize, Serialize};

use crate::discovery;
use crate::error::{During, Error};

/// PoCL's [`Platform::name`].
pub const POCL: &str = "Portable Computing Language";

/// One OpenCL driver.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Platform {
    pub name: String,
    pub vendor: String,
    pub version: String,
    /// Empty when the driver is installed but finds no hardware.
    pub devices: Vec<Device>,
}

/// One OpenCL device and its limits.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Device {
    /// Counts from 0 over the devices of all platforms.
    pub index: usize,
    pub name: String,
    /// `GPU`, `CPU`, `accelerator` or `custom`.
    pub kind: String,
    pub version: String,
    pub driver_version: String,
    pub compute_units: u32,
    pub clock_mhz: u32,
    pub global_memory_bytes: u64,
    pub local_memory_bytes: u64,
    pub max_allocation_bytes: u64,
    pub max_group_size: u64,
    pub timer_resolution_ns: u64,
    pub images: bool,
    pub svm: bool,
    pub double_precision: bool,
    pub extensions: Vec<String>,
}

/// Lists every platform, in the loader's order, with its devices.
pub fn platforms() -> Result<Vec<Platform>, Error> {
    let text = |answer: Result<String, ClError>| answer.map(trimmed).during("clGetPlatformInfo");
    let mut indices = 0..;
    discovery::platforms()?
        .iter()
        .map(|platform| {
            let devices = discovery::devices_of(platform)?
                .iter()
                .zip(&mut indices)
                .map(|(device, index)| describe(device, index).during("clGetDeviceInfo"))
                .collect::<Result<_, _>>()?;
            Ok(Platform {
                name: text(platform.name())?,
                vendor: text(platform.vendor())?,
                version: text(platform.version())?,
                devices,
            })
        })
        .collect()
}

fn describe(device: &opencl3::device::Device, index: usize) -> Result<Device, ClError> {
    Ok(Device {
        index,
        name: trimmed(device.name()?),
        kind: kind_name(device.dev_type()?).to_owned(),
        version: trimmed(device.version()?),
        driver_version: trimmed(device.driver_version()?),
        compute_units: device.max_compute_units()?,
        clock_mhz: device.max_clock_frequency()?,
        global_memory_bytes: device.global_mem_size()?,
        local_memory_bytes: device.local_mem_size()?,
        max_allocation_bytes: device.max_mem_alloc_size()?,
        max_group_size: device.max_work_group_size()? as u64,
        timer_resolution_ns: device.profiling_timer_resolution()? as u64,
        images: device.image_support()?,
        // Drivers older than these two queries reject them, which also means "no".
        svm: device.svm_capabilities().is_ok_and(|bits| bits != 0),
        double_precision: device.double_fp_config().is_ok_and(|bits| bits != 0),
        extensions: device.extensions()?.split_whitespace().map(str::to_owned).collect(),
    })
}

/// The type is a bit set, and some drivers set several bits.
fn kind_name(bits: cl_device_type) -> &'static str {
    [
        (CL_DEVICE_TYPE_GPU, "GPU"),
        (CL_DEVICE_TYPE_CPU, "CPU"),
        (CL_DEVICE_TYPE_ACCELERATOR, "accelerator"),
    ]
    .into_iter()
    .find(|(bit, _)| bits & bit != 0)
    .map_or("custom", |(_, name)| name)
}

/// Some drivers pad their strings with spaces.
fn trimmed(text: String) -> String {
    text.trim().to_owned()
}

#[cfg(test)]
pub(crate) mod tests {
    use opencl3::device::{CL_DEVICE_TYPE_CUSTOM, CL_DEVICE_TYPE_DEFAULT};

    use super::*;

    /// Shared with the other modules' tests, which must not depend on the default device.
    pub(crate) fn pocl_device() -> Device {
        platforms()
            .unwrap()
            .into_iter()
            .filter(|platform| platform.name == POCL)
            .flat_map(|platform| platform.devices)
            .find(|device| device.kind == "CPU")
            .expect("these tests need PoCL")
    }

    #[test]
    fn pocl_is_described() {
        let device = pocl_device();
        assert!(device.version.starts_with("OpenCL "));
        assert!(device.compute_units > 0 && device.max_group_size > 0);
        assert!(device.max_allocation_bytes <= device.global_memory_bytes);
        assert!(device.double_precision);
        assert!(device.extensions.iter().any(|name| name == "cl_khr_fp64"));
    }

    #[test]
    fn indices_run_over_all_platforms() {
        let devices = platforms().unwrap().into_iter().flat_map(|p| p.devices);
        for (position, device) in devices.enumerate() {
            assert_eq!(device.index, position);
            let selected = discovery::select(Some(position)).unwrap();
            assert_eq!(selected.name().unwrap().trim(), device.name);
        }
    }

    #[test]
    fn the_default_bit_does_not_hide_the_kind() {
        assert_eq!(kind_name(CL_DEVICE_TYPE_DEFAULT | CL_DEVICE_TYPE_GPU), "GPU");
        assert_eq!(kind_name(CL_DEVICE_TYPE_CUSTOM), "custom");
    }
}
