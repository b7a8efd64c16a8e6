//! The result of `lines`, as it is printed and read back.

use crate::instrumented::Output;
use ndscope_model::kernel::{Lines, Roofline, SourceFile};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Profile {
    #[serde(flatten)]
    pub figures: Lines,
    /// `None` without a roofline, or for a kernel that neither computes nor moves anything.
    pub placement: Option<Placement>,
    #[serde(flatten)]
    pub output: Output,
    /// The text of the files that the figures name.
    pub files: Vec<SourceFile>,
}

/// Where a launch stands under the device's roofline.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Placement {
    pub operations_per_second: f64,
    /// Of [`Roofline::least_bytes`].
    pub bytes_per_second: f64,
    /// The peak that it is nearer to.
    pub bound: Bound,
    /// Of that peak. Above 1 where caches serve the bytes, or the compiler removes operations.
    pub share: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Bound {
    Memory,
    Arithmetic,
}

impl Placement {
    fn of(roofline: &Roofline, time_ns: u64) -> Option<Self> {
        let rate = |amount: u64| amount as f64 * 1e9 / time_ns as f64;
        let (operations_per_second, bytes_per_second) =
            (rate(roofline.operations), rate(roofline.least_bytes));
        let arithmetic = operations_per_second / roofline.peaks.operations_per_second;
        let memory = bytes_per_second / roofline.peaks.bytes_per_second;
        let bound = if memory > arithmetic { Bound::Memory } else { Bound::Arithmetic };
        let placement =
            Self { operations_per_second, bytes_per_second, bound, share: memory.max(arithmetic) };
        (memory + arithmetic).is_normal().then_some(placement)
    }
}

impl Profile {
    pub fn new(mut figures: Lines, output: Output) -> Self {
        let files = std::mem::take(&mut figures.files);
        let placement =
            figures.roofline.as_ref().and_then(|it| Placement::of(it, figures.plain_ns));
        Self { figures, placement, output, files }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use ndscope_model::kernel::Peaks;

    #[test]
    fn a_launch_is_placed_under_the_nearer_peak() {
        let place = |operations, least_bytes, time_ns| {
            let peaks = Peaks { bytes_per_second: 1e10, operations_per_second: 1e11 };
            let arithmetic = "float".into();
            let roofline =
                Roofline { arithmetic, operations, requested_bytes: 0, least_bytes, peaks };
            Placement::of(&roofline, time_ns).map(|it| (it.bound, it.share))
        };
        assert_eq!(place(1000, 5000, 1000), Some((Bound::Memory, 0.5)));
        assert_eq!(place(25_000, 1000, 1000), Some((Bound::Arithmetic, 0.25)));
        assert_eq!(place(0, 20_000, 1000), Some((Bound::Memory, 2.0)));
        assert_eq!([place(0, 0, 1000), place(1, 1, 0)], [None, None]);
    }
}
