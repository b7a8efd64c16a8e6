//! Rows on their way from the trace to a format.

use super::{Selection, Type};
use std::ops::Range;

/// Small enough to stay in a core's cache.
const FULL_BYTES: usize = 1 << 18;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Value<'a> {
    Null,
    Integer(i64),
    Real(f64),
    Text(&'a str),
}

#[derive(Clone, Copy)]
pub(super) enum Cell {
    Null,
    Integer(i64),
    Real(f64),
    /// Where it lies in the batch's text.
    Text(u32, u32),
}

/// Some rows of one table.
pub struct Batch {
    /// The place of its selection among those that were asked for.
    pub index: usize,
    pub(in crate::export) selection: Selection,
    width: usize,
    cells: Vec<Cell>,
    text: String,
}

impl Batch {
    pub(super) fn new(index: usize, selection: Selection) -> Self {
        let width = selection.columns().count();
        Self { index, selection, width, cells: Vec::new(), text: String::new() }
    }

    /// Leaves room for as many rows as it held.
    pub(super) fn take(&mut self) -> Self {
        let cells = Vec::with_capacity(self.cells.len() + self.width);
        let text = String::with_capacity(self.text.len() + self.text.len() / 8);
        std::mem::replace(self, Self { cells, text, ..*self })
    }

    #[inline]
    pub(super) fn push(&mut self, kind: Type, value: impl IntoCell) {
        let cell = value.into_cell(&mut self.text);
        debug_assert!(matches!(
            (cell, kind),
            (Cell::Null, _)
                | (Cell::Integer(_), Type::Integer)
                | (Cell::Real(_), Type::Real)
                | (Cell::Text(..), Type::Text)
        ));
        self.cells.push(cell);
    }

    pub(super) fn is_full(&self) -> bool {
        self.bytes() >= FULL_BYTES
    }

    pub fn bytes(&self) -> usize {
        size_of_val(self.cells.as_slice()) + self.text.len()
    }

    pub fn row_count(&self) -> usize {
        self.cells.len() / self.width
    }

    /// The values of some rows, one row after another.
    pub fn values(&self, rows: Range<usize>) -> impl Iterator<Item = Value<'_>> {
        let cells = &self.cells[rows.start * self.width..rows.end * self.width];
        cells.iter().map(|&cell| self.value(cell))
    }

    pub fn column(&self, index: usize) -> impl Iterator<Item = Value<'_>> {
        self.cells.chunks_exact(self.width).map(move |row| self.value(row[index]))
    }

    #[inline]
    fn value(&self, cell: Cell) -> Value<'_> {
        match cell {
            Cell::Null => Value::Null,
            Cell::Integer(number) => Value::Integer(number),
            Cell::Real(number) => Value::Real(number),
            Cell::Text(start, end) => Value::Text(&self.text[start as usize..end as usize]),
        }
    }
}

pub(super) trait IntoCell {
    fn into_cell(self, text: &mut String) -> Cell;
}

macro_rules! integers {
    ($($type:ty),*) => {$(
        impl IntoCell for $type {
            fn into_cell(self, _: &mut String) -> Cell {
                Cell::Integer(self.into())
            }
        }
    )*};
}
integers!(bool, u8, i32, u32, i64);

/// Only a damaged trace or a wild argument has a number that SQL cannot hold.
impl IntoCell for u64 {
    fn into_cell(self, _: &mut String) -> Cell {
        self.try_into().map_or(Cell::Null, Cell::Integer)
    }
}

impl IntoCell for f64 {
    fn into_cell(self, _: &mut String) -> Cell {
        Cell::Real(self)
    }
}

impl IntoCell for &str {
    fn into_cell(self, text: &mut String) -> Cell {
        let start = text.len() as u32;
        let Ok(end) = u32::try_from(text.len() + self.len()) else { return Cell::Null };
        text.push_str(self);
        Cell::Text(start, end)
    }
}

impl IntoCell for String {
    fn into_cell(self, text: &mut String) -> Cell {
        self.as_str().into_cell(text)
    }
}

impl<T: IntoCell> IntoCell for Option<T> {
    fn into_cell(self, text: &mut String) -> Cell {
        self.map_or(Cell::Null, |value| value.into_cell(text))
    }
}
