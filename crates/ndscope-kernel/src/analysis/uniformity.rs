//! Whether all work-items of a group are sure to come to the same barriers.

use crate::syntax::{FunctionId, KERNEL, Kind, Node, NodeId, Program, Root, Space, Span};
use rustc_hash::{FxHashMap, FxHashSet};

/// For each `break`, `continue` and `goto`, its loop, `switch` or label. For each `case`, its `switch`.
pub type Jumps<'a> = FxHashMap<NodeId, &'a Node>;

pub fn jumps(program: &Program) -> Jumps<'_> {
    fn walk<'a>(
        node: &'a Node,
        around: &mut Vec<&'a Node>,
        labels: &[&'a Node],
        all: &mut Jumps<'a>,
    ) {
        let mut outward = around.iter().rev().copied();
        let target = match &node.kind {
            Kind::Break => outward.next(),
            Kind::Continue => outward.find(|it| it.is_loop()),
            Kind::Case => outward.find(|it| !it.is_loop()),
            Kind::Goto(name) => {
                labels.iter().copied().find(|it| it.kind == Kind::Label(name.clone()))
            }
            _ => None,
        };
        all.extend(target.map(|it| (node.id, it)));
        let depth = around.len();
        around.extend((node.is_loop() || node.kind == Kind::Switch).then_some(node));
        node.children.iter().for_each(|it| walk(it, around, labels, all));
        around.truncate(depth);
    }
    let mut all = Jumps::default();
    for function in &program.functions {
        let mut labels = Vec::new();
        function
            .body
            .visit(&mut |it| labels.extend(matches!(it.kind, Kind::Label(_)).then_some(it)));
        walk(&function.body, &mut Vec::new(), &labels, &mut all);
    }
    all
}

/// The nodes within which, or within whose callees, the group must meet.
pub struct Meetings(FxHashSet<NodeId>);

impl Meetings {
    pub fn new(program: &Program) -> Self {
        let mut own = Self(FxHashSet::default());
        loop {
            let known = own.0.len();
            for function in program.functions.iter().rev() {
                own.mark(program, &function.body);
            }
            if own.0.len() == known {
                return own;
            }
        }
    }

    fn mark(&mut self, program: &Program, node: &Node) -> bool {
        let mut has = self.at(program, node);
        node.children.iter().for_each(|it| has |= self.mark(program, it));
        self.0.extend(has.then_some(node.id));
        has
    }

    /// Whether `node` is a meeting, or calls a function that has one.
    pub fn at(&self, program: &Program, node: &Node) -> bool {
        node.is_meeting()
            || matches!(node.kind, Kind::Call(it) if self.within(&program.functions[it].body))
    }

    pub fn within(&self, node: &Node) -> bool {
        self.0.contains(&node.id)
    }

    /// False if it depends on the work-item or on memory whether some meeting is reached.
    pub fn are_uniform(&self, program: &Program, jumps: &Jumps<'_>) -> bool {
        if !self.within(&program.functions[KERNEL].body) {
            return true;
        }
        let mut taint = Taint {
            program,
            jumps,
            variables: program.variables.iter().map(|it| it.is_address_taken).collect(),
            results: vec![false; program.functions.len()],
            tokens: vec![false; program.tokens.len()],
            function: KERNEL,
            loops: Vec::new(),
            has_grown: true,
        };
        while std::mem::take(&mut taint.has_grown) {
            for (id, function) in program.functions.iter().enumerate() {
                taint.function = id;
                taint.varies(&function.body);
            }
        }
        !program.any(|node| self.at(program, node) && taint.tokens[node.span.start])
    }
}

/// What may differ between the work-items of a group.
struct Taint<'a> {
    program: &'a Program,
    jumps: &'a Jumps<'a>,
    variables: Vec<bool>,
    results: Vec<bool>,
    /// The code that only some may run.
    tokens: Vec<bool>,
    function: FunctionId,
    /// Where those around the present node start.
    loops: Vec<usize>,
    has_grown: bool,
}

impl Taint<'_> {
    fn varies(&mut self, node: &Node) -> bool {
        let program = self.program;
        self.loops.extend(node.is_loop().then_some(node.span.start));
        let operands = Vec::from_iter(node.children.iter().map(|it| self.varies(it)));
        if node.is_loop() {
            self.loops.pop();
        }
        let mut varies = operands.contains(&true);
        let is_partial = self.tokens[node.span.start];
        if let Some(condition) = node.condition() {
            let at = node.children.iter().position(|it| it.id == condition.id);
            if at.is_some_and(|it| operands[it]) {
                self.spread(
                    if node.is_loop() { node.span.start } else { condition.span.end }
                        ..node.span.end,
                );
            }
        }
        let whole = &program.functions[self.function].body.span;
        match &node.kind {
            &Kind::Variable(id) => varies = self.variables[id],
            &Kind::Declare(id) if varies || is_partial => self.taint(id),
            Kind::Assign(_) | Kind::Step if varies || is_partial => {
                self.taint_object(&node.children[0])
            }
            Kind::Assembly => node.children.iter().for_each(|it| self.taint_object(it)),
            &Kind::Call(callee) => {
                let parameters = program.functions[callee].parameters.iter().zip(operands);
                parameters.filter(|it| it.1).for_each(|it| self.taint(*it.0));
                varies = self.results[callee];
            }
            Kind::Builtin(name) => {
                let own =
                    ["local_id", "global_id", "linear_id", "sub_group", "atom", "scan", "clock"];
                let reads =
                    |it: &Node| it.ty.target().is_some_and(|it| it.space != Space::Constant);
                varies |= own.iter().any(|it| name.contains(it)) || node.children.iter().any(reads);
                varies &= !matches!(&**name, "work_group_all" | "work_group_any");
            }
            Kind::Return => {
                if (varies || is_partial)
                    && !std::mem::replace(&mut self.results[self.function], true)
                {
                    self.has_grown = true;
                }
                if is_partial {
                    self.spread(self.loops.first().copied().unwrap_or(node.span.start)..whole.end);
                }
            }
            Kind::Goto(_) if is_partial => {
                let label = self.jumps.get(&node.id).map_or(whole.start, |it| it.span.start);
                self.spread(
                    self.loops.first().copied().unwrap_or(node.span.start).min(label)..whole.end,
                );
            }
            Kind::Break | Kind::Continue if is_partial => {
                self.spread(self.jumps.get(&node.id).map_or(whole, |it| &it.span).clone());
            }
            _ => {}
        }
        varies || node.usage.reads() && self.may_change(node)
    }

    /// Whether work-items may read different values at one address.
    fn may_change(&self, object: &Node) -> bool {
        match (object.root(), self.program.space(object)) {
            (_, Space::Constant) => false,
            (Root::Pointer(pointer), space) => {
                space != Space::Global
                    || pointer.ty.target().is_none_or(|it| !it.is_const || it.is_volatile)
            }
            (_, space) => space != Space::Private,
        }
    }

    fn taint_object(&mut self, object: &Node) {
        if let Root::Variable(id) = object.root() {
            self.taint(id);
        }
    }

    fn taint(&mut self, variable: usize) {
        self.has_grown |= !std::mem::replace(&mut self.variables[variable], true);
    }

    fn spread(&mut self, span: Span) {
        self.has_grown |= self.tokens[span.clone()].contains(&false);
        self.tokens[span].fill(true);
    }
}
