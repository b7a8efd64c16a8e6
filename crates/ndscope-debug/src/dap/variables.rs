//! Scopes and values. Nothing is read from the engine until the editor opens it.

use super::breakpoints::data_id;
use super::requests::{DataBreakpointInfo, Filter, Scopes, ValueFormat, Variables};
use super::session::Session;
use super::wire::Reply;
use crate::{Error, Format, Parts, Shown, ValueId, WorkItem};
use ndscope_model::text::triple;
use serde_json::{Value, json};
use std::collections::HashMap;
use std::ops::Range;

/// For an editor that asks for all elements at once, more than these are put into ranges.
const PAGE: u64 = 100;
const LARGEST_PAGE: u64 = 10_000;
/// The protocol's limit for a count.
const MOST_ELEMENTS: u64 = i32::MAX as u64;

#[derive(Clone, Copy, PartialEq)]
pub struct View {
    pub work_item: WorkItem,
    pub frame: usize,
}

#[derive(Clone)]
pub enum Handle {
    Frame(View),
    Locals(View),
    Arguments(View),
    Position(WorkItem),
    Parts { view: View, id: ValueId, kind: Filter, range: Range<u64>, format: Format },
}

/// What the editor's numbers stand for until the next motion. None is given out twice.
#[derive(Default)]
pub struct Handles {
    forgotten: u64,
    all: Vec<Handle>,
    /// For each variable that was listed, by its container and its name.
    expressions: HashMap<(u64, String), (View, Option<String>)>,
}

impl Handles {
    pub fn add(&mut self, handle: Handle) -> u64 {
        self.all.push(handle);
        self.forgotten + self.all.len() as u64
    }

    pub fn get(&self, id: u64) -> Option<Handle> {
        self.all.get(id.checked_sub(self.forgotten + 1)? as usize).cloned()
    }

    pub fn forget(&mut self) {
        *self = Self { forgotten: self.forgotten + self.all.len() as u64, ..Self::default() };
    }
}

impl Session {
    pub fn scopes(&mut self, asked: &Scopes) -> Reply {
        let view = self.view(Some(asked.frame_id))?;
        let scopes = [
            ("Locals", Some("locals"), Handle::Locals(view)),
            ("Arguments", Some("arguments"), Handle::Arguments(view)),
            ("Work-item", None, Handle::Position(view.work_item)),
        ];
        let scopes = scopes.map(|(name, hint, handle)| {
            let id = self.handles.add(handle);
            json!({
                "name": name,
                "presentationHint": hint,
                "variablesReference": id,
                "expensive": false,
            })
        });
        Ok(json!({"scopes": scopes}))
    }

    pub fn variables(&mut self, asked: &Variables) -> Reply {
        self.debugger.stop().ok_or(Error::NotStopped)?;
        let container = asked.variables_reference;
        let unknown = || Error::Request(format!("there are no variables {container} at this stop"));
        let handle = self.handles.get(container).ok_or_else(unknown)?;
        let (start, count) = (asked.start.unwrap_or(0), asked.count.filter(|&it| it != 0));
        let page = |all: Vec<Value>| {
            all.into_iter().skip(start as usize).take(count.unwrap_or(u64::MAX) as usize).collect()
        };
        let (kind, usual) = match handle {
            Handle::Parts { kind, format, .. } => (kind, format),
            _ => (Filter::Named, Format::Natural),
        };
        let format = ValueFormat::or(asked.format, usual);
        let variables = match handle {
            Handle::Frame(_) => return Err(unknown()),
            _ if asked.filter.is_some_and(|it| it != kind) => Vec::new(),
            Handle::Position(work_item) => page(self.position(work_item)?),
            Handle::Locals(view) => {
                let mut all =
                    self.debugger.visit(view.work_item, |it| it.locals(view.frame, format))?;
                if let Some((work_item, value)) = self.returned.clone()
                    && view == (View { work_item, frame: 0 })
                {
                    all.insert(0, Shown { name: "(returned)".into(), expression: None, ..value });
                }
                page(self.list(container, view, all, format))
            }
            Handle::Arguments(view) => {
                let all =
                    self.debugger.visit(view.work_item, |it| it.arguments(view.frame, format))?;
                page(self.list(container, view, all, format))
            }
            Handle::Parts { view, id, range, .. } => {
                let first = range.start.saturating_add(start).min(range.end);
                let end = first.saturating_add(count.unwrap_or(u64::MAX)).min(range.end);
                let most =
                    if count.is_some() || kind == Filter::Named { LARGEST_PAGE } else { PAGE };
                if end - first > most {
                    self.ranges(first..end, |range| Handle::Parts { view, id, kind, range, format })
                } else {
                    let all = self
                        .debugger
                        .visit(view.work_item, |it| it.parts(id, first..end, format))?;
                    self.list(container, view, all, format)
                }
            }
        };
        Ok(json!({"variables": variables}))
    }

    /// The keys that a variable and the result of `evaluate` have in common.
    pub fn describe_value(&mut self, view: View, value: &Shown, format: Format) -> Value {
        let mut described = json!({"type": value.type_name, "variablesReference": 0});
        let (kind, key, count) = match value.parts {
            Parts::Named(count @ 1..) => (Filter::Named, "namedVariables", count),
            Parts::Indexed(count @ 1..) => (Filter::Indexed, "indexedVariables", count),
            _ => return described,
        };
        let handle = Handle::Parts { view, id: value.id, kind, range: 0..count, format };
        described["variablesReference"] = self.handles.add(handle).into();
        described[key] = count.min(MOST_ELEMENTS).into();
        described
    }

    fn list(&mut self, container: u64, view: View, all: Vec<Shown>, format: Format) -> Vec<Value> {
        let mut variables: Vec<Value> = Vec::new();
        for value in all {
            // Editors tell variables apart by their names, and one may hide another.
            let mut name = value.name.clone();
            while value.expression.is_none() && variables.iter().any(|it| it["name"] == *name) {
                name += " (outer)";
            }
            let mut variable = self.describe_value(view, &value, format);
            variable["name"] = name.clone().into();
            variable["value"] = value.text.into();
            variable["evaluateName"] = value.expression.clone().into();
            self.handles.expressions.insert((container, name), (view, value.expression));
            variables.push(variable);
        }
        variables
    }

    fn ranges(&mut self, all: Range<u64>, handle: impl Fn(Range<u64>) -> Handle) -> Vec<Value> {
        let size = PAGE.pow((all.end - all.start - 1).ilog(PAGE));
        let ranges = all.clone().step_by(size as usize).map(|first| {
            let end = first.saturating_add(size).min(all.end);
            json!({
                "name": format!("[{first}..{}]", end - 1),
                "value": "",
                "variablesReference": self.handles.add(handle(first..end)),
                "presentationHint": {"kind": "virtual"},
            })
        });
        ranges.collect()
    }

    fn position(&mut self, work_item: WorkItem) -> Result<Vec<Value>, Error> {
        let stop =
            self.debugger.visit(work_item, |it| it.stop().cloned().ok_or(Error::NotStopped))?;
        let facts = [
            ("global id", triple(stop.work_item)),
            ("local id", triple(stop.local_id)),
            ("group id", triple(stop.group)),
            ("global size", triple(stop.launch.global)),
            ("local size", triple(stop.launch.local)),
            ("step", stop.step.to_string()),
            ("barriers passed", stop.barriers.to_string()),
            ("launch", format!("{} of {}", stop.launch.number, stop.launch.kernel)),
            ("device", stop.launch.device),
        ];
        let variable =
            |(name, value)| json!({"name": name, "value": value, "variablesReference": 0});
        Ok(facts.map(variable).into())
    }

    pub fn data_breakpoint_info(&mut self, asked: DataBreakpointInfo) -> Reply {
        let present = self.view(None)?.work_item;
        let refusal = |why: &str| Ok(json!({"dataId": null, "description": why}));
        let found = match asked.variables_reference.filter(|&it| it != 0) {
            Some(container) => self.handles.expressions.get(&(container, asked.name)).cloned(),
            None => Some((self.view(asked.frame_id)?, Some(asked.name))),
        };
        let Some((view, Some(expression))) = found else {
            return refusal("no expression names this value here");
        };
        if view.work_item != present {
            return refusal("step this work-item first, or go to it with `work-item`");
        }
        if let Err(error) = self.debugger.evaluate(view.frame, &expression, Format::Natural) {
            return refusal(&error.to_string());
        }
        let frames = self.debugger.backtrace()?;
        Ok(json!({
            "dataId": frames.get(view.frame).map(|it| data_id(&it.function, &expression)),
            "description": expression,
            "accessTypes": ["write"],
        }))
    }
}
