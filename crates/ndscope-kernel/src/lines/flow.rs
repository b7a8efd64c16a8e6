//! How often each node ran. What flows into a branch flows out again, so few counters tell it all.

use super::counting::Counted;
use crate::analysis::Jumps;
use crate::front::Subject;
use crate::syntax::{KERNEL, Kind, Node, NodeId};
use rustc_hash::FxHashMap;

pub struct Flow {
    runs: FxHashMap<NodeId, u64>,
    totals: FxHashMap<Counted, u64>,
}

struct Walk<'a> {
    flow: Flow,
    jumps: &'a Jumps<'a>,
    /// For a loop, how often it was left by `break`, and then how often by `continue`.
    escapes: FxHashMap<NodeId, [u64; 2]>,
}

impl Flow {
    pub fn new(subject: &Subject, jumps: &Jumps<'_>, totals: &FxHashMap<Counted, u64>) -> Self {
        let flow = Self { runs: FxHashMap::default(), totals: totals.clone() };
        let mut walk = Walk { flow, jumps, escapes: FxHashMap::default() };
        for (id, function) in subject.program.functions.iter().enumerate() {
            let calls =
                if id == KERNEL { subject.work_items() } else { walk.entered(&function.body) };
            walk.through(&function.body, calls);
        }
        walk.flow
    }

    pub fn runs(&self, node: &Node) -> u64 {
        self.runs.get(&node.id).copied().unwrap_or(0)
    }

    /// How often `node` makes its accesses, which for an asynchronous copy are of one element.
    pub fn accesses(&self, node: &Node) -> u64 {
        self.totals.get(&Counted::Copied(node.id)).copied().unwrap_or_else(|| self.runs(node))
    }
}

impl Walk<'_> {
    fn entered(&self, node: &Node) -> u64 {
        self.flow.totals.get(&Counted::Entered(node.id)).copied().unwrap_or(0)
    }

    /// Gives how often the code after `node` is reached from it.
    fn through(&mut self, node: &Node, runs: u64) -> u64 {
        self.flow.runs.insert(node.id, runs);
        match (&node.kind, &node.children[..]) {
            (Kind::If | Kind::Conditional | Kind::Logical, [condition, first, second @ ..]) => {
                let (decided, taken) = (self.through(condition, runs), self.entered(first));
                let rest = decided.saturating_sub(taken);
                self.through(first, taken)
                    + second.first().map_or(rest, |it| self.through(it, rest))
            }
            (Kind::Switch, [condition, body]) => {
                self.through(condition, runs);
                self.through(body, 0);
                self.flow.totals.get(&Counted::Left(node.id)).copied().unwrap_or(0)
            }
            (Kind::Case | Kind::Label(_), [statement]) => {
                self.through(statement, self.entered(statement))
            }
            _ if node.is_loop() => self.through_loop(node, runs),
            (_, children) => {
                let done = children.iter().fold(runs, |runs, it| self.through(it, runs));
                if let (Kind::Break | Kind::Continue, Some(target)) =
                    (&node.kind, self.jumps.get(&node.id))
                {
                    self.escapes.entry(target.id).or_default()
                        [usize::from(node.kind == Kind::Continue)] += done;
                }
                if node.is_jump() { 0 } else { done }
            }
        }
    }

    fn through_loop(&mut self, node: &Node, runs: u64) -> u64 {
        let (parts, turns) = (node.loop_parts(), self.entered(node.body()));
        let started = parts.start.map_or(runs, |it| self.through(it, runs));
        let ended = self.through(node.body(), turns);
        let [breaks, continues] = self.escapes.get(&node.id).copied().unwrap_or_default();
        let again = parts.step.map_or(ended + continues, |it| self.through(it, ended + continues));
        let Some(condition) = node.condition() else { return breaks };
        let (tests, passed) = match node.kind {
            Kind::Do => (again, turns.saturating_sub(started)),
            _ => (started + again, turns),
        };
        self.through(condition, tests).saturating_sub(passed) + breaks
    }
}
