//! The result of checking one launch.

use super::{Omission, Place};
use serde::{Deserialize, Serialize};

/// What can be turned on by itself. Indices and pointers are always checked, since the other
/// checks rely on them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Check {
    /// Also alignment, division by zero and `printf`.
    Bounds,
    Races,
    Barriers,
    Uninitialized,
    Nan,
}

impl Check {
    pub const USUAL: [Self; 4] = [Self::Bounds, Self::Races, Self::Barriers, Self::Uninitialized];
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum FindingId {
    OutOfBounds,
    DataRace,
    BarrierDivergence,
    UninitializedRead,
    Misaligned,
    DivisionByZero,
    PrintfFormat,
    Nan,
}

/// One fault at one place, however often it happened.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    pub id: FindingId,
    #[serde(flatten)]
    pub place: Place,
    /// The global id of the first work-item that was seen to do it.
    pub work_item: [u64; 3],
    /// One sentence that is complete without the source.
    pub message: String,
    /// A few words to stand under the place.
    pub label: String,
    /// How often it happened. `None` where that is not counted.
    pub count: Option<u64>,
    /// The kernel's argument or the variable that was accessed.
    pub argument: Option<String>,
    /// In elements, or in bytes where the access does not fit the elements.
    pub index: Option<i64>,
    /// In the same unit as `index`.
    pub size: Option<u64>,
    /// Such as the other access of a race.
    pub related: Vec<Related>,
    pub notes: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Related {
    #[serde(flatten)]
    pub place: Place,
    pub work_item: Option<[u64; 3]>,
    pub label: String,
}

/// What one call of `printf` gives.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Printed {
    pub work_item: [u64; 3],
    pub text: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Checked {
    /// In the order of the source.
    pub findings: Vec<Finding>,
    /// The launch is clean only if this is empty too.
    pub omissions: Vec<Omission>,
    /// By work-item, x first, and for each in the order of its calls.
    pub printed: Vec<Printed>,
    /// Calls of `printf` for which there was no room.
    pub unprinted: u64,
    /// The instrumented kernel's time.
    pub kernel_ns: u64,
}
