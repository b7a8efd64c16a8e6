//! Keeps programs' sources, and each build's options, time, log and PTX.

use super::lifetimes;
use crate::opencl::call::Call;
use crate::opencl::driver::{Driver, Route, until_nul};
use crate::opencl::memory::Memory;
use crate::opencl::{describe, objects};
use crate::{sites, thread};
use ndscope_format::opencl::{constants as cl, number};
use ndscope_format::records::{self, ObjectKind, Topic};
use std::sync::{Arc, Mutex};

const MAX_OPTION_BYTES: usize = 64 << 10;
const NVIDIA_VENDOR_ID: u32 = 0x10de;

pub fn record_source(call: &Call<'_>, program: u64) {
    let &[_, count, strings, lengths, _] = call.arguments else { return };
    if call.function.number != number::clCreateProgramWithSource {
        return;
    }
    let (memory, count) = (call.memory(), count as u32 as usize);
    let mut lengths = memory.words(lengths, count).into_iter().flatten();
    let part = |string| match lengths.next() {
        None | Some(0) => memory.text(string, usize::MAX),
        Some(length) => Memory::CHECKED.bytes(string, length),
    };
    let parts: Vec<&[u8]> =
        memory.words(strings, count).into_iter().flatten().filter_map(part).collect();
    describe::text(call.driver, program, 0, Topic::Source, &parts.concat());
}

/// A build is recorded once its call has returned and its callback, if any, has run. A driver may
/// do the two in either order.
struct Build {
    route: &'static Route,
    function: u32,
    started: u64,
    site: u64,
    options: Vec<u8>,
    callback: usize,
    user_data: usize,
    progress: Mutex<Progress>,
}

#[derive(Clone, Copy, PartialEq)]
enum Progress {
    Running,
    CalledBack,
    /// The call has returned, and the callback is to record the build.
    Returned,
    Recorded,
}

impl Build {
    fn advance(&self, next: impl FnOnce(Progress) -> Progress) -> Progress {
        self.progress.lock().map_or(Progress::Recorded, |mut progress| {
            let next = next(*progress);
            std::mem::replace(&mut *progress, next)
        })
    }
}

pub fn before(call: &mut Call<'_>) {
    let thread = call.driver.thread;
    let argument = |name| call.argument(name).unwrap_or(0);
    let options = Memory::CHECKED.text(argument("options"), MAX_OPTION_BYTES);
    let build = Arc::new(Build {
        route: call.driver.route,
        function: call.function.number as u32,
        site: sites::here(thread),
        options: options.unwrap_or_default().to_vec(),
        callback: argument("pfn_notify"),
        user_data: argument("user_data"),
        progress: Mutex::new(Progress::Running),
        started: thread.process.file.clock.ticks(),
    });
    if let Some(at) = call.function.position("pfn_notify").filter(|_| build.callback != 0) {
        // Never freed: drivers differ on whether, and how often, they call back after an error.
        call.passed[at + 1] = Arc::into_raw(build.clone()) as usize;
        call.passed[at] = on_built as *const () as usize;
    }
    call.scratch.note = Arc::into_raw(build) as u64;
}

pub fn after(call: &Call<'_>) {
    let mut program = call.arguments[0];
    if call.function.number == number::clLinkProgram {
        program = call.returned;
        if program != 0 {
            lifetimes::created(call.driver, call.function, program, ObjectKind::Program, 0);
        }
    }
    if call.scratch.note == 0 {
        return;
    }
    // SAFETY: `before` left this pointer for us.
    let build = unsafe { Arc::from_raw(call.scratch.note as *const Build) };
    let may_go_on = build.callback != 0 && call.succeeded();
    let goes_on = |progress| may_go_on && progress == Progress::Running;
    let was =
        build.advance(|now| if goes_on(now) { Progress::Returned } else { Progress::Recorded });
    let compiler_ran = matches!(
        call.status,
        cl::CL_SUCCESS
            | cl::CL_BUILD_PROGRAM_FAILURE
            | cl::CL_COMPILE_PROGRAM_FAILURE
            | cl::CL_LINK_PROGRAM_FAILURE
            | cl::CL_INVALID_BUILD_OPTIONS
            | cl::CL_INVALID_COMPILER_OPTIONS
            | cl::CL_INVALID_LINKER_OPTIONS
    );
    if compiler_ran && !goes_on(was) {
        record(call.driver, &build, program, call.status);
    }
}

unsafe extern "C-unwind" fn on_built(program: usize, build: *const Build) {
    // SAFETY: the driver passes the pointer that `before` gave it, which is never freed.
    let build = unsafe { &*build };
    thread::with_current(|thread| {
        let was = build.advance(|now| match now {
            Progress::Running | Progress::CalledBack => Progress::CalledBack,
            Progress::Returned | Progress::Recorded => Progress::Recorded,
        });
        if was == Progress::Returned {
            record(Driver { route: build.route, thread }, build, program, cl::CL_SUCCESS);
        }
    });
    type Callback = unsafe extern "C-unwind" fn(usize, usize);
    // SAFETY: this is the callback that the program gave, with the arguments that it expects.
    unsafe { std::mem::transmute::<usize, Callback>(build.callback)(program, build.user_data) };
}

fn record(driver: Driver<'_>, build: &Build, program: usize, mut status: i32) {
    const CL_BUILD_ERROR: i32 = -2;
    let process = driver.thread.process;
    let ended = process.file.clock.ticks();
    driver.thread.writer().advance_to(ended);
    let mut id = 0;
    if program != 0 {
        id = objects::find_or_adopt(program, ObjectKind::Program).id();
        process.opencl.functions.forget(id);
        let devices: Vec<usize> =
            driver.ask(number::clGetProgramInfo, program).list(cl::CL_PROGRAM_DEVICES);
        for &device in &devices {
            let info = driver.ask(number::clGetProgramBuildInfo, program).about(device);
            // A call with a callback may succeed although its build fails.
            let failed = || info.value(cl::CL_PROGRAM_BUILD_STATUS) == Ok(CL_BUILD_ERROR);
            if status == cl::CL_SUCCESS && build.callback != 0 && failed() {
                status = cl::CL_BUILD_PROGRAM_FAILURE;
            }
            let log = info.text(cl::CL_PROGRAM_BUILD_LOG);
            describe::text(
                driver,
                id,
                describe::id_of_device(driver, device),
                Topic::BuildLog,
                &log,
            );
        }
        if status == cl::CL_SUCCESS {
            record_ptx(driver, program, id, &devices);
        }
    }
    driver.thread.append(&records::Build {
        program: id,
        function: build.function,
        ticks: ended.saturating_sub(build.started),
        status,
        site: build.site,
        options: &build.options,
    });
    process.file.note_time();
}

/// Only NVIDIA is asked: its binaries are PTX, and other drivers compile more to answer.
fn record_ptx(driver: Driver<'_>, program: usize, id: u64, devices: &[usize]) {
    let vendor =
        |&device| driver.ask(number::clGetDeviceInfo, device).value(cl::CL_DEVICE_VENDOR_ID);
    let platform_name = |&device| {
        let platform = driver.ask(number::clGetDeviceInfo, device).value(cl::CL_DEVICE_PLATFORM);
        platform.map(|platform| {
            driver.ask(number::clGetPlatformInfo, platform).text(cl::CL_PLATFORM_NAME)
        })
    };
    let is_nvidia = |device| {
        vendor(device) == Ok(NVIDIA_VENDOR_ID)
            && platform_name(device).is_ok_and(|name| name.starts_with(b"NVIDIA"))
    };
    if !devices.first().is_some_and(is_nvidia) {
        return;
    }
    let info = driver.ask(number::clGetProgramInfo, program);
    let binaries = info.buffers(cl::CL_PROGRAM_BINARIES, &info.list(cl::CL_PROGRAM_BINARY_SIZES));
    for (&device, binary) in devices.iter().zip(binaries.unwrap_or_default()) {
        let ptx = until_nul(binary);
        if ptx.windows(8).any(|word| word == b".version") {
            describe::text(driver, id, describe::id_of_device(driver, device), Topic::Ptx, &ptx);
        }
    }
}
