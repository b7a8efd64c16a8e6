//! Notes what becomes of private variables, and where objects lie.

use super::Errand;
use crate::analysis::lanes;
use crate::debug::outline::Outline;
use crate::debug::slots::has_bytes;
use crate::debug::walk::takes_comma;
use crate::debug::words::{IS_HASHED, event};
use crate::expression::Object;
use crate::rewrite::{Mode, Rewriter};
use crate::syntax::{KERNEL, Kind, Node, NodeId, Root, Shape, Type, VariableId};
use ndscope_model::capsule::Scalar;
use rustc_hash::FxHashMap;

/// Each with whether it has an initialiser.
type Fresh = Vec<(VariableId, bool)>;

/// No statement can stand between declarators, so a variable is noted at the next chance.
#[derive(Default)]
pub struct Declared {
    before_initializer: FxHashMap<NodeId, Fresh>,
    /// In a declarator of ndscope's own, which ends the declaration that starts a `for`.
    after_declarator: FxHashMap<NodeId, Fresh>,
    after_statement: FxHashMap<NodeId, Fresh>,
    /// By a statement with a label: the variables with addresses whose declarations a jump may skip.
    skipped: FxHashMap<NodeId, Vec<VariableId>>,
}

/// The first part of a variable's initialiser, if a comma operator can stand before it.
fn first_operand(declare: &Node) -> Option<&Node> {
    let mut first = declare.children.first()?;
    if takes_comma(declare) {
        return Some(first);
    }
    // The second kind is a designator and its value.
    while first.kind == Kind::List || first.kind == Kind::Other && first.ty.shape == Shape::Void {
        first =
            if first.kind == Kind::List { first.children.first() } else { first.children.last() }?;
    }
    let is_number = first.ty.number().is_some() && first.kind != Kind::Constant(Some(0));
    (is_number && declare.any(&|it| matches!(it.kind, Kind::Call(_)))).then_some(first)
}

impl Declared {
    pub fn new(outline: &Outline) -> Self {
        let program = &outline.program;
        let (mut own, mut start) = (Self::default(), None);
        program.visit(|node| {
            start = node.loop_parts().start.map(|it| it.id).or(start);
            if matches!(node.kind, Kind::Case | Kind::Label(_)) {
                let mut named = outline.named_at(node.span.start);
                named.retain(|&it| {
                    program.variables[it].is_address_taken && !program.variables[it].is_parameter
                });
                own.skipped.extend((!named.is_empty()).then(|| (node.children[0].id, named)));
            }
            if node.kind != Kind::Declarations {
                return;
            }
            let mut fresh = Fresh::new();
            for declare in &node.children {
                let Kind::Declare(id) = declare.kind else { continue };
                if let Some(first) = first_operand(declare).filter(|_| !fresh.is_empty()) {
                    own.before_initializer.insert(first.id, std::mem::take(&mut fresh));
                }
                fresh.push((id, !declare.children.is_empty()));
                let is_whole =
                    !declare.children.is_empty() || &*program.tokens[declare.span.end].text == ";";
                if start == Some(node.id) && is_whole && has_bytes(&declare.ty) {
                    own.after_declarator.insert(declare.id, std::mem::take(&mut fresh));
                }
            }
            if start != Some(node.id) {
                own.after_statement.insert(node.id, fresh);
            }
        });
        own
    }
}

/// A scalar's bits, as a `ulong`.
pub(super) fn bits(text: &str, ty: &Type) -> String {
    match ty.number().map(|it| it.scalar) {
        Some(Scalar::Half) => format!("as_ushort({text})"),
        Some(Scalar::Float) => format!("as_uint({text})"),
        Some(Scalar::Double) => format!("as_ulong({text})"),
        _ => format!("(__nd_ulong)({text})"),
    }
}

/// The bytes from `whole` to `part`, which are both pointers.
pub(super) fn distance(whole: &str, part: &str) -> String {
    let byte = "(__private const volatile __nd_byte *)";
    format!("(__nd_ulong)({byte}{part} - {byte}{whole})")
}

impl<'a, M: Mode<'a>> Rewriter<'a, M> {
    pub(super) fn trace_variables(&mut self, node: &'a Node, text: String) -> String {
        let declared = &self.tracer().declared;
        let notes = |all: &FxHashMap<NodeId, Fresh>| {
            let notes =
                all.get(&node.id)?.iter().flat_map(|&(id, is_set)| self.note_fresh(id, is_set));
            Some(Vec::from_iter(notes).join(", ")).filter(|it| !it.is_empty())
        };
        let text = match &node.kind {
            Kind::Declarations => match notes(&declared.after_statement) {
                Some(notes) => format!("{text} {notes};"),
                None => text,
            },
            Kind::Declare(_) => match notes(&declared.after_declarator) {
                Some(notes) => {
                    format!("{text}, *__nd_d{0} = ({notes}, (__typeof__(__nd_d{0}))0)", node.id)
                }
                None => text,
            },
            Kind::Assign(_) | Kind::Step => self.note_assignment(node, text),
            Kind::Assembly => {
                let outputs = node.children.iter().filter_map(|it| self.note_object(it.bare()));
                format!("{{ {text} {}; }}", Vec::from_iter(outputs).join(", "))
            }
            _ => text,
        };
        if let Some(skipped) = declared.skipped.get(&node.id).filter(|_| self.is_recorded()) {
            let address = |&id: &VariableId| {
                self.note_base(
                    Object::Variable(id),
                    &format!("&{}", self.program.variables[id].name),
                )
            };
            let notes = String::from_iter(skipped.iter().flat_map(address).map(|it| it + "; "));
            return format!("{{ {notes}{text} }}");
        }
        match notes(&declared.before_initializer) {
            Some(notes) => format!("({notes}, {text})"),
            None => text,
        }
    }

    /// The statements with which the present function begins.
    pub(super) fn note_entry(&self) -> String {
        let (function, mut notes) = (&self.program.functions[self.function], Vec::new());
        let slots = self.tracer().analysis.slots.functions.get(self.function);
        if let Some(slots) = slots.filter(|_| self.is_recorded() && self.function != KERNEL) {
            let head = slots.caller << 32 | 4 << 8 | event::VALUE as u64;
            notes.push(format!("__nd_note({head}UL, 0, __nd_caller)"));
            // A jump may pass over a declaration, and an earlier call's value must not show then.
            if function.body.any(&|it| matches!(it.kind, Kind::Goto(_) | Kind::Switch)) {
                notes.push(clear(slots.locals.start, slots.locals.end - slots.locals.start));
            }
        }
        for (at, &id) in function.parameters.iter().enumerate() {
            let name = &self.program.variables[id].name;
            if !name.is_empty() {
                notes.extend(self.note_fresh(id, true));
            }
            if self.function == KERNEL {
                notes.extend(self.note_base(Object::Argument(at), name));
            }
        }
        notes.into_iter().map(|it| it + ";\n").collect()
    }

    fn note_fresh(&self, id: VariableId, is_set: bool) -> Vec<String> {
        let variable = &self.program.variables[id];
        let mut notes = self.note_base(Object::Variable(id), &format!("&{}", variable.name));
        notes.extend(self.slot(id).map(|slot| match is_set {
            true => self.note_value(&variable.name, &variable.ty, slot, "0"),
            false => clear(slot, variable.ty.bytes),
        }));
        notes
    }

    fn note_base(&self, object: Object, pointer: &str) -> Vec<String> {
        let (tracer, slots) = (self.tracer(), &self.tracer().analysis.slots);
        let Some(number) = slots.number(object) else { return Vec::new() };
        let (_, address) = self.in_realm(pointer, slots.objects[number].space);
        if tracer.records() {
            let state =
                if slots.objects[number].slots.is_some() { "__nd->state" } else { "__nd->stores" };
            let call =
                format!("__nd_on_object({state}, {number}, {address}, (__nd_ulong)({pointer}))");
            // Shared memory is there also for a work-item that waits.
            return vec![format!("__nd_if({state}, {call})")];
        }
        let watch = |errand: &Errand| match errand {
            Errand::Watch { address: watched, trap, .. } if watched.object == object => {
                Some(format!("__nd->watched{trap} = {address} + {}L", watched.offset))
            }
            _ => None,
        };
        tracer.errands().iter().filter_map(watch).collect()
    }

    /// `None` unless the variable is to be recorded.
    pub(super) fn slot(&self, id: VariableId) -> Option<u64> {
        *self.tracer().analysis.slots.variables.get(id).filter(|_| self.is_recorded())?
    }

    fn note_assignment(&self, node: &Node, text: String) -> String {
        let target = node.children[0].bare();
        let Some(note) = self.note_object(target) else { return text };
        let is_postfix = node.kind == Kind::Step && node.children[0].span.start == node.span.start;
        if !is_postfix {
            return format!("({text}, {note}, {})", self.tokens(&target.span));
        }
        let name = format!("__nd_z{}", node.id);
        format!("({{ {} {note}; {name}; }})", self.declare_if(node, &name, None, &text))
    }

    /// `None` unless `node` names a private variable, or a member or lanes of one.
    fn note_object(&self, node: &Node) -> Option<String> {
        let Root::Variable(id) = node.root() else { return None };
        let slot = self.slot(id).filter(|_| !node.is_indexed())?;
        let mut whole = node;
        while matches!(whole.kind, Kind::Swizzle { .. }) {
            whole = whole.children[0].bare();
        }
        let offset = match whole.variable() {
            Some(_) => "0".into(),
            None => {
                let variable = format!("&{}", self.program.variables[id].name);
                distance(&variable, &format!("&({})", self.tokens(&whole.span)))
            }
        };
        let head = slot << 32 | event::VALUE as u64;
        Some(self.note_part(head, &offset, &self.tokens(&node.span), node))
    }

    /// An event for `value`, which has the type of `node`. If that is a swizzle, `address` is that
    /// of its vector.
    pub(super) fn note_part(&self, head: u64, address: &str, value: &str, node: &Node) -> String {
        let (Some(lanes), Some(number)) = (lanes(node), node.ty.number()) else {
            return self.note(head, address, value, &node.ty);
        };
        let bytes = number.scalar.bytes() as u64;
        let each = lanes.iter().enumerate().map(|(at, &lane)| {
            let value = if lanes.len() == 1 { value.into() } else { format!("({value}).s{at:x}") };
            let (head, offset) = (hashed(head) | bytes << 8, u64::from(lane) * bytes);
            format!("__nd_note({head}UL, {address} + {offset}, {})", bits(&value, &node.ty))
        });
        format!("({})", Vec::from_iter(each).join(", "))
    }

    pub(super) fn note_value(&self, value: &str, ty: &Type, slot: u64, offset: &str) -> String {
        self.note(slot << 32 | event::VALUE as u64, offset, value, ty)
    }

    fn note(&self, head: u64, address: &str, value: &str, ty: &Type) -> String {
        let (head, bytes) =
            (if ty.number().is_some() { hashed(head) } else { head }, ty.used_bytes());
        match ty.shape {
            _ if !has_bytes(ty) => "(void)0".into(),
            Shape::Array(..) => {
                format!("__nd_note_bytes({head}UL, {address}, 0, (__nd_ulong)&({value}), {bytes})")
            }
            // A copy, so that the variable itself can stay in registers.
            _ if ty.shape == Shape::Record || ty.lanes() > 1 => format!(
                "({{ if (__nd_may(__nd_for({head}UL))) {{ __typeof__(((void)0, {value})) __nd_copy = {value}; \
                 __nd_note_bytes({head}UL, {address}, 0, (__nd_ulong)&__nd_copy, {bytes}); }} (void)0; }})"
            ),
            _ => format!("__nd_note({}UL, {address}, {})", head | bytes << 8, bits(value, ty)),
        }
    }
}

/// What a load gives may be anything, as long as nothing is done with it.
fn hashed(head: u64) -> u64 {
    if head & 15 == event::SEEN as u64 { head } else { head | IS_HASHED }
}

fn clear(slot: u64, bytes: u64) -> String {
    format!("__nd_if(__nd->state, __nd_on_clear(__nd_active(__nd->state), {slot}, {bytes}))")
}
