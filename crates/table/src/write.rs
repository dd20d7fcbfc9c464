//! Writing tables.

use std::io::Write;
use std::ops::Range;
use std::path::Path;

use fitwright_cells::{Spelled, guarded};
use fitwright_core::{Error, ErrorKind, Result, bail, ensure, write_atomically};
use rayon::prelude::*;

use crate::Table;
use crate::column::Values;

/// The cells that one task spells, and the tasks whose text is held at once.
const TASK: usize = 1 << 12;
const TASKS_HELD: usize = 256;

impl Table {
    /// Writes the table as a [`CsvWriter`] does. An existing file is replaced only once the new
    /// one is complete.
    pub fn write_csv(&self, path: impl AsRef<Path>) -> Result<()> {
        write_atomically(path.as_ref(), |file| CsvWriter::new(file).write(self))
    }

    /// [`write_csv`](Self::write_csv), in the format that the path's extension [names](TableWriter::for_path).
    pub fn write(&self, path: impl AsRef<Path>) -> Result<()> {
        write_atomically(path.as_ref(), |file| {
            let mut writer = TableWriter::for_path(path.as_ref(), file)?;
            writer.write(self).and_then(|()| writer.finish())
        })
    }
}

/// Writes tables with the same columns, one after another, as one file of some format.
#[derive(Debug)]
#[non_exhaustive]
pub enum TableWriter<W: Write> {
    /// CSV.
    Csv(CsvWriter<W>),
    /// Parquet.
    #[cfg(feature = "parquet")]
    Parquet(Box<crate::ParquetWriter<W>>),
}

impl<W: Write> TableWriter<W> {
    /// A writer of Parquet if the path ends in `.parquet` or `.pq`, and otherwise of CSV.
    ///
    /// # Errors
    /// If the extension is that of a format which cannot be written.
    pub fn for_path(path: &Path, out: W) -> Result<Self> {
        match &*path.extension().unwrap_or_default().to_string_lossy().to_lowercase() {
            #[cfg(feature = "parquet")]
            "parquet" | "pq" => Ok(Self::Parquet(Box::new(crate::ParquetWriter::new(out)))),
            #[cfg(not(feature = "parquet"))]
            "parquet" | "pq" => bail!(Unsupported, "writing Parquet needs the `parquet` feature"),
            other @ ("arrow" | "feather" | "gz" | "json" | "jsonl" | "xlsx") => {
                bail!(
                    Unsupported,
                    "`.{other}` files cannot be written; name a `.csv` or `.parquet` file"
                )
            }
            _ => Ok(Self::Csv(CsvWriter::new(out))),
        }
    }

    /// Writes the rows.
    pub fn write(&mut self, table: &Table) -> Result<()> {
        match self {
            Self::Csv(writer) => writer.write(table),
            #[cfg(feature = "parquet")]
            Self::Parquet(writer) => writer.write(table),
        }
    }

    /// Ends the file.
    pub fn finish(self) -> Result<()> {
        match self {
            Self::Csv(_) => Ok(()),
            #[cfg(feature = "parquet")]
            Self::Parquet(writer) => writer.finish(),
        }
    }
}

/// Writes tables with the same columns, one after another, as one CSV file in UTF-8.
///
/// Numbers read back to the same bits, dates are in ISO 8601, and a missing cell is empty. Text
/// that a spreadsheet would run as a formula gets an apostrophe in front, which the reader removes.
#[derive(Debug)]
pub struct CsvWriter<W: Write> {
    out: W,
    names: Option<Vec<String>>,
}

impl<W: Write> CsvWriter<W> {
    /// A writer that has written nothing yet. It does its own buffering.
    pub fn new(out: W) -> Self {
        Self { out, names: None }
    }

    /// Writes and flushes the rows, after the header if this is the first table.
    ///
    /// # Errors
    /// If the columns are not those of the first table, or writing fails, in which case
    /// [`Error::downcast_ref`] gives the [`std::io::Error`].
    pub fn write(&mut self, table: &Table) -> Result<()> {
        let names = table.names();
        if let Some(first) = &self.names {
            ensure!(
                *first == names,
                Column,
                "the header is {first:?}, but these rows have {names:?}"
            );
        } else {
            let mut header = csv::Writer::from_writer(&mut self.out);
            header
                .write_record(names.iter().map(|name| guarded(name).into_owned()))
                .map_err(failed)?;
            header.flush()?;
            self.names = Some(names.into_iter().map(Into::into).collect());
        }
        let (n_rows, length) = (table.n_rows(), TASK.div_ceil(table.columns().len().max(1)));
        for tops in Vec::from_iter((0..n_rows).step_by(length)).chunks(TASKS_HELD) {
            let texts = tops.par_iter().map(|&top| lines(table, top..n_rows.min(top + length)));
            for text in texts.collect::<Result<Vec<_>>>()? {
                self.out.write_all(&text)?;
            }
        }
        Ok(self.out.flush()?)
    }
}

fn lines(table: &Table, rows: Range<usize>) -> Result<Vec<u8>> {
    let (mut out, mut spelled) = (csv::Writer::from_writer(Vec::new()), Vec::new());
    for row in rows {
        for column in table.columns() {
            spelled.clear();
            match &column.values {
                Values::Numeric(_, values) if values[row].is_nan() => {}
                Values::Numeric(kind, values) if !column.reading.is_integer => {
                    write!(spelled, "{}", Spelled(kind.feature(), values[row]))?
                }
                _ => spelled.extend(guarded(&column.cell(row).unwrap_or_default()).as_bytes()),
            }
            out.write_field(&spelled).map_err(failed)?;
        }
        out.write_record(None::<&[u8]>).map_err(failed)?;
    }
    Ok(out.into_inner().map_err(csv::IntoInnerError::into_error)?)
}

fn failed(error: csv::Error) -> Error {
    match error.into_kind() {
        csv::ErrorKind::Io(error) => error.into(),
        other => Error::new(ErrorKind::Format, format!("cannot write CSV: {other:?}")),
    }
}
