//! Reads expressions. libclang hides operators and swizzles, which the tokens tell.
#![allow(non_upper_case_globals, reason = "libclang's constants are matched by their own names")]

use super::cursor::Cursor;
use super::reader::Reader;
use super::{Kind, Node, Span};
use crate::Error;
use crate::preprocess::Kind as TokenKind;
use clang_sys::{
    CXCursor_ArraySubscriptExpr, CXCursor_BinaryOperator, CXCursor_BlockExpr,
    CXCursor_CStyleCastExpr, CXCursor_CallExpr, CXCursor_CompoundAssignOperator,
    CXCursor_CompoundLiteralExpr, CXCursor_ConditionalOperator, CXCursor_DeclRefExpr,
    CXCursor_FunctionDecl, CXCursor_GenericSelectionExpr, CXCursor_InitListExpr,
    CXCursor_MemberRefExpr, CXCursor_ParenExpr, CXCursor_ParmDecl, CXCursor_StmtExpr,
    CXCursor_StringLiteral, CXCursor_UnaryExpr, CXCursor_UnaryOperator, CXCursor_UnexposedExpr,
    CXCursor_VarDecl,
};
use std::sync::Arc;

impl<'a> Reader<'a> {
    pub fn expression(&mut self, cursor: Cursor<'a>) -> Result<Node, Error> {
        self.nested(cursor, Self::any_expression)
    }

    fn any_expression(&mut self, cursor: Cursor<'a>) -> Result<Node, Error> {
        let span = self.layout().span(cursor.extent());
        let mut parts = cursor.children();
        let mut kind = Kind::Other;
        match cursor.kind() {
            CXCursor_DeclRefExpr => return Ok(self.name(cursor, span)),
            CXCursor_StringLiteral => return Ok(self.leaf(cursor, Kind::Text, span)),
            CXCursor_UnaryExpr => return Ok(self.constant(cursor, span)),
            CXCursor_BlockExpr => return Err(self.unsupported(cursor, BLOCKS)),
            CXCursor_GenericSelectionExpr => {
                return Err(self.unsupported(cursor, "_Generic cannot be instrumented"));
            }
            CXCursor_StmtExpr if !parts.is_empty() => {
                let block = vec![self.statement(parts[0])?];
                let ty = self.ty(cursor.ty()).decayed();
                return Ok(Node { ty, ..self.node(Kind::Statements, span, block) });
            }
            CXCursor_CallExpr if !parts.is_empty() => {
                let declared = cursor.referenced().filter(|it| it.kind() == CXCursor_FunctionDecl);
                let declared = declared.or_else(|| function_within(parts[0]));
                let declared = declared.ok_or_else(|| self.unsupported(cursor, BLOCKS))?;
                kind =
                    self.callee(declared).map_or(Kind::Builtin(declared.name().into()), Kind::Call);
                parts.remove(0);
            }
            // What comes before the operand belongs to the type.
            CXCursor_CStyleCastExpr | CXCursor_CompoundLiteralExpr => {
                parts = Vec::from_iter(parts.pop());
            }
            CXCursor_MemberRefExpr => parts = Vec::from_iter(parts.pop().map(named_base)),
            CXCursor_UnexposedExpr => {}
            // A literal, or one of the header's macros.
            _ if span.len() == 1 => return Ok(self.constant(cursor, span)),
            _ => {}
        }
        let operands = parts.into_iter().filter(|it| it.is_expression());
        let mut children = Vec::<Node>::new();
        for operand in operands {
            let mut child = self.expression(operand)?;
            // In place of a sampler at program scope, libclang shows its initialiser.
            if cursor.kind() == CXCursor_CallExpr && child.span.end <= span.start {
                let start =
                    children.last().map_or(self.layout().partner(span.end - 1), |it| it.span.end)
                        + 1;
                let value = Kind::Constant(self.program.value(&child));
                child = self.leaf(operand, value, start..self.layout().partner(start) + 1);
            }
            children.push(child);
        }
        let mut node = self.node(kind, span, children);
        let is_implicit = matches!(&node.children[..], [only] if only.span == node.span);
        if is_implicit && cursor.kind() == CXCursor_UnexposedExpr {
            return Ok(node.children.remove(0));
        }
        node.ty = self.ty(cursor.ty());
        if node.kind == Kind::Other {
            node.kind = self.kind_of(cursor, &node);
        }
        match node.kind {
            Kind::Parentheses => node.ty = node.children[0].ty.clone(),
            Kind::Subscript | Kind::Dereference | Kind::Member { .. } => {
                if cursor.alignment() < node.ty.alignment {
                    Arc::make_mut(&mut node.ty).alignment = cursor.alignment();
                }
            }
            Kind::Literal | Kind::List | Kind::Other => {}
            _ => node.ty = node.ty.decayed(),
        }
        if node.span.start >= self.unfolded {
            return Ok(node);
        }
        let folds = matches!(node.kind, Kind::Parentheses | Kind::Cast | Kind::Conditional)
            || matches!(node.kind, Kind::Unary(_) | Kind::Binary(_) | Kind::Logical);
        let is_known = |it: &Node| {
            matches!(it.kind, Kind::Constant(_))
                || node.kind != Kind::Parentheses
                    && it.ty.number().is_some()
                    && self.program.value(it).is_some()
        };
        // A division by zero has no value, and must stay to be found.
        let divides = matches!(&node.kind, Kind::Binary(it) if matches!(&**it, "/" | "%"));
        let is_faulty = divides && self.program.value(&node.children[1]) == Some(0);
        let is_decided = match (&node.kind, &node.children[..]) {
            (Kind::Conditional, [condition, first, second]) => self
                .program
                .value(condition)
                .is_some_and(|it| is_known(if it != 0 { first } else { second })),
            _ => false,
        };
        if is_decided || folds && !is_faulty && node.children.iter().all(is_known) {
            return Ok(self.constant(cursor, node.span));
        }
        Ok(node)
    }

    fn kind_of(&self, cursor: Cursor<'a>, node: &Node) -> Kind {
        let Some(first) = node.children.first() else { return Kind::Other };
        let (next, count) = (self.text(first.span.end), node.children.len());
        let is_postfix = first.span.start == node.span.start;
        let (is_scalar, is_arrow) = (first.ty.lanes() == 1, &*next == "->");
        match (cursor.kind(), count) {
            (CXCursor_ParenExpr, 1) => Kind::Parentheses,
            (CXCursor_CStyleCastExpr, 1) => Kind::Cast,
            (CXCursor_CompoundLiteralExpr, 1) => Kind::Literal,
            (CXCursor_InitListExpr, _) => Kind::List,
            (CXCursor_ArraySubscriptExpr, 2) => Kind::Subscript,
            (CXCursor_MemberRefExpr, 1) => Kind::Member { is_arrow },
            (CXCursor_UnaryOperator, 1) if is_postfix => Kind::Step,
            (CXCursor_UnaryOperator, 1) => match &*self.text(node.span.start) {
                "++" | "--" => Kind::Step,
                "&" => Kind::AddressOf,
                "*" => Kind::Dereference,
                "__extension__" => Kind::Parentheses,
                other => Kind::Unary(other.into()),
            },
            (CXCursor_CompoundAssignOperator, 2) => Kind::Assign(next),
            (CXCursor_BinaryOperator, 2) => match &*next {
                "=" => Kind::Assign(next),
                "," => Kind::Comma,
                "&&" | "||" if node.ty.lanes() == 1 => Kind::Logical,
                _ => Kind::Binary(next),
            },
            (CXCursor_ConditionalOperator, 3) if is_scalar => Kind::Conditional,
            (CXCursor_UnexposedExpr, 2) if is_postfix && &*next == "?" => Kind::Conditional,
            (CXCursor_UnexposedExpr, 1) if is_postfix && (is_arrow || &*next == ".") => {
                let whole = first.ty.target().unwrap_or(&first.ty).lanes();
                Kind::Swizzle { is_arrow, lanes: lanes(&self.text(first.span.end + 1), whole) }
            }
            _ => Kind::Other,
        }
    }

    fn leaf(&mut self, cursor: Cursor<'a>, kind: Kind, span: Span) -> Node {
        Node { ty: self.ty(cursor.ty()), ..self.node(kind, span, Vec::new()) }
    }

    fn constant(&mut self, cursor: Cursor<'a>, span: Span) -> Node {
        let mut node = self.leaf(cursor, Kind::Constant(None), span);
        let is_integer = node.ty.number().is_some_and(|it| it.lanes == 1 && !it.scalar.is_float());
        if is_integer || node.ty.shape == super::Shape::Bool {
            node.kind = Kind::Constant(cursor.integer());
        }
        node
    }

    fn name(&mut self, cursor: Cursor<'a>, span: Span) -> Node {
        let is_variable =
            |it: &Cursor<'_>| matches!(it.kind(), CXCursor_VarDecl | CXCursor_ParmDecl);
        let is_word = self.program.tokens[span.start].kind == TokenKind::Word;
        let Some(declared) = cursor.referenced().filter(is_variable).filter(|_| is_word) else {
            return self.constant(cursor, span);
        };
        let id = self.variable(declared);
        let ty = self.program.variables[id].ty.clone();
        Node { ty, ..self.node(Kind::Variable(id), span, Vec::new()) }
    }
}

const BLOCKS: &str = "blocks cannot be instrumented";

/// For a name in parentheses.
fn function_within(callee: Cursor<'_>) -> Option<Cursor<'_>> {
    match callee.kind() {
        CXCursor_DeclRefExpr => callee.referenced().filter(|it| it.kind() == CXCursor_FunctionDecl),
        CXCursor_ParenExpr | CXCursor_UnexposedExpr => function_within(callee.children().pop()?),
        _ => None,
    }
}

/// Passes over anonymous structs and unions, which have no tokens.
fn named_base(base: Cursor<'_>) -> Cursor<'_> {
    let is_unnamed = || base.name().is_empty() || base.name().contains('(');
    if base.kind() == CXCursor_MemberRefExpr && is_unnamed() {
        return base.children().pop().map_or(base, named_base);
    }
    base
}

fn lanes(name: &str, whole: usize) -> Vec<u8> {
    let (all, half) = (0..whole.next_power_of_two() as u8, whole.next_power_of_two() / 2);
    match name {
        "lo" => all.take(half).collect(),
        "hi" => all.skip(half).collect(),
        "even" => all.step_by(2).collect(),
        "odd" => all.skip(1).step_by(2).collect(),
        _ => match name.strip_prefix(['s', 'S']) {
            Some(digits) => digits.chars().filter_map(|it| Some(it.to_digit(16)? as u8)).collect(),
            None => name.chars().filter_map(|it| Some("xyzwrgba".find(it)? as u8 % 4)).collect(),
        },
    }
}
