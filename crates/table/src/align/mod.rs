//! Reading a table as a model's training table was read.
//!
//! `values` and `levels` each read one kind of column, through the readers that requests also use.
//! `changes` judges whether a column can be the one that the model was fitted on.

mod changes;
mod levels;
mod values;

use fitwright_cells::{LevelReader, ValueReader};
use fitwright_core::{Features, Levels, Result, Schema};

use self::changes::Counts;
use self::values::{Sides, ValueColumn};
use crate::cells::Evidence;
use crate::dataset::matrix;
use crate::names::{find_columns, lacking};
use crate::{Column, Table, Text, csv};

enum Reader {
    Values(ValueColumn),
    Levels(LevelReader),
}

/// Reads the tables of one source in turn, so that they are read in one way and judged together.
pub(crate) struct Aligner {
    schema: Schema,
    columns: Vec<(Reader, Counts)>,
    /// The sides that some column was read on without showing them. Later rows must agree.
    assumed: Evidence,
}

impl Aligner {
    /// `schema` must have names.
    pub(crate) fn new(schema: &Schema) -> Self {
        let reader = |at| match schema.levels(at) {
            Some(Levels::Text(known)) => {
                Reader::Levels(LevelReader::new(known, schema.input(at).map(|input| &**input)))
            }
            _ => Reader::Values(ValueColumn::new(ValueReader::new(schema.input(at)))),
        };
        let columns = (0..schema.n_columns()).map(|at| (reader(at), Counts::default())).collect();
        Self { schema: schema.clone(), columns, assumed: Evidence::default() }
    }

    /// The model's features in the next rows.
    pub(crate) fn read(&mut self, table: &Table) -> Result<Features<'static>> {
        let table = &*csv::decoded_as_remembered(table, &self.schema);
        let columns = self.find(table)?;
        let mut sides = Sides { assumed: self.assumed, changed: Evidence::default() };
        for ((reader, _), column) in self.columns.iter().zip(&columns) {
            if let Reader::Values(reader) = reader {
                reader.note_change(column, &mut sides.changed);
            }
        }
        let needs_text =
            self.columns.iter().zip(&columns).map(|((reader, _), column)| match reader {
                Reader::Values(reader) => reader.needs_text(column, sides),
                Reader::Levels(_) => true,
            });
        let wanted: Vec<_> =
            needs_text.zip(&columns).map(|(needs, column)| needs.then_some(column)).collect();
        let spellings = spellings(&wanted);

        let work = self.columns.iter_mut().zip(&columns).zip(spellings).collect();
        let (x, unseen) =
            matrix(table.n_rows(), work, |(((reader, counts), column), spelling), out| {
                let spelling = spelling.transpose()?;
                let unseen = match reader {
                    Reader::Values(reader) => {
                        reader.read(column, spelling, sides, out).map(|()| Vec::new())?
                    }
                    Reader::Levels(reader) => {
                        levels::read(reader, column, &spelling.unwrap_or_default(), out)
                    }
                };
                let n_known = if let Reader::Levels(reader) = reader {
                    reader.known().len()
                } else {
                    usize::MAX
                };
                counts.add(out, n_known, &unseen, column.conventions.may_change);
                Ok(unseen)
            })?;
        for (reader, _) in &self.columns {
            if let Reader::Values(reader) = reader {
                self.assumed.add(reader.assumed);
            }
        }
        self.label(x, unseen)
    }

    /// The table's column for each of the model's. Among records, a key that none has is missing.
    fn find(&self, table: &Table) -> Result<Vec<Column>> {
        let wanted = self.schema.names().unwrap_or_default();
        let column = |(at, found): (usize, Option<usize>)| match found {
            Some(position) => Ok(table.columns()[position].clone()),
            None if table.is_records
                && (table.n_rows() == 0
                    || self.schema.input(at).is_some_and(|input| input.summary.missing > 0)) =>
            {
                Ok(Column::from_numbers(&wanted[at], vec![f64::NAN; table.n_rows()]))
            }
            None => Err(lacking(&wanted[at], &table.names())),
        };
        find_columns(wanted, &table.names()).into_iter().enumerate().map(column).collect()
    }

    /// Gives the matrix the model's schema, with each category's unseen levels after its own.
    fn label(&self, x: Features<'static>, unseen: Vec<Vec<String>>) -> Result<Features<'static>> {
        let has_numbered =
            self.schema.categories().any(|(_, levels)| matches!(levels, Levels::Numbers(_)));
        let mut schema = match has_numbered {
            true => Schema::named(self.schema.names().unwrap_or_default())?,
            false => self.schema.clone(),
        };
        for (at, unseen) in unseen.into_iter().enumerate() {
            match self.schema.levels(at) {
                Some(Levels::Text(known)) if !unseen.is_empty() => {
                    schema = schema
                        .with_levels(at, Levels::text(known.iter().cloned().chain(unseen)))?;
                }
                Some(known @ Levels::Text(_)) if has_numbered => {
                    schema = schema.with_levels(at, known.clone())?
                }
                _ => {}
            }
        }
        let x = x.with_schema(schema)?;
        if has_numbered { self.schema.align(&x) } else { Ok(x) }
    }

    /// A note on each column that had unseen levels in all the rows so far.
    ///
    /// # Errors
    /// If a column cannot be the one that the model was fitted on.
    pub(crate) fn judge(&self) -> Result<Vec<String>> {
        let notes =
            self.columns.iter().enumerate().map(|(at, (_, counts))| counts.judge(&self.schema, at));
        notes.filter_map(Result::transpose).collect()
    }
}

/// The cells of each of these columns as they were written.
pub(crate) fn spellings(columns: &[Option<&Column>]) -> Vec<Option<Result<Text>>> {
    let in_text: Vec<_> =
        columns.iter().map(|column| column.filter(|c| c.is_spelled_in_text())).collect();
    let spelled = columns.iter().zip(csv::spellings_of(&in_text));
    spelled.map(|(column, cut)| cut.map(Ok).or_else(|| Some(column.as_ref()?.spelling()))).collect()
}
