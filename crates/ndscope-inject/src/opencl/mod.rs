//! Records OpenCL.
//!
//! [`attach`] puts [`thunks`] between the loader and the drivers. Each thunk runs
//! [`call::intercept`], which records the call and runs the [`hooks`] that it needs.

mod attach;
mod call;
mod collecting;
mod describe;
mod driver;
mod encode;
mod hooks;
mod memory;
mod objects;
mod poller;
mod scope;
mod snapshots;
mod stamps;
mod thunks;
mod watch;

pub use attach::entry_points;
pub(crate) use driver::announce_routes;
pub(crate) use objects::free_locks_after_fork;

/// The OpenCL state that a forked child does not inherit.
#[derive(Default)]
pub(crate) struct State {
    watch: watch::Watch,
    poller: poller::Poller,
    functions: describe::Functions,
    property_lists: hooks::PropertyLists,
    snapshots: snapshots::State,
}

impl State {
    /// Times what has finished, and makes sure that no thread of ours is in a driver that goes away.
    pub fn shut_down(&self) {
        self.snapshots.shut_down();
        self.poller.shut_down(&self.watch);
    }
}
