//! What can be known of a kernel without running it.

mod phases;
mod provenance;
mod touch;
mod uniformity;

pub use phases::Phases;
pub use provenance::{Class, Object, Origin, Provenance, is_tracked, origin};
pub use touch::{Touch, lanes, touches};
pub use uniformity::{Jumps, Meetings, jumps};
