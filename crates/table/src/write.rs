//! Writing CSV.

use std::io::Write;
use std::path::Path;

use fitwright_core::{Error, ErrorKind, Result, ensure, write_atomically};

use crate::Table;
use crate::cells::{Spelled, guarded};
use crate::column::Values;

impl Table {
    /// Writes the table as a [`CsvWriter`] does. An existing file is replaced only once the new
    /// one is complete.
    pub fn write_csv(&self, path: impl AsRef<Path>) -> Result<()> {
        write_atomically(path.as_ref(), |file| CsvWriter::new(file).write(self))
    }
}

/// Writes tables with the same columns, one after another, as one CSV file in UTF-8.
///
/// Numbers read back to the same bits, dates are in ISO 8601, and a missing cell is empty. Text
/// that a spreadsheet would run as a formula gets an apostrophe in front, which the reader removes.
#[derive(Debug)]
pub struct CsvWriter<W: Write> {
    out: csv::Writer<W>,
    names: Option<Vec<String>>,
}

impl<W: Write> CsvWriter<W> {
    /// A writer that has written nothing yet. It does its own buffering.
    pub fn new(out: W) -> Self {
        let out = csv::WriterBuilder::new().buffer_capacity(1 << 16).from_writer(out);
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
            let header = names.iter().map(|name| guarded(name).into_owned());
            self.out.write_record(header).map_err(failed)?;
            self.names = Some(names.into_iter().map(Into::into).collect());
        }
        let mut spelled = Vec::new();
        for row in 0..table.n_rows() {
            for column in table.columns() {
                spelled.clear();
                match &column.values {
                    Values::Numeric(_, values) if values[row].is_nan() => {}
                    Values::Numeric(kind, values) => {
                        write!(spelled, "{}", Spelled(*kind, values[row]))?
                    }
                    _ => spelled.extend(guarded(&column.cell(row).unwrap_or_default()).as_bytes()),
                }
                self.out.write_field(&spelled).map_err(failed)?;
            }
            self.out.write_record(None::<&[u8]>).map_err(failed)?;
        }
        Ok(self.out.flush()?)
    }
}

fn failed(error: csv::Error) -> Error {
    match error.into_kind() {
        csv::ErrorKind::Io(error) => error.into(),
        other => Error::new(ErrorKind::Format, format!("cannot write CSV: {other:?}")),
    }
}
