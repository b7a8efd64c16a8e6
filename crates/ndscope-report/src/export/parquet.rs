//! A Parquet file for each table.

use super::tables::{self, Batch, Column, Selection, Table, Type, Value};
use super::{CreateFile, Source};
use parquet::basic::{Compression, Encoding, LogicalType, Repetition, Type as Physical};
use parquet::data_type::{ByteArray, ByteArrayType, DoubleType, Int64Type};
use parquet::errors::{ParquetError, Result};
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::writer::{SerializedColumnWriter, SerializedFileWriter};
use parquet::schema::types::Type as Schema;
use std::fs::File;
use std::io;
use std::sync::Arc;

/// A group of rows is written a column at a time, so it waits in memory until it is whole.
const GROUP_BYTES: usize = 32 << 20;

pub fn write(
    source: &mut impl Source,
    tables: &[&'static Table],
    create: CreateFile<'_>,
) -> io::Result<()> {
    let mut write = || {
        let open = |table: &&'static Table| {
            Writer::new(table, create(&format!("{}.parquet", table.name))?)
        };
        let mut writers = tables.iter().map(open).collect::<Result<Vec<_>>>()?;
        tables::stream(source, &Selection::whole(tables), |batch| {
            writers[batch.index].add(&batch)
        })?;
        writers.into_iter().try_for_each(Writer::finish)
    };
    write().map_err(|error| match error {
        ParquetError::External(cause) => cause.downcast().map_or_else(io::Error::other, |it| *it),
        other => io::Error::other(other),
    })
}

struct Writer {
    file: SerializedFileWriter<File>,
    group: Vec<Chunk>,
    group_bytes: usize,
}

impl Writer {
    fn new(table: &Table, file: File) -> Result<Self> {
        let fields = table.columns.iter().map(field).collect::<Result<_>>()?;
        let schema = Schema::group_type_builder(table.name).with_fields(fields).build()?;
        let mut properties = WriterProperties::builder()
            .set_compression(Compression::SNAPPY)
            .set_statistics_enabled(EnabledStatistics::Chunk);
        // Times and ids rise in small steps, and the other numbers seldom change.
        for column in table.columns.iter().filter(|column| column.kind == Type::Integer) {
            properties = properties
                .set_column_dictionary_enabled(column.name.into(), false)
                .set_column_encoding(column.name.into(), Encoding::DELTA_BINARY_PACKED);
        }
        let file = SerializedFileWriter::new(file, schema.into(), properties.build().into())?;
        let group = table.columns.iter().map(|column| Chunk::new(column.kind)).collect();
        Ok(Self { file, group, group_bytes: 0 })
    }

    fn add(&mut self, batch: &Batch) -> Result<()> {
        for (index, chunk) in self.group.iter_mut().enumerate() {
            batch.column(index).for_each(|value| chunk.push(value));
        }
        self.group_bytes += batch.bytes();
        if self.group_bytes >= GROUP_BYTES { self.write_group() } else { Ok(()) }
    }

    fn write_group(&mut self) -> Result<()> {
        let mut group = self.file.next_row_group()?;
        for chunk in &mut self.group {
            chunk.write(group.next_column()?.expect("the schema has the table's columns"))?;
        }
        self.group_bytes = 0;
        group.close().map(drop)
    }

    fn finish(mut self) -> Result<()> {
        if self.group_bytes != 0 {
            self.write_group()?;
        }
        self.file.close().map(drop)
    }
}

fn field(column: &Column) -> Result<Arc<Schema>> {
    let (physical, logical) = match column.kind {
        Type::Integer => (Physical::INT64, None),
        Type::Real => (Physical::DOUBLE, None),
        Type::Text => (Physical::BYTE_ARRAY, Some(LogicalType::String)),
    };
    let field = Schema::primitive_type_builder(column.name, physical).with_logical_type(logical);
    field.with_repetition(Repetition::OPTIONAL).build().map(Arc::new)
}

/// One column of a group of rows.
struct Chunk {
    /// 0 for each NULL, and 1 for each value.
    levels: Vec<i16>,
    values: Values,
}

enum Values {
    Integers(Vec<i64>),
    Reals(Vec<f64>),
    Texts(Vec<ByteArray>),
}

impl Chunk {
    fn new(kind: Type) -> Self {
        let values = match kind {
            Type::Integer => Values::Integers(Vec::new()),
            Type::Real => Values::Reals(Vec::new()),
            Type::Text => Values::Texts(Vec::new()),
        };
        Self { levels: Vec::new(), values }
    }

    #[inline]
    fn push(&mut self, value: Value<'_>) {
        match (&mut self.values, value) {
            (Values::Integers(all), Value::Integer(number)) => all.push(number),
            (Values::Reals(all), Value::Real(number)) => all.push(number),
            (Values::Texts(all), Value::Text(text)) => {
                // Neighbours are often the same, and can then share their bytes.
                let same = all.last().filter(|last| last.data() == text.as_bytes());
                all.push(same.cloned().unwrap_or_else(|| text.into()));
            }
            _ => return self.levels.push(0),
        }
        self.levels.push(1);
    }

    /// Leaves it empty.
    fn write(&mut self, mut to: SerializedColumnWriter<'_>) -> Result<()> {
        let levels = Some(self.levels.as_slice());
        match &mut self.values {
            Values::Integers(all) => {
                to.typed::<Int64Type>().write_batch(all.drain(..).as_slice(), levels, None)?
            }
            Values::Reals(all) => {
                to.typed::<DoubleType>().write_batch(all.drain(..).as_slice(), levels, None)?
            }
            Values::Texts(all) => {
                to.typed::<ByteArrayType>().write_batch(all.drain(..).as_slice(), levels, None)?
            }
        };
        self.levels.clear();
        to.close()
    }
}
