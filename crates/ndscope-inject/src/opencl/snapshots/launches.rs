//! Picks the launches whose memory is read, and keeps the program from changing that memory before
//! the reads after a launch are done.

use super::arguments::Layout;
use super::describe::{describe, sizes};
use super::job::{Job, locked};
use super::ledger::Value;
use super::pace::{self, Turn};
use super::reads::{self, Reads};
use super::sink::{self, Attempt, Sink, Target};
use super::{harvest, holds, ledger, memories, pieces, state};
use crate::linux;
use crate::opencl::call::Call;
use crate::opencl::driver::Driver;
use crate::opencl::hooks::Positions;
use crate::opencl::memory::Memory;
use crate::opencl::objects;
use ndscope_format::capture::{self, Failure, Trouble};
use ndscope_format::harvest::Notice;
use ndscope_format::opencl::{constants as cl, number};
use ndscope_format::records::ObjectKind;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};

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
    attempt: Option<Attempt>,
    /// The launch comes from an exit handler that runs after ndscope's own.
    is_exiting: bool,
}

/// [`Scratch::snapshot`](crate::opencl::call::Scratch::snapshot) holds a [`Pending`]'s address or 0,
/// and in the bits that its alignment leaves free a [`Turn`] and this flag.
const IS_COUNTED: usize = 4;
const FLAGS: usize = 7;

pub fn is_past(driver: Driver<'_>) -> bool {
    state(driver).is_past.load(Relaxed)
}

#[inline(never)]
pub fn before_command(call: &mut Call<'_>, at: &Positions) -> Timed {
    let driver = call.driver;
    let kernel = at.kernel.filter(|_| !is_past(driver)).map(|it| call.arguments[it]);
    let picked = kernel.and_then(|kernel| pick(driver, call.arguments[0], kernel));
    let number_to_read = picked.and_then(|it| it.0);
    let turn = match number_to_read {
        Some(_) => Turn::Own,
        None if at.blocks(call) => Turn::Aside,
        None => Turn::Shared,
    };
    call.scratch.snapshot = pace::enter(driver, turn) as usize | picked.map_or(0, |_| IS_COUNTED);
    if number_to_read.is_some() || !state(driver).worker.is_idle() {
        linux::uncancelled(|| prepare(call, at, number_to_read));
    }
    match picked {
        Some((_, timed)) => timed,
        None if driver.thread.process.wishes.hash_outputs => Timed::AsUsual,
        None => Timed::No,
    }
}

/// For a launch that counts: its number if its memory is to be read, and whether it is timed.
fn pick(driver: Driver<'_>, queue: usize, kernel: usize) -> Option<(Option<u64>, Timed)> {
    let wishes = &driver.thread.process.wishes;
    let timed = |is_timed| if is_timed { Timed::Yes } else { Timed::No };
    if wishes.captures_each {
        let (number, is_wanted) = harvest::count(driver, queue, kernel)?;
        return Some((is_wanted.then_some(number), timed(is_wanted && !wishes.holds_launches)));
    }
    let (number, wanted) = (count(driver, kernel)?, wishes.capture_launch);
    if wishes.hash_outputs {
        return Some((Some(number), Timed::Yes));
    }
    if number > wanted.saturating_add(NEIGHBOURS) {
        state(driver).is_past.store(true, Relaxed);
    }
    Some(((number == wanted).then_some(number), timed(number.abs_diff(wanted) <= NEIGHBOURS)))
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
    if driver.thread.process.wishes.captures_each {
        return harvest::uncount(driver, kernel);
    }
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
        call.scratch.snapshot |= Box::into_raw(Box::new(pending)) as usize;
    }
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
    if pace::has_unset_events(driver) {
        // Commands that are enqueued later may then run first.
        layout.regions.iter_mut().for_each(|region| region.written = vec![0, region.bytes]);
    }

    let (batches, regions) = (pieces::batches(&layout.parts), layout.regions.len());
    let mut is_held = false;
    let target = if driver.thread.process.wishes.hash_outputs {
        let follows_pointers = kernel.declares_pointers;
        let (command, kernel) = (call.scratch.command, kernel.name.to_vec());
        let (sizes, arguments) =
            (sizes.map(|it| [&[it.len() as u64], &*it].concat()).concat(), layout.arguments);
        Target::Trace(sink::Launch { command, kernel, number, sizes, arguments, follows_pointers })
    } else {
        let launch = describe(call, &kernel, layout, sizes, number);
        let attempt = attempt_at(driver, &launch);
        let begun = std::fs::create_dir(&attempt.folder)
            .and_then(|()| sink::publish(&attempt.folder, capture::LAUNCH, &launch));
        begun.inspect_err(|_| holds::note_loss(driver)).ok()?;
        is_held = holds::is_to_be_held(driver, &launch);
        Target::Files(pending.attempt.insert(attempt).clone())
    };
    let mut slots = reads::slots(&batches).unwrap_or_default();
    let has_room = !slots.is_empty();
    let addresses = slots.iter_mut().map(|slot| slot.as_mut_ptr() as usize).collect();
    let sink = Sink::new(target, regions);
    let job = Arc::new(Job::new(driver.route, queue, slots, sink, is_held));
    pending.is_exiting = state(driver).worker.resume();
    if !has_room || !state(driver).worker.add(&job) {
        let mut sink = locked(&job.sink);
        sink.fail(Failure { trouble: Trouble::Host, error: ENOMEM });
        sink.finish(driver.thread);
        return None;
    }
    let mut reads = Reads::new(driver, job, batches, addresses);
    match reads.before(driver, &pending.wait_list) {
        Ok(gate) => {
            holds::wait_if_reached(driver, &reads.job, gate);
            pending.wait_list.push(gate);
            pending.reads = Some(reads);
        }
        Err(error) => reads.close(driver, Some(error)),
    }
    Some(())
}

fn attempt_at(driver: Driver<'_>, launch: &capture::Launch) -> Attempt {
    let session = driver.thread.process.file.session;
    let Some(exchange) = harvest::exchange(driver.thread.process) else {
        let name = format!("{}{}-{}", capture::ATTEMPT_PREFIX, launch.pid, launch.command);
        return Attempt { folder: session.folder().join(name), notice: None };
    };
    let order = session.wanted_launches().fetch_add(1, Relaxed);
    let notice = Notice { order, bytes: launch.regions.iter().map(|it| it.bytes).sum() };
    Attempt { folder: exchange.attempt(order), notice: Some(exchange.notice(notice)) }
}

#[inline(never)]
pub fn after_command(call: &Call<'_>, at: &Positions) {
    let (driver, note) = (call.driver, call.scratch.snapshot);
    match at.kernel.map(|kernel| call.arguments[kernel]) {
        Some(kernel) if !call.succeeded() && note & IS_COUNTED != 0 => uncount(driver, kernel),
        _ if !call.succeeded() || is_past(driver) => {}
        Some(kernel) => note_run(driver, kernel),
        None => memories::enqueued(call),
    }
    if note & !FLAGS != 0 {
        // SAFETY: `prepare` left this box.
        let pending = unsafe { Box::from_raw((note & !FLAGS) as *mut Pending) };
        let is_exiting = pending.is_exiting;
        linux::uncancelled(|| conclude(call, at, *pending));
        if is_exiting {
            state(driver).shut_down();
        }
    }
    pace::leave(driver, Turn::in_bits(note));
}

/// Every argument counts as written: a cast takes `const` away, and drivers do not enforce
/// `CL_MEM_READ_ONLY`.
fn note_run(driver: Driver<'_>, kernel: usize) {
    let ledger = &mut *ledger(driver);
    ledger.memories.kernel_may_write_svm();
    if let Some(kernel) = ledger.kernels.get_mut(&kernel)
        && !std::mem::replace(&mut kernel.has_run, true)
    {
        for value in &kernel.values {
            if let &Value::Mem(address) = value {
                ledger.memories.write_all(address);
            }
        }
    }
}

fn conclude(call: &Call<'_>, at: &Positions, pending: Pending) {
    let driver = call.driver;
    if let Some(attempt) = pending.attempt.filter(|_| !call.succeeded()) {
        attempt.end(capture::REJECTED, &call.status);
        holds::note_rejection(call);
    }
    let Some(mut reads) = pending.reads else { return };
    if call.succeeded() && holds::are_wanted(driver) {
        return reads.close(driver, None);
    }
    let event =
        at.event.filter(|_| call.succeeded()).and_then(|it| call.memory().word(call.passed[it]));
    let Some(launch) = event.filter(|&event| event != 0) else {
        reads.job.cancel();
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

/// For a launch that has ended and whose memory is still being read: an event that ends after the
/// reads. The caller gets a reference to both events.
pub fn later_event(driver: Driver<'_>, event: usize) -> Option<usize> {
    let (job, [launch, _, marker]) = state(driver).worker.job_of(event)?;
    (!job.is_done.load(SeqCst)).then(|| {
        [launch, marker].into_iter().for_each(|event| driver.tell(number::clRetainEvent, event));
        marker
    })
}
