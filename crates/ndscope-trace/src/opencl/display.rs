//! Writes a call as a programmer would read it.

use super::calls::Decoded;
use ndscope_format::opencl::arguments::{Handle, List, Value};
use ndscope_format::opencl::constants::{self as cl, Group};
use ndscope_format::opencl::{Kind, Returns};
use ndscope_format::records::ObjectKind;
use ndscope_model::text::{is_unsafe, printable, untyped};
use std::fmt::Write;

const USUAL_BYTES: usize = 256;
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
    let mut line = Line { call, text: String::with_capacity(USUAL_BYTES) };
    line.put(call.function().name).put("(");
    // The result shows what `errcode_ret` got.
    let shown = call.parameters().filter(|&(_, kind, _)| kind != Kind::OutError);
    for (index, (name, kind, value)) in shown.enumerate() {
        line.put(if index == 0 { "" } else { ", " }).put(name).put("=").value(kind, value);
    }
    line.put(")");
    let returned = call.arguments.returned().unwrap_or(0);
    match (call.status, call.function().returns) {
        (None, _) | (_, Returns::Nothing) => &mut line,
        (Some(cl::CL_SUCCESS), Returns::New(kind)) => line.put(" = ").object(kind, returned),
        (Some(cl::CL_SUCCESS), Returns::Pointer) => line.put(" = ").address(returned),
        (Some(status), _) => line.put(" = ").put(&error_name(status)),
    };
    line.text
}

pub fn value(call: &Decoded<'_>, kind: Kind, value: Value<'_>) -> String {
    std::mem::take(&mut Line { call, text: String::new() }.value(kind, value).text)
}

pub fn object(call: &Decoded<'_>, expected: ObjectKind, code: u64) -> String {
    value(call, Kind::Object(expected), Value::Number(code))
}

/// Exports describe every call, so all of one goes into a single buffer.
struct Line<'a> {
    call: &'a Decoded<'a>,
    text: String,
}

impl Line<'_> {
    fn put(&mut self, text: &str) -> &mut Self {
        self.text.push_str(text);
        self
    }

    fn decimal(&mut self, number: impl itoa::Integer) -> &mut Self {
        self.put(itoa::Buffer::new().format(number))
    }

    fn hexadecimal(&mut self, number: u64) -> &mut Self {
        _ = write!(self.text, "{number:#x}");
        self
    }

    fn value(&mut self, kind: Kind, value: Value<'_>) -> &mut Self {
        match value {
            Value::Null => self.put("NULL"),
            Value::NotKept | Value::NotYet => self.put("…"),
            Value::Object(id) => self.object(ObjectKind::Mem, Handle::Id(id).code()),
            Value::Number(number) => self.number(kind, number),
            Value::List(items) => self.list(kind, items),
            Value::Bytes(text) if kind == Kind::Text => {
                let text = String::from_utf8_lossy(text);
                let start: String = text.chars().take(MAX_TEXT_CHARACTERS).collect();
                let end = if start.len() < text.len() { "…\"" } else { "\"" };
                self.put("\"").put(&printable(&start)).put(end)
            }
            Value::Bytes(bytes) => self
                .put(if [1, 2, 4, 8].contains(&bytes.len()) { "&" } else { "" })
                .put(&untyped(bytes)),
        }
    }

    fn number(&mut self, kind: Kind, number: u64) -> &mut Self {
        match kind {
            Kind::Int => self.decimal(number as i32),
            Kind::Bool | Kind::Blocking => {
                self.put(if number == 0 { "CL_FALSE" } else { "CL_TRUE" })
            }
            Kind::Enum(Group::Status) if (number as i32) < 0 => {
                self.put(&error_name(number as i32))
            }
            Kind::Enum(group) => self.constant(group, number),
            Kind::Flags(group) => self.put(&flags(group, number)),
            Kind::Address | Kind::Addresses => self.address(number),
            Kind::Object(kind) | Kind::Objects(kind) | Kind::OutObjects(kind) => {
                self.object(kind, number)
            }
            Kind::WaitList | Kind::OutEvent => self.object(ObjectKind::Event, number),
            _ => self.decimal(number),
        }
    }

    fn list(&mut self, kind: Kind, items: List<'_>) -> &mut Self {
        let is_one = matches!(kind, Kind::OutEvent | Kind::OutSize | Kind::OutUint);
        self.put(if is_one { "&" } else { "{" });
        let mut previous = 0;
        for (index, item) in items.take(MAX_LISTED + 1).enumerate() {
            self.put(if index == 0 { "" } else { ", " });
            match (kind, std::mem::replace(&mut previous, item) as u32) {
                _ if index == MAX_LISTED => self.put("…"),
                (Kind::ImageFormat, _) => self.constant(Group::Name, item),
                (Kind::ImageDescription, _) if index == 0 => self.constant(Group::Name, item),
                (Kind::Properties, _) if index % 2 == 0 => self.constant(Group::Name, item),
                (Kind::Properties, cl::CL_QUEUE_PROPERTIES) => self.put(&flags(Group::Queue, item)),
                (Kind::Properties, _) if item > u32::MAX.into() => self.address(item),
                (Kind::Properties, cl::CL_SAMPLER_ADDRESSING_MODE | cl::CL_SAMPLER_FILTER_MODE) => {
                    self.constant(Group::Name, item)
                }
                _ => self.number(kind, item),
            };
        }
        self.put(if is_one { "" } else { "}" })
    }

    fn address(&mut self, address: u64) -> &mut Self {
        if address == 0 { self.put("NULL") } else { self.hexadecimal(address) }
    }

    fn object(&mut self, expected: ObjectKind, code: u64) -> &mut Self {
        let id = match Handle::from_code(code) {
            Handle::Null => return self.put("NULL"),
            Handle::Unknown(at) => return self.address(at),
            Handle::Id(id) => id,
        };
        let objects = self.call.objects;
        self.put(kind_name(objects.kind_of(id).unwrap_or(expected))).put("#").decimal(id);
        match objects.kernels.get(&id).map(|kernel| &kernel.function.name) {
            Some(name) if name.contains(is_unsafe) => self.put(":").put(&printable(name)),
            Some(name) => self.put(":").put(name),
            None => self,
        }
    }

    fn constant(&mut self, group: Group, value: u64) -> &mut Self {
        match group.name(value as i64) {
            Some(name) => self.put(name),
            None => self.hexadecimal(value),
        }
    }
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
