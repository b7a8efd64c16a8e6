//! CUDA's devices, through the driver alone, which is opened on first use.

use std::ffi::{CString, c_char};

use ndscope_cupti::cuda;
use ndscope_cupti::driver::{self, attribute};
use ndscope_format::cuda::records::attribute as a;
use ndscope_model::Multiprocessor;
use serde::{Deserialize, Serialize};

use crate::error::Error;
use crate::probe::{PROBE_KERNEL, PROBE_LAUNCHES};

const PTX: &str = concat!(include_str!("probe.ptx"), "\0");
const CUDA_ERROR_NO_DEVICE: i32 = 100;

/// NVIDIA's driver.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct CudaDriver {
    /// The newest CUDA release that it supports, such as `13.0`.
    pub release: String,
    pub devices: Vec<CudaDevice>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct CudaDevice {
    /// As CUDA counts, after `CUDA_VISIBLE_DEVICES`.
    pub ordinal: usize,
    pub name: String,
    pub compute_capability: String,
    pub multiprocessors: u32,
    pub clock_mhz: u32,
    pub memory_bytes: u64,
    pub threads_per_multiprocessor: u32,
    pub registers_per_multiprocessor: u32,
    pub shared_bytes_per_multiprocessor: u32,
}

/// Fails with [`Error::NoCudaDriver`] on a machine without one.
pub fn cuda_driver() -> Result<CudaDriver, Error> {
    let (version, mut count) = (driver::version()?, 0);
    match cuda!(cuInit(0 => u32)) {
        Err(driver::Error::Failed { code: CUDA_ERROR_NO_DEVICE, .. }) => {}
        started => started.and(cuda!(cuDeviceGetCount(&mut count => &mut u32)))?,
    }
    Ok(CudaDriver {
        release: ndscope_format::cuda::driver_release(version),
        devices: (0..count as usize).map(describe).collect::<Result<_, _>>()?,
    })
}

fn device(ordinal: usize) -> Result<i32, Error> {
    let mut device = 0;
    cuda!(cuDeviceGet(&mut device => &mut i32, ordinal as i32 => i32))?;
    Ok(device)
}

/// Also initialises CUDA.
pub(crate) fn started_device(ordinal: usize) -> Result<i32, Error> {
    cuda!(cuInit(0 => u32))?;
    device(ordinal)
}

/// Makes the device's primary context this thread's, and gives that.
pub(crate) fn enter_context(ordinal: usize) -> Result<usize, Error> {
    let (device, mut context) = (started_device(ordinal)?, 0);
    cuda!(cuDevicePrimaryCtxRetain(&mut context => &mut usize, device => i32))?;
    cuda!(cuCtxSetCurrent(context => usize))?;
    Ok(context)
}

fn describe(ordinal: usize) -> Result<CudaDevice, Error> {
    let (device, mut memory_bytes) = (device(ordinal)?, 0);
    cuda!(cuDeviceTotalMem_v2(&mut memory_bytes => &mut u64, device => i32))?;
    let attribute = |number| attribute(device, number);
    Ok(CudaDevice {
        ordinal,
        name: driver::device_name(device)?,
        compute_capability: format!("{}.{}", attribute(75)?, attribute(76)?),
        multiprocessors: attribute(16)?,
        clock_mhz: attribute(13)? / 1000,
        memory_bytes,
        threads_per_multiprocessor: attribute(39)?,
        registers_per_multiprocessor: attribute(82)?,
        shared_bytes_per_multiprocessor: attribute(81)?,
    })
}

fn uuid_of(ordinal: usize) -> Result<[u8; 16], Error> {
    let (device, mut uuid) = (device(ordinal)?, [0; 16]);
    cuda!(cuDeviceGetUuid_v2(&mut uuid => &mut [u8; 16], device => i32))?;
    Ok(uuid)
}

pub(crate) fn device_with(uuid: [u8; 16]) -> Result<Option<i32>, Error> {
    let mut ordinals = 0..cuda_driver()?.devices.len();
    ordinals.find(|&it| uuid_of(it).is_ok_and(|its| its == uuid)).map(device).transpose()
}

/// The ordinal of the device that has this UUID or else, for drivers without them, this name.
pub(crate) fn twin_of(uuid: Option<[u8; 16]>, name: &str) -> Result<usize, Error> {
    let devices = cuda_driver()?.devices;
    let same = devices.iter().find(|it| uuid_of(it.ordinal).is_ok_and(|its| Some(its) == uuid));
    let found = same.or_else(|| devices.iter().find(|it| it.name == name));
    found.map(|it| it.ordinal).ok_or_else(|| Error::NoCudaTwin(name.to_owned()))
}

pub(crate) fn multiprocessor(ordinal: usize) -> Result<Multiprocessor, Error> {
    let device = device(ordinal)?;
    let get = |number| attribute(device, number);
    Ok(Multiprocessor {
        compute_capability: (get(a::COMPUTE_CAPABILITY_MAJOR)?, get(a::COMPUTE_CAPABILITY_MINOR)?),
        warp_size: get(a::WARP_SIZE)?,
        max_threads: get(a::MAX_THREADS_PER_MULTIPROCESSOR)?,
        max_groups: get(a::MAX_BLOCKS_PER_MULTIPROCESSOR)?,
        registers: get(a::MAX_REGISTERS_PER_MULTIPROCESSOR)?,
        shared_bytes: get(a::MAX_SHARED_MEMORY_PER_MULTIPROCESSOR)?,
        reserved_shared_bytes: get(a::RESERVED_SHARED_MEMORY_PER_BLOCK)?,
    })
}

/// As [`probe`](crate::probe), on a device of CUDA. What it creates is left to the process's end.
pub fn cuda_probe(ordinal: usize) -> Result<(), Error> {
    let [mut module, mut kernel, mut memory] = [0; 3];
    let name = CString::new(PROBE_KERNEL).unwrap_or_default();
    enter_context(ordinal)?;
    cuda!(cuModuleLoadData(&mut module => &mut usize, PTX.as_ptr() => *const u8))?;
    cuda!(cuModuleGetFunction(&mut kernel => &mut usize, module => usize, name.as_ptr() => *const c_char))?;
    cuda!(cuMemAlloc_v2(&mut memory => &mut usize, 4 => usize))?;
    cuda!(cuMemcpyHtoD_v2(memory => usize, &0.0 => &f32, 4 => usize))?;
    for _ in 0..PROBE_LAUNCHES {
        cuda!(cuLaunchKernel(
            kernel => usize, 1 => u32, 1 => u32, 1 => u32, 1 => u32, 1 => u32, 1 => u32, 0 => u32,
            0 => usize, &&memory => &&usize, 0 => usize
        ))?;
    }
    let mut result = 0.0;
    cuda!(cuMemcpyDtoH_v2(&mut result => &mut f32, memory => usize, 4 => usize))?;
    match result == PROBE_LAUNCHES as f32 {
        true => Ok(()),
        false => Err(Error::WrongResult(format!("{result}, not {PROBE_LAUNCHES}"))),
    }
}
