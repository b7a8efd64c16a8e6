//! The places at which a kernel takes a step, and the variables in view at each.

use super::walk;
use crate::expression::Spot;
use crate::syntax::{FunctionId, NodeId, Program, Span, VariableId};
use ndscope_model::kernel::Place;
use rustc_hash::{FxHashMap, FxHashSet};
use std::rc::Rc;

pub type SiteId = usize;

/// Steps with the same are on one line.
pub type LineKey = (FunctionId, u32, u32);

pub struct Site {
    pub function: FunctionId,
    /// A breakpoint on its line hits here. No other site on the line is sure to come just before it.
    pub is_leading: bool,
    /// Itself, unless it is where a call has returned, within that statement.
    pub statement: SiteId,
    /// The function that has returned.
    pub callee: Option<FunctionId>,
    pub(super) span: Span,
    pub(super) spot: Spot,
    /// With its file.
    pub(super) line: (u32, u32),
}

/// How a node's step is put before it.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Join {
    Comma,
    Semicolon,
    Braces,
}

pub(super) struct Scoped {
    pub function: FunctionId,
    pub block: Span,
    /// The token from which it may have a value.
    pub ready: usize,
}

pub struct Outline {
    pub(super) program: Rc<Program>,
    pub sites: Vec<Site>,
    pub(super) before: FxHashMap<NodeId, (SiteId, Join)>,
    /// By the call.
    pub(super) returns: FxHashMap<NodeId, SiteId>,
    /// By the body of a loop that would otherwise have no step.
    pub(super) turns: FxHashMap<NodeId, SiteId>,
    pub(super) ends: FxHashMap<FunctionId, SiteId>,
    /// `None` for one at program scope.
    pub(super) scopes: Vec<Option<Scoped>>,
}

impl Outline {
    pub(super) fn new(program: Rc<Program>) -> Self {
        let (sites, before, returns, turns, ends) = Default::default();
        let scopes = program.variables.iter().map(|_| None).collect();
        let mut outline =
            Self { program: program.clone(), sites, before, returns, turns, ends, scopes };
        for (id, function) in program.functions.iter().enumerate() {
            walk::enter(&mut outline, id, function);
        }
        outline
    }

    pub fn place(&self, site: SiteId) -> Place {
        self.program.place(&self.sites[site].span)
    }

    /// The file's name and the line.
    pub fn line(&self, site: SiteId) -> (&str, u64) {
        let (file, line) = self.sites[site].line;
        (&self.program.files[file as usize].name, line.into())
    }

    pub fn line_key(&self, site: SiteId) -> LineKey {
        let Site { function, line: (file, line), .. } = self.sites[self.sites[site].statement];
        (function, file, line)
    }

    pub fn function_name(&self, function: FunctionId) -> &str {
        &self.program.functions[function].name
    }

    /// Those of the blocks around a site, the innermost first, also if they are declared after it.
    pub(super) fn variables(&self, site: SiteId) -> Vec<VariableId> {
        self.around(self.sites[site].span.start)
    }

    /// Those for which their names stand at a token.
    pub(super) fn named_at(&self, token: usize) -> Vec<VariableId> {
        let (mut all, mut names) = (self.around(token), FxHashSet::default());
        all.retain(|&it| {
            self.scopes[it].as_ref().is_some_and(|it| it.ready <= token)
                && names.insert(&self.program.variables[it].name)
        });
        all
    }

    fn around(&self, at: usize) -> Vec<VariableId> {
        let around = self.scopes.iter().enumerate().filter_map(|(id, scoped)| {
            let Scoped { block, ready, .. } = scoped.as_ref()?;
            let is_named = !self.program.variables[id].name.is_empty();
            (is_named && block.contains(&at)).then_some((block.len(), *ready == 0, *ready, id))
        });
        let mut around = Vec::from_iter(around);
        around.sort_unstable();
        around.into_iter().map(|it| it.3).collect()
    }

    /// The variable that a name stands for, or else one that it will stand for later in a block.
    pub(super) fn lookup(&self, site: SiteId, name: &str) -> Option<VariableId> {
        let mut named = self.variables(site);
        named.retain(|&it| self.program.variables[it].name == name);
        named.iter().find(|&&it| self.is_declared(it, site)).or(named.first()).copied()
    }

    pub(super) fn is_declared(&self, variable: VariableId, site: SiteId) -> bool {
        let scoped = self.scopes.get(variable).and_then(Option::as_ref);
        scoped.is_none_or(|it| it.ready <= self.sites[site].span.start)
    }
}
