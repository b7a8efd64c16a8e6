//! Source lines beside their figures, tinted by the one that the reader chooses.

use super::{Html, clip};
use crate::annotated::listing::{self, File, runs};
use crate::annotated::{Column, Sheet, Value};
use crate::html::source::coloured;
use askama::Template;
use askama::filters::HtmlSafe;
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
    is_faint: bool,
    source: Html,
    cells: Vec<Option<Cell>>,
}

#[derive(Template)]
#[template(path = "widgets/heat_map.html")]
pub struct HeatMap {
    figures: Vec<Column>,
    files: Vec<(String, Vec<Row>)>,
    /// The subcommand whose JSON has every line.
    command: &'static str,
    left_out: usize,
    anchors: BTreeMap<(String, u64), String>,
}

impl HtmlSafe for HeatMap {}

/// Returns how many rows went.
fn shorten(files: &mut Vec<File<'_>>) -> usize {
    let all: usize = files.iter().map(|it| it.rows.len()).sum();
    let mut room = MAX_ROWS;
    for file in files.iter_mut().filter(|_| all > MAX_ROWS) {
        file.rows.retain(|row| row.line.is_some_and(|it| it.matters));
        file.rows.truncate(room);
        room -= file.rows.len();
    }
    files.retain(|it| !it.rows.is_empty());
    all - files.iter().map(|it| it.rows.len()).sum::<usize>()
}

impl HeatMap {
    pub fn new(id: &str, sheet: Sheet<'_>, all_lines: bool, command: &'static str) -> Self {
        let mut files = listing::files(&sheet, all_lines);
        let left_out = shorten(&mut files);
        let largest = Vec::from_iter(
            (0..sheet.columns.len())
                .map(|at| sheet.values(at).map(|it| it.weight).fold(f64::MIN_POSITIVE, f64::max)),
        );
        let mut anchors = BTreeMap::new();
        let files = (1..).zip(&files).map(|(file_number, file)| {
            let numbers = Vec::from_iter(file.rows.iter().map(|it| it.number));
            let mut sources =
                coloured(file.name, file.text, &numbers, MAX_ROW_CHARACTERS).into_iter();
            let mut rows = Vec::new();
            for run in runs(&file.rows) {
                for (row, source) in run.iter().zip(&mut sources) {
                    let cell = |(at, largest): (usize, &f64)| {
                        let value = row.line?.values[at].clone()?;
                        Some(Cell { heat: (value.weight / largest).min(1.0), value })
                    };
                    let anchor = format!("{id}-{file_number}-{}", row.number);
                    anchors.insert((file.name.to_owned(), row.number), anchor.clone());
                    rows.push(Row {
                        anchor,
                        number: row.number,
                        is_after_gap: row.number == run[0].number
                            && !rows.is_empty()
                            && !file.text.is_empty(),
                        is_faint: row.line.is_some_and(|it| !it.matters),
                        source,
                        cells: largest.iter().enumerate().map(cell).collect(),
                    });
                }
            }
            (clip(file.name, MAX_ROW_CHARACTERS), rows)
        });
        let files = files.collect();
        Self { figures: sheet.columns, files, command, left_out, anchors }
    }

    pub fn is_empty(&self) -> bool {
        self.files.is_empty()
    }

    pub fn anchor(&self, file: &str, line: u64) -> Option<String> {
        self.anchors.get(&(file.to_owned(), line)).cloned()
    }

    fn is_in_first_group(&self, figure: &Column) -> bool {
        figure.group == self.figures[0].group
    }

    /// Each group's name, and its figures.
    fn groups(&self) -> Vec<(&'static str, &[Column])> {
        let groups = self.figures.chunk_by(|a, b| a.group == b.group);
        groups.map(|it| (it[0].group, it)).collect()
    }
}

impl Row {
    /// Before a script runs, by the first figure.
    fn heat(&self) -> f64 {
        self.cells.first().and_then(Option::as_ref).map_or(0.0, |it| it.heat)
    }
}
