//! `dprintf`: `printf` on the host, where `%?` shows any value as `print` would.

use super::evaluator::Evaluator;
use super::pointers::Pointer;
use super::{Format, Question, Refusal, State, Unknown};
use crate::printf::{self, ArgumentType, Class, Value};
use crate::rewrite::{argument_type, literal};
use crate::syntax::{Kind, Node, Program, Space};

pub const NO_FORMAT: &str = "the first argument must be a format in quotes, as in \"%d\\n\", i";
/// Of a string in memory.
const LONGEST_TEXT: u64 = 4096;

struct Call<'a> {
    format: Vec<u8>,
    arguments: &'a [Node],
    types: Vec<ArgumentType>,
    /// The arguments of `%?`, which count as strings.
    shown: Vec<usize>,
}

impl<'a> Call<'a> {
    fn new(program: &Program, call: &'a Node) -> Option<Self> {
        let (format, arguments) = call.children.split_first()?;
        let (format, shown) = printf::with_any_as_text(&literal(program, format)?);
        let mut types = Vec::from_iter(arguments.iter().map(argument_type));
        for (_, ty) in types.iter_mut().enumerate().filter(|it| shown.contains(&it.0)) {
            (ty.class, ty.bytes, ty.lanes) = (Class::Text, 8, 1);
        }
        Some(Self { format, arguments, types, shown })
    }
}

pub fn check(program: &Program, call: &Node) -> Result<(), Refusal> {
    let call = Call::new(program, call).ok_or(Refusal::Wrong(NO_FORMAT.into()))?;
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
            _ if call.shown.contains(&at) && literal(program, argument).is_none() => {
                let value = evaluator.value(argument)?;
                let text = value.text(program, evaluator.state, Format::Natural)?;
                Value::Text { address: 1, bytes: text.into() }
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
        let start = pointer.address(Space::Constant)?;
        let room = self.state.extent(start.object).end.saturating_sub(start.offset);
        let bytes = self.state.read(start, (room.max(1) as u64).min(LONGEST_TEXT))?;
        let bytes = bytes.into_iter().map_while(|it| it.filter(|&it| it != 0)).collect();
        Ok(Value::Text { address: pointer.bits(self.state).unwrap_or(1), bytes })
    }
}
