//! Source lines beside their figures, tinted by the one that the reader chooses.

use crate::html::source::coloured;
use crate::html::widgets::{Html, clip};
use crate::lines::figures::{self, Figure, Value};
use crate::lines::listing::{self, File, runs};
use askama::Template;
use askama::filters::HtmlSafe;
use ndscope_analysis::profile::Profile;
use std::collections::BTreeMap;

/// More would make the page slow. Past it, lines without code go first.
const MAX_ROWS: usize = 6000;
const MAX_ROW_CHARACTERS: usize = 1000;

struct Cell {
    value: Value,
    /// Its share of the column's largest weight.
    heat: f64,
}

struct Row {
    anchor: String,
    number: u64,
    is_after_gap: bool,
    never_ran: bool,
    source: Html,
    cells: Vec<Option<Cell>>,
}

#[derive(Template)]
#[template(path = "profile/heat_map.html")]
pub struct HeatMap {
    figures: Vec<&'static Figure>,
    files: Vec<(String, Vec<Row>)>,
    totals: Vec<Option<Value>>,
    left_out: usize,
    anchors: BTreeMap<(String, u64), String>,
}

impl HtmlSafe for HeatMap {}

/// Returns how many rows went.
fn shorten(files: &mut Vec<File<'_>>) -> usize {
    let all: usize = files.iter().map(|it| it.rows.len()).sum();
    let mut room = MAX_ROWS;
    for file in files.iter_mut().filter(|_| all > MAX_ROWS) {
        file.rows.retain(|row| row.line.is_some_and(|it| it.executions != 0));
        file.rows.truncate(room);
        room -= file.rows.len();
    }
    files.retain(|it| !it.rows.is_empty());
    all - files.iter().map(|it| it.rows.len()).sum::<usize>()
}

impl HeatMap {
    pub fn new(id: &str, profile: &Profile, all_lines: bool) -> Self {
        let lines = &profile.figures;
        let (figures, mut files) = (figures::used(lines), listing::files(profile, all_lines));
        let left_out = shorten(&mut files);
        let largest = Vec::from_iter(figures.iter().map(|figure| {
            let values = lines.lines.iter().filter_map(|it| figure.of(it, lines));
            values.map(|it| it.weight).fold(f64::MIN_POSITIVE, f64::max)
        }));
        let mut anchors = BTreeMap::new();
        let files = (1..).zip(&files).map(|(file_number, file)| {
            let numbers = Vec::from_iter(file.rows.iter().map(|it| it.number));
            let mut sources = coloured(file.text, &numbers, MAX_ROW_CHARACTERS).into_iter();
            let mut rows = Vec::new();
            for run in runs(&file.rows) {
                for (row, source) in run.iter().zip(&mut sources) {
                    let cell = |(figure, largest): (&&Figure, &f64)| {
                        let value = figure.of(row.line?, lines)?;
                        Some(Cell { heat: (value.weight / largest).min(1.0), value })
                    };
                    let anchor = format!("{id}-{file_number}-{}", row.number);
                    anchors.insert((file.name.to_owned(), row.number), anchor.clone());
                    rows.push(Row {
                        anchor,
                        number: row.number,
                        is_after_gap: row.number == run[0].number && !rows.is_empty(),
                        never_ran: row.line.is_some_and(|it| it.executions == 0),
                        source,
                        cells: figures.iter().zip(&largest).map(cell).collect(),
                    });
                }
            }
            (clip(file.name, MAX_ROW_CHARACTERS), rows)
        });
        let files = files.collect();
        let totals = figures.iter().map(|it| it.total(lines)).collect();
        Self { figures, files, totals, left_out, anchors }
    }

    pub fn anchor(&self, file: &str, line: u64) -> Option<String> {
        self.anchors.get(&(file.to_owned(), line)).cloned()
    }

    /// Each origin's name, and its figures.
    fn groups(&self) -> Vec<(&'static str, &[&'static Figure])> {
        let groups = self.figures.chunk_by(|a, b| a.origin() == b.origin());
        groups.map(|it| (it[0].origin().name(), it)).collect()
    }
}

impl Row {
    /// Before a script runs, by the first figure.
    fn heat(&self) -> f64 {
        self.cells.first().and_then(Option::as_ref).map_or(0.0, |it| it.heat)
    }
}
