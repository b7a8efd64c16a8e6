//! Says where a recorded program's time went, and why a trace is empty. It does no I/O.
//!
//! [`Totals`] is a fold over a trace's events; [`Summary::new`] merges any number of them.

mod advice;
pub mod build;
mod busy;
mod cause;
pub mod check;
mod commands;
mod configurations;
pub mod counters;
mod coverage;
pub mod diff;
mod distribution;
mod findings;
mod gaps;
mod host_memory;
pub mod instrumented;
pub mod job;
#[cfg(test)]
mod made_up;
mod median;
mod names;
mod objects;
mod occupancy;
pub mod profile;
mod ranges;
pub mod replay;
mod sampling;
mod sites;
mod summary;
mod totals;
pub mod tune;
mod wall;

pub use host_memory::HostMemory;
pub use median::Median;
pub use names::short_names;
pub use objects::Objects;
pub use occupancy::{Limiter, Needs, Occupancy, occupancy};
pub use sampling::rows::{GpuCounter, GpuRow, KernelCounter, KernelSamples, SourceRow};
pub use sampling::throttling::{ThrottleReason, ThrottleRow};
pub use summary::{
    Advice, BuildRow, CallRow, CommandRow, Configuration, FailedCall, Finding, KernelRow,
    LaunchCounter, Launcher, Leak, LeakSite, ProcessRow, RangeRow, SiteRow, Summary, Timing, Topic,
    Wall, WhyUnknown,
};
pub use totals::Totals;

/// A sum that stays in range whatever a damaged trace claims.
fn add(total: &mut u64, more: u64) {
    *total = total.saturating_add(more);
}

/// A sum that stays in range whatever a damaged trace claims.
pub fn sum(values: impl IntoIterator<Item = u64>) -> u64 {
    values.into_iter().fold(0, u64::saturating_add)
}
