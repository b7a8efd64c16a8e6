//! What the views need besides the summary. Memory grows with what is distinct, not with the trace.

mod bandwidths;
mod bins;
mod launches;
mod programs;

pub use bandwidths::{Bandwidths, Direction};
pub use bins::{Bin, Bins};
pub use launches::{Kernel, Launches, Shape, ShapeTotals, Variant};
pub use programs::Source;
