//! The value of a condition whose macros are all expanded.

use super::Kind;
use crate::printf::unquote;

// For clang, OpenCL's `intmax_t` is the reserved `long long`, which has 128 bits.
type Signed = i128;
type Unsigned = u128;

/// Of parentheses and prefixes.
const DEEPEST: usize = 256;

/// The index of the term, and what is wrong with it.
type Fault = (usize, String);

#[derive(Clone, Copy)]
struct Value {
    bits: Unsigned,
    is_unsigned: bool,
}

impl From<bool> for Value {
    fn from(holds: bool) -> Self {
        Self { bits: holds.into(), is_unsigned: false }
    }
}

pub fn evaluate(terms: &[(Kind, &str)]) -> Result<bool, Fault> {
    let mut parser = Parser { terms, at: 0, depth: 0 };
    let value = parser.expression(0, true)?;
    match parser.peek() {
        None => Ok(value.bits != 0),
        Some(_) => parser.unexpected("an operator"),
    }
}

struct Parser<'a> {
    terms: &'a [(Kind, &'a str)],
    at: usize,
    depth: usize,
}

impl<'a> Parser<'a> {
    fn peek(&self) -> Option<&'a str> {
        self.terms.get(self.at).map(|it| it.1)
    }

    fn unexpected<T>(&self, wanted: &str) -> Result<T, Fault> {
        let message = match self.peek() {
            Some(found) => format!("the condition has `{found}` where it needs {wanted}"),
            None => format!("the condition ends where it needs {wanted}"),
        };
        Err((self.at, message))
    }

    fn expect(&mut self, text: &str) -> Result<(), Fault> {
        if self.peek() != Some(text) {
            return self.unexpected(&format!("`{text}`"));
        }
        self.at += 1;
        Ok(())
    }

    /// Takes operators of at least the precedence `least`. Only what `counts` may divide by zero.
    fn expression(&mut self, least: u8, counts: bool) -> Result<Value, Fault> {
        if self.depth == DEEPEST {
            return Err((self.at, format!("the condition is nested over {DEEPEST} deep")));
        }
        self.depth += 1;
        let mut left = self.operand(counts)?;
        while let Some(operator) = self.peek()
            && let Some(level) = precedence(operator).filter(|&level| level >= least)
        {
            let (at, holds) = (self.at, left.bits != 0);
            self.at += 1;
            left = match operator {
                "?" => {
                    let yes = self.expression(0, counts && holds)?;
                    self.expect(":")?;
                    let no = self.expression(level, counts && !holds)?;
                    let bits = if holds { yes.bits } else { no.bits };
                    Value { bits, is_unsigned: yes.is_unsigned || no.is_unsigned }
                }
                "&&" => (self.expression(level + 1, counts && holds)?.bits != 0 && holds).into(),
                "||" => (self.expression(level + 1, counts && !holds)?.bits != 0 || holds).into(),
                _ => {
                    let right = self.expression(level + 1, counts)?;
                    if matches!(operator, "/" | "%") && right.bits == 0 && counts {
                        return Err((at, "the condition divides by zero".into()));
                    }
                    apply(operator, left, right)
                }
            };
        }
        self.depth -= 1;
        Ok(left)
    }

    fn operand(&mut self, counts: bool) -> Result<Value, Fault> {
        let Some(&(kind, text)) = self.terms.get(self.at) else {
            return self.unexpected("a value");
        };
        let at = self.at;
        self.at += 1;
        match (kind, text) {
            (Kind::Number, _) => integer(text).ok_or_else(|| {
                (at, format!("`{text}` is not an integer that a condition can use"))
            }),
            (Kind::Character, _) => Ok(character(text)),
            (Kind::Word, _) if self.peek() == Some("(") => Err((
                at,
                format!("the condition calls {text}, which is not one of the source's macros"),
            )),
            (Kind::Word, _) => Ok(false.into()),
            (_, "(") => {
                let value = self.expression(0, counts)?;
                self.expect(")").map(|()| value)
            }
            (_, "+" | "-" | "~" | "!") => {
                let value = self.expression(u8::MAX, counts)?;
                Ok(match text {
                    "-" => Value { bits: value.bits.wrapping_neg(), ..value },
                    "~" => Value { bits: !value.bits, ..value },
                    "!" => (value.bits == 0).into(),
                    _ => value,
                })
            }
            _ => {
                self.at = at;
                self.unexpected("a value")
            }
        }
    }
}

fn precedence(operator: &str) -> Option<u8> {
    Some(match operator {
        "," => 0,
        "?" => 1,
        "||" => 2,
        "&&" => 3,
        "|" => 4,
        "^" => 5,
        "&" => 6,
        "==" | "!=" => 7,
        "<" | ">" | "<=" | ">=" => 8,
        "<<" | ">>" => 9,
        "+" | "-" => 10,
        "*" | "/" | "%" => 11,
        _ => return None,
    })
}

fn apply(operator: &str, left: Value, right: Value) -> Value {
    let is_unsigned = left.is_unsigned || right.is_unsigned;
    let (a, b) = (left.bits, right.bits);
    let order = if is_unsigned { a.cmp(&b) } else { (a as Signed).cmp(&(b as Signed)) };
    let by = b.min(Unsigned::BITS.into()) as u32;
    let bits = match operator {
        "," => return right,
        "==" => return order.is_eq().into(),
        "!=" => return order.is_ne().into(),
        "<" => return order.is_lt().into(),
        ">" => return order.is_gt().into(),
        "<=" => return order.is_le().into(),
        ">=" => return order.is_ge().into(),
        "<<" => return Value { bits: a.checked_shl(by).unwrap_or(0), ..left },
        ">>" => {
            let by = by.min(Unsigned::BITS - 1);
            let bits = if left.is_unsigned { a >> by } else { (a as Signed >> by) as Unsigned };
            return Value { bits, ..left };
        }
        "|" => a | b,
        "^" => a ^ b,
        "&" => a & b,
        "+" => a.wrapping_add(b),
        "-" => a.wrapping_sub(b),
        "*" => a.wrapping_mul(b),
        _ if b == 0 => 0,
        "/" if is_unsigned => a / b,
        "/" => (a as Signed).wrapping_div(b as Signed) as Unsigned,
        _ if is_unsigned => a % b,
        _ => (a as Signed).wrapping_rem(b as Signed) as Unsigned,
    };
    Value { bits, is_unsigned }
}

fn integer(text: &str) -> Option<Value> {
    let text = text.to_ascii_lowercase();
    let digits = text.trim_end_matches(['u', 'l']);
    let suffix = &text[digits.len()..];
    ["", "u", "l", "ul", "lu", "ll", "ull", "llu"].contains(&suffix).then_some(())?;
    let (digits, radix) = match digits.as_bytes() {
        [b'0', b'x', ..] => (&digits[2..], 16),
        [b'0', b'b', ..] => (&digits[2..], 2),
        [b'0', ..] => (digits, 8),
        _ => (digits, 10),
    };
    let bits = Unsigned::from_str_radix(digits, radix).ok()?;
    Some(Value { bits, is_unsigned: suffix.contains('u') || bits > Signed::MAX as Unsigned })
}

/// OpenCL's `char` is signed, and several of them make an `int`.
fn character(text: &str) -> Value {
    let value = match unquote([text])[..] {
        [byte] if !text.starts_with('L') => (byte as i8).into(),
        ref bytes => bytes.iter().fold(0_i32, |value, &byte| value << 8 | i32::from(byte)),
    };
    Value { bits: Signed::from(value) as Unsigned, is_unsigned: false }
}
