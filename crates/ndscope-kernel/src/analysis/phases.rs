//! Which accesses to local memory can happen between the same two barriers. Only those can race.

use super::Jumps;
use crate::syntax::{Builtin, FunctionId, KERNEL, Kind, Node, NodeId, Program};
use rustc_hash::FxHashMap;

/// A bit for each barrier that may be the last one passed, and the lowest for the kernel's start.
/// Barriers may share a bit, which only makes more accesses seem to meet.
type Set = u128;

const LOCAL_FENCE: i64 = 1;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Point {
    Entry(FunctionId),
    Exit(FunctionId),
    /// Where jumps arrive: at a label, at a loop's start or at the cases of a `switch`.
    Top(NodeId),
    Next(NodeId),
    After(NodeId),
    At(NodeId),
}

pub struct Phases<'a> {
    program: &'a Program,
    jumps: &'a Jumps<'a>,
    sets: FxHashMap<Point, Set>,
    barriers: FxHashMap<NodeId, Set>,
    function: FunctionId,
    has_grown: bool,
}

impl<'a> Phases<'a> {
    pub fn new(program: &'a Program, jumps: &'a Jumps<'a>) -> Self {
        let (sets, barriers) = Default::default();
        let mut own = Self { program, jumps, sets, barriers, function: KERNEL, has_grown: false };
        own.join(Point::Entry(KERNEL), 1);
        while std::mem::take(&mut own.has_grown) {
            for (id, function) in program.functions.iter().enumerate() {
                own.function = id;
                let entry = own.join(Point::Entry(id), 0);
                let exit = own.walk(&function.body, entry);
                own.join(Point::Exit(id), exit);
            }
        }
        own
    }

    /// Two accesses can race only if their sets share a bit.
    pub fn of(&self, access: &Node) -> Set {
        self.sets.get(&Point::At(access.id)).copied().unwrap_or(Set::MAX)
    }

    fn join(&mut self, point: Point, set: Set) -> Set {
        let known = self.sets.entry(point).or_default();
        self.has_grown |= set & !*known != 0;
        *known |= set;
        *known
    }

    fn walk(&mut self, node: &Node, before: Set) -> Set {
        let (id, children) = (node.id, &node.children[..]);
        let target = self.jumps.get(&id).map_or(id, |it| it.id);
        match (&node.kind, children) {
            (Kind::If | Kind::Conditional | Kind::Logical, [condition, arms @ ..]) => {
                let decided = self.walk(condition, before);
                let skipped = if arms.len() < 2 { decided } else { 0 };
                arms.iter().fold(skipped, |all, it| all | self.walk(it, decided))
            }
            (Kind::For(_) | Kind::While | Kind::Do, _) => self.walk_loop(node, before),
            (Kind::Switch, [condition, body]) => {
                let decided = self.walk(condition, before);
                self.join(Point::Top(id), decided);
                let end = self.walk(body, 0);
                self.join(Point::After(id), decided | end)
            }
            (Kind::Case | Kind::Label(_), [statement]) => {
                let arrived = self.join(Point::Top(target), 0);
                self.walk(statement, before | arrived)
            }
            _ => {
                let after = children.iter().fold(before, |set, it| self.walk(it, set));
                self.finish(node, target, before, after)
            }
        }
    }

    fn walk_loop(&mut self, node: &Node, mut set: Set) -> Set {
        let parts = node.loop_parts();
        set = parts.start.map_or(set, |it| self.walk(it, set));
        set = self.join(Point::Top(node.id), set);
        let test = |own: &mut Self, set| {
            let Some(condition) = node.condition() else { return set };
            let decided = own.walk(condition, set);
            own.join(Point::After(node.id), decided);
            decided
        };
        if node.kind != Kind::Do {
            set = test(self, set);
        }
        set = self.walk(node.body(), set);
        set = self.join(Point::Next(node.id), set);
        set = parts.step.map_or(set, |it| self.walk(it, set));
        if node.kind == Kind::Do {
            set = test(self, set);
        }
        self.join(Point::Top(node.id), set);
        self.join(Point::After(node.id), 0)
    }

    /// What `node` does itself, once its children have led from `before` to `after`.
    fn finish(&mut self, node: &Node, target: NodeId, before: Set, after: Set) -> Set {
        let jump = match node.kind {
            Kind::Break => Point::After(target),
            Kind::Continue => Point::Next(target),
            Kind::Goto(_) => Point::Top(target),
            Kind::Return => Point::Exit(self.function),
            Kind::Call(callee) => {
                self.join(Point::Entry(callee), after);
                return self.join(Point::Exit(callee), 0);
            }
            _ if self.is_barrier(node) => {
                let next = 2 << (self.barriers.len() % (Set::BITS as usize - 1));
                return *self.barriers.entry(node.id).or_insert(next);
            }
            // The target is written only once the other operand has been worked out.
            Kind::Assign(_) => {
                self.join(Point::At(node.children[0].bare().id), after);
                return after;
            }
            _ => {
                // A copy goes on past barriers.
                if node.is_copy() {
                    self.join(Point::At(node.id), Set::MAX);
                } else if node.builtin().is_some() || self.program.is_access(node) {
                    self.join(Point::At(node.id), before | after);
                }
                return after;
            }
        };
        self.join(jump, after);
        0
    }

    fn is_barrier(&self, node: &Node) -> bool {
        let fences = || node.children.first().and_then(|it| self.program.value(it));
        matches!(node.builtin(), Some((_, Builtin::Barrier)))
            && fences().is_some_and(|it| it & LOCAL_FENCE != 0)
    }
}
