//! Breakpoints, motions and values, over one launch after another.
#![allow(unused_variables)]

use crate::launches::Launches;
use crate::{
    Breakpoint, BreakpointId, Direction, Error, Format, Frame, Function, Halt, Interrupt, Motion,
    Notice, Shown, Source, Stop, ValueId, Wish, WorkItem,
};
use ndscope_capsule::{Capsule, Edits};
use ndscope_device::replay::{Failure, Replayer};
use ndscope_model::kernel::Check;
use std::ops::Range;
use std::time::Duration;

/// Opens a capsule on the user's device, or else on the captured one.
pub type Opener = Box<dyn Fn(&Capsule) -> Result<Replayer, Failure>>;

pub struct Setting {
    pub launches: Box<dyn Launches>,
    pub open: Opener,
    pub edits: Edits,
    pub build_patience: Duration,
    /// For one run of a launch. `None` waits until the user interrupts.
    pub run_patience: Option<Duration>,
    /// It stops at what these find.
    pub checks: Vec<Check>,
    /// Any thread or signal handler may raise it. The engine lowers it as a request begins.
    pub interrupt: Interrupt,
}

/// It must stay on the thread that made it. Frames count from the innermost, which is 0.
pub struct Debugger {}

impl Debugger {
    pub fn new(setting: Setting, listener: Box<dyn FnMut(Notice)>) -> Self {
        todo!()
    }

    pub fn add_breakpoint(&mut self, wish: Wish) -> Result<Breakpoint, Error> {
        todo!()
    }

    pub fn delete_breakpoint(&mut self, id: BreakpointId) -> Result<(), Error> {
        todo!()
    }

    pub fn enable_breakpoint(&mut self, id: BreakpointId, is_enabled: bool) -> Result<(), Error> {
        todo!()
    }

    pub fn set_condition(&mut self, id: BreakpointId, text: Option<String>) -> Result<(), Error> {
        todo!()
    }

    pub fn breakpoints(&self) -> Vec<Breakpoint> {
        todo!()
    }

    /// From the first launch. With `at_entry`, or with a [pin](Self::pin) and no breakpoints, it
    /// stops at the first statement.
    pub fn run(&mut self, at_entry: bool) -> Result<Halt, Error> {
        todo!()
    }

    pub fn resume(&mut self, motion: Motion, direction: Direction) -> Result<Halt, Error> {
        todo!()
    }

    /// Ends the program. Breakpoints stay.
    pub fn kill(&mut self) {
        todo!()
    }

    /// Between `run` and the end.
    pub fn is_running(&self) -> bool {
        todo!()
    }

    /// Breakpoints then hit for this work-item only.
    pub fn pin(&mut self, work_item: Option<WorkItem>) {
        todo!()
    }

    pub fn pinned(&self) -> Option<WorkItem> {
        todo!()
    }

    /// Goes to another work-item of this launch, at the same point if it comes there. A pin follows.
    pub fn switch(&mut self, work_item: WorkItem) -> Result<Stop, Error> {
        todo!()
    }

    pub fn stop(&self) -> Option<&Stop> {
        todo!()
    }

    /// The present work-group, with x first.
    pub fn work_items(&self) -> Vec<WorkItem> {
        todo!()
    }

    pub fn backtrace(&mut self) -> Result<Vec<Frame>, Error> {
        todo!()
    }

    /// The innermost block's first.
    pub fn locals(&mut self, frame: usize, format: Format) -> Result<Vec<Shown>, Error> {
        todo!()
    }

    pub fn arguments(&mut self, frame: usize, format: Format) -> Result<Vec<Shown>, Error> {
        todo!()
    }

    /// `A@N` is the N elements from `A` on.
    pub fn evaluate(&mut self, frame: usize, text: &str, format: Format) -> Result<Shown, Error> {
        todo!()
    }

    /// Its text for each work-item of the group, or `None` for one that does not come to this point.
    pub fn evaluate_all(
        &mut self,
        frame: usize,
        text: &str,
        format: Format,
    ) -> Result<Vec<(WorkItem, Option<String>)>, Error> {
        todo!()
    }

    /// Members, lanes or elements. The range may reach past the last.
    pub fn parts(
        &mut self,
        id: ValueId,
        range: Range<u64>,
        format: Format,
    ) -> Result<Vec<Shown>, Error> {
        todo!()
    }

    /// Those of every kernel that has been seen. For capsules that is so before `run`.
    pub fn sources(&mut self) -> Vec<Source> {
        todo!()
    }

    /// `file` is as in a [`Location`](crate::Location). Without it, the file in which the present
    /// kernel is defined, or else the first.
    pub fn source(&mut self, file: Option<&str>) -> Result<Source, Error> {
        todo!()
    }

    /// The kernels that have been seen, each before the functions that it calls.
    pub fn functions(&mut self) -> Vec<Function> {
        todo!()
    }

    /// The variables in view, for completion. It never runs anything.
    pub fn names(&self, frame: usize) -> Vec<String> {
        todo!()
    }
}
