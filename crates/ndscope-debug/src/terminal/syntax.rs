//! The parts of a command's line.

use super::{Done, refuse};
use crate::{Format, WorkItem};

/// The first word, and what follows. `print/x` is two.
pub fn command(line: &str) -> (&str, &str) {
    let is_in_name = |it: char| it.is_alphanumeric() || it == '-' || it == '_';
    let end = match line.find(|it| !is_in_name(it)) {
        Some(0) => line.find(char::is_whitespace),
        end => end,
    };
    let (word, rest) = line.split_at(end.unwrap_or(line.len()));
    (word, rest.trim_start())
}

/// The user's words, for a message.
pub fn quoted(text: &str) -> String {
    const MOST_CHARACTERS: usize = 60;
    match text.char_indices().nth(MOST_CHARACTERS) {
        Some((end, _)) => format!("`{}…`", &text[..end]),
        None => format!("`{text}`"),
    }
}

pub fn nothing(text: &str) -> Done {
    if text.is_empty() {
        return Ok(());
    }
    refuse(format!("nothing may follow this command, but {} does", quoted(text)))
}

pub fn number<T: std::str::FromStr>(text: &str) -> Done<T> {
    match text.parse() {
        Ok(number) => Ok(number),
        Err(_) if text.is_empty() => refuse("a number is missing"),
        Err(_) if is_digits(text) => refuse(format!("{} is too large", quoted(text))),
        Err(_) => refuse(format!("{} is not a whole number from 0", quoted(text))),
    }
}

/// How often. Without a number, once.
pub fn count(text: &str) -> Done<u64> {
    match if text.is_empty() { 1 } else { number(text)? } {
        0 => refuse("the count must be 1 or more"),
        count => Ok(count),
    }
}

/// Those of `known` that a list such as `1 3-5` names. An empty list names all.
pub fn chosen(text: &str, known: &[u32], noun: &str) -> Done<Vec<u32>> {
    let mut chosen = if text.is_empty() { known.to_vec() } else { Vec::new() };
    for word in text.split([' ', '\t', ',']).filter(|it| !it.is_empty()) {
        let (first, last) = word.split_once('-').unwrap_or((word, word));
        let range = number(first)?..=number(last)?;
        if !known.iter().any(|it| range.contains(it)) {
            return refuse(format!("there is no {noun} {word}"));
        }
        chosen.extend(known.iter().filter(|it| range.contains(it)));
    }
    chosen.sort();
    chosen.dedup();
    Ok(chosen)
}

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|it| it.is_ascii_digit())
}

/// What stands before the word `if`, and after it.
pub fn condition(text: &str) -> Done<(&str, Option<String>)> {
    let is_word = |&(at, _): &(usize, &str)| {
        let (before, after) = (text[..at].chars().next_back(), text[at + 2..].chars().next());
        before.is_none_or(char::is_whitespace)
            && after.is_none_or(|it| it.is_whitespace() || it == '(')
    };
    let Some((at, _)) = text.match_indices("if").find(is_word) else { return Ok((text, None)) };
    match text[at + 2..].trim() {
        "" => refuse("a condition must follow `if`"),
        condition => Ok((text[..at].trim(), Some(condition.to_owned()))),
    }
}

#[derive(Debug, PartialEq)]
pub enum Spot<'a> {
    /// In lines, from the present one.
    Offset(i64),
    Line(Option<&'a str>, u64),
    /// A function, or for `list` also a file.
    Named(Option<&'a str>, &'a str),
}

pub fn spot(text: &str) -> Done<Spot<'_>> {
    fn bare(text: &str) -> &str {
        text.trim().trim_matches(['"', '\''])
    }
    if text.is_empty() {
        return Ok(Spot::Offset(0));
    } else if text.strip_prefix(['+', '-']).is_some_and(is_digits) {
        return number(text).map(Spot::Offset);
    }
    let (file, last) = text.rsplit_once(':').unwrap_or(("", text));
    let (file, last) = (Some(bare(file)).filter(|it| !it.is_empty()), bare(last));
    match last {
        "" => refuse(format!("a line or a function must follow {}", quoted(text))),
        _ if !is_digits(last) => Ok(Spot::Named(file, last)),
        _ => match number(last)? {
            0 => refuse("lines count from 1"),
            line => Ok(Spot::Line(file, line)),
        },
    }
}

/// Whether `given` is `name`, or one is the last parts of the other.
pub fn is_same_file(name: &str, given: &str) -> bool {
    let ends = |long: &str, short: &str| std::path::Path::new(long).ends_with(short);
    ends(name, given.trim_start_matches("./")) || ends(given, name)
}

/// `X`, `X Y` or `X Y Z`, also as a stop shows it. What is left out is as in `usual`.
pub fn work_item(text: &str, mut usual: WorkItem) -> Done<WorkItem> {
    let words = text.split([' ', '\t', ',', '(', ')']).filter(|it| !it.is_empty());
    let numbers = words.map(number).collect::<Done<Vec<u64>>>()?;
    if !(1..=3).contains(&numbers.len()) {
        return refuse("give a global id as X, X Y or X Y Z");
    }
    usual[..numbers.len()].copy_from_slice(&numbers);
    Ok(usual)
}

/// What follows `print` or `display`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Request {
    pub expression: String,
    pub format: Format,
    pub is_for_all: bool,
}

pub fn request(mut text: &str) -> Done<Request> {
    let mut request = Request::default();
    loop {
        text = text.trim_start();
        if let Some(after) = text.strip_prefix('/') {
            let end = after.find(|it: char| !it.is_alphanumeric()).unwrap_or(after.len());
            (request.format, text) = (format(&after[..end])?, &after[end..]);
        } else if let Some(after) = text.strip_prefix("-all")
            && (after.is_empty() || after.starts_with([' ', '\t', '/']))
        {
            (request.is_for_all, text) = (true, after);
        } else {
            return match text.strip_prefix("-- ").unwrap_or(text).trim() {
                "" => refuse("an expression is missing"),
                expression => Ok(Request { expression: expression.into(), ..request }),
            };
        }
    }
}

fn format(letter: &str) -> Done<Format> {
    Ok(match letter {
        "x" | "z" => Format::Hexadecimal,
        "t" => Format::Binary,
        "o" => Format::Octal,
        "d" => Format::Signed,
        "u" => Format::Unsigned,
        "c" => Format::Character,
        _ => {
            let letter = quoted(&format!("/{letter}"));
            return refuse(format!("{letter} is no format; they are /x, /t, /o, /d, /u and /c"));
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn places_are_read_as_gdb_reads_them() {
        assert_eq!(spot("42"), Ok(Spot::Line(None, 42)));
        assert_eq!(spot("'a b:c.cl':7"), Ok(Spot::Line(Some("a b:c.cl"), 7)));
        assert_eq!(spot("k.cl:blur"), Ok(Spot::Named(Some("k.cl"), "blur")));
        assert_eq!(spot("-3"), Ok(Spot::Offset(-3)));
        for bad in ["0", "k.cl:", "99999999999999999999"] {
            assert!(spot(bad).is_err(), "{bad}");
        }
        assert!(is_same_file("cl/k.cl", "./k.cl") && !is_same_file("task.cl", "k.cl"));
    }

    #[test]
    fn only_the_word_if_begins_a_condition() {
        assert_eq!(condition("if.cl:3 if(dif)"), Ok(("if.cl:3", Some("(dif)".into()))));
        assert_eq!(condition("if x"), Ok(("", Some("x".into()))));
        assert_eq!(condition("motif"), Ok(("motif", None)));
        assert!(condition("4 if").is_err());
    }

    #[test]
    fn flags_of_print_come_in_any_order_and_spare_negations() {
        let wanted = Request { expression: "-x".into(), format: Format::Octal, is_for_all: true };
        for text in ["/o -all -x", "-all/o -- -x", "-all /o-x"] {
            assert_eq!(request(text).as_ref(), Ok(&wanted), "{text}");
        }
        assert_eq!(request("-all(v)").unwrap().expression, "-all(v)");
        assert_eq!(request("-allowed").unwrap().expression, "-allowed");
    }

    #[test]
    fn a_list_of_numbers_is_taken_whole_or_not_at_all() {
        assert_eq!(chosen("5 1-4000000000", &[2, 5], "display"), Ok(vec![2, 5]));
        assert_eq!(chosen("2 3", &[2, 5], "display"), refuse("there is no display 3"));
    }
}
