//! Writes the text of one call.

use super::specifier::{Amount, Flags, Piece, Specifier, pieces, until_zero};
use super::{ArgumentType, Class, Value, float};
use half::f16;

/// Of a width or a precision. A double has up to 1,074 places.
const MOST_DIGITS: usize = 4096;
const MOST_BYTES: usize = 64 << 10;

/// What the call prints, cut with `…` at 64 KiB. An argument that does not fit its specifier is
/// printed as what it is, and a specifier that is invalid or has no argument stays as it is.
pub fn format(format: &[u8], types: &[ArgumentType], values: &[Value]) -> String {
    let (mut arguments, mut out) = (types.iter().zip(values), Vec::new());
    for piece in pieces(format) {
        match piece {
            Piece::Text(text) => out.extend(text),
            Piece::Specifier(specifier) => {
                if !specifier.is_known() || convert(&specifier, &mut arguments, &mut out).is_none()
                {
                    out.extend(specifier.spelling);
                }
            }
        }
        if out.len() > MOST_BYTES {
            out.truncate(MOST_BYTES);
            out.extend("…".as_bytes());
            break;
        }
    }
    String::from_utf8_lossy(&out).into_owned()
}

fn convert<'a>(
    specifier: &Specifier,
    arguments: &mut impl Iterator<Item = (&'a ArgumentType, &'a Value)>,
    out: &mut Vec<u8>,
) -> Option<()> {
    let mut amount = |amount| match amount {
        None => Some(None),
        Some(Amount::Given(number)) => Some(Some(number.min(MOST_DIGITS) as i32)),
        Some(Amount::FromArgument) => {
            let (given, value) = arguments.next()?;
            Some(Some(promoted(given, *lanes(value).first()?) as i32))
        }
    };
    let (width, precision) = (amount(specifier.width)?.unwrap_or(0), amount(specifier.precision)?);
    let (given, value) = arguments.next()?;
    let field = Field {
        flags: Flags { left: specifier.flags.left || width < 0, ..specifier.flags },
        width: (width.unsigned_abs() as usize).min(MOST_DIGITS),
        precision: precision.and_then(|it| usize::try_from(it).ok()).map(|it| it.min(MOST_DIGITS)),
        conversion: conversion(specifier, given, value)?,
    };
    if let (b's', Value::Text { bytes, .. }) = (field.conversion, value) {
        let text = until_zero(bytes);
        field.pad("", &text[..text.len().min(field.precision.unwrap_or(usize::MAX))], false, out);
        return Some(());
    }
    for (index, &bits) in lanes(value).iter().take(given.lanes.max(1).into()).enumerate() {
        if index != 0 {
            out.push(b',');
        }
        match field.conversion {
            b'c' => field.pad("", &[bits as u8], false, out),
            b'p' => field.pad("0x", format!("{bits:x}").as_bytes(), false, out),
            _ if given.class == Class::Float => field.float(real(given, bits), out),
            _ => field.integer(promoted(given, bits), integer_bytes(specifier, given), out),
        }
    }
    Some(())
}

fn lanes(value: &Value) -> &[u64] {
    match value {
        Value::Lanes(lanes) => lanes,
        Value::Text { address, .. } => std::slice::from_ref(address),
    }
}

/// The specifier's own, if it suits the argument's class.
fn conversion(specifier: &Specifier, given: &ArgumentType, value: &Value) -> Option<u8> {
    let asked = specifier.conversion;
    Some(match given.class {
        Class::Signed | Class::Unsigned if specifier.is_integer() || asked == b'c' => asked,
        Class::Signed => b'd',
        Class::Unsigned => b'u',
        Class::Float if specifier.is_float() => asked,
        Class::Float => b'f',
        Class::Text if asked != b'p' && matches!(value, Value::Text { .. }) => b's',
        Class::Text | Class::Pointer => b'p',
        Class::Other => return None,
    })
}

fn sign_extended(bits: u64, bytes: u8) -> i64 {
    let unused = 64 - 8 * u32::from(bytes.clamp(1, 8));
    ((bits << unused) as i64) >> unused
}

fn promoted(given: &ArgumentType, bits: u64) -> u64 {
    if given.class == Class::Signed { sign_extended(bits, given.bytes) as u64 } else { bits }
}

/// Of the type that the integer is printed as.
fn integer_bytes(specifier: &Specifier, given: &ArgumentType) -> u8 {
    match specifier.bytes() {
        _ if given.lanes > 1 || given.bytes > 4 => given.bytes.clamp(1, 8),
        Some(bytes) if specifier.is_integer() => bytes,
        _ => 4,
    }
}

fn real(given: &ArgumentType, bits: u64) -> f64 {
    let size = match given.bytes {
        2 => f16::from_bits(bits as u16).to_f64(),
        4 => f32::from_bits(bits as u32).into(),
        _ => f64::from_bits(bits),
    };
    // Widening a NaN need not keep its sign.
    size.copysign(if sign_extended(bits, given.bytes) < 0 { -1.0 } else { 1.0 })
}

struct Field {
    flags: Flags,
    width: usize,
    precision: Option<usize>,
    conversion: u8,
}

impl Field {
    fn sign(&self, is_negative: bool) -> &'static str {
        match self.flags {
            _ if is_negative => "-",
            Flags { plus: true, .. } => "+",
            Flags { space: true, .. } => " ",
            _ => "",
        }
    }

    fn integer(&self, bits: u64, bytes: u8, out: &mut Vec<u8>) {
        let signed = sign_extended(bits, bytes);
        let unsigned = bits & u64::MAX >> (64 - 8 * bytes);
        let is_marked = self.flags.alternate && unsigned != 0;
        let (prefix, digits) = match self.conversion {
            b'd' | b'i' => (self.sign(signed < 0), signed.unsigned_abs().to_string()),
            b'o' => ("", format!("{unsigned:o}")),
            b'x' => (if is_marked { "0x" } else { "" }, format!("{unsigned:x}")),
            b'X' => (if is_marked { "0X" } else { "" }, format!("{unsigned:X}")),
            _ => ("", unsigned.to_string()),
        };
        let least = self.precision.unwrap_or(1);
        let mut digits = format!("{:0>least$}", digits.trim_start_matches('0'));
        if self.conversion == b'o' && self.flags.alternate && !digits.starts_with('0') {
            digits.insert(0, '0');
        }
        self.pad(prefix, digits.as_bytes(), self.precision.is_none(), out);
    }

    fn float(&self, value: f64, out: &mut Vec<u8>) {
        let conversion = self.conversion.to_ascii_lowercase();
        let mut prefix = self.sign(value.is_sign_negative()).to_owned();
        let mut digits = match value.abs() {
            size if size.is_nan() => "nan".into(),
            f64::INFINITY => "inf".into(),
            size => {
                prefix += if conversion == b'a' { "0x" } else { "" };
                float::digits(size, conversion, self.precision, self.flags.alternate)
            }
        };
        if self.conversion.is_ascii_uppercase() {
            prefix.make_ascii_uppercase();
            digits.make_ascii_uppercase();
        }
        self.pad(&prefix, digits.as_bytes(), value.is_finite(), out);
    }

    fn pad(&self, prefix: &str, text: &[u8], allows_zeros: bool, out: &mut Vec<u8>) {
        let room = self.width.saturating_sub(prefix.len() + text.len());
        let (before, zeros, after) = match self.flags {
            Flags { left: true, .. } => (0, 0, room),
            Flags { zero: true, .. } if allows_zeros => (0, room, 0),
            _ => (room, 0, 0),
        };
        out.resize(out.len() + before, b' ');
        out.extend(prefix.as_bytes());
        out.resize(out.len() + zeros, b'0');
        out.extend(text);
        out.resize(out.len() + after, b' ');
    }
}
