//! A message about source, drawn as rustc draws it.

use crate::Screen;
use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use ndscope_model::kernel::Place;
use ndscope_model::text::printable;
use std::collections::BTreeMap;
use std::ops::Range;

/// Places that lie further apart get a heading each.
const MAX_FOLDED_LINES: u64 = 2000;

pub struct Message<'a> {
    pub level: Level<'static>,
    pub id: &'a str,
    pub title: &'a str,
    /// Each with its label. The first is the one at fault.
    pub places: Vec<(&'a Place, String)>,
    pub notes: Vec<String>,
    pub help: Option<&'a str>,
}

/// Lines of one file that are drawn together.
#[derive(Default)]
struct Excerpt<'a> {
    file: &'a str,
    lines: Range<u64>,
    text: String,
    last_line_start: usize,
    /// With the place's index in the message.
    spans: Vec<(usize, Range<usize>)>,
}

/// The renderer expands tabs.
fn shown(text: &str) -> String {
    Vec::from_iter(text.split('\t').map(printable)).join("\t")
}

fn prose(text: &str) -> String {
    Vec::from_iter(text.lines().map(printable)).join("\n")
}

impl<'a> Excerpt<'a> {
    /// The renderer would show a single line between two places, and its text is not known.
    fn takes(&self, place: &Place) -> bool {
        let between = place.line.saturating_sub(self.lines.end);
        self.file == place.file && between != 1 && between <= MAX_FOLDED_LINES
    }

    fn add(&mut self, index: usize, place: &'a Place) {
        let source = place.source.trim_end();
        if self.spans.is_empty() {
            (self.file, self.lines) = (&place.file, place.line..place.line);
        }
        if place.line >= self.lines.end {
            self.text += &"\n".repeat((place.line - self.lines.end) as usize);
            self.last_line_start = self.text.len();
            self.text += &(shown(source) + "\n");
            self.lines.end = place.line.saturating_add(1);
        }
        let line = &self.text[self.last_line_start..self.text.len() - 1];
        let offset = |column: u64| {
            let fits = |text: &str, at: usize| {
                (0..=at.min(text.len())).rfind(|&at| text.is_char_boundary(at))
            };
            let before = &source[..fits(source, column.saturating_sub(1) as usize).unwrap_or(0)];
            self.last_line_start + fits(line, shown(before).len()).unwrap_or(0)
        };
        self.spans.push((index, offset(place.column)..offset(place.end_column.max(place.column))));
    }
}

impl Message<'_> {
    fn excerpts(&self) -> Vec<Excerpt<'_>> {
        let places = self.places.iter().enumerate().map(|(index, it)| ((it.0, index), ()));
        let mut excerpts: Vec<Excerpt<'_>> = Vec::new();
        for (place, index) in BTreeMap::from_iter(places).into_keys() {
            if !excerpts.last().is_some_and(|it| it.takes(place)) {
                excerpts.push(Excerpt::default());
            }
            excerpts.last_mut().into_iter().for_each(|it| it.add(index, place));
        }
        excerpts.sort_by_key(|it| it.spans.iter().map(|span| span.0).min());
        excerpts
    }

    pub fn draw(&self, screen: Screen) -> String {
        let title = self.level.clone().primary_title(printable(self.title)).id(self.id);
        let snippets = self.excerpts().into_iter().map(|excerpt| {
            let annotation = |(index, span): (usize, Range<usize>)| {
                let kind =
                    if index == 0 { AnnotationKind::Primary } else { AnnotationKind::Context };
                kind.span(span)
                    .label(Some(printable(&self.places[index].1)).filter(|it| !it.is_empty()))
            };
            Snippet::source(excerpt.text)
                .path(printable(excerpt.file))
                .line_start(excerpt.lines.start.min(u32::MAX.into()) as usize)
                .annotations(excerpt.spans.into_iter().map(annotation))
        });
        let group = Group::with_title(title)
            .elements(snippets)
            .elements(self.notes.iter().map(|note| Level::NOTE.message(prose(note))))
            .elements(self.help.map(|help| Level::HELP.message(prose(help))));
        let renderer = if screen.styled { Renderer::styled() } else { Renderer::plain() };
        renderer.term_width(screen.width).render(&[group]) + "\n"
    }
}
