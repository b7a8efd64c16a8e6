//! Records OpenCL.
//!
//! [`attach`] puts [`thunks`] between the loader and the drivers. Each thunk runs
//! [`call::intercept`], which records the call and runs the [`hooks`] that it needs.

mod attach;
mod call;
mod describe;
mod driver;
mod encode;
mod hooks;
mod memory;
mod objects;
mod poller;
mod stamps;
mod thunks;
mod watch;

pub use attach::entry_points;
pub(crate) use driver::announce_routes;
pub(crate) use objects::free_locks_after_fork;

use crate::thread::Thread;

/// The OpenCL state that a forked child does not inherit.
#[derive(Default)]
pub(crate) struct State {
    watch: watch::Watch,
    poller: poller::Poller,
    functions: describe::Functions,
    property_lists: hooks::PropertyLists,
}

impl State {
    pub fn is_polling(&self) -> bool {
        self.poller.is_running()
    }

    pub fn stop_polling(&self) {
        self.poller.stop();
    }
}

/// Times what has finished, and makes sure that no thread of ours is in a driver that goes away.
pub(crate) fn shut_down(thread: &Thread) {
    poller::collect_elsewhere(thread);
    poller::stop_and_wait(thread);
}
