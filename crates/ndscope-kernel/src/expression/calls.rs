//! Built-in functions. The host works out those whose result is the same on every device.

use super::evaluator::{Evaluator, integer, verdicts};
use super::numbers::{Lane, Lanes, number_of, scalar, width};
use super::operators::test;
use super::{Ids, Unknown, Value};
use crate::syntax::{Builtin, Node, Type};
use ndscope_model::capsule::{Scalar, Type as Number};

impl Evaluator<'_> {
    pub fn call(&mut self, name: &str, call: &Node, result: Number) -> Result<Lanes, Unknown> {
        let arguments = &call.children[..];
        if name.starts_with("get_") {
            let axis = match arguments {
                [axis] if axis.ty.target().is_none() => {
                    self.lanes_as(axis, scalar(Scalar::Uint))?.lane(0).bits
                }
                _ => 0,
            };
            let id = id(name, axis as usize, &self.state.ids()).ok_or(Unknown::NeedsLaunch)?;
            return Ok(integer(result, id.into()));
        }
        let is_number = |it: &Node| number_of(&it.ty).is_some();
        if arguments.is_empty() || name.starts_with("__") || !arguments.iter().all(is_number) {
            return Err(Unknown::NeedsLaunch);
        }
        let operands = arguments.iter().map(|it| self.operand(it));
        let operands = operands.collect::<Result<Vec<_>, _>>()?;
        if let Some(lanes) = exact(name, &operands, result) {
            return Ok(lanes);
        }
        let names = Vec::from_iter((0..operands.len()).map(|at| format!("a{at}")));
        self.calculate(&format!("{name}({})", names.join(", ")), &operands, result)
    }

    /// With a type for which the device's compiler picks the same overload.
    fn operand(&mut self, argument: &Node) -> Result<Lanes, Unknown> {
        match argument.ty.number() {
            Some(_) => self.lanes(argument),
            None => self.lanes_as(argument, scalar(Scalar::Int)),
        }
    }

    /// `vload4`, `vload_half` and their kin.
    pub fn load(&mut self, call: &Node, offset: &Node, from: &Node) -> Result<Value, Unknown> {
        let (Some((name, Builtin::Memory(access))), Some(number)) =
            (call.builtin(), call.ty.number())
        else {
            return Err(Unknown::NeedsLaunch);
        };
        let steps = self.lanes_as(offset, scalar(Scalar::Ulong))?.lane(0).bits;
        let step = access.steps.map_or(0, |it| it.1);
        let space = from.ty.target().map(|it| it.space).unwrap_or_default();
        let start = self
            .pointer(from)?
            .moved(steps.wrapping_mul(step) as i64)
            .address(space, self.state)?;
        let stored =
            if name.contains("_half") { Number { scalar: Scalar::Half, ..number } } else { number };
        let value = Value::at(Type::of_number(stored).into(), start);
        if stored == number {
            return Ok(Value::held(call.ty.clone(), value.bytes(self.state)?.into_owned()));
        }
        let halves = value.lanes(self.state)?.ok_or_else(|| self.unassigned(call))?;
        let lanes =
            Lanes::new(number, |at| Lane::of_float(number.scalar, halves.lane(at).float()).bits);
        Ok(Value::held(call.ty.clone(), lanes.bytes()))
    }
}

fn id(name: &str, axis: usize, ids: &Ids) -> Option<u64> {
    let along = |values: [u64; 3], beyond| {
        values.get(axis).copied().filter(|_| axis < ids.dimensions as usize).unwrap_or(beyond)
    };
    let linear = |id: [u64; 3], size: [u64; 3]| {
        (0..3).rfold(0_u64, |all, at| all.wrapping_mul(size[at]).wrapping_add(id[at]))
    };
    Some(match name {
        "get_work_dim" => ids.dimensions.into(),
        "get_global_id" => along(ids.global, 0),
        "get_local_id" => along(ids.local, 0),
        "get_group_id" => along(ids.group, 0),
        "get_global_offset" => along(ids.offset, 0),
        "get_global_size" => along(ids.global_size, 1),
        "get_local_size" => along(ids.local_size, 1),
        "get_num_groups" => along(ids.groups, 1),
        "get_local_linear_id" => linear(ids.local, ids.local_size),
        "get_global_linear_id" => {
            linear([0, 1, 2].map(|at| ids.global[at].wrapping_sub(ids.offset[at])), ids.global_size)
        }
        _ => return None,
    })
}

fn exact(name: &str, operands: &[Lanes], result: Number) -> Option<Lanes> {
    match operands {
        [only] if only.number.scalar.is_float() => of_float(name, only, result),
        [only] => of_integer(name, only, result),
        [first, second] if matches!(name, "min" | "max" | "fmin" | "fmax") => {
            let operator = if name.ends_with("min") { "<" } else { ">" };
            Lanes::try_new(result, |at| {
                extreme(operator, [first.lane(at), second.lane(at)], result.scalar).ok_or(())
            })
            .ok()
        }
        _ => None,
    }
}

fn of_float(name: &str, operand: &Lanes, result: Number) -> Option<Lanes> {
    let sign = 1 << (width(operand.number.scalar) - 1);
    let holds = |test: fn(f64) -> bool| verdicts(result, |at| test(operand.lane(at).float()));
    let each = |change: fn(f64) -> f64| {
        Lanes::new(result, |at| {
            Lane::of_float(result.scalar, change(operand.lane(at).float())).bits
        })
    };
    Some(match name {
        "isnan" => holds(f64::is_nan),
        "isinf" => holds(f64::is_infinite),
        "isfinite" => holds(f64::is_finite),
        "signbit" => verdicts(result, |at| operand.lane(at).bits & sign != 0),
        "fabs" => Lanes::new(result, |at| operand.lane(at).bits & !sign),
        "floor" => each(f64::floor),
        "ceil" => each(f64::ceil),
        "trunc" => each(f64::trunc),
        "round" => each(f64::round),
        "rint" => each(f64::round_ties_even),
        _ => return None,
    })
}

fn of_integer(name: &str, operand: &Lanes, result: Number) -> Option<Lanes> {
    let each = |change: fn(Lane) -> i128| {
        Lanes::new(result, |at| Lane::of_integer(result.scalar, change(operand.lane(at))).bits)
    };
    let is_signed = !operand.number.scalar.is_unsigned();
    Some(match name {
        "any" if is_signed => integer(result, operand.each().any(|it| it.signed() < 0).into()),
        "all" if is_signed => integer(result, operand.each().all(|it| it.signed() < 0).into()),
        "abs" => each(|it| it.integer().abs()),
        "popcount" => each(|it| it.bits.count_ones().into()),
        "clz" => each(|it| (it.bits.leading_zeros() + width(it.scalar) - 64).into()),
        _ => return None,
    })
}

/// `None` where devices differ: for a NaN, and for zeros of both signs.
fn extreme(operator: &str, both: [Lane; 2], scalar: Scalar) -> Option<u64> {
    let (first, second) = (both[0].converted(scalar)?, both[1].converted(scalar)?);
    if first.bits == second.bits || test(operator, first, second) {
        return Some(first.bits);
    }
    test(operator, second, first).then_some(second.bits)
}
