//! Linux's `perf_event` counters, over all the threads of this process.

mod access;
mod events;
mod gap;
mod linux;
mod passes;

pub use events::{EVENTS, Event, event};
pub use gap::Gap;
pub(crate) use passes::Passes;
pub use passes::obstacles;

use serde::{Deserialize, Serialize};

/// One launch's counts.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Counts {
    /// In the order in which they were asked for.
    pub values: Vec<Result<u64, Gap>>,
    /// The launch's time in each pass.
    pub times_ns: Vec<u64>,
    /// The hardware was not allowed to count in Linux itself.
    pub is_user_only: bool,
}
