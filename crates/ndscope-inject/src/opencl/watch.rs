//! The commands whose device times are still to be read.
//!
//! Any thread may collect at any time, and none ever waits for another: two that meet both record
//! a command, and the reader keeps the first. No driver is called under the lock, so collecting
//! is safe inside an event callback.

use super::driver::{Driver, Route};
use super::objects::Object;
use super::scope::Scope;
use super::{poller, stamps};
use crate::thread::Thread;
use std::collections::{BTreeMap, VecDeque};
use std::ops::{Bound, RangeInclusive};
use std::sync::Mutex;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

const FIRST_BATCH: usize = 8;
const LARGEST_BATCH: usize = 128;
/// How many vain questions an optional sweep over all queues may cost, on average.
const SWEEP_ALLOWANCE: u64 = 16;

#[derive(Clone, Copy)]
pub struct Command {
    pub id: u64,
    pub event: usize,
    /// The event's entry, if the program has the event too.
    pub shared: Option<&'static Object>,
    pub route: &'static Route,
    /// When the command was recorded. Its times must not come before that in the trace.
    pub ticks: u64,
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
    waiting: VecDeque<Command>,
    /// Their times are in the trace, but a collector may still be asking about their events.
    recorded: Vec<Command>,
    collectors: u32,
    /// [`Watch::added`] after this lane's last addition.
    last_added: u64,
}

#[derive(Default)]
pub struct Watch {
    lanes: Mutex<BTreeMap<LaneKey, Lane>>,
    added: AtomicU64,
    /// Commands whose event ndscope has let go.
    finished: AtomicU64,
    /// The questions that the last sweep over all queues asked in vain, and how many sweeps were
    /// left out since.
    vain_questions: AtomicU64,
    sweeps_left_out: AtomicU64,
}

impl Watch {
    /// How many commands were ever added. Read it before an enqueue, for [`add`].
    #[inline]
    pub fn added(&self) -> u64 {
        self.added.load(Acquire)
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.finished.load(Acquire) == self.added()
    }

    /// Whether to make a sweep that the poller would otherwise make a little later. Most are
    /// left out while each has a long backlog to ask about.
    pub fn sweep_is_due(&self) -> bool {
        let pending = self.added().saturating_sub(self.finished.load(Relaxed));
        let cost = self.vain_questions.load(Relaxed).min(pending);
        cost <= SWEEP_ALLOWANCE * (self.sweeps_left_out.fetch_add(1, Relaxed) + 1)
    }

    /// Runs `work` while no command can be added.
    pub fn without_additions<T>(&self, work: impl FnOnce() -> T) -> Option<T> {
        self.lanes.lock().ok().map(|_lanes| work())
    }
}

pub fn add(thread: &Thread, command: Command, queue: u64, in_order: bool, added_before: u64) {
    let watch = &thread.process.opencl.watch;
    if let Ok(mut lanes) = watch.lanes.lock() {
        let mut lane = lanes.entry(LaneKey { queue, in_order }).or_default();
        // Of two threads' overlapping enqueues, nobody knows which the driver put first.
        if lane.last_added > added_before {
            lane = lanes.entry(LaneKey { queue, in_order: false }).or_default();
        }
        lane.last_added = watch.added.load(Relaxed) + 1;
        watch.added.store(lane.last_added, Release);
        match lane.waiting.iter().rev().take_while(|other| other.id > command.id).count() {
            0 => lane.waiting.push_back(command),
            later => lane.waiting.insert(lane.waiting.len() - later, command),
        }
    }
    poller::ensure_running(thread);
}

/// Records the times of the finished commands in `scope`.
pub fn collect(thread: &Thread, scope: Scope) {
    let watch = &thread.process.opencl.watch;
    let Scope { queue, first, last, behind } = scope;
    if last != 0 {
        collect_lanes(thread, queue..=queue, |_| true, first..=last);
    }
    if behind.last != 0 && !watch.is_empty() {
        let vain =
            collect_lanes(thread, 0..=u64::MAX, |it| behind.may_include(it), 0..=behind.last);
        if behind.is_everything() {
            watch.vain_questions.store(vain.unwrap_or(0), Relaxed);
            watch.sweeps_left_out.store(0, Relaxed);
        }
    }
}

/// Returns how many commands it asked about in vain.
fn collect_lanes(
    thread: &Thread,
    queues: RangeInclusive<u64>,
    is_wanted: impl Fn(u64) -> bool,
    ids: RangeInclusive<u64>,
) -> Option<u64> {
    let watch = &thread.process.opencl.watch;
    let mut batch = Vec::new();
    let mut lane_bound = Bound::Included(LaneKey { queue: *queues.start(), in_order: false });
    let (mut present, mut from, mut size, mut vain) = (None, 0, 0, 0);
    loop {
        let mut lanes = watch.lanes.lock().ok()?;
        let rest = lanes.range_mut((lane_bound, Bound::Unbounded));
        let mut rest = rest.take_while(|(key, _)| queues.contains(&key.queue));
        let Some((&key, lane)) = rest.find(|(key, _)| is_wanted(key.queue)) else {
            return Some(vain);
        };
        if present.replace(key) != Some(key) {
            (from, size) = (*ids.start(), FIRST_BATCH);
        }
        lane_bound = Bound::Excluded(key);
        let start = lane.waiting.partition_point(|command| command.id < from);
        let due = lane.waiting.range(start..).take_while(|command| command.id <= *ids.end());
        batch.extend(due.take(size));
        let Some(newest) = batch.last().map(|command: &Command| command.id) else { continue };
        lane.collectors += 1;
        drop(lanes);

        let asked = batch.len();
        stamps::record_finished(thread, &mut batch, key.in_order);
        if asked == size && (!key.in_order || batch.len() == asked) {
            (lane_bound, from, size) =
                (Bound::Included(key), newest + 1, LARGEST_BATCH.min(4 * size));
        }
        let unfinished = (asked - batch.len()) as u64;
        vain += if key.in_order { unfinished.min(1) } else { unfinished };
        leave_lane(watch, key, &mut batch)?;
        for command in &batch {
            if command.shared.is_none_or(Object::stop_watching) {
                Driver { route: command.route, thread }.release_event(command.event);
            }
        }
        watch.finished.fetch_add(batch.len() as u64, Release);
        batch.clear();
    }
}

/// Takes the `commands` that were recorded, and replaces them with those whose events the caller
/// must let go: the last collector to leave a lane does that for all.
fn leave_lane(watch: &Watch, key: LaneKey, commands: &mut Vec<Command>) -> Option<()> {
    let mut lanes = watch.lanes.lock().ok()?;
    let Lane { waiting, recorded, collectors, .. } = lanes.get_mut(&key)?;
    // Another collector may have removed some already.
    commands.retain(|command| {
        if waiting.front().is_some_and(|first| first.id == command.id) {
            return waiting.pop_front().is_some();
        }
        let position = waiting.binary_search_by_key(&command.id, |other| other.id);
        position.is_ok_and(|position| waiting.remove(position).is_some())
    });
    *collectors -= 1;
    if *collectors != 0 {
        recorded.append(commands);
    } else {
        commands.append(recorded);
        if waiting.is_empty() {
            lanes.remove(&key);
        }
    }
    Some(())
}
