//! Says where SQL is wrong, and what exists.

use super::reads::words;
use crate::export::tables::TABLES;
use ndscope_model::text::printable;
use unicode_width::UnicodeWidthStr;

/// How much of a long line is shown on each side of the mistake.
const CONTEXT_CHARACTERS: usize = 60;

pub fn explain(sql: &str, error: &rusqlite::Error) -> String {
    let (problem, offset) = match error {
        rusqlite::Error::SqlInputError { msg, sql: rest, offset, .. } => {
            // After a first statement, only the rest is compiled.
            let skipped = sql.len().saturating_sub(rest.len());
            (msg.clone(), usize::try_from(*offset).ok().map(|offset| skipped + offset))
        }
        other => (other.to_string(), None),
    };
    let unknown_table = problem.strip_prefix("no such table: ");
    let offset = offset
        .or_else(|| position_of_word(sql, unknown_table?))
        .or((problem == "incomplete input").then(|| sql.trim_end().len()));

    let mut lines = match offset.and_then(|offset| sql.split_at_checked(offset)) {
        Some((before, after)) => pointer(before, after, &printable(&problem)),
        None => vec![format!("bad SQL: {}", printable(&problem))],
    };
    let words = words(sql);
    let mut named = TABLES.into_iter().filter(|table| words.contains(table.name)).peekable();
    let lacks_column = problem.starts_with("no such column") || problem.starts_with("cannot join");
    if unknown_table.is_some() || lacks_column && named.peek().is_none() {
        lines.push(format!("the tables are {}", TABLES.map(|table| table.name).join(", ")));
    } else if lacks_column {
        lines.extend(named.map(|it| format!("{} has {}", it.name, it.column_names().join(", "))));
    }
    lines.join("\n")
}

fn position_of_word(sql: &str, word: &str) -> Option<usize> {
    let is_in_word = |it: char| it.is_alphanumeric() || it == '_';
    let stands_alone = |&at: &usize| {
        !sql[..at].ends_with(is_in_word) && !sql[at + word.len()..].starts_with(is_in_word)
    };
    sql.match_indices(word).map(|(at, _)| at).find(stands_alone)
}

/// The problem with its position, the line, and a mark under the place between the two texts.
fn pointer(before: &str, after: &str, problem: &str) -> Vec<String> {
    let line = before.matches('\n').count() + 1;
    let left: Vec<char> = before.rsplit('\n').next().unwrap_or_default().chars().collect();
    let right = after.lines().next().unwrap_or_default().chars().take(CONTEXT_CHARACTERS);
    let shown = |text: String| printable(&text.replace('\t', " "));
    let lead = shown(left[left.len().saturating_sub(CONTEXT_CHARACTERS)..].iter().collect());
    vec![
        format!("bad SQL at line {line}, column {}: {problem}", left.len() + 1),
        format!("{lead}{}", shown(right.collect())),
        format!("{}^", " ".repeat(lead.width())),
    ]
}
