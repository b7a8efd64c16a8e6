//! Writes a call's arguments. The parameters' kinds are constants, so each function gets
//! straight-line code.

use super::call::{Call, Shape};
use super::memory::Memory;
use super::objects;
use ndscope_format::opencl::arguments::{MAX_ANSWER_BYTES, MAX_ITEMS, MAX_VALUE_BYTES};
use ndscope_format::opencl::{Kind, MAX_PARAMETERS, Returns};
use ndscope_format::records::ObjectKind;
use ndscope_format::wire::Encoder;

macro_rules! for_each_parameter {
    ($function:ident, |$index:ident, $kind:ident| $body:expr) => {
        for_each_parameter!($function, $index, $kind, $body, 0 1 2 3 4 5 6 7 8 9 10 11 12 13);
        const { assert!(MAX_PARAMETERS == 14) };
    };
    ($function:ident, $index:ident, $kind:ident, $body:expr, $($position:literal)*) => {$(
        if const { Shape::<$function>::kind($position).is_some() } {
            let $index = $position;
            let $kind = const {
                match Shape::<$function>::kind($position) {
                    Some(kind) => kind,
                    None => Kind::Address,
                }
            };
            $body;
        }
    )*};
}

#[inline(always)]
pub fn entry<const F: usize>(encoder: &mut Encoder<'_>, arguments: &[usize]) {
    encoder.number(F as u64);
    for_each_parameter!(F, |index, kind| by_value(encoder, kind, arguments[index]));
}

#[inline(always)]
fn by_value(encoder: &mut Encoder<'_>, kind: Kind, value: usize) {
    match kind {
        Kind::Object(kind) => encoder.number(objects::code(value, kind)),
        _ if kind.is_32_bits() => encoder.number((value as u32).into()),
        _ if kind.is_by_value() => encoder.number(value as u64),
        _ => {}
    }
}

#[inline(always)]
pub fn outcome<const F: usize>(encoder: &mut Encoder<'_>, call: &Call<'_>) {
    encoder.signed(call.status.into());
    match const { Shape::<F>::FUNCTION.returns } {
        Returns::New(kind) => encoder.number(objects::code(call.returned, kind)),
        Returns::Pointer => encoder.number(call.returned as u64),
        Returns::Status | Returns::Nothing => {}
    }
    let mut length = 0;
    for_each_parameter!(F, |index, kind| pointee(encoder, call, kind, index, &mut length));
}

/// `length` is the last [`Kind::Count`] or [`Kind::Length`] before this parameter.
#[inline(always)]
fn pointee(
    encoder: &mut Encoder<'_>,
    call: &Call<'_>,
    kind: Kind,
    index: usize,
    length: &mut usize,
) {
    let (address, memory) = (call.arguments[index], call.memory());
    let written = match kind {
        Kind::Count => return *length = address as u32 as usize,
        Kind::Length => return *length = address,
        _ if kind.is_by_value() => return,
        _ if address == 0 => return encoder.null_pointee(),
        Kind::Objects(kind) => object_list(encoder, memory, address, *length, kind),
        Kind::WaitList => object_list(encoder, memory, address, *length, ObjectKind::Event),
        Kind::Sizes | Kind::Addresses => word_list(encoder, memory, address, *length),
        Kind::Fixed(count) => word_list(encoder, memory, address, count),
        Kind::Value => value(encoder, memory, address, *length),
        Kind::Text | Kind::Properties | Kind::ImageFormat | Kind::ImageDescription => {
            structure(encoder, memory, address, kind)
        }
        // What follows is written by the driver, and only if the call succeeds.
        _ if memory.is_checked() => None,
        Kind::OutEvent => object_list(encoder, memory, call.passed[index], 1, ObjectKind::Event),
        Kind::OutSize => word_list(encoder, memory, address, 1),
        Kind::OutUint => memory.uint(address).map(|n| encoder.list_pointee([n.into()].into_iter())),
        Kind::OutObjects(kind) => memory.uint(call.passed[index + 1]).and_then(|available| {
            object_list(encoder, memory, address, (available as usize).min(*length), kind)
        }),
        Kind::OutValue if *length <= MAX_ANSWER_BYTES => {
            memory.bytes(address, *length).map(|answer| short_bytes(encoder, answer))
        }
        _ => None,
    };
    if written.is_none() {
        encoder.unkept_pointee();
    }
}

/// Copies the usual sizes without a call to `memcpy`.
#[inline(always)]
fn short_bytes(encoder: &mut Encoder<'_>, bytes: &[u8]) {
    match bytes.len() {
        4 => encoder.bytes_pointee(&bytes[..4]),
        8 => encoder.bytes_pointee(&bytes[..8]),
        _ => encoder.bytes_pointee(bytes),
    }
}

#[inline(always)]
fn value(encoder: &mut Encoder<'_>, memory: Memory, address: usize, size: usize) -> Option<()> {
    let bytes = memory.bytes(address, size.min(MAX_VALUE_BYTES))?;
    let object = bytes.try_into().ok().map(usize::from_le_bytes).and_then(objects::at);
    match object.filter(|object| object.is(ObjectKind::Mem) || object.is(ObjectKind::Sampler)) {
        Some(object) => encoder.object_pointee(object.id()),
        None => short_bytes(encoder, bytes),
    }
    Some(())
}

fn word_list(
    encoder: &mut Encoder<'_>,
    memory: Memory,
    address: usize,
    count: usize,
) -> Option<()> {
    let words = memory.words(address, count.min(MAX_ITEMS))?;
    encoder.list_pointee(words.map(|word| word as u64));
    Some(())
}

fn object_list(
    encoder: &mut Encoder<'_>,
    memory: Memory,
    address: usize,
    count: usize,
    kind: ObjectKind,
) -> Option<()> {
    let objects = memory.words(address, count.min(MAX_ITEMS))?;
    encoder.list_pointee(objects.map(|object| objects::code(object, kind)));
    Some(())
}

#[inline(never)]
fn structure(encoder: &mut Encoder<'_>, memory: Memory, address: usize, kind: Kind) -> Option<()> {
    let list: Vec<usize> = match kind {
        Kind::Text => {
            return memory.text(address, MAX_ITEMS).map(|text| encoder.bytes_pointee(text));
        }
        // A driver may accept a call and stop reading its list early.
        Kind::Properties => Memory::CHECKED.properties(address, MAX_ITEMS)?,
        Kind::ImageFormat => {
            vec![memory.uint(address)? as usize, memory.uint(address + 4)? as usize]
        }
        // The type, then width, height, depth, array size and the two pitches.
        _ => [memory.uint(address)? as usize]
            .into_iter()
            .chain(memory.words(address + 8, 6)?)
            .collect(),
    };
    encoder.list_pointee(list.into_iter().map(|item| item as u64));
    Some(())
}
