//! The commands whose device times are still to be read.
//!
//! Any thread may collect at any time, and none ever waits for another: two that meet both record
//! the command, and the reader keeps the first. No driver is called under the lock, so collecting
//! is safe inside an event callback.

use super::driver::{Driver, Route};
use super::objects::Object;
use super::poller;
use crate::thread::Thread;
use ndscope_format::opencl::{constants as cl, number};
use ndscope_format::records::{NoTimes, Times};
use std::collections::{BTreeMap, VecDeque};
use std::ops::Bound;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, Mutex};

/// An id after every command's.
pub const ALL: u64 = u64::MAX;
const FIRST_BATCH: usize = 4;
const LARGEST_BATCH: usize = 256;

pub struct Command {
    pub id: u64,
    pub event: usize,
    /// The event's entry, if the program has the event too.
    pub shared: Option<&'static Object>,
    pub route: &'static Route,
    /// When the command was recorded. Its times must not come before that in the trace.
    pub ticks: u64,
    pub recorded: AtomicBool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct LaneKey {
    queue: u64,
    /// The commands finish one after another, so the first unfinished one ends a search.
    in_order: bool,
}

#[derive(Default)]
struct Lane {
    /// Sorted by id.
    commands: VecDeque<Arc<Command>>,
    /// [`Watch::added`] after this lane's last addition.
    last_added: u64,
}

#[derive(Default)]
pub struct Watch {
    lanes: Mutex<BTreeMap<LaneKey, Lane>>,
    added: AtomicU64,
    /// Commands whose event ndscope has let go.
    finished: AtomicU64,
}

impl Watch {
    /// How many commands were ever added. Read it before an enqueue, for [`add`].
    #[inline]
    pub fn added(&self) -> u64 {
        self.added.load(SeqCst)
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.finished.load(Acquire) == self.added()
    }
}

pub fn add(thread: &Thread, command: Command, queue: u64, in_order: bool, added_before: u64) {
    let watch = &thread.process.opencl.watch;
    let command = Arc::new(command);
    if let Ok(mut lanes) = watch.lanes.lock() {
        let mut lane = lanes.entry(LaneKey { queue, in_order }).or_default();
        // Of two threads' overlapping enqueues, nobody knows which the driver put first.
        if lane.last_added > added_before {
            lane = lanes.entry(LaneKey { queue, in_order: false }).or_default();
        }
        lane.last_added = watch.added.fetch_add(1, SeqCst) + 1;
        let later = lane.commands.iter().rev().take_while(|other| other.id > command.id).count();
        lane.commands.insert(lane.commands.len() - later, command);
    }
    poller::ensure_running(thread);
}

/// Records the times of every finished command with an id up to `last`. A command can only have
/// waited for earlier ones, so that covers all that its end tells the program.
#[inline]
pub fn collect(thread: &Thread, last: u64) {
    if !thread.process.opencl.watch.is_empty() {
        collect_lanes(thread, last);
    }
}

fn collect_lanes(thread: &Thread, last: u64) {
    let watch = &thread.process.opencl.watch;
    let (mut batch, mut finished) = (Vec::new(), Vec::new());
    let mut lane_bound = Bound::Unbounded;
    let (mut after, mut size) = (0, FIRST_BATCH);
    loop {
        let Ok(lanes) = watch.lanes.lock() else { return };
        let Some((&key, lane)) = lanes.range((lane_bound, Bound::Unbounded)).next() else { return };
        if lane_bound != Bound::Included(key) {
            (after, size) = (0, FIRST_BATCH);
        }
        let start = lane.commands.partition_point(|command| command.id <= after);
        let due = lane.commands.range(start..).take_while(|command| command.id <= last);
        batch.extend(due.take(size).cloned());
        drop(lanes);

        let mut lane_is_done = batch.len() < size;
        let mut any_recorded = false;
        for command in &batch {
            let recorded = record_if_finished(thread, command);
            any_recorded |= recorded;
            after = command.id;
            if !recorded && key.in_order {
                lane_is_done = true;
                break;
            }
        }
        finished.append(&mut batch);
        if any_recorded || !key.in_order {
            remove_recorded(watch, key, if lane_is_done { after } else { 0 }, &mut finished);
        }
        // Whoever drops the last pointer to a command lets go of its event.
        for command in finished.drain(..).filter_map(Arc::into_inner) {
            if command.shared.is_none_or(Object::stop_watching) {
                Driver { route: command.route, thread }.release_event(command.event);
            }
            watch.finished.fetch_add(1, Release);
        }
        size = LARGEST_BATCH.min(4 * size);
        lane_bound = if lane_is_done { Bound::Excluded(key) } else { Bound::Included(key) };
    }
}

/// Moves recorded commands out of a lane: those at its front, and all up to the id `through`.
fn remove_recorded(watch: &Watch, key: LaneKey, through: u64, removed: &mut Vec<Arc<Command>>) {
    let Ok(mut lanes) = watch.lanes.lock() else { return };
    let Some(Lane { commands, .. }) = lanes.get_mut(&key) else { return };
    let mut unfinished = Vec::new();
    while let Some(command) = commands.pop_front() {
        if command.recorded.load(Acquire) {
            removed.push(command);
            continue;
        }
        let is_last = command.id >= through;
        unfinished.push(command);
        if is_last {
            break;
        }
    }
    unfinished.into_iter().rev().for_each(|command| commands.push_front(command));
    if commands.is_empty() {
        lanes.remove(&key);
    }
}

fn record_if_finished(thread: &Thread, command: &Command) -> bool {
    if command.recorded.load(Acquire) {
        return true;
    }
    let driver = Driver { route: command.route, thread };
    let status = driver.ask(number::clGetEventInfo, command.event);
    let outcome = match status.value(cl::CL_EVENT_COMMAND_EXECUTION_STATUS) {
        Ok(1..) => return false,
        Ok(cl::CL_COMPLETE) => times(driver, command).map_err(|error| (true, error)),
        Ok(error) | Err(error) => Err((false, error)),
    };
    if !command.recorded.load(Relaxed) {
        let mut writer = thread.writer();
        writer.advance_to(thread.process.file.clock.ticks().max(command.ticks + 1));
        match outcome {
            Ok(times) => writer.append(&times),
            Err((finished, error)) => {
                writer.append(&NoTimes { command: command.id, finished, error })
            }
        }
        command.recorded.store(true, Release);
    }
    true
}

fn times(driver: Driver<'_>, command: &Command) -> Result<Times, i32> {
    let stamps = driver.ask(number::clGetEventProfilingInfo, command.event);
    let queued: u64 = stamps.value(cl::CL_PROFILING_COMMAND_QUEUED)?;
    let submit: u64 = stamps.value(cl::CL_PROFILING_COMMAND_SUBMIT)?;
    let start: u64 = stamps.value(cl::CL_PROFILING_COMMAND_START)?;
    let end: u64 = stamps.value(cl::CL_PROFILING_COMMAND_END)?;
    Ok(Times {
        command: command.id,
        queued,
        submit: submit.wrapping_sub(queued) as i64,
        start: start.wrapping_sub(submit) as i64,
        end: end.wrapping_sub(start) as i64,
    })
}
