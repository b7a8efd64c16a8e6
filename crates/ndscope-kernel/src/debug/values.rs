//! Variables and expressions at a position, in words.

use super::Trouble;
use super::cursor::Cursor;
use super::find::Stretch;
use super::geometry::Position;
use super::inspection::Inspection;
use super::outline::SiteId;
use super::questions::Asked;
use super::search::{ANSWERS, Course, Terms};
use super::slots::has_bytes;
use super::tracer::{Errand, QUEST};
use super::view::{RUN_DIFFERED, View};
use crate::expression::{Format, Parts, Question, Unknown, Value, evaluate};
use crate::syntax::{Program, Type};
use ndscope_model::text;
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

/// Of the answers of a whole group.
const MOST_ANSWERED_BYTES: u64 = 64 << 20;

/// What it takes to open a value.
#[derive(Clone)]
pub struct Handle {
    position: Position,
    program: Rc<Program>,
    value: Value,
    expression: Option<String>,
}

pub struct Told {
    pub name: String,
    pub type_name: String,
    /// An unknown value is its reason in angle brackets.
    pub text: String,
    pub parts: Parts,
    pub expression: Option<String>,
    pub handle: Option<Handle>,
}

/// An expression, ready to be worked out at any visit of its site.
#[derive(Clone)]
pub(super) enum Term {
    Variable(usize),
    Question(Rc<Question>),
    /// It names this variable, which is declared further on.
    Early(String),
}

impl Term {
    pub fn value(&self, view: &mut View<'_>) -> Result<(Value, Rc<Program>), Unknown> {
        match self {
            &Self::Variable(id) => {
                let program = view.history.launcher.subject.program.clone();
                Ok((Value::variable(&program, id), program))
            }
            Self::Question(question) => Ok((evaluate(question, view)?, question.program.clone())),
            Self::Early(name) => Err(Unknown::Unassigned(name.clone())),
        }
    }
}

impl Inspection {
    pub(super) fn frame(cursor: &Cursor, frame: usize) -> Result<SiteId, Trouble> {
        cursor
            .frames()
            .get(frame)
            .copied()
            .ok_or_else(|| Trouble::Wrong(format!("there is no frame {frame}")))
    }

    pub(super) fn term(&mut self, site: SiteId, text: &str) -> Result<Term, Trouble> {
        if let Some(id) = self.outline().lookup(site, text.trim()) {
            return Ok(Term::Variable(id));
        }
        self.questions.tidy(&self.history.launcher);
        match self.questions.ask(&self.history.launcher, site, text, false)? {
            Asked::Question(question) => Ok(Term::Question(question)),
            Asked::Early(name) => Ok(Term::Early(name)),
            Asked::Wrong(why) => Err(Trouble::Wrong(why)),
        }
    }

    /// Why a value is unknown, unless that is a trouble.
    pub(super) fn reason(&self, unknown: Unknown) -> Result<String, Trouble> {
        match unknown {
            Unknown::Unassigned(operand) => Ok(format!("<{operand} is not yet assigned>")),
            Unknown::Undefined(why) => Ok(format!("<{why}>")),
            Unknown::NeedsLaunch => Ok("<not in the record: print it by itself>".into()),
            Unknown::Failed(error) => self.history.launcher.heed().and(Err(error.into())),
        }
    }

    fn describe(
        &mut self,
        cursor: &Cursor,
        name: &str,
        handle: Handle,
        format: Format,
    ) -> Result<Told, Unknown> {
        let mut view = View { history: &mut self.history, cursor, may_run: true };
        let Handle { program, value, expression, .. } = &handle;
        let (text, parts) = (value.text(program, &mut view, format)?, value.parts(&mut view));
        let (name, type_name, expression) = (name.into(), value.type_name(), expression.clone());
        Ok(Told { name, type_name, text, parts, expression, handle: Some(handle) })
    }

    fn unknown(&self, name: &str, type_name: String, unknown: Unknown) -> Result<Told, Trouble> {
        let text = self.reason(unknown)?;
        Ok(Told {
            name: name.into(),
            type_name,
            text,
            parts: Parts::None,
            expression: None,
            handle: None,
        })
    }

    fn tell(
        &mut self,
        cursor: &Cursor,
        name: &str,
        value: (Value, Rc<Program>),
        expression: Option<String>,
        format: Format,
    ) -> Result<Told, Trouble> {
        let (type_name, (value, program)) = (value.0.type_name(), value);
        let handle = Handle { position: cursor.position(), program, value, expression };
        self.describe(cursor, name, handle, format).or_else(|it| self.unknown(name, type_name, it))
    }

    /// The names in view at a site.
    pub fn names(&self, site: SiteId) -> Vec<String> {
        let outline = self.outline();
        outline
            .variables(site)
            .into_iter()
            .map(|it| outline.program.variables[it].name.clone())
            .collect()
    }

    /// A frame's parameters, or else its other variables.
    pub fn variables(
        &mut self,
        position: Position,
        frame: usize,
        are_parameters: bool,
        format: Format,
    ) -> Result<Vec<Told>, Trouble> {
        self.at(position, |own, cursor| {
            let (site, program) = (Self::frame(cursor, frame)?, own.outline().program.clone());
            let mut ids = own.outline().variables(site);
            ids.retain(|&it| program.variables[it].is_parameter == are_parameters);
            let tell = |id: usize| {
                let name = &program.variables[id].name;
                let expression =
                    (own.outline().lookup(site, name) == Some(id)).then(|| name.clone());
                own.tell(
                    cursor,
                    name,
                    (Value::variable(&program, id), program.clone()),
                    expression,
                    format,
                )
            };
            ids.into_iter().map(tell).collect()
        })
    }

    /// What a function has just returned, if the position is there and it returns anything.
    pub fn result(&mut self, position: Position) -> Result<Option<Told>, Trouble> {
        self.at(position, |own, cursor| {
            let (analysis, program) =
                (own.history.launcher.analysis.clone(), own.outline().program.clone());
            let callee = analysis.outline.sites[cursor.site()].callee;
            let Some(callee) = callee.filter(|&it| has_bytes(&program.functions[it].result)) else {
                return Ok(None);
            };
            let (function, slot) =
                (&program.functions[callee], analysis.slots.functions[callee].result);
            let bytes = cursor.image[slot as usize..][..function.result.bytes as usize].to_vec();
            let value = (Value::held(function.result.clone(), bytes), program.clone());
            own.tell(cursor, &function.name, value, None, Format::Natural).map(Some)
        })
    }

    pub fn parts(
        &mut self,
        handle: &Handle,
        range: Range<u64>,
        format: Format,
    ) -> Result<Vec<Told>, Trouble> {
        self.at(handle.position, |own, cursor| {
            let parts = match handle
                .value
                .open(&mut View { history: &mut own.history, cursor, may_run: true }, range)
            {
                Ok(parts) => parts,
                Err(unknown) => return Err(Trouble::Wrong(own.reason(unknown)?)),
            };
            let is_word =
                |it: &str| it.chars().all(|it| it.is_alphanumeric() || "_.[]".contains(it));
            let whole = handle.expression.as_ref().filter(|it| !it.contains('@'));
            let whole = whole.map(|it| if is_word(it) { it.clone() } else { format!("({it})") });
            let tell = |crate::expression::Part { name, suffix, value }| {
                let expression = whole.as_ref().map(|it| format!("{it}{suffix}"));
                own.tell(cursor, &name, (value, handle.program.clone()), expression, format)
            };
            parts.into_iter().map(tell).collect()
        })
    }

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

    /// Runs the launch with the expression in it, at the start of the statement of `site`. Gives
    /// its value for each work-item of the group.
    fn ask_kernel(
        &mut self,
        cursor: &Cursor,
        site: SiteId,
        text: &str,
    ) -> Result<Vec<Option<Value>>, Trouble> {
        let site = self.outline().sites[site].statement;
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
        let terms = Terms { visit: cursor.visit(site), answer_words: items * words };
        let first = item - item % items;
        let last = Position { item: first + items - 1, step: cursor.step.saturating_mul(2) };
        let mut made = self.searcher(&[Errand::Answer { site, question, bytes: ty.bytes }])?;
        let stretch = Stretch { first: Position::start_of(first), last, is_backward: false };
        let answers = self.in_parts(&mut made, stretch, terms, |ran| {
            let value = |answer: &[u64]| {
                let bytes =
                    answer[1..].iter().flat_map(|it| it.to_le_bytes()).take(ty.bytes as usize);
                (answer[0] != 0).then(|| Value::held(ty.clone(), bytes.map(Some).collect()))
            };
            Course::Done(
                ran.outcome.words(QUEST)[ANSWERS..].chunks(words as usize).map(value).collect(),
            )
        })?;
        Ok(answers.unwrap_or_else(|| vec![None; items as usize]))
    }
}
