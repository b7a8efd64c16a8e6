//! Watchpoints.

use super::Trouble;
use super::cursor::Cursor;
use super::find::Stretch;
use super::geometry::Position;
use super::inspection::Inspection;
use super::outline::SiteId;
use super::scan::Verdict;
use super::values::Term;
use super::view::View;
use super::window::Window;
use crate::expression::{Address, Bytes, Format, Object, State, Unknown, Value};
use crate::syntax::{FunctionId, Kind, Program, Space, Span};
use std::rc::Rc;

const MOST_BYTES: u64 = 1 << 16;

#[derive(Clone)]
pub struct Watch {
    pub(super) watched: Watched,
    /// What it stood for when it was set.
    value: (Value, Rc<Program>),
    /// Where it was set.
    site: SiteId,
    condition: Option<String>,
}

#[derive(Clone)]
pub(super) enum Watched {
    /// Global or local memory, whoever writes it.
    Memory { address: Address, bytes: u64 },
    /// For as long as its work-item stays in this block.
    Term { term: Term, item: u64, function: FunctionId, block: Span },
}

#[derive(PartialEq)]
enum Reading {
    Bytes(Bytes),
    Text(String),
    Unknown,
    OutOfScope,
}

impl Watch {
    /// `None` if it is for all of the launch.
    pub fn item(&self) -> Option<u64> {
        if let Watched::Term { item, .. } = self.watched { Some(item) } else { None }
    }

    /// Changes of a work-item's variables at which the condition is known to fail are then passed over.
    pub fn when(&self, condition: Option<String>) -> Self {
        Self { condition, ..self.clone() }
    }

    /// Makes it watch the variables of another work-item.
    pub fn follow(&mut self, to: u64) {
        if let Watched::Term { item, .. } = &mut self.watched {
            *item = to;
        }
    }
}

impl Inspection {
    pub fn watch(
        &mut self,
        position: Position,
        frame: usize,
        text: &str,
    ) -> Result<Watch, Trouble> {
        self.at(position, |own, cursor| {
            let site = Self::frame(cursor, frame)?;
            let term = own.term(site, text)?;
            let mut view = View { history: &mut own.history, cursor, may_run: true };
            let value = term.value(&mut view);
            let analysis = view.history.launcher.analysis.clone();
            let (outline, program) = (&analysis.outline, &analysis.outline.program);
            let value = match (value, &term) {
                (Ok(value), _) => value,
                (Err(Unknown::Unassigned(_) | Unknown::Undefined(_)), Term::Question(it)) => {
                    (Value::held(it.node.ty.clone(), Vec::new()), it.program.clone())
                }
                (Err(Unknown::NeedsLaunch), _) => {
                    return Err(Trouble::Wrong(
                        "what calls a function or reads an image cannot be watched".into(),
                    ));
                }
                (Err(unknown), _) => {
                    return Err(Trouble::Wrong(
                        own.reason(unknown)?.trim_matches(['<', '>']).into(),
                    ));
                }
            };
            let is_shared = |it: &(Address, u64)| match it.0.object {
                Object::Argument(_) => true,
                Object::Variable(id) => value.1.variables[id].ty.space == Space::Local,
            };
            if let Some((address, bytes)) = value.0.place().filter(is_shared) {
                let extent = view.extent(address.object);
                if address.offset < extent.start
                    || address.offset.saturating_add_unsigned(bytes) > extent.end
                {
                    return Err(Trouble::Wrong("it lies outside its object".into()));
                }
                if bytes > MOST_BYTES {
                    let most = ndscope_model::text::bytes(MOST_BYTES);
                    return Err(Trouble::Wrong(format!("a watchpoint may have {most} at most")));
                }
                return Ok(Watch {
                    watched: Watched::Memory { address, bytes },
                    value,
                    site,
                    condition: None,
                });
            }
            let mut named = Vec::new();
            match &term {
                Term::Variable(id) => named.push(*id),
                Term::Question(it) => it.node.visit(&mut |it| {
                    named.extend(if let Kind::Variable(id) = it.kind { Some(id) } else { None })
                }),
                Term::Early(_) => {}
            }
            let function = outline.sites[site].function;
            let blocks =
                named.iter().filter_map(|&id| Some(&outline.scopes.get(id)?.as_ref()?.block));
            let block = blocks
                .min_by_key(|it| it.len())
                .unwrap_or(&program.functions[function].body.span)
                .clone();
            Ok(Watch {
                watched: Watched::Term { term, item: position.item, function, block },
                value,
                site,
                condition: None,
            })
        })
    }

    /// Its value in words. `None` outside its block.
    pub fn watched(
        &mut self,
        watch: &Watch,
        position: Position,
    ) -> Result<Option<String>, Trouble> {
        self.at(position, |own, cursor| {
            let mut view = View { history: &mut own.history, cursor, may_run: true };
            let Some(value) = present(watch, &mut view) else { return Ok(None) };
            let text =
                value.and_then(|(value, program)| value.text(&program, &mut view, Format::Natural));
            text.or_else(|it| own.reason(it)).map(Some)
        })
    }

    /// `part` lies within the window, which also has the step on the near side of it.
    pub(super) fn scan_changes(
        &mut self,
        watch: &Watch,
        window: &Rc<Window>,
        part: Stretch,
    ) -> Result<Option<u64>, Trouble> {
        let (first, last) = part.steps_of(window.item).into_inner();
        let steps = match part.is_backward {
            true => first..=window.last_step().min(last + 1),
            false => first.saturating_sub(1).max(window.first_step)..=last,
        };
        let mut cursor =
            Cursor::new(self.history.launcher.analysis.clone(), window.clone(), *steps.start());
        let (mut found, mut before, mut held_before) = (None, None, true);
        let condition = self.condition(watch.site, watch.condition.as_deref())?.flatten();
        for step in steps {
            self.history.launcher.heed()?;
            cursor.go(step);
            let reading = Some(self.reading(watch, &cursor)?);
            let has_changed = before.is_some() && before != reading;
            // It is judged where the motion would stop.
            let holds = (has_changed || part.is_backward)
                && (reading == Some(Reading::OutOfScope)
                    || condition.as_deref().is_none_or(|it| {
                        matches!(self.judge(it, &cursor, false), Verdict::Holds | Verdict::Unknown)
                    }));
            if has_changed && if part.is_backward { held_before } else { holds } {
                found = Some(step - u64::from(part.is_backward));
                if !part.is_backward {
                    break;
                }
            }
            (before, held_before) = (reading, holds);
        }
        Ok(found)
    }

    fn reading(&mut self, watch: &Watch, cursor: &Cursor) -> Result<Reading, Trouble> {
        let mut view = View { history: &mut self.history, cursor, may_run: true };
        let Some(value) = present(watch, &mut view) else { return Ok(Reading::OutOfScope) };
        let reading = value.and_then(|(value, program)| match value.place() {
            Some((address, bytes)) => view.read(address, bytes).map(Reading::Bytes),
            None => value.text(&program, &mut view, Format::Natural).map(Reading::Text),
        });
        reading.or_else(|it| self.reason(it).map(|_| Reading::Unknown))
    }
}

/// `None` outside its block.
fn present(watch: &Watch, view: &mut View<'_>) -> Option<Result<(Value, Rc<Program>), Unknown>> {
    let Watched::Term { term, item, function, block } = &watch.watched else {
        return Some(Ok(watch.value.clone()));
    };
    let sites = &view.history.launcher.analysis.outline.sites;
    let is_within = |&site: &usize| {
        sites[site].function == *function && block.contains(&sites[site].span.start)
    };
    let is_in_scope = is_within(&view.cursor.site()) || view.cursor.frames().iter().any(is_within);
    (is_in_scope && view.cursor.window.item == *item).then(|| term.value(view))
}
