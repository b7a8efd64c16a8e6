//! What a kernel's tokens suggest about its parameters. Macros are not expanded, so these are hints.

use crate::source::definition;
use ndscope_format::includes::{leading_word, without_comments};

const PAIRS: [&str; 14] =
    ["==", "!=", "<=", ">=", "+=", "-=", "*=", "/=", "|=", "&=", "^=", "<<", ">>", "&&"];
const IDS: [&str; 3] = ["get_global_id", "get_group_id", "get_local_id"];

pub struct Body {
    tokens: Vec<String>,
    /// Otherwise a macro makes the kernel, and the tokens are those of the whole source.
    is_found: bool,
}

impl Body {
    pub fn of(source: &[u8], kernel: &str) -> Self {
        let code = without_comments(source);
        let start = definition(&code, kernel);
        let mut tokens = tokens(&code[start.unwrap_or(0)..]);
        if start.is_some() {
            tokens.truncate(closing(&tokens, "{", "}").unwrap_or(tokens.len()));
        }
        Self { tokens, is_found: start.is_some() }
    }

    pub fn has(&self, word: &str) -> bool {
        self.tokens.iter().any(|token| token == word)
    }

    pub fn dimensions(&self) -> usize {
        let calls = self.tokens.windows(3).filter(|it| IDS.contains(&&it[0][..]));
        let asked = calls.filter_map(|it| it[2].trim_end_matches(['u', 'U']).parse::<usize>().ok());
        asked.max().unwrap_or(0).min(2) + 1
    }

    pub fn has_loop(&self) -> bool {
        !self.is_found || self.has("for") || self.has("while")
    }

    pub fn works_in_groups(&self) -> bool {
        ["get_local_id", "get_group_id", "barrier"].iter().any(|word| self.has(word))
    }

    /// Whether the name stands next to one of the `operators`.
    pub fn meets(&self, name: &str, operators: &[&str]) -> bool {
        let is_operator =
            |token: Option<&String>| token.is_some_and(|it| operators.contains(&&it[..]));
        self.uses(name)
            .any(|(before, after)| is_operator(before.last()) || is_operator(after.first()))
    }

    /// Whether every use is `name[i]`, where `i` is the work-item's own number.
    pub fn is_one_to_one(&self, name: &str) -> bool {
        const OWN: [&str; 4] = ["get_global_id", "(", "0", ")"];
        let starts = |tokens: &[String], end: &str| {
            tokens.len() > OWN.len() && tokens[..OWN.len()] == OWN && tokens[OWN.len()] == end
        };
        let is_own = |variable: &str| {
            let is_set = |after: &[String]| match after.first().map(String::as_str) {
                Some("=" | "+=" | "-=" | "*=" | "<<") => true,
                _ => after.starts_with(&["+".into(), "+".into()]),
            };
            let mut settings = self.uses(variable).map(|it| it.1).filter(|it| is_set(it));
            settings.next().is_some_and(|it| starts(&it[1..], ";")) && settings.next().is_none()
        };
        self.is_found
            && self.uses(name).all(|(_, after)| match after {
                [open, index, close, ..] if open == "[" && close == "]" => is_own(index),
                [open, rest @ ..] => open == "[" && starts(rest, "]"),
                [] => false,
            })
    }

    /// Whether the kernel only stores or accumulates there. `None` if its body was not found.
    pub fn is_output(&self, name: &str) -> Option<bool> {
        let is_store = |(before, after): (&[String], &[String])| {
            // Back to the function whose argument it is.
            let statement = before.rsplit(|it| matches!(&it[..], ";" | "{" | "}")).next();
            let first = statement.and_then(<[String]>::first).map_or("", String::as_str);
            let is_last_argument = before.last().is_some_and(|it| it == ",");
            let indexed = after.first().filter(|it| *it == "[").and(closing(after, "[", "]"));
            let mut rest = indexed.map_or(&[][..], |end| &after[end + 1..]);
            while let [dot, _, more @ ..] = rest
                && dot == "."
            {
                rest = more;
            }
            let mut callee = before.iter().rev().filter(|it| *it != "&").skip(1);
            rest.first().is_some_and(|it| it == "=")
                || first.starts_with("vstore") && is_last_argument
                || callee
                    .next()
                    .is_some_and(|it| it.starts_with("atom") || it.starts_with("write_image"))
        };
        self.is_found.then(|| self.uses(name).all(is_store))
    }

    /// The tokens before and after each use of a name.
    fn uses(&self, name: &str) -> impl Iterator<Item = (&[String], &[String])> {
        let places = self.tokens.iter().enumerate().filter(move |(_, token)| *token == name);
        let sides = places.map(|(at, _)| (&self.tokens[..at], &self.tokens[at + 1..]));
        sides.filter(|(before, _)| before.last().is_none_or(|it| it != "."))
    }
}

fn tokens(mut code: &[u8]) -> Vec<String> {
    let mut tokens = Vec::new();
    while let rest @ [_, ..] = code.trim_ascii_start() {
        let is_pair = PAIRS.iter().any(|pair| rest.starts_with(pair.as_bytes()));
        let length = leading_word(rest).len().max(1 + usize::from(is_pair));
        tokens.push(String::from_utf8_lossy(&rest[..length]).into_owned());
        code = &rest[length..];
    }
    tokens
}

/// The index of the bracket that closes the first token.
fn closing(tokens: &[String], open: &str, close: &str) -> Option<usize> {
    let mut depth = 0_isize;
    tokens.iter().position(|token| {
        depth += isize::from(token == open) - isize::from(token == close);
        depth == 0
    })
}
