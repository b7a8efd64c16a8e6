//! What the engine says while it is at work, as events.

use super::breakpoints::Book;
use super::wire::Wire;
use super::wishes::printed_message;
use crate::{Notice, WorkItem};
use ndscope_model::text::triple;
use serde_json::json;
use std::cell::{Cell, RefCell};
use std::rc::Rc;

pub struct Progress {
    wire: Wire,
    is_shown: bool,
    begun: Cell<u64>,
    is_open: Cell<bool>,
}

impl Progress {
    pub fn new(wire: Wire, is_shown: bool) -> Self {
        Self { wire, is_shown, begun: Cell::new(0), is_open: Cell::new(false) }
    }

    fn report(&self, message: &str) {
        if !self.is_shown {
            return;
        }
        if self.is_open.replace(true) {
            self.wire.event("progressUpdate", json!({"progressId": self.id(), "message": message}));
        } else {
            self.begun.set(self.begun.get() + 1);
            let body = json!({"progressId": self.id(), "title": "ndscope", "message": message});
            self.wire.event("progressStart", body);
        }
    }

    pub fn end(&self) {
        if self.is_open.replace(false) {
            self.wire.event("progressEnd", json!({"progressId": self.id()}));
        }
    }

    fn id(&self) -> String {
        self.begun.get().to_string()
    }
}

pub fn listener(
    wire: Wire,
    book: Rc<RefCell<Book>>,
    progress: Rc<Progress>,
) -> Box<dyn FnMut(Notice)> {
    Box::new(move |notice| match notice {
        Notice::Progress(message) => progress.report(&message),
        Notice::Warning(message) => wire.warn(&message),
        Notice::Printed { work_item, text } => log(&wire, &mut book.borrow_mut(), work_item, &text),
        Notice::Breakpoint(breakpoint) => {
            let mut book = book.borrow_mut();
            book.update(breakpoint);
            book.tell_changes(&wire);
        }
    })
}

fn log(wire: &Wire, book: &mut Book, work_item: WorkItem, text: &str) {
    let (id, message) = printed_message(text).unwrap_or((0, text));
    if book.entry(id).is_some_and(|it| !it.count()) {
        return;
    }
    let place = book.entry(id).and_then(|it| it.place()).map(|it| (it.0.to_owned(), it.1));
    let body = json!({
        "category": "console",
        "output": format!("{} {}\n", triple(work_item), message.trim_end_matches('\n')),
        "source": place.as_ref().and_then(|it| book.sources.describe(&it.0)),
        "line": place.map(|it| book.client.line(it.1)),
    });
    wire.event("output", body);
}
