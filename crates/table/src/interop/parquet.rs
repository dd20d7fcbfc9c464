//! Reading and writing Parquet.

use std::fmt;
use std::io::Write;
use std::sync::Arc;

use arrow_array::{
    ArrayRef, BooleanArray, DurationMicrosecondArray, Float32Array, Float64Array, Int64Array,
    RecordBatch, StringArray, TimestampMicrosecondArray,
};
use arrow_schema::{DataType, Field, FieldRef, Schema, SchemaRef, TimeUnit};
use fitwright_core::{Error, ErrorKind, FeatureKind, Result, check_memory, ensure};
use parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReaderBuilder,
};
use parquet::arrow::{ArrowWriter, ProjectionMask, parquet_to_arrow_schema};
use parquet::basic::{Compression, Type};
use parquet::errors::ParquetError;
use parquet::file::properties::WriterProperties;
use parquet::file::reader::ChunkReader;

use super::columnar::{BATCH_CELLS, Choose, Part, damaged};
use crate::column::Values;
use crate::{Column, ColumnKind, Table};

/// Columns are decoded in Parquet's own types, since the decoder fails on many of the dictionaries
/// that a writer's embedded Arrow schema asks for. That schema still says what the columns stand for.
pub(super) fn open(source: impl ChunkReader + 'static, choose: Choose<'_>) -> Result<Part> {
    let options = ArrowReaderOptions::new().with_skip_arrow_metadata(true);
    let plain = ArrowReaderMetadata::load(&source, options.clone()).map_err(damaged)?;
    let (file, stored) = (plain.metadata().file_metadata(), plain.parquet_schema());
    let meant = parquet_to_arrow_schema(stored, file.key_value_metadata());
    let meant = meant.map_or_else(|_| plain.schema().clone(), Arc::new);
    let roots = stored.root_schema().get_fields();
    let decoded =
        |((field, meant), root): ((&FieldRef, &FieldRef), &parquet::schema::types::TypePtr)| {
            let kind = match meant.data_type() {
                // In nanoseconds, dates after 2262 would wrap.
                _ if root.is_primitive() && root.get_physical_type() == Type::INT96 => {
                    DataType::Timestamp(TimeUnit::Microsecond, None)
                }
                kind @ DataType::Duration(_) => kind.clone(),
                _ => field.data_type().clone(),
            };
            Field::clone(field).with_data_type(kind)
        };
    let decoded: Vec<Field> =
        plain.schema().fields().iter().zip(meant.fields()).zip(roots).map(decoded).collect();
    let wanted = choose(&Vec::from_iter(decoded.iter().map(|field| field.name().as_str())))?;
    let fields = wanted.iter().map(|&at| meant.fields()[at].clone()).collect();
    let n_rows = (BATCH_CELLS / wanted.len().max(1)).max(256);
    check_memory::<f64>("a batch", &[n_rows, wanted.len()])?;
    let mask = ProjectionMask::roots(stored, wanted);
    let options = options.with_schema(Arc::new(Schema::new(decoded)));
    let metadata =
        ArrowReaderMetadata::try_new(plain.metadata().clone(), options).map_err(damaged)?;
    let builder = ParquetRecordBatchReaderBuilder::new_with_metadata(source, metadata);
    let batches = builder.with_projection(mask).with_batch_size(n_rows).build().map_err(damaged)?;
    Ok(Part { fields, batches: Box::new(batches) })
}

/// Writes tables with the same columns, one after another, as one Parquet file.
///
/// The first table gives each column its type. Dates are timestamps in UTC without a zone, and times
/// are durations, both to the millisecond.
pub struct ParquetWriter<W: Write> {
    out: W,
    /// It writes to a buffer, so that `out` need not be `Send`.
    encoder: Option<(ArrowWriter<Vec<u8>>, SchemaRef)>,
}

impl<W: Write> ParquetWriter<W> {
    /// A writer that has written nothing yet.
    pub fn new(out: W) -> Self {
        Self { out, encoder: None }
    }

    /// Writes the rows.
    ///
    /// # Errors
    /// If the columns are not those of the first table, or writing fails.
    pub fn write(&mut self, table: &Table) -> Result<()> {
        let (encoder, schema) = match &mut self.encoder {
            Some(started) => started,
            unstarted => {
                let field = |column: &Column| Field::new(column.name(), type_of(column), true);
                let schema =
                    Arc::new(Schema::new(Vec::from_iter(table.columns().iter().map(field))));
                let properties =
                    WriterProperties::builder().set_compression(Compression::SNAPPY).build();
                let encoder = ArrowWriter::try_new(Vec::new(), schema.clone(), Some(properties));
                unstarted.insert((encoder.map_err(failed)?, schema))
            }
        };
        let first: Vec<&str> = schema.fields().iter().map(|field| field.name().as_str()).collect();
        ensure!(
            first == table.names(),
            Column,
            "the file has the columns {first:?}, but these rows have {:?}",
            table.names()
        );
        let arrays = table
            .columns()
            .iter()
            .zip(schema.fields())
            .map(|(column, field)| array(column, field.data_type()));
        let batch = RecordBatch::try_new(schema.clone(), arrays.collect::<Result<_>>()?);
        encoder.write(&batch.map_err(|error| failed(error.into()))?).map_err(failed)?;
        Ok(self.out.write_all(&std::mem::take(encoder.inner_mut()))?)
    }

    /// Ends the file, which cannot be read until this is done.
    pub fn finish(mut self) -> Result<()> {
        ensure!(
            self.encoder.is_some(),
            Shape,
            "a Parquet file needs a table, but none was written"
        );
        if let Some((encoder, _)) = self.encoder {
            self.out.write_all(&encoder.into_inner().map_err(failed)?)?;
        }
        Ok(self.out.flush()?)
    }
}

impl<W: Write> fmt::Debug for ParquetWriter<W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ParquetWriter").finish_non_exhaustive()
    }
}

fn type_of(column: &Column) -> DataType {
    match column.kind() {
        ColumnKind::Number if matches!(column.values, Values::Single(_)) => DataType::Float32,
        ColumnKind::Number if column.reading.is_integer => DataType::Int64,
        ColumnKind::Number => DataType::Float64,
        ColumnKind::Boolean => DataType::Boolean,
        ColumnKind::Date => DataType::Timestamp(TimeUnit::Microsecond, None),
        ColumnKind::Time => DataType::Duration(TimeUnit::Microsecond),
        ColumnKind::Text | ColumnKind::Unclear => DataType::Utf8,
    }
}

fn array(column: &Column, kind: &DataType) -> Result<ArrayRef> {
    let cells = || (0..column.n_rows()).map(|row| column.cell(row));
    let numbers = || {
        Ok::<_, Error>(
            column
                .numbers()?
                .into_owned()
                .into_iter()
                .map(|value| (!value.is_nan()).then_some(value)),
        )
    };
    let microseconds = |days: f64| ((days * 86_400e3).round() as i64).saturating_mul(1000);
    Ok(match kind {
        DataType::Utf8 => Arc::new(cells().collect::<StringArray>()),
        DataType::Float32 => {
            Arc::new(numbers()?.map(|value| Some(value? as f32)).collect::<Float32Array>())
        }
        DataType::Boolean => {
            Arc::new(numbers()?.map(|value| Some(value? != 0.0)).collect::<BooleanArray>())
        }
        DataType::Duration(_) => Arc::new(
            numbers()?.map(|days| days.map(microseconds)).collect::<DurationMicrosecondArray>(),
        ),
        DataType::Timestamp(..) => {
            let times =
                numbers()?.map(|days| Some(microseconds(days? - FeatureKind::UNIX_EPOCH_DAY)));
            Arc::new(times.collect::<TimestampMicrosecondArray>())
        }
        // Integers that are too long for an `f64` come as text.
        DataType::Int64 => {
            let integers: Result<Int64Array, _> =
                cells().map(|cell| cell.map(|cell| cell.parse::<i64>()).transpose()).collect();
            Arc::new(integers.map_err(|error| {
                Error::wrap(ErrorKind::Data, error)
                    .within(format_args!("column `{}`", column.name()))
            })?)
        }
        _ => Arc::new(numbers()?.collect::<Float64Array>()),
    })
}

fn failed(error: ParquetError) -> Error {
    Error::wrap(ErrorKind::Format, error).within("cannot write Parquet")
}
