//! What makes several runs one job: their ranks, and their hosts' clocks.

use serde::{Deserialize, Serialize};

/// A run's place in a parallel job, as its launcher gave it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct JobRank {
    pub launcher: String,
    pub number: u32,
    /// How many the job has, if its launcher says.
    pub of: Option<u32>,
    /// How often the launcher had started the ranks anew.
    pub restarts: u32,
}

/// A host's wall clock, read against its monotonic clock.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ClockReading {
    /// Containers of one machine have the same, and so one wall clock.
    pub boot: String,
    /// The wall clock minus the monotonic clock.
    pub offset_ns: i64,
    /// How far that difference may be off, since the clocks are read in turn.
    pub read_error_ns: u64,
    /// The kernel's bound on the wall clock's error; `None` if nothing synchronises it.
    pub max_error_ns: Option<u64>,
}

/// How a host's times were put on the trace's one clock.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct HostClock {
    pub host: String,
    pub alignment: Alignment,
    /// A bound on its error against the reference; `None` if there is none.
    pub uncertainty_ns: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Alignment {
    /// The lowest rank's host, to which the others are aligned.
    Reference,
    /// It runs on the reference's kernel.
    SameMachine,
    WallClock,
    /// Its wall clock is plainly wrong, so its first run is taken to start with the reference's.
    JobStart,
}
