//! Variables and expressions at a position, in words.

use super::Trouble;
use super::cursor::Cursor;
use super::geometry::Position;
use super::inspection::Inspection;
use super::outline::SiteId;
use super::questions::Asked;
use super::slots::has_bytes;
use super::view::View;
use crate::expression::{Format, Parts, Question, Unknown, Value, evaluate};
use crate::syntax::Program;
use std::ops::Range;
use std::rc::Rc;

/// What it takes to open a value.
#[derive(Clone)]
pub struct Handle {
    pub(super) position: Position,
    pub(super) program: Rc<Program>,
    pub(super) value: Value,
    pub(super) expression: Option<String>,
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

    pub(super) fn describe(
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

    pub(super) fn unknown(
        &self,
        name: &str,
        type_name: String,
        unknown: Unknown,
    ) -> Result<Told, Trouble> {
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

    pub(super) fn tell(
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
}
