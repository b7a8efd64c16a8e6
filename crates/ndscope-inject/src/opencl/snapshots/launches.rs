//! Picks the launches whose memory is read, and keeps the program from changing that memory before
//! the reads after a launch are done.

use super::arguments::Layout;
use super::ledger::{Kernel, Value};
use super::reads::{self, Reads};
use super::sink::{self, Sink, Target};
use super::worker::{Job, locked};
use super::{ledger, memories, pieces, state};
use crate::linux;
use crate::opencl::call::Call;
use crate::opencl::driver::Driver;
use crate::opencl::hooks::Positions;
use crate::opencl::memory::Memory;
use crate::opencl::objects;
use ndscope_format::capture::{self, Bytes, Failure, Trouble};
use ndscope_format::opencl::{constants as cl, number};
use ndscope_format::records::ObjectKind;
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

/// A capture times this many launches of its kernel on either side of the wanted one, and no others.
const NEIGHBOURS: u64 = 32;
const ENOMEM: i32 = 12;

#[derive(Clone, Copy, PartialEq)]
pub enum Timed {
    AsUsual,
    Yes,
    No,
}

/// What [`before_command`] leaves for [`after_command`].
#[derive(Default)]
struct Pending {
    /// What the driver gets in place of the program's wait list, and the jobs that own its events.
    wait_list: Vec<usize>,
    owners: Vec<Arc<Job>>,
    reads: Option<Reads>,
    attempt: Option<PathBuf>,
}

/// In [`Scratch::snapshot`](crate::opencl::call::Scratch::snapshot), in place of a [`Pending`]:
/// the launch was counted, and no more.
const ONLY_COUNTED: usize = 1;

pub fn is_past(driver: Driver<'_>) -> bool {
    state(driver).is_past.load(Relaxed)
}

#[inline(never)]
pub fn before_command(call: &mut Call<'_>, at: &Positions) -> Timed {
    let driver = call.driver;
    let process = driver.thread.process;
    let (wanted, is_capture) = (process.wishes.capture_launch, !process.wishes.hash_outputs);
    let number =
        at.kernel.filter(|_| !is_past(driver)).and_then(|it| count(driver, call.arguments[it]));
    call.scratch.snapshot = if number.is_some() { ONLY_COUNTED } else { 0 };
    if is_capture && number > Some(wanted.saturating_add(NEIGHBOURS)) {
        state(driver).is_past.store(true, Relaxed);
    }
    let number_to_read = number.filter(|&number| !is_capture || number == wanted);
    if number_to_read.is_some() || !state(driver).worker.is_idle() {
        linux::uncancelled(|| prepare(call, at, number_to_read));
    }
    match number {
        Some(number) if !is_capture || number.abs_diff(wanted) <= NEIGHBOURS => Timed::Yes,
        _ if is_capture => Timed::No,
        _ => Timed::AsUsual,
    }
}

/// The launch's number among those of its kernel, if that is a wanted one.
fn count(driver: Driver<'_>, kernel: usize) -> Option<u64> {
    let (process, ledger) = (driver.thread.process, &mut *ledger(driver));
    let kernel = ledger.kernels.get(&kernel).filter(|kernel| kernel.is_wanted)?;
    if !process.wishes.hash_outputs {
        return Some(process.file.session.wanted_launches().fetch_add(1, Relaxed) + 1);
    }
    let launches = ledger.launches.entry(kernel.name.clone()).or_default();
    *launches += 1;
    Some(*launches)
}

fn uncount(driver: Driver<'_>, kernel: usize) {
    let (process, ledger) = (driver.thread.process, &mut *ledger(driver));
    match ledger.kernels.get(&kernel).and_then(|kernel| ledger.launches.get_mut(&kernel.name)) {
        Some(launches) => *launches -= 1,
        None => _ = process.file.session.wanted_launches().fetch_sub(1, Relaxed),
    }
}

fn prepare(call: &mut Call<'_>, at: &Positions, number: Option<u64>) {
    let Some(list_at) = at.wait_list else { return };
    let (count, list) = (call.arguments[list_at - 1] as u32 as usize, call.arguments[list_at]);
    let mut pending = Pending::default();
    match Memory::CHECKED.words(list, count) {
        Some(events) if count != 0 => pending.wait_list.extend(events),
        None if count == 0 && list == 0 => {}
        // The driver must see the mistake as it is.
        _ => return,
    }
    for index in 0..count {
        if let Some((job, [_, gate, _])) =
            state(call.driver).worker.job_of(pending.wait_list[index])
        {
            pending.wait_list.push(gate);
            pending.owners.push(job);
        }
    }
    if let Some(number) = number {
        start(call, number, &mut pending);
    }
    if pending.wait_list.len() != count {
        call.passed[list_at - 1] = pending.wait_list.len();
        call.passed[list_at] = pending.wait_list.as_ptr() as usize;
    }
    if number.is_some() || !pending.owners.is_empty() {
        let is_counted = call.scratch.snapshot;
        call.scratch.snapshot = Box::into_raw(Box::new(pending)) as usize | is_counted;
    }
}

/// The global size, the group's size and the offset. `None` if the driver will refuse them.
fn sizes(call: &Call<'_>) -> Option<[Vec<u64>; 3]> {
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

fn start(call: &Call<'_>, number: u64, pending: &mut Pending) -> Option<()> {
    let (driver, queue, address) = (call.driver, call.arguments[0], call.arguments[1]);
    objects::find(queue, ObjectKind::Queue)?;
    objects::find(address, ObjectKind::Kernel)?;
    let sizes = sizes(call)?;
    let count: u32 =
        driver.ask(number::clGetKernelInfo, address).value(cl::CL_KERNEL_NUM_ARGS).ok()?;
    let mut kernel = ledger(driver).kernels.get(&address)?.clone();
    kernel.values.resize(count as usize, Value::Unset);
    let mut layout = Layout::of(&kernel.values, &ledger(driver).memories);
    layout.ask(driver, address, &kernel.values);

    let (batches, regions) = (pieces::batches(&layout.parts), layout.regions.len());
    let target = if driver.thread.process.wishes.hash_outputs {
        let (command, kernel) = (call.scratch.command, kernel.name.to_vec());
        let (sizes, arguments) =
            (sizes.map(|it| [&[it.len() as u64], &*it].concat()).concat(), layout.arguments);
        Target::Trace(sink::Launch { command, kernel, number, sizes, arguments })
    } else {
        let launch = describe(call, &kernel, layout, sizes);
        let name = format!("{}{}-{}", capture::ATTEMPT_PREFIX, launch.pid, launch.command);
        let folder = driver.thread.process.file.session.folder().join(name);
        std::fs::create_dir(&folder).ok()?;
        sink::publish(&folder, capture::LAUNCH, &launch).ok()?;
        Target::Files(pending.attempt.insert(folder).clone())
    };
    let mut slots = reads::slots(&batches).unwrap_or_default();
    let has_room = !slots.is_empty();
    let addresses = slots.iter_mut().map(|slot| slot.as_mut_ptr() as usize).collect();
    let job = Arc::new(Job::new(driver.route, queue, slots, Sink::new(target, regions)));
    if !has_room || !state(driver).worker.add(&job) {
        let mut sink = locked(&job.sink);
        sink.fail(Failure { trouble: Trouble::Host, error: ENOMEM });
        sink.finish(driver.thread);
        return None;
    }
    let mut reads = Reads::new(driver, job, batches, addresses);
    match reads.before(driver, &pending.wait_list) {
        Ok(gate) => {
            pending.wait_list.push(gate);
            pending.reads = Some(reads);
        }
        Err(error) => reads.close(driver, Some(error)),
    }
    Some(())
}

fn describe(
    call: &Call<'_>,
    kernel: &Kernel,
    layout: Layout,
    sizes: [Vec<u64>; 3],
) -> capture::Launch {
    let (driver, [global, local, offset]) = (call.driver, sizes);
    let of = |function, object, name| driver.ask(function, object).value(name).unwrap_or(0_usize);
    let device = of(number::clGetCommandQueueInfo, call.arguments[0], cl::CL_QUEUE_DEVICE);
    let program = of(number::clGetKernelInfo, call.arguments[1], cl::CL_KERNEL_PROGRAM);
    let platform = of(number::clGetDeviceInfo, device, cl::CL_DEVICE_PLATFORM);
    let text = |function, object, name| driver.ask(function, object).text(name).into();
    let build = driver.ask(number::clGetProgramBuildInfo, program).about(device);
    let command_line = std::fs::read("/proc/self/cmdline").unwrap_or_default();
    let (program, svm, has_device_queue) = {
        let ledger = ledger(driver);
        let svm = ledger.memories.svm.values().flat_map(|it| [it.start as u64, it.end as u64]);
        (ledger.programs.on(program, device), svm.collect(), ledger.has_device_queue)
    };
    capture::Launch {
        kernel: (*kernel.name).into(),
        command: call.scratch.command,
        pid: std::process::id(),
        executable: std::env::current_exe().unwrap_or_default().into_os_string().into_vec().into(),
        command_line: command_line.split(|&byte| byte == 0).map(Bytes::from).collect(),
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

#[inline(never)]
pub fn after_command(call: &Call<'_>, at: &Positions) {
    let (driver, note) = (call.driver, call.scratch.snapshot);
    match at.kernel.map(|kernel| call.arguments[kernel]) {
        Some(kernel) if !call.succeeded() && note & ONLY_COUNTED != 0 => uncount(driver, kernel),
        _ if !call.succeeded() || is_past(driver) => {}
        Some(kernel) => note_run(driver, kernel),
        None => memories::enqueued(call),
    }
    if note & !ONLY_COUNTED != 0 {
        // SAFETY: `prepare` left this box, whose alignment leaves the lowest bit free.
        let pending = unsafe { Box::from_raw((note & !ONLY_COUNTED) as *mut Pending) };
        linux::uncancelled(|| conclude(call, at, *pending));
    }
}

fn note_run(driver: Driver<'_>, kernel: usize) {
    let ledger = &mut *ledger(driver);
    if let Some(kernel) = ledger.kernels.get_mut(&kernel)
        && !std::mem::replace(&mut kernel.has_run, true)
    {
        kernel.values.iter().for_each(|value| ledger.memories.kernel_may_write(value));
    }
}

fn conclude(call: &Call<'_>, at: &Positions, pending: Pending) {
    let driver = call.driver;
    if let Some(attempt) = pending.attempt.filter(|_| !call.succeeded()) {
        _ = sink::publish(&attempt, capture::REJECTED, &call.status);
    }
    let Some(mut reads) = pending.reads else { return };
    let event =
        at.event.filter(|_| call.succeeded()).and_then(|it| call.memory().word(call.passed[it]));
    let Some(launch) = event.filter(|&event| event != 0) else {
        locked(&reads.job.sink).target = Target::Nowhere;
        return reads.close(driver, None);
    };
    driver.tell(number::clRetainEvent, launch);
    reads.job.own(launch);
    let ending = reads.after(driver, launch);
    _ = ending.map(|[gate, marker]| reads.job.ending.set([launch, gate, marker]));
    reads.close(driver, ending.err());
}

/// The program has learnt that `event` is complete, and may go on to change or free its memory.
pub fn seen_to_end(driver: Driver<'_>, event: usize) {
    let worker = &state(driver).worker;
    if let Some((job, _)) = (!worker.is_idle()).then(|| worker.job_of(event)).flatten() {
        worker.wait_for(&job);
    }
}

/// Moves a callback for a launch's end to the end of the reads after it. True if it did; the
/// launch's event and the other one, now in `call.passed`, then have a reference for the callback.
pub fn redirect_callback(call: &mut Call<'_>) -> bool {
    let Some((_owner, [launch, _, marker])) = state(call.driver).worker.job_of(call.arguments[0])
    else {
        return false;
    };
    call.driver.tell(number::clRetainEvent, launch);
    call.driver.tell(number::clRetainEvent, marker);
    call.passed[0] = marker;
    true
}
