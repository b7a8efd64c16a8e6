//! Leads a whole group through all code that has a barrier in it, so that none can hang.
//!
//! A work-item that would skip such code *waits*: it goes along and does nothing, until it comes to
//! the place whose number is in `__nd_waits`. The group votes at each barrier, which shows who has
//! really come, and at each turn of a loop, which goes on while anybody does.

use super::checker::{Checking, Knowledge};
use super::extents;
use super::log::Fault;
use crate::rewrite::Frame;
use crate::syntax::{Builtin, KERNEL, Kind, Node, Shape, Span, Use};
use std::fmt::Write;

/// Code that runs as it is written, unless its work-item waits. A jump out of it starts a wait.
pub struct Escape {
    span: Span,
    label: String,
}

/// The place after a statement or at a label, and the one at an `else` or at a loop's next turn.
fn places(node: &Node) -> (usize, usize) {
    (2 * node.id, 2 * node.id + 1)
}

fn arrive(place: usize) -> String {
    format!("if (__nd_waits == {place}) __nd_waits = 0;\n")
}

fn contains(outer: &Span, inner: &Span) -> bool {
    outer.start <= inner.start && inner.end <= outer.end
}

pub fn frame(known: &Knowledge<'_>, frame: &mut Frame) {
    if known.is_lockstep {
        frame.members += "volatile __local uint *votes; uint turn;";
        frame.functions += include_str!("lockstep.cl");
        frame.entry += "int __nd_waits = 0; __local __nd_uint __nd_votes[6]; __nd->votes = __nd_votes;\n\
                        __nd->turn = __nd_votes[0] = __nd_votes[1] = 0; __nd_barrier();\n";
    }
}

pub fn body<'a>(rewriter: &mut Checking<'a>, body: &'a Node) -> String {
    let text = String::from_iter(body.children.iter().map(|it| statement(rewriter, it) + "\n"));
    let zero = match rewriter.program.functions[rewriter.function].result.shape {
        Shape::Void => return text,
        Shape::Record => "{}",
        _ => "0",
    };
    rewriter.top +=
        &format!("__typeof__(((void)0, {})) __nd_result = {zero};", extents::own_call(rewriter));
    text + "return __nd_result;"
}

/// `None` unless `node` jumps out of the code that runs as it is written.
pub fn escape<'a>(rewriter: &mut Checking<'a>, node: &'a Node) -> Option<String> {
    let Escape { span, label } = rewriter.mode.escape.as_ref().filter(|_| node.is_jump())?;
    let (known, label) = (rewriter.mode.known, label.clone());
    let Some(target) = known.jumps.get(&node.id) else {
        let has_result = rewriter.function != KERNEL
            && rewriter.program.functions[rewriter.function].result.shape != Shape::Void;
        let value =
            String::from_iter(node.children.iter().map(|it| extents::returned(rewriter, it)));
        let result = if has_result && !value.is_empty() { "__nd_result = " } else { "" };
        return Some(format!("{{ {result}{value}; __nd_waits = -1; goto {label}; }}"));
    };
    if contains(span, &target.span) {
        return None;
    }
    if matches!(node.kind, Kind::Goto(_)) && target.span.start <= node.span.start {
        let between = target.span.start + 1..node.span.start;
        let is_passed = |it: &Node| {
            known.meetings.within(it)
                && (between.contains(&it.span.start) || between.contains(&it.span.end))
        };
        if rewriter.program.functions[rewriter.function].body.any(&is_passed) {
            refuse(rewriter, node, "this `goto` leads back over a barrier");
        }
        return None;
    }
    let (after, next) = places(target);
    Some(format!(
        "{{ __nd_waits = {}; goto {label}; }}",
        if node.kind == Kind::Continue { next } else { after }
    ))
}

fn refuse(rewriter: &mut Checking<'_>, node: &Node, what: &str) {
    let reason =
        format!("{what}, in a kernel whose work-items may not all reach the same barriers");
    rewriter.mode.refusal = Some(rewriter.program.omission(&node.span, reason));
}

/// Rewrites `node` as it is written. The label that comes with it must follow it.
fn as_written<'a>(rewriter: &mut Checking<'a>, node: &'a Node) -> (String, String) {
    let label = format!("__nd_skip{}", node.id);
    let outer =
        rewriter.mode.escape.replace(Escape { span: node.span.clone(), label: label.clone() });
    let text = rewriter.node(node);
    rewriter.mode.escape = outer;
    (text, label + ":;")
}

/// Whether a `goto` or a `switch` outside `node` leads into it.
fn is_entered(rewriter: &Checking<'_>, node: &Node) -> bool {
    let jumps = rewriter.mode.known.jumps;
    let body = &rewriter.program.functions[rewriter.function].body;
    node.any(&|it| match it.kind {
        Kind::Case => jumps.get(&it.id).is_some_and(|switch| !contains(&node.span, &switch.span)),
        Kind::Label(_) => body.any(&|jump| {
            !contains(&node.span, &jump.span)
                && jumps.get(&jump.id).is_some_and(|to| to.id == it.id)
        }),
        _ => false,
    })
}

fn statement<'a>(rewriter: &mut Checking<'a>, node: &'a Node) -> String {
    let is_entered = is_entered(rewriter, node);
    let is_shared = is_entered || rewriter.mode.known.meetings.within(node);
    let (after, otherwise) = places(node);
    match (&node.kind, &node.children[..]) {
        (Kind::Declarations, variables) => {
            for initializer in variables.iter().filter_map(|it| it.children.first()) {
                initialize(rewriter, initializer);
            }
            rewriter.node(node)
        }
        (Kind::Block, _) if is_shared => rewriter.copy_with(node, statement),
        (Kind::Case, [inner]) if is_shared => {
            format!("{{ {}{} }}", arrive(after), statement(rewriter, inner))
        }
        (Kind::Label(name), [inner]) if is_shared => {
            format!("{{ {name}: {}{} }}", arrive(after), statement(rewriter, inner))
        }
        (Kind::If, [condition, arms @ ..]) if is_shared => {
            let test = value(rewriter, condition);
            let arms = Vec::from_iter(arms.iter().map(|it| statement(rewriter, it)));
            format!(
                "{{ if (({test}) == 0 && !__nd_waits) __nd_waits = {otherwise};\n{}\n\
                 if (!__nd_waits) __nd_waits = {after};\n{}{}\n{} }}",
                arms[0],
                arrive(otherwise),
                arms.get(1).map_or("", |it| it),
                arrive(after)
            )
        }
        (Kind::Switch, _) if is_shared => switch(rewriter, node),
        _ if is_shared && node.is_loop() => {
            if is_entered {
                refuse(rewriter, node, "a jump leads into this loop");
            }
            repeat(rewriter, node)
        }
        (_, children) => {
            let mut ahead = rewriter.step_ahead(node);
            children.iter().for_each(|it| hoist(rewriter, it, &mut ahead));
            let (text, label) = as_written(rewriter, node);
            format!("{{ {ahead}if (!__nd_waits) {{ {text} }} {label} }}")
        }
    }
}

fn initialize<'a>(rewriter: &mut Checking<'a>, node: &'a Node) {
    // Braces and designators are not values.
    if node.kind == Kind::List || node.kind == Kind::Other && node.ty.shape == Shape::Void {
        node.children.iter().for_each(|it| initialize(rewriter, it));
    } else {
        let text = value(rewriter, node);
        rewriter.replaced.insert(node.id, text);
    }
}

fn switch<'a>(rewriter: &mut Checking<'a>, node: &'a Node) -> String {
    let (jumps, mut cases) = (rewriter.mode.known.jumps, String::new());
    node.body().visit(&mut |it| {
        if it.kind == Kind::Case && jumps.get(&it.id).is_some_and(|switch| switch.id == node.id) {
            let label = rewriter.tokens(&(it.span.start..it.children[0].span.start));
            _ = write!(cases, "{label} __nd_waits = {}; break; ", places(it).0);
        }
    });
    let (mut ahead, after) = (String::new(), places(node).0);
    let chosen = hold(rewriter, &node.children[0], &mut ahead);
    format!(
        "{{ {ahead}if (!__nd_waits) {{ __nd_waits = {after}; switch ({chosen}) {{ {cases}}} }}\n{}\n{} }}",
        statement(rewriter, node.body()),
        arrive(after)
    )
}

fn repeat<'a>(rewriter: &mut Checking<'a>, node: &'a Node) -> String {
    let (parts, (after, next)) = (node.loop_parts(), places(node));
    let start = parts.start.map(|it| statement(rewriter, it)).unwrap_or_default();
    let condition = node.condition().map_or("1".into(), |it| value(rewriter, it));
    let test = format!(
        "if (({condition}) == 0 && !__nd_waits) __nd_waits = {after};\nif (!__nd_vote(__nd, __nd_waits).x) break;\n"
    );
    let (body, step) = (
        statement(rewriter, node.body()),
        parts.step.map(|it| value(rewriter, it)).unwrap_or_default(),
    );
    let (first, last) = if node.kind == Kind::Do { ("", &*test) } else { (&*test, "") };
    format!(
        "{{ {start} for (;;) {{ {first}{body}\n{}{step};\n{last}}} {} }}",
        arrive(next),
        arrive(after)
    )
}

/// An expression for all of the group, which is zero and has no effects for those that wait.
fn value<'a>(rewriter: &mut Checking<'a>, node: &'a Node) -> String {
    let is_harmless = matches!(node.bare().kind, Kind::Constant(_) | Kind::Text)
        || node.variable().is_some() && !rewriter.program.is_access(node.bare());
    if is_harmless {
        return rewriter.node(node);
    }
    let mut ahead = rewriter.step_ahead(node);
    hoist(rewriter, node, &mut ahead);
    let ((text, label), ty, name) =
        (as_written(rewriter, node), rewriter.type_of(node), format!("__nd_w{}", node.id));
    let is_simple =
        matches!(node.ty.shape, Shape::Number(_) | Shape::Pointer(_) | Shape::Array(..));
    match node.ty.shape {
        _ if is_simple && ahead.is_empty() && !node.any(&Node::is_jump) => {
            format!("(({ty})(__nd_waits ? ({ty})0 : ({text})))")
        }
        Shape::Void => format!("({{ {ahead}if (!__nd_waits) {text}; {label} (void)0; }})"),
        _ => {
            let declaration =
                rewriter.declare_if(node, &name, Some("!__nd_waits"), &format!("({text})"));
            format!("({{ {ahead}{declaration} {label} {name}; }})")
        }
    }
}

/// Appends a statement that puts the value into a variable, which then stands for it.
fn hold<'a>(rewriter: &mut Checking<'a>, node: &'a Node, ahead: &mut String) -> String {
    let text = value(rewriter, node);
    rewriter.replaced.insert(node.id, text.clone());
    // A zero may stand for a null pointer or for no event, which a variable could not.
    if matches!(node.bare().kind, Kind::Constant(_)) {
        text
    } else {
        rewriter.evaluate(node, ahead)
    }
}

/// Appends statements for the parts of an expression in which the group meets.
fn hoist<'a>(rewriter: &mut Checking<'a>, node: &'a Node, ahead: &mut String) {
    let meetings = &rewriter.mode.known.meetings;
    if !meetings.within(node) {
        return;
    }
    let (condition, text) = match (&node.kind, &node.children[..]) {
        (Kind::Logical | Kind::Conditional, [condition, arms @ ..]) => {
            let decided = hold(rewriter, condition, ahead);
            let is_and = node.kind == Kind::Logical
                && rewriter.tokens(&(condition.span.end..condition.span.end + 1)).contains('&');
            for (at, arm) in arms.iter().enumerate() {
                let not = if is_and || arms.len() == 2 && at == 0 { "!" } else { "" };
                _ = write!(
                    ahead,
                    "bool __nd_u{0} = !__nd_waits && {not}({decided}); if (__nd_u{0}) __nd_waits = -1; ",
                    arm.id
                );
                hoist(rewriter, arm, ahead);
                _ = write!(ahead, "if (__nd_u{}) __nd_waits = 0; ", arm.id);
            }
            return;
        }
        (Kind::Comma, [first, second]) => {
            *ahead += &(value(rewriter, first) + "; ");
            rewriter.replaced.insert(first.id, "(void)0".into());
            return hoist(rewriter, second, ahead);
        }
        (Kind::Statements, [block]) => {
            let last = block.children.last().filter(|it| it.kind == Kind::Evaluate).map(|it| it.id);
            let text = rewriter.copy_with(block, |rewriter, it| match Some(it.id) == last {
                true => value(rewriter, &it.children[0]) + ";",
                false => statement(rewriter, it),
            });
            (None, format!("({text})"))
        }
        (_, arguments) if meetings.at(rewriter.program, node) => {
            let names = Vec::from_iter(arguments.iter().map(|it| hold(rewriter, it, ahead)));
            let meet =
                node.is_meeting().then(|| rewriter.mode.site(node, Use::None, Fault::Divergence));
            let meet = meet.map(|site| format!("__nd_meet(__nd, {site}, __nd_waits)"));
            match (node.builtin(), meet) {
                // The vote has been a barrier.
                (Some((_, Builtin::Barrier)), Some(meet)) => {
                    (Some(meet), rewriter.trace_barrier(format!("__nd_pass(__nd, {})", names[0])))
                }
                (_, meet) => (meet.map(|it| it + " == 2"), rewriter.node(node)),
            }
        }
        (_, children) => return children.iter().for_each(|it| hoist(rewriter, it, ahead)),
    };
    let mut name = format!("__nd_l{}", node.id);
    if node.ty.shape == Shape::Void {
        _ = write!(ahead, "if ({}) {text}; ", condition.as_deref().unwrap_or("1"));
        name = "(void)0".into();
    } else {
        *ahead += &rewriter.declare_if(node, &name, condition.as_deref(), &text);
    }
    rewriter.replaced.insert(node.id, name);
}
