//! The background thread that times commands for which nobody waits. It ends when it has been
//! idle for a while, so it never keeps a process alive.

use super::{objects, watch};
use crate::linux;
use crate::process::{self, Process};
use crate::thread::{self, Thread};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::{Condvar, Mutex, Once};
use std::time::Duration;

const PERIOD: Duration = Duration::from_millis(50);
const IDLE_PERIODS: u32 = 40;
/// How long the program waits for the poller, which may be stuck behind a driver's lock.
const PATIENCE: Duration = Duration::from_millis(250);

#[derive(Default)]
pub struct Poller {
    running: AtomicBool,
    stopped: AtomicBool,
    /// Set once the poller has made the program wait in vain, so that it happens only once.
    unresponsive: AtomicBool,
    passes: Mutex<Passes>,
    changed: Condvar,
}

#[derive(Default)]
struct Passes {
    requested: u64,
    begun: u64,
    ended: u64,
    thread_id: u32,
}

impl Poller {
    pub fn is_running(&self) -> bool {
        self.running.load(SeqCst) && !self.stopped.load(SeqCst)
    }

    pub fn stop(&self) {
        self.stopped.store(true, SeqCst);
    }

    /// Waits for the end of the pass that `choose` names.
    fn wait_for(&self, choose: impl FnOnce(&mut Passes) -> u64) {
        let Ok(mut passes) = self.passes.lock() else { return };
        let pass = choose(&mut passes);
        // A destructor callback can run on the poller, when it releases an event.
        if passes.ended >= pass
            || self.unresponsive.load(Relaxed)
            || passes.thread_id == linux::thread_id()
        {
            return;
        }
        self.changed.notify_all();
        let waited =
            self.changed.wait_timeout_while(passes, PATIENCE, |passes| passes.ended < pass);
        if waited.is_ok_and(|(_, result)| result.timed_out()) {
            self.unresponsive.store(true, Relaxed);
        }
    }
}

#[inline]
pub fn ensure_running(thread: &Thread) {
    let poller = &thread.process.opencl.poller;
    if !poller.running.load(SeqCst) && !poller.running.swap(true, SeqCst) {
        start(thread.process);
    }
}

#[cold]
fn start(process: &'static Process) {
    // By now the driver has added its exit handlers, and the poller must stop before they run.
    static AFTER_DRIVER: Once = Once::new();
    AFTER_DRIVER.call_once(process::watch_exit);
    if !linux::spawn_deaf_thread("ndscope", move || _ = run(process)) {
        process.opencl.poller.stop();
    }
}

fn run(process: &'static Process) -> Option<()> {
    let (poller, watch) = (&process.opencl.poller, &process.opencl.watch);
    let (mut idle_periods, mut added, mut known_id) = (0, 0, 0);
    loop {
        let mut passes = poller.passes.lock().ok()?;
        passes.thread_id = linux::thread_id();
        let unasked = |passes: &mut Passes| passes.requested <= passes.begun;
        passes = poller.changed.wait_timeout_while(passes, PERIOD, unasked).ok()?.0;
        // Newer commands are left to the program's own waits for now: a second thread in the
        // driver would slow the one that enqueues.
        let old_enough = std::mem::replace(&mut known_id, objects::last_id());
        let last = if unasked(&mut passes) { old_enough } else { watch::ALL };
        passes.begun += 1;
        drop(passes);

        let stopped = poller.stopped.load(SeqCst);
        if !stopped && !watch.is_empty() {
            thread::with_current(|thread| watch::collect(thread, last));
        }
        process.file.note_time();
        poller.passes.lock().ok()?.ended += 1;
        poller.changed.notify_all();

        let was_idle = std::mem::replace(&mut added, watch.added()) == added && watch.is_empty();
        idle_periods = if was_idle { idle_periods + 1 } else { 0 };
        // A command is either added before this, or finds the poller gone and starts another.
        let retire = || watch.is_empty() && poller.running.swap(false, SeqCst);
        if stopped || idle_periods >= IDLE_PERIODS && watch.without_additions(retire)? {
            return None;
        }
    }
}

/// Has the poller collect now. For places where a driver may hold locks that collecting needs.
pub fn collect_elsewhere(thread: &Thread) {
    let state = &thread.process.opencl;
    if !state.watch.is_empty() && !state.poller.stopped.load(SeqCst) {
        state.poller.wait_for(|passes| {
            passes.requested = passes.begun + 1;
            passes.requested
        });
    }
}

/// Lets go of every finished command's event, also those in the poller's hands, so that reference
/// counts and destructors are as they would be without ndscope.
#[inline]
pub fn settle(thread: &Thread) {
    let state = &thread.process.opencl;
    watch::collect(thread, watch::ALL);
    if !state.watch.is_empty() {
        state.poller.wait_for(|passes| passes.begun);
    }
}

pub fn stop_and_wait(thread: &Thread) {
    let poller = &thread.process.opencl.poller;
    poller.stop();
    poller.wait_for(|passes| passes.begun);
}
