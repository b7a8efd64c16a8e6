//! A SQLite database with the tables.

use super::Source;
use super::tables::{self, Batch, Selection, Table, Value};
use rusqlite::types::ValueRef;
use rusqlite::{Connection, Statement};
use std::io;
use std::ops::Range;
use std::path::Path;

/// Running a statement costs as much as a short row.
const ROWS_AT_ONCE: usize = 32;

/// `path` names an empty file, which is of no use after an error.
pub fn write(source: &mut impl Source, tables: &[&'static Table], path: &Path) -> io::Result<()> {
    // SQLite would take a name that starts with "file:" for a URI.
    let path = std::path::absolute(path)?;
    let mut write = || {
        let database = Connection::open(&path)?;
        create(&database, tables)?;
        load(&database, source, &Selection::whole(tables))?;
        database.close().map_err(|(_, error)| error)
    };
    write().map_err(io::Error::other)
}

pub(super) fn create(database: &Connection, tables: &[&Table]) -> rusqlite::Result<()> {
    database.execute_batch(
        "pragma page_size = 16384; pragma journal_mode = off; pragma synchronous = off",
    )?;
    tables.iter().try_for_each(|table| database.execute_batch(&definition(table)))
}

/// SQLite keeps the comments, and `.schema` shows them.
fn definition(table: &Table) -> String {
    let mut sql = format!("create table {} ( -- a row for each {}\n", table.name, table.each);
    for (index, column) in table.columns.iter().enumerate() {
        let comma = if index + 1 == table.columns.len() { "" } else { "," };
        sql += &format!("  {} {}{comma} -- {}\n", column.name, column.kind.name(), column.meaning);
    }
    sql + ")"
}

/// Returns how many rows each selection has. The columns that it leaves out hold NULL.
pub(super) fn load(
    database: &Connection,
    source: &mut impl Source,
    selections: &[Selection],
) -> rusqlite::Result<Vec<usize>> {
    let prepare = |selection, rows| database.prepare(&insertion(selection, rows));
    let both = |&selection| Ok((prepare(selection, ROWS_AT_ONCE)?, prepare(selection, 1)?));
    let mut statements = selections.iter().map(both).collect::<rusqlite::Result<Vec<_>>>()?;
    let mut counts = vec![0; selections.len()];
    database.execute_batch("begin")?;
    tables::stream(source, selections, |batch| {
        let ((many, one), count) = (&mut statements[batch.index], batch.row_count());
        counts[batch.index] += count;
        let grouped = count - count % ROWS_AT_ONCE;
        for first in (0..grouped).step_by(ROWS_AT_ONCE) {
            insert(many, &batch, first..first + ROWS_AT_ONCE)?;
        }
        (grouped..count).try_for_each(|row| insert(one, &batch, row..row + 1))
    })?;
    database.execute_batch("commit")?;
    Ok(counts)
}

fn insertion(selection: Selection, rows: usize) -> String {
    let names: Vec<_> = selection.columns().map(|column| column.name).collect();
    let row = format!("({})", vec!["?"; names.len()].join(","));
    let (table, rows) = (selection.table.name, vec![row; rows].join(","));
    format!("insert into {table} ({}) values {rows}", names.join(","))
}

fn insert(
    statement: &mut Statement<'_>,
    batch: &Batch,
    rows: Range<usize>,
) -> rusqlite::Result<()> {
    statement.clear_bindings();
    for (value, place) in batch.values(rows).zip(1_usize..) {
        let value = match value {
            Value::Null => continue,
            Value::Integer(number) => ValueRef::Integer(number),
            Value::Real(number) => ValueRef::Real(number),
            Value::Text(text) => ValueRef::Text(text.as_bytes()),
        };
        statement.raw_bind_parameter(place, value)?;
    }
    statement.raw_execute().map(drop)
}
