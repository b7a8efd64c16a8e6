//! The files that an `#include` may name, where a macro may have any of several definitions.

use super::expand::{Expander, spelt, tokens};
use super::options::{FlagKind, flags};
use super::scan::{Directive, leading_word};
use std::collections::BTreeMap;

const MOST_DEFINITIONS: usize = 256;
const MOST_MACROS: usize = 1 << 18;
const MOST_TRIES: usize = 1024;
const LONGEST_OPERAND: usize = 4096;
/// For one way to read one operand, and for all of them.
const FUEL: [usize; 2] = [1 << 20, 1 << 28];

/// One way to read an `#include`.
#[derive(Clone, Debug, PartialEq)]
pub struct Reading {
    pub name: Vec<u8>,
    pub is_angled: bool,
    /// It holds where each of these macros was last set by the directive with this number.
    pub given: Vec<(Vec<u8>, usize)>,
}

struct Definition {
    number: usize,
    /// What follows the name. `None` where the macro is not defined.
    text: Option<Vec<u8>>,
}

pub struct Macros {
    by_name: BTreeMap<Vec<u8>, Vec<Definition>>,
    fuel: usize,
}

impl Macros {
    /// The number for what holds before the source begins.
    pub const AT_START: usize = 0;

    pub fn new(options: &[u8]) -> Self {
        let mut by_name = BTreeMap::new();
        for flag in flags(options).take(MOST_MACROS) {
            let Some(name) = flag.subject() else { continue };
            let definition = |operand: &[u8]| {
                let rest = &operand[leading_word(operand).len()..];
                let text = match rest.iter().position(|&byte| byte == b'=') {
                    Some(at) => [&rest[..at], b" ", &rest[at + 1..]].concat(),
                    None => [rest, b" 1"].concat(),
                };
                let text = (flag.kind == FlagKind::Define).then_some(text);
                Definition { number: Self::AT_START, text }
            };
            let mut forms = vec![definition(&flag.operand)];
            if flag.spelling != flag.operand && flag.spelling.starts_with(name) {
                forms.push(definition(&flag.spelling));
            }
            by_name.insert(name.to_vec(), forms);
        }
        Self { by_name, fuel: FUEL[1] }
    }

    /// Adds what a `#define` or an `#undef` says to the states that its macro may be in, and drops
    /// those whose numbers it `ends`.
    pub fn note(&mut self, directive: &Directive, number: usize, ends: impl Fn(usize) -> bool) {
        let name = directive.subject();
        let text = match &directive.name[..] {
            _ if self.by_name.len() >= MOST_MACROS => return,
            b"define" => Some(directive.body[name.len()..].to_vec()),
            b"undef" => None,
            _ => return,
        };
        let undefined = || vec![Definition { number: Self::AT_START, text: None }];
        let states = self.by_name.entry(name.to_vec()).or_insert_with(undefined);
        states.retain(|it| !ends(it.number));
        if states.len() < MOST_DEFINITIONS
            && !states.iter().any(|it| it.number == number && it.text == text)
        {
            states.push(Definition { number, text });
        }
    }

    /// Whether the options or a directive have set the macro, other than by the numbers in `known`.
    pub fn is_set(&self, name: &[u8], known: impl Fn(usize) -> bool) -> bool {
        let is_news = |it: &Definition| match it.number {
            Self::AT_START => it.text.is_some(),
            number => !known(number),
        };
        self.by_name.get(name).is_some_and(|states| states.iter().any(is_news))
    }

    /// Every way to read the operand of an `#include`.
    pub fn readings(&mut self, operand: &[u8]) -> Vec<Reading> {
        if let Some(reading) = literal(operand) {
            return vec![reading];
        }
        // Counts through the choices like an odometer. Which macros are met depends on those before.
        let mut choices: Vec<(&Vec<u8>, &Vec<Definition>, usize)> = Vec::new();
        let mut readings = Vec::new();
        for _ in 0..MOST_TRIES {
            if operand.len() > LONGEST_OPERAND || self.fuel < FUEL[0] {
                break;
            }
            let definition = |name: &[u8]| {
                let (name, states) = self.by_name.get_key_value(name)?;
                let known = choices.iter().find(|it| it.0 == name).map(|it| it.2);
                choices.extend(known.is_none().then_some((name, states, 0)));
                states.get(known.unwrap_or(0))?.text.as_deref()
            };
            let mut fuel = FUEL[0];
            let expanded = Expander { definition, fuel: &mut fuel }.expand(tokens(operand), 0);
            self.fuel -= expanded.as_ref().map_or(FUEL[0], |_| FUEL[0] - fuel);
            if let Some(reading) = expanded.and_then(|tokens| literal(&spelt(&tokens))) {
                let given = choices.iter().filter_map(|&(name, states, index)| {
                    Some((name.clone(), states.get(index)?.number))
                });
                readings.push(Reading { given: given.collect(), ..reading });
            }
            while choices.pop_if(|(_, states, index)| *index + 1 >= states.len()).is_some() {}
            let Some((_, _, index)) = choices.last_mut() else { break };
            *index += 1;
        }
        readings
    }
}

/// The reading of an operand that needs no macro.
pub fn literal(operand: &[u8]) -> Option<Reading> {
    let (close, rest) = match operand {
        [b'"', rest @ ..] => (b'"', rest),
        [b'<', rest @ ..] => (b'>', rest),
        _ => return None,
    };
    let name = &rest[..rest.iter().take(LONGEST_OPERAND).position(|&byte| byte == close)?];
    Some(Reading { name: name.to_vec(), is_angled: close == b'>', given: Vec::new() })
}
