//! The kernel debugger. [`Debugger`] walks the records of the launches that it is offered, and
//! knows nothing of its two fronts.

pub mod dap;
mod engine;
pub mod launches;
pub mod mirror;
mod stops;
pub mod terminal;

pub use engine::{Debugger, Setting};
pub use ndscope_device::replay::Interrupt;
pub use ndscope_kernel::expression::{Format, Parts};
pub use stops::{
    Breakpoint, BreakpointId, Cause, Direction, Ending, Error, Frame, Function, Halt, LaunchInfo,
    Location, Motion, Notice, Shown, Source, Standing, Stop, Trigger, ValueId, Wish, WorkItem,
};
