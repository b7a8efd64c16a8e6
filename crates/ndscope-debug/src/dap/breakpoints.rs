//! The editor's breakpoints. They have ids of their own, which also those that the engine refused
//! need, and which outlast a restart.

use super::client::Client;
use super::requests::{Asked, Request, SetBreakpoints};
use super::session::Session;
use super::sources::Sources;
use super::wire::{Reply, Wire};
use super::wishes::{Hits, printf_arguments};
use crate::stops::refuse;
use crate::{Breakpoint, BreakpointId, Location, Standing, Trigger, Wish};
use serde_json::{Value, json};

/// One request replaces all of a set.
#[derive(Clone, PartialEq)]
pub enum Set {
    File(String),
    Functions,
    Data,
}

pub struct Entry {
    pub id: u64,
    pub set: Set,
    asked: Asked,
    /// Or why the engine does not have it.
    held: Result<Breakpoint, String>,
    wanted: Hits,
    hits: u64,
    /// What the editor knows of it.
    told: Option<Value>,
}

impl Entry {
    /// Counts a hit, and says whether it is one that the user wants.
    pub fn count(&mut self) -> bool {
        self.hits += 1;
        self.wanted.has(self.hits)
    }

    pub fn is_spent(&self) -> bool {
        !self.wanted.has_any_after(self.hits)
    }

    pub fn place(&self) -> Option<(&str, u64)> {
        let Standing::Placed { file, line, .. } = &self.held.as_ref().ok()?.standing else {
            return None;
        };
        Some((file, *line))
    }

    fn describe(&self, client: Client, sources: &Sources) -> Value {
        let (reason, message) = match self.held.as_ref().map(|it| &it.standing) {
            Err(why) | Ok(Standing::Idle(why)) => (Some("failed"), Some(&**why)),
            Ok(Standing::Pending) => {
                (Some("pending"), Some("its kernel has not been launched yet"))
            }
            Ok(Standing::Placed { note, .. }) => (None, note.as_deref()),
            Ok(Standing::Watching) => (None, None),
        };
        let line = self.place().map(|it| client.line(it.1)).or(self.asked.line.map(u64::from));
        json!({
            "id": self.id,
            "verified": reason.is_none(),
            "reason": reason,
            "message": message,
            "source": self.place().and_then(|it| sources.describe(it.0)),
            "line": line,
        })
    }
}

/// What the session shares with the engine's listener.
pub struct Book {
    pub client: Client,
    pub sources: Sources,
    entries: Vec<Entry>,
    last_id: u64,
}

impl Book {
    pub fn new(client: Client) -> Self {
        Self { client, sources: Sources::new(client), entries: Vec::new(), last_id: 0 }
    }

    pub fn entry(&mut self, id: u64) -> Option<&mut Entry> {
        self.entries.iter_mut().find(|it| it.id == id)
    }

    pub fn held_as(&mut self, id: BreakpointId) -> Option<&mut Entry> {
        self.entries.iter_mut().find(|it| it.held.as_ref().is_ok_and(|it| it.id == id))
    }

    pub fn update(&mut self, breakpoint: Breakpoint) {
        if let Some(entry) = self.held_as(breakpoint.id) {
            entry.held = Ok(breakpoint);
        }
    }

    /// Those whose counts left out every hit, each with why.
    pub fn uncounted(&self) -> impl Iterator<Item = (&Breakpoint, String)> {
        let all = self.entries.iter().filter(|it| (1..it.wanted.first()).contains(&it.hits));
        all.filter_map(|it| {
            let why = format!(
                "its count waits for hit {}, and the last was {}",
                it.wanted.first(),
                it.hits
            );
            Some((it.held.as_ref().ok()?, why))
        })
    }

    pub fn remove(&mut self, wire: &Wire, is_gone: impl Fn(&Entry) -> bool) {
        for Entry { id, .. } in self.entries.extract_if(.., |it| is_gone(it)) {
            let breakpoint = json!({"id": id, "verified": false});
            wire.event("breakpoint", json!({"reason": "removed", "breakpoint": breakpoint}));
        }
    }

    /// Sends an event for each breakpoint that is no longer as the editor knows it.
    pub fn tell_changes(&mut self, wire: &Wire) {
        for entry in self.entries.iter_mut().filter(|it| it.told.is_some()) {
            let now = Some(entry.describe(self.client, &self.sources));
            if entry.told != now {
                wire.event("breakpoint", json!({"reason": "changed", "breakpoint": now}));
                entry.told = now;
            }
        }
    }
}

impl Session {
    pub fn set_breakpoints(&mut self, request: &Request) -> Reply {
        let SetBreakpoints { source, breakpoints, lines } = request.parse()?;
        let (set, key, has_key): (_, _, fn(&Asked) -> bool) = match &*request.command {
            "setFunctionBreakpoints" => (Set::Functions, "name", |it| it.name.is_some()),
            "setDataBreakpoints" => (Set::Data, "dataId", |it| it.data_id.is_some()),
            _ => {
                let file = self.book.borrow_mut().sources.file(&source.unwrap_or_default())?;
                (Set::File(file), "line", |it| it.line.is_some())
            }
        };
        let at_line = |line| Asked { line: Some(line), ..Asked::default() };
        let all = breakpoints.unwrap_or_else(|| lines.into_iter().flatten().map(at_line).collect());
        if !all.iter().all(has_key) {
            return refuse(format!("a breakpoint has no `{key}`"));
        }
        let ids = self.replace(&set, all);
        self.refresh_sources();
        let Book { client, sources, entries, .. } = &mut *self.book.borrow_mut();
        let described = ids.into_iter().filter_map(|id| {
            let entry = entries.iter_mut().find(|it| it.id == id)?;
            entry.told = Some(entry.describe(*client, sources));
            entry.told.clone()
        });
        Ok(json!({"breakpoints": Vec::from_iter(described)}))
    }

    /// Hands the breakpoints of an earlier session to this one's engine.
    pub fn take_over_breakpoints(&mut self) {
        self.book.borrow_mut().remove(&self.wire, |it| it.set == Set::Data);
        let earlier = std::mem::take(&mut self.book.borrow_mut().entries);
        for Entry { id, set, asked, told, .. } in earlier {
            let entry = Entry { told, ..self.place(id, set, asked) };
            self.book.borrow_mut().entries.push(entry);
        }
        self.refresh_sources();
        self.book.borrow_mut().tell_changes(&self.wire);
    }

    /// Those that are asked for again keep their ids, their counts and their places.
    fn replace(&mut self, set: &Set, all: Vec<Asked>) -> Vec<u64> {
        let mut earlier: Vec<_> =
            self.book.borrow_mut().entries.extract_if(.., |it| it.set == *set).collect();
        let mut ids = Vec::new();
        for asked in all {
            let entry = match earlier.iter().position(|it| it.asked == asked && it.held.is_ok()) {
                Some(at) => earlier.swap_remove(at),
                None => {
                    self.book.borrow_mut().last_id += 1;
                    let id = self.book.borrow().last_id;
                    self.place(id, set.clone(), asked)
                }
            };
            ids.push(entry.id);
            self.book.borrow_mut().entries.push(entry);
        }
        for breakpoint in earlier.into_iter().filter_map(|it| it.held.ok()) {
            // The engine deletes a watchpoint itself when its variable goes.
            _ = self.debugger.delete_breakpoint(breakpoint.id);
        }
        ids
    }

    fn place(&mut self, id: u64, set: Set, asked: Asked) -> Entry {
        let wanted = filled(&asked.hit_condition).map_or(Ok(Hits::ALL), Hits::parse);
        let held = wanted.clone().and_then(|_| {
            let wish = self.wish(id, &set, &asked)?;
            self.debugger.add_breakpoint(wish).map_err(|it| it.to_string())
        });
        Entry { id, set, asked, held, wanted: wanted.unwrap_or(Hits::ALL), hits: 0, told: None }
    }

    fn wish(&mut self, id: u64, set: &Set, asked: &Asked) -> Result<Wish, String> {
        if !self.is_debugging {
            return Err("this is a run without debugging".into());
        }
        let trigger = match set {
            Set::File(file) => {
                let line = self.client.line_from_1(asked.line.unwrap_or_default());
                Trigger::At(Location::Line { file: Some(file.clone()), line })
            }
            Set::Functions => {
                let name = filled(&asked.name).ok_or("the function's name is empty")?;
                Trigger::At(Location::Function(name.trim().into()))
            }
            Set::Data if asked.access_type.as_ref().is_some_and(|it| it != "write") => {
                return Err("only changes can be watched, not reads".into());
            }
            Set::Data => self.watched(asked.data_id.as_deref().unwrap_or_default())?,
        };
        let printed = filled(&asked.log_message).map(|it| printf_arguments(id, it)).transpose()?;
        Ok(Wish { trigger, condition: filled(&asked.condition).map(str::to_owned), printed })
    }

    fn watched(&mut self, data_id: &str) -> Result<Trigger, String> {
        let (function, expression) = data_id.split_once(':').ok_or("this `dataId` is unknown")?;
        let frames = self.debugger.backtrace().map_err(|it| it.to_string())?;
        let frame = frames.iter().position(|it| it.function == function);
        let frame = frame.ok_or_else(|| format!("this work-item is not in {function}"))?;
        Ok(Trigger::Change { expression: expression.into(), frame })
    }
}

/// OpenCL C has no recursion, so a function names a frame, also at a later stop.
pub fn data_id(function: &str, expression: &str) -> String {
    format!("{function}:{expression}")
}

/// Editors send an empty text for one that the user has cleared.
fn filled(text: &Option<String>) -> Option<&str> {
    text.as_deref().filter(|it| !it.trim().is_empty())
}
