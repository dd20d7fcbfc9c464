//! Columns of equal length, and taking parts of them.

use std::path::Path;
use std::sync::Arc;

use fitwright_cells::folded;
use fitwright_core::{Features, Result, Schema, bail, ensure};
use rayon::prelude::*;

use crate::align::spellings;
use crate::column::Values;
use crate::names::no_column;
use crate::origin::Provenance;
use crate::{Column, ReadOptions};

/// Named, typed columns of equal length. A clone, or a selection of columns, shares the cells.
///
/// ```
/// use fitwright_table::{Column, Table};
///
/// let table = Table::new([
///     Column::from_text("kind", ["ash", "elm", "oak"]),
///     Column::from_numbers("height", [21.0, 19.5, 30.0]),
/// ])?;
/// let heights = table.column("height")?.numbers()?;
/// let tall = table.filter(|row| heights[row] > 20.0);
/// assert_eq!(tall.column("kind")?.text()?.levels(), ["ash", "oak"]);
/// # Ok::<(), fitwright_core::Error>(())
/// ```
#[derive(Debug, Clone, Default)]
pub struct Table {
    columns: Vec<Column>,
    n_rows: usize,
    notes: Vec<String>,
    /// Whether the rows came as records, which leave out a field that has no value.
    pub(crate) is_records: bool,
    /// For a batch, the schema of the model that it was read for, and that model's features.
    aligned: Option<Arc<(Schema, Features<'static>)>>,
}

/// A clone, which shares the cells.
impl From<&Table> for Table {
    fn from(table: &Table) -> Self {
        table.clone()
    }
}

impl Table {
    /// A table of these columns, which must have different names and the same length.
    pub fn new(columns: impl IntoIterator<Item = Column>) -> Result<Self> {
        let columns: Vec<Column> = columns.into_iter().collect();
        let n_rows = columns.first().map_or(0, Column::n_rows);
        Self::of_rows(n_rows, columns)
    }

    pub(crate) fn of_rows(n_rows: usize, columns: Vec<Column>) -> Result<Self> {
        Self { n_rows, ..Self::default() }.with_only(columns)
    }

    /// Reads a file or folder, as [`ReadOptions::read`] does. The options settle what it leaves open.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        ReadOptions::new().read(path)
    }

    /// Reads delimited text, gzipped or not, whatever the file is called.
    pub fn read_csv(path: impl AsRef<Path>) -> Result<Self> {
        ReadOptions::new().read_csv(path)
    }

    /// The number of rows.
    pub fn n_rows(&self) -> usize {
        self.n_rows
    }

    /// The number of columns.
    pub fn n_columns(&self) -> usize {
        self.columns.len()
    }

    /// The columns in order.
    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    /// The names of the columns in order.
    pub fn names(&self) -> Vec<&str> {
        self.columns.iter().map(Column::name).collect()
    }

    /// The column with this name, or the only one whose name differs just in case, letter width
    /// or spaces for underscores. The error for an unknown name suggests the nearest.
    pub fn column(&self, name: &str) -> Result<&Column> {
        let loosely = || {
            let name = folded(name);
            let mut alike = self.columns.iter().filter(|column| folded(column.name()) == name);
            alike.next().filter(|_| alike.next().is_none())
        };
        let found = self.columns.iter().find(|column| column.name() == name);
        found.or_else(loosely).ok_or_else(|| no_column(name, &self.names()))
    }

    /// What the reader left out or noticed, such as a title above the header, a sentence each.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// The line on which a row starts, counted from 1, if the table came from a text file. It holds
    /// after rows have been taken or filtered.
    pub fn line(&self, row: usize) -> Option<usize> {
        self.columns.iter().find_map(|column| column.line(row))
    }

    /// A row as messages mention it: `line 7` if the table came from a text file, else `row 5`.
    pub fn describe_row(&self, row: usize) -> String {
        let lined = self.columns.iter().find(|column| column.line(row).is_some());
        lined
            .or(self.columns.first())
            .map_or_else(|| format!("row {row}"), |column| column.describe_row(row))
    }

    /// These columns, in this order.
    pub fn select(&self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self> {
        self.with_only(self.named(names)?.into_iter().cloned().collect())
    }

    /// These columns as their source had them, to carry keys into a table of results. Cells from a text
    /// file become text, so that `007`, `1.10` and `NA` stay as they are.
    pub fn as_written(&self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self> {
        let columns = self.named(names)?;
        // In records each cell has a type of its own, so a later batch may bring another.
        let keeps_type = |column: &Column| column.is_typed() && !self.is_records;
        let wanted: Vec<_> =
            columns.iter().map(|&column| (!keeps_type(column)).then_some(column)).collect();
        let written = |(column, cells): (&&Column, Option<Result<_>>)| match cells {
            Some(cells) => Ok(Column::new(column.name(), Values::Text(cells?))),
            None => Ok(Column::clone(column)),
        };
        Self::of_rows(
            self.n_rows,
            columns.iter().zip(spellings(&wanted)).map(written).collect::<Result<_>>()?,
        )
    }

    /// A table of `results` for these rows, after the `keys` [as they are written](Self::as_written).
    pub fn keyed(
        &self,
        keys: impl IntoIterator<Item = impl AsRef<str>>,
        results: impl IntoIterator<Item = Column>,
    ) -> Result<Self> {
        let keys = self.as_written(keys)?.columns;
        Self::of_rows(self.n_rows, keys.into_iter().chain(results).collect())
    }

    /// The table without the text of its file, which frees that memory before a fit. Rows keep their
    /// lines. Numbers and dates lose their spellings, so a model takes them as they were read.
    #[must_use]
    pub fn without_text(mut self) -> Self {
        let mut lines = foldhash::HashMap::default();
        for column in &mut self.columns {
            if let Some((source, _)) = column.origin.text() {
                // Holding the source keeps its address from being used again.
                let entry = lines.entry(Arc::as_ptr(source));
                let (lines, _) =
                    entry.or_insert_with(|| (Arc::new(source.lines()), source.clone()));
                column.origin.source = Provenance::Lines(lines.clone());
            }
        }
        self.columns.par_iter_mut().for_each(|column| {
            if let Values::Written(cells) = &mut column.values {
                *cells = cells.copied();
            }
        });
        self
    }

    /// Lets a model take these columns even if they are empty or recoded as a whole, as
    /// [`ReadOptions::allow_changed`] does.
    pub fn allow_changed(&self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self> {
        let allowed: foldhash::HashSet<&str> =
            self.named(names)?.into_iter().map(Column::name).collect();
        let mut columns = self.columns.clone();
        for column in columns.iter_mut().filter(|column| allowed.contains(column.name())) {
            Arc::make_mut(&mut column.conventions).may_change = true;
        }
        self.with_only(columns)
    }

    /// All columns but these, which must exist.
    pub fn drop(&self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self> {
        let dropped: foldhash::HashSet<&str> =
            self.named(names)?.into_iter().map(Column::name).collect();
        let kept = self.columns.iter().filter(|column| !dropped.contains(column.name()));
        self.with_only(kept.cloned().collect())
    }

    /// The table with this column at the end, or in place of the one with its name.
    pub fn with_column(mut self, column: Column) -> Result<Self> {
        if self.columns.is_empty() && self.n_rows == 0 {
            self.n_rows = column.n_rows();
        }
        self.check_length(&column)?;
        self.aligned = None;
        match self.columns.iter_mut().find(|known| known.name() == column.name()) {
            Some(known) => *known = column,
            None => self.columns.push(column),
        }
        Ok(self)
    }

    /// These rows, in this order. Text columns keep only the levels that these rows hold.
    pub fn take_rows(&self, rows: &[usize]) -> Result<Self> {
        if let Some(row) = rows.iter().find(|&&row| row >= self.n_rows) {
            bail!(Shape, "there is no row {row} among {} rows", self.n_rows);
        }
        Ok(self.take(&rows.into()))
    }

    /// The rows for whose position `keep` is true.
    #[must_use]
    pub fn filter(&self, mut keep: impl FnMut(usize) -> bool) -> Self {
        let rows: Arc<[usize]> = (0..self.n_rows).filter(|&row| keep(row)).collect();
        if rows.len() == self.n_rows { self.clone() } else { self.take(&rows) }
    }

    /// The rows that have a value in every one of these columns.
    pub fn drop_missing(&self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self> {
        let columns = self.named(names)?;
        Ok(self.filter(|row| !columns.iter().any(|column| column.is_missing(row))))
    }

    pub(crate) fn with_notes(mut self, notes: Vec<String>) -> Self {
        self.notes.extend(notes);
        self
    }

    pub(crate) fn of_records(self) -> Self {
        Self { is_records: true, ..self }
    }

    pub(crate) fn with_aligned(self, schema: &Schema, x: Features<'static>) -> Self {
        Self { aligned: Some(Arc::new((schema.clone(), x))), ..self }
    }

    /// The features, if this is a batch that was read for a model with this very schema.
    pub(crate) fn aligned_to(&self, schema: &Schema) -> Option<&Features<'static>> {
        let (known, x) = &**self.aligned.as_ref()?;
        let record = |schema: &Schema| schema.input(0).map(Arc::as_ptr);
        (record(known) == record(schema) && known == schema).then_some(x)
    }

    fn named(&self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Vec<&Column>> {
        let by_name: foldhash::HashMap<&str, &Column> =
            self.columns.iter().map(|column| (column.name(), column)).collect();
        let find = |name: &str| by_name.get(name).map_or_else(|| self.column(name), |&c| Ok(c));
        names.into_iter().map(|name| find(name.as_ref())).collect()
    }

    fn take(&self, rows: &Arc<[usize]>) -> Self {
        let columns = self.columns.par_iter().map(|column| column.take(rows)).collect();
        Self {
            columns,
            n_rows: rows.len(),
            notes: self.notes.clone(),
            is_records: self.is_records,
            aligned: None,
        }
    }

    fn with_only(&self, columns: Vec<Column>) -> Result<Self> {
        let mut seen = foldhash::HashSet::default();
        for column in &columns {
            let name = column.name();
            ensure!(seen.insert(name), Column(name), "two columns are both called `{name}`");
            self.check_length(column)?;
        }
        Ok(Self {
            columns,
            n_rows: self.n_rows,
            notes: self.notes.clone(),
            is_records: self.is_records,
            aligned: None,
        })
    }

    fn check_length(&self, column: &Column) -> Result<()> {
        let (name, have, want) = (column.name(), column.n_rows(), self.n_rows);
        ensure!(have == want, Shape, "column `{name}` has {have} rows, but the table has {want}");
        Ok(())
    }
}

/// Tables are equal if their columns are.
impl PartialEq for Table {
    fn eq(&self, other: &Self) -> bool {
        self.n_rows == other.n_rows && self.columns == other.columns
    }
}
