//! Checks what is computed: integer division by zero, and the first NaN.

use super::checker::Checking;
use super::log::Fault;
use crate::rewrite::lanes;
use crate::syntax::{Builtin, Kind, Node, Space, Use};
use ndscope_model::capsule::Scalar;
use ndscope_model::kernel::Check;

fn operator(node: &Node) -> Option<&str> {
    match &node.kind {
        Kind::Binary(operator) => Some(operator),
        Kind::Assign(operator) => operator.strip_suffix('='),
        _ => None,
    }
}

/// What must be settled before the children of `node` are rewritten.
pub fn prepare<'a>(rewriter: &mut Checking<'a>, node: &'a Node) {
    match operator(node).filter(|_| !rewriter.mode.known.checks.is_empty()) {
        Some("/" | "%") if node.operand_type().is_some_and(|it| !it.scalar.is_float()) => {
            guard_divisor(rewriter, node)
        }
        Some("+" | "-") => {
            for mut operand in node.children.iter().map(Node::bare) {
                if matches!(&operand.kind, Kind::Unary(it) if &**it == "-") {
                    operand = operand.children[0].bare();
                }
                rewriter.mode.fused.extend((operator(operand) == Some("*")).then_some(operand.id));
            }
        }
        _ => {}
    }
}

/// A divisor of zero becomes 1.
fn guard_divisor<'a>(rewriter: &mut Checking<'a>, node: &'a Node) {
    let (divisor, name) = (&node.children[1], format!("__nd_d{}", node.id));
    if rewriter.program.value(divisor).is_some_and(|it| it != 0) {
        return;
    }
    let (value, site) =
        (rewriter.node(divisor), rewriter.mode.site(node, Use::None, Fault::Division));
    let (declaration, lanes) =
        (rewriter.declare_if(divisor, &name, None, &value), lanes(divisor, &name));
    let mends = String::from_iter(lanes.iter().map(|it| format!("{it} += !{it}; ")));
    let text = format!(
        "({{ {declaration} if (!({})) {{ __nd_fault({site}, 0, 0, 0, 0); {mends}}} {name}; }})",
        lanes.join(" && ")
    );
    rewriter.replaced.insert(divisor.id, text);
}

/// Each work-item logs only the first NaN that it reads or computes.
pub fn watch_for_nan<'a>(rewriter: &mut Checking<'a>, node: &'a Node, text: String) -> String {
    let is_wanted = rewriter.mode.known.checks.contains(&Check::Nan) && node.ty.is_float();
    // Looking at a product would keep it from being fused, and so change the result.
    if !is_wanted || rewriter.mode.fused.contains(&node.id) {
        return text;
    }
    let is_read = match node.builtin() {
        Some((_, Builtin::ReadImage)) => true,
        Some((_, Builtin::Memory(it))) => it.usage.reads(),
        Some(_) => false,
        None if operator(node).is_some_and(|it| !it.is_empty()) => false,
        None if node.usage == Use::Read && rewriter.program.space(node) != Space::Private => true,
        None => return text,
    };
    let (name, site) =
        (format!("__nd_n{}", node.id), rewriter.mode.site(node, Use::None, Fault::Nan { is_read }));
    // By its bits, since relaxed mathematics lets the compiler drop `isnan`.
    let test = |lane: String| match node.ty.number().map(|it| it.scalar) {
        Some(Scalar::Half) => format!("(as_ushort({lane}) & 0x7fff) > 0x7c00"),
        Some(Scalar::Double) => format!("as_ulong({lane}) << 1 > 0xffe0000000000000"),
        _ => format!("as_uint({lane}) << 1 > 0xff000000"),
    };
    let tests = Vec::from_iter(lanes(node, &name).into_iter().map(test)).join(" | ");
    format!(
        "({{ {} if (({tests}) && !__nd->has_nan) {{ __nd->has_nan = 1; __nd_fault({site}, 0, 0, 0, 0); }} {name}; }})",
        rewriter.declare_if(node, &name, None, &format!("({text})"))
    )
}
