//! Holds the program's enqueues back while a launch's memory is read, where that is safe.
//!
//! Gates order only what depends on the launch. Waiting also keeps out other threads and queues,
//! and serves drivers that run a command inside its enqueue and cannot hold it behind an event.

use super::{holds, state};
use crate::opencl::collecting::{any_callback_runs, is_in_callback};
use crate::opencl::driver::Driver;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicI64, AtomicU32};
use std::time::Duration;

/// For a wait in which nothing moves: a long kernel, or one that waits for the host. It halves
/// with each wait in vain, down to about a millisecond.
const PATIENCE: Duration = Duration::from_secs(2);
const MAX_HALVINGS: u32 = 11;
/// The debugger promises that the program stands at its launch, also behind a slow one. So it waits
/// this many times as long, unless a callback runs, which may need a lock of the waiting thread.
const ROUNDS_FOR_DEBUGGER: usize = 16;

#[derive(Default)]
pub struct Pace {
    /// While there is one, the device may be waiting for the program.
    pub unset_user_events: AtomicI64,
    vain_waits: AtomicU32,
    /// A thread is putting reads around a launch.
    is_taken: AtomicBool,
    /// The threads that are inside other enqueues.
    sharers: AtomicU32,
}

/// How a thread has entered an enqueue. It fits the two low bits of a word.
#[derive(Clone, Copy, PartialEq)]
pub enum Turn {
    /// It may block for long, so nobody waits for it.
    Aside = 0,
    Shared = 1,
    Own = 2,
}

impl Turn {
    pub fn in_bits(word: usize) -> Self {
        [Self::Aside, Self::Shared, Self::Own, Self::Aside][word & 3]
    }
}

pub fn has_unset_events(driver: Driver<'_>) -> bool {
    state(driver).pace.unset_user_events.load(Relaxed) > 0
}

/// Whether the device goes on while this thread waits for it.
pub fn may_wait(driver: Driver<'_>) -> bool {
    !has_unset_events(driver) && !is_in_callback()
}

/// False if patience ran out.
pub fn wait(driver: Driver<'_>, is_over: impl Fn() -> bool) -> bool {
    let state = state(driver);
    let halvings = state.pace.vain_waits.load(Relaxed);
    let rounds = if holds::are_wanted(driver) { ROUNDS_FOR_DEBUGGER } else { 1 };
    let mut rounds = (0..rounds).take_while(|&round| round == 0 || !any_callback_runs());
    let is_over = rounds.any(|_| state.worker.wait(PATIENCE / (1 << halvings), &is_over));
    if !is_over {
        state.pace.vain_waits.store(MAX_HALVINGS.min(halvings + 1), Relaxed);
    }
    is_over
}

/// Waits for what `wanted` needs, and for the reads of earlier launches.
#[inline]
pub fn enter(driver: Driver<'_>, wanted: Turn) -> Turn {
    let (pace, worker) = (&state(driver).pace, &state(driver).worker);
    let try_to_enter = || match wanted {
        Turn::Aside => !pace.is_taken.load(SeqCst),
        Turn::Own => !pace.is_taken.swap(true, SeqCst),
        Turn::Shared => {
            pace.sharers.fetch_add(1, SeqCst);
            let is_free = !pace.is_taken.load(SeqCst);
            if !is_free {
                pace.sharers.fetch_sub(1, SeqCst);
            }
            is_free
        }
    };
    if !try_to_enter() && (is_in_callback() || !wait(driver, try_to_enter)) {
        return Turn::Aside;
    }
    if wanted == Turn::Own && !is_in_callback() {
        wait(driver, || pace.sharers.load(SeqCst) == 0);
    }
    if !worker.is_idle() && may_wait(driver) {
        wait(driver, || worker.is_idle());
    }
    wanted
}

#[inline]
pub fn leave(driver: Driver<'_>, turn: Turn) {
    match turn {
        Turn::Aside => {}
        Turn::Shared => _ = state(driver).pace.sharers.fetch_sub(1, SeqCst),
        Turn::Own => state(driver).pace.is_taken.store(false, SeqCst),
    }
}
