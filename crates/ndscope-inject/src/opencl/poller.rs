//! The background thread that times commands for which nobody waits. It ends when it has been
//! idle for a while, so it never keeps a process alive.

use super::scope::{Behind, Scope};
use super::watch::{self, Watch};
use crate::ids;
use crate::linux;
use crate::process::{self, Process};
use crate::thread::{self, Thread};
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU32};
use std::sync::{Condvar, Mutex, Once};
use std::time::Duration;

const PERIOD: Duration = Duration::from_millis(50);
const IDLE_PERIODS: u32 = 40;
/// How long the program waits for the poller, which may be stuck behind a lock that the program's
/// thread holds. It halves with each wait in vain, down to about 100 µs.
const PATIENCE: Duration = Duration::from_millis(100);
const MAX_HALVINGS: u32 = 10;
const PATIENCE_AT_EXIT: Duration = Duration::from_millis(250);

#[derive(Default)]
pub struct Poller {
    running: AtomicBool,
    stopped: AtomicBool,
    vain_waits: AtomicU32,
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

impl Passes {
    fn request(&mut self) -> u64 {
        self.requested = self.begun + 1;
        self.requested
    }
}

impl Poller {
    fn is_running(&self) -> bool {
        self.running.load(SeqCst) && !self.stopped.load(SeqCst)
    }

    pub fn collect_now(&self) {
        if self.is_running() {
            self.wait_briefly_for(Passes::request);
        }
    }

    pub fn let_pass_end(&self) {
        self.wait_briefly_for(|passes| passes.begun);
    }

    pub fn shut_down(&self, watch: &Watch) {
        // A signal handler that exits may have interrupted the very thread that holds the lock.
        let is_free = |_| {
            let is_free = self.passes.try_lock().is_ok();
            if !is_free {
                std::thread::sleep(Duration::from_millis(1));
            }
            is_free
        };
        let can_wait = self.is_running() && (0..PATIENCE_AT_EXIT.as_millis()).any(is_free);
        if can_wait && !watch.is_empty() {
            self.wait_for(Passes::request, PATIENCE_AT_EXIT);
        }
        self.stopped.store(true, SeqCst);
        if can_wait {
            self.wait_for(|passes| passes.begun, PATIENCE_AT_EXIT);
        }
    }

    fn wait_briefly_for(&self, choose: impl FnOnce(&mut Passes) -> u64) {
        let halvings = self.vain_waits.load(Relaxed);
        if self.wait_for(choose, PATIENCE / (1 << halvings)) == Some(false) {
            self.vain_waits.store(MAX_HALVINGS.min(halvings + 1), Relaxed);
        }
    }

    /// Waits for the end of the pass that `choose` names. False if patience ran out.
    fn wait_for(
        &self,
        choose: impl FnOnce(&mut Passes) -> u64,
        patience: Duration,
    ) -> Option<bool> {
        let mut passes = self.passes.lock().ok()?;
        let pass = choose(&mut passes);
        // A destructor callback can run on the poller, when it releases an event.
        if passes.ended >= pass || passes.thread_id == linux::thread_id() {
            return Some(true);
        }
        self.changed.notify_all();
        let goes_on = |passes: &mut Passes| passes.ended < pass;
        Some(!self.changed.wait_timeout_while(passes, patience, goes_on).ok()?.1.timed_out())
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
    let _no_handlers = linux::BlockedSignals::all();
    if std::thread::Builder::new().name("ndscope".into()).spawn(move || run(process)).is_err() {
        process.opencl.poller.stopped.store(true, SeqCst);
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
        let old_enough = std::mem::replace(&mut known_id, ids::last_id());
        let scope = if unasked(&mut passes) {
            Scope::only(Behind::all_up_to(old_enough))
        } else {
            Scope::EVERYTHING
        };
        passes.begun += 1;
        drop(passes);

        let stopped = poller.stopped.load(SeqCst);
        if !stopped && !watch.is_empty() {
            thread::with_current(|thread| watch::collect(thread, scope));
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
