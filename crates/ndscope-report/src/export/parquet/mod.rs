//! Parquet: a file for each table, or [one for each host and rank](parts).

mod hive;
pub mod marks;
pub mod parts;
mod writer;

use super::tables::{self, Selection, Table};
use super::{CreateFile, Source};
use std::io;
use writer::Writer;

/// A group of rows is written a column at a time, so it waits in memory until it is whole.
const GROUP_BYTES: usize = 32 << 20;

pub fn write(
    source: &mut impl Source,
    tables: &[&'static Table],
    create: CreateFile<'_>,
) -> io::Result<()> {
    let selections = Selection::whole(tables);
    let open = |selection: &Selection| {
        let file = create(&file_name(selection.table))?;
        Ok(Writer::new(*selection, None, GROUP_BYTES, Box::new(|| Ok(file))))
    };
    let mut writers = selections.iter().map(open).collect::<io::Result<Vec<_>>>()?;
    tables::stream(source, &selections, |batch| writers[batch.index].add(&batch))?;
    writers.into_iter().try_for_each(Writer::finish)
}

/// A folder of parts has the same name, so that a query's paths fit both.
pub fn file_name(table: &Table) -> String {
    format!("{}.parquet", table.name)
}
