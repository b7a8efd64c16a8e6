//! `dprintf`: `printf` on the host, where `%?` shows any number or vector as `print` would.

use super::evaluator::Evaluator;
use super::numbers::{Lanes, number_of};
use super::pointers::Pointer;
use super::text::numbers;
use super::{Format, Question, Refusal, State, Unknown};
use crate::printf::{self, ArgumentType, Class, Value};
use crate::rewrite::{self, argument_type, literal};
use crate::syntax::{Kind, Node, Program, Space};

pub const NO_FORMAT: &str = "the first argument must be a format in quotes, as in \"%d\\n\", i";
/// Of a string in memory.
const LONGEST_TEXT: u64 = 4096;

struct Call<'a> {
    format: Vec<u8>,
    arguments: &'a [Node],
    types: Vec<ArgumentType>,
    /// The arguments that `%?` turns into strings.
    shown: Vec<usize>,
}

impl<'a> Call<'a> {
    fn new(program: &Program, call: &'a Node) -> Option<Self> {
        let (format, arguments) = call.children.split_first()?;
        let (format, mut shown) = printf::with_any_as_text(&literal(program, format)?);
        shown.retain(|&at| {
            arguments.get(at).is_none_or(|it| argument_type(it).class != Class::Text)
        });
        let mut types = Vec::from_iter(arguments.iter().map(argument_type));
        for (_, ty) in types.iter_mut().enumerate().filter(|it| shown.contains(&it.0)) {
            (ty.class, ty.bytes, ty.lanes) = (Class::Text, 8, 1);
        }
        Some(Self { format, arguments, types, shown })
    }
}

pub fn check(program: &Program, call: &Node) -> Result<(), Refusal> {
    let call = Call::new(program, call).ok_or(Refusal::Wrong(NO_FORMAT.into()))?;
    let mut shown = call.shown.iter().filter_map(|&at| call.arguments.get(at));
    if let Some(other) = shown.find(|it| number_of(&it.ty).is_none()) {
        let name = &other.ty.written;
        return Err(Refusal::Wrong(format!(
            "`%?` takes a number or a vector, but is given `{name}`"
        )));
    }
    let Some(misfit) = printf::misfit(&call.format, &call.types) else { return Ok(()) };
    let lacks_shown = misfit.argument.is_none() && call.shown.contains(&call.types.len());
    Err(Refusal::Wrong(if lacks_shown {
        misfit.message.replace("s` has no", "?` has no")
    } else {
        misfit.message
    }))
}

/// What a [call of `printf`](super::ask_to_print) prints.
pub(crate) fn printed(question: &Question, state: &mut dyn State) -> Result<String, Unknown> {
    let program = &*question.program;
    let call = Call::new(program, &question.node).ok_or(Unknown::NeedsLaunch)?;
    let (mut evaluator, mut values) = (Evaluator { program, state }, Vec::new());
    for (at, (argument, ty)) in call.arguments.iter().zip(&call.types).enumerate() {
        values.push(match ty.class {
            _ if call.shown.contains(&at) => {
                shown(argument, &evaluator.value(argument)?.bytes(evaluator.state)?)
            }
            Class::Text => evaluator.printed_text(argument)?,
            Class::Pointer => {
                let bits = evaluator.pointer(argument)?.bits(evaluator.state);
                Value::Lanes(vec![bits.ok_or_else(Pointer::without_bits)?])
            }
            _ => Value::Lanes(evaluator.lanes(argument)?.each().map(|it| it.bits).collect()),
        });
    }
    Ok(printf::format(&call.format, &call.types, &values))
}

/// As [`printed`], with the values that a probe has recorded.
pub(crate) fn printed_by_probe(program: &Program, recorded: &rewrite::Call<'_>) -> String {
    let Some(call) = Call::new(program, recorded.node) else { return recorded.printed().text };
    let values = call.arguments.iter().zip(&recorded.values).enumerate();
    let values = values.map(|(at, (argument, value))| match (value, number_of(&argument.ty)) {
        (Value::Lanes(bits), Some(number)) if call.shown.contains(&at) => {
            shown(argument, &Lanes::new(number, |at| bits.get(at).copied().unwrap_or(0)).bytes())
        }
        _ => value.clone(),
    });
    printf::format(&call.format, &call.types, &Vec::from_iter(values))
}

fn shown(argument: &Node, bytes: &[Option<u8>]) -> Value {
    Value::Text { address: 1, bytes: numbers(&argument.ty, bytes, Format::Natural).into() }
}

impl Evaluator<'_> {
    fn printed_text(&mut self, mut node: &Node) -> Result<Value, Unknown> {
        while let (Kind::Conditional, [condition, first, second]) =
            (&node.bare().kind, &node.bare().children[..])
        {
            node = if self.truth(condition)? { first } else { second };
        }
        if let Some(bytes) = literal(self.program, node) {
            return Ok(Value::Text { address: 1, bytes });
        }
        let pointer = self.pointer(node)?;
        if pointer == Pointer::NULL {
            return Ok(Value::Text { address: 0, bytes: Vec::new() });
        }
        let start = pointer.address(Space::Constant, self.state)?;
        let room = self.state.extent(start.object).end.saturating_sub(start.offset);
        let bytes = self.state.read(start, (room.max(1) as u64).min(LONGEST_TEXT))?;
        let bytes = bytes.into_iter().map_while(|it| it.filter(|&it| it != 0)).collect();
        Ok(Value::Text { address: pointer.bits(self.state).unwrap_or(1), bytes })
    }
}
