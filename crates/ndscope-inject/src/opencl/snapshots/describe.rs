//! What a capsule needs to know of a launch besides its memory.

use super::arguments::Layout;
use super::ledger;
use super::ledger::Kernel;
use crate::opencl::call::Call;
use crate::opencl::memory::Memory;
use ndscope_format::capture::{self, Bytes};
use ndscope_format::opencl::{constants as cl, number};
use std::os::unix::ffi::OsStringExt;
use std::sync::Arc;

/// The global size, the group's size and the offset. `None` if the driver will refuse them.
pub fn sizes(call: &Call<'_>) -> Option<[Vec<u64>; 3]> {
    let &[_, _, dimensions, offset, global, local, _, _, _] = call.arguments else {
        return Some([vec![1], vec![1], vec![]]);
    };
    let dimensions = Some(dimensions as u32 as usize).filter(|it| (1..=3).contains(it))?;
    let list = |address| match address {
        0 => Some(Vec::new()),
        _ => Some(Memory::CHECKED.words(address, dimensions)?.map(|it| it as u64).collect()),
    };
    Some([list(global)?, list(local)?, list(offset)?])
}

pub fn executable() -> Bytes {
    std::env::current_exe().unwrap_or_default().into_os_string().into_vec().into()
}

pub fn command_line() -> Vec<Bytes> {
    let words = std::fs::read("/proc/self/cmdline").unwrap_or_default();
    words.split(|&byte| byte == 0).map(Bytes::from).collect()
}

pub fn describe(
    call: &Call<'_>,
    kernel: &Kernel,
    layout: Layout,
    sizes: [Vec<u64>; 3],
    number: u64,
) -> capture::Launch {
    let (driver, [global, local, offset]) = (call.driver, sizes);
    let of = |function, object, name| driver.ask(function, object).value(name).unwrap_or(0_usize);
    let device = of(number::clGetCommandQueueInfo, call.arguments[0], cl::CL_QUEUE_DEVICE);
    let program = of(number::clGetKernelInfo, call.arguments[1], cl::CL_KERNEL_PROGRAM);
    let platform = of(number::clGetDeviceInfo, device, cl::CL_DEVICE_PLATFORM);
    let text = |function, object, name| driver.ask(function, object).text(name).into();
    let build = driver.ask(number::clGetProgramBuildInfo, program).about(device);
    let (program, svm, has_device_queue) = {
        let ledger = ledger(driver);
        let svm = ledger.memories.svm.values().flat_map(|it| [it.start as u64, it.end as u64]);
        (ledger.programs.on(program, device), svm.collect(), ledger.has_device_queue)
    };
    capture::Launch {
        kernel: (*kernel.name).into(),
        command: call.scratch.command,
        number,
        identity: kernel.distinct.as_ref().map_or(0, |it| it.1.identity),
        pid: std::process::id(),
        executable: executable(),
        command_line: command_line(),
        device: text(number::clGetDeviceInfo, device, cl::CL_DEVICE_NAME),
        platform: text(number::clGetPlatformInfo, platform, cl::CL_PLATFORM_NAME),
        driver_version: text(number::clGetDeviceInfo, device, cl::CL_DRIVER_VERSION),
        global,
        local,
        offset,
        program: Arc::unwrap_or_clone(program),
        variable_bytes: build.value(cl::CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE).unwrap_or(0),
        arguments: layout.arguments,
        regions: layout.regions,
        svm,
        declares_pointers: kernel.declares_pointers,
        has_device_queue,
    }
}
