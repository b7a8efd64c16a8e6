//! The rewriter's mode for `check`. It leads each node to the part that knows it.

use super::lockstep::{self, Escape};
use super::log::{Fault, Log, Site};
use super::shadow_plan::ShadowPlan;
use super::{bounds, builtins, extents, narrow, shadow, values};
use crate::analysis::{Jumps, Meetings, Provenance, Touch};
use crate::front::Subject;
use crate::rewrite::{Access, Frame, Guard, Mode, Rewriter};
use crate::syntax::{FunctionId, Kind, Node, NodeId, Use, VariableId};
use ndscope_model::kernel::{Check, Omission};
use rustc_hash::FxHashSet;
use std::collections::BTreeMap;

pub type Checking<'a> = Rewriter<'a, Checker<'a>>;

/// What the quick and the detailed probe share.
pub struct Knowledge<'a> {
    pub subject: &'a Subject,
    /// With none, the probe only leads each group through its barriers.
    pub checks: &'a [Check],
    pub provenance: Provenance<'a>,
    pub jumps: &'a Jumps<'a>,
    pub meetings: Meetings,
    pub fixed_arguments: BTreeMap<VariableId, usize>,
    pub shadow: ShadowPlan,
    /// Some meeting may be reached by only a part of a group.
    pub is_lockstep: bool,
}

impl<'a> Knowledge<'a> {
    pub fn new(subject: &'a Subject, checks: &'a [Check], jumps: &'a Jumps<'a>) -> Self {
        let program = &*subject.program;
        let (provenance, meetings) =
            (Provenance::new(program, &subject.plan), Meetings::new(program));
        Self {
            subject,
            checks,
            fixed_arguments: narrow::fixed_arguments(subject),
            shadow: ShadowPlan::new(subject, &provenance, jumps, checks),
            is_lockstep: !meetings.are_uniform(program, jumps),
            provenance,
            jumps,
            meetings,
        }
    }

    /// Whether a function is rewritten in lockstep, and so has `__nd_waits`.
    fn waits_in(&self, function: FunctionId) -> bool {
        self.is_lockstep && self.meetings.within(&self.subject.program.functions[function].body)
    }
}

pub struct Checker<'a> {
    pub known: &'a Knowledge<'a>,
    pub is_detailed: bool,
    pub sites: Vec<Site<'a>>,
    /// The site of each access that leaves its mark in a shadow.
    pub marks: Vec<usize>,
    pub omissions: Vec<Omission>,
    /// Why the probe must not run.
    pub refusal: Option<Omission>,
    pub escape: Option<Escape>,
    /// The open-ended loops around the present node.
    pub open_loops: usize,
    /// Products that the compiler may fuse with a sum.
    pub fused: FxHashSet<NodeId>,
}

/// The first site, which stands for the whole kernel.
const TOO_MANY_EPOCHS: &str =
    "the launch passes too many barriers for races in global memory to be told";

impl<'a> Checker<'a> {
    pub fn new(known: &'a Knowledge<'a>, is_detailed: bool) -> Self {
        let (sites, marks, fused) = Default::default();
        let omissions = known.shadow.omissions.clone();
        let mut own = Self {
            known,
            is_detailed,
            sites,
            marks,
            omissions,
            refusal: None,
            escape: None,
            open_loops: 0,
            fused,
        };
        own.site(&known.subject.program.kernel().body, Use::None, Fault::Omitted(TOO_MANY_EPOCHS));
        own
    }

    pub fn site(&mut self, node: &'a Node, usage: Use, fault: Fault<'a>) -> usize {
        self.sites.push(Site { node, usage, fault });
        self.sites.len() - 1
    }

    pub fn omit(&mut self, node: &Node, reason: impl Into<String>) {
        self.omissions.push(self.known.subject.program.omission(&node.span, reason));
    }

    pub fn frame(&self) -> Frame {
        let mut frame = Frame::new(self.known.subject);
        frame.define("IS_DETAILED", u8::from(self.is_detailed));
        frame.define("TOO_MANY_EPOCHS", 0);
        frame.members += "int is_faulty, has_nan; ulong item;";
        frame.functions += include_str!("check.cl");
        // Zero, but PoCL must not take it for a value that all work-items share.
        frame.entry +=
            "__nd->is_faulty = __nd->has_nan = !__nd_is_item(); __nd->item = __nd_item();\n";
        Log::frame(
            &mut frame,
            if self.is_detailed {
                self.sites.len()
            } else {
                self.known.subject.most_group_items().div_ceil(16) as usize
            },
        );
        extents::frame(self.known, &mut frame);
        shadow::frame(self, &mut frame);
        lockstep::frame(self.known, &mut frame);
        if self.is_detailed {
            Log::note_group_size(&mut frame);
        } else {
            narrow::frame(self.known, &mut frame);
            // A word for each work-item of a group lets a CPU's compiler use vectors.
            frame.exit +=
                "if (__nd->is_faulty) ((__global __nd_uint *)__nd_log)[__nd_local_index()] = 1;\n";
        }
        frame
    }
}

/// Whether a loop could go on for ever once its reads are refused and give zero.
fn is_open_ended(rewriter: &Checking<'_>, node: &Node) -> bool {
    let reads = |it: &Node| rewriter.program.is_access(it) || matches!(it.kind, Kind::Call(_));
    let counts = |it: &Node| {
        matches!(&it.bare().kind, Kind::Binary(it) if it.starts_with(['<', '>'])) && !it.any(&reads)
    };
    let is_counted = node.loop_parts().step.is_some_and(|it| !it.any(&reads))
        && node.condition().is_some_and(counts);
    node.is_loop() && !is_counted && !rewriter.mode.known.meetings.within(node) && node.any(&reads)
}

impl<'a> Mode<'a> for Checker<'a> {
    fn body(rewriter: &mut Checking<'a>, body: &'a Node) -> String {
        extents::declare_companions(rewriter);
        match rewriter.mode.known.waits_in(rewriter.function) {
            true => lockstep::body(rewriter, body),
            false => rewriter.statements(body),
        }
    }

    fn statement(rewriter: &mut Checking<'a>, node: &'a Node) -> String {
        if node.kind == Kind::Assembly {
            builtins::look_at_assembly(rewriter, node);
        }
        if is_open_ended(rewriter, node) {
            rewriter.mode.open_loops += 1;
            let body = rewriter.after("if (__nd_is_stuck) break;", node.body());
            rewriter.replaced.insert(node.body().id, body);
            let text = rewriter.plain(node);
            rewriter.mode.open_loops -= 1;
            return text;
        }
        let text = lockstep::escape(rewriter, node).or_else(|| extents::statement(rewriter, node));
        text.unwrap_or_else(|| rewriter.plain(node))
    }

    fn expression(rewriter: &mut Checking<'a>, node: &'a Node) -> String {
        values::prepare(rewriter, node);
        let text = builtins::call(rewriter, node).or_else(|| extents::expression(rewriter, node));
        let text = text.unwrap_or_else(|| rewriter.plain(node));
        values::watch_for_nan(rewriter, node, text)
    }

    fn watches(&self, touch: &Touch<'a>) -> bool {
        !self.known.checks.is_empty() && !bounds::is_sure(&self.known.subject.program, touch)
    }

    fn guard(rewriter: &mut Checking<'a>, access: &Access<'a>) -> Guard {
        bounds::guard(rewriter, access)
    }

    fn parameters(&self, function: FunctionId) -> String {
        let program = &self.known.subject.program;
        let waits = self.known.waits_in(function);
        extents::parameters(program, function) + if waits { ", int __nd_waits" } else { "" }
    }

    fn arguments(rewriter: &mut Checking<'a>, call: &'a Node) -> String {
        let (known, Kind::Call(callee)) = (rewriter.mode.known, &call.kind) else {
            return String::new();
        };
        let waits = known.waits_in(*callee);
        extents::arguments(known, call, *callee) + if waits { ", -(__nd_waits != 0)" } else { "" }
    }
}
