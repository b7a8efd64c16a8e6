//! The one definition of the tables: each column's name, type, meaning and value.

/// Defines a table, and how a value of the type `$row` becomes one of its rows.
macro_rules! table {
    (
        $table:ident, $name:literal, $each:literal, |$it:ident: $row:ty, $scope:ident|
        $($column:ident: $type:ident = $value:expr, $meaning:literal;)*
    ) => {
        pub static $table: Table = Table {
            name: $name,
            each: $each,
            columns: &[$(
                Column { name: stringify!($column), kind: Type::$type, meaning: $meaning },
            )*],
        };

        impl Row for $row {
            const TABLE: &'static Table = &$table;

            fn fill(&self, $scope: &Scope, batch: &mut Batch) {
                let ($it, mut wanted) = (self, batch.selection.mask);
                $(
                    if wanted & 1 == 1 {
                        batch.push(Type::$type, $value);
                    }
                    wanted >>= 1;
                )*
                debug_assert_eq!(wanted, 0);
            }
        }
    };
}

mod batch;
mod clock;
mod commands;
mod events;
mod fold;
mod setting;
mod stream;

pub(super) use batch::{Batch, Value};
pub(super) use clock::Clock;
pub(super) use commands::{arguments, error};
pub(super) use fold::{Rows, Sink};
pub(super) use stream::stream;

pub static TABLES: [&Table; 15] = [
    &events::CALLS,
    &commands::COMMANDS,
    &commands::KERNELS,
    &events::OBJECTS,
    &events::COUNTERS,
    &commands::WAITS,
    &events::RANGES,
    &events::BUILDS,
    &setting::SITES,
    &setting::PROCESSES,
    &setting::THREADS,
    &setting::DEVICES,
    &setting::QUEUES,
    &setting::GPUS,
    &commands::TOTALS,
];

pub struct Table {
    pub name: &'static str,
    /// Completes "a row for each".
    pub each: &'static str,
    /// At most 64.
    pub columns: &'static [Column],
}

pub struct Column {
    pub name: &'static str,
    pub kind: Type,
    pub meaning: &'static str,
}

/// Any column may also hold NULL.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Type {
    Integer,
    Real,
    Text,
}

impl Type {
    pub fn name(self) -> &'static str {
        match self {
            Self::Integer => "integer",
            Self::Real => "real",
            Self::Text => "text",
        }
    }
}

impl Table {
    pub fn column_names(&self) -> Vec<&'static str> {
        self.columns.iter().map(|column| column.name).collect()
    }
}

/// The columns of a table that are wanted. The others' values are never worked out.
#[derive(Clone, Copy)]
pub(super) struct Selection {
    pub table: &'static Table,
    mask: u64,
}

impl Selection {
    pub fn whole(tables: &[&'static Table]) -> Vec<Self> {
        tables.iter().map(|table| Self::of(table, |_| true)).collect()
    }

    /// The first column is always among them, so that rows can be counted.
    pub fn of(table: &'static Table, is_wanted: impl Fn(&str) -> bool) -> Self {
        let bits = table.columns.iter().map(|column| u64::from(is_wanted(column.name)));
        Self { table, mask: bits.rfold(0, |mask, bit| mask << 1 | bit) | 1 }
    }

    pub fn columns(self) -> impl Iterator<Item = &'static Column> {
        let numbered = self.table.columns.iter().enumerate();
        numbered.filter(move |(index, _)| self.mask >> index & 1 == 1).map(|(_, column)| column)
    }
}

trait Row {
    const TABLE: &'static Table;
    fn fill(&self, scope: &Scope, batch: &mut Batch);
}

/// What all rows of a process share.
struct Scope {
    process: u64,
    clock: Clock,
    /// False for a log that does not say when anything happened.
    has_starts: bool,
}

impl Scope {
    fn time(&self, ns: u64) -> i64 {
        let since_origin = i128::from(ns) - i128::from(self.clock.origin_ns);
        since_origin.clamp(i64::MIN.into(), i64::MAX.into()) as i64
    }
}

/// The model uses 0 and the empty text for "none".
fn known<T: Default + PartialEq>(value: T) -> Option<T> {
    (value != T::default()).then_some(value)
}
