//! CUDA's devices, through the driver alone, which is opened on first use.

use std::ffi::{CStr, CString, c_char};
use std::sync::LazyLock;

use libloading::Library;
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

// SAFETY: opening the driver runs only its own initialisers.
static DRIVER: LazyLock<Option<Library>> =
    LazyLock::new(|| unsafe { Library::new("libcuda.so.1") }.ok());

/// Calls the driver's function of that name, with arguments of these types.
macro_rules! call {
    ($name:ident($($argument:expr => $type:ty),*)) => {{
        type Function = unsafe extern "C" fn($($type),*) -> i32;
        let name = stringify!($name);
        let driver = DRIVER.as_ref().ok_or(Error::NoCudaDriver)?;
        // SAFETY: each use gives the types of `cuda.h`, and pointers that outlive the call.
        let status = unsafe { driver.get::<Function>(name.as_bytes()).map(|it| it($($argument),*)) };
        checked(driver, name, status.map_err(|_| Error::NoCudaDriver)?)
    }};
}

fn checked(driver: &Library, call: &'static str, code: i32) -> Result<(), Error> {
    if code == 0 {
        return Ok(());
    }
    let mut text = std::ptr::null();
    // SAFETY: the function has this type, and gives a constant string or leaves the pointer null.
    let name = unsafe {
        let error_name =
            driver.get::<unsafe extern "C" fn(i32, &mut *const c_char)>(b"cuGetErrorName");
        error_name.iter().for_each(|error_name| error_name(code, &mut text));
        (!text.is_null()).then(|| CStr::from_ptr(text).to_str().ok()).flatten()
    };
    Err(Error::Call { call, name: name.unwrap_or("an unknown error"), code })
}

/// Fails with [`Error::NoCudaDriver`] on a machine without one.
pub fn cuda_driver() -> Result<CudaDriver, Error> {
    let (mut version, mut count) = (0, 0);
    call!(cuDriverGetVersion(&mut version => &mut i32))?;
    match call!(cuInit(0 => u32)) {
        Err(Error::Call { code: CUDA_ERROR_NO_DEVICE, .. }) => {}
        started => started.and(call!(cuDeviceGetCount(&mut count => &mut u32)))?,
    }
    Ok(CudaDriver {
        release: format!("{}.{}", version / 1000, version % 1000 / 10),
        devices: (0..count as usize).map(describe).collect::<Result<_, _>>()?,
    })
}

fn device(ordinal: usize) -> Result<i32, Error> {
    let mut device = 0;
    call!(cuDeviceGet(&mut device => &mut i32, ordinal as i32 => i32))?;
    Ok(device)
}

/// `number` is a `CUdevice_attribute`.
fn attribute(device: i32, number: u32) -> Result<u32, Error> {
    let mut value = 0;
    call!(cuDeviceGetAttribute(&mut value => &mut u32, number => u32, device => i32))?;
    Ok(value)
}

fn describe(ordinal: usize) -> Result<CudaDevice, Error> {
    let (device, mut name, mut memory_bytes) = (device(ordinal)?, [0_u8; 256], 0);
    call!(cuDeviceGetName(name.as_mut_ptr() => *mut u8, 255 => i32, device => i32))?;
    call!(cuDeviceTotalMem_v2(&mut memory_bytes => &mut u64, device => i32))?;
    let attribute = |number| attribute(device, number);
    Ok(CudaDevice {
        ordinal,
        name: CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy().into(),
        compute_capability: format!("{}.{}", attribute(75)?, attribute(76)?),
        multiprocessors: attribute(16)?,
        clock_mhz: attribute(13)? / 1000,
        memory_bytes,
        threads_per_multiprocessor: attribute(39)?,
        registers_per_multiprocessor: attribute(82)?,
        shared_bytes_per_multiprocessor: attribute(81)?,
    })
}

/// The ordinal of the device that has this UUID or else, for drivers without them, this name.
pub(crate) fn twin_of(uuid: Option<[u8; 16]>, name: &str) -> Result<usize, Error> {
    let uuid_of = |ordinal| {
        let (device, mut uuid) = (device(ordinal)?, [0; 16]);
        call!(cuDeviceGetUuid_v2(&mut uuid => &mut [u8; 16], device => i32))?;
        Ok::<_, Error>(uuid)
    };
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
    let [mut context, mut module, mut kernel, mut memory] = [0; 4];
    let name = CString::new(PROBE_KERNEL).unwrap_or_default();
    call!(cuInit(0 => u32))?;
    let device = device(ordinal)?;
    call!(cuDevicePrimaryCtxRetain(&mut context => &mut usize, device => i32))?;
    call!(cuCtxSetCurrent(context => usize))?;
    call!(cuModuleLoadData(&mut module => &mut usize, PTX.as_ptr() => *const u8))?;
    call!(cuModuleGetFunction(&mut kernel => &mut usize, module => usize, name.as_ptr() => *const c_char))?;
    call!(cuMemAlloc_v2(&mut memory => &mut usize, 4 => usize))?;
    call!(cuMemcpyHtoD_v2(memory => usize, &0.0 => &f32, 4 => usize))?;
    for _ in 0..PROBE_LAUNCHES {
        call!(cuLaunchKernel(
            kernel => usize, 1 => u32, 1 => u32, 1 => u32, 1 => u32, 1 => u32, 1 => u32, 0 => u32,
            0 => usize, &&memory => &&usize, 0 => usize
        ))?;
    }
    let mut result = 0.0;
    call!(cuMemcpyDtoH_v2(&mut result => &mut f32, memory => usize, 4 => usize))?;
    match result == PROBE_LAUNCHES as f32 {
        true => Ok(()),
        false => Err(Error::WrongResult(format!("{result}, not {PROBE_LAUNCHES}"))),
    }
}
