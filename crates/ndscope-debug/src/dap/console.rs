//! Expressions, and the commands for which editors have no button.

use super::halts::launch_line;
use super::requests::{Evaluate, ValueFormat};
use super::session::Session;
use super::travel::{Goal, Journey};
use super::variables::View;
use super::wire::Reply;
use crate::Direction::{Backward, Forward};
use crate::stops::refuse;
use crate::terminal::folded;
use crate::terminal::syntax::{self, Request};
use crate::{Error, Format, Motion};
use ndscope_model::text::triple;
use serde_json::json;

/// Each with what follows its name, and what it does.
pub const COMMANDS: [(&str, &str, &str); 9] = [
    ("print", "[/x] [-all] EXPR", "shows a value; with -all, for the whole work-group"),
    (
        "work-item",
        " X [Y [Z]]",
        "goes to this global id; `any` undoes the configuration's workItem",
    ),
    ("next-work-item", "", "continues past the rest of this work-item"),
    ("next-launch", "", "continues past the rest of this launch"),
    ("reverse-continue", "", "goes back to a hit"),
    ("reverse-next", "", "steps back, over calls"),
    ("reverse-step", "", "steps back, into calls"),
    ("reverse-finish", "", "goes back to where this function was called"),
    ("help", "", "lists these commands"),
];

fn text(result: &str) -> Reply {
    Ok(json!({"result": result, "variablesReference": 0}))
}

impl Session {
    pub fn evaluate(&mut self, asked: &Evaluate) -> Reply {
        let (line, frame_id) = (asked.expression.trim(), asked.frame_id);
        let format = ValueFormat::or(asked.format, Format::Natural);
        if asked.context.as_deref() != Some("repl") {
            return self.value(self.view(frame_id)?, line, format);
        }
        let journey = match syntax::command(line) {
            ("help", "") => {
                let lines = COMMANDS.map(|(name, rest, does)| format!("{name}{rest}: {does}"));
                return text(&format!("{}\nAnything else is an expression.", lines.join("\n")));
            }
            ("work-item", rest) => return self.go_to_work_item(rest),
            ("print", rest) => return self.print(frame_id, rest),
            ("next-work-item", "") => Journey::new(Motion::NextWorkItem, Forward),
            ("next-launch", "") => Journey::new(Motion::NextLaunch, Forward),
            ("reverse-continue", "") => self.step_back(frame_id, |_| Motion::Continue)?,
            ("reverse-next", "") => self.step_back(frame_id, |_| Motion::Next)?,
            ("reverse-step", "") => self.step_back(frame_id, |_| Motion::Step)?,
            ("reverse-finish", "") => self.step_back(frame_id, Motion::Finish)?,
            _ => return self.value(self.view(frame_id)?, line, format),
        };
        self.check_possible(journey)?;
        self.set_off_unasked(Goal::Move(journey));
        text("")
    }

    fn step_back(&self, frame_id: Option<u64>, how: fn(usize) -> Motion) -> Result<Journey, Error> {
        let View { work_item, frame } = self.view(frame_id)?;
        Ok(Journey { work_item: Some(work_item), ..Journey::new(how(frame), Backward) })
    }

    fn value(&mut self, view: View, expression: &str, format: Format) -> Reply {
        let value = self
            .debugger
            .visit(view.work_item, |it| it.evaluate(view.frame, expression, format))?;
        let mut body = self.describe_value(view, &value, format);
        body["result"] = value.text.into();
        Ok(body)
    }

    fn print(&mut self, frame_id: Option<u64>, words: &str) -> Reply {
        let Request { expression, format, is_for_all } = syntax::request(words)?;
        let view = self.view(frame_id)?;
        if !is_for_all {
            return self.value(view, &expression, format);
        }
        let all = self
            .debugger
            .visit(view.work_item, |it| it.evaluate_all(view.frame, &expression, format));
        text(&folded(&expression, &all?).join("\n"))
    }

    fn go_to_work_item(&mut self, words: &str) -> Reply {
        if words == "any" {
            self.debugger.pin(None);
            return text("breakpoints hit for every work-item");
        }
        let stop = self.debugger.stop().ok_or(Error::NotStopped)?;
        if words.is_empty() {
            return text(&format!("{}, in {}", triple(stop.work_item), launch_line(&stop.launch)));
        }
        let id = syntax::work_item(words, stop.work_item)?;
        let (size, offset) = (stop.launch.global, stop.launch.offset);
        if (0..3).any(|it| id[it].checked_sub(offset[it]).is_none_or(|from| from >= size[it])) {
            let last = triple([0, 1, 2].map(|it| offset[it] + size[it] - 1));
            let why = format!("this launch's work-items go from {} to {last}", triple(offset));
            return refuse(why);
        }
        self.set_off_unasked(Goal::Switch(id));
        text("")
    }
}
