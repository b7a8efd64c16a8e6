//! A Parquet file for each table.

use super::tables::{self, Batch, Column, Selection, Table, Type, Value};
use super::{CreateFile, Source};
use parquet::basic::{Compression, Encoding, LogicalType, Repetition, Type as Physical};
use parquet::data_type::{ByteArray, ByteArrayType, DataType, DoubleType, Int64Type};
use parquet::errors::{ParquetError, Result};
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::writer::{SerializedColumnWriter, SerializedFileWriter};
use parquet::schema::types::Type as Schema;
use std::fs::File;
use std::io;
use std::sync::Arc;

/// A group of rows is written a column at a time, so it waits in memory until it is whole.
const GROUP_BYTES: usize = 24 << 20;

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
        tables::stream(source, &Selection::whole(tables), |batch| writers[batch.index].add(batch))?;
        writers.into_iter().try_for_each(Writer::finish)
    };
    write().map_err(|error| match error {
        ParquetError::External(cause) => cause.downcast().map_or_else(io::Error::other, |it| *it),
        other => io::Error::other(other),
    })
}

struct Writer {
    table: &'static Table,
    file: SerializedFileWriter<File>,
    group: Vec<Batch>,
    group_bytes: usize,
}

impl Writer {
    fn new(table: &'static Table, file: File) -> Result<Self> {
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
        Ok(Self { table, file, group: Vec::new(), group_bytes: 0 })
    }

    fn add(&mut self, batch: Batch) -> Result<()> {
        self.group_bytes += batch.bytes();
        self.group.push(batch);
        if self.group_bytes >= GROUP_BYTES { self.write_group() } else { Ok(()) }
    }

    fn write_group(&mut self) -> Result<()> {
        let mut group = self.file.next_row_group()?;
        for (index, column) in self.table.columns.iter().enumerate() {
            let mut writer = group.next_column()?.expect("the schema has the table's columns");
            for values in self.group.iter().map(|batch| batch.column(index)) {
                write_values(&mut writer, column.kind, values)?;
            }
            writer.close()?;
        }
        self.group.clear();
        self.group_bytes = 0;
        group.close().map(drop)
    }

    fn finish(mut self) -> Result<()> {
        if !self.group.is_empty() {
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

fn write_values<'a>(
    writer: &mut SerializedColumnWriter<'_>,
    kind: Type,
    values: impl Iterator<Item = Value<'a>>,
) -> Result<()> {
    match kind {
        Type::Integer => write_as::<Int64Type>(
            writer,
            values.map(|value| if let Value::Integer(it) = value { Some(it) } else { None }),
        ),
        Type::Real => write_as::<DoubleType>(
            writer,
            values.map(|value| if let Value::Real(it) = value { Some(it) } else { None }),
        ),
        Type::Text => {
            // Neighbours are often the same, and can then share their bytes.
            let mut last = ByteArray::from("");
            let shared = |value| {
                let Value::Text(text) = value else { return None };
                if last.data() != text.as_bytes() {
                    last = text.into();
                }
                Some(last.clone())
            };
            write_as::<ByteArrayType>(writer, values.map(shared))
        }
    }
}

fn write_as<T: DataType>(
    writer: &mut SerializedColumnWriter<'_>,
    values: impl Iterator<Item = Option<T::T>>,
) -> Result<()> {
    let count = values.size_hint().0;
    let (mut present, mut levels) = (Vec::with_capacity(count), Vec::with_capacity(count));
    for value in values {
        levels.push(i16::from(value.is_some()));
        present.extend(value);
    }
    writer.typed::<T>().write_batch(&present, Some(&levels), None).map(drop)
}
