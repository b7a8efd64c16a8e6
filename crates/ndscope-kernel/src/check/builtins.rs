//! Checks calls of built-in functions that are more than one access: barriers, copies and images.

use super::checker::Checking;
use super::log::Fault;
use super::{bounds, shadow};
use crate::analysis::{Touch, touches};
use crate::syntax::{Builtin, Kind, Node, Root, Shape, Space, Use};
use std::fmt::Write;

pub fn call<'a>(rewriter: &mut Checking<'a>, node: &'a Node) -> Option<String> {
    match node.builtin()? {
        (_, Builtin::Barrier) => {
            let fences = node.children.first()?;
            let text = format!("__nd_pass(__nd, ({}))", rewriter.node(fences));
            rewriter.replaced.insert(fences.id, text);
            None
        }
        (_, Builtin::Wait) => Some(format!("(__nd->waits++, {})", rewriter.copy(node))),
        (_, Builtin::AsyncCopy { is_strided }) => copy(rewriter, node, is_strided),
        (_, Builtin::ReadImage) => image(rewriter, node, Use::Read),
        (_, Builtin::WriteImage) => image(rewriter, node, Use::Write),
        (name, Builtin::Memory(_)) if name.starts_with("atomic_compare_exchange") => {
            let expected = node.children.get(1)?.bare();
            if expected.kind != Kind::AddressOf || expected.children[0].is_indexed() {
                rewriter
                    .mode
                    .omit(expected, "the expected value is checked only if it is a variable");
            }
            None
        }
        (name, Builtin::Unknown) => {
            rewriter.mode.omit(node, format!("what `{name}` does with memory is not known"));
            None
        }
        _ => None,
    }
}

pub fn look_at_assembly<'a>(rewriter: &mut Checking<'a>, node: &'a Node) {
    let text = rewriter.tokens(&node.span);
    let words = ["ld.", "st.", "atom.", "red.", "bar.", "barrier.", "cp."];
    let is_instruction = |word: &str| {
        text.match_indices(word)
            .any(|(at, _)| !text[..at].ends_with(|it: char| it.is_alphanumeric() || it == '.'))
    };
    let reaches_memory =
        |it: &Node| it.ty.target().is_some() || matches!(it.root(), Root::Pointer(_));
    if words.into_iter().any(is_instruction) || node.children.iter().any(reaches_memory) {
        rewriter.mode.omit(node, "what inline assembly does with memory is not known");
    }
}

/// A copy that would leave its objects copies nothing.
fn copy<'a>(rewriter: &mut Checking<'a>, node: &'a Node, is_strided: bool) -> Option<String> {
    let ends: [Touch<'a>; 2] = touches(rewriter.program, node).try_into().ok()?;
    let (known, mut text) = (rewriter.mode.known, String::from("({ "));
    let arguments = node.children.get(..3 + usize::from(is_strided))?;
    let names = Vec::from_iter(arguments.iter().map(|it| rewriter.evaluate(it, &mut text)));
    let (count, mut notes, mut verdicts) =
        (format!("(__nd_ulong){}", names[2]), String::new(), Vec::new());
    for (at, touch) in ends.iter().enumerate() {
        let [may, extent, offset] = ["k", "x", "o"].map(|it| format!("__nd_{it}{}_{at}", node.id));
        let is_far =
            known.provenance.space(touch.root, touch.space).is_some_and(|it| it != Space::Local);
        let stride =
            if is_strided && is_far { format!("(__nd_ulong){}", names[3]) } else { "1".into() };
        let (bytes, address) =
            (arguments[at].ty.target()?.bytes, known.address(&names[at], touch.space));
        _ = write!(text, "__nd_Extent {extent} = {}; ", known.extent(touch.root));
        if known.provenance.may_be_lost(known.provenance.class(touch.root)) {
            text += &bounds::search(rewriter, touch.space, &extent, &address, &address);
        }
        let site = rewriter.mode.site(node, touch.usage, Fault::Outside);
        let last = format!("({offset} + ({count} - 1) * {stride} * {bytes})");
        let fits = |offset: &str| format!("__nd_fits({offset}, {bytes}, {extent}.size)");
        let test = |holds: &str, offset: &str| {
            format!(
                "({holds} || !__nd_local_item() && (__nd_fault({site}, {offset}, {extent}.object, {extent}.size, {bytes}), 0))"
            )
        };
        let is_sane = format!(
            "({count} == 1 || !(({count} | {stride}) >> 32) && !({count} * {stride} >> 48))"
        );
        let (first_fits, last_fits) =
            (test(&fits(&offset), &offset), test(&format!("{is_sane} && {}", fits(&last)), &last));
        _ = write!(
            text,
            "__nd_ulong {offset} = {address} - {extent}.base; bool {may} = !{count} || {first_fits} && {last_fits}; "
        );
        let each = format!("({offset} + __nd_at * {stride} * {bytes})");
        let note = shadow::note(&mut rewriter.mode, touch, &extent, &each, None);
        if !note.is_empty() {
            _ = write!(
                notes,
                "for (__nd_ulong __nd_at = __nd_local_item(); {may} && __nd_at < {count}; __nd_at += __nd_group_items()) {{ {note} }} "
            );
        }
        verdicts.push(may);
    }
    // These barriers let the group share the marking, and order nothing in the program's eyes.
    if !notes.is_empty() {
        _ = write!(text, "__nd_barrier(); {notes} __nd_barrier(); ");
    }
    rewriter
        .replaced
        .insert(arguments[2].id, format!("({} ? {} : 0)", verdicts.join(" && "), names[2]));
    Some(text + &rewriter.call_if(node, None) + " })")
}

/// A sampler makes any coordinate right, unless its addressing mode is none.
fn image<'a>(rewriter: &mut Checking<'a>, node: &'a Node, usage: Use) -> Option<String> {
    let known = rewriter.mode.known;
    let (image, Shape::Image(kind)) = (node.children.first()?, &node.children.first()?.ty.shape)
    else {
        return None;
    };
    let sampler = node
        .children
        .get(1)
        .filter(|_| usage == Use::Read && node.children.len() > 2 && !kind.contains("msaa"));
    let coordinates = node.children.get(1 + usize::from(sampler.is_some()))?;
    if sampler.and_then(|it| rewriter.program.value(it)).is_some_and(|mode| mode & 0xe != 0) {
        return None;
    }
    let rank = if kind.contains("3d") { 3 } else { 1 + usize::from(kind.contains("2d")) };
    let mut axes = ["width", "height", "depth"][..rank].to_vec();
    axes.extend((kind.contains("array") && sampler.is_none()).then_some("array_size"));

    let mut text = String::from("({ ");
    let (name, picture) = (rewriter.evaluate(coordinates, &mut text), rewriter.tokens(&image.span));
    let (site, extent) =
        (rewriter.mode.site(node, usage, Fault::Pixel), known.extent(Root::Pointer(image)));
    let mode = sampler.map_or("0".into(), |it| known.extent_of_sampler(it) + ".size");
    let tests = axes.iter().enumerate().map(|(axis, query)| {
        let at = if coordinates.ty.lanes() == 1 { name.clone() } else { format!("{name}.s{axis}") };
        let size = format!("(long)get_image_{query}({picture})");
        let (test, shown) = match coordinates.ty.is_float() {
            true => (
                format!("{at} >= 0 && {at} <= ({mode} & 1 ? 1 : {size})"),
                format!("(long)({at} * ({mode} & 1 ? {size} : 1) - ({at} < 0))"),
            ),
            false => (format!("{at} >= 0 && {at} < {size}"), at),
        };
        format!("__nd_holds({test}, {site}, {shown}, {extent}.object, {axis}, {size})")
    });
    let condition = format!("({mode} & 0xe || {})", Vec::from_iter(tests).join(" && "));
    // The colour is worked out even if it is not written.
    if let Some(colour) = node.children.last().filter(|_| usage == Use::Write) {
        rewriter.evaluate(colour, &mut text);
    }
    Some(text + &rewriter.call_if(node, Some(&condition)) + " })")
}
