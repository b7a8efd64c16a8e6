//! The result of `counters`, as it is printed and read back.

pub mod cpu;
mod figures;
pub mod nvidia;
mod stalls;

use ndscope_model::counters::{Counted, Reading};
use serde::{Deserialize, Serialize};
pub use stalls::stall_meaning;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Counters {
    pub launches: Vec<Measured>,
    /// Of the whole run, as [`Counted::troubles`] are of one launch.
    pub troubles: Vec<String>,
    pub notes: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Measured {
    #[serde(flatten)]
    pub counted: Counted,
    #[serde(flatten)]
    pub reading: Reading,
}

impl Counters {
    /// Whether something that was asked for could not be measured.
    pub fn has_troubles(&self) -> bool {
        !self.troubles.is_empty() || self.launches.iter().any(|it| !it.counted.troubles.is_empty())
    }

    pub fn leave_out_source(&mut self) {
        let stalls = self.launches.iter_mut().flat_map(|it| &mut it.counted.stalls);
        stalls.for_each(|it| it.files.clear());
    }

    /// Whether showing it shows kernel source.
    pub fn holds_source(&self) -> bool {
        self.launches.iter().flat_map(|it| &it.counted.stalls).any(|it| !it.files.is_empty())
    }
}
