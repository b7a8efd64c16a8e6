//! Chosen lines of a file, coloured.

use super::listing::pieces;
use super::syntax::{Language, tokens_of};
use crate::html::widgets::Html;
use askama::Template;

#[derive(Template)]
#[template(path = "widgets/source_pieces.html")]
struct Coloured<'a> {
    pieces: Vec<(Option<&'static str>, &'a str)>,
}

/// The lines of the file `name` with these `numbers`, from 1, cut at `limit` characters. The whole file is read, since
/// a comment may begin on an earlier line.
pub fn coloured(name: &str, lines: &[String], numbers: &[u64], limit: usize) -> Vec<Html> {
    let (mut text, mut starts) = (String::new(), Vec::new());
    for line in lines {
        starts.push(text.len());
        text.extend([line, "\n"]);
    }
    let colours: Vec<_> = tokens_of(Language::of(name), &text)
        .filter_map(|(it, at)| Some((it.class()?, at)))
        .collect();
    let line = |number: &u64| {
        let at = number.wrapping_sub(1) as usize;
        let (line, start) = (lines.get(at)?.trim_end(), starts[at]);
        let cut = line.char_indices().nth(limit).map(|(at, _)| at);
        let mut pieces = pieces(&text, start..start + cut.unwrap_or(line.len()), &colours);
        pieces.extend(cut.map(|_| (None, "…")));
        Some(pieces)
    };
    numbers.iter().map(|it| Html::of(&Coloured { pieces: line(it).unwrap_or_default() })).collect()
}
