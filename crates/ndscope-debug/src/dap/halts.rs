//! Tells the editor where a motion has ended, and why.

use super::breakpoints::Set;
use super::requests::Thread;
use super::session::Session;
use super::travel::Goal;
use super::wire::Reply;
use crate::stops::refuse;
use crate::{
    BreakpointId, Cause, Ending, Error, Halt, LaunchInfo, Location, Stop, Trigger, Wish, WorkItem,
};
use ndscope_model::kernel::{Finding, Related};
use ndscope_model::text::{file_name, triple};
use serde_json::{Value, json};

impl Session {
    pub fn report(&mut self, goal: Goal, outcome: Result<Halt, Error>) {
        self.output.flush();
        self.refresh_sources();
        self.book.borrow_mut().tell_changes(&self.wire);
        match outcome {
            Ok(Halt::Stopped(stop)) => self.report_stop(goal, *stop),
            Ok(Halt::Ended(ending)) => {
                self.report_ending(&ending);
                self.report_termination();
            }
            Ok(Halt::Paused) => self.stopped(json!({"reason": "pause"})),
            Err(error) => {
                if error != Error::Interrupted {
                    self.wire.warn(&error.to_string());
                }
                if self.debugger.is_running() {
                    self.stopped(json!({"reason": "pause"}));
                } else {
                    self.report_termination();
                }
            }
        }
    }

    /// Only once, since some editors answer the event with `terminate`.
    pub fn report_termination(&mut self) {
        if !std::mem::replace(&mut self.has_terminated, true) {
            self.wire.event("terminated", Value::Null);
        }
    }

    fn stopped(&self, mut body: Value) {
        body["threadId"] = self.present_thread().into();
        body["allThreadsStopped"] = true.into();
        self.wire.event("stopped", body);
    }

    fn report_stop(&mut self, goal: Goal, stop: Stop) {
        if self.announced.replace(stop.launch.serial) != Some(stop.launch.serial) {
            self.wire.say(&launch_line(&stop.launch));
        }
        let body = self.account(goal, stop.work_item, stop.cause);
        stop.other_causes.into_iter().for_each(|it| _ = self.account(goal, stop.work_item, it));
        self.stopped(body);
    }

    /// Tells the user what there is to say of a cause, and gives the body of its `stopped` event.
    fn account(&mut self, goal: Goal, id: WorkItem, cause: Cause) -> Value {
        let work_item = triple(id);
        let remark = |reason: &str, description: &str, line: String| {
            self.wire.say(&line);
            json!({"reason": reason, "description": description})
        };
        match cause {
            Cause::Arrived if goal == Goal::Run => json!({"reason": "entry"}),
            Cause::Arrived => json!({"reason": "step"}),
            Cause::Returned(value) => {
                self.returned = value.map(|it| (id, it));
                json!({"reason": "step"})
            }
            Cause::Interrupted => json!({"reason": "pause"}),
            Cause::Breakpoint(id) => self.hit(id),
            Cause::Changed { id, expression, old, new } => {
                self.wire.say(&match old == new {
                    true => format!("{work_item} {expression} was written again with {new}"),
                    false => format!("{work_item} {expression} changed from {old} to {new}"),
                });
                self.hit(id)
            }
            Cause::OutOfScope(id) => {
                let mut book = self.book.borrow_mut();
                let gone = book.held_as(id).map(|it| it.id);
                book.remove(&self.wire, |it| Some(it.id) == gone);
                let line = "a watched variable is out of scope, and no longer watched";
                remark("data breakpoint", "Out of scope", line.into())
            }
            Cause::Start => {
                let line = format!("work-item {work_item} has nothing before this");
                remark("entry", "At the start", line)
            }
            Cause::End => {
                let line = format!("work-item {work_item} has nothing after this statement");
                remark("step", "At the work-item's end", line)
            }
            Cause::Finding(finding) => {
                self.wire.say(&explanation(&finding));
                json!({"reason": "exception", "text": finding.id})
            }
        }
    }

    fn hit(&self, id: BreakpointId) -> Value {
        let mut book = self.book.borrow_mut();
        let entry = book.held_as(id);
        let reason = match entry.as_ref().map(|it| &it.set) {
            Some(Set::Functions) => "function breakpoint",
            Some(Set::Data) => "data breakpoint",
            Some(Set::File(_)) | None => "breakpoint",
        };
        json!({"reason": reason, "hitBreakpointIds": entry.map(|it| [it.id])})
    }

    fn report_ending(&self, ending: &Ending) {
        ending.silence.iter().for_each(|it| self.wire.warn(it));
        let (book, unhit) =
            (self.book.borrow(), ending.unhit.iter().map(|it| (&it.0, it.1.clone())));
        for (breakpoint, why) in unhit.chain(book.uncounted()) {
            self.wire.say(&format!("{} never hit: {why}", title(&breakpoint.wish)));
        }
        match &ending.program {
            Some(how) => self.wire.say(&format!("the program has ended: {how}")),
            None => self.wire.say("there are no more launches"),
        }
        self.wire.event("exited", json!({"exitCode": ending.status.unwrap_or(0)}));
    }

    pub fn exception_info(&self, asked: &Thread) -> Reply {
        let work_item = self.work_item_of(asked.thread_id)?;
        let stop = self.debugger.stop().filter(|it| it.work_item == work_item);
        let Some(Cause::Finding(finding)) = stop.map(|it| &it.cause) else {
            return refuse("this work-item is not stopped at a finding");
        };
        Ok(json!({
            "exceptionId": finding.id,
            "description": explanation(finding),
            "breakMode": "always",
            "details": {"message": finding.message, "typeName": finding.id},
        }))
    }
}

pub fn launch_line(launch: &LaunchInfo) -> String {
    format!("launch {} of {}, on {}", launch.number, launch.kernel, launch.device)
}

fn explanation(finding: &Finding) -> String {
    let related = finding
        .related
        .iter()
        .map(|Related { place, label, .. }| format!("{}:{}: {label}", place.file, place.line));
    let access =
        finding.index.zip(finding.size).map(|it| format!(" (index {}, size {})", it.0, it.1));
    let first = finding.message.clone() + &access.unwrap_or_default();
    let lines = [first].into_iter().chain(related).chain(finding.notes.clone());
    Vec::from_iter(lines).join("\n")
}

fn title(wish: &Wish) -> String {
    match &wish.trigger {
        Trigger::At(Location::Line { file, line }) => {
            let name = file.as_deref().map_or("", file_name);
            format!("the breakpoint at {name}:{line}")
        }
        Trigger::At(Location::Function(name)) => format!("the breakpoint in {name}"),
        Trigger::Change { expression, .. } => format!("the breakpoint on {expression}"),
    }
}
