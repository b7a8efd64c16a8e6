//! The meaning of OpenCL's records.

mod blame;
mod builds;
mod calls;
mod commands;
mod display;
mod objects;

pub use calls::ThreadState;
pub use commands::Commands;
pub use objects::Objects;
