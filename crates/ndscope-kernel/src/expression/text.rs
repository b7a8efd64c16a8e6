//! Puts a value on one line, much as gdb does.

use super::numbers::{Lane, Lanes, number_of, scalar};
use super::numerals::numeral;
use super::value::Content;
use super::{Format, State, Unknown, Value};
use crate::syntax::{Program, Shape, Type};
use ndscope_model::capsule::{Scalar, Type as Number};
use std::sync::Arc;

const UNASSIGNED: &str = "<not yet assigned>";
/// In all arrays together. A run counts as [`SHORTEST_RUN`].
const MOST_ELEMENTS: u64 = 200;
const SHORTEST_RUN: u64 = 10;
/// Of an array, no more is searched for runs.
const MOST_BYTES: u64 = 256 << 10;
/// Nested structs can have very many members and few bytes.
const LONGEST_TEXT: usize = 64 << 10;

impl Value {
    pub fn text(
        &self,
        program: &Program,
        state: &mut dyn State,
        format: Format,
    ) -> Result<String, Unknown> {
        let mut writer = Writer { program, state, format, text: String::new(), elements: 0 };
        writer.value(self)?;
        Ok(writer.text)
    }
}

struct Writer<'a> {
    program: &'a Program,
    state: &'a mut dyn State,
    format: Format,
    text: String,
    elements: u64,
}

impl Writer<'_> {
    fn value(&mut self, value: &Value) -> Result<(), Unknown> {
        let is_sealed = value.ty.shape == Shape::Opaque && atomic(&value.ty).is_none();
        if matches!(value.content, Content::At(_)) && value.ty.bytes <= MOST_BYTES && !is_sealed {
            let fetched = value.fetched(self.state)?;
            return self.value(&fetched);
        }
        let bytes = if let Content::Held(bytes, _) = &value.content { &bytes[..] } else { &[] };
        match &value.ty.shape {
            Shape::Void | Shape::Image(_) | Shape::Sampler => self.by_type(&value.ty),
            Shape::Opaque => self.opaque(&value.ty, bytes),
            _ if !bytes.is_empty() && bytes.iter().all(Option::is_none) => self.text += UNASSIGNED,
            Shape::Bool | Shape::Number(_) => self.text += &numbers(&value.ty, bytes, self.format),
            Shape::Pointer(target) => self.pointer(value, target)?,
            Shape::Array(element, Some(length)) => self.array(value, element, *length)?,
            Shape::Array(_, None) => self.text += "{…}",
            Shape::Record => self.record(value)?,
        }
        Ok(())
    }

    fn by_type(&mut self, ty: &Type) {
        self.text.extend(["<", &ty.name, ">"]);
    }

    fn opaque(&mut self, ty: &Type, bytes: &[Option<u8>]) {
        match atomic(ty) {
            Some(number) => self.text += &numbers(&Type::of_number(number), bytes, self.format),
            None => self.by_type(ty),
        }
    }

    fn pointer(&mut self, value: &Value, target: &Type) -> Result<(), Unknown> {
        let Some(pointer) = value.pointer(self.state)? else {
            self.text += UNASSIGNED;
            return Ok(());
        };
        self.text += &match pointer.bits(self.state).filter(|_| self.format != Format::Natural) {
            Some(bits) => numeral(Lane { scalar: Scalar::Ulong, bits }, self.format),
            None => pointer.text(target, self.program),
        };
        Ok(())
    }

    fn record(&mut self, value: &Value) -> Result<(), Unknown> {
        self.text.push('{');
        for (at, member) in value.ty.members().iter().enumerate() {
            if self.text.len() > LONGEST_TEXT {
                self.text.push('…');
                break;
            }
            self.text += if at == 0 { "" } else { ", " };
            if !member.name.is_empty() {
                self.text.extend([&member.name, " = "]);
            }
            self.value(&value.part(member.offset, member.ty.clone()))?;
        }
        self.text.push('}');
        Ok(())
    }

    fn array(&mut self, value: &Value, element: &Arc<Type>, length: u64) -> Result<(), Unknown> {
        let size = element.bytes;
        let known = length.min((MOST_BYTES / size.max(1)).max(1));
        let start;
        let value = if matches!(value.content, Content::At(_)) && size <= MOST_BYTES {
            start = value.part(0, Type::array_of(element, known).into()).fetched(self.state)?;
            &start
        } else {
            value
        };
        let bytes = |at: u64| match &value.content {
            Content::Held(bytes, _) => {
                bytes.get((at * size) as usize..)?.get(..element.used_bytes() as usize)
            }
            _ => None,
        };
        self.text.push('{');
        let mut at = 0;
        while at < known && self.elements < MOST_ELEMENTS && self.text.len() <= LONGEST_TEXT {
            self.text += if at == 0 { "" } else { ", " };
            let before = self.elements;
            self.value(&value.part(at * size, element.clone()))?;
            self.elements = self.elements.max(before + 1);
            let run = 1 + (at + 1..known).take_while(|&it| bytes(it) == bytes(at)).count() as u64;
            if run >= SHORTEST_RUN {
                self.text += &format!(" <repeats {run} times>");
                self.elements += SHORTEST_RUN - 1;
                at += run;
            } else {
                at += 1;
            }
        }
        self.text += if at < length { "…}" } else { "}" };
        Ok(())
    }
}

/// Of a scalar or a vector.
pub fn numbers(ty: &Type, bytes: &[Option<u8>], format: Format) -> String {
    let Some(number) = number_of(ty).or(ty.number()) else { return String::new() };
    let spelt = |bytes| {
        let Some(lane) = Lanes::read(scalar(number.scalar), bytes) else {
            return UNASSIGNED.into();
        };
        let (lane, is_natural) = (lane.lane(0), format == Format::Natural);
        match ty.enumerators().iter().find(|it| it.1 as u32 == lane.bits as u32) {
            Some((name, _)) if is_natural => name.clone(),
            _ if is_natural && ty.shape == Shape::Bool => lane.is_set().to_string(),
            _ => numeral(lane, format),
        }
    };
    let lanes = Vec::from_iter(bytes.chunks(number.scalar.bytes()).map(spelt)).join(", ");
    if number.lanes == 1 { lanes } else { format!("({lanes})") }
}

/// The number that an atomic type holds.
fn atomic(ty: &Type) -> Option<Number> {
    Number::parse(ty.name.strip_prefix("atomic_")?)
}
