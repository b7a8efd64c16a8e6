//! Brings every stamp onto the host's monotonic clock.

mod device;
mod host;

pub use device::{DeviceClock, Observed, Stamps};
pub use host::HostClock;
