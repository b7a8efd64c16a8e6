//! Reads expressions. An error quotes the flag and marks the place.

use super::expression::{Expression, Flag, Node, Term, Value, integer};
use std::ops::Range;

/// It bounds the depth of the recursion.
const MOST_TOKENS: usize = 256;

/// From the loosest to the tightest, as in C.
const BINARY: [&[&str]; 10] = [
    &["||"],
    &["&&"],
    &["|"],
    &["^"],
    &["&"],
    &["==", "!="],
    &["<", "<=", ">", ">="],
    &["<<", ">>"],
    &["+", "-"],
    &["*", "/", "%"],
];
const UNARY: [&str; 4] = ["-", "+", "!", "~"];
const FUNCTIONS: [(&str, usize); 5] =
    [("min", 2), ("max", 2), ("ceil_div", 2), ("round_up", 2), ("sizeof", 1)];

/// What a name stands for, or why it cannot be used.
pub type Names<'a> = &'a dyn Fn(&str) -> Result<Term, String>;

/// The expressions, with commas between them, in the flag's text from the byte `from` on.
pub fn list(flag: &Flag, from: usize, names: Names<'_>) -> Result<Vec<Expression>, String> {
    let mut parser = Parser { flag, names, tokens: tokens(flag, from)?, at: 0 };
    let roots = parser.list()?;
    match parser.peek() {
        "" => Ok(roots.into_iter().map(|root| Expression { flag: flag.clone(), root }).collect()),
        "=" => Err(parser.mistake("`=` is no operator here; `==` compares")),
        ")" => Err(parser.mistake("this `)` closes nothing")),
        _ => Err(parser.mistake("expected an operator")),
    }
}

pub fn one(flag: &Flag, from: usize, names: Names<'_>) -> Result<Expression, String> {
    let mut list = list(flag, from, names)?;
    match list.get(1) {
        Some(second) => Err(flag.point_at(
            second.root.place.clone(),
            &format!("{} takes one expression; give the flag again for another", flag.name),
        )),
        None => Ok(list.remove(0)),
    }
}

pub fn is_name(text: &str) -> bool {
    text.starts_with(|it: char| !it.is_ascii_digit()) && text.chars().all(is_in_name)
}

fn is_in_name(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

/// The last one is empty, and marks the end.
fn tokens(flag: &Flag, from: usize) -> Result<Vec<Range<usize>>, String> {
    let (text, mut at, mut tokens) = (flag.text.as_str(), from, Vec::new());
    loop {
        let rest = text[at..].trim_start();
        at = text.len() - rest.len();
        let until = |ends: &dyn Fn(char) -> bool| rest.find(ends).unwrap_or(rest.len());
        let is_pair = |it: &&str| it.len() == 2 && rest.starts_with(it);
        let length = match rest.chars().next() {
            None => 0,
            Some('0'..='9') => until(&|it| !is_in_name(it) && it != '.'),
            Some('"') => match rest[1..].find('"') {
                Some(inside) => inside + 2,
                None => return Err(flag.point_at(at..at + 1, "this quote is never closed")),
            },
            Some(first) if is_in_name(first) => until(&|it| !is_in_name(it)),
            Some(_) if BINARY.into_iter().flatten().any(is_pair) => 2,
            Some(other) => other.len_utf8(),
        };
        tokens.push(at..at + length);
        at += length;
        if length == 0 {
            return Ok(tokens);
        } else if tokens.len() > MOST_TOKENS {
            return Err(format!("{} has more than {MOST_TOKENS} words and signs", flag.name));
        }
    }
}

struct Parser<'a> {
    flag: &'a Flag,
    names: Names<'a>,
    tokens: Vec<Range<usize>>,
    at: usize,
}

impl<'a> Parser<'a> {
    fn peek(&self) -> &'a str {
        &self.flag.text[self.tokens[self.at].clone()]
    }

    fn mistake(&self, what: &str) -> String {
        self.flag.point_at(self.tokens[self.at].clone(), what)
    }

    fn take(&mut self, wanted: &str) -> bool {
        let is_there = self.peek() == wanted;
        self.at += usize::from(is_there);
        is_there
    }

    fn expect(&mut self, wanted: &str) -> Result<(), String> {
        if self.take(wanted) { Ok(()) } else { Err(self.mistake(&format!("expected `{wanted}`"))) }
    }

    /// A node from the token `first` to the last one taken.
    fn node(&self, first: usize, term: Term) -> Node {
        Node { term, place: self.tokens[first].start..self.tokens[self.at - 1].end }
    }

    fn list(&mut self) -> Result<Vec<Node>, String> {
        let mut list = vec![self.conditional()?];
        while self.take(",") {
            list.push(self.conditional()?);
        }
        Ok(list)
    }

    fn conditional(&mut self) -> Result<Node, String> {
        let (first, condition) = (self.at, self.binary(0)?);
        if !self.take("?") {
            return Ok(condition);
        }
        let then = self.conditional()?;
        self.expect(":")?;
        let otherwise = self.conditional()?;
        Ok(self.node(first, Term::Apply("?", vec![condition, then, otherwise])))
    }

    fn binary(&mut self, loosest: usize) -> Result<Node, String> {
        let (first, mut left) = (self.at, self.operand()?);
        loop {
            let found = BINARY.iter().enumerate().skip(loosest).find_map(|(level, operators)| {
                Some((level, *operators.iter().find(|it| **it == self.peek())?))
            });
            let Some((level, operator)) = found else { return Ok(left) };
            self.at += 1;
            let right = self.binary(level + 1)?;
            left = self.node(first, Term::Apply(operator, vec![left, right]));
        }
    }

    fn operand(&mut self) -> Result<Node, String> {
        let (first, token) = (self.at, self.peek());
        if let Some(sign) = UNARY.into_iter().find(|sign| self.take(sign)) {
            let operand = self.operand()?;
            return Ok(self.node(first, Term::Apply(sign, vec![operand])));
        } else if self.take("(") {
            let inner = self.conditional()?;
            self.expect(")")?;
            return Ok(self.node(first, inner.term));
        }
        let term = match token.chars().next() {
            Some('"') => Ok(Term::Constant(Value::of(&token[1..token.len() - 1]))),
            Some('0'..='9') => integer(token).map(|it| Term::Constant(Value::Number(it))).ok_or(
                "expected an integer of 64 bits; to compare with another value, put it in \"quotes\""
                    .to_owned(),
            ),
            _ if !is_name(token) => Err("expected a number, a name or `(`".to_owned()),
            _ if &self.flag.text[self.tokens[first + 1].clone()] == "(" => return self.call(),
            _ => (self.names)(token),
        };
        let term = term.map_err(|what| self.mistake(&what))?;
        self.at += 1;
        Ok(self.node(first, term))
    }

    fn call(&mut self) -> Result<Node, String> {
        let first = self.at;
        let Some((name, wanted)) = FUNCTIONS.into_iter().find(|(name, _)| self.take(name)) else {
            let known = FUNCTIONS.map(|(name, _)| name).join(", ");
            return Err(self.mistake(&format!("no such function; there are {known}")));
        };
        self.expect("(")?;
        let operands = self.list()?;
        self.expect(")")?;
        let (is_right, node) = (operands.len() == wanted, Term::Apply(name, operands));
        let node = self.node(first, node);
        if is_right {
            return Ok(node);
        }
        let wanted = ndscope_model::text::counted(wanted as u64, "argument");
        Err(self.flag.point_at(node.place, &format!("{name} takes {wanted}")))
    }
}
