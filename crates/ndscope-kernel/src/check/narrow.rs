//! The quick probe's test of the commonest access: a whole element of one of the kernel's arguments.
//!
//! It works in 32 bits, and only keeps the highest index, so a CPU's compiler can still use vectors.

use super::checker::{Checker, Knowledge};
use crate::analysis::is_tracked;
use crate::front::Subject;
use crate::rewrite::{Access, Frame, Given};
use crate::syntax::{Kind, Root, VariableId};
use ndscope_capsule::Passed;
use std::collections::BTreeMap;
use std::fmt::Write;

/// `None` unless a negative index, taken as unsigned, lies past the end, and index 0 does not.
fn elements(subject: &Subject, argument: usize) -> Option<u64> {
    let bytes = match &subject.plan.arguments[argument] {
        Passed::Memory(view) => view.range.end - view.range.start,
        Passed::Local(bytes) => *bytes,
        _ => return None,
    };
    bytes
        .checked_div(subject.parameters[argument].element_bytes?)
        .filter(|it| (1..1 << 31).contains(it))
}

/// The pointers among the kernel's parameters that it never changes, with their positions.
pub fn fixed_arguments(subject: &Subject) -> BTreeMap<VariableId, usize> {
    let program = &subject.program;
    let parameters = program.kernel().parameters.iter().copied().zip(0..);
    let suits = |&(id, at): &(VariableId, usize)| {
        is_tracked(&program.variables[id]) && elements(subject, at).is_some()
    };
    let mut fixed = BTreeMap::from_iter(parameters.filter(suits));
    program.kernel().body.visit(&mut |node| match node.kind {
        Kind::Variable(id) if node.usage.writes() => _ = fixed.remove(&id),
        _ => {}
    });
    fixed
}

/// `None` for any other access.
pub fn test(checker: &Checker<'_>, access: &Access<'_>, before: &mut String) -> Option<String> {
    let ((index, name), Root::Pointer(pointer)) = (access.step.as_ref()?, access.touch.root) else {
        return None;
    };
    let at = *checker.known.fixed_arguments.get(&pointer.variable()?)?;
    let is_whole = access.touch.node.parent_object()?.1
        && access.touch.bytes() == pointer.ty.target()?.bytes
        && checker.known.lead(at) == 0
        && checker.open_loops == 0;
    (is_whole && index.ty.bytes <= 4 && !checker.is_detailed).then(|| {
        _ = write!(
            before,
            "__nd_highest{at} = (__nd_uint){name} > __nd_highest{at} ? {name} : __nd_highest{at}; "
        );
        format!("(__nd_uint){name} < (__nd_uint)__nd_elements{at}")
    })
}

pub fn frame(known: &Knowledge<'_>, frame: &mut Frame) {
    for &at in known.fixed_arguments.values() {
        frame.given.extend(
            elements(known.subject, at).map(|it| Given::number(format!("__nd_elements{at}"), it)),
        );
        _ = writeln!(frame.entry, "__nd_uint __nd_highest{at} = 0;");
        _ = writeln!(
            frame.exit,
            "__nd->is_faulty |= __nd_highest{at} >= (__nd_uint)__nd_elements{at};"
        );
    }
}
