//! Integer expressions with C's operators, over a variant's macros and group size.

use ndscope_model::capsule::Type;
use ndscope_model::text::printable;
use std::ops::Range;

/// A macro's value. One that is no integer, such as `half` or `0.5f`, can only be compared.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Value {
    Number(i64),
    Word(std::rc::Rc<str>),
}

impl Value {
    pub fn of(text: &str) -> Self {
        let bare = text.trim().trim_start_matches('(').trim_end_matches(')');
        let number = match bare.strip_prefix('-') {
            Some(digits) => integer(digits).map(|it| -it),
            None => integer(bare),
        };
        number.map_or_else(|| Self::Word(text.into()), Self::Number)
    }
}

/// A literal as C reads it.
pub fn integer(text: &str) -> Option<i64> {
    let text = text.trim_end_matches(['u', 'U', 'l', 'L']);
    let (digits, radix) = match text.strip_prefix("0x").or(text.strip_prefix("0X")) {
        Some(digits) => (digits, 16),
        None => (text, if text.starts_with('0') { 8 } else { 10 }),
    };
    i64::from_str_radix(digits, radix).ok().filter(|_| !digits.starts_with(['+', '-']))
}

#[derive(Clone, Debug, PartialEq)]
pub enum Term {
    Constant(Value),
    Macro(usize),
    Group(usize),
    /// An operator or a function, by its spelling.
    Apply(&'static str, Vec<Node>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Node {
    pub term: Term,
    pub place: Range<usize>,
}

/// A flag with its value, which messages quote.
#[derive(Clone, Debug, PartialEq)]
pub struct Flag {
    pub name: &'static str,
    pub text: String,
}

impl Flag {
    /// `what`, then the flag with marks under `place`.
    pub fn point_at(&self, place: Range<usize>, what: &str) -> String {
        let width = |range: Range<usize>| printable(&self.text[range]).chars().count();
        let margin = " ".repeat(self.name.len() + 2 + width(0..place.start));
        format!("{what}\n{self}\n{margin}{}", "^".repeat(width(place).max(1)))
    }
}

impl std::fmt::Display for Flag {
    fn fmt(&self, to: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(to, "{} '{}'", self.name, printable(&self.text))
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Expression {
    pub flag: Flag,
    pub root: Node,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    Overflow,
    DivisionByZero,
    BadShift,
    NotANumber,
    NotAType,
    /// The driver chooses the group's size, or the build does.
    NoGroup,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Faulty<'a> {
    pub fault: Fault,
    node: &'a Node,
    flag: &'a Flag,
}

impl Faulty<'_> {
    pub fn message(&self) -> String {
        let what = match self.fault {
            Fault::Overflow => "the result does not fit into 64 bits",
            Fault::DivisionByZero => "division by zero",
            Fault::BadShift => "a shift must be by 0 to 62 bits",
            Fault::NotANumber => "a value that is no integer can only be compared, by == or !=",
            Fault::NotAType => "sizeof needs a built-in type, such as float4",
            Fault::NoGroup => "the group's size is unknown where the driver chooses it",
        };
        self.flag.point_at(self.node.place.clone(), what)
    }
}

#[derive(Clone, Copy)]
pub struct Scope<'a> {
    pub macros: &'a dyn Fn(usize) -> Value,
    pub group: Option<[u64; 3]>,
}

impl Expression {
    pub fn evaluate(&self, scope: Scope<'_>) -> Result<i64, Faulty<'_>> {
        self.root.number(scope).map_err(|(fault, node)| Faulty { fault, node, flag: &self.flag })
    }

    pub fn uses_group(&self) -> bool {
        self.root.any(&|term| matches!(term, Term::Group(_)))
    }

    pub fn uses_macro(&self, index: usize) -> bool {
        self.root.any(&|term| *term == Term::Macro(index))
    }
}

impl Node {
    fn any(&self, wanted: &dyn Fn(&Term) -> bool) -> bool {
        match &self.term {
            Term::Apply(_, operands) => operands.iter().any(|it| it.any(wanted)),
            leaf => wanted(leaf),
        }
    }

    fn number(&self, scope: Scope<'_>) -> Result<i64, (Fault, &Self)> {
        match self.value(scope)? {
            Value::Number(number) => Ok(number),
            Value::Word(_) => Err((Fault::NotANumber, self)),
        }
    }

    fn value(&self, scope: Scope<'_>) -> Result<Value, (Fault, &Self)> {
        let (operator, operands) = match &self.term {
            Term::Constant(value) => return Ok(value.clone()),
            Term::Macro(index) => return Ok((scope.macros)(*index)),
            Term::Group(axis) => {
                let size = scope.group.ok_or((Fault::NoGroup, self))?[*axis];
                return size.try_into().map(Value::Number).map_err(|_| (Fault::Overflow, self));
            }
            Term::Apply(operator, operands) => (*operator, operands),
        };
        let number = |at: usize| operands[at].number(scope);
        let value = |at: usize| operands[at].value(scope);
        Ok(Value::Number(match (operator, operands.len()) {
            ("?", _) => return value(if number(0)? != 0 { 1 } else { 2 }),
            ("&&", _) => (number(0)? != 0 && number(1)? != 0).into(),
            ("||", _) => (number(0)? != 0 || number(1)? != 0).into(),
            ("==", _) => (value(0)? == value(1)?).into(),
            ("!=", _) => (value(0)? != value(1)?).into(),
            ("sizeof", _) => size_of(&value(0)?).ok_or((Fault::NotAType, &operands[0]))?,
            ("!", _) => (number(0)? == 0).into(),
            ("~", _) => !number(0)?,
            (sign, 1) => arithmetic(sign, 0, number(0)?).map_err(|fault| (fault, self))?,
            _ => arithmetic(operator, number(0)?, number(1)?).map_err(|fault| (fault, self))?,
        }))
    }
}

fn size_of(value: &Value) -> Option<i64> {
    let Value::Word(name) = value else { return None };
    Some(Type::parse(name)?.bytes() as i64)
}

fn arithmetic(operator: &str, a: i64, b: i64) -> Result<i64, Fault> {
    let (a, b) = (i128::from(a), i128::from(b));
    let ceiling = || a / b + i128::from(a % b != 0 && (a < 0) == (b < 0));
    let wide = match operator {
        "/" | "%" | "ceil_div" | "round_up" if b == 0 => return Err(Fault::DivisionByZero),
        "<<" | ">>" if !(0..63).contains(&b) => return Err(Fault::BadShift),
        "+" => a + b,
        "-" => a - b,
        "*" => a * b,
        "/" => a / b,
        "%" => a % b,
        "<<" => a << b,
        ">>" => a >> b,
        "&" => a & b,
        "|" => a | b,
        "^" => a ^ b,
        "<" => (a < b).into(),
        "<=" => (a <= b).into(),
        ">" => (a > b).into(),
        ">=" => (a >= b).into(),
        "min" => a.min(b),
        "max" => a.max(b),
        "ceil_div" => ceiling(),
        "round_up" => ceiling() * b,
        _ => unreachable!("the parser knows no `{operator}`"),
    };
    wide.try_into().map_err(|_| Fault::Overflow)
}
