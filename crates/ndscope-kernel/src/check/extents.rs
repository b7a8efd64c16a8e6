//! Gives each pointer a companion, its `__nd_Extent`, which tells the object that it came from.
//!
//! An access is held against that object, so one that strays into a neighbour is found too. An
//! image's companion only names it, and a sampler's has its addressing mode as its size.

use super::checker::{Checking, Knowledge};
use crate::analysis::{Object, Origin, is_tracked, origin};
use crate::rewrite::{Frame, Given};
use crate::syntax::{FunctionId, KERNEL, Kind, Node, Program, Root, Shape, Space, Use, VariableId};
use ndscope_capsule::Passed;
use ndscope_model::capsule::{Addressing, Storage};
use std::fmt::Write;

/// The numbers below stand for a null pointer and a lost one.
pub const FIRST_OBJECT: usize = 2;

/// As in `CLK_ADDRESS_CLAMP_TO_EDGE`, under which no coordinate is wrong.
const CLAMPS: i64 = 2;

impl Knowledge<'_> {
    /// `pointer` as a number that can be compared with any other in its realm.
    pub fn address(&self, pointer: &str, space: Space) -> String {
        let is_generic = self.provenance.realm(space) == Space::Generic;
        format!(
            "(__nd_ulong){}({pointer})",
            if is_generic { "(const volatile void *)" } else { "" }
        )
    }

    /// It holds once the root has been evaluated.
    pub fn extent(&self, root: Root<'_>) -> String {
        let program = &self.subject.program;
        let pointer = match root {
            Root::Variable(id) => return self.extent_of_variable(id),
            Root::Temporary(literal) => return format!("__nd_e_{}", literal.id),
            Root::Pointer(pointer) => pointer,
        };
        match origin(program, pointer) {
            Origin::Null => "__nd_NULL".into(),
            Origin::Tracked(id) => format!("__nd_e{id}"),
            Origin::Within(root) => self.extent(root),
            Origin::Result(call, _) => format!("__nd_e_{}", call.id),
            Origin::Either(node, first, second) => {
                let [first, second] = [first, second].map(|it| self.extent(Root::Pointer(it)));
                format!("(__nd_c{} ? {first} : {second})", node.id)
            }
            Origin::Lost(_) => "__nd_LOST".into(),
        }
    }

    pub fn extent_of_sampler(&self, sampler: &Node) -> String {
        let program = &self.subject.program;
        match sampler.variable().filter(|&it| is_tracked(&program.variables[it])) {
            Some(id) => format!("__nd_e{id}"),
            None => format!("__nd_extent(0, {}, 0, 0)", program.value(sampler).unwrap_or(CLAMPS)),
        }
    }

    fn extent_of_variable(&self, id: VariableId) -> String {
        let (variable, object) = (&self.subject.program.variables[id], Object::Variable(id));
        // Another unit defines one whose size is not known here.
        let bytes = if variable.ty.bytes == 0 { u64::MAX >> 1 } else { variable.ty.bytes };
        let base = self.address(&format!("&{}", variable.name), variable.ty.space);
        format!(
            "__nd_extent({base}, {bytes}, {}, {})",
            self.shadow.first_cell(object),
            self.number(object)
        )
    }

    pub fn number(&self, object: Object) -> usize {
        self.provenance
            .objects
            .iter()
            .position(|it| it.0 == object)
            .map_or(1, |it| it + FIRST_OBJECT)
    }

    /// Those to which a lost pointer may point, by realm. Each has a slot in `__nd->known`.
    fn searched(&self) -> Vec<(Space, Object)> {
        let all = self
            .provenance
            .objects
            .iter()
            .map(|&(object, space)| (self.provenance.realm(space), object));
        let mut all = Vec::from_iter(all.filter(|it| self.is_searched(it.1)));
        all.sort_by_key(|it| it.0 as u8);
        all
    }

    fn is_searched(&self, object: Object) -> bool {
        self.provenance.may_be_lost(self.provenance.class_of(object))
    }

    /// The arguments that tell `__nd_find` where to look for a pointer into `space`.
    pub fn slots(&self, space: Space) -> String {
        let (all, realm) = (self.searched(), self.provenance.realm(space) as u8);
        let [from, to] =
            [realm, realm + 1].map(|realm| all.partition_point(|it| (it.0 as u8) < realm));
        format!("__nd->known, {from}, {to}")
    }

    /// An expression that enters an object for the search, and gives its address.
    fn remember(&self, object: Object, space: Space, extent: &str) -> Option<String> {
        let slot = self
            .is_searched(object)
            .then(|| self.searched().iter().position(|it| it.1 == object))??;
        // Only private objects end, and arguments may overlap.
        let slots =
            if space == Space::Private { self.slots(space) } else { "__nd->known, 0, 0".into() };
        Some(format!("__nd_remember({slots}, {slot}, {extent})"))
    }

    /// How far an argument points into its memory, of which the kernel may use all.
    pub fn lead(&self, argument: usize) -> u64 {
        let plan = &self.subject.plan;
        match &plan.arguments[argument] {
            Passed::Memory(it) if plan.blocks[it.block].memory.storage == Storage::Svm => {
                it.range.start
            }
            _ => 0,
        }
    }

    pub fn size(&self, argument: usize) -> u64 {
        match &self.subject.plan.arguments[argument] {
            Passed::Memory(view) => view.range.end - view.range.start + self.lead(argument),
            Passed::Local(bytes) => *bytes,
            Passed::Sampler(it) if it.addressing == Addressing::None => it.normalized.into(),
            Passed::Sampler(_) => CLAMPS as u64,
            Passed::Null | Passed::Bytes(_) => 0,
        }
    }
}

/// Sizes are arguments, so that one build serves all launches.
pub fn frame(known: &Knowledge<'_>, frame: &mut Frame) {
    let program = &known.subject.program;
    frame.definitions += "typedef struct { ulong base, size, cell; uint object; } __nd_Extent;\n";
    frame.members += "ulong held; __nd_Extent returned; __private __nd_Extent *known;";
    let slots = known.searched().len().max(1);
    _ = writeln!(frame.entry, "__nd_Extent __nd_known[{slots}] = {{}}; __nd->known = __nd_known;");
    for (at, &id) in program.kernel().parameters.iter().enumerate() {
        let (variable, object) = (&program.variables[id], Object::Argument(at));
        let mut number = |name: &str, value| {
            frame.given.push(Given::number(format!("__nd_{name}{at}"), value));
            format!("__nd_{name}{at}")
        };
        let (mut base, mut size, mut cell) = ("0".to_owned(), "0".to_owned(), "0".to_owned());
        let space = variable.ty.target().map_or(Space::Global, |it| it.space);
        match variable.ty.shape {
            _ if variable.name.is_empty() => continue,
            Shape::Pointer(_) => {
                (base, size) =
                    (known.address(&variable.name, space), number("size", known.size(at)));
                if known.lead(at) != 0 {
                    base = format!("{base} - {}", number("lead", known.lead(at)));
                }
                if known.shadow.has_cells(object) {
                    cell = number("cell", known.shadow.first_cell(object));
                }
            }
            Shape::Sampler => size = number("size", known.size(at)),
            Shape::Image(_) => {}
            _ => continue,
        }
        let extent = format!("__nd_extent({base}, {size}, {cell}, {})", known.number(object));
        if is_tracked(variable) {
            _ = writeln!(frame.entry, "__nd_e{id} = {extent};");
        }
        frame.entry.extend(known.remember(object, space, &extent).map(|it| it + ";\n"));
    }
}

fn tracked_parameters(
    program: &Program,
    function: FunctionId,
) -> impl Iterator<Item = (usize, VariableId)> {
    let all = program.functions[function].parameters.iter().copied().enumerate();
    all.filter(|it| is_tracked(&program.variables[it.1]))
}

pub fn parameters(program: &Program, function: FunctionId) -> String {
    tracked_parameters(program, function)
        .map(|(_, id)| format!(", __nd_Extent __nd_e{id}"))
        .collect()
}

pub fn arguments(known: &Knowledge<'_>, call: &Node, callee: FunctionId) -> String {
    let program = &known.subject.program;
    let extent = |(at, id): (usize, VariableId)| match (
        call.children.get(at),
        &program.variables[id].ty.shape,
    ) {
        (None, _) => ", __nd_NULL".into(),
        (Some(sampler), Shape::Sampler) => format!(", {}", known.extent_of_sampler(sampler)),
        (Some(pointer), _) => format!(", {}", known.extent(Root::Pointer(pointer))),
    };
    tracked_parameters(program, callee).map(extent).collect()
}

/// At the top of the function, since a jump may pass over a pointer's declaration.
pub fn declare_companions(rewriter: &mut Checking<'_>) {
    let function = &rewriter.program.functions[rewriter.function];
    let (program, top) = (rewriter.program, &mut rewriter.top);
    if rewriter.function == KERNEL {
        tracked_parameters(program, KERNEL)
            .for_each(|(_, id)| _ = write!(top, "__nd_Extent __nd_e{id}; "));
    }
    function.body.visit(&mut |node| match node.kind {
        Kind::Declare(id) if is_tracked(&program.variables[id]) => {
            _ = write!(top, "__nd_Extent __nd_e{id} = __nd_NULL; ");
        }
        Kind::Conditional if node.ty.is_pointer() => {
            _ = write!(top, "bool __nd_c{} = 0; ", node.id)
        }
        Kind::Call(_) | Kind::Text | Kind::Literal
            if node.ty.number().is_none() || node.usage == Use::Address =>
        {
            _ = write!(top, "__nd_Extent __nd_e_{} = __nd_LOST; ", node.id);
        }
        _ => {}
    });
}

pub fn statement<'a>(rewriter: &mut Checking<'a>, node: &'a Node) -> Option<String> {
    let known = rewriter.mode.known;
    match node.kind {
        Kind::Return if rewriter.program.functions[rewriter.function].result.is_pointer() => {
            Some(format!("return {};", returned(rewriter, node.children.first()?)))
        }
        // One work-item may take the address of local memory, and another use it.
        Kind::Declarations => {
            let remember = |it: &Node| match it.kind {
                Kind::Declare(id) if it.ty.space == Space::Local => Some(
                    known.remember(
                        Object::Variable(id),
                        Space::Local,
                        &known.extent_of_variable(id),
                    )? + ";",
                ),
                _ => None,
            };
            Some(
                rewriter.plain(node)
                    + &String::from_iter(node.children.iter().filter_map(remember)),
            )
        }
        _ => None,
    }
}

/// The value of a `return`, whose companion goes through the context.
pub fn returned<'a>(rewriter: &mut Checking<'a>, value: &'a Node) -> String {
    let (function, text) = (&rewriter.program.functions[rewriter.function], rewriter.node(value));
    if !function.result.is_pointer() {
        return text;
    }
    let ty = format!("__typeof__({})", own_call(rewriter));
    with_companion(rewriter, "__nd->returned", &ty, value, &text)
}

/// A call of the present function as it was written, for its type.
pub fn own_call(rewriter: &Checking<'_>) -> String {
    let function = &rewriter.program.functions[rewriter.function];
    let names = function.parameters.iter().map(|&it| rewriter.program.variables[it].name.as_str());
    format!("__nd_plain_{}({})", rewriter.function, Vec::from_iter(names).join(", "))
}

/// `text`, the rewritten `value`, as a `ty` whose companion is stored in `companion`.
fn with_companion(
    rewriter: &Checking<'_>,
    companion: &str,
    ty: &str,
    value: &Node,
    text: &str,
) -> String {
    let (extent, id) = (rewriter.mode.known.extent(Root::Pointer(value)), value.id);
    match origin(rewriter.program, value) {
        Origin::Null | Origin::Lost(_) | Origin::Within(Root::Variable(_))
            if !value.any(&|it| it.kind == Kind::Statements) =>
        {
            format!("({companion} = {extent}, ({ty})({text}))")
        }
        // A statement expression would end a literal's life.
        _ if value.any(&|it| it.kind == Kind::Literal && it.ty.number().is_none()) => {
            format!(
                "({ty})(__nd->held = (__nd_ulong)({ty})({text}), {companion} = {extent}, __nd->held)"
            )
        }
        _ => format!("({{ {ty} __nd_h{id} = {text}; {companion} = {extent}; __nd_h{id}; }})"),
    }
}

pub fn expression<'a>(rewriter: &mut Checking<'a>, node: &'a Node) -> Option<String> {
    let (known, program, id) = (rewriter.mode.known, rewriter.program, node.id);
    let tracked = |it: &Node| it.variable().filter(|&it| is_tracked(&program.variables[it]));
    Some(match (&node.kind, &node.children[..]) {
        (&Kind::Declare(variable), [value]) if is_tracked(&program.variables[variable]) => {
            let ty = format!("__typeof__(((void)0, {}))", program.variables[variable].name);
            let inner =
                value.children.first().filter(|_| value.kind == Kind::List).unwrap_or(value);
            let text = rewriter.node(inner);
            let text = with_companion(rewriter, &format!("__nd_e{variable}"), &ty, inner, &text);
            rewriter.replaced.insert(value.id, text);
            rewriter.copy(node)
        }
        (Kind::Assign(operator), [target, value])
            if &**operator == "=" && tracked(target).is_some() =>
        {
            let (variable, extent) = (tracked(target)?, known.extent(Root::Pointer(value)));
            format!(
                "({}, __nd_e{variable} = {extent}, {})",
                rewriter.copy(node),
                program.variables[variable].name
            )
        }
        (Kind::Conditional, [condition, _, _]) if node.ty.is_pointer() => {
            let text = format!("(__nd_c{id} = !!({}))", rewriter.node(condition));
            rewriter.replaced.insert(condition.id, text);
            rewriter.copy(node)
        }
        (Kind::Conditional, [first, _]) if node.ty.is_pointer() => {
            let (ty, text) = (rewriter.type_of(first), rewriter.node(first));
            let text =
                format!("({{ {ty} __nd_h{id} = {text}; __nd_c{id} = !!__nd_h{id}; __nd_h{id}; }})");
            rewriter.replaced.insert(first.id, text);
            rewriter.copy(node)
        }
        (Kind::Call(_), _) if node.ty.is_pointer() => {
            let (ty, text) = (rewriter.type_of(node), rewriter.plain(node));
            format!("({{ {ty} __nd_h{id} = {text}; __nd_e_{id} = __nd->returned; __nd_h{id}; }})")
        }
        (&Kind::Variable(variable), _) if node.ty.space != Space::Local => {
            let object = Object::Variable(variable);
            let extent = known.is_searched(object).then(|| known.extent_of_variable(variable))?;
            let remember = known.remember(object, node.ty.space, &extent)?;
            format!("(*({remember}, &{}))", program.variables[variable].name)
        }
        (Kind::Text | Kind::Literal, _) => {
            let (object, space) = (Object::Literal(id), program.space(node));
            known.provenance.class_of(object)?;
            let (own, text) = (rewriter.tokens(&node.span), rewriter.copy(node));
            let base = known.address(&format!("&{text}"), space);
            let extent = format!(
                "(__nd_e_{id} = __nd_extent({base}, sizeof({own}), 0, {}))",
                known.number(object)
            );
            let base = known.remember(object, space, &extent).unwrap_or(extent + ".base");
            let generic =
                if known.provenance.realm(space) == Space::Generic { "(void *)" } else { "" };
            format!("(*(__typeof__(&{own})){generic}{base})")
        }
        _ => return None,
    })
}
