//! The mode that counts. It counts only where [`Flow`](super::flow::Flow) could not work the figure out.

use super::counters::Counters;
use crate::rewrite::{Mode, Rewriter};
use crate::runner::Outcome;
use crate::syntax::{KERNEL, Kind, Node, NodeId};
use rustc_hash::FxHashMap;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Counted {
    /// A function's or a loop's body, a first arm, or the statement at a label.
    Entered(NodeId),
    /// A `switch`.
    Left(NodeId),
    /// The elements that an asynchronous copy moves.
    Copied(NodeId),
}

pub struct Counting {
    pub counters: Counters,
    counted: Vec<Counted>,
}

impl Counting {
    pub fn new(counters: Counters) -> Self {
        Self { counters, counted: Vec::new() }
    }

    fn counter(&mut self, counted: Counted) -> String {
        self.counted.push(counted);
        self.counters.add().1
    }

    pub fn totals(&self, outcome: &Outcome) -> FxHashMap<Counted, u64> {
        self.counted.iter().copied().zip(self.counters.totals(outcome)).collect()
    }
}

impl<'a> Mode<'a> for Counting {
    fn body(rewriter: &mut Rewriter<'a, Self>, body: &'a Node) -> String {
        let is_called = rewriter.function != KERNEL;
        let count = is_called.then(|| rewriter.mode.counter(Counted::Entered(body.id)) + "++;");
        count.unwrap_or_default() + &rewriter.statements(body)
    }

    fn statement(rewriter: &mut Rewriter<'a, Self>, node: &'a Node) -> String {
        let entered = match node.kind {
            Kind::If => &node.children[1],
            Kind::Case | Kind::Label(_)
                if !matches!(node.children[0].kind, Kind::Case | Kind::Label(_)) =>
            {
                &node.children[0]
            }
            Kind::Switch => {
                let text = rewriter.plain(node);
                return format!(
                    "{{ {text} {}++; }}",
                    rewriter.mode.counter(Counted::Left(node.id))
                );
            }
            _ if node.is_loop() => node.body(),
            _ => return rewriter.plain(node),
        };
        let count = rewriter.mode.counter(Counted::Entered(entered.id)) + "++;";
        let text = rewriter.after(&count, entered);
        rewriter.replaced.insert(entered.id, text);
        rewriter.plain(node)
    }

    fn expression(rewriter: &mut Rewriter<'a, Self>, node: &'a Node) -> String {
        let (operand, text) = match (&node.kind, &node.children[..]) {
            // An arm may be a null pointer, which it would not be after a comma.
            (Kind::Conditional, [condition, arm, _]) => {
                let count = rewriter.mode.counter(Counted::Entered(arm.id));
                (condition, format!("(({}) && ({count}++, 1))", rewriter.node(condition)))
            }
            (Kind::Conditional | Kind::Logical, [_, arm])
                if node.kind == Kind::Logical || !matches!(arm.kind, Kind::Constant(_)) =>
            {
                let count = rewriter.mode.counter(Counted::Entered(arm.id));
                (arm, format!("({count}++, {})", rewriter.node(arm)))
            }
            (_, [_, _, elements, ..]) if node.is_copy() => {
                let (count, name) =
                    (rewriter.mode.counter(Counted::Copied(node.id)), format!("__nd_n{}", node.id));
                let value = rewriter.node(elements);
                (
                    elements,
                    format!(
                        "({{ __nd_ulong {name} = {value}; {count} += __nd_local_item() ? 0 : {name}; {name}; }})"
                    ),
                )
            }
            _ => return rewriter.plain(node),
        };
        rewriter.replaced.insert(operand.id, text);
        rewriter.plain(node)
    }
}
