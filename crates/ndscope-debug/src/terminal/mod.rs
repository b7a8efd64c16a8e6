//! gdb's commands, from a terminal or a script.
//!
//! A [`Session`] takes lines from any number of [`Input`]s, one after another, and answers on two
//! writers.

mod breaking;
mod commands;
mod completion;
mod console;
mod frames;
mod input;
mod listing;
mod moving;
mod printing;
mod prompt;
mod reporting;
pub(crate) mod syntax;

pub use completion::Vocabulary;
pub use console::Streams;
pub use input::{Input, Script};
pub(crate) use printing::folded;
pub use prompt::Prompt;

use crate::stops::refuse;
use crate::{BreakpointId, Debugger, Error, Interrupt, Setting, Stop};
use console::Console;
use std::collections::BTreeSet;

/// What a command gives, besides its output.
type Done<T = ()> = Result<T, Error>;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Verdict {
    /// It stopped at a finding.
    pub has_finding: bool,
    /// ndscope could not do what a script asked, or could not write its answers.
    pub has_failed: bool,
}

/// Dropping it ends the program.
pub struct Session {
    debugger: Debugger,
    console: Console,
    interrupt: Interrupt,
    farewell: Interrupt,
    verdict: Verdict,
    /// The selected one.
    frame: usize,
    /// The next stop says what differs from this one.
    reported: Option<Stop>,
    listing: Option<listing::Listing>,
    temporary: BTreeSet<BreakpointId>,
    displays: printing::Displays,
    /// What an empty line stands for.
    repeated: Option<String>,
}

impl Session {
    pub fn new(setting: Setting, streams: Streams) -> Self {
        let (interrupt, farewell) = (setting.interrupt.clone(), Interrupt::default());
        let console = Console::new(streams, interrupt.clone());
        let listener = console.clone();
        Self {
            debugger: Debugger::new(setting, Box::new(move |notice| listener.notice(notice))),
            console,
            interrupt,
            farewell,
            verdict: Verdict::default(),
            frame: 0,
            reported: None,
            listing: None,
            temporary: BTreeSet::new(),
            displays: printing::Displays::default(),
            repeated: None,
        }
    }

    /// Raising this is as `quit`. It does not interrupt the command that is under way.
    pub fn farewell(&self) -> Interrupt {
        self.farewell.clone()
    }

    /// Obeys `input` until it ends, or the session does.
    pub fn read(&mut self, input: &mut dyn Input) {
        while !self.is_over() {
            let is_typed = input.is_typed();
            let vocabulary = if is_typed { self.vocabulary() } else { Vocabulary::default() };
            let Some(line) = input.line(vocabulary).filter(|_| !self.is_over()) else { return };
            if let Err(error) = line.and_then(|line| self.obey(line.trim(), is_typed)) {
                self.verdict.has_failed |= !is_typed && matches!(error, Error::Failed(_));
                self.console.error(&error);
            }
            self.console.flush();
        }
    }

    pub fn verdict(&self) -> Verdict {
        Verdict { has_failed: self.verdict.has_failed || self.console.has_failed(), ..self.verdict }
    }

    fn is_over(&self) -> bool {
        self.farewell.is_raised() || self.console.is_closed()
    }

    fn obey(&mut self, line: &str, is_typed: bool) -> Done {
        let line = match self.repeated.take() {
            Some(repeated) if line.is_empty() && is_typed => repeated,
            _ => line.to_owned(),
        };
        if line.is_empty() || line.starts_with('#') {
            return Ok(());
        }
        let (word, rest) = syntax::command(&line);
        let command = commands::find(commands::ALL, word, "command")?;
        if command.repeats {
            let goes_on = command.name == "list" && rest != "-";
            self.repeated = Some(if goes_on { command.name } else { &line }.to_owned());
        }
        self.interrupt.lower();
        self.console.begin_command();
        (command.action)(self, rest)
    }

    fn stop(&self) -> Done<Stop> {
        self.debugger.stop().cloned().ok_or(Error::NotStopped)
    }

    fn say(&self, line: impl AsRef<str>) {
        self.console.say(line.as_ref());
    }
}

#[cfg(test)]
mod tests;
