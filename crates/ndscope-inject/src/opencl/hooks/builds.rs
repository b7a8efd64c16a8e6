//! Keeps programs' sources, and each build's options, time, log and PTX.

use crate::ids;
use crate::opencl::call::Call;
use crate::opencl::driver::{Driver, Route, until_nul};
use crate::opencl::memory::Memory;
use crate::opencl::{describe, objects};
use crate::thread::{self, Thread};
use crate::{checkers, linux, sites};
use ndscope_format::layout;
use ndscope_format::opencl::{compiler_ran, constants as cl, number};
use ndscope_format::records::{self, Created, ObjectKind, Topic};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Once};

const MAX_OPTION_BYTES: usize = 64 << 10;
const CL_BUILD_NONE: i32 = -1;
const CL_BUILD_ERROR: i32 = -2;
const NVIDIA_VENDOR_ID: u32 = 0x10de;

pub fn record_source(call: &Call<'_>, program: u64) {
    if let Some(source) = source_of(call) {
        describe::text(call.driver, program, 0, Topic::Source, &source);
    } else if let Some(checksum) = binary(call).map(layout::checksum) {
        call.driver.thread.append(&records::Digest { program, checksum });
    }
}

pub fn source_of(call: &Call<'_>) -> Option<Vec<u8>> {
    let (number::clCreateProgramWithSource, &[_, count, strings, lengths, _]) =
        (call.function.number, call.arguments)
    else {
        return None;
    };
    let (memory, count) = (call.memory(), count as u32 as usize);
    let mut lengths = memory.words(lengths, count).into_iter().flatten();
    let part = |string| match lengths.next() {
        None | Some(0) => memory.text(string, usize::MAX),
        Some(length) => Memory::CHECKED.bytes(string, length),
    };
    let parts: Vec<&[u8]> =
        memory.words(strings, count).into_iter().flatten().filter_map(part).collect();
    Some(parts.concat())
}

fn binary<'a>(call: &Call<'a>) -> Option<&'a [u8]> {
    let memory = Memory::CHECKED;
    match (call.function.number, call.arguments) {
        (number::clCreateProgramWithBinary, &[_, _, _, lengths, binaries, ..]) => {
            memory.bytes(memory.word(binaries)?, memory.word(lengths)?)
        }
        (number::clCreateProgramWithIL, &[_, il, length, _]) => memory.bytes(il, length),
        _ => None,
    }
}

/// A build with a callback is recorded just before that runs, since it may release the program.
/// A driver may run it before or after the call returns.
struct Build {
    route: &'static Route,
    function: usize,
    started: u64,
    site: u64,
    options: Vec<u8>,
    callback: usize,
    user_data: usize,
    linked: Once,
    called_back: AtomicBool,
    recorded: AtomicBool,
}

impl Build {
    /// Enters the program that a link made, which its callback may be the first to see.
    fn note_linked(&self, thread: &Thread, program: usize) {
        if self.function == number::clLinkProgram && program != 0 {
            self.linked.call_once(|| {
                let (id, kind) = (ids::next_id(), ObjectKind::Program);
                objects::register(program, kind, id, 1);
                thread.writer().write(&Created { id, kind, site: self.site });
            });
        }
    }

    fn failure(&self) -> i32 {
        match self.function {
            number::clLinkProgram => cl::CL_LINK_PROGRAM_FAILURE,
            number::clCompileProgram => cl::CL_COMPILE_PROGRAM_FAILURE,
            _ => cl::CL_BUILD_PROGRAM_FAILURE,
        }
    }
}

pub fn before(call: &mut Call<'_>) {
    let thread = call.driver.thread;
    let argument = |name| call.argument(name).unwrap_or(0);
    let options = Memory::CHECKED.text(argument("options"), MAX_OPTION_BYTES);
    let build = Arc::new(Build {
        route: call.driver.route,
        function: call.function.number,
        site: sites::here(thread),
        options: options.unwrap_or_default().to_vec(),
        callback: argument("pfn_notify"),
        user_data: argument("user_data"),
        linked: Once::new(),
        called_back: AtomicBool::new(false),
        recorded: AtomicBool::new(false),
        started: thread.process.file.clock.ticks(),
    });
    if let Some(at) = call.function.position("pfn_notify").filter(|_| build.callback != 0) {
        // Never freed: drivers differ on whether, and how often, they call back after an error.
        call.passed[at + 1] = std::ptr::from_ref(checkers::keep(build.clone())) as usize;
        call.passed[at] = on_built as *const () as usize;
    }
    call.scratch.note = Arc::into_raw(build) as u64;
}

pub fn after(call: &Call<'_>) {
    if call.scratch.note == 0 {
        return;
    }
    // SAFETY: `before` left this pointer for us.
    let build = unsafe { Arc::from_raw(call.scratch.note as *const Build) };
    let is_link = build.function == number::clLinkProgram;
    let program = if is_link { call.returned } else { call.arguments[0] };
    build.note_linked(call.driver.thread, program);
    let goes_on = build.callback != 0 && call.succeeded() && !build.called_back.load(SeqCst);
    if compiler_ran(call.status) && !goes_on && !build.recorded.swap(true, SeqCst) {
        linux::uncancelled(|| record(call.driver, &build, program, call.status));
    }
}

unsafe extern "C-unwind" fn on_built(program: usize, build: *const Arc<Build>) {
    // SAFETY: the driver passes the pointer that `before` gave it, which is never freed.
    let build = unsafe { &*build };
    thread::with_current(|thread| {
        build.note_linked(thread, program);
        // PoCL calls back even when it refuses the call, and with the handle that it refused.
        let is_valid = objects::find(program, ObjectKind::Program).is_some();
        let driver = Driver { route: build.route, thread };
        if is_valid && has_been_built(driver, program) && !build.recorded.swap(true, SeqCst) {
            record(driver, build, program, cl::CL_SUCCESS);
        }
        build.called_back.store(true, SeqCst);
    });
    type Callback = unsafe extern "C-unwind" fn(usize, usize);
    // SAFETY: this is the callback that the program gave, with the arguments that it expects.
    unsafe { std::mem::transmute::<usize, Callback>(build.callback)(program, build.user_data) };
}

fn has_been_built(driver: Driver<'_>, program: usize) -> bool {
    !describe::devices_by_build(driver, program, |status| status != CL_BUILD_NONE).is_empty()
}

fn record(driver: Driver<'_>, build: &Build, program: usize, mut status: i32) {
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
                status = build.failure();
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
        function: build.function as u32,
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
            driver.thread.process.file.note_ptx();
            describe::text(driver, id, describe::id_of_device(driver, device), Topic::Ptx, &ptx);
        }
    }
}
