//! Works an expression out on the host.

use super::numbers::{Lane, Lanes, number_of};
use super::pointers::Pointer;
use super::value::Content;
use super::{State, Unknown, Value};
use crate::preprocess::Kind as TokenKind;
use crate::syntax::{Kind, Node, Program, Shape, Type};
use ndscope_model::capsule::{Scalar, Type as Number};
use std::sync::Arc;

/// The stack that one node may take, with what the state does for it, and what is added if there
/// is less.
const STACK_BYTES: (usize, usize) = (256 << 10, 8 << 20);

pub struct Evaluator<'a> {
    pub program: &'a Program,
    pub state: &'a mut dyn State,
}

impl Evaluator<'_> {
    /// It reads no more than it must to find an object.
    pub fn value(&mut self, node: &Node) -> Result<Value, Unknown> {
        stacker::maybe_grow(STACK_BYTES.0, STACK_BYTES.1, || match self.computed(node)? {
            Some(lanes) => Ok(Value::held(node.ty.clone(), lanes.bytes())),
            None => self.passed_on(node),
        })
    }

    pub fn lanes(&mut self, node: &Node) -> Result<Lanes, Unknown> {
        let node = node.bare();
        stacker::maybe_grow(STACK_BYTES.0, STACK_BYTES.1, || match self.computed(node)? {
            Some(lanes) => Ok(lanes),
            None => self.passed_on(node)?.lanes(self.state)?.ok_or_else(|| self.unassigned(node)),
        })
    }

    /// Of a pointer or an array, or of a null pointer constant.
    pub fn pointer(&mut self, node: &Node) -> Result<Pointer, Unknown> {
        if node.ty.target().is_none() {
            return Ok(Pointer::Stray(self.lanes(node)?.lane(0).integer() as u64));
        }
        self.value(node)?.pointer(self.state)?.ok_or_else(|| self.unassigned(node))
    }

    pub fn truth(&mut self, node: &Node) -> Result<bool, Unknown> {
        match node.ty.shape {
            Shape::Bool | Shape::Number(_) => Ok(self.lanes(node)?.is_set(0)),
            _ => self.value(node)?.truth(self.state)?.ok_or_else(|| self.unassigned(node)),
        }
    }

    /// The numbers that are made of all of their operands. `None` for any other node.
    fn computed(&mut self, node: &Node) -> Result<Option<Lanes>, Unknown> {
        let Some(number) = number_of(&node.ty) else { return Ok(None) };
        Ok(Some(match (&node.kind, &node.children[..]) {
            (Kind::Constant(value), _) => self.constant(node, *value, number)?,
            (Kind::Variable(id), _) => match self.plain_constant(*id) {
                Some(value) => integer(number, value.into()),
                None => return Ok(None),
            },
            // `(int2)true` sets all bits, but `(int2)(true)` is a literal of ones.
            (Kind::Cast, [flag])
                if number.lanes > 1
                    && flag.ty.shape == Shape::Bool
                    && flag.span.end == node.span.end =>
            {
                integer(number, -i128::from(self.truth(flag)?))
            }
            (Kind::Unary(operator), [operand]) => self.unary(operator, operand, number)?,
            (Kind::Binary(operator), [left, right]) => {
                self.binary(operator, left, right, number)?
            }
            (Kind::Logical, [left, right]) => {
                let is_or = self.token(left.span.end) == "||";
                let holds = if self.truth(left)? == is_or { is_or } else { self.truth(right)? };
                integer(number, holds.into())
            }
            (Kind::Builtin(name), _) if !name.starts_with("vload") => {
                self.call(name, node, number)?
            }
            _ => return Ok(None),
        }))
    }

    /// Objects, pointers, and what may have bytes that are not assigned.
    fn passed_on(&mut self, node: &Node) -> Result<Value, Unknown> {
        let ty = &node.ty;
        match (&node.kind, &node.children[..]) {
            (Kind::Parentheses, [inner]) => self.value(inner),
            (Kind::Variable(id), _) => Ok(Value::variable(self.program, *id)),
            (
                Kind::Subscript | Kind::Dereference | Kind::Member { .. } | Kind::Swizzle { .. },
                _,
            ) => self.object(node),
            (Kind::AddressOf, [object]) => {
                Ok(Value::of_pointer(ty.clone(), self.address_of(object)?))
            }
            (Kind::Constant(_), _) if ty.is_pointer() && self.token(node.span.start) == "NULL" => {
                Ok(Value::of_pointer(ty.clone(), Pointer::NULL))
            }
            (Kind::Binary(operator), [left, right]) if ty.is_pointer() => {
                let (base, index) =
                    if left.ty.target().is_some() { (left, right) } else { (right, left) };
                let sign = if &**operator == "-" { -1 } else { 1 };
                Ok(Value::of_pointer(ty.clone(), self.indexed(base, index, sign)?))
            }
            (Kind::Cast, [operand]) | (Kind::Comma, [_, operand]) => self.converted(operand, ty),
            (Kind::Conditional, [condition, .., otherwise]) => {
                let chosen = &node.children[node.children.len() - 2];
                let chosen = if self.truth(condition)? { chosen } else { otherwise };
                self.converted(chosen, ty)
            }
            (Kind::Other, [mask, chosen, otherwise]) if self.token(mask.span.end) == "?" => {
                self.selected(mask, [otherwise, chosen], ty)
            }
            (Kind::Other, [operand]) if self.token(node.span.start).starts_with("as_") => {
                Ok(Value::held(ty.clone(), self.value(operand)?.bytes(self.state)?.into_owned()))
            }
            (Kind::Literal, [list]) => self.compound(list, ty),
            (Kind::Text, _) => self.string(node),
            (Kind::Builtin(name), [offset, pointer]) if name.starts_with("vload") => {
                self.load(node, offset, pointer)
            }
            _ => Err(Unknown::NeedsLaunch),
        }
    }

    /// As by a cast. The result is no object.
    pub fn converted(&mut self, node: &Node, to: &Arc<Type>) -> Result<Value, Unknown> {
        let lanes = match (&to.shape, number_of(to)) {
            (Shape::Pointer(target), _) => {
                let pointer = match self.pointer(node)? {
                    Pointer::Stray(bits @ 1..) => Pointer::of_bits(target.space, bits, self.state),
                    pointer => pointer,
                };
                return Ok(Value::of_pointer(to.clone(), pointer));
            }
            (Shape::Record | Shape::Number(_), _) if node.ty.shape == to.shape => {
                let bytes = self.value(node)?.bytes(self.state)?.into_owned();
                return Ok(Value { ty: to.clone(), content: Content::Held(bytes, None) });
            }
            (_, None) => return Err(Unknown::NeedsLaunch),
            (Shape::Bool, Some(number)) => integer(number, self.truth(node)?.into()),
            (_, Some(number)) if node.ty.target().is_some() => {
                let bits =
                    self.pointer(node)?.bits(self.state).ok_or_else(Pointer::without_bits)?;
                integer(number, bits.into())
            }
            (_, Some(number)) => self.lanes_as(node, number)?,
        };
        Ok(Value::held(to.clone(), lanes.bytes()))
    }

    /// A scalar goes into each lane.
    pub fn lanes_as(&mut self, node: &Node, to: Number) -> Result<Lanes, Unknown> {
        let lanes = self.lanes(node)?;
        if lanes.number == to {
            return Ok(lanes);
        }
        if lanes.number.lanes > 1 {
            return Err(Unknown::NeedsLaunch);
        }
        match lanes.lane(0).converted(to.scalar) {
            Some(lane) => Ok(Lanes::new(to, |_| lane.bits)),
            None => self.calculate(&format!("({to})(a0)"), &[lanes], to),
        }
    }

    pub fn calculate(
        &mut self,
        code: &str,
        operands: &[Lanes],
        result: Number,
    ) -> Result<Lanes, Unknown> {
        let operands = Vec::from_iter(operands.iter().map(|it| {
            let mut bytes = Vec::from_iter(it.bytes().into_iter().flatten());
            bytes.resize(it.number.bytes(), 0);
            (it.number, bytes)
        }));
        let bytes = self.state.calculate(code, &operands, result)?;
        Lanes::read(result, &Vec::from_iter(bytes.into_iter().map(Some)))
            .ok_or(Unknown::NeedsLaunch)
    }

    pub fn token(&self, at: usize) -> &str {
        self.program.tokens.get(at).map_or("", |it| &it.text)
    }

    pub fn unassigned(&self, node: &Node) -> Unknown {
        let tokens = self.program.tokens.get(node.bare().span.clone()).unwrap_or_default();
        let mut source = String::new();
        for (at, token) in tokens.iter().enumerate() {
            let is_word = |at: usize| tokens[at].kind != TokenKind::Punctuation;
            if at > 0 && (is_word(at) && is_word(at - 1) || &*tokens[at - 1].text == ",") {
                source.push(' ');
            }
            source += &token.text;
        }
        Unknown::Unassigned(source)
    }
}

/// In each lane.
pub fn integer(number: Number, value: i128) -> Lanes {
    let bits = Lane::of_integer(number.scalar, value).bits;
    Lanes::new(number, |_| bits)
}

/// What a comparison gives: 1 for a scalar, and all bits set in a vector's lane.
pub fn verdicts(number: Number, holds: impl Fn(usize) -> bool) -> Lanes {
    let yes = Lane::of_integer(number.scalar, if number.lanes == 1 { 1 } else { -1 }).bits;
    Lanes::new(number, |at| if holds(at) { yes } else { 0 })
}

/// C's usual arithmetic conversions.
pub fn common(left: Scalar, right: Scalar) -> Scalar {
    let promoted = |it: Scalar| if it.is_float() || it.bytes() >= 4 { it } else { Scalar::Int };
    let rank = |it: &Scalar| (it.is_float(), it.bytes(), it.is_unsigned());
    std::cmp::max_by_key(promoted(left), promoted(right), rank)
}
