//! The thread that empties the slots and opens the gates.

use super::harvest;
use super::job::{Job, locked};
use crate::opencl::driver::Driver;
use crate::{linux, process, thread};
use ndscope_format::clock::monotonic_ns;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};
use std::sync::{Arc, Mutex};
use std::time::Duration;

const PAUSES: std::ops::RangeInclusive<Duration> =
    Duration::from_micros(20)..=Duration::from_millis(5);
const IDLE_BEFORE_ENDING: Duration = Duration::from_millis(500);
/// The slots' memory that may be waiting before a launch holds the program back. A job counts as
/// at least a 256th of it, since each is polled.
const BACKLOG_BYTES: usize = 256 << 20;
/// How long the program is held while nothing moves. The cause may be an event of its own.
const BRIEF_PATIENCE: Duration = Duration::from_millis(100);
const PATIENCE: Duration = Duration::from_secs(5);

#[derive(Default)]
pub struct Worker {
    jobs: Mutex<Vec<Arc<Job>>>,
    backlog: AtomicUsize,
    /// Changed only while `jobs` is locked.
    is_running: AtomicBool,
    is_stopped: AtomicBool,
    /// A launch waits for the debugger.
    is_holding: AtomicBool,
    moved_ns: AtomicU64,
    /// One more than `moved_ns` was at the last brief wait in vain.
    stalled_ns: AtomicU64,
}

fn weight(job: &Job) -> usize {
    job.slot_bytes().max(BACKLOG_BYTES / 256)
}

impl Worker {
    pub fn is_idle(&self) -> bool {
        self.backlog.load(SeqCst) == 0
    }

    /// False if no thread can do the job.
    pub fn add(&self, job: &Arc<Job>) -> bool {
        self.wait_briefly(|| self.backlog.load(Relaxed) < BACKLOG_BYTES);
        let mut jobs = locked(&self.jobs);
        let is_running = self.is_running.load(SeqCst) || linux::start_thread(c"ndscope", run);
        if is_running {
            self.is_running.store(true, SeqCst);
            self.backlog.fetch_add(weight(job), SeqCst);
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

    /// Lets the launches that the program left behind finish if they `can`, and leaves the drivers.
    pub fn shut_down(&self, can_finish: bool) {
        if !self.is_stopped.load(SeqCst) {
            self.wait(if can_finish { PATIENCE } else { BRIEF_PATIENCE }, || self.is_idle());
            self.is_stopped.store(true, SeqCst);
            self.wait(BRIEF_PATIENCE * 5, || !self.is_running.load(SeqCst));
        }
    }

    /// For a launch from an exit handler. True if the worker must be shut down again.
    pub fn resume(&self) -> bool {
        self.is_stopped.swap(false, SeqCst)
    }

    /// Not at all if nothing has moved since the last such wait.
    pub fn wait_briefly(&self, is_over: impl Fn() -> bool) {
        let mark = || self.moved_ns.load(Relaxed) + 1;
        if self.stalled_ns.load(Relaxed) != mark() && !self.wait(BRIEF_PATIENCE, is_over) {
            self.stalled_ns.store(mark(), Relaxed);
        }
    }

    /// Until `is_over`, or with false until nothing has moved for as long as `patience`.
    pub fn wait(&self, patience: Duration, is_over: impl Fn() -> bool) -> bool {
        let started_ns = monotonic_ns();
        while !is_over() {
            let moved_ns = started_ns.max(self.moved_ns.load(Relaxed));
            let still = Duration::from_nanos(monotonic_ns().saturating_sub(moved_ns));
            if still >= patience {
                return false;
            }
            let waited = Duration::from_nanos(monotonic_ns().saturating_sub(started_ns));
            let idle = if self.is_holding.load(Relaxed) { waited } else { still };
            linux::uncancelled(|| std::thread::sleep(pause_after(idle)));
        }
        true
    }

    /// Looks at every job once. `finished` holds those that another thread may still be using.
    fn pass(&self, thread: &thread::Thread, finished: &mut Vec<Arc<Job>>) -> bool {
        let (jobs, mut has_moved) = (locked(&self.jobs).clone(), false);
        let (mut must_wait, mut is_holding) = (None, false);
        for job in jobs {
            let driver = Driver { route: job.route, thread };
            if !job.has_begun.load(SeqCst)
                && *must_wait.get_or_insert_with(|| harvest::must_wait(driver))
            {
                // Its gates stay shut. The tool is at work, so the program must not lose patience.
                self.moved_ns.store(monotonic_ns(), Relaxed);
                continue;
            }
            while !job.is_done.load(SeqCst) && job.advance(driver) {
                (has_moved, must_wait) = (true, None);
                self.moved_ns.store(monotonic_ns(), Relaxed);
            }
            is_holding |= job.is_held();
        }
        self.is_holding.store(is_holding, Relaxed);
        if is_holding {
            // Nor while the user looks at a launch.
            self.moved_ns.store(monotonic_ns(), Relaxed);
        }
        finished.extend(locked(&self.jobs).extract_if(.., |job| job.is_done.load(SeqCst)));
        for job in finished.extract_if(.., |job| Arc::strong_count(job) == 1) {
            let events = job.take_events();
            events
                .into_iter()
                .for_each(|event| Driver { route: job.route, thread }.release_event(event));
            self.backlog.fetch_sub(weight(&job), SeqCst);
        }
        has_moved
    }

    /// A driver's exit handlers may wait for its queues. The slots stay, since reads may go on.
    fn give_up(&self, thread: &thread::Thread) {
        let jobs = locked(&self.jobs).clone();
        for job in jobs {
            let driver = Driver { route: job.route, thread };
            job.take_gates().into_iter().for_each(|gate| driver.open_gate(gate));
        }
    }
}

fn pause_after(idle: Duration) -> Duration {
    (idle / 16).clamp(*PAUSES.start(), *PAUSES.end())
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
        if is_stopped && worker.is_stopped.load(SeqCst)
            || idle >= IDLE_BEFORE_ENDING && worker.is_idle()
        {
            return worker.is_running.store(false, SeqCst);
        }
        drop(jobs);
        let pause = pause_after(idle);
        idle = if has_moved { Duration::ZERO } else { idle + pause };
        if !has_moved {
            std::thread::sleep(pause);
        }
    }
}
