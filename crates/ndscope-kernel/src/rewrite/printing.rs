//! Makes `printf` record its arguments, and formats them on the host.

use super::{Frame, Given, Mode, Rewriter};
use crate::front::Subject;
use crate::printf::{self, ArgumentType, Class, Value};
use crate::runner::Outcome;
use crate::syntax::{Kind, Node, Program, Shape, Space};
use ndscope_model::kernel::Printed;
use std::fmt::Write;

const BUFFER: &str = "__nd_printed";
const WORDS: u64 = 2 << 20;
const LONGEST_TEXT: u64 = 4096;

#[derive(Default)]
pub struct Printing<'a> {
    sites: Vec<&'a Node>,
}

/// One call that was made.
pub struct Call<'a> {
    pub node: &'a Node,
    pub work_item: [u64; 3],
    pub format: Vec<u8>,
    pub types: Vec<ArgumentType>,
    pub values: Vec<Value>,
}

impl Call<'_> {
    pub fn printed(&self) -> Printed {
        let text = printf::format(&self.format, &self.types, &self.values);
        Printed { work_item: self.work_item, text }
    }
}

pub fn argument_type(node: &Node) -> ArgumentType {
    let is_text = |it: &crate::syntax::Type| {
        it.space == Space::Constant && it.bytes == 1 && it.number().is_some()
    };
    let (class, bytes) = match (&node.ty.shape, node.ty.target()) {
        (_, Some(target)) if is_text(target) || node.bare().kind == Kind::Text => (Class::Text, 8),
        (_, Some(_)) => (Class::Pointer, 8),
        (Shape::Bool, _) => (Class::Unsigned, 1),
        (Shape::Number(it), _) if it.scalar.is_float() => (Class::Float, it.scalar.bytes()),
        (Shape::Number(it), _) if it.scalar.is_unsigned() => (Class::Unsigned, it.scalar.bytes()),
        (Shape::Number(it), _) => (Class::Signed, it.scalar.bytes()),
        _ => (Class::Other, 0),
    };
    let name = node.ty.target().map_or(node.ty.name.clone(), |it| format!("{}*", it.name));
    ArgumentType { class, bytes: bytes as u8, lanes: node.ty.lanes() as u8, name }
}

pub fn literal(program: &Program, node: &Node) -> Option<Vec<u8>> {
    let tokens = &program.tokens[node.bare().span.clone()];
    let is_plain =
        node.bare().kind == Kind::Text && tokens.iter().all(|it| it.text.starts_with('"'));
    is_plain.then(|| printf::unquote(tokens.iter().map(|it| &*it.text)))
}

impl<'a, M: Mode<'a>> Rewriter<'a, M> {
    /// It only evaluates the arguments.
    pub(super) fn silent_printf(&mut self, call: &'a Node) -> String {
        let arguments = call.children.iter().map(|it| format!("(void)({}), ", self.node(it)));
        format!("({}0)", String::from_iter(arguments))
    }

    pub fn printf(&mut self, call: &'a Node) -> String {
        let (mut values, mut words, mut puts) = (String::new(), String::from("0"), String::new());
        let to = format!("__nd_p{}", call.id);
        for argument in call.children.iter().filter(|it| literal(self.program, it).is_none()) {
            let (name, value) = (format!("__nd_a{}", argument.id), self.node(argument));
            let ArgumentType { class, bytes, lanes, .. } = argument_type(argument);
            let bytes = u64::from(bytes) * u64::from(lanes);
            values += &match class {
                Class::Other => format!("(void)({value});"),
                Class::Pointer => format!("__nd_ulong {name} = (__nd_ulong)({value});"),
                Class::Text => format!(
                    "__constant const __nd_byte *{name} = (__constant const __nd_byte *)({value}); \
                     __nd_uint {name}_bytes = __nd_text_bytes({name});"
                ),
                _ => self.declare_if(argument, &name, None, &value),
            };
            if class == Class::Text {
                _ = write!(words, " + 2 + ({name}_bytes + 7) / 8");
                _ = write!(puts, "{to} = __nd_put_text({to}, {name}, {name}_bytes); ");
            } else if class != Class::Other {
                _ = write!(words, " + {}", bytes.div_ceil(8));
                _ = write!(
                    puts,
                    "{to} = __nd_put({to}, (__private const __nd_byte *)&{name}, {bytes}); "
                );
            }
        }
        self.printing.sites.push(call);
        let site = self.printing.sites.len() - 1;
        format!(
            "({{ {values} __global __nd_ulong *{to} = __nd_print(__nd->printed, __nd_item(), {site}, {words}); \
             if ({to}) {{ {puts}}} 0; }})"
        )
    }
}

impl<'a> Printing<'a> {
    /// The calls, in the order in which records name them.
    pub fn sites(&self) -> &[&'a Node] {
        &self.sites
    }

    pub fn of(sites: Vec<&'a Node>) -> Self {
        Self { sites }
    }

    pub(super) fn frame(&self, frame: &mut Frame) {
        if self.sites.is_empty() {
            return;
        }
        frame.define("PRINTED_WORDS", WORDS);
        frame.define("LONGEST_TEXT", LONGEST_TEXT);
        frame.functions += include_str!("printing.cl");
        frame.keep(Given::buffer(BUFFER, WORDS + 2, &[], true));
    }

    /// The calls by work-item, each one's in their order, and how many more found no room.
    pub fn calls(&self, subject: &Subject, outcome: &Outcome) -> (Vec<Call<'a>>, u64) {
        let [_, refused, rest @ ..] = outcome.words(BUFFER) else { return (Vec::new(), 0) };
        let (mut rest, mut records) = (rest, Vec::new());
        while let Some((record, later)) =
            rest.first().and_then(|it| rest.split_at_checked((it >> 32) as usize))
            && let [head, item, arguments @ ..] = record
        {
            records.extend(
                self.sites.get(*head as u32 as usize).map(|&node| (*item, node, arguments)),
            );
            rest = later;
        }
        records.sort_by_key(|it| it.0);
        let call =
            |(item, node, words)| decode(&subject.program, node, subject.work_item(item), words);
        (records.into_iter().filter_map(call).collect(), *refused)
    }
}

fn decode<'a>(
    program: &Program,
    node: &'a Node,
    work_item: [u64; 3],
    mut words: &[u64],
) -> Option<Call<'a>> {
    let mut take = |bytes: usize| {
        let taken = words.split_off(..bytes.div_ceil(8))?;
        Some(Vec::from_iter(taken.iter().flat_map(|it| it.to_le_bytes()).take(bytes)))
    };
    let number = |bytes: &[u8]| bytes.iter().rev().fold(0, |all, &it| all << 8 | u64::from(it));
    let mut types = Vec::from_iter(node.children.iter().map(argument_type));
    let mut values = Vec::new();
    for (argument, ty) in node.children.iter().zip(&types) {
        values.push(match (literal(program, argument), ty.class) {
            (Some(bytes), _) => Value::Text { address: 1, bytes },
            (_, Class::Other) => Value::Lanes(Vec::new()),
            (_, Class::Text) => {
                let (address, length) = (number(&take(8)?), number(&take(8)?));
                Value::Text { address, bytes: take(length as usize)? }
            }
            _ => {
                let lane = usize::from(ty.bytes);
                Value::Lanes(take(lane * usize::from(ty.lanes))?.chunks(lane).map(number).collect())
            }
        });
    }
    let Value::Text { bytes: format, .. } = values.first()?.clone() else { return None };
    types.remove(0);
    values.remove(0);
    Some(Call { node, work_item, format, types, values })
}
