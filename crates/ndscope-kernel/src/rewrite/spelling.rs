//! Spells tokens, types and variables in the probe's source.

use super::Rewriter;
use crate::preprocess::Kind as TokenKind;
use crate::syntax::{Node, Program, Shape, Space, Span};
use ndscope_model::capsule::Scalar;

pub fn tokens(program: &Program, span: &Span) -> String {
    let mut text = String::new();
    for token in program.tokens.get(span.clone()).unwrap_or_default() {
        let around = if token.kind == TokenKind::Directive { "\n" } else { "" };
        text.extend([around, &token.text, around, " "]);
    }
    text
}

/// Each lane of `value`, which is a variable or in brackets and has the type of `node`.
pub fn lanes(node: &Node, value: &str) -> Vec<String> {
    match node.ty.lanes() {
        1 => vec![value.into()],
        lanes => (0..lanes).map(|lane| format!("{value}.s{lane:x}")).collect(),
    }
}

pub fn space_keyword(space: Space) -> &'static str {
    ["__private", "__global", "__local", "__constant", ""][space as usize]
}

impl<M> Rewriter<'_, M> {
    /// The type of an expression's value, without qualifiers. It holds only where `node` stands.
    pub fn type_of(&self, node: &Node) -> String {
        let keyword = match node
            .ty
            .number()
            .filter(|it| it.lanes == 1 && !node.ty.is_enum)
            .map(|it| it.scalar)
        {
            Some(Scalar::Uchar) => "unsigned char",
            Some(Scalar::Ushort) => "unsigned short",
            Some(Scalar::Uint) => "unsigned int",
            Some(Scalar::Ulong) => "unsigned long",
            // Where the device has no `double`, its compiler takes such constants as `float`.
            Some(Scalar::Double) | None => {
                return format!("__typeof__(((void)0, {}))", tokens(self.program, &node.span));
            }
            Some(scalar) => scalar.name(),
        };
        keyword.into()
    }

    /// Declares `name` with the type of `node`, and sets it to `value` if `condition` holds and
    /// else to zero.
    pub fn declare_if(
        &self,
        node: &Node,
        name: &str,
        condition: Option<&str>,
        value: &str,
    ) -> String {
        let ty = self.type_of(node);
        match condition {
            None => format!("{ty} {name} = {value};"),
            // It may have members that cannot be assigned.
            Some(condition) if node.ty.shape == Shape::Record => {
                format!("{ty} {name} = {condition} ? {value} : ({ty}){{}};")
            }
            Some(condition) => format!("{ty} {name} = 0; if ({condition}) {name} = {value};"),
        }
    }
}
