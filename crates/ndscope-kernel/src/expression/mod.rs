//! The debugger's expressions: parsed where a kernel stands, and worked out from its record.

mod asking;
mod calls;
mod effects;
mod evaluator;
mod literals;
mod numbers;
mod numerals;
mod objects;
mod operators;
mod parts;
mod pointers;
mod printing;
mod screening;
mod slices;
#[cfg(test)]
mod tests;
mod text;
mod value;

pub(crate) use printing::{printed, printed_by_probe};
pub(crate) use value::Value;

use crate::front::{Front, Subject};
use crate::syntax::{Node, Program, Space, VariableId};
use crate::{Error, Job};
use asking::Asker;
use evaluator::Evaluator;
use ndscope_model::capsule::Type as Number;
use std::ops::Range;
use std::rc::Rc;

/// A place in a function at which an expression could stand, before the token.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Spot {
    pub token: usize,
    pub form: Form,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Form {
    /// Before a statement that is no declaration, and may be the only one of an `if` or a loop.
    Statement,
    /// Before a declaration in a block, or before a block's closing brace.
    InBlock,
    /// Before a loop's condition or step, where a comma operator may stand.
    Operand,
}

/// An expression without side effects.
pub(crate) struct Question {
    /// The program that it was asked of, with the expression's tokens appended, and the functions
    /// and variables that only the expression reaches. All earlier ids and spans hold.
    pub program: Rc<Program>,
    pub node: Node,
    /// The `N` of `A@N`, where `node` is the first element.
    pub count: Option<Node>,
}

#[derive(Debug)]
pub(crate) enum Refusal {
    /// The expression is at fault.
    Wrong(String),
    /// A name that is not in view here.
    Undeclared(String),
    Failed(Error),
}

/// `program` is the subject's, or that of an earlier question.
pub(crate) fn ask(
    front: &mut Front,
    job: &mut Job<'_>,
    subject: &Subject,
    program: &Rc<Program>,
    spot: Spot,
    text: &str,
) -> Result<Question, Refusal> {
    Asker { front, device: job, recipe: &subject.recipe, program, spot }.ask(text)
}

/// As [`ask`], for `printf`'s arguments. The node is the call. `%?` takes any number or vector.
pub(crate) fn ask_to_print(
    front: &mut Front,
    job: &mut Job<'_>,
    subject: &Subject,
    program: &Rc<Program>,
    spot: Spot,
    arguments: &str,
) -> Result<Question, Refusal> {
    Asker { front, device: job, recipe: &subject.recipe, program, spot }.ask_to_print(arguments)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Object {
    Variable(VariableId),
    /// The memory behind one of the kernel's arguments, from where that points.
    Argument(usize),
}

/// It may lie outside its object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Address {
    pub object: Object,
    pub offset: i64,
}

/// `None` for a byte that has not been assigned.
pub(crate) type Bytes = Vec<Option<u8>>;

/// Why an expression has no value here.
#[derive(Debug)]
pub(crate) enum Unknown {
    /// It reads what has not been assigned. With the source of that operand.
    Unassigned(String),
    /// Such as a division by zero, or a read outside an object.
    Undefined(String),
    /// Only the kernel itself can tell: it calls one of the user's functions, or reads an image or
    /// a table at program scope.
    NeedsLaunch,
    Failed(Error),
}

/// What `get_global_id` and its kin give.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Ids {
    pub dimensions: u32,
    pub global: [u64; 3],
    pub local: [u64; 3],
    pub group: [u64; 3],
    pub global_size: [u64; 3],
    pub local_size: [u64; 3],
    pub groups: [u64; 3],
    pub offset: [u64; 3],
}

/// A work-item at one step.
pub(crate) trait State {
    fn ids(&self) -> Ids;

    /// `Undefined` unless all of them lie in the [extent](Self::extent). It may be slow, so ask once
    /// for a whole array.
    fn read(&mut self, address: Address, bytes: u64) -> Result<Bytes, Unknown>;

    /// The offsets that may be read.
    fn extent(&self, object: Object) -> Range<i64>;

    /// Where a pointer with these bits points, if that is in or near an object.
    fn locate(&self, space: Space, bits: u64) -> Option<Address>;

    /// `None` for a variable whose address the kernel never takes.
    fn bits(&self, address: Address) -> Option<u64>;

    /// Has the device work out `code`, which is OpenCL C without the user's names, and in which
    /// `a0`, `a1` and so on stand for the operands. Each new `code` takes a build.
    fn calculate(
        &mut self,
        code: &str,
        operands: &[(Number, Vec<u8>)],
        result: Number,
    ) -> Result<Vec<u8>, Unknown>;
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Format {
    #[default]
    Natural,
    /// Floating-point numbers show their bits.
    Hexadecimal,
    Binary,
    Octal,
    Signed,
    Unsigned,
    Character,
}

/// What a value can be opened into.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Parts {
    #[default]
    None,
    /// Members or lanes.
    Named(u64),
    /// An array's elements, or those from a pointer to the end of its object.
    Indexed(u64),
}

pub(crate) struct Part {
    /// Such as `x` or `[3]`.
    pub name: String,
    /// What leads to it from the whole, such as `.x` or `[3]`.
    pub suffix: String,
    pub value: Value,
}

pub(crate) fn evaluate(question: &Question, state: &mut dyn State) -> Result<Value, Unknown> {
    let mut evaluator = Evaluator { program: &question.program, state };
    match &question.count {
        Some(count) => evaluator.slice(&question.node, count),
        None => evaluator.value(&question.node),
    }
}
