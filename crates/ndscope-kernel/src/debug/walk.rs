//! Finds a function's sites and scopes, for its outline.

use super::outline::{Join, Outline, Scoped, Site, SiteId};
use crate::expression::{Form, Spot};
use crate::preprocess::Kind as TokenKind;
use crate::syntax::{Function, FunctionId, Kind, Node, Shape, Span};

/// Whether a comma operator can stand before a variable's initialiser.
pub fn takes_comma(declare: &Node) -> bool {
    declare.children.first().is_some_and(|value| match declare.ty.shape {
        _ if value.kind == Kind::List => false,
        Shape::Pointer(_) => value.ty.is_pointer() && !matches!(value.kind, Kind::Constant(_)),
        Shape::Number(_) | Shape::Bool | Shape::Record => true,
        _ => false,
    })
}

pub fn enter(outline: &mut Outline, id: FunctionId, function: &Function) {
    let block = function.body.span.clone();
    for &parameter in &function.parameters {
        outline.scopes[parameter] = Some(Scoped { function: id, block: block.clone(), ready: 0 });
    }
    let mut walk = Walk { outline, function: id, block, statement: 0 };
    let last = walk.statement(&function.body, None, true);
    if function.result.shape == Shape::Void {
        let brace = function.body.span.end - 1;
        let spot = Spot { token: brace, form: Form::InBlock };
        let end = walk.site(brace..brace + 1, spot, last);
        outline.ends.insert(id, end);
    }
}

/// The file and the line of a site that is sure to come before the next.
type Before = Option<(u32, u32)>;

struct Walk<'a> {
    outline: &'a mut Outline,
    function: FunctionId,
    block: Span,
    statement: SiteId,
}

impl Walk<'_> {
    fn line(&self, span: &Span) -> (u32, u32) {
        let tokens = &self.outline.program.tokens[span.clone()];
        let first = tokens.iter().find(|it| it.kind != TokenKind::Directive);
        first.map_or((0, 0), |it| (it.origin.file, it.origin.line))
    }

    fn site(&mut self, span: Span, spot: Spot, before: Before) -> SiteId {
        let (line, id) = (self.line(&span), self.outline.sites.len());
        let (function, is_leading) = (self.function, before != Some(line));
        let site = Site { function, is_leading, statement: id, callee: None, span, spot, line };
        self.outline.sites.push(site);
        id
    }

    /// Makes a step before `carrier`, which is shown as `span`.
    fn step(
        &mut self,
        carrier: &Node,
        join: Join,
        span: Span,
        form: Form,
        before: Before,
    ) -> Before {
        let token = if form == Form::Operand { carrier.span.start } else { span.start };
        self.statement = self.site(span, Spot { token, form }, before);
        self.outline.before.insert(carrier.id, (self.statement, join));
        Some(self.outline.sites[self.statement].line)
    }

    /// The step before an expression that a statement evaluates.
    fn operand(&mut self, node: &Node, span: Span, form: Form, before: Before) -> Before {
        let line = self.step(node, Join::Comma, span, form, before);
        self.expression(node);
        line
    }

    fn expression(&mut self, node: &Node) {
        let statement = self.statement;
        if node.kind == Kind::Statements {
            let before = Some(self.outline.sites[statement].line);
            self.statement(&node.children[0], before, true);
            self.statement = statement;
            return;
        }
        node.children.iter().for_each(|it| self.expression(it));
        if let Kind::Call(callee) = node.kind {
            let id = self.site(node.span.clone(), self.outline.sites[statement].spot, None);
            let site = &mut self.outline.sites[id];
            (site.is_leading, site.statement, site.callee) = (false, statement, Some(callee));
            self.outline.returns.insert(node.id, id);
        }
    }

    fn declare(&mut self, declarations: &Node) {
        for node in &declarations.children {
            if let Kind::Declare(id) = node.kind {
                let (function, block, ready) = (self.function, self.block.clone(), node.span.end);
                self.outline.scopes[id] = Some(Scoped { function, block, ready });
            }
            // A list of constants may be very long.
            if node.any(&|it| matches!(it.kind, Kind::Call(_) | Kind::Statements)) {
                self.expression(node);
            }
        }
    }

    /// Gives what is sure to have come before the statement after it.
    fn statement(&mut self, node: &Node, before: Before, is_in_block: bool) -> Before {
        let span = node.span.clone();
        match (&node.kind, &node.children[..]) {
            (Kind::Empty, _) => before,
            (Kind::Block, statements) => {
                let outer = std::mem::replace(&mut self.block, span);
                let last =
                    statements.iter().fold(before, |it, node| self.statement(node, it, true));
                self.block = outer;
                last
            }
            (Kind::Case | Kind::Label(_), [inner]) => self.statement(inner, None, is_in_block),
            (Kind::Declarations, variables) => {
                let line = match variables.iter().any(|it| !it.children.is_empty()) {
                    true => self.step(node, Join::Semicolon, span, Form::InBlock, before),
                    false => before,
                };
                self.declare(node);
                line
            }
            (Kind::If | Kind::Switch, [condition, arms @ ..]) => {
                let head = span.start..condition.span.end;
                let line = self.operand(condition, head, Form::Statement, before);
                arms.iter().for_each(|it| _ = self.statement(it, line, false));
                line
            }
            (Kind::While, [condition, body]) => {
                let line =
                    self.operand(condition, span.start..condition.span.end, Form::Operand, None);
                self.statement(body, line, false);
                line
            }
            // As a macro's brackets, it is no loop.
            (Kind::Do, [body, condition])
                if condition.kind == Kind::Constant(Some(0))
                    && self.line(&condition.span) == self.line(&span) =>
            {
                self.statement(body, before, false)
            }
            (Kind::Do, [body, condition]) => {
                let last = self.statement(body, None, false);
                self.operand(condition, condition.span.clone(), Form::Operand, last)
            }
            (Kind::For(_), _) => {
                let outer = std::mem::replace(&mut self.block, span);
                let line = self.for_loop(node, before);
                self.block = outer;
                line
            }
            (_, operands) => {
                let join = if is_in_block { Join::Semicolon } else { Join::Braces };
                let line = self.step(node, join, span, Form::Statement, before);
                operands.iter().for_each(|it| self.expression(it));
                line
            }
        }
    }

    fn for_loop(&mut self, node: &Node, before: Before) -> Before {
        let (parts, body, mut entered) = (node.loop_parts(), node.body(), None);
        if let Some(start) = parts.start {
            let head = node.span.start..start.span.end;
            match (&start.kind, start.children.iter().find(|it| !it.children.is_empty())) {
                (Kind::Evaluate, _) => {
                    entered = self.operand(&start.children[0], head, Form::Statement, before);
                }
                (_, Some(first)) if takes_comma(first) => {
                    entered =
                        self.step(&first.children[0], Join::Comma, head, Form::Statement, before);
                }
                (_, Some(_)) => {
                    entered = self.step(node, Join::Braces, head, Form::Statement, before)
                }
                _ => {}
            }
            if start.kind == Kind::Declarations {
                self.declare(start);
            }
        }
        // A breakpoint hits once a turn: at the body if that is on this line, else at the step if
        // there is one, and else at the condition.
        let first = self.outline.sites.len();
        let step_line = parts.step.map(|it| self.line(&it.span));
        let tested = node.condition().and_then(|it| {
            self.operand(
                it,
                it.span.clone(),
                Form::Operand,
                entered.filter(|_| step_line.is_some()),
            )
        });
        let is_tested_each_turn = tested.is_some() && self.outline.sites[first].is_leading;
        let in_body = self.outline.sites.len();
        self.statement(body, tested.filter(|_| is_tested_each_turn), false);
        let body_line = self.outline.sites.get(in_body).map(|it| it.line);
        match parts.step {
            Some(step) => {
                let counted = tested.filter(|it| is_tested_each_turn && Some(*it) == step_line);
                self.operand(step, step.span.clone(), Form::Operand, counted.or(body_line));
            }
            None if self.outline.sites.len() == first => {
                let spot = Spot { token: body.span.start, form: Form::Statement };
                let site = self.site(node.span.start..body.span.start, spot, None);
                self.outline.turns.insert(body.id, site);
            }
            None => {}
        }
        entered.or(tested)
    }
}
