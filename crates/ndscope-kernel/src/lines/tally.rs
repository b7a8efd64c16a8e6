//! Adds each node's executions, bytes and operations to its line.

use super::flow::Flow;
use crate::analysis::{Provenance, touches};
use crate::preprocess::Kind as TokenKind;
use crate::syntax::{Builtin, Kind, Node, Program, Space};
use ndscope_model::capsule::{Scalar, Type as Number};
use ndscope_model::kernel::{Line, Omission};
use std::collections::BTreeMap;

/// A file's number and a line.
pub type Spot = (u32, u32);

pub struct Tally<'a> {
    pub program: &'a Program,
    lines: BTreeMap<Spot, Line>,
    /// For each line that ran, the [anchor](is_anchor) of the part that ran most often.
    pub busiest: BTreeMap<Spot, &'a Node>,
    /// Those of the floating-point operations that are in `double`.
    pub double_operations: u64,
    pub omissions: Vec<Omission>,
}

/// Whether code can be put before `child` that runs just when it does, and not when `parent` does.
fn is_anchor(parent: &Node, child: &Node) -> bool {
    match parent.kind {
        _ if parent.loop_parts().start.is_some_and(|it| it.id == child.id) => false,
        _ if child.is_statement() || parent.is_loop() => true,
        Kind::Conditional | Kind::Logical => {
            child.id != parent.children[0].id && !matches!(child.kind, Kind::Constant(_))
        }
        _ => false,
    }
}

/// The type on which a node computes, and its operations for each lane.
fn operation(node: &Node) -> Option<(Number, u64)> {
    const FREE: [&str; 7] = [
        "get_",
        "convert_",
        "shuffle",
        "sub_group",
        "prefetch",
        "__builtin_expect",
        "intel_sub_group",
    ];
    let each = match (&node.kind, node.builtin()) {
        (_, Some((name, Builtin::Plain))) if FREE.iter().any(|it| name.starts_with(it)) => {
            return None;
        }
        (_, Some((name, Builtin::Plain))) => {
            1 + u64::from(name == "fma" || name.starts_with("mad"))
        }
        (_, Some((name, Builtin::Memory(it))))
            if it.steps.is_none() && !name.starts_with("atom") =>
        {
            1
        }
        _ if node.children.iter().any(|it| it.ty.target().is_some()) => return None,
        (Kind::Binary(it) | Kind::Assign(it) | Kind::Unary(it), _) => u64::from(
            !matches!(&**it, "=" | "&&" | "||" | "!") && (node.children.len() == 2 || &**it != "+"),
        ),
        (Kind::Step, _) => 1,
        _ => return None,
    };
    Some((node.operand_type().unwrap_or(Number { scalar: Scalar::Int, lanes: 1 }), each))
}

impl<'a> Tally<'a> {
    pub fn new(program: &'a Program, provenance: &Provenance<'_>, flow: &Flow) -> Self {
        let (lines, busiest, omissions) = Default::default();
        let mut tally = Self { program, lines, busiest, double_operations: 0, omissions };
        for function in &program.functions {
            tally.add(provenance, flow, &function.body, &function.body);
        }
        tally
    }

    /// An operator's own line, and else the first.
    pub fn spot(&self, node: &Node) -> Spot {
        let is_infix = matches!(node.kind, Kind::Binary(_) | Kind::Assign(_));
        let from = if is_infix { node.children[0].span.end } else { node.span.start };
        let token = self.program.tokens[from..].iter().find(|it| it.kind != TokenKind::Directive);
        token.map_or((0, 0), |it| (it.origin.file, it.origin.line))
    }

    pub fn line(&mut self, spot: Spot) -> &mut Line {
        let file = &self.program.files[spot.0 as usize].name;
        self.lines.entry(spot).or_insert_with(|| Line {
            file: file.clone(),
            line: spot.1.into(),
            ..Line::default()
        })
    }

    fn add(&mut self, provenance: &Provenance<'_>, flow: &Flow, node: &'a Node, anchor: &'a Node) {
        let is_code = match node.kind {
            Kind::Block
            | Kind::Declarations
            | Kind::Case
            | Kind::Label(_)
            | Kind::Empty
            | Kind::Do => false,
            Kind::Declare(_) => !node.children.is_empty(),
            _ => true,
        };
        if is_code {
            let (spot, runs) = (self.spot(node), flow.runs(node));
            if runs > self.line(spot).executions {
                self.line(spot).executions = runs;
                self.busiest.insert(spot, anchor);
            }
            self.add_work(node, spot, runs);
            self.add_bytes(provenance, node, spot, flow.accesses(node));
        }
        // Statements that follow each other without a branch share one, which keeps the probe small.
        let mut shared = None;
        for child in &node.children {
            let own = if is_anchor(node, child) { child } else { anchor };
            let own = shared
                .filter(|_| !matches!(child.kind, Kind::Case | Kind::Label(_)))
                .unwrap_or(own);
            self.add(provenance, flow, child, own);
            let branches = |it: &Node| {
                it.is_jump()
                    || it.is_loop()
                    || matches!(it.kind, Kind::If | Kind::Switch | Kind::Case | Kind::Label(_))
            };
            shared = (node.kind == Kind::Block && !child.any(&branches)).then_some(own);
        }
    }

    fn add_work(&mut self, node: &Node, spot: Spot, runs: u64) {
        if let Some((ty, each)) = operation(node) {
            let operations = runs.saturating_mul(each * ty.lanes as u64);
            self.double_operations += operations * u64::from(ty.scalar == Scalar::Double);
            let line = self.line(spot);
            *(if ty.scalar.is_float() {
                &mut line.float_operations
            } else {
                &mut line.integer_operations
            }) += operations;
        }
        match node.builtin() {
            Some((_, Builtin::ReadImage)) => self.line(spot).image_reads += runs,
            Some((_, Builtin::WriteImage)) => self.line(spot).image_writes += runs,
            Some((_, Builtin::Barrier)) => self.line(spot).barriers += runs,
            Some((name, Builtin::Unknown)) if runs != 0 => {
                let reason =
                    format!("what `{name}` does with memory is not known, and not counted");
                self.omissions.push(self.program.omission(&node.span, reason));
            }
            _ => {}
        }
    }

    fn add_bytes(&mut self, provenance: &Provenance<'_>, node: &Node, spot: Spot, accesses: u64) {
        for touch in touches(self.program, node) {
            let Some(space) = provenance.space(touch.root, touch.space) else {
                let reason = "this pointer may point into several address spaces, so its bytes are not counted";
                self.omissions
                    .extend((accesses != 0).then(|| self.program.omission(&node.span, reason)));
                continue;
            };
            let (bytes, line) = (accesses.saturating_mul(touch.bytes()), self.line(spot));
            let (read, written) = match space {
                Space::Global => (&mut line.global_read_bytes, &mut line.global_write_bytes),
                Space::Local => (&mut line.local_read_bytes, &mut line.local_write_bytes),
                Space::Constant => (&mut line.constant_read_bytes, &mut 0),
                Space::Private | Space::Generic => {
                    (&mut line.private_read_bytes, &mut line.private_write_bytes)
                }
            };
            *read += bytes * u64::from(touch.usage.reads());
            *written += bytes * u64::from(touch.usage.writes());
        }
    }

    pub fn sum(&self, figure: impl Fn(&Line) -> u64) -> u64 {
        self.lines.values().map(figure).sum()
    }

    pub fn finish(mut self) -> (Vec<Line>, Vec<Omission>) {
        let mut lines = Vec::from_iter(self.lines.into_values());
        lines.sort_by(|first, second| first.file.cmp(&second.file));
        self.omissions.sort();
        self.omissions.dedup();
        (lines, self.omissions)
    }
}
