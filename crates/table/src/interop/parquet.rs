//! Parquet files.

use std::fs::File;

use arrow_array::{RecordBatch, RecordBatchReader};
use fitwright_core::{Error, ErrorKind, Result, Schema, bail};
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{ParquetRecordBatchReader, ParquetRecordBatchReaderBuilder};

use crate::cells::{Conventions, Survey};
use crate::column::Values;
use crate::names::match_columns;
use crate::{Batches, Column, ColumnKind, ReadOptions, Table};

const BATCH_CELLS: usize = 1 << 20;

pub(crate) fn read_parquet(file: File, options: &ReadOptions) -> Result<Table> {
    let reader = open(file, options, None)?;
    let batches = at_least_one(reader).collect::<Result<Vec<_>>>()?;
    let table = Table::from_arrow(&batches)?;
    options.check_forced(&table.names())?;
    adjust(&table, options)
}

pub(crate) fn parquet_batches(
    file: File,
    options: &ReadOptions,
    schema: &Schema,
) -> Result<Batches<'static>> {
    let (reader, options) = (open(file, options, schema.names())?, options.clone());
    Ok(Batches::new(
        at_least_one(reader).map(move |batch| adjust(&Table::from_arrow(&[batch?])?, &options)),
    ))
}

fn open(
    file: File,
    options: &ReadOptions,
    wanted: Option<&[String]>,
) -> Result<ParquetRecordBatchReader> {
    let for_text = [
        ("separator", options.separator.is_some()),
        ("quotes", options.quotes.is_some()),
        ("header", options.header.is_some()),
        ("names", options.names.is_some()),
        ("skip", options.skip.is_some()),
        ("footer", options.footer.is_some()),
        ("encoding", options.encoding.is_some()),
    ];
    if let Some((option, _)) = for_text.iter().find(|(_, is_set)| *is_set) {
        bail!(Setting, "`{option}` is an option for text files, but this is Parquet");
    }
    let builder = ParquetRecordBatchReaderBuilder::try_new(file).map_err(damaged)?;
    let names: Vec<&str> =
        builder.schema().fields().iter().map(|field| field.name().as_str()).collect();
    let positions =
        wanted.map_or_else(|| Ok((0..names.len()).collect()), |w| match_columns(w, &names))?;
    let n_rows = (BATCH_CELLS / positions.len().max(1)).max(256);
    let mask = ProjectionMask::roots(builder.parquet_schema(), positions);
    builder.with_projection(mask).with_batch_size(n_rows).build().map_err(damaged)
}

/// The record batches, or an empty one that still has the columns.
fn at_least_one(reader: ParquetRecordBatchReader) -> impl Iterator<Item = Result<RecordBatch>> {
    let empty = RecordBatch::new_empty(reader.schema());
    let mut batches = reader.map(|batch| batch.map_err(damaged));
    [batches.next().unwrap_or(Ok(empty))].into_iter().chain(batches)
}

fn damaged(error: impl std::error::Error + Send + Sync + 'static) -> Error {
    Error::wrap(ErrorKind::Format, error)
}

/// Applies the options that concern cells rather than the text of a file.
fn adjust(table: &Table, options: &ReadOptions) -> Result<Table> {
    let conventions = Conventions::new(options)?;
    let adjust = |column: &Column| {
        let forced = options.forced_text(column.name())?;
        let values = match &column.values {
            Values::Text(text) if forced == Some(false) => {
                Survey::new(text.clone(), &conventions).numbers(&conventions)
            }
            Values::Text(text) => {
                Values::Text(text.renamed(|l| (!conventions.is_given_marker(l)).then_some(l)))
            }
            Values::Numeric(ColumnKind::Number, values) if !options.missing.is_empty() => {
                let mut values = values.to_vec();
                conventions.blank_markers(&mut values);
                Values::numeric(ColumnKind::Number, values)
            }
            other => other.clone(),
        };
        let column = Column::new(column.name(), values);
        match forced {
            Some(true) => Ok(Column::from_optional_text(column.name(), column.text()?.iter())),
            Some(false) => {
                Ok(Column::from_numbers(column.name(), column.numbers()?.iter().copied()))
            }
            None => Ok(column),
        }
    };
    Table::new(table.columns().iter().map(adjust).collect::<Result<Vec<_>>>()?)
}
