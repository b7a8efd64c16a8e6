//! What the counters of NVIDIA's GPUs say about a launch.

mod figures;
pub mod old_names;
mod roofline;
pub mod set;
#[cfg(test)]
mod tests;
mod verdict;

use ndscope_model::counters::{Counted, Reading};

/// `launch` has the counters of [`set::usual`], as far as its device has them.
pub fn reading(launch: &Counted) -> Reading {
    Reading {
        verdict: Some(verdict::verdict(launch)),
        sections: figures::sections(launch),
        roofline: roofline::roofline(launch),
    }
}
