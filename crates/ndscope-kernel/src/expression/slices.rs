//! gdb's `A@N`.

use super::asking::wrong;
use super::evaluator::Evaluator;
use super::numbers::number_of;
use super::{Refusal, Unknown, Value};
use crate::preprocess::Token;
use crate::syntax::{Kind, Node, Root, Span, Type};
use ndscope_model::text::counted;

fn depths(tokens: &[Token]) -> Vec<i32> {
    let mut depth = 0;
    Vec::from_iter(tokens.iter().map(|it| {
        let outside = depth;
        depth += i32::from(matches!(&*it.text, "(" | "[" | "{"));
        depth -= i32::from(matches!(&*it.text, ")" | "]" | "}"));
        depth.min(outside)
    }))
}

/// `A` and `N`, or else the whole.
pub fn split(tokens: &[Token]) -> Result<(&[Token], Option<&[Token]>), Refusal> {
    let parts = Vec::from_iter(tokens.split(|it| &*it.text == "@"));
    match parts[..] {
        [whole] => Ok((whole, None)),
        [first @ [_, ..], count @ [_, ..]] if depths(tokens)[first.len()] == 0 => {
            Ok((first, Some(count)))
        }
        _ => Err(wrong("`@` goes once between the first element and a count, as in `a[0]@8`")),
    }
}

/// Finds `(A@N)` before a subscript, which is what leads to a part of a slice, and `A` within it.
pub fn subscripted(tokens: &[Token]) -> Option<(Span, Span)> {
    let (at, depths) = (tokens.iter().position(|it| &*it.text == "@")?, depths(tokens));
    let is_outside = |it: &usize| depths[*it] < depths[at];
    let (open, close) = ((0..at).rfind(is_outside)?, (at..tokens.len()).find(is_outside)?);
    let is_subscripted = &*tokens[open].text == "(" && &*tokens.get(close + 1)?.text == "[";
    is_subscripted.then_some((open..close + 1, open + 1..at))
}

pub fn check(first: &Node, count: &Node) -> Result<(), Refusal> {
    if number_of(&count.ty).is_none_or(|it| it.lanes > 1 || it.scalar.is_float()) {
        return Err(wrong("the count after `@` must be an integer"));
    }
    let is_lanes = matches!(&first.bare().kind, Kind::Swizzle { lanes, .. } if lanes.len() > 1);
    if is_lanes || matches!(first.root(), Root::Temporary(_)) || first.ty.bytes == 0 {
        return Err(wrong("`@` must follow an element in memory, or a pointer to one"));
    }
    Ok(())
}

impl Evaluator<'_> {
    pub fn slice(&mut self, first: &Node, count: &Node) -> Result<Value, Unknown> {
        let (element, count) = (&first.ty, self.lanes(count)?.lane(0).integer());
        let start = self.address_of(first)?.address(self.program.space(first), self.state)?;
        let extent = Some(self.state.extent(start.object)).filter(|it| it.contains(&start.offset));
        let room = extent.map_or(0, |it| it.end.abs_diff(start.offset)) / element.bytes.max(1);
        match u64::try_from(count) {
            Ok(count @ 1..) if count <= room => {
                Ok(Value::at(Type::array_of(element, count).into(), start))
            }
            _ if count < 1 => Err(Unknown::Undefined(format!("the count after `@` is {count}"))),
            _ => Err(Unknown::Undefined(format!(
                "the slice reaches outside its object, which has {} from there on",
                counted(room, "element")
            ))),
        }
    }
}
