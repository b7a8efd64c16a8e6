//! The thread that empties the slots and opens the gates. Whatever goes wrong, every gate is opened.

use super::pieces::{self, Piece};
use super::sink::Sink;
use crate::opencl::driver::{Driver, Route};
use crate::{linux, process, thread};
use ndscope_format::capture::{Failure, Phase, Trouble};
use ndscope_format::clock::monotonic_ns;
use ndscope_format::opencl::{constants as cl, number};
use std::collections::VecDeque;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Duration;

const PAUSES: std::ops::RangeInclusive<Duration> =
    Duration::from_micros(20)..=Duration::from_millis(5);
const IDLE_BEFORE_ENDING: Duration = Duration::from_millis(500);
/// The slots' memory that may be waiting before a launch holds the program back. A job counts as
/// at least a 256th of it, since each is polled.
const BACKLOG_BYTES: usize = 256 << 20;
/// How long the program is held while nothing moves. The cause may be an event of its own.
const PATIENCE_IN_BACKLOG: Duration = Duration::from_millis(100);
const PATIENCE: Duration = Duration::from_secs(5);

pub struct Batch {
    pub phase: Phase,
    pub is_last: bool,
    /// For the first of a phase: the event that its reads wait for.
    pub cause: Option<usize>,
    /// Of its last read.
    pub event: usize,
    pub gate: usize,
    pub slot: usize,
    pub pieces: Result<Vec<Piece>, i32>,
}

/// One launch's reads. Its events stay valid for as long as anyone has the job.
pub struct Job {
    route: &'static Route,
    pub queue: usize,
    /// The launch's event, the last gate and the marker behind it, once all are enqueued.
    pub ending: OnceLock<[usize; 3]>,
    pub is_done: AtomicBool,
    slots: Vec<Vec<u8>>,
    inbox: Mutex<Inbox>,
    pub sink: Mutex<Sink>,
}

#[derive(Default)]
struct Inbox {
    batches: VecDeque<Batch>,
    events: Vec<usize>,
    is_closed: bool,
}

pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Job {
    pub fn new(route: &'static Route, queue: usize, slots: Vec<Vec<u8>>, sink: Sink) -> Self {
        let (ending, is_done, inbox) = Default::default();
        Self { route, queue, ending, is_done, slots, inbox, sink: Mutex::new(sink) }
    }

    /// Takes over a reference to `event`.
    pub fn own(&self, event: usize) {
        locked(&self.inbox).events.push(event);
    }

    pub fn give(&self, batch: Batch) {
        locked(&self.inbox).batches.push_back(batch);
    }

    pub fn close(&self, failure: Option<Failure>) {
        failure.into_iter().for_each(|failure| locked(&self.sink).fail(failure));
        locked(&self.inbox).is_closed = true;
    }

    fn weight(&self) -> usize {
        self.slots.iter().map(Vec::capacity).sum::<usize>().max(BACKLOG_BYTES / 256)
    }

    /// Takes the next batch if it has arrived. True if anything happened.
    fn advance(&self, driver: Driver<'_>) -> bool {
        let status = |event| {
            let info = driver.ask(number::clGetEventInfo, event);
            info.value(cl::CL_EVENT_COMMAND_EXECUTION_STATUS).unwrap_or_else(|error| error)
        };
        let mut inbox = locked(&self.inbox);
        let (next, is_closed) = (inbox.batches.pop_front(), inbox.is_closed);
        drop(inbox);
        let Some(batch) = next else {
            if is_closed {
                locked(&self.sink).finish(driver.thread);
                self.is_done.store(true, SeqCst);
            }
            return is_closed;
        };
        let read = status(batch.event);
        if read > cl::CL_COMPLETE {
            locked(&self.inbox).batches.push_front(batch);
            return false;
        }
        let cause = batch.cause.map_or(cl::CL_COMPLETE, status);
        let duration_ns = batch.cause.filter(|_| batch.phase == Phase::After).and_then(|launch| {
            let stamp =
                |name| driver.ask(number::clGetEventProfilingInfo, launch).value::<u64>(name);
            stamp(cl::CL_PROFILING_COMMAND_END)
                .ok()?
                .checked_sub(stamp(cl::CL_PROFILING_COMMAND_START).ok()?)
        });
        let failure = match (batch.phase, &batch.pieces) {
            (Phase::Before, _) if cause < 0 => Some((Trouble::Dependency, cause)),
            (Phase::After, _) if cause < 0 => Some((Trouble::Kernel, cause)),
            (_, Err(error)) => Some((Trouble::Read, *error)),
            _ => (read < 0).then_some((Trouble::Read, read)),
        };
        // A panic must not keep the gate shut, so this has a fence of its own.
        _ = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
            let mut sink = locked(&self.sink);
            sink.duration_ns = sink.duration_ns.or(duration_ns);
            match failure {
                Some((trouble, error)) => sink.fail(Failure { trouble, error }),
                None => empty(&batch, &mut sink),
            }
            if batch.is_last && batch.phase == Phase::After {
                sink.finish(driver.thread);
            }
        }));
        driver.open_gate(batch.gate);
        true
    }
}

fn empty(batch: &Batch, sink: &mut Sink) {
    let mut from = batch.slot;
    for piece in batch.pieces.iter().flatten() {
        // SAFETY: the job owns the slot, a finished read has filled these bytes, and the next one
        // waits for the gate.
        let bytes = unsafe { std::slice::from_raw_parts(from as *const u8, piece.part.bytes) };
        sink.take(batch.phase, piece.part.region, piece.part.at as u64, bytes);
        from += pieces::room(piece);
    }
    if batch.is_last && batch.phase == Phase::Before {
        sink.inputs_are_whole();
    }
}

#[derive(Default)]
pub struct Worker {
    jobs: Mutex<Vec<Arc<Job>>>,
    backlog: AtomicUsize,
    /// Changed only while `jobs` is locked.
    is_running: AtomicBool,
    is_stopped: AtomicBool,
    moved_ns: AtomicU64,
}

impl Worker {
    pub fn is_idle(&self) -> bool {
        self.backlog.load(SeqCst) == 0
    }

    /// False if no thread can do the job.
    pub fn add(&self, job: &Arc<Job>) -> bool {
        self.wait(PATIENCE_IN_BACKLOG, || self.backlog.load(Relaxed) < BACKLOG_BYTES);
        let mut jobs = locked(&self.jobs);
        let is_running = !self.is_stopped.load(SeqCst)
            && (self.is_running.load(SeqCst) || linux::start_thread(c"ndscope", run));
        if is_running {
            self.is_running.store(true, SeqCst);
            self.backlog.fetch_add(job.weight(), SeqCst);
            jobs.push(job.clone());
        }
        is_running
    }

    /// The job of the launch that has this event, with its [ending](Job::ending).
    pub fn job_of(&self, event: usize) -> Option<(Arc<Job>, [usize; 3])> {
        let ending = |job: &Arc<Job>| job.ending.get().copied().filter(|ending| ending[0] == event);
        locked(&self.jobs).iter().find_map(|job| ending(job).map(|ending| (job.clone(), ending)))
    }

    pub fn wait_for(&self, job: &Job) {
        self.wait(PATIENCE, || job.is_done.load(SeqCst));
    }

    /// Lets the launches that the program left behind finish, and leaves the drivers.
    pub fn shut_down(&self) {
        self.wait(PATIENCE, || self.is_idle());
        self.is_stopped.store(true, SeqCst);
        self.wait(PATIENCE_IN_BACKLOG * 5, || !self.is_running.load(SeqCst));
    }

    /// Until `is_over`, or until nothing has moved for as long as `patience`.
    fn wait(&self, patience: Duration, is_over: impl Fn() -> bool) {
        let started_ns = monotonic_ns();
        let still_ns =
            || monotonic_ns().saturating_sub(started_ns.max(self.moved_ns.load(Relaxed)));
        while !is_over() && still_ns() < patience.as_nanos() as u64 {
            linux::uncancelled(|| std::thread::sleep(*PAUSES.start()));
        }
    }

    /// Looks at every job once. `finished` holds those that another thread may still be using.
    fn pass(&self, thread: &thread::Thread, finished: &mut Vec<Arc<Job>>) -> bool {
        let (jobs, mut has_moved) = (locked(&self.jobs).clone(), false);
        for job in jobs {
            while !job.is_done.load(SeqCst) && job.advance(Driver { route: job.route, thread }) {
                has_moved = true;
                self.moved_ns.store(monotonic_ns(), Relaxed);
            }
        }
        finished.extend(locked(&self.jobs).extract_if(.., |job| job.is_done.load(SeqCst)));
        for job in finished.extract_if(.., |job| Arc::strong_count(job) == 1) {
            let events = std::mem::take(&mut locked(&job.inbox).events);
            events
                .into_iter()
                .for_each(|event| Driver { route: job.route, thread }.release_event(event));
            self.backlog.fetch_sub(job.weight(), SeqCst);
        }
        has_moved
    }

    /// A driver's exit handlers may wait for its queues. The slots stay, since reads may go on.
    fn give_up(&self, thread: &thread::Thread) {
        for job in locked(&self.jobs).clone() {
            let batches = std::mem::take(&mut locked(&job.inbox).batches);
            batches.iter().for_each(|it| Driver { route: job.route, thread }.open_gate(it.gate));
        }
    }
}

fn run() {
    let Some(process) = process::current() else { return };
    let worker = &process.opencl.snapshots.worker;
    let (mut finished, mut idle) = (Vec::new(), Duration::ZERO);
    loop {
        let (is_stopped, mut has_moved) = (worker.is_stopped.load(SeqCst), false);
        thread::with_current(|thread| match is_stopped {
            true => worker.give_up(thread),
            false => has_moved = worker.pass(thread, &mut finished),
        });
        let jobs = locked(&worker.jobs);
        if is_stopped || idle >= IDLE_BEFORE_ENDING && worker.is_idle() {
            return worker.is_running.store(false, SeqCst);
        }
        drop(jobs);
        let pause = (idle / 16).clamp(*PAUSES.start(), *PAUSES.end());
        idle = if has_moved { Duration::ZERO } else { idle + pause };
        if !has_moved {
            std::thread::sleep(pause);
        }
    }
}
