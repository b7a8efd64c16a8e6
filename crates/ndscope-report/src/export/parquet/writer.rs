//! One Parquet file.

use crate::export::tables::{Batch, Selection, Type, Value};
use parquet::basic::{Compression, Encoding, LogicalType, Repetition, Type as Physical};
use parquet::data_type::{ByteArray, ByteArrayType, DoubleType, Int64Type};
use parquet::errors::{ParquetError, Result};
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::writer::{SerializedColumnWriter, SerializedFileWriter};
use parquet::schema::types::Type as Schema;
use std::fs::File;
use std::io;
use std::sync::Arc;

/// It is called when there is something to write, so a small table holds no descriptor meanwhile.
type Open<'a> = Box<dyn FnOnce() -> io::Result<File> + Send + 'a>;

pub struct Writer<'a> {
    table: &'static str,
    columns: Vec<(&'static str, Type)>,
    /// The value of the last column, if the batches lack that.
    constant: Option<Value<'static>>,
    open: Option<Open<'a>>,
    file: Option<SerializedFileWriter<File>>,
    group: Vec<Chunk>,
    group_bytes: usize,
    max_group_bytes: usize,
}

impl<'a> Writer<'a> {
    /// `constant` is the name and the value of one more column.
    pub fn new(
        selection: Selection,
        constant: Option<(&'static str, Option<i64>)>,
        max_group_bytes: usize,
        open: Open<'a>,
    ) -> Self {
        let own = selection.columns().map(|column| (column.name, column.kind));
        let columns: Vec<_> = own.chain(constant.map(|it| (it.0, Type::Integer))).collect();
        Self {
            table: selection.table.name,
            group: columns.iter().map(|&(_, kind)| Chunk::new(kind)).collect(),
            columns,
            constant: constant.map(|it| it.1.map_or(Value::Null, Value::Integer)),
            open: Some(open),
            file: None,
            group_bytes: 0,
            max_group_bytes,
        }
    }

    pub fn add(&mut self, batch: &Batch) -> io::Result<()> {
        let (own, added) = self.group.split_at_mut(batch.selection.columns().count());
        for (index, chunk) in own.iter_mut().enumerate() {
            batch.column(index).for_each(|value| chunk.push(value));
        }
        if let ([chunk], Some(value)) = (added, self.constant) {
            (0..batch.row_count()).for_each(|_| chunk.push(value));
        }
        self.group_bytes += batch.bytes();
        if self.group_bytes >= self.max_group_bytes {
            self.file = Some(self.write_group().map_err(to_io)?);
        }
        Ok(())
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.write_group().and_then(SerializedFileWriter::close).map(drop).map_err(to_io)
    }

    fn write_group(&mut self) -> Result<SerializedFileWriter<File>> {
        let mut file = self.file.take().map_or_else(|| self.begin_file(), Ok)?;
        if std::mem::take(&mut self.group_bytes) != 0 {
            let mut group = file.next_row_group()?;
            for chunk in &mut self.group {
                chunk.write(group.next_column()?.expect("the schema has the table's columns"))?;
            }
            group.close()?;
        }
        Ok(file)
    }

    fn begin_file(&mut self) -> Result<SerializedFileWriter<File>> {
        let open = self.open.take().ok_or_else(|| io::Error::other("an earlier write failed"))?;
        let fields = self.columns.iter().map(field).collect::<Result<_>>()?;
        let schema = Schema::group_type_builder(self.table).with_fields(fields).build()?;
        let mut properties = WriterProperties::builder()
            .set_compression(Compression::SNAPPY)
            .set_statistics_enabled(EnabledStatistics::Chunk);
        // Times and ids rise in small steps, and the other numbers seldom change.
        for &(name, _) in self.columns.iter().filter(|column| column.1 == Type::Integer) {
            properties = properties
                .set_column_dictionary_enabled(name.into(), false)
                .set_column_encoding(name.into(), Encoding::DELTA_BINARY_PACKED);
        }
        SerializedFileWriter::new(open()?, schema.into(), properties.build().into())
    }
}

fn to_io(error: ParquetError) -> io::Error {
    match error {
        ParquetError::External(cause) => cause.downcast().map_or_else(io::Error::other, |it| *it),
        other => io::Error::other(other),
    }
}

fn field(&(name, kind): &(&str, Type)) -> Result<Arc<Schema>> {
    let (physical, logical) = match kind {
        Type::Integer => (Physical::INT64, None),
        Type::Real => (Physical::DOUBLE, None),
        Type::Text => (Physical::BYTE_ARRAY, Some(LogicalType::String)),
    };
    let field = Schema::primitive_type_builder(name, physical).with_logical_type(logical);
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
