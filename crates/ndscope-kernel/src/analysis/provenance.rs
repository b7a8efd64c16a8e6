//! Which objects a pointer may point into. Objects that one pointer may reach form a class.
//!
//! Pointers are followed through plain variables, calls and results. One that passes through memory
//! or an integer is *lost*, and may point into any object whose address went that way.

use crate::syntax::{
    Builtin, FunctionId, Kind, Node, NodeId, Program, Root, Shape, Space, Use, Variable, VariableId,
};
use ndscope_capsule::{Passed, Plan};
use rustc_hash::FxHashMap;

pub type Class = usize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Object {
    /// The memory behind one of the kernel's arguments.
    Argument(usize),
    Variable(VariableId),
    /// A string or a compound literal.
    Literal(NodeId),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Member {
    Object(Object),
    /// What a tracked variable points to.
    Target(VariableId),
    Result(FunctionId),
    Lost(Space),
}

pub struct Provenance<'a> {
    program: &'a Program,
    members: FxHashMap<Member, usize>,
    parents: Vec<usize>,
    /// Those with an address or in shared memory, in a fixed order.
    pub objects: Vec<(Object, Space)>,
    /// Where some pointer is lost.
    losses: Vec<Space>,
}

/// Whether a variable's pointer, image or sampler is followed. Nothing but its name reaches it.
pub fn is_tracked(variable: &Variable) -> bool {
    match variable.ty.shape {
        Shape::Image(_) | Shape::Sampler => variable.is_parameter,
        Shape::Pointer(_) => {
            variable.ty.space == Space::Private && !variable.is_address_taken && !variable.is_static
        }
        _ => false,
    }
}

/// Also an array that decays.
pub fn is_pointer_valued(node: &Node) -> bool {
    let node = node.bare();
    if node.ty.is_array() {
        return node.usage == Use::Address;
    }
    node.ty.is_pointer() && !matches!(node.usage, Use::Address | Use::Write)
}

impl<'a> Provenance<'a> {
    pub fn new(program: &'a Program, plan: &Plan) -> Self {
        let (members, parents, objects, losses) = Default::default();
        let mut own = Self { program, members, parents, objects, losses };
        for (at, &id) in program.kernel().parameters.iter().enumerate() {
            let ty = &program.variables[id].ty;
            let space = match &ty.shape {
                Shape::Pointer(to) => to.space,
                Shape::Image(_) => Space::Global,
                _ => continue,
            };
            let object = own.object(Object::Argument(at), space);
            own.assign(id, Some(object));
            if let Passed::Memory(view) = &plan.arguments[at] {
                let first = plan.views_of(view.block).next().map_or(at, |it| it.argument);
                own.join(object, Member::Object(Object::Argument(first)));
            }
        }
        for (id, variable) in program.variables.iter().enumerate() {
            let is_memory = variable.is_address_taken || variable.ty.space != Space::Private;
            if is_memory && variable.ty.bytes != 0 || variable.ty.is_array() {
                own.object(Object::Variable(id), variable.ty.space);
            }
        }
        for (id, function) in program.functions.iter().enumerate() {
            function.body.visit(&mut |node| own.follow(id, node));
        }
        // The host may have put the address of any argument into memory or into a number.
        for (object, space) in own.objects.clone() {
            if matches!(object, Object::Argument(_)) && own.losses.contains(&own.realm(space)) {
                own.join(Member::Object(object), own.lost(space));
            }
        }
        own
    }

    /// Addresses in one realm can be compared.
    pub fn realm(&self, space: Space) -> Space {
        if self.program.has_generic && space != Space::Constant { Space::Generic } else { space }
    }

    pub fn class_of(&self, object: Object) -> Option<Class> {
        self.find(Member::Object(object))
    }

    /// `None` for a pointer that is only ever null.
    pub fn class(&self, root: Root<'_>) -> Option<Class> {
        self.find(self.behind(root)?)
    }

    pub fn objects_of(&self, class: Option<Class>) -> impl Iterator<Item = (Object, Space)> {
        self.objects
            .iter()
            .copied()
            .filter(move |it| class.is_some() && self.class_of(it.0) == class)
    }

    /// Whether a pointer of this class may have to be searched for.
    pub fn may_be_lost(&self, class: Option<Class>) -> bool {
        class.is_some() && self.losses.iter().any(|&it| self.find(Member::Lost(it)) == class)
    }

    /// The space that a pointer into `declared` really points into, if that is certain.
    pub fn space(&self, root: Root<'_>, declared: Space) -> Option<Space> {
        if declared != Space::Generic {
            return Some(declared);
        }
        let mut spaces = self.objects_of(self.class(root)).map(|it| it.1);
        let first = spaces.next().unwrap_or(Space::Private);
        spaces.all(|it| it == first).then_some(first)
    }

    fn lost(&self, space: Space) -> Member {
        Member::Lost(self.realm(space))
    }

    fn lost_like(&self, pointer: &Node) -> Member {
        self.lost(pointer.ty.target().map_or(Space::Global, |it| it.space))
    }

    fn behind(&self, root: Root<'_>) -> Option<Member> {
        match root {
            Root::Variable(id) => Some(Member::Object(Object::Variable(id))),
            Root::Temporary(literal) => Some(Member::Object(Object::Literal(literal.id))),
            Root::Pointer(pointer) => self.source(pointer),
        }
    }

    fn source(&self, pointer: &Node) -> Option<Member> {
        match origin(self.program, pointer) {
            Origin::Null => None,
            Origin::Tracked(id) => Some(Member::Target(id)),
            Origin::Within(root) => self.behind(root),
            Origin::Result(_, function) => Some(Member::Result(function)),
            Origin::Either(_, first, second) => self.source(first).or_else(|| self.source(second)),
            Origin::Lost(node) => Some(self.lost_like(node)),
        }
    }

    fn follow(&mut self, function: FunctionId, node: &Node) {
        let (program, children) = (self.program, &node.children);
        if let (Use::Address, Root::Temporary(literal)) = (node.usage, node.root()) {
            self.object(Object::Literal(literal.id), program.space(node));
        }
        if is_pointer_valued(node) {
            match origin(program, node) {
                Origin::Lost(lost) => {
                    let member @ Member::Lost(realm) = self.lost_like(lost) else { return };
                    self.enter(member);
                    if !self.losses.contains(&realm) {
                        self.losses.push(realm);
                    }
                }
                Origin::Either(_, first, second) => {
                    if let Some((first, second)) = self.source(first).zip(self.source(second)) {
                        self.join(first, second);
                    }
                }
                _ => {}
            }
        }
        match &node.kind {
            &Kind::Declare(id) if is_tracked(&program.variables[id]) => {
                children.iter().for_each(|it| self.assign(id, self.source(it)));
            }
            Kind::Assign(operator) if &**operator == "=" && node.ty.is_pointer() => {
                match children[0].variable() {
                    Some(id) => self.assign(id, self.source(&children[1])),
                    None => self.lose(&children[1]),
                }
            }
            &Kind::Call(callee) => {
                for (&id, argument) in program.functions[callee].parameters.iter().zip(children) {
                    let ty = &program.variables[id].ty;
                    if ty.is_pointer() || matches!(ty.shape, Shape::Image(_)) {
                        self.assign(id, self.source(argument));
                    }
                }
            }
            Kind::Return if program.functions[function].result.is_pointer() => {
                if let Some(source) = children.first().and_then(|it| self.source(it)) {
                    self.join(source, Member::Result(function));
                }
            }
            Kind::Statements if node.ty.is_pointer() => node.visit(&mut |it| self.lose(it)),
            Kind::Cast if node.ty.number().is_some() => self.lose(&children[0]),
            Kind::Declare(_) | Kind::List | Kind::Other | Kind::Assembly => {
                children.iter().for_each(|it| self.lose(it));
            }
            _ => {}
        }
    }

    fn assign(&mut self, id: VariableId, source: Option<Member>) {
        let variable = &self.program.variables[id];
        let space = variable.ty.target().map_or(Space::Global, |it| it.space);
        let holder = if is_tracked(variable) { Member::Target(id) } else { self.lost(space) };
        source.into_iter().for_each(|it| self.join(it, holder));
    }

    fn lose(&mut self, node: &Node) {
        if let Some(source) = is_pointer_valued(node).then(|| self.source(node)).flatten() {
            self.join(source, self.lost_like(node));
        }
    }

    fn object(&mut self, object: Object, space: Space) -> Member {
        if !self.objects.iter().rev().any(|it| it.0 == object) {
            self.objects.push((object, space));
        }
        self.enter(Member::Object(object));
        Member::Object(object)
    }

    fn enter(&mut self, member: Member) -> usize {
        let at = *self.members.entry(member).or_insert(self.parents.len());
        if at == self.parents.len() {
            self.parents.push(at);
        }
        let root = self.root(at);
        self.parents[at] = root;
        root
    }

    fn join(&mut self, first: Member, second: Member) {
        let (first, second) = (self.enter(first), self.enter(second));
        self.parents[first.max(second)] = first.min(second);
    }

    fn find(&self, member: Member) -> Option<Class> {
        self.members.get(&member).map(|&it| self.root(it))
    }

    fn root(&self, mut at: usize) -> usize {
        while self.parents[at] != at {
            at = self.parents[at];
        }
        at
    }
}

/// Where a pointer's value comes from, past all arithmetic and casts.
pub enum Origin<'a> {
    Null,
    Tracked(VariableId),
    Within(Root<'a>),
    /// Of this call.
    Result(&'a Node, FunctionId),
    /// Of this `?:`.
    Either(&'a Node, &'a Node, &'a Node),
    Lost(&'a Node),
}

pub fn origin<'a>(program: &Program, node: &'a Node) -> Origin<'a> {
    let node = node.bare();
    let within = |object: &'a Node| match object.root() {
        Root::Pointer(pointer) => origin(program, pointer),
        root => Origin::Within(root),
    };
    match (&node.kind, &node.children[..]) {
        _ if node.ty.is_array() => within(node),
        (Kind::Constant(_), _) => Origin::Null,
        (&Kind::Variable(id), _) if is_tracked(&program.variables[id]) => Origin::Tracked(id),
        (Kind::AddressOf, [object]) => within(object),
        (Kind::Cast, [operand]) if operand.ty.target().is_some() => origin(program, operand),
        (Kind::Cast, [operand]) if program.value(operand) == Some(0) => Origin::Null,
        (Kind::Binary(_), [first, second]) => {
            origin(program, if first.ty.target().is_some() { first } else { second })
        }
        (Kind::Step | Kind::Assign(_) | Kind::List, [first, ..]) => origin(program, first),
        (Kind::Comma, [_, last]) => origin(program, last),
        (Kind::Conditional, [_, first, second]) => Origin::Either(node, first, second),
        (Kind::Conditional, [first, second]) => Origin::Either(node, first, second),
        (&Kind::Call(function), _) => Origin::Result(node, function),
        (_, [operand]) if matches!(node.builtin(), Some((_, Builtin::PointerCast))) => {
            origin(program, operand)
        }
        _ => Origin::Lost(node),
    }
}
