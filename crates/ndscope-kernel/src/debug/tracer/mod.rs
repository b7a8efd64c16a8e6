//! What the debugger adds to a kernel, on top of any of the rewriter's modes.
//!
//! Every probe counts each work-item's steps in the same way, so that a step which one has found
//! can be recorded by another.

mod errands;
mod frame;
mod memory;
mod steps;
mod variables;

pub use frame::{GROUPS_FROM, GROUPS_TO, HEAD, QUEST, RECORD};

use super::outline::{Outline, SiteId};
use super::sharing::Sharing;
use super::slots::Slots;
use crate::expression::{Address, Question};
use crate::rewrite::{Mode, Rewriter};
use crate::syntax::{FunctionId, Kind, Node, NodeId, Program};
use rustc_hash::FxHashSet;
use std::rc::Rc;

/// What is known of a kernel before any probe of it is made.
pub struct Analysis {
    pub outline: Rc<Outline>,
    pub slots: Slots,
    pub sharing: Sharing,
}

/// What a search does beside counting. Traps are known by their numbers.
#[derive(Clone)]
pub enum Errand {
    Hit { site: SiteId, condition: Option<Rc<Question>>, trap: usize },
    Watch { address: Address, bytes: u64, trap: usize },
    Print { site: SiteId, call: Rc<Question>, condition: Option<Rc<Question>> },
    Answer { site: SiteId, question: Rc<Question>, bytes: u64 },
}

impl Errand {
    pub fn questions(&self) -> impl Iterator<Item = &Rc<Question>> {
        let (first, second) = match self {
            Self::Hit { condition, .. } => (None, condition.as_ref()),
            Self::Watch { .. } => (None, None),
            Self::Print { call, condition, .. } => (Some(call), condition.as_ref()),
            Self::Answer { question, .. } => (Some(question), None),
        };
        first.into_iter().chain(second)
    }
}

#[derive(Clone, Copy)]
pub enum Task<'a> {
    Record,
    Search(&'a [Errand]),
}

pub struct Tracer<'a> {
    analysis: &'a Analysis,
    task: Task<'a>,
    limits: steps::Limits,
    declared: variables::Declared,
    /// Nodes whose steps have been written ahead of them.
    stepped: FxHashSet<NodeId>,
    /// The functions that questions call, which stay as they are written beside the traced ones.
    asked_for: FxHashSet<FunctionId>,
}

impl<'a> Tracer<'a> {
    /// `program` is the outline's, or that of the latest of the task's questions.
    pub fn new(analysis: &'a Analysis, program: &Program, task: Task<'a>) -> Self {
        let (limits, declared) =
            (steps::Limits::new(program), variables::Declared::new(&analysis.outline));
        let (stepped, asked_for) = Default::default();
        let mut own = Self { analysis, task, limits, declared, stepped, asked_for };
        for question in own.errands().iter().flat_map(Errand::questions) {
            own.ask_for(program, &question.node);
        }
        own
    }

    fn ask_for(&mut self, program: &Program, code: &Node) {
        code.visit(&mut |node| match node.kind {
            Kind::Call(callee) if self.asked_for.insert(callee) => {
                self.ask_for(program, &program.functions[callee].body)
            }
            _ => {}
        });
    }

    fn records(&self) -> bool {
        matches!(self.task, Task::Record)
    }

    fn errands(&self) -> &'a [Errand] {
        if let Task::Search(errands) = self.task { errands } else { &[] }
    }
}

impl<'a, M: Mode<'a>> Rewriter<'a, M> {
    fn tracer(&self) -> &Tracer<'a> {
        self.tracer.as_ref().expect("only a traced kernel comes here")
    }

    fn is_recorded(&self) -> bool {
        self.tracer.as_ref().is_some_and(Tracer::records)
    }

    pub fn is_asked_for(&self, function: FunctionId) -> bool {
        self.tracer.as_ref().is_some_and(|it| it.asked_for.contains(&function))
    }

    /// A node as its mode rewrites it, with all that is noted before and after it.
    pub fn trace(&mut self, node: &'a Node) -> String {
        let text = self.by_mode(node);
        let text = self.trace_variables(node, text);
        self.trace_steps(node, text)
    }
}
