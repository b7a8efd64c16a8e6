//! Plain data that ndscope's crates exchange. Nothing here depends on which API a program used.
//!
//! Times named `…_ns` that mark a moment are on the host's monotonic clock.

mod event;
mod process;
mod run;
pub mod text;

pub use event::{
    Annotation, Build, Call, CallDetails, Command, CommandKind, Device, Failure, Fold, Function,
    Launch, Locate, Multiprocessor, Object, ObjectKind, Outcome, ProgramText, Queue, Range,
    Resources, SiteId, TextKind, Times,
};
pub use process::{Ending, Gap, Loss, LossReason, OpenCall, Process, Route, Tracer};
pub use run::{Exit, Limits, Obstacle, Run, RunEnd, Sighting, Status, TraceInfo};
