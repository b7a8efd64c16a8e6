//! Which lines of a sheet's files are shown.

use super::{Line, Sheet};
use std::collections::{BTreeMap, BTreeSet};

/// Lines around one that matters.
const CONTEXT: u64 = 3;
/// A gap of up to this many lines is shown, since marking it saves little.
const SMALL_GAP: u64 = 2;

pub struct File<'a> {
    pub name: &'a str,
    /// From line 1.
    pub text: &'a [String],
    pub rows: Vec<Row<'a>>,
}

#[derive(Clone, Copy)]
pub struct Row<'a> {
    pub number: u64,
    pub text: &'a str,
    /// `None` for a line without code.
    pub line: Option<&'a Line<'a>>,
}

/// The lines near those that matter, or with `all`, every line.
pub fn files<'a>(sheet: &'a Sheet<'_>, all: bool) -> Vec<File<'a>> {
    let texts = BTreeMap::from_iter(sheet.texts.iter().map(|it| (&*it.name, &it.lines[..])));
    let by_file = sheet.lines.chunk_by(|a, b| a.file == b.file);
    let files = by_file.map(|lines| {
        let name = lines[0].file;
        let text = texts.get(name).copied().unwrap_or_default();
        let code = BTreeMap::from_iter(lines.iter().map(|it| (it.number, it)));
        let row = |number: u64| Row {
            number,
            text: text.get(number.wrapping_sub(1) as usize).map_or("", |it| it.trim_end()),
            line: code.get(&number).copied(),
        };
        let rows = Vec::from_iter(numbers(lines, text.len() as u64, all).into_iter().map(row));
        File { name, text, rows: without_blank_edges(&rows) }
    });
    files.filter(|it| !it.rows.is_empty()).collect()
}

fn numbers(lines: &[Line<'_>], length: u64, all: bool) -> BTreeSet<u64> {
    let chosen = Vec::from_iter(lines.iter().filter(|it| all || it.matters).map(|it| it.number));
    let around = |&line: &u64| {
        line.saturating_sub(CONTEXT).max(1)..=line.saturating_add(CONTEXT).min(length)
    };
    let mut numbers = BTreeSet::from_iter(chosen.iter().flat_map(around));
    let gaps = numbers.iter().zip(numbers.iter().skip(1)).map(|(before, after)| before + 1..*after);
    let small = Vec::from_iter(gaps.filter(|gap| gap.end - gap.start <= SMALL_GAP).flatten());
    numbers.extend(small.into_iter().chain(chosen).chain((1..=length).filter(|_| all)));
    numbers
}

fn without_blank_edges<'a>(rows: &[Row<'a>]) -> Vec<Row<'a>> {
    let has_something = |row: &Row<'_>| row.line.is_some() || !row.text.is_empty();
    let trimmed = runs(rows).filter_map(|run| {
        Some(&run[run.iter().position(has_something)?..=run.iter().rposition(has_something)?])
    });
    trimmed.flatten().copied().collect()
}

/// The stretches of neighbouring lines.
pub fn runs<'a, 'b>(rows: &'b [Row<'a>]) -> impl Iterator<Item = &'b [Row<'a>]> {
    rows.chunk_by(|a, b| a.number.checked_add(1) == Some(b.number))
}
