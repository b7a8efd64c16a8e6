//! Keeps the program's other threads off the device while one launch is replayed. Restoring would
//! undo their work, and the counters would count it.

use super::lock;
use std::cell::Cell;
use std::sync::{Condvar, Mutex, PoisonError};
use std::time::Duration;

struct Gate {
    is_shut: bool,
    /// Threads in a call that uses the device.
    inside: usize,
}

static GATE: Mutex<Gate> = Mutex::new(Gate { is_shut: false, inside: 0 });
static CHANGED: Condvar = Condvar::new();

thread_local! {
    /// The calls that this thread is in, and whether it has shut the gate.
    static OWN: Cell<(usize, bool)> = const { Cell::new((0, false)) };
}

/// Each is followed by [`leave`].
pub fn enter() {
    pass(false);
}

/// As [`enter`], and nobody else may until then. Those inside go on.
pub fn enter_and_shut() {
    pass(true);
}

fn pass(is_alone: bool) {
    let (depth, has_shut) = OWN.get();
    OWN.set((depth + 1, has_shut || is_alone && depth == 0));
    if depth == 0 {
        let waited = CHANGED.wait_while(lock(&GATE), |it| it.is_shut);
        let mut gate = waited.unwrap_or_else(PoisonError::into_inner);
        (gate.is_shut, gate.inside) = (is_alone, gate.inside + 1);
    }
}

/// Whether the others have left within this time. One may be waiting for the launch that is held up.
pub fn is_alone_within(patience: Duration) -> bool {
    let waited = CHANGED.wait_timeout_while(lock(&GATE), patience, |it| it.inside > 1);
    !waited.unwrap_or_else(PoisonError::into_inner).1.timed_out()
}

pub fn leave() {
    match OWN.get() {
        (0, _) => {}
        (1, has_shut) => {
            OWN.set((0, false));
            let mut gate = lock(&GATE);
            (gate.is_shut, gate.inside) = (gate.is_shut && !has_shut, gate.inside - 1);
            CHANGED.notify_all();
        }
        (depth, has_shut) => OWN.set((depth - 1, has_shut)),
    }
}
