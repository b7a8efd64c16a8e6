//! A program's source with line numbers. Of a long one, the lines nearest to its kernels are kept.

use super::syntax::{definitions, tokens};
use crate::html::widgets::{Html, within};
use askama::Template;
use askama::filters::HtmlSafe;
use ndscope_model::text::{count, counted};
use std::collections::BTreeMap;
use std::ops::Range;

/// A longer line is broken into rows: some programs are a single line.
const MAX_ROW_BYTES: usize = 1000;
const MAX_ROWS: usize = 1 << 20;
/// What follows a definition matters this much more than what precedes it.
const FORWARD_BIAS: usize = 6;

struct Row {
    line: usize,
    bytes: Range<usize>,
}

#[derive(Template)]
#[template(path = "widgets/source_row.html")]
struct RowView<'a> {
    line: usize,
    anchor: Option<String>,
    pieces: Vec<(Option<&'static str>, &'a str)>,
}

/// Where a kernel is defined.
#[derive(Clone)]
pub struct Definition {
    pub line: usize,
    pub anchor: String,
}

#[derive(Template)]
#[template(path = "widgets/source.html")]
pub struct Listing {
    pub id: String,
    /// Each row, and whether some are left out before it.
    rows: Vec<(bool, Html)>,
    lines: usize,
    is_whole: bool,
    ends_early: bool,
    definitions: BTreeMap<String, Definition>,
}

impl HtmlSafe for Listing {}

impl Listing {
    pub fn new(id: String, text: &str, kernels: &[&str], budget: usize) -> Self {
        let rows = rows(text);
        let row_at =
            |offset| rows.partition_point(|row| row.bytes.start <= offset).saturating_sub(1);
        let defined: Vec<_> =
            definitions(text, kernels).into_iter().map(|(name, at)| (name, row_at(at))).collect();
        let mut starts: Vec<_> = defined.iter().map(|(_, row)| *row).collect();
        starts.sort_unstable();
        let anchor = |row: usize| format!("{id}-{row}");

        let colours: Vec<_> = tokens(text).filter_map(|(it, at)| Some((it.class()?, at))).collect();
        let mut order: Vec<_> = (0..rows.len()).collect();
        order.sort_by_cached_key(|&row| distance(row, &starts));
        let view = |&row: &usize| RowView {
            line: rows[row].line,
            anchor: starts.binary_search(&row).is_ok().then(|| anchor(row)),
            pieces: pieces(text, rows[row].bytes.clone(), &colours),
        };
        let kept: BTreeMap<_, _> =
            order.iter().copied().zip(within(budget, order.iter().map(view))).collect();

        let definition = |(name, row): (&str, usize)| {
            let anchor = if kept.contains_key(&row) { anchor(row) } else { id.clone() };
            Some((name.to_owned(), Definition { line: rows.get(row)?.line, anchor }))
        };
        let lines = text.lines().count();
        let ends_early = kept.last_key_value().map_or(0, |(&row, _)| rows[row].line) < lines;
        let mut next = 0;
        let after_gap = |(row, html)| (std::mem::replace(&mut next, row + 1) != row, html);
        Self {
            definitions: defined.into_iter().filter_map(definition).collect(),
            is_whole: kept.len() == rows.len() && !ends_early,
            rows: kept.into_iter().map(after_gap).collect(),
            ends_early,
            lines,
            id,
        }
    }

    pub fn definition(&self, kernel: &str) -> Option<&Definition> {
        self.definitions.get(kernel)
    }

    pub fn is_whole(&self) -> bool {
        self.is_whole
    }

    pub fn bytes(&self) -> usize {
        self.rows.iter().map(|(_, row)| row.bytes()).sum()
    }

    /// "120 lines", or "300 of 90,000 lines".
    pub fn extent(&self) -> String {
        let all = counted(self.lines as u64, "line");
        match self.rows.len() {
            _ if self.is_whole => all,
            kept if kept < self.lines => format!("{} of {all}", count(kept as u64)),
            _ => format!("part of {all}"),
        }
    }
}

fn rows(text: &str) -> Vec<Row> {
    let (mut rows, mut line, mut start) = (Vec::new(), 1, 0);
    while start < text.len() && rows.len() < MAX_ROWS {
        let limit = (start + MAX_ROW_BYTES..text.len()).find(|&at| text.is_char_boundary(at));
        let piece = &text[start..limit.unwrap_or(text.len())];
        let (row, length) = match piece.find('\n') {
            Some(end) => (piece[..end].trim_end_matches('\r'), end + 1),
            None => (piece, piece.len()),
        };
        rows.push(Row { line, bytes: start..start + row.len() });
        line += usize::from(piece[..length].ends_with('\n'));
        start += length;
    }
    rows
}

fn distance(row: usize, starts: &[usize]) -> usize {
    let (before, after) = starts.split_at(starts.partition_point(|&start| start <= row));
    let (behind, ahead) = (before.last().map(|it| row - it), after.first().map(|it| it - row));
    behind.into_iter().chain(ahead.map(|rows| rows * FORWARD_BIAS)).min().unwrap_or(row)
}

/// The text of `row`, cut where its colour changes.
pub(super) fn pieces<'a>(
    text: &'a str,
    row: Range<usize>,
    colours: &[(&'static str, Range<usize>)],
) -> Vec<(Option<&'static str>, &'a str)> {
    let first = colours.partition_point(|(_, range)| range.end <= row.start);
    let (mut pieces, mut done) = (Vec::new(), row.start);
    for (class, range) in colours[first..].iter().take_while(|(_, range)| range.start < row.end) {
        let (start, end) = (range.start.max(row.start), range.end.min(row.end));
        pieces.extend([(None, &text[done..start]), (Some(*class), &text[start..end])]);
        done = end;
    }
    pieces.push((None, &text[done..row.end]));
    pieces
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_source_keeps_its_kernel_within_the_budget() {
        for separator in ["\r\n", " "] {
            let filler = format!("int é = 1; /* < */{separator}").repeat(5000);
            let text = format!("{filler}kernel void blur() {{ needle; }}{separator}{filler}");
            let listing = Listing::new("s".into(), &text, &["blur"], 30_000);
            let (html, definition) = (listing.to_string(), listing.definition("blur").unwrap());
            assert_eq!(definition.line, if separator == " " { 1 } else { 5001 });
            assert!(html.contains(&format!("id=\"{}\"", definition.anchor)));
            assert!(html.contains("needle") && !html.contains("\\r"));
            assert!(!listing.is_whole() && html.len() < 40_000, "{}", html.len());
        }
    }
}
