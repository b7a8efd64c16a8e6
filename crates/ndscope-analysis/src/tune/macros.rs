//! The values that `-D` lists for a macro.

use super::expression::{Flag, Value};
use super::parse::is_name;
use std::ops::Range;

const MOST_VALUES: usize = 4096;

#[derive(Clone, Debug)]
pub struct Macro {
    pub name: String,
    /// Integers come first, in order.
    pub choices: Vec<Choice>,
    /// False for one that only the other flags use, which needs no build.
    pub is_passed: bool,
    pub captured: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Choice {
    /// `None` leaves the macro undefined.
    pub text: Option<String>,
    pub value: Value,
}

impl Choice {
    fn of(text: String) -> Self {
        Self { value: Value::of(&text), text: Some(text) }
    }
}

impl Macro {
    /// `NAME=8,16,half`, with ranges such as `1..4`, `8..64+8` and `8..256*2`. A bare `NAME` is
    /// tried undefined and as 1.
    pub fn parse(text: &str) -> Result<Self, String> {
        let flag = Flag { name: "-D", text: text.to_owned() };
        let name = text.split('=').next().unwrap_or_default();
        if !is_name(name.trim()) {
            return Err(flag.point_at(0..name.len(), "expected a macro's name, as in TILE=8,16"));
        }
        let mut choices = Vec::new();
        if name.len() == text.len() {
            choices = vec![Choice { text: None, value: Value::Number(0) }, Choice::of("1".into())];
        }
        for place in items(text, name.len() + 1) {
            let values = values(text[place.clone()].trim());
            let values = values.map_err(|what| flag.point_at(place.clone(), what))?;
            for choice in values.into_iter().map(Choice::of) {
                if !choices.iter().any(|it| it.value == choice.value) {
                    choices.push(choice);
                }
            }
            if choices.len() > MOST_VALUES {
                let what = format!("a macro can have {MOST_VALUES} values at most; give a step");
                return Err(flag.point_at(place, &what));
            }
        }
        choices.sort_by_key(|it| match it.value {
            Value::Number(number) => (false, number),
            Value::Word(_) => (true, 0),
        });
        Ok(Self { name: name.trim().to_owned(), choices, is_passed: true, captured: None })
    }

    pub fn is_as_captured(&self, choice: &Choice) -> bool {
        match (&choice.text, &self.captured) {
            (Some(_), Some(captured)) => choice.value == Value::of(captured),
            (text, captured) => text == captured,
        }
    }
}

/// What lies between the commas that are outside brackets.
fn items(text: &str, from: usize) -> Vec<Range<usize>> {
    let Some(list) = text.get(from..) else { return Vec::new() };
    let (mut items, mut start, mut depth) = (Vec::new(), from, 0_usize);
    for (at, character) in list.char_indices() {
        match character {
            '(' | '{' => depth += 1,
            ')' | '}' => depth = depth.saturating_sub(1),
            ',' if depth == 0 => {
                items.push(start..from + at);
                start = from + at + 1;
            }
            _ => {}
        }
    }
    items.push(start..text.len());
    items
}

fn values(item: &str) -> Result<Vec<String>, &'static str> {
    const FORMS: &str = "expected a range such as 1..8, 8..64+8 or 8..256*2";
    if item.is_empty() {
        return Err("expected a value");
    } else if item.contains(char::is_control) {
        return Err("a value must be on one line");
    }
    let Some((first, rest)) = item.split_once("..") else { return Ok(vec![item.to_owned()]) };
    let number = |text: &str| text.trim().parse::<i64>().map_err(|_| FORMS);
    let (last, factor, step) = match (rest.split_once('*'), rest.split_once('+')) {
        (Some((last, factor)), _) => (last, number(factor)?, 0),
        (_, Some((last, step))) => (last, 1, number(step)?),
        _ => (rest, 1, 1),
    };
    let (first, last) = (number(first)?, number(last)?);
    if first > last {
        return Err("a range must go from the smaller value to the larger");
    } else if step <= 0 && (factor < 2 || first < 1) {
        return Err("this range never grows");
    }
    let all = std::iter::successors(Some(first), |it| it.checked_mul(factor)?.checked_add(step));
    Ok(all.take_while(|it| *it <= last).take(MOST_VALUES + 1).map(|it| it.to_string()).collect())
}
