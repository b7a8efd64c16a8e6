//! Plain data that ndscope's crates exchange. Nothing here depends on which API a program used.
//!
//! Times named `…_ns` that mark a moment are on the host's monotonic clock. Those of several
//! hosts are shifted onto [one](HostClock) as they are read.

pub mod capsule;
mod command;
pub mod counters;
mod demangle;
mod event;
mod fold;
mod hashes;
pub mod imported;
mod job;
pub mod kernel;
mod process;
mod registers;
mod run;
pub mod sampling;
pub mod sizes;
pub mod text;

pub use command::{
    Argument, Command, CommandKind, Extras, Function, Launch, Outcome, Resources, Times,
};
pub use demangle::demangled;
pub use event::{
    Annotation, Build, Call, CallDetails, CallKind, Counter, Device, Failure, Multiprocessor,
    Object, ObjectKind, ProgramText, Queue, Range, Sample, TextKind,
};
pub use fold::{Fold, Locate, SiteId};
pub use hashes::{HashedArgument, Hashes};
pub use job::{Alignment, ClockReading, HostClock, JobKey, JobRank};
pub use process::{
    Ending, Gap, Loss, LossReason, OpenCall, Process, QueueContext, Route, Thread, Tracer,
    Uncounted,
};
pub use registers::{NoRegisters, Spills, Usage, Usages};
pub use run::{
    Exit, GpuSamples, Limits, Machine, Obstacle, Run, RunEnd, Sighting, Status, TraceInfo,
};
