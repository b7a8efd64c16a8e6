//! SQL over the tables, in a database that holds only what the statement reads.

mod functions;
mod mistake;
mod print;
mod reads;

use super::tables::{Selection, TABLES, Table, Value};
use super::{Source, sqlite};
pub use print::Style;
use rusqlite::Connection;
use rusqlite::types::ValueRef;
use std::borrow::Cow;
use std::io::{self, Write};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The whole message, in several lines.
    #[error("{0}")]
    Mistake(String),

    #[error("the query failed: {0}")]
    Failed(rusqlite::Error),

    #[error("cannot keep the tables in a temporary file: {0}\nTMPDIR chooses the folder for it")]
    Storage(rusqlite::Error),

    #[error("cannot write the result: {0}")]
    Output(io::Error),
}

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        use rusqlite::ErrorCode::{CannotOpen, DiskFull, SystemIoFailure};
        match error.sqlite_error_code() {
            Some(CannotOpen | DiskFull | SystemIoFailure) => Self::Storage(error),
            _ => Self::Failed(error),
        }
    }
}

/// A statement that is known to be valid, and only to read.
pub struct Query {
    database: Connection,
    sql: String,
    selections: Vec<Selection>,
}

impl Query {
    pub fn new(sql: &str) -> Result<Self, Error> {
        // Without a name, it lies in a temporary file that is unlinked at once.
        let mut database = Connection::open("")?;
        // Or else a mistyped "column" would be taken for a text.
        database.set_db_config(rusqlite::config::DbConfig::SQLITE_DBCONFIG_DQS_DML, false)?;
        sqlite::create(&database, &TABLES)?;
        functions::add(&mut database)?;
        let selections = reads::check(&mut database, sql)?;
        Ok(Self { database, sql: sql.into(), selections })
    }

    /// Reads the trace, if the statement needs it. Returns those of its tables that are empty.
    pub fn load(&self, source: &mut impl Source) -> Result<Vec<&'static Table>, Error> {
        if self.selections.is_empty() {
            return Ok(Vec::new());
        }
        let counts = sqlite::load(&self.database, source, &self.selections)?;
        let empty = self.selections.iter().zip(counts).filter(|(_, rows)| *rows == 0);
        Ok(empty.map(|(selection, _)| selection.table).collect())
    }

    /// Prints each row as SQLite gives it.
    pub fn print(&self, style: Style, to: impl Write) -> Result<(), Error> {
        self.database.execute_batch("pragma query_only = on")?;
        let mut statement = self.database.prepare(&self.sql)?;
        let names: Vec<String> = statement.column_names().map(str::to_owned).collect();
        let mut rows = statement.raw_query();
        // Most errors come before the first row, and then nothing is printed.
        let mut next = rows.next()?;
        let header: Vec<_> = names.iter().map(String::as_str).collect();
        let mut printer = print::printer(style, to, &header).map_err(Error::Output)?;
        while let Some(row) = next {
            let cells = (0..names.len()).map(|index| row.get_ref(index).map(Cell::from));
            let cells = cells.collect::<rusqlite::Result<Vec<_>>>()?;
            printer.row(&mut cells.iter().map(Cell::value)).map_err(Error::Output)?;
            next = rows.next()?;
        }
        printer.finish().map_err(Error::Output)
    }
}

/// Prints a row for each column of each table.
pub fn print_schema(style: Style, to: impl Write) -> Result<(), Error> {
    let print = || {
        let mut printer = print::printer(style, to, &["table", "column", "type", "meaning"])?;
        for table in TABLES {
            for column in table.columns {
                let row = [table.name, column.name, column.kind.name(), column.meaning];
                printer.row(&mut row.into_iter().map(Value::Text))?;
            }
        }
        printer.finish()
    };
    print().map_err(Error::Output)
}

/// A statement can make blobs, and text that is not UTF-8.
enum Cell<'a> {
    Plain(Value<'static>),
    Text(Cow<'a, str>),
}

impl<'a> From<ValueRef<'a>> for Cell<'a> {
    fn from(value: ValueRef<'a>) -> Self {
        match value {
            ValueRef::Null => Self::Plain(Value::Null),
            ValueRef::Integer(number) => Self::Plain(Value::Integer(number)),
            ValueRef::Real(number) => Self::Plain(Value::Real(number)),
            ValueRef::Text(bytes) => Self::Text(String::from_utf8_lossy(bytes)),
            ValueRef::Blob(bytes) => {
                Self::Text(bytes.iter().map(|byte| format!("{byte:02x}")).collect())
            }
        }
    }
}

impl Cell<'_> {
    fn value(&self) -> Value<'_> {
        match self {
            Self::Plain(value) => *value,
            Self::Text(text) => Value::Text(text),
        }
    }
}
