//! Reads statements.
#![allow(non_upper_case_globals, reason = "libclang's constants are matched by their own names")]

use super::cursor::Cursor;
use super::reader::Reader;
use super::{Kind, Node, Space};
use crate::Error;
use clang_sys::{
    CXCursor_AsmStmt, CXCursor_BreakStmt, CXCursor_CaseStmt, CXCursor_CompoundStmt,
    CXCursor_ContinueStmt, CXCursor_DeclStmt, CXCursor_DefaultStmt, CXCursor_DoStmt,
    CXCursor_ForStmt, CXCursor_GotoStmt, CXCursor_IfStmt, CXCursor_LabelStmt, CXCursor_NullStmt,
    CXCursor_ReturnStmt, CXCursor_SwitchStmt, CXCursor_UnexposedStmt, CXCursor_VarDecl,
    CXCursor_WhileStmt,
};

impl<'a> Reader<'a> {
    pub fn statement(&mut self, cursor: Cursor<'a>) -> Result<Node, Error> {
        self.nested(cursor, Self::any_statement)
    }

    /// A statement takes in the pragmas and attributes from `start` on, which must stay with it.
    fn statement_from(&mut self, cursor: Cursor<'a>, mut start: usize) -> Result<Node, Error> {
        let mut node = self.statement(cursor)?;
        // These must stay first in their block.
        while ["FP_CONTRACT", "clang fp"].iter().any(|it| self.text(start).contains(it))
            && self.text(start).starts_with('#')
        {
            start += 1;
        }
        node.span.start = node.span.start.min(start);
        Ok(node)
    }

    fn any_statement(&mut self, cursor: Cursor<'a>) -> Result<Node, Error> {
        let (span, parts) = (self.layout().span(cursor.extent()), cursor.children());
        let after_head = self.layout().partner(span.start + 1) + 1;
        let mut children = Vec::new();
        let kind = match (cursor.kind(), &parts[..]) {
            _ if cursor.is_expression() => {
                children.push(self.expression(cursor)?);
                Kind::Evaluate
            }
            (CXCursor_CompoundStmt, _) => {
                for &part in &parts {
                    let start = children.last().map_or(span.start + 1, |it: &Node| it.span.end);
                    children.push(self.statement_from(part, start)?);
                }
                Kind::Block
            }
            (CXCursor_DeclStmt, _) => {
                for &part in parts.iter().filter(|it| it.kind() == CXCursor_VarDecl) {
                    children.push(self.declare(part)?);
                }
                Kind::Declarations
            }
            (CXCursor_IfStmt | CXCursor_WhileStmt | CXCursor_SwitchStmt, &[test, body, ..]) => {
                children = vec![self.expression(test)?, self.statement_from(body, after_head)?];
                if let Some(&otherwise) = parts.get(2) {
                    let word =
                        (children[1].span.end..span.end).find(|&it| &*self.text(it) == "else");
                    children.push(self.statement_from(otherwise, word.unwrap_or(span.end) + 1)?);
                }
                match cursor.kind() {
                    CXCursor_IfStmt => Kind::If,
                    CXCursor_WhileStmt => Kind::While,
                    _ => Kind::Switch,
                }
            }
            (CXCursor_DoStmt, &[body, test]) => {
                children = vec![self.statement_from(body, span.start + 1)?, self.expression(test)?];
                Kind::Do
            }
            (CXCursor_ForStmt, [head @ .., body]) => {
                let has = self.for_parts(span.start + 1);
                for (at, &part) in head.iter().enumerate() {
                    let is_start = at == 0 && has[0];
                    children.push(if is_start {
                        self.statement(part)
                    } else {
                        self.expression(part)
                    }?);
                }
                children.push(self.statement_from(*body, after_head)?);
                Kind::For(has)
            }
            (
                CXCursor_CaseStmt | CXCursor_DefaultStmt | CXCursor_LabelStmt,
                [values @ .., body],
            ) => {
                let value = values.last().map(|it| self.layout().span(it.extent()).end);
                let colon =
                    (value.unwrap_or(span.start)..span.end).find(|&it| &*self.text(it) == ":");
                children.push(self.statement_from(*body, colon.unwrap_or(span.end) + 1)?);
                match cursor.kind() {
                    CXCursor_LabelStmt => Kind::Label(self.text(span.start)),
                    _ => Kind::Case,
                }
            }
            (CXCursor_ReturnStmt, _) => {
                children.extend(parts.first().map(|&it| self.expression(it)).transpose()?);
                Kind::Return
            }
            (CXCursor_AsmStmt, _) => {
                for &part in parts.iter().filter(|it| it.is_expression()) {
                    children.push(self.expression(part)?);
                }
                Kind::Assembly
            }
            (CXCursor_GotoStmt, _) => Kind::Goto(self.text(span.start + 1)),
            (CXCursor_BreakStmt, _) => Kind::Break,
            (CXCursor_ContinueStmt, _) => Kind::Continue,
            (CXCursor_NullStmt, _) => Kind::Empty,
            // A statement with an attribute.
            (CXCursor_UnexposedStmt, [.., inner])
                if inner.is_statement() || inner.is_expression() =>
            {
                return self.statement(*inner);
            }
            _ => return Err(self.unsupported(cursor, "this kind of statement is not known")),
        };
        let mut node = self.node(kind, span, children);
        if node.is_jump() || matches!(node.kind, Kind::Evaluate | Kind::Do | Kind::Assembly) {
            node.span.end += usize::from(&*self.text(node.span.end) == ";");
        }
        Ok(node)
    }

    fn for_parts(&self, open: usize) -> [bool; 3] {
        let (mut has, mut part, mut at) = ([false; 3], 0, open + 1);
        while at < self.layout().partner(open) {
            match &*self.text(at) {
                ";" => part += 1,
                _ => has[part.min(2)] = true,
            }
            at = self.layout().partner(at).max(at) + 1;
        }
        has
    }

    fn declare(&mut self, cursor: Cursor<'a>) -> Result<Node, Error> {
        let id = self.variable(cursor);
        let variable = &self.program.variables[id];
        let (ty, at) = (variable.ty.clone(), self.layout().token(cursor.offset()));
        let is_kernels = ty.space == Space::Local
            || ty.space == Space::Constant
                && &*self.text(self.layout().span(cursor.extent()).start) != "static";
        if is_kernels && !self.program.functions.is_empty() {
            let reason = "a kernel that is called by another cannot be instrumented if it declares local or constant variables";
            return Err(self.unsupported(cursor, reason));
        }
        let is_compilers = variable.is_static || ty.shape == super::Shape::Sampler;
        let initializer = cursor.initializer().filter(|_| !is_compilers);
        let children = Vec::from_iter(initializer.map(|it| self.expression(it)).transpose()?);
        Ok(Node { ty, ..self.node(Kind::Declare(id), at..at + 1, children) })
    }
}
