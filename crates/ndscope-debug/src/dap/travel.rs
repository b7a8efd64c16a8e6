//! An editor's motions, each made of as many of the engine's as it takes.

use super::requests::{Granularity, Thread};
use super::session::Session;
use super::wire::Reply;
use crate::Direction::{self, Backward, Forward};
use crate::{Cause, Debugger, Error, Halt, Motion, WorkItem};
use serde_json::{Value, json};

#[derive(Clone, Copy, PartialEq)]
pub enum Goal {
    Run,
    Switch(WorkItem),
    Move(Journey),
}

#[derive(Clone, Copy, PartialEq)]
pub struct Journey {
    /// Who moves, if not the present work-item.
    pub work_item: Option<WorkItem>,
    pub motion: Motion,
    pub direction: Direction,
    /// It does not end in a function that is called on the way.
    pub is_over_calls: bool,
}

impl Journey {
    pub fn new(motion: Motion, direction: Direction) -> Self {
        Self { work_item: None, motion, direction, is_over_calls: motion == Motion::Next }
    }

    fn is_step(self) -> bool {
        !matches!(self.motion, Motion::Continue | Motion::NextWorkItem | Motion::NextLaunch)
    }
}

impl Session {
    pub fn plan(&mut self, command: &str, asked: &Thread) -> Reply {
        let is_fine = asked.granularity == Some(Granularity::Statement);
        let mut journey = match command {
            "continue" => Journey::new(Motion::Continue, Forward),
            "reverseContinue" => Journey::new(Motion::Continue, Backward),
            "stepOut" => Journey::new(Motion::Finish(0), Forward),
            "stepIn" => Journey::new(Motion::Step, Forward),
            "stepBack" => Journey::new(Motion::Next, Backward),
            _ => Journey::new(Motion::Next, Forward),
        };
        if is_fine && matches!(journey.motion, Motion::Next | Motion::Step) {
            journey.motion = Motion::Statement;
        }
        if self.debugger.stop().is_some() {
            let work_item = self.work_item_of(asked.thread_id)?;
            // All threads continue, and from the last hit, so that none is missed or seen twice.
            journey.work_item = Some(work_item).filter(|_| command != "continue");
        }
        self.check_possible(journey)?;
        self.goal = Some(Goal::Move(journey));
        Ok(if command == "continue" { json!({"allThreadsContinued": true}) } else { Value::Null })
    }

    pub fn check_possible(&self, journey: Journey) -> Result<(), Error> {
        let needs_stop = journey.is_step() || journey.direction == Backward;
        let is_possible =
            self.debugger.stop().is_some() || self.debugger.is_running() && !needs_stop;
        if is_possible { Ok(()) } else { Err(Error::NotStopped) }
    }

    pub fn set_off_unasked(&mut self, goal: Goal) {
        (self.goal, self.is_unasked) = (Some(goal), true);
    }

    /// Does what must come after a response.
    pub fn follow_up(&mut self) {
        let Some(goal) = self.goal.take() else { return };
        if std::mem::take(&mut self.is_unasked) {
            let body = json!({"threadId": self.present_thread(), "allThreadsContinued": true});
            self.wire.event("continued", body);
        }
        self.handles.forget();
        self.returned = None;
        self.inbox.set_moving(true);
        let outcome = self.reach(goal);
        self.inbox.set_moving(false);
        self.progress.end();
        while let Some(pause) = self.inbox.take_pause() {
            self.wire.respond(&pause, Ok(Value::Null));
        }
        if !self.inbox.is_ending() {
            self.report(goal, outcome);
        }
    }

    fn reach(&mut self, goal: Goal) -> Result<Halt, Error> {
        match goal {
            Goal::Switch(work_item) => {
                Ok(Halt::Stopped(self.engine_to_move().switch(work_item)?.into()))
            }
            Goal::Run => {
                let at_entry = self.stops_on_entry;
                let halt = self.engine_to_move().run(at_entry)?;
                self.go_on(halt, Journey::new(Motion::Continue, Forward), None)
            }
            Goal::Move(journey) => {
                let present = self.debugger.stop().map(|it| it.work_item);
                if let Some(other) = journey.work_item.filter(|&it| Some(it) != present) {
                    self.engine_to_move().switch(other)?;
                }
                let deepest = match journey.motion {
                    Motion::Finish(frame) => Some(self.depth()?.saturating_sub(frame + 1).max(1)),
                    _ if journey.is_over_calls => Some(self.depth()?),
                    _ => None,
                };
                let halt = self.engine_to_move().resume(journey.motion, journey.direction)?;
                self.go_on(halt, journey, deepest)
            }
        }
    }

    /// Passes the halts that are not for the user: those for an errand, hits that a count leaves
    /// out, and steps with more than `deepest` frames.
    fn go_on(
        &mut self,
        mut halt: Halt,
        journey: Journey,
        deepest: Option<usize>,
    ) -> Result<Halt, Error> {
        let is_forward = journey.direction == Forward;
        loop {
            let motion = match &mut halt {
                Halt::Ended(_) => return Ok(halt),
                Halt::Paused => {
                    self.run_errands();
                    Motion::Continue
                }
                Halt::Stopped(stop) => {
                    let causes = std::iter::once(&stop.cause).chain(&stop.other_causes);
                    let is_left_out =
                        is_forward && causes.filter(|it| self.counts(it)).count() == 0;
                    if is_left_out {
                        stop.cause = Cause::Arrived;
                    }
                    let has_returned = matches!(stop.cause, Cause::Returned(_));
                    let is_finish = matches!(journey.motion, Motion::Finish(_));
                    match deepest.filter(|_| has_returned || stop.cause == Cause::Arrived) {
                        None if is_left_out && !journey.is_step() => Motion::Continue,
                        None => return Ok(halt),
                        Some(deepest) => match self.depth()?.checked_sub(deepest + 1) {
                            Some(frame) => Motion::Finish(frame),
                            // It is in the middle of the statement that was to be passed.
                            None if has_returned && is_forward && !is_finish => journey.motion,
                            None => return Ok(halt),
                        },
                    }
                }
            };
            if self.inbox.wants_halt() {
                return Err(Error::Interrupted);
            }
            halt = self.engine_to_move().resume(motion, journey.direction)?;
        }
    }

    /// False for a hit that its breakpoint's count leaves out.
    fn counts(&mut self, cause: &Cause) -> bool {
        let (&Cause::Breakpoint(id) | &Cause::Changed { id, .. }) = cause else { return true };
        let counted = self.book.borrow_mut().held_as(id).map(|it| (it.count(), it.is_spent()));
        if counted == Some((false, true)) {
            // Otherwise all later hits of all launches would be visited, to no end.
            _ = self.debugger.enable_breakpoint(id, false);
        }
        counted.is_none_or(|it| it.0)
    }

    fn run_errands(&mut self) {
        while let Some(request) = self.inbox.take_errand() {
            let reply = self.answer(&request);
            self.wire.respond(&request, reply);
        }
    }

    fn engine_to_move(&mut self) -> &mut Debugger {
        self.inbox.before_motion();
        &mut self.debugger
    }

    fn depth(&mut self) -> Result<usize, Error> {
        Ok(self.debugger.backtrace()?.len())
    }
}
