//! Decides on which thread times are collected, and whether that is worth it now.

use super::scope::Scope;
use super::watch;
use crate::thread::Thread;
use std::cell::Cell;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

/// Too high after an exception or a fork, which only shortens some waits.
static RUNNING_CALLBACKS: AtomicUsize = AtomicUsize::new(0);

thread_local! {
    static DRIVER_MAY_HOLD_LOCKS: Cell<bool> = const { Cell::new(false) };
    static IS_IN_CALLBACK: Cell<bool> = const { Cell::new(false) };
}

/// Runs one of the program's callbacks, on a thread that the device's work may need.
pub fn in_callback(callback: impl FnOnce()) {
    let outer = IS_IN_CALLBACK.replace(true);
    RUNNING_CALLBACKS.fetch_add(1, Relaxed);
    callback();
    RUNNING_CALLBACKS.fetch_sub(1, Relaxed);
    IS_IN_CALLBACK.set(outer);
}

pub fn any_callback_runs() -> bool {
    RUNNING_CALLBACKS.load(Relaxed) != 0
}

pub fn is_in_callback() -> bool {
    IS_IN_CALLBACK.get()
}

/// Runs one of the program's callbacks, in which a question about an event might deadlock.
///
/// An exception leaves the mark set, which only makes this thread's waits slower.
pub fn under_drivers_locks(callback: impl FnOnce()) {
    let outer = DRIVER_MAY_HOLD_LOCKS.replace(true);
    callback();
    DRIVER_MAY_HOLD_LOCKS.set(outer);
}

/// For the moment before the program learns that the commands of `scope` have finished.
#[inline]
pub fn collect(thread: &Thread, scope: impl FnOnce() -> Scope) {
    if !thread.process.opencl.watch.is_empty() {
        collect_scope(thread, scope());
    }
}

fn collect_scope(thread: &Thread, scope: Scope) {
    if DRIVER_MAY_HOLD_LOCKS.get() {
        collect_elsewhere(thread);
    } else {
        watch::collect(thread, scope);
    }
}

/// For places where a driver may hold locks that collecting needs.
pub fn collect_elsewhere(thread: &Thread) {
    let state = &thread.process.opencl;
    if !state.watch.is_empty() {
        state.poller.collect_now();
    }
}

/// Likewise, for callbacks that may come once for every command of a long backlog.
pub fn sweep_elsewhere(thread: &Thread) {
    if thread.process.opencl.watch.sweep_is_due() {
        collect_elsewhere(thread);
    }
}

/// Lets go of every finished command's event, also those in the poller's hands, so that reference
/// counts and destructors are as they would be without ndscope.
#[inline]
pub fn settle(thread: &Thread) {
    let state = &thread.process.opencl;
    if thread.takes_snapshots && !is_in_callback() {
        state.snapshots.settle();
    }
    if state.watch.is_empty() || DRIVER_MAY_HOLD_LOCKS.get() || !state.watch.sweep_is_due() {
        return;
    }
    watch::collect(thread, Scope::EVERYTHING);
    if !state.watch.is_empty() {
        state.poller.let_pass_end();
    }
}
