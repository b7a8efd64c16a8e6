//! Writes a call as a programmer would read it.

use super::calls::Decoded;
use ndscope_format::opencl::arguments::{Handle, List, Value};
use ndscope_format::opencl::constants::{self as cl, Group};
use ndscope_format::opencl::{Kind, Returns};
use ndscope_format::records::ObjectKind;
use ndscope_model::text::{printable, untyped};

const MAX_LISTED: usize = 16;
const MAX_TEXT_CHARACTERS: usize = 200;

pub fn error_name(status: i32) -> String {
    Group::Error.name(status.into()).map_or_else(|| format!("error {status}"), str::to_owned)
}

pub fn kind_name(kind: ObjectKind) -> &'static str {
    match kind {
        ObjectKind::Platform => "platform",
        ObjectKind::Device => "device",
        ObjectKind::Context => "context",
        ObjectKind::Queue => "queue",
        ObjectKind::Mem => "mem",
        ObjectKind::Program => "program",
        ObjectKind::Kernel => "kernel",
        ObjectKind::Event => "event",
        ObjectKind::Sampler => "sampler",
        ObjectKind::Svm => "svm",
    }
}

pub fn call(call: &Decoded<'_>) -> String {
    // The result shows what `errcode_ret` got.
    let shown = call.parameters().filter(|&(_, kind, _)| kind != Kind::OutError);
    let arguments: Vec<_> =
        shown.map(|(name, kind, it)| format!("{name}={}", value(call, kind, it))).collect();
    let returned = call.arguments.returned().unwrap_or(0);
    let result = match (call.status, call.function().returns) {
        (None, _) | (_, Returns::Nothing) => String::new(),
        (Some(cl::CL_SUCCESS), Returns::New(kind)) => {
            format!(" = {}", object(call, kind, returned))
        }
        (Some(cl::CL_SUCCESS), Returns::Pointer) => format!(" = {}", address(returned)),
        (Some(status), _) => format!(" = {}", error_name(status)),
    };
    format!("{}({}){result}", call.function().name, arguments.join(", "))
}

pub fn value(call: &Decoded<'_>, kind: Kind, value: Value<'_>) -> String {
    match value {
        Value::Null => "NULL".into(),
        Value::NotKept | Value::NotYet => "…".into(),
        Value::Object(id) => object(call, ObjectKind::Mem, Handle::Id(id).code()),
        Value::Number(number) => self::number(call, kind, number),
        Value::List(items) => list(call, kind, items),
        Value::Bytes(text) if kind == Kind::Text => {
            let text = String::from_utf8_lossy(text);
            let start: String = text.chars().take(MAX_TEXT_CHARACTERS).collect();
            format!("\"{}{}\"", printable(&start), if start.len() < text.len() { "…" } else { "" })
        }
        Value::Bytes(bytes) if [1, 2, 4, 8].contains(&bytes.len()) => {
            format!("&{}", untyped(bytes))
        }
        Value::Bytes(bytes) => untyped(bytes),
    }
}

fn number(call: &Decoded<'_>, kind: Kind, number: u64) -> String {
    match kind {
        Kind::Int => (number as i32).to_string(),
        Kind::Bool | Kind::Blocking => if number == 0 { "CL_FALSE" } else { "CL_TRUE" }.into(),
        Kind::Enum(Group::Status) if (number as i32) < 0 => error_name(number as i32),
        Kind::Enum(group) => constant(group, number),
        Kind::Flags(group) => flags(group, number),
        Kind::Address | Kind::Addresses => address(number),
        Kind::Object(kind) | Kind::Objects(kind) | Kind::OutObjects(kind) => {
            object(call, kind, number)
        }
        Kind::WaitList | Kind::OutEvent => object(call, ObjectKind::Event, number),
        _ => number.to_string(),
    }
}

fn list(call: &Decoded<'_>, kind: Kind, items: List<'_>) -> String {
    let mut previous = 0;
    let show =
        |(index, item): (usize, u64)| match (kind, std::mem::replace(&mut previous, item) as u32) {
            (Kind::ImageFormat, _) => constant(Group::Name, item),
            (Kind::ImageDescription, _) if index == 0 => constant(Group::Name, item),
            (Kind::Properties, _) if index % 2 == 0 => constant(Group::Name, item),
            (Kind::Properties, cl::CL_QUEUE_PROPERTIES) => flags(Group::Queue, item),
            (Kind::Properties, _) if item > u32::MAX.into() => address(item),
            (Kind::Properties, cl::CL_SAMPLER_ADDRESSING_MODE | cl::CL_SAMPLER_FILTER_MODE) => {
                constant(Group::Name, item)
            }
            _ => number(call, kind, item),
        };
    let mut shown: Vec<String> = items.take(MAX_LISTED).enumerate().map(show).collect();
    if items.count() > MAX_LISTED {
        shown.push("…".into());
    }
    match kind {
        Kind::OutEvent | Kind::OutSize | Kind::OutUint => format!("&{}", shown.concat()),
        _ => format!("{{{}}}", shown.join(", ")),
    }
}

fn address(address: u64) -> String {
    if address == 0 { "NULL".into() } else { format!("{address:#x}") }
}

pub fn object(call: &Decoded<'_>, expected: ObjectKind, code: u64) -> String {
    match Handle::from_code(code) {
        Handle::Null => "NULL".into(),
        Handle::Unknown(at) => address(at),
        Handle::Id(id) => {
            let kind = kind_name(call.objects.kind_of(id).unwrap_or(expected));
            match call.objects.kernels.get(&id) {
                Some(kernel) => format!("{kind}#{id}:{}", printable(&kernel.function.name)),
                None => format!("{kind}#{id}"),
            }
        }
    }
}

fn constant(group: Group, value: u64) -> String {
    group.name(value as i64).map_or_else(|| format!("{value:#x}"), str::to_owned)
}

fn flags(group: Group, mut value: u64) -> String {
    let mut names = Vec::new();
    for &(name, bits) in group.members() {
        if value & bits as u64 == bits as u64 {
            names.push(name.to_owned());
            value &= !(bits as u64);
        }
    }
    match value {
        0 if names.is_empty() => names.push("0".into()),
        0 => {}
        unknown => names.push(format!("{unknown:#x}")),
    }
    names.join("|")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn flags_show_known_names_and_keep_unknown_bits() {
        assert_eq!(
            flags(Group::Mem, 0b100100 | 1 << 40),
            "CL_MEM_READ_ONLY|CL_MEM_COPY_HOST_PTR|0x10000000000"
        );
        assert_eq!(flags(Group::DeviceType, 0xffff_ffff), "CL_DEVICE_TYPE_ALL");
        assert_eq!(flags(Group::Map, 0), "0");
    }
}
