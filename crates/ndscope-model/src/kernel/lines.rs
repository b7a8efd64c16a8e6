//! The profile of one launch, line by line.

use super::{Omission, Place, Printed, SourceFile};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Lines {
    pub kernel: String,
    pub device: String,
    pub work_items: u64,
    /// The median time of the kernel as it is written.
    pub plain_ns: u64,
    /// The time of the kernel that gave the exact counts.
    pub counting_ns: u64,
    /// Every line with code that the kernel could reach, by file and line.
    pub lines: Vec<Line>,
    /// The machine for which [`Line::modelled`] holds. `None` if it was not asked for.
    pub warp: Option<Warp>,
    pub clock: Clock,
    pub roofline: Option<Roofline>,
    /// The most costly first.
    pub findings: Vec<Advice>,
    pub omissions: Vec<Omission>,
    pub printed: Vec<Printed>,
    pub unprinted: u64,
    /// The files that `lines` names.
    #[serde(skip)]
    pub files: Vec<SourceFile>,
}

/// Counts are exact, summed over the work-items, and of the source as it is written.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Line {
    pub file: String,
    pub line: u64,
    /// Of the part of the line that ran most often, such as a loop's condition.
    pub executions: u64,
    pub global_read_bytes: u64,
    pub global_write_bytes: u64,
    pub local_read_bytes: u64,
    pub local_write_bytes: u64,
    pub constant_read_bytes: u64,
    /// Of arrays and through pointers. Plain variables are not counted.
    pub private_read_bytes: u64,
    pub private_write_bytes: u64,
    /// Pixels, whose size in bytes the source does not tell.
    pub image_reads: u64,
    pub image_writes: u64,
    /// Each lane of a vector counts, and `mad` and `fma` count twice.
    pub float_operations: u64,
    pub integer_operations: u64,
    pub barriers: u64,
    pub modelled: Modelled,
    /// Measured, for the line's loads from global, constant and local memory.
    pub load_latency: Option<Latency>,
    /// Measured: how long a work-item waits at the line's barriers.
    pub barrier_latency: Option<Latency>,
}

/// What a GPU that runs work-items in lockstep would do with the addresses and branches that were
/// recorded. `None` where the line has no such code, or never ran.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Modelled {
    /// The mean number of a warp's lanes that run the line together.
    pub active_lanes: Option<f64>,
    /// The share, from 0 to 1, of a warp's passes in which its lanes part ways here.
    pub divergence: Option<f64>,
    /// Sectors a request.
    pub global_reads: Option<Requests>,
    pub global_writes: Option<Requests>,
    /// Passes over the banks a request.
    pub local_accesses: Option<Requests>,
}

/// A request is one access in the source by one warp.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Requests {
    /// Estimated for the whole launch.
    pub count: u64,
    /// The mean cost of one.
    pub cost: f64,
    /// What the same bytes would cost if they lay side by side.
    pub ideal: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Warp {
    pub lanes: u64,
    pub sector_bytes: u64,
    pub banks: u64,
    /// False on a CPU, for which the figures say what a GPU would do.
    pub is_the_devices: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Latency {
    /// The mean, in the clock's ticks, without the cost of reading the clock.
    pub ticks: f64,
    pub samples: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Clock {
    #[default]
    NotAsked,
    /// Its name, such as `%clock64`.
    Used(String),
    /// Why there are no latencies.
    Missing(String),
}

/// The best that ndscope's own kernels reached on the device.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Peaks {
    pub bytes_per_second: f64,
    pub operations_per_second: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Roofline {
    /// The kernel's kind of arithmetic: `float`, `double` or `int`.
    pub arithmetic: String,
    pub operations: u64,
    /// The global and constant bytes that the source asks for.
    pub requested_bytes: u64,
    /// The same, but no more than each buffer once in each direction, as with a perfect cache.
    pub least_bytes: u64,
    pub peaks: Peaks,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Advice {
    pub id: AdviceId,
    #[serde(flatten)]
    pub place: Place,
    /// Such as "line 12 reads with a stride of 4 KB: 32 sectors a request where 4 would do".
    pub message: String,
    pub remedy: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum AdviceId {
    Uncoalesced,
    BankConflict,
    Divergence,
}
