//! Numbers, strings and vectors that are written out.

use super::evaluator::{Evaluator, integer};
use super::numbers::{Lane, Lanes, scalar};
use super::{Unknown, Value};
use crate::preprocess::Kind as TokenKind;
use crate::rewrite;
use crate::syntax::{Kind, Node, Type, VariableId};
use ndscope_model::capsule::{Scalar, Type as Number};
use std::sync::Arc;

/// How the macros start for which libclang or its header may have another value than the device.
const DEVICES_OWN: [&str; 4] = ["CLK_", "FP_ILOGB", "__", "cl_"];

impl Evaluator<'_> {
    /// `value` is what libclang has made of it.
    pub fn constant(
        &mut self,
        node: &Node,
        value: Option<i64>,
        number: Number,
    ) -> Result<Lanes, Unknown> {
        let program = self.program;
        let tokens = program.tokens.get(node.span.clone()).unwrap_or_default();
        match (value, tokens) {
            (_, [only]) if DEVICES_OWN.iter().any(|it| only.text.starts_with(it)) => {
                Err(Unknown::NeedsLaunch)
            }
            (Some(value), _) => Ok(integer(number, value.into())),
            (None, [only]) if only.kind == TokenKind::Number && number.scalar.is_float() => {
                match float(&only.text, number.scalar) {
                    Some(lane) => Ok(Lanes::new(number, |_| lane.bits)),
                    None => self.calculate(&only.text, &[], number),
                }
            }
            // libclang's header only has stand-ins for such as `M_PI`.
            (None, [only]) => self.calculate(&only.text, &[], number),
            (None, _) => Err(Unknown::NeedsLaunch),
        }
    }

    /// The value of an integer at program scope, if no name went into it.
    pub fn plain_constant(&self, id: VariableId) -> Option<i64> {
        let variable = &self.program.variables[id];
        let value = variable.value.filter(|_| variable.is_static)?;
        let after = self.program.tokens.get(variable.token + 1..)?.iter();
        let mut initializer = after.take_while(|it| &*it.text != ";");
        initializer.all(|it| it.kind != TokenKind::Word).then_some(value)
    }

    pub fn string(&self, node: &Node) -> Result<Value, Unknown> {
        let bytes = rewrite::literal(self.program, node).ok_or(Unknown::NeedsLaunch)?;
        Ok(Value::held(node.ty.clone(), bytes.into_iter().chain([0]).map(Some).collect()))
    }

    /// Such as `(float4)(v.xy, 0, 1)`.
    pub fn compound(&mut self, list: &Node, ty: &Arc<Type>) -> Result<Value, Unknown> {
        let number = ty.number().filter(|_| list.kind == Kind::List).ok_or(Unknown::NeedsLaunch)?;
        let (lane, mut bytes) = (Arc::new(Type::of_number(scalar(number.scalar))), Vec::new());
        for part in &list.children {
            let value =
                if part.ty.lanes() > 1 { self.value(part) } else { self.converted(part, &lane) };
            bytes.extend_from_slice(&value?.bytes(self.state)?);
        }
        // `{}` is all zeros.
        bytes.resize(ty.used_bytes() as usize, Some(0));
        Ok(Value::held(ty.clone(), bytes))
    }
}

/// `None` if it is not sure to be read exactly.
fn float(text: &str, scalar: Scalar) -> Option<Lane> {
    let text = text.trim_end_matches(['f', 'F', 'h', 'H']);
    let value = match text.strip_prefix("0x").or(text.strip_prefix("0X")) {
        Some(digits) => hexadecimal(digits)?,
        None if scalar == Scalar::Float => text.parse::<f32>().ok()?.into(),
        None => text.parse().ok()?,
    };
    Some(Lane::of_float(scalar, value))
}

fn hexadecimal(text: &str) -> Option<f64> {
    let (digits, exponent) = text.split_once(['p', 'P'])?;
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let mantissa = u64::from_str_radix(&[whole, fraction].concat(), 16).ok()?;
    let exponent = exponent.parse::<i64>().ok()?.checked_sub(4 * fraction.len() as i64)?;
    let is_exact = mantissa < 1 << 53 && (-1022..=1023).contains(&exponent);
    is_exact.then(|| mantissa as f64 * f64::from_bits(((exponent + 1023) as u64) << 52))
}
