//! Registers, spills and the limits behind occupancy, for OpenCL on NVIDIA's GPUs.
//!
//! OpenCL has no query for these. NVIDIA's assembler writes them into the build log under
//! `-cl-nv-verbose`, but it does not run for a program that is in the driver's cache. So it is
//! given the program's PTX once more, with a comment that the cache has not seen. With the
//! program's options, that gives the figures of a first build from source.
//!
//! Two of the driver's own answers need care. `CL_KERNEL_LOCAL_MEM_SIZE` is a few bytes more than
//! the source declares, and those count towards occupancy. `CL_KERNEL_WORK_GROUP_SIZE` is 256
//! whatever the kernel; larger groups run if their registers fit.

pub mod bridge;
mod log;
mod ptx;

use std::hash::{BuildHasher, RandomState};
use std::ops::Range;
use std::path::Path;
use std::process::Command;

use ndscope_model::capsule::{Code, Recipe};
use ndscope_model::{Multiprocessor, Usages};
use opencl3::context::Context;
use opencl3::device::Device;
use opencl3::platform::Platform;

use crate::compile::Program;
use crate::error::{During, Error};
use crate::{cuda, discovery};

/// The driver cuts the assembler's log at 4 KiB, which is about a dozen kernels.
const SAFE_LOG_BYTES: usize = 4000;
const KERNELS_AT_ONCE: usize = 8;

/// Keeps what a process asks with [`usages`] out of the user's cache. Turning the cache off would
/// too, but then the driver takes 1.5 s longer to make a context.
pub fn with_cache_in<'a>(folder: &Path, command: &'a mut Command) -> &'a mut Command {
    command.env("CUDA_CACHE_PATH", folder).env_remove("CUDA_CACHE_DISABLE")
}

/// As [`with_cache_in`], and slower, for a caller that has no folder.
pub fn without_cache(command: &mut Command) -> &mut Command {
    command.env("CUDA_CACHE_DISABLE", "1")
}

/// Whether NVIDIA's own driver runs the device. PoCL can run the same hardware.
pub fn is_nvidia(device: &Device) -> bool {
    device.platform().is_ok_and(|platform| is_nvidias(&Platform::new(platform)))
}

/// `None` on other drivers than NVIDIA's.
pub(crate) fn compute_capability(device: &Device) -> Option<(u32, u32)> {
    let asked =
        || device.compute_capability_major_nv().ok().zip(device.compute_capability_minor_nv().ok());
    is_nvidia(device).then(asked)?
}

fn is_nvidias(platform: &Platform) -> bool {
    platform.name().is_ok_and(|name| name.starts_with("NVIDIA"))
}

/// A context on one of NVIDIA's devices, for a caller that has none.
pub struct Gpu(Context);

impl Gpu {
    /// `None` if this machine has no such device. No other driver is asked for its devices.
    pub fn find(name: &str, driver_version: &str) -> Result<Option<Self>, Error> {
        let platforms = match discovery::platforms() {
            Err(Error::NoLoader(_) | Error::NoPlatform) => return Ok(None),
            platforms => platforms?,
        };
        let is_same = |device: &&Device| {
            device.name().is_ok_and(|it| it.trim() == name)
                && device.driver_version().is_ok_and(|it| it.trim() == driver_version)
        };
        let lists = platforms.into_iter().filter(is_nvidias).map(|it| discovery::devices_of(&it));
        let devices = lists.collect::<Result<Vec<_>, _>>()?.concat();
        // Another program may have one of them to itself.
        let mut found = Ok(None);
        for device in devices.iter().filter(is_same) {
            found = Context::from_device(device).during("clCreateContext").map(Self).map(Some);
            if found.is_ok() {
                break;
            }
        }
        found
    }

    /// As [`usages`].
    pub fn usages(&self, ptx: &[u8], options: &str) -> Result<Usages, Error> {
        usages(&self.0, ptx, options)
    }

    /// As [`multiprocessor`].
    pub fn multiprocessor(&self) -> Result<Multiprocessor, Error> {
        multiprocessor(&Device::new(self.0.default_device()))
    }
}

/// The registers, spills and stack of each kernel of a program, on the context's first device.
///
/// `ptx` is the program's `CL_PROGRAM_BINARIES`. `options` are those of its build or, if it was
/// linked, of the link: the assembler reads some, such as `-cl-nv-maxrregcount`.
pub fn usages(context: &Context, ptx: &[u8], options: &str) -> Result<Usages, Error> {
    let ptx = ptx.split(|&byte| byte == 0).next().unwrap_or_default();
    let entries = ptx::entries(ptx);
    let batch = |start: usize| start..entries.len().min(start + KERNELS_AT_ONCE);
    let mut batches: Vec<_> = (0..entries.len()).step_by(KERNELS_AT_ONCE).map(batch).collect();
    let mut usages = Usages::new();
    while let Some(Range { start, end }) = batches.pop() {
        let log = match verbose_log(context, ptx::keeping(ptx, &entries, start..end), options) {
            Err(_) if end - start < entries.len() => return first_few(context, ptx, options),
            log => log?,
        };
        if log.len() > SAFE_LOG_BYTES && end - start > 1 {
            batches.extend([start..start.midpoint(end), start.midpoint(end)..end]);
        } else {
            usages.extend(log::usages(&log).ok_or(Error::NoUsages)?);
        }
    }
    Ok(usages)
}

/// For PTX that does not assemble in parts: the kernels that are whole in the log of all.
fn first_few(context: &Context, ptx: &[u8], options: &str) -> Result<Usages, Error> {
    let log = verbose_log(context, ptx.to_vec(), options)?;
    let cut = log.rfind(log::NEXT_KERNEL).filter(|_| log.len() > SAFE_LOG_BYTES);
    log::usages(&log[..cut.unwrap_or(log.len())]).ok_or(Error::NoUsages)
}

fn verbose_log(context: &Context, mut ptx: Vec<u8>, options: &str) -> Result<String, Error> {
    ptx.extend(format!("\n// {:016x}\n", RandomState::new().hash_one(())).as_bytes());
    let recipe = Recipe { code: Code::Binary(ptx), options: format!("{options} -cl-nv-verbose") };
    Ok(Program::build(context, &recipe)?.log().to_owned())
}

/// The limits of one of the device's compute units, which only CUDA's side of the driver tells.
pub fn multiprocessor(device: &Device) -> Result<Multiprocessor, Error> {
    let name = device.name().during("clGetDeviceInfo")?;
    cuda::multiprocessor(cuda::twin_of(device.uuid_khr().ok(), name.trim())?)
}
