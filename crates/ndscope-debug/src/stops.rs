//! What the engine and its fronts exchange. Users' text in it is not yet fit for a terminal.

use ndscope_kernel::expression::Parts;
use ndscope_model::kernel::{Finding, Place};
use std::path::PathBuf;

/// From 1.
pub type BreakpointId = u32;
/// A global id.
pub type WorkItem = [u64; 3];

/// The debugger can go on after each.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Error {
    /// The request is at fault, such as a bad expression.
    #[error("{0}")]
    Request(String),
    /// ndscope could not do what was asked.
    #[error("{0}")]
    Failed(String),
    #[error("no kernel is stopped")]
    NotStopped,
    #[error("interrupted")]
    Interrupted,
}

pub(crate) fn refuse<T>(why: impl Into<String>) -> Result<T, Error> {
    Err(Error::Request(why.into()))
}

#[derive(Clone, Debug, PartialEq)]
pub enum Location {
    /// `file` is a [`Source`]'s name, a path, or the last parts of one. Without it, the line is in
    /// the file of each kernel that is launched.
    Line {
        file: Option<String>,
        line: u64,
    },
    Function(String),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Trigger {
    At(Location),
    /// A change of this expression, in this frame of the present stop. Global and local memory is
    /// watched at its present address, for all work-items of the launch.
    Change {
        expression: String,
        frame: usize,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub struct Wish {
    pub trigger: Trigger,
    pub condition: Option<String>,
    /// What to print in place of stopping: `printf`'s arguments, as OpenCL C.
    pub printed: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Standing {
    /// No kernel with its place has been seen yet.
    Pending,
    /// With why it is not where it was asked for, if it moved.
    Placed {
        file: String,
        line: u64,
        function: String,
        note: Option<String>,
    },
    Watching,
    /// It cannot hit in what has been seen so far, for this reason.
    Idle(String),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Breakpoint {
    pub id: BreakpointId,
    pub wish: Wish,
    pub standing: Standing,
    pub is_enabled: bool,
    /// Since `run`.
    pub hits: u64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Motion {
    /// To a hit: this work-item's, then another's, then in a later launch.
    Continue,
    /// To another line, over calls.
    Next,
    /// To another line, into calls.
    Step,
    /// To the next statement, even on this line.
    Statement,
    /// Out of the function in this frame.
    Finish(usize),
    /// As `Continue`, but past the rest of this work-item.
    NextWorkItem,
    /// As `Continue`, but past the rest of this launch.
    NextLaunch,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Direction {
    Forward,
    Backward,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Halt {
    Stopped(Box<Stop>),
    /// Between launches. `Continue` goes on.
    Paused,
    /// There are no more launches.
    Ended(Ending),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Stop {
    pub cause: Cause,
    /// The further breakpoints and watchpoints that hit at this step.
    pub other_causes: Vec<Cause>,
    pub launch: LaunchInfo,
    pub work_item: WorkItem,
    pub group: [u64; 3],
    pub local_id: [u64; 3],
    /// The innermost.
    pub frame: Frame,
    /// This work-item's steps before this one: statements, and returns from calls.
    pub step: u64,
    /// Those that it has passed.
    pub barriers: u64,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Cause {
    /// A step has been made, or another work-item chosen.
    Arrived,
    Breakpoint(BreakpointId),
    /// In the direction of the motion. The two are equal where a work-item writes what shared memory
    /// had at the launch, since another may have changed it meanwhile.
    Changed {
        id: BreakpointId,
        expression: String,
        old: String,
        new: String,
    },
    /// The watchpoint has been deleted.
    OutOfScope(BreakpointId),
    /// With the function's result, if it has one.
    Returned(Option<Shown>),
    /// The statement that is next does this.
    Finding(Box<Finding>),
    Interrupted,
    /// There is nothing before this step, or no hit before it in this launch.
    Start,
    /// There is nothing after this step for this work-item.
    End,
}

#[derive(Clone, Debug, PartialEq)]
pub struct LaunchInfo {
    pub kernel: String,
    /// Among those of this name, from 1.
    pub number: u64,
    /// Among those that were stopped in, so that it differs whenever the launch does.
    pub serial: u64,
    pub device: String,
    pub global: [u64; 3],
    pub local: [u64; 3],
    pub offset: [u64; 3],
}

#[derive(Clone, Debug, PartialEq)]
pub struct Frame {
    pub function: String,
    /// Its `file` is a [`Source`]'s name.
    pub place: Place,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Ending {
    /// Such as "exit status 0". `None` for capsules.
    pub program: Option<String>,
    pub status: Option<i32>,
    /// Why no launch was seen, if none was.
    pub silence: Option<String>,
    /// The breakpoints that never hit, each with why.
    pub unhit: Vec<(Breakpoint, String)>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Source {
    /// No two have the same.
    pub name: String,
    /// `None` if it exists only as a string, or if the file no longer has this text.
    pub path: Option<PathBuf>,
    pub lines: Vec<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Function {
    pub name: String,
    pub file: String,
    pub line: u64,
}

/// It holds until the debugger next moves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ValueId(pub u32);

#[derive(Clone, Debug, PartialEq)]
pub struct Shown {
    pub name: String,
    pub type_name: String,
    /// On one line. An unknown value is its reason in angle brackets.
    pub text: String,
    pub parts: Parts,
    pub id: ValueId,
    /// What gives this value in its frame. `None` for a variable that another hides.
    pub expression: Option<String>,
}

/// What the user should learn while the engine is at work.
#[derive(Clone, Debug, PartialEq)]
pub enum Notice {
    /// What it is about to do, which may take seconds.
    Progress(String),
    /// Such as that two runs differed, or that a launch could not be debugged.
    Warning(String),
    /// By a `dprintf`.
    Printed { work_item: WorkItem, text: String },
    /// Its standing has changed.
    Breakpoint(Breakpoint),
}
