//! Prints a result as it comes: as a table, as CSV or as JSON.

use crate::export::csv::Sheet;
use crate::export::tables::Value;
use crate::export::{BUFFER_BYTES, json};
use ndscope_model::text::printable;
use std::io::{self, BufWriter, Write};
use unicode_width::UnicodeWidthStr;

/// A table's layout is that of its first rows.
const MEASURED_ROWS: usize = 1000;
/// A longer cell is shown whole, and does not widen its column.
const MAX_WIDTH: usize = 80;

#[derive(Clone, Copy)]
pub enum Style {
    Table { bold_header: bool },
    Csv { is_terminal: bool },
    Json,
}

type Values<'a, 'b> = &'a mut dyn Iterator<Item = Value<'b>>;

pub trait Printer {
    fn row(&mut self, values: Values<'_, '_>) -> io::Result<()>;
    fn finish(self: Box<Self>) -> io::Result<()>;
}

pub fn printer<'a>(
    style: Style,
    to: impl Write + 'a,
    names: &[&str],
) -> io::Result<Box<dyn Printer + 'a>> {
    let buffered = |to| BufWriter::with_capacity(BUFFER_BYTES, to);
    Ok(match style {
        Style::Table { bold_header } => Box::new(Aligned::new(buffered(to), bold_header, names)),
        Style::Csv { is_terminal } => Box::new(Sheet::new(to, is_terminal, names)?),
        Style::Json => Box::new(Objects { to: buffered(to), keys: keys(names), is_empty: true }),
    })
}

impl<W: Write> Printer for Sheet<W> {
    fn row(&mut self, values: Values<'_, '_>) -> io::Result<()> {
        Sheet::row(self, values)
    }

    fn finish(self: Box<Self>) -> io::Result<()> {
        Sheet::finish(*self)
    }
}

struct Objects<W> {
    to: W,
    keys: Vec<String>,
    is_empty: bool,
}

/// A reader of JSON would keep only one of two columns with the same name.
fn keys(names: &[&str]) -> Vec<String> {
    let mut keys = Vec::new();
    for &name in names {
        let numbered = (2_u32..).map(|number| format!("{name}_{number}"));
        let others = numbered.filter(|key| !names.contains(&key.as_str()));
        let unused = [name.to_owned()].into_iter().chain(others).find(|key| !keys.contains(key));
        keys.extend(unused);
    }
    keys
}

impl<W: Write> Printer for Objects<W> {
    fn row(&mut self, values: Values<'_, '_>) -> io::Result<()> {
        let to = &mut self.to;
        to.write_all(if std::mem::take(&mut self.is_empty) { b"[\n  {" } else { b",\n  {" })?;
        for (index, (key, value)) in self.keys.iter().zip(values).enumerate() {
            to.write_all(if index == 0 { b"" } else { b", " })?;
            json::string(to, key)?;
            to.write_all(b": ")?;
            match value {
                Value::Null => to.write_all(b"null")?,
                Value::Integer(number) => json::integer(to, number)?,
                Value::Real(number) => json::real(to, number)?,
                Value::Text(text) => json::string(to, text)?,
            }
        }
        to.write_all(b"}")
    }

    fn finish(mut self: Box<Self>) -> io::Result<()> {
        self.to.write_all(if self.is_empty { b"[]\n" } else { b"\n]\n" })?;
        self.to.flush()
    }
}

struct Aligned<W> {
    to: W,
    bold_header: bool,
    columns: Vec<Layout>,
    /// The header and the rows that are being measured; empty once they are printed.
    waiting: Vec<Vec<String>>,
}

#[derive(Clone, Copy, Default)]
struct Layout {
    width: usize,
    has_numbers: bool,
}

impl<W: Write> Aligned<W> {
    fn new(to: W, bold_header: bool, names: &[&str]) -> Self {
        let header = names.iter().map(|name| printable(name)).collect();
        let columns = vec![Layout::default(); names.len()];
        Self { to, bold_header, columns, waiting: vec![header] }
    }

    fn print_waiting(&mut self) -> io::Result<()> {
        let rows = std::mem::take(&mut self.waiting);
        for (cell, column) in rows.iter().flat_map(|row| row.iter().zip(0..)) {
            let width = &mut self.columns[column].width;
            *width = cell.width().clamp(*width, MAX_WIDTH);
        }
        let mut numbered = rows.iter().enumerate();
        numbered.try_for_each(|(index, row)| self.line(row, index == 0 && self.bold_header))
    }

    fn line(&mut self, cells: &[String], is_bold: bool) -> io::Result<()> {
        let mut line = String::new();
        for (cell, column) in cells.iter().zip(&self.columns) {
            let padding = " ".repeat(column.width.saturating_sub(cell.width()));
            let [first, second] =
                if column.has_numbers { [&padding, cell] } else { [cell, &padding] };
            line.extend([first, second, "  "]);
        }
        let (bold, plain) = if is_bold { ("\x1b[1m", "\x1b[0m") } else { ("", "") };
        writeln!(self.to, "{bold}{}{plain}", line.trim_end())
    }
}

impl<W: Write> Printer for Aligned<W> {
    fn row(&mut self, values: Values<'_, '_>) -> io::Result<()> {
        let is_measured = !self.waiting.is_empty();
        let show = |(value, column): (Value<'_>, &mut Layout)| {
            column.has_numbers |=
                is_measured && matches!(value, Value::Integer(_) | Value::Real(_));
            match value {
                Value::Null => "NULL".into(),
                Value::Integer(number) => number.to_string(),
                Value::Real(number) => format!("{number:?}"),
                Value::Text(text) => printable(text),
            }
        };
        let cells: Vec<_> = values.zip(&mut self.columns).map(show).collect();
        if !is_measured {
            return self.line(&cells, false);
        }
        self.waiting.push(cells);
        if self.waiting.len() > MEASURED_ROWS { self.print_waiting() } else { Ok(()) }
    }

    fn finish(mut self: Box<Self>) -> io::Result<()> {
        self.print_waiting()?;
        self.to.flush()
    }
}
