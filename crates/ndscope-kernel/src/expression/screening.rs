//! Refuses text that could reach out of its parentheses, or overwhelm the parser.

use crate::preprocess::{Token, words};
use ndscope_model::text::count;

const MOST_BYTES: usize = 4096;
/// libclang takes a frame of its own stack for each token of `!!!…x`.
const MOST_TOKENS: usize = 1000;

/// As the user wrote it.
pub fn check_text(text: &str) -> Result<(), String> {
    if text.len() > MOST_BYTES {
        return Err(format!("the expression has over {} bytes", count(MOST_BYTES as u64)));
    }
    if text.contains(['\n', '\r', '\0']) {
        return Err("an expression must be one line of text".into());
    }
    check(&words(text).ok_or("the comment never ends")?)
}

pub fn check_expansion(tokens: &[Token]) -> Result<(), String> {
    if tokens.len() > MOST_TOKENS {
        return Err(format!(
            "the expression has over {} tokens with its macros",
            count(MOST_TOKENS as u64)
        ));
    }
    check(&Vec::from_iter(tokens.iter().map(|it| &*it.text)))
}

fn check(words: &[&str]) -> Result<(), String> {
    let mut open = Vec::new();
    for (at, &word) in words.iter().enumerate() {
        match word {
            "{" if at > 0 && words[at - 1] == "(" => {
                return Err("a statement expression may have side effects".into());
            }
            ";" | "#" | "##" | "%:" | "%:%:" | "\\" | "_Pragma" => {
                return Err(format!("an expression cannot hold `{word}`"));
            }
            "(" | "[" | "{" => open.push(word),
            ")" | "]" | "}" => match (open.pop(), word) {
                (Some("("), ")") | (Some("["), "]") | (Some("{"), "}") => {}
                _ => return Err(format!("`{word}` closes nothing")),
            },
            _ if is_open_quote(word) => return Err("the quote is not closed".into()),
            _ => {}
        }
    }
    match open.pop() {
        Some(first) => Err(format!("`{first}` is not closed")),
        None if words.is_empty() => Err("the expression is empty".into()),
        None => Ok(()),
    }
}

fn is_open_quote(word: &str) -> bool {
    word.starts_with(['"', '\'']) && !word[1..].ends_with(&word[..1])
}
