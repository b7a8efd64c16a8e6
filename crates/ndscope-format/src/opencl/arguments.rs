//! How a call's arguments are stored.
//!
//! Arguments that are passed by value go into the [`ENTER`](crate::records::ENTER) record.
//! Pointers are followed only for the [`RETURN`](crate::records::RETURN) record, when the driver
//! has accepted them or they can be read with care: a bad pointer that the driver would reject
//! must not crash the program first.

use super::{Function, Kind, Returns};
use crate::wire::{Decoder, Encoder};

/// Lists and texts are cut to this many items or bytes.
pub const MAX_ITEMS: usize = 2048;
/// A kernel's argument is cut to this many bytes.
pub const MAX_VALUE_BYTES: usize = 64;
/// Longer answers to queries are not kept.
pub const MAX_ANSWER_BYTES: usize = 8;

// What a pointer led to starts with one number: a tag, or `FIRST_LENGTH` plus a length.
const NULL: u64 = 0;
const NOT_KEPT: u64 = 1;
const OBJECT: u64 = 2;
const FIRST_LENGTH: u64 = 3;

/// An object as the trace names it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Handle {
    Null,
    Id(u64),
    /// No call that ndscope saw returned this address.
    Unknown(u64),
}

impl Handle {
    #[inline(always)]
    pub fn code(self) -> u64 {
        match self {
            Self::Null => 0,
            Self::Id(id) => id << 1,
            Self::Unknown(address) => address << 1 | 1,
        }
    }

    #[inline]
    pub fn from_code(code: u64) -> Self {
        match code {
            0 => Self::Null,
            _ if code & 1 == 0 => Self::Id(code >> 1),
            _ => Self::Unknown(code >> 1),
        }
    }

    pub fn id(self) -> Option<u64> {
        if let Self::Id(id) = self { Some(id) } else { None }
    }
}

/// Writes what a pointer led to.
impl Encoder<'_> {
    #[inline(always)]
    pub fn null_pointee(&mut self) {
        self.number(NULL);
    }

    /// The pointer was unreadable, was not written to, or led to too much.
    #[inline(always)]
    pub fn unkept_pointee(&mut self) {
        self.number(NOT_KEPT);
    }

    /// A kernel's argument that is an object.
    #[inline(always)]
    pub fn object_pointee(&mut self, id: u64) {
        self.number(OBJECT);
        self.number(id);
    }

    #[inline(always)]
    pub fn list_pointee(&mut self, items: impl ExactSizeIterator<Item = u64>) {
        self.number(FIRST_LENGTH + items.len() as u64);
        items.for_each(|item| self.number(item));
    }

    #[inline(always)]
    pub fn bytes_pointee(&mut self, bytes: &[u8]) {
        self.number(FIRST_LENGTH + bytes.len() as u64);
        self.raw(bytes);
    }
}

#[derive(Clone, Copy)]
pub enum Value<'a> {
    Number(u64),
    Null,
    NotKept,
    /// The call has not returned, so its pointers were not followed.
    NotYet,
    Object(u64),
    List(List<'a>),
    Bytes(&'a [u8]),
}

#[derive(Clone, Copy)]
pub struct List<'a>(Decoder<'a>);

impl Iterator for List<'_> {
    type Item = u64;

    fn next(&mut self) -> Option<u64> {
        self.0.number()
    }
}

/// The arguments of one call, decoded on demand.
#[derive(Clone, Copy)]
pub struct Arguments<'a> {
    pub function: &'static Function,
    /// The `ENTER` record after the function's number.
    pub on_entry: Decoder<'a>,
    /// The `RETURN` record after the status.
    pub on_return: Option<Decoder<'a>>,
}

impl<'a> Arguments<'a> {
    /// The object's [code](Handle::code) or the pointer that the call returned.
    pub fn returned(&self) -> Option<u64> {
        let has_value = matches!(self.function.returns, Returns::New(_) | Returns::Pointer);
        self.on_return.filter(|_| has_value)?.number()
    }

    /// Whether the first pointer that was followed is null, for a function that returns a status.
    #[inline]
    pub fn has_null_pointee_first(&self) -> bool {
        self.on_return.and_then(|mut rest| rest.number()) == Some(NULL)
    }

    /// One value for each parameter.
    #[inline]
    pub fn values(&self) -> impl Iterator<Item = Value<'a>> + use<'a> {
        let (mut on_entry, mut on_return) = (self.on_entry, self.on_return);
        if let (Some(_), Some(rest)) = (self.returned(), &mut on_return) {
            rest.number();
        }
        self.function.parameters.iter().map(move |parameter| {
            let value = match &mut on_return {
                _ if parameter.kind.is_by_value() => on_entry.number().map(Value::Number),
                Some(rest) => pointee(parameter.kind, rest),
                None => Some(Value::NotYet),
            };
            value.unwrap_or(Value::NotKept)
        })
    }
}

#[inline]
fn pointee<'a>(kind: Kind, from: &mut Decoder<'a>) -> Option<Value<'a>> {
    let length = match from.number()? {
        NULL => return Some(Value::Null),
        NOT_KEPT => return Some(Value::NotKept),
        OBJECT => return from.number().map(Value::Object),
        tag => tag - FIRST_LENGTH,
    };
    if matches!(kind, Kind::Text | Kind::Value | Kind::OutValue) {
        return from.raw(length).map(Value::Bytes);
    }
    let start = from.0;
    for _ in 0..length {
        from.number()?;
    }
    Some(Value::List(List(Decoder(&start[..start.len() - from.0.len()]))))
}
