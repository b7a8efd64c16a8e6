//! Breakpoints, watchpoints and `dprintf`.

use super::syntax::{self, Spot, is_same_file, quoted};
use super::{Done, Session, refuse, reporting};
use crate::{Breakpoint, BreakpointId, Location, Standing, Trigger, Wish};
use ndscope_model::text::counted;

impl Session {
    pub(super) fn location(&mut self, text: &str) -> Done<Location> {
        Ok(match syntax::spot(text)? {
            Spot::Line(file, line) => {
                let present = self.listing.as_ref().map(|it| it.file.as_str());
                Location::Line { file: file.or(present).map(str::to_owned), line }
            }
            Spot::Offset(offset) => {
                let place = self.selected_frame()?.place;
                let line = place.line.saturating_add_signed(offset).max(1);
                Location::Line { file: Some(place.file), line }
            }
            Spot::Named(_, name) if name.chars().all(|it| it.is_alphanumeric() || it == '_') => {
                Location::Function(name.into())
            }
            Spot::Named(..) => {
                let text = quoted(text);
                return refuse(format!("{text} is no place; give LINE, FILE:LINE or FUNCTION"));
            }
        })
    }

    fn add(&mut self, wish: Wish, is_temporary: bool) -> Done {
        let breakpoint = self.debugger.add_breakpoint(wish)?;
        self.temporary.extend(is_temporary.then_some(breakpoint.id));
        self.console.introduce(&breakpoint, is_temporary);
        Ok(())
    }

    pub(super) fn add_breakpoint(&mut self, text: &str, is_temporary: bool) -> Done {
        let (place, condition) = syntax::condition(text)?;
        let trigger = Trigger::At(self.location(place)?);
        self.add(Wish { trigger, condition, printed: None }, is_temporary)
    }

    pub(super) fn watch(&mut self, text: &str) -> Done {
        let flag = ["-l ", "-location "].into_iter().find_map(|flag| text.strip_prefix(flag));
        let (expression, condition) = syntax::condition(flag.unwrap_or(text).trim())?;
        if expression.is_empty() {
            return refuse("an expression is missing");
        }
        let trigger = Trigger::Change { expression: expression.into(), frame: self.frame };
        self.add(Wish { trigger, condition, printed: None }, false)
    }

    pub(super) fn dprintf(&mut self, text: &str) -> Done {
        let parts = text.split_once(',').map(|(place, printed)| (place.trim(), printed.trim()));
        let Some((place, printed)) = parts.filter(|it| it.1.starts_with('"')) else {
            return refuse(r#"give a place and a format, such as `dprintf 42,"%d\n",i`"#);
        };
        let trigger = Trigger::At(self.location(place)?);
        self.add(Wish { trigger, condition: None, printed: Some(printed.into()) }, false)
    }

    pub(super) fn condition(&mut self, text: &str) -> Done {
        let (id, condition) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
        let id = syntax::number(id)?;
        let condition = Some(condition.trim()).filter(|it| !it.is_empty());
        self.debugger.set_condition(id, condition.map(str::to_owned))?;
        self.say(match condition {
            Some(condition) => format!("Breakpoint {id} now hits only if {condition}"),
            None => format!("Breakpoint {id} is now unconditional."),
        });
        Ok(())
    }

    fn chosen_breakpoints(&self, text: &str) -> Done<Vec<BreakpointId>> {
        let known = Vec::from_iter(self.debugger.breakpoints().iter().map(|it| it.id));
        let numbers = text.strip_prefix("breakpoints").unwrap_or(text);
        syntax::chosen(numbers.trim(), &known, "breakpoint")
    }

    pub(super) fn delete(&mut self, text: &str) -> Done {
        let chosen = self.chosen_breakpoints(text)?;
        chosen.into_iter().try_for_each(|id| self.debugger.delete_breakpoint(id))
    }

    pub(super) fn enable(&mut self, text: &str, is_enabled: bool) -> Done {
        let chosen = self.chosen_breakpoints(text)?;
        chosen.into_iter().try_for_each(|id| self.debugger.enable_breakpoint(id, is_enabled))
    }

    pub(super) fn clear(&mut self, text: &str) -> Done {
        let location = self.location(text)?;
        let mut all = self.debugger.breakpoints();
        all.retain(|breakpoint| is_at(breakpoint, &location));
        if all.is_empty() {
            return refuse(format!("there is no breakpoint at {}", reporting::location(&location)));
        }
        for Breakpoint { id, .. } in all {
            self.debugger.delete_breakpoint(id)?;
            self.say(format!("Deleted breakpoint {id}"));
        }
        Ok(())
    }

    /// Deletes those of `tbreak` that have hit.
    pub(super) fn retire_temporary(&mut self) -> Done {
        for Breakpoint { id, hits, .. } in self.debugger.breakpoints() {
            if hits != 0 && self.temporary.remove(&id) {
                self.debugger.delete_breakpoint(id)?;
            }
        }
        Ok(())
    }

    pub(super) fn show_breakpoints(&mut self, text: &str) -> Done {
        let chosen = self.chosen_breakpoints(text)?;
        if chosen.is_empty() {
            self.say("No breakpoints or watchpoints.");
            return Ok(());
        }
        self.say("Num  Type        Disp Enb What");
        for breakpoint in self.debugger.breakpoints().iter().filter(|it| chosen.contains(&it.id)) {
            let Breakpoint { id, wish, standing, hits, .. } = breakpoint;
            let (what, remark) = match standing {
                Standing::Placed { file, line, function, note } => {
                    (format!("in {function} at {file}:{line}"), note.clone())
                }
                Standing::Pending => (reporting::trigger(wish), Some("pending".into())),
                Standing::Watching => (reporting::trigger(wish), None),
                Standing::Idle(why) => {
                    (reporting::trigger(wish), Some(format!("cannot hit: {why}")))
                }
            };
            let kind = reporting::kind(wish).to_lowercase();
            let fate = if self.temporary.contains(id) { "del" } else { "keep" };
            let is_enabled = if breakpoint.is_enabled { 'y' } else { 'n' };
            self.say(format!("{id:<4} {kind:11} {fate:4} {is_enabled:3} {what}"));
            let details = [
                remark,
                wish.condition.as_ref().map(|it| format!("stop only if {it}")),
                wish.printed.as_ref().map(|it| format!("printf {it}")),
                (*hits != 0).then(|| format!("already hit {}", counted(*hits, "time"))),
            ];
            let lines = details.iter().flatten().flat_map(|it| it.lines());
            lines.for_each(|line| self.say(format!("     {line}")));
        }
        Ok(())
    }
}

/// Whether it was asked for there, or has come to lie there.
fn is_at(breakpoint: &Breakpoint, location: &Location) -> bool {
    let Trigger::At(wished) = &breakpoint.wish.trigger else { return false };
    let Location::Line { file, line } = location else { return wished == location };
    let fits = |its_file: Option<&String>, its_line: &u64| {
        its_line == line && its_file.zip(file.as_ref()).is_none_or(|(a, b)| is_same_file(a, b))
    };
    matches!(wished, Location::Line { file, line } if fits(file.as_ref(), line))
        || matches!(&breakpoint.standing, Standing::Placed { file, line, .. } if fits(Some(file), line))
}
