//! Holds an access against its arrays' lengths, its object's size and its type's alignment.

use super::checker::Checking;
use super::log::Fault;
use super::{narrow, shadow};
use crate::analysis::Touch;
use crate::rewrite::{Access, Guard};
use crate::syntax::{Kind, Program, Root, Shape, Space};
use std::fmt::Write;

const UNKNOWN_CONSTANT: &str = "this pointer comes from constant data, so its object is not known";

/// Whether an access to memory that nobody shares is within bounds, whatever happens.
pub fn is_sure(program: &Program, touch: &Touch<'_>) -> bool {
    let mut part = touch.node;
    while let Some((parent, false)) = part.parent_object() {
        if part.kind == Kind::Subscript {
            let length = match parent.ty.shape {
                Shape::Array(_, length) => length.unwrap_or(0),
                _ => parent.ty.lanes() as u64,
            };
            if program.value(part.base_and_index().1).is_none_or(|it| it as u64 >= length) {
                return false;
            }
        }
        part = parent;
    }
    !touch.space.is_shared() && !matches!(touch.root, Root::Pointer(_))
}

pub fn guard<'a>(rewriter: &mut Checking<'a>, access: &Access<'a>) -> Guard {
    let (known, Access { touch, .. }) = (rewriter.mode.known, access);
    let (node, checker) = (touch.node, &mut rewriter.mode);
    let [may, extent, offset] = ["k", "x", "o"].map(|it| format!("__nd_{it}{}", node.id));
    let (mut before, mut tests) = (String::new(), Vec::new());
    for index in
        access.indexes.iter().filter(|it| it.value.is_none_or(|value| value as u64 >= it.length))
    {
        let (name, length) = (&index.variable, index.length);
        let site = checker.site(node, touch.usage, Fault::Index { whole: index.whole, length });
        let test = format!("__nd_holds((__nd_ulong){name} < {length}, {site}, {name}, 0, 0, 0)");
        // The quick probe's results are dropped if it finds a fault, so it need not branch.
        if !checker.is_detailed && access.pointer.is_none() && length != 0 {
            _ = write!(before, "{name} = {test} ? {name} : 0; ");
        } else {
            tests.push(test);
        }
    }

    let (start, end) = touch.hull();
    let address = known.address(&access.object, touch.space);
    let is_shadowed = known.shadow.how(touch).is_some();
    if access.pointer.is_some() || is_shadowed {
        _ = write!(before, "__nd_Extent {extent} = {}; ", known.extent(touch.root));
        _ = write!(before, "__nd_ulong {offset} = {address} + {}; ", access.shift);
    }
    if let Some(test) = narrow::test(&rewriter.mode, access, &mut before) {
        tests.push(test);
    } else if let Some((pointer, alignment)) = &access.pointer {
        let pointer = known.address(pointer, touch.space);
        let mut excuse = String::new();
        if known.provenance.may_be_lost(known.provenance.class(touch.root)) {
            before +=
                &search(rewriter, touch.space, &extent, &pointer, &format!("{offset} + {start}"));
            if touch.space == Space::Constant {
                let site = rewriter.mode.site(node, touch.usage, Fault::Omitted(UNKNOWN_CONSTANT));
                let fits = format!("__nd_fits({offset} + {start}, {}, {extent}.size)", end - start);
                let strays = format!("{pointer} - {extent}.base > {extent}.size");
                excuse = format!(
                    "{extent}.object && !{fits} && {strays} && (__nd_fault({site}, 0, 0, 0, 0), 1) || "
                );
            }
        }
        let (outside, misaligned) = (Fault::Outside, Fault::Misaligned);
        let [outside, misaligned] =
            [outside, misaligned].map(|it| rewriter.mode.site(node, touch.usage, it));
        let (first, bytes) = (format!("{offset} + {start}"), end - start);
        let fits = format!(
            "__nd_holds(__nd_fits({first}, {bytes}, {extent}.size), {outside}, {first}, {extent}.object, {extent}.size, {bytes})"
        );
        // A program may align a pointer by its address, or rely on its object being aligned.
        let aligned = format!(
            "__nd_holds(({pointer} - {extent}.base) % {alignment} == 0 || {pointer} % {alignment} == 0, \
             {misaligned}, {first}, {extent}.object, {alignment}, 0)"
        );
        tests.push(format!("({excuse}{fits} && {aligned})"));
    }
    if access.pointer.is_some() || is_shadowed {
        _ = write!(before, "{offset} -= {extent}.base; ");
    }

    let condition = (!tests.is_empty()).then(|| {
        _ = write!(before, "bool {may} = {}; ", tests.join(" && "));
        may
    });
    if is_shadowed {
        let notes =
            shadow::note(&mut rewriter.mode, touch, &extent, &offset, access.stored.as_deref());
        _ = write!(before, "if ({}) {{ {notes} }} ", condition.as_deref().unwrap_or("1"));
    }
    Guard { before, condition }
}

/// A statement that finds the object of a pointer, if that is lost.
pub fn search(
    rewriter: &Checking<'_>,
    space: Space,
    extent: &str,
    pointer: &str,
    address: &str,
) -> String {
    let slots = rewriter.mode.known.slots(space);
    format!("if ({extent}.object == 1) {extent} = __nd_find({slots}, {pointer}, {address}); ")
}
