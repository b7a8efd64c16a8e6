//! Turns a kernel's trees back into OpenCL C, with what a [`Mode`] adds.
//!
//! Every function gets a new name and one more parameter, `__nd`, which points to the work-item's
//! `__nd_Context`. Code is added within statement expressions, whose variables are named after
//! the node for which they stand.

mod access;
mod assemble;
mod printing;
mod spelling;

pub use access::{Access, Guard, Notes};
pub use assemble::{Frame, Given, Probe};
pub use printing::{Call, Printing, argument_type, literal};
pub use spelling::{lanes, space_keyword};

use crate::analysis::{Meetings, Touch};
use crate::debug::Tracer;
use crate::syntax::{Builtin, FunctionId, KERNEL, Kind, Node, NodeId, Program, Span};
use rustc_hash::FxHashMap;

/// Each method's default adds nothing.
pub trait Mode<'a>: Sized {
    fn statement(rewriter: &mut Rewriter<'a, Self>, node: &'a Node) -> String {
        rewriter.plain(node)
    }

    fn expression(rewriter: &mut Rewriter<'a, Self>, node: &'a Node) -> String {
        rewriter.plain(node)
    }

    /// Whether an access is to have a [guard](Self::guard).
    fn watches(&self, _touch: &Touch<'a>) -> bool {
        false
    }

    fn guard(_rewriter: &mut Rewriter<'a, Self>, _access: &Access<'a>) -> Guard {
        Guard::default()
    }

    /// The statements of the present function.
    fn body(rewriter: &mut Rewriter<'a, Self>, body: &'a Node) -> String {
        rewriter.statements(body)
    }

    /// More of them for a function other than the kernel, each after a comma.
    fn parameters(&self, _function: FunctionId) -> String {
        String::new()
    }

    /// To go with those parameters. They are evaluated after the call's own.
    fn arguments(_rewriter: &mut Rewriter<'a, Self>, _call: &'a Node) -> String {
        String::new()
    }
}

pub struct Rewriter<'a, M> {
    pub program: &'a Program,
    pub mode: M,
    pub function: FunctionId,
    /// What the present function starts with.
    pub top: String,
    /// Nodes that have been worked out ahead, with the text that now stands for each.
    pub replaced: FxHashMap<NodeId, String>,
    pub printing: Printing<'a>,
    /// What the debugger adds to any mode.
    pub tracer: Option<Tracer<'a>>,
    pub meetings: Meetings,
    /// The top and the statements of each function.
    bodies: Vec<(String, String)>,
}

impl<'a, M: Mode<'a>> Rewriter<'a, M> {
    /// Rewrites every function. [`assemble`](Self::assemble) then makes the probe.
    pub fn run(program: &'a Program, mode: M) -> Self {
        Self::traced(program, mode, None)
    }

    pub fn traced(program: &'a Program, mode: M, tracer: Option<Tracer<'a>>) -> Self {
        let (top, replaced, printing, bodies) = Default::default();
        let meetings = Meetings::new(program);
        let mut own = Self {
            program,
            mode,
            function: KERNEL,
            top,
            replaced,
            printing,
            tracer,
            meetings,
            bodies,
        };
        for (id, function) in program.functions.iter().enumerate() {
            own.function = id;
            let statements = M::body(&mut own, &function.body);
            let statements = own.trace_body(statements);
            own.bodies.push((std::mem::take(&mut own.top), statements));
        }
        own
    }

    pub fn node(&mut self, node: &'a Node) -> String {
        match self.replaced.remove(&node.id) {
            Some(text) => text,
            None if self.tracer.is_some() => self.trace(node),
            None => self.by_mode(node),
        }
    }

    pub fn by_mode(&mut self, node: &'a Node) -> String {
        if node.is_statement() { M::statement(self, node) } else { M::expression(self, node) }
    }

    /// Those of a block, without its braces and the pragmas that must come first in it.
    pub fn statements(&mut self, block: &'a Node) -> String {
        String::from_iter(block.children.iter().map(|it| self.node(it) + "\n"))
    }

    /// What every mode does with a node. Its children go through the mode.
    pub fn plain(&mut self, node: &'a Node) -> String {
        if let Some(text) = self.access(node) {
            return text;
        }
        match node.kind {
            Kind::Call(callee) => {
                let own = String::from_iter(node.children.iter().map(|it| self.node(it) + ", "));
                let (name, modes) = (self.name(callee), M::arguments(self, node));
                format!("{name}({own}__nd{modes}{})", self.trace_argument(node))
            }
            Kind::Return if self.function == KERNEL => {
                let value = String::from_iter(node.children.iter().map(|it| self.node(it)));
                format!("{{ {value}; goto __nd_exit; }}")
            }
            _ if node.is_loop() && !self.meetings.within(node) => {
                if let Some(condition) =
                    node.condition().filter(|it| !matches!(it.kind, Kind::Constant(_)))
                {
                    let text = format!("({}) != 0 && __nd_is_item()", self.node(condition));
                    self.replaced.insert(condition.id, text);
                }
                self.copy(node)
            }
            _ if matches!(node.builtin(), Some((_, Builtin::Printf))) => match self.tracer {
                Some(_) => self.silent_printf(node),
                None => self.printf(node),
            },
            _ => self.copy(node),
        }
    }

    /// A node's own tokens, around its rewritten children.
    pub fn copy(&mut self, node: &'a Node) -> String {
        self.trace_copy(node).unwrap_or_else(|| self.copy_with(node, Self::node))
    }

    pub fn copy_with(
        &mut self,
        node: &'a Node,
        mut rewrite: impl FnMut(&mut Self, &'a Node) -> String,
    ) -> String {
        let (mut text, mut at) = (String::new(), node.span.start);
        for child in &node.children {
            text += &self.own_tokens(node, at..child.span.start);
            text += &rewrite(self, child);
            text.push(if child.is_statement() { '\n' } else { ' ' });
            at = child.span.end;
        }
        text + &self.tokens(&(at..node.span.end))
    }

    /// A traced loop is not unrolled, which would only multiply the time that its probe takes to build.
    fn own_tokens(&self, node: &Node, span: Span) -> String {
        if self.tracer.is_none() || !node.is_loop() {
            return self.tokens(&span);
        }
        let each = span.map(|at| self.tokens(&(at..at + 1)));
        each.filter(|it| !(it.trim_start().starts_with('#') && it.contains("unroll"))).collect()
    }

    /// `statement`, then the rewritten `node`, as one statement.
    pub fn after(&mut self, statement: &str, node: &'a Node) -> String {
        format!("{{ {statement} {} }}", self.node(node))
    }

    /// The user's own text.
    pub fn tokens(&self, span: &Span) -> String {
        spelling::tokens(self.program, span)
    }

    fn name(&self, function: FunctionId) -> String {
        format!("__nd_{function}_{}", self.program.functions[function].name)
    }
}
