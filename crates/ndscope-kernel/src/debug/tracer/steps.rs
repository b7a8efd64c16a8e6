//! Counts steps, calls and barriers, and lets a spent work-item leave its loops.

use crate::analysis::{Meetings, jumps};
use crate::debug::outline::{Join, SiteId};
use crate::rewrite::{Mode, Rewriter};
use crate::syntax::{Builtin, Kind, Node, NodeId, Program, Shape};
use rustc_hash::FxHashMap;

/// The test that must hold for a loop to go on, by the node that gets it.
#[derive(Default)]
pub struct Limits {
    conditions: FxHashMap<NodeId, &'static str>,
    /// Of loops without a condition.
    bodies: FxHashMap<NodeId, &'static str>,
    gotos: FxHashMap<NodeId, &'static str>,
}

impl Limits {
    pub fn new(program: &Program) -> Self {
        let (mut own, meetings, jumps) = (Self::default(), Meetings::new(program), jumps(program));
        let test = |meets| if meets { "__nd_all_go_on" } else { "__nd_goes_on" };
        program.visit(|node| match (node.condition(), jumps.get(&node.id)) {
            (Some(condition), _) if node.is_loop() && condition.kind != Kind::Constant(Some(0)) => {
                own.conditions.insert(condition.id, test(meetings.within(node)));
            }
            (None, _) if node.is_loop() => {
                own.bodies.insert(node.body().id, test(meetings.within(node)));
            }
            (_, Some(label))
                if matches!(node.kind, Kind::Goto(_)) && label.span.start <= node.span.start =>
            {
                let between = label.span.start..node.span.start;
                let meets =
                    program.any(|it| between.contains(&it.span.start) && meetings.at(program, it));
                own.gotos.insert(node.id, test(meets));
            }
            _ => {}
        });
        own
    }
}

impl<'a, M: Mode<'a>> Rewriter<'a, M> {
    pub(super) fn trace_steps(&mut self, node: &'a Node, mut text: String) -> String {
        let outline = &self.tracer().analysis.outline;
        if matches!(node.builtin(), Some((_, Builtin::Barrier | Builtin::Wait))) {
            text = self.trace_barrier(text);
        }
        if let Some(&site) = outline.returns.get(&node.id) {
            text = self.returned(node, site, &text);
        }
        if let Some(test) = self.tracer().limits.gotos.get(&node.id) {
            text = format!("{{ if ({test}) {text} }}");
        }
        if let Some((step, join)) = self.take_step(node) {
            text = match join {
                Join::Comma => format!("({step}, {text})"),
                Join::Semicolon => format!("{step}; {text}"),
                Join::Braces => format!("{{ {step}; {text} }}"),
            };
        }
        if let Some(test) = self.tracer().limits.conditions.get(&node.id) {
            text = format!("((({text}) != 0) & ({test}))");
        }
        if let Some(&test) = self.tracer().limits.bodies.get(&node.id) {
            let turn = outline.turns.get(&node.id).map(|&it| self.step(it)).unwrap_or_default();
            text = format!("{{ {turn}; if (!({test})) break; {text} }}");
        }
        text
    }

    /// For a mode that takes the barriers out of a node and writes them first: its step, which must
    /// come before those.
    pub fn step_ahead(&mut self, node: &'a Node) -> String {
        if self.tracer.is_none() || !self.meetings.within(node) {
            return String::new();
        }
        self.take_step(node).map(|(step, _)| step + "; ").unwrap_or_default()
    }

    pub fn trace_barrier(&self, call: String) -> String {
        if self.tracer.is_some() { format!("({call}, __nd_passed())") } else { call }
    }

    /// The present function's statements, with what it notes as it begins and ends.
    pub fn trace_body(&mut self, statements: String) -> String {
        let Some(tracer) = &self.tracer else { return statements };
        let end = tracer.analysis.outline.ends.get(&self.function).copied();
        let end = end.map(|it| self.step(it)).unwrap_or_default();
        format!("{}{statements}{end};\n", self.note_entry())
    }

    pub fn trace_parameter(&self) -> &'static str {
        if self.is_recorded() { ", __nd_uint __nd_caller" } else { "" }
    }

    pub fn trace_argument(&self, call: &Node) -> String {
        let site = || self.tracer().analysis.outline.returns.get(&call.id).copied().unwrap_or(0);
        if self.is_recorded() { format!(", {}", site()) } else { String::new() }
    }

    fn take_step(&mut self, node: &Node) -> Option<(String, Join)> {
        let tracer = self.tracer.as_mut()?;
        let &(site, join) = tracer.analysis.outline.before.get(&node.id)?;
        tracer.stepped.insert(node.id).then(|| (self.step(site), join))
    }

    fn returned(&mut self, call: &Node, site: SiteId, text: &str) -> String {
        let (step, name) = (self.step(site), format!("__nd_z{}", call.id));
        match (&call.kind, &call.ty.shape) {
            (&Kind::Call(callee), shape) if *shape != Shape::Void => {
                let slot = self.tracer().analysis.slots.functions.get(callee).map(|it| it.result);
                let note = slot
                    .filter(|_| self.is_recorded())
                    .map(|it| self.note_value(&name, &call.ty, it, "0"));
                let held = self.declare_if(call, &name, None, text);
                format!("({{ {held} {}; {step}; {name}; }})", note.unwrap_or_default())
            }
            _ => format!("({text}, {step})"),
        }
    }
}
