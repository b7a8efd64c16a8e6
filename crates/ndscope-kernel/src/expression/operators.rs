//! OpenCL C's operators on numbers, and those that make numbers of pointers.

use super::evaluator::{Evaluator, common, integer, verdicts};
use super::numbers::{Lane, Lanes, number_of, scalar, width};
use super::objects::stride;
use super::{Unknown, Value};
use crate::syntax::{Node, Type};
use ndscope_model::capsule::Type as Number;
use std::cmp::Ordering;
use std::sync::Arc;

impl Evaluator<'_> {
    pub fn unary(
        &mut self,
        operator: &str,
        operand: &Node,
        result: Number,
    ) -> Result<Lanes, Unknown> {
        if operator == "!" && result.lanes == 1 {
            return Ok(integer(result, (!self.truth(operand)?).into()));
        }
        let lanes =
            if operator == "!" { self.lanes(operand) } else { self.lanes_as(operand, result) }?;
        let each = |change: fn(i128) -> i128| {
            Lanes::new(result, |at| {
                Lane::of_integer(result.scalar, change(lanes.lane(at).integer())).bits
            })
        };
        Ok(match operator {
            "!" => verdicts(result, |at| !lanes.is_set(at)),
            "+" => lanes,
            "-" if result.scalar.is_float() => {
                Lanes::new(result, |at| lanes.lane(at).bits ^ 1 << (width(result.scalar) - 1))
            }
            "-" => each(|it| -it),
            "~" => each(|it| !it),
            _ => return Err(Unknown::NeedsLaunch),
        })
    }

    pub fn binary(
        &mut self,
        operator: &str,
        left: &Node,
        right: &Node,
        result: Number,
    ) -> Result<Lanes, Unknown> {
        let (Some(first), Some(second)) = (number_of(&left.ty), number_of(&right.ty)) else {
            return self.on_pointers(operator, left, right, result);
        };
        let is_test = matches!(operator, "==" | "!=" | "<" | "<=" | ">" | ">=" | "&&" | "||");
        let operands = match () {
            _ if !is_test => result,
            _ if first.lanes > 1 => first,
            _ if second.lanes > 1 => second,
            _ => scalar(common(first.scalar, second.scalar)),
        };
        let left = self.lanes_as(left, operands)?;
        let is_shift = matches!(operator, "<<" | ">>");
        let right = if is_shift { self.lanes(right) } else { self.lanes_as(right, operands) }?;
        if is_test {
            return Ok(verdicts(result, |at| test(operator, left.lane(at), right.lane(at))));
        }
        Lanes::try_new(result, |at| Ok(arithmetic(operator, left.lane(at), right.lane(at))?.bits))
    }

    fn on_pointers(
        &mut self,
        operator: &str,
        left: &Node,
        right: &Node,
        result: Number,
    ) -> Result<Lanes, Unknown> {
        if left.ty.target().or(right.ty.target()).is_none() {
            return Err(Unknown::NeedsLaunch);
        }
        let (first, second) = (self.pointer(left)?, self.pointer(right)?);
        let value = match (first.distance(second, self.state), operator) {
            (Some(bytes), "-") => bytes / stride(&left.ty),
            (Some(bytes), _) => compare(operator, Some(bytes.cmp(&0))).into(),
            (None, "==" | "!=") => compare(operator, None).into(),
            (None, _) => {
                return Err(Unknown::Undefined("the pointers are into different objects".into()));
            }
        };
        Ok(integer(result, value.into()))
    }

    /// `?:` on vectors, which goes by the top bit of each lane. `arms` has the one for 0 first.
    pub fn selected(
        &mut self,
        mask: &Node,
        arms: [&Node; 2],
        ty: &Arc<Type>,
    ) -> Result<Value, Unknown> {
        let number = ty.number().ok_or(Unknown::NeedsLaunch)?;
        let mask = self.lanes(mask)?;
        let arms = [self.lanes_as(arms[0], number)?, self.lanes_as(arms[1], number)?];
        let lanes =
            Lanes::new(number, |at| arms[usize::from(mask.lane(at).signed() < 0)].lane(at).bits);
        Ok(Value::held(ty.clone(), lanes.bytes()))
    }
}

/// Both have the same type.
pub fn test(operator: &str, left: Lane, right: Lane) -> bool {
    match operator {
        "&&" => left.is_set() && right.is_set(),
        "||" => left.is_set() || right.is_set(),
        _ if left.scalar.is_float() => compare(operator, left.float().partial_cmp(&right.float())),
        _ => compare(operator, Some(left.integer().cmp(&right.integer()))),
    }
}

fn compare(operator: &str, order: Option<Ordering>) -> bool {
    order.map_or(
        operator == "!=",
        match operator {
            "==" => Ordering::is_eq,
            "!=" => Ordering::is_ne,
            "<" => Ordering::is_lt,
            "<=" => Ordering::is_le,
            ">" => Ordering::is_gt,
            _ => Ordering::is_ge,
        },
    )
}

/// The result has the type of `left`.
fn arithmetic(operator: &str, left: Lane, right: Lane) -> Result<Lane, Unknown> {
    let scalar = left.scalar;
    if scalar.is_float() {
        // A double has over twice the digits of the others, so rounding twice does no harm.
        let (left, right) = (left.float(), right.float());
        let result = match operator {
            "+" => left + right,
            "-" => left - right,
            "*" => left * right,
            "/" => left / right,
            _ => return Err(Unknown::NeedsLaunch),
        };
        return Ok(Lane::of_float(scalar, result));
    }
    let places = right.bits as u32 & (width(scalar) - 1);
    let (left, right) = (left.integer(), right.integer());
    let undefined = |what: &str| Err(Unknown::Undefined(what.into()));
    let result = match operator {
        "+" => left + right,
        "-" => left - right,
        "*" => left.wrapping_mul(right),
        "/" | "%" if right == 0 => return undefined("it divides by zero"),
        "/" | "%" if right == -1 && Lane::of_integer(scalar, -left).integer() != -left => {
            return undefined(&format!("it divides the lowest `{}` by -1", scalar.name()));
        }
        "/" => left / right,
        "%" => left % right,
        "&" => left & right,
        "|" => left | right,
        "^" => left ^ right,
        "<<" => left << places,
        ">>" => left >> places,
        _ => return Err(Unknown::NeedsLaunch),
    };
    Ok(Lane::of_integer(scalar, result))
}
