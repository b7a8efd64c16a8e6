//! Registers, spills and the limits behind occupancy, for OpenCL on NVIDIA's GPUs.
//!
//! OpenCL has no query for these. NVIDIA's assembler writes them into the build log under
//! `-cl-nv-verbose`, but it does not run for a program that is in the driver's cache. So a process
//! that was started [`without_cache`] gives it the program's PTX once more. With the program's
//! options, that gives the figures of a first build from source.
//!
//! Two of the driver's own answers need care. `CL_KERNEL_LOCAL_MEM_SIZE` is a few bytes more than
//! the source declares, and those count towards occupancy. `CL_KERNEL_WORK_GROUP_SIZE` is 256
//! whatever the kernel; larger groups run if their registers fit.

mod log;

use std::process::Command;

use ndscope_model::capsule::{Code, Recipe};
use ndscope_model::{Multiprocessor, Usages};
use opencl3::context::Context;
use opencl3::device::Device;
use opencl3::platform::Platform;

use crate::compile::Program;
use crate::error::{During, Error};
use crate::{cuda, discovery};

/// Prepares a process that is to call [`usages`]. The driver reads this only as it starts. Other
/// drivers ignore it.
pub fn without_cache(command: &mut Command) -> &mut Command {
    command.env("CUDA_CACHE_DISABLE", "1")
}

/// Whether NVIDIA's own driver runs the device. PoCL can run the same hardware.
pub fn is_nvidia(device: &Device) -> bool {
    device.platform().is_ok_and(|platform| is_nvidias(&Platform::new(platform)))
}

fn is_nvidias(platform: &Platform) -> bool {
    platform.name().is_ok_and(|name| name.starts_with("NVIDIA"))
}

/// The devices of NVIDIA's driver. No other driver is asked for its own.
pub fn devices() -> Result<Vec<Device>, Error> {
    let platforms = discovery::platforms()?.into_iter().filter(is_nvidias);
    let lists: Result<Vec<_>, _> = platforms.map(|it| discovery::devices_of(&it)).collect();
    Ok(lists?.concat())
}

/// The registers, spills and stack of each kernel of a program, on the context's first device.
///
/// `ptx` is the program's `CL_PROGRAM_BINARIES`. `options` are those of its build or, if it was
/// linked, of the link: the assembler reads some, such as `-cl-nv-maxrregcount`.
/// Fails with [`Error::NoUsages`] if the process was not started [`without_cache`] and the driver
/// has seen the question before.
pub fn usages(context: &Context, ptx: &[u8], options: &str) -> Result<Usages, Error> {
    let text = ptx.split(|&byte| byte == 0).next().unwrap_or_default();
    let recipe =
        Recipe { code: Code::Binary(text.to_vec()), options: format!("{options} -cl-nv-verbose") };
    log::usages(Program::build(context, &recipe)?.log()).ok_or(Error::NoUsages)
}

/// The limits of one of the device's compute units, which only CUDA's side of the driver tells.
pub fn multiprocessor(device: &Device) -> Result<Multiprocessor, Error> {
    let name = device.name().during("clGetDeviceInfo")?;
    cuda::multiprocessor(cuda::twin_of(device.uuid_khr().ok(), name.trim())?)
}
