//! Works out an expression for a work-item or its group: from the record, or else by the kernel.

use super::Trouble;
use super::cursor::Cursor;
use super::find::Stretch;
use super::geometry::Position;
use super::inspection::Inspection;
use super::outline::SiteId;
use super::search::{ANSWERS, Course, Terms};
use super::slots::has_bytes;
use super::tracer::{Errand, QUEST};
use super::values::{Handle, Told};
use super::view::{RUN_DIFFERED, View};
use super::workshop::News;
use crate::expression::{Format, Unknown, Value};
use crate::syntax::Type;
use ndscope_model::text;
use std::sync::Arc;

/// Of the answers of a whole group.
const MOST_ANSWERED_BYTES: u64 = 64 << 20;

impl Inspection {
    pub fn evaluate(
        &mut self,
        position: Position,
        frame: usize,
        text: &str,
        format: Format,
    ) -> Result<Told, Trouble> {
        let mut told = self.evaluate_for(position, &[Some(position)], frame, text, format)?;
        told.pop().flatten().ok_or_else(|| Trouble::Wrong(RUN_DIFFERED.into()))
    }

    /// For each work-item of the group, or `None` for one that does not come to this point.
    pub fn evaluate_all(
        &mut self,
        position: Position,
        frame: usize,
        text: &str,
        format: Format,
    ) -> Result<Vec<(u64, Option<String>)>, Trouble> {
        let (point, frames) =
            self.at(position, |_, it| Ok(((it.site(), it.visit(it.site())), it.frames())))?;
        let (members, mut positions) =
            (Vec::from_iter(self.history.geometry()?.members(position.item)), Vec::new());
        for &item in &members {
            let step = self
                .history
                .step_at(position, item, point, true)?
                .ok_or_else(|| Trouble::Wrong(RUN_DIFFERED.into()))?;
            let there = step.map(|step| Position { item, step });
            // Through other calls, it is another point.
            let its = there.map(|it| self.here(it)).transpose()?;
            positions
                .push(there.filter(|_| its.is_some_and(|it| frame == 0 || it.frames == frames)));
        }
        let told = self.evaluate_for(position, &positions, frame, text, format)?;
        Ok(members.into_iter().zip(told.into_iter().map(|it| it.map(|it| it.text))).collect())
    }

    /// `positions` are at the same point as `from`, in its group.
    fn evaluate_for(
        &mut self,
        from: Position,
        positions: &[Option<Position>],
        frame: usize,
        text: &str,
        format: Format,
    ) -> Result<Vec<Option<Told>>, Trouble> {
        let site = self.at(from, |_, cursor| Self::frame(cursor, frame))?;
        let (term, mut answers) = (self.term(site, text)?, None);
        let mut tell = |own: &mut Self, cursor: &Cursor| {
            own.history.launcher.heed()?;
            let value = term.value(&mut View { history: &mut own.history, cursor, may_run: true });
            let (position, expression) = (cursor.position(), Some(text.trim().to_owned()));
            let handle =
                value.map(|(value, program)| Handle { position, program, value, expression });
            match handle.and_then(|it| own.describe(cursor, text, it, format)) {
                Err(Unknown::NeedsLaunch) => {}
                told => return told.or_else(|it| own.unknown(text, String::new(), it)).map(Some),
            }
            let answers = match &mut answers {
                Some(answers) => answers,
                None => answers.insert(own.ask_kernel(cursor, site, text)?),
            };
            let member = (position.item % own.history.geometry()?.group_items()) as usize;
            let Some(value) = answers[member].clone() else { return Ok(None) };
            own.tell(cursor, text, (value, own.questions.program.clone()), None, format).map(Some)
        };
        positions.iter().map(|it| it.map_or(Ok(None), |it| self.at(it, &mut tell))).collect()
    }

    /// Runs the launch with the expression in it. Gives its value for each work-item of the group.
    fn ask_kernel(
        &mut self,
        cursor: &Cursor,
        site: SiteId,
        text: &str,
    ) -> Result<Vec<Option<Value>>, Trouble> {
        // While a callee runs, its caller has no place for the expression.
        let is_innermost = site == cursor.site();
        let site = if is_innermost { site } else { self.outline().sites[site].statement };
        if !is_innermost {
            let line = self.outline().line(site).1;
            let text = format!(
                "in an outer frame, this is worked out as at the start of the statement on line {line}"
            );
            self.history.launcher.tell(News::Warning(text));
        }
        let question = self
            .questions
            .ask(&self.history.launcher, site, text, false)?
            .question()
            .map_err(Trouble::Wrong)?;
        let ty: Arc<Type> = match question.count.as_ref().map(|it| question.program.value(it)) {
            None => question.node.ty.clone(),
            Some(Some(count @ 1..)) => Type::array_of(&question.node.ty, count as u64).into(),
            Some(_) => {
                return Err(Trouble::Wrong(
                    "here, the count after `@` must be a constant above 0".into(),
                ));
            }
        };
        let (items, item) = (self.history.geometry()?.group_items(), cursor.window.item);
        if !has_bytes(&ty) {
            return Err(Trouble::Wrong(format!("a value of type {} cannot be shown", ty.written)));
        } else if ty.bytes > MOST_ANSWERED_BYTES / items {
            let most = text::bytes(MOST_ANSWERED_BYTES / items);
            return Err(Trouble::Wrong(format!(
                "it may have {most} at most; take a part with `@`"
            )));
        }
        let words = 1 + ty.bytes.div_ceil(8);
        let terms =
            Terms { visit: cursor.visit(site), answer_words: items * words, may_skip: false };
        let first = item - item % items;
        let last = Position { item: first + items - 1, step: cursor.step.saturating_mul(2) };
        let errands = [Errand::Answer { site, question, bytes: ty.bytes }];
        let mut made = self.searcher(&errands)?;
        let stretch = Stretch { first: Position::start_of(first), last, is_backward: false };
        let mut differs = false;
        let answers = self.in_parts(&mut made, stretch, terms, |ran| {
            differs = ran.differs;
            let value = |answer: &[u64]| {
                let bytes =
                    answer[1..].iter().flat_map(|it| it.to_le_bytes()).take(ty.bytes as usize);
                (answer[0] != 0).then(|| Value::held(ty.clone(), bytes.map(Some).collect()))
            };
            Course::Done(
                ran.outcome.words(QUEST)[ANSWERS..].chunks(words as usize).map(value).collect(),
            )
        });
        let answers = answers.map_err(|it| self.blame(&errands, stretch, it))?;
        self.history.launcher.warn_if(differs);
        Ok(answers.unwrap_or_else(|| vec![None; items as usize]))
    }
}
