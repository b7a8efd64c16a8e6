//! The stack, and its frames' variables.

use super::listing::Listing;
use super::{Done, Session, refuse, reporting, syntax};
use crate::{Error, Format, Frame, Shown};

impl Session {
    pub(super) fn selected_frame(&mut self) -> Done<Frame> {
        self.debugger.backtrace()?.into_iter().nth(self.frame).ok_or(Error::NotStopped)
    }

    pub(super) fn backtrace(&mut self, text: &str) -> Done {
        let after_full = text.trim_start_matches('-').strip_prefix("full");
        let most = match after_full.unwrap_or(text).trim() {
            "" => usize::MAX,
            most => syntax::number(most)?,
        };
        for (index, frame) in self.debugger.backtrace()?.iter().enumerate().take(most) {
            self.say(format!("#{index:<2} {}", reporting::frame(frame)));
            if after_full.is_some() {
                let mut variables = self.debugger.arguments(index, Format::Natural)?;
                variables.extend(self.debugger.locals(index, Format::Natural)?);
                variables.iter().for_each(|it| self.say(format!("    {} = {}", it.name, it.text)));
            }
        }
        Ok(())
    }

    pub(super) fn select_frame(&mut self, text: &str) -> Done {
        self.select(if text.is_empty() { self.frame } else { syntax::number(text)? })
    }

    pub(super) fn up(&mut self, text: &str) -> Done {
        let count = syntax::count(text)? as usize;
        match self.debugger.backtrace()?.len().saturating_sub(1) {
            outermost if outermost == self.frame => refuse("this is the outermost frame"),
            outermost => self.select(self.frame.saturating_add(count).min(outermost)),
        }
    }

    pub(super) fn down(&mut self, text: &str) -> Done {
        let count = syntax::count(text)? as usize;
        self.stop()?;
        if self.frame == 0 {
            return refuse("this is the innermost frame");
        }
        self.select(self.frame.saturating_sub(count))
    }

    fn select(&mut self, index: usize) -> Done {
        let frames = self.debugger.backtrace()?;
        let Some(frame) = frames.get(index) else {
            return refuse(format!("there is no frame {index}; `backtrace` lists them"));
        };
        self.frame = index;
        self.listing = Some(Listing::around(&frame.place.file, frame.place.line));
        self.say(format!("#{index:<2} {}", reporting::frame(frame)));
        self.say(reporting::source_line(&frame.place));
        Ok(())
    }

    pub(super) fn show_locals(&mut self) -> Done {
        let locals = self.debugger.locals(self.frame, Format::Natural)?;
        self.show_variables(&locals, "No locals.");
        Ok(())
    }

    pub(super) fn show_arguments(&mut self) -> Done {
        let arguments = self.debugger.arguments(self.frame, Format::Natural)?;
        self.show_variables(&arguments, "No arguments.");
        Ok(())
    }

    fn show_variables(&self, variables: &[Shown], if_none: &str) {
        variables.iter().for_each(|it| self.say(format!("{} = {}", it.name, it.text)));
        if variables.is_empty() {
            self.say(if_none);
        }
    }
}
