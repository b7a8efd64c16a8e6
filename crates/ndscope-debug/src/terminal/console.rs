//! The session's two writers. All text is made harmless for a terminal here.

use super::reporting;
use crate::{Breakpoint, BreakpointId, Error, Interrupt, Notice, Standing};
use ndscope_model::text::printable;
use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};
use std::rc::Rc;

const ERASE_LINE: &str = "\r\x1b[K";

pub struct Streams {
    pub results: Box<dyn Write>,
    /// Errors, warnings and progress.
    pub messages: Box<dyn Write>,
    /// The width of `messages`, if that is a terminal on which progress can be shown and erased.
    pub progress_width: Option<usize>,
}

/// The session and the engine's listener share it.
#[derive(Clone)]
pub struct Console(Rc<RefCell<State>>);

struct State {
    streams: Streams,
    interrupt: Interrupt,
    shows_progress: bool,
    /// A `dprintf` has left its line open.
    is_in_line: bool,
    trouble: Option<io::ErrorKind>,
    /// Those of the present command, which may make many runs with the same flaw.
    warnings: BTreeSet<String>,
    /// What the user was last told of each of their breakpoints.
    told: BTreeMap<BreakpointId, Standing>,
}

/// As [`printable`], but for these characters.
fn harmless(text: &str, kept: &[char]) -> String {
    let piece = |piece: &str| {
        let body = piece.strip_suffix(kept).unwrap_or(piece);
        printable(body) + &piece[body.len()..]
    };
    text.split_inclusive(kept).map(piece).collect()
}

impl State {
    fn write(&mut self, text: &str) {
        self.erase_progress();
        let written = self.streams.results.write_all(text.as_bytes());
        self.note(written);
    }

    fn flush(&mut self) {
        let flushed = self.streams.results.flush();
        self.note(flushed);
    }

    fn note(&mut self, written: io::Result<()>) {
        let Err(error) = written else { return };
        // Nobody would see what the engine still finds.
        self.interrupt.raise_for_good();
        if self.trouble.replace(error.kind()).is_none() && self.has_failed() {
            self.write_message(&format!("error: cannot write the result: {error}\n"));
        }
    }

    /// A reader that has seen enough, such as `head`, is no failure.
    fn has_failed(&self) -> bool {
        self.trouble.is_some_and(|kind| kind != io::ErrorKind::BrokenPipe)
    }

    fn end_line(&mut self) {
        if std::mem::take(&mut self.is_in_line) {
            self.write("\n");
        }
    }

    fn write_message(&mut self, text: &str) {
        let messages = &mut self.streams.messages;
        _ = messages.write_all(text.as_bytes()).and_then(|()| messages.flush());
    }

    fn erase_progress(&mut self) {
        if std::mem::take(&mut self.shows_progress) {
            self.write_message(ERASE_LINE);
        }
    }

    /// Leaves nothing pending, so that both streams stay in order where they meet.
    fn settle(&mut self) {
        self.end_line();
        self.erase_progress();
        self.flush();
    }

    fn message(&mut self, label: &str, message: &str) {
        self.settle();
        let text = harmless(message.trim_end(), &['\n', '\t']).replace('\n', "\n  ");
        self.write_message(&format!("{label}: {text}\n"));
    }

    fn warn(&mut self, text: String) {
        if !self.warnings.contains(&text) {
            self.message("warning", &text);
            self.warnings.insert(text);
        }
    }

    fn progress(&mut self, text: &str) {
        self.flush();
        if let Some(width) = self.streams.progress_width.filter(|_| !self.is_in_line) {
            let text = String::from_iter(printable(text).chars().take(width.saturating_sub(2)));
            self.write_message(&format!("{ERASE_LINE}{text}…"));
            self.shows_progress = true;
        }
    }
}

impl Console {
    pub fn new(streams: Streams, interrupt: Interrupt) -> Self {
        Self(Rc::new(RefCell::new(State {
            streams,
            interrupt,
            shows_progress: false,
            is_in_line: false,
            trouble: None,
            warnings: BTreeSet::new(),
            told: BTreeMap::new(),
        })))
    }

    /// One line of the result.
    pub fn say(&self, line: &str) {
        let mut state = self.0.borrow_mut();
        state.end_line();
        state.write(&(harmless(line, &['\t']) + "\n"));
    }

    /// A result that may have further lines, which are indented.
    pub fn explain(&self, text: &str) {
        for (index, line) in text.lines().enumerate() {
            self.say(&format!("{}{line}", if index == 0 { "" } else { "  " }));
        }
    }

    /// Text with its own line ends.
    pub fn print(&self, text: &str) {
        if !text.is_empty() {
            let mut state = self.0.borrow_mut();
            state.write(&harmless(text, &['\n', '\t']));
            state.is_in_line = !text.ends_with('\n');
        }
    }

    pub fn error(&self, error: &Error) {
        let advice =
            if *error == Error::NotStopped { "; `run` or `start` gets to one" } else { "" };
        self.0.borrow_mut().message("error", &format!("{error}{advice}"));
    }

    /// Says how a new breakpoint stands, and from now on when it moves or cannot hit.
    pub fn introduce(&self, breakpoint: &Breakpoint, is_temporary: bool) {
        self.0.borrow_mut().told.insert(breakpoint.id, breakpoint.standing.clone());
        self.explain(&reporting::standing(breakpoint, is_temporary));
    }

    pub fn notice(&self, notice: Notice) {
        match notice {
            Notice::Progress(text) => self.0.borrow_mut().progress(&text),
            Notice::Warning(text) => self.0.borrow_mut().warn(text),
            Notice::Printed { text, .. } => self.print(&text),
            Notice::Breakpoint(breakpoint) => {
                let now = &breakpoint.standing;
                let is_odd =
                    matches!(now, Standing::Idle(_) | Standing::Placed { note: Some(_), .. });
                // Of a watchpoint's end, the engine has warned.
                let is_odd = is_odd && matches!(breakpoint.wish.trigger, crate::Trigger::At(_));
                if is_odd && self.0.borrow().told.get(&breakpoint.id).is_some_and(|it| it != now) {
                    self.introduce(&breakpoint, false);
                    self.flush();
                }
            }
        }
    }

    pub fn flush(&self) {
        self.0.borrow_mut().settle();
    }

    pub fn begin_command(&self) {
        self.0.borrow_mut().warnings.clear();
    }

    pub fn is_closed(&self) -> bool {
        self.0.borrow().trouble.is_some()
    }

    pub fn has_failed(&self) -> bool {
        self.0.borrow().has_failed()
    }
}
