//! Finds the loader, its platforms and their devices, in the order that gives a device its index.

use std::sync::Mutex;

use opencl3::device::{CL_DEVICE_TYPE_ALL, CL_DEVICE_TYPE_GPU, Device};
use opencl3::error_codes::{CL_DEVICE_NOT_FOUND, CL_PLATFORM_NOT_FOUND_KHR, ClError};
use opencl3::platform::{Platform, get_platforms};

use crate::error::{During, Error};

pub(crate) fn platforms() -> Result<Vec<Platform>, Error> {
    // `opencl3` would reduce a missing loader to a code and lose the linker's reason.
    if let Err(reason) = cl3::load_library() {
        return Err(Error::NoLoader(reason.to_string()));
    }
    match get_platforms() {
        Ok(platforms) if platforms.is_empty() => Err(Error::NoPlatform),
        Err(ClError(CL_PLATFORM_NOT_FOUND_KHR)) => Err(Error::NoPlatform),
        other => other.during("clGetPlatformIDs"),
    }
}

pub(crate) fn devices_of(platform: &Platform) -> Result<Vec<Device>, Error> {
    // While one thread's first call sets up PoCL's devices, it tells the others that there are none.
    static ASKING: Mutex<()> = Mutex::new(());
    let _alone = ASKING.lock();
    let ids = match platform.get_devices(CL_DEVICE_TYPE_ALL) {
        Err(ClError(CL_DEVICE_NOT_FOUND)) => Vec::new(),
        other => other.during("clGetDeviceIDs")?,
    };
    Ok(ids.into_iter().map(Device::new).collect())
}

/// The device with this index; without one, the first GPU, or else the first device.
pub(crate) fn select(index: Option<usize>) -> Result<Device, Error> {
    let mut first = None;
    let mut position = 0;
    // Later platforms are not asked, so a broken one cannot spoil the use of an earlier one.
    for platform in platforms()? {
        for device in devices_of(&platform)? {
            if index.map_or_else(|| is_gpu(&device), |index| index == position) {
                return Ok(device);
            }
            first.get_or_insert(device);
            position += 1;
        }
    }
    first.filter(|_| index.is_none()).ok_or(Error::NoDevice(index))
}

fn is_gpu(device: &Device) -> bool {
    device.dev_type().is_ok_and(|kind| kind & CL_DEVICE_TYPE_GPU != 0)
}
