//! A table that scripts can sort and filter, and that says what it leaves out.

use super::{Html, Prose, clip, within};
use askama::Template;
use askama::filters::HtmlSafe;
use ndscope_model::text::{count, percent};

const MAX_ROWS: usize = 1000;
const BUDGET_BYTES: usize = 100_000;
const MAX_CELL_CHARACTERS: usize = 300;
const MAX_DETAIL_CHARACTERS: usize = 600;
const MAX_LINES: usize = 32;
/// A shorter table is taken in at a glance.
const ROWS_FOR_FILTER: usize = 10;

#[derive(Clone, Copy)]
pub enum Column {
    Text(&'static str),
    Number(&'static str),
}

#[derive(Default)]
pub struct Cell {
    text: String,
    class: &'static str,
    /// What it is sorted by, if it is a number.
    key: Option<u64>,
    tip: String,
    link: String,
    /// A second line.
    note: String,
    /// Lines that a click unfolds.
    lines: Vec<String>,
    /// The length of its bar, in percent.
    bar: Option<f64>,
}

impl Cell {
    pub fn text(text: impl AsRef<str>) -> Self {
        Self { text: clip(text.as_ref(), MAX_CELL_CHARACTERS), ..Self::default() }
    }

    pub fn code(text: impl AsRef<str>) -> Self {
        Self::text(text).class("code")
    }

    pub fn remark(text: impl AsRef<str>) -> Self {
        Self::text(text).class("remark")
    }

    pub fn number(value: u64, show: impl FnOnce(u64) -> String) -> Self {
        Self { key: Some(value), ..Self::text(show(value)) }
    }

    /// Blank for 0.
    pub fn if_any(value: u64, show: impl FnOnce(u64) -> String) -> Self {
        if value == 0 { Self::default() } else { Self::number(value, show) }
    }

    pub fn or_unknown(value: Option<u64>, show: impl FnOnce(u64) -> String, why: &str) -> Self {
        value.map_or_else(|| Self::unknown(why), |value| Self::number(value, show))
    }

    pub fn unknown(why: &str) -> Self {
        Self::text("?").class("unknown").tip(why)
    }

    pub fn share(part: u64, whole: u64) -> Self {
        let bar = Some((100.0 * part as f64 / whole.max(1) as f64).min(100.0));
        Self { bar, ..Self::number(part, |part| percent(part, whole)) }
    }

    pub fn class(self, class: &'static str) -> Self {
        Self { class, ..self }
    }

    pub fn tip(self, tip: &str) -> Self {
        Self { tip: clip(tip, MAX_DETAIL_CHARACTERS), ..self }
    }

    pub fn link(self, link: String) -> Self {
        Self { link, ..self }
    }

    pub fn note(self, note: &str) -> Self {
        Self { note: clip(note, MAX_DETAIL_CHARACTERS), ..self }
    }

    pub fn unfolding(self, lines: &[String]) -> Self {
        let lines = lines.iter().take(MAX_LINES).map(|line| clip(line, MAX_CELL_CHARACTERS));
        Self { lines: lines.collect(), ..self }
    }
}

#[derive(Template)]
#[template(path = "widgets/row.html")]
struct Row(Vec<(Column, Cell)>);

#[derive(Template)]
#[template(path = "widgets/table.html")]
pub struct Table {
    columns: Vec<Column>,
    rows: Vec<Html>,
    /// How many rows there would be.
    total: usize,
    has_filter: bool,
    /// Where to find the rows that are left out.
    rest: String,
}

impl HtmlSafe for Table {}

impl Table {
    /// The first of `rows`. A column whose cells are all blank is left out.
    pub fn new<const N: usize>(
        columns: [Column; N],
        rows: impl ExactSizeIterator<Item = [Cell; N]>,
    ) -> Self {
        Self::within(BUDGET_BYTES, columns, rows)
    }

    pub fn within<const N: usize>(
        budget: usize,
        columns: [Column; N],
        rows: impl ExactSizeIterator<Item = [Cell; N]>,
    ) -> Self {
        let total = rows.len();
        let rows: Vec<_> = rows.take(MAX_ROWS).collect();
        let is_used: [bool; N] =
            std::array::from_fn(|at| rows.iter().any(|row| !row[at].text.is_empty()));
        let row = |cells: [Cell; N]| Row(used(is_used, columns.into_iter().zip(cells)));
        Self {
            columns: used(is_used, columns),
            rows: within(budget, rows.into_iter().map(row)),
            total,
            has_filter: total >= ROWS_FOR_FILTER,
            rest: String::new(),
        }
    }

    pub fn filter(self, has_filter: bool) -> Self {
        Self { has_filter, ..self }
    }

    /// Names the command that gives every row.
    pub fn rest(self, command: String) -> Self {
        Self { rest: format!(" `{command}` gives them all."), ..self }
    }

    pub fn is_empty(&self) -> bool {
        self.total == 0
    }

    fn left_out(&self) -> Prose {
        let (shown, total) = (count(self.rows.len() as u64), count(self.total as u64));
        Prose::new(&format!("These are the first {shown} of {total} rows.{}", self.rest))
    }
}

fn used<T, const N: usize>(is_used: [bool; N], items: impl IntoIterator<Item = T>) -> Vec<T> {
    items.into_iter().zip(is_used).filter_map(|(item, is_used)| is_used.then_some(item)).collect()
}

impl Column {
    fn title(self) -> &'static str {
        let (Self::Text(title) | Self::Number(title)) = self;
        title
    }

    fn is_number(self) -> bool {
        matches!(self, Self::Number(_))
    }
}
