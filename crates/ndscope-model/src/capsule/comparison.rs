//! How a launch's output compares with what was expected of it.

use serde::{Deserialize, Serialize};
use std::fmt;

/// A value passes if it is within `absolute + relative × |expected|`, or within `ulps`. Only
/// `absolute` applies to integers, where a share of a large index or count is still a mistake.
/// The default is exact.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Tolerance {
    pub relative: f64,
    pub absolute: f64,
    pub ulps: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Comparison {
    /// In the order of the arguments. Empty if there was nothing to compare with.
    pub compared: Vec<Compared>,
    /// Each memory's name and XXH64, whether it was compared or not.
    pub hashes: Vec<(String, u64)>,
    /// If the launch is to change no memory: those that it may write, and that are not all zeros.
    pub idle: Option<Vec<String>>,
}

impl Comparison {
    /// The first argument that is beyond the tolerance.
    pub fn difference(&self) -> Option<&Compared> {
        self.compared.iter().find(|it| it.first.is_some())
    }
}

/// The memory behind one argument. A vector's lanes and a pixel's channels count as values.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Compared {
    /// From 0. `None` for a part of a memory that no argument reaches.
    pub argument: Option<usize>,
    pub name: String,
    /// `None` if it was compared by bytes.
    #[serde(rename = "type")]
    pub type_name: Option<String>,
    pub values: u64,
    /// The values that are not equal, within the tolerance or not.
    pub unequal: u64,
    /// The values beyond the tolerance.
    pub differing: u64,
    pub first: Option<Mismatch>,
    /// The largest differences. Each is `None` where no tolerance of its kind covers them all.
    pub max_absolute: Option<f64>,
    pub max_relative: Option<f64>,
    pub max_ulps: Option<u64>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Mismatch {
    /// Counted from where the argument points.
    pub element: u64,
    /// As in `out[3].y`, or `image at (4, 7), channel 2`.
    pub place: String,
    pub expected: String,
    pub actual: String,
}

impl fmt::Display for Mismatch {
    fn fmt(&self, to: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(to, "{} is {}, expected {}", self.place, self.actual, self.expected)
    }
}
