//! The work-items of the present group as threads, and their frames.

use super::requests::Thread;
use super::session::Session;
use super::variables::{Handle, View};
use super::wire::Reply;
use crate::stops::refuse;
use crate::{Debugger, Error, WorkItem};
use ndscope_model::text::triple;
use serde_json::{Value, json};

/// Also the one thread that there is while no kernel is stopped, which an editor needs to pause.
const FIRST_THREAD: u64 = 1;

pub fn only_thread(name: &str) -> Value {
    json!({"threads": [{"id": FIRST_THREAD, "name": name}]})
}

impl Session {
    pub fn threads(&self) -> Value {
        if self.debugger.stop().is_none() {
            return only_thread("between launches");
        }
        // Side bars are narrow, and would cut the id off after any word.
        let thread = |(it, id)| json!({"id": id, "name": triple(it)});
        let all = self.debugger.work_items().into_iter().zip(FIRST_THREAD..);
        json!({"threads": Vec::from_iter(all.map(thread))})
    }

    pub fn present_thread(&self) -> u64 {
        let Some(stop) = self.debugger.stop() else { return FIRST_THREAD };
        let at = self.debugger.work_items().iter().position(|&it| it == stop.work_item);
        FIRST_THREAD + at.unwrap_or(0) as u64
    }

    pub fn work_item_of(&self, thread: u64) -> Result<WorkItem, Error> {
        self.debugger.stop().ok_or(Error::NotStopped)?;
        let at = thread.checked_sub(FIRST_THREAD);
        let work_item = at.and_then(|at| self.debugger.work_items().get(at as usize).copied());
        work_item.ok_or_else(|| Error::Request(format!("there is no thread {thread}")))
    }

    pub fn stack_trace(&mut self, asked: &Thread) -> Reply {
        if self.debugger.stop().is_none() && self.debugger.is_running() {
            return Ok(json!({"stackFrames": [], "totalFrames": 0}));
        }
        let work_item = self.work_item_of(asked.thread_id)?;
        let frames = self.debugger.visit(work_item, Debugger::backtrace)?;
        let levels = asked.levels.filter(|&it| it != 0).unwrap_or(usize::MAX);
        let wanted = frames.iter().enumerate().skip(asked.start_frame.unwrap_or(0)).take(levels);
        let described = wanted.map(|(frame, it)| {
            json!({
                "id": self.handles.add(Handle::Frame(View { work_item, frame })),
                "name": it.function,
                "source": self.book.borrow().sources.describe(&it.place.file),
                "line": self.client.line(it.place.line),
                "column": self.client.column(&it.place.source, it.place.column),
            })
        });
        Ok(json!({"stackFrames": Vec::from_iter(described), "totalFrames": frames.len()}))
    }

    /// Without an id, the present work-item's innermost frame.
    pub fn view(&self, frame_id: Option<u64>) -> Result<View, Error> {
        let stop = self.debugger.stop().ok_or(Error::NotStopped)?;
        match frame_id.map(|id| (id, self.handles.get(id))) {
            None => Ok(View { work_item: stop.work_item, frame: 0 }),
            Some((_, Some(Handle::Frame(view)))) => Ok(view),
            Some((id, _)) => refuse(format!("there is no frame {id} at this stop")),
        }
    }
}
