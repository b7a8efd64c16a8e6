//! The `#line` directives in an inlined text: writing them, and reading places back.
//!
//! Drivers differ in which escapes they take in a file's name, so none is used: awkward bytes are
//! written as `%22`. A name that ends in `%+5` counts its lines 5 too high, to keep `__LINE__`.

use super::text::line_breaks;
use ndscope_format::includes::{Directive, directives, leading_word};

#[derive(Clone, Debug, PartialEq)]
pub struct Location {
    pub file: String,
    pub line: u64,
}

/// `text` in a form that may stand between quotes.
pub fn escaped(text: &str) -> String {
    let mut escaped = String::new();
    for character in text.chars() {
        if character.is_ascii_control() || matches!(character, '"' | '\\' | '%' | '?') {
            escaped += &format!("%{:02x}", u32::from(character));
        } else {
            escaped.push(character);
        }
    }
    escaped
}

fn unescaped(name: &str) -> String {
    let mut pieces = name.split('%');
    let mut text = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        match piece.get(..2).and_then(|digits| u8::from_str_radix(digits, 16).ok()) {
            Some(byte) => text += &format!("{}{}", char::from(byte), &piece[2..]),
            None => text += &format!("%{piece}"),
        }
    }
    text
}

/// What the compiler takes the next line for.
#[derive(Clone, Debug)]
pub struct Position {
    name: String,
    shift: u64,
    pub line: u64,
}

impl Position {
    /// The start of a file whose first line has the number `line`.
    pub fn start(file: &str, line: u64) -> Self {
        let name = if is_drivers_name(file) { format!("./{file}") } else { escaped(file) };
        Self { name, shift: line.saturating_sub(1), line: line.max(1) }
    }

    /// Obeys a `#line`, and says whether `directive` is one.
    pub fn follow(&mut self, directive: &Directive) -> bool {
        let Some((line, name)) = line_directive(directive) else { return false };
        *self = Self { name: name.unwrap_or(self.name.clone()), shift: 0, line };
        true
    }

    pub fn directive(&self) -> String {
        match self.shift {
            0 => format!("#line {} \"{}\"\n", self.line, self.name),
            shift => format!("#line {} \"{}%+{shift}\"\n", self.line, self.name),
        }
    }
}

fn line_directive(directive: &Directive) -> Option<(u64, Option<String>)> {
    let (number, rest) = match &directive.name[..] {
        b"line" => directive.body.split_at(leading_word(&directive.body).len()),
        number => (number, &directive.body[..]),
    };
    let line: u32 = str::from_utf8(number).ok()?.parse().ok()?;
    let quoted = rest.trim_ascii_start().strip_prefix(b"\"");
    let name = quoted.and_then(|it| Some(&it[..memchr::memrchr(b'"', it)?]));
    Some((line.into(), name.map(|name| String::from_utf8_lossy(name).into_owned())))
}

/// Leads from a place in a compiler's message to the user's file.
#[derive(Debug, Default)]
pub struct LineMap {
    /// The line of the whole text at which each `#line` takes effect, with its number and name.
    marks: Vec<(u64, u64, String)>,
}

impl LineMap {
    pub fn of(inlined: &[u8]) -> Self {
        let (mut marks, mut line, mut counted) = (Vec::new(), 1, 0);
        for directive in directives(inlined) {
            if let Some((number, Some(name))) = line_directive(&directive) {
                line += line_breaks(&inlined[counted..directive.span.end]);
                counted = directive.span.end;
                marks.push((line, number, name));
            }
        }
        Self { marks }
    }

    /// The name that each `#line` gives, in their order.
    pub(crate) fn names(&self) -> impl Iterator<Item = String> {
        self.marks.iter().map(|mark| location(&mark.2, mark.1).file)
    }

    /// `None` for a place outside the text, such as one in the driver's own headers.
    pub fn locate(&self, name: &str, line: u64) -> Option<Location> {
        if !is_drivers_name(name) {
            return self.marks.iter().any(|mark| mark.2 == name).then(|| location(name, line));
        }
        let (start, number, name) = self.marks.iter().rfind(|mark| mark.0 <= line)?;
        Some(location(name, number.saturating_add(line - start)))
    }
}

/// What a driver that does not obey `#line` calls the whole text.
fn is_drivers_name(name: &str) -> bool {
    ["input.cl", "<kernel>", "<source>", "<stdin>"].contains(&name)
}

fn location(name: &str, line: u64) -> Location {
    let shifted = name.rsplit_once("%+").and_then(|(name, by)| Some((name, by.parse().ok()?)));
    let (name, shift) = shifted.unwrap_or((name, 0));
    Location { file: unescaped(name), line: line.saturating_sub(shift) }
}
