//! Columns of equal length, and taking parts of them.

use std::path::Path;
use std::sync::Arc;

use fitwright_core::{Result, bail, ensure};
use rayon::prelude::*;

use crate::names::{folded, no_column};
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
}

impl Table {
    /// A table of these columns, which must have different names and the same length.
    pub fn new(columns: impl IntoIterator<Item = Column>) -> Result<Self> {
        let columns: Vec<Column> = columns.into_iter().collect();
        let n_rows = columns.first().map_or(0, Column::n_rows);
        Self { columns: Vec::new(), n_rows, notes: Vec::new() }.with_only(columns)
    }

    /// Reads a file by its extension: `.parquet` as Parquet, and any other as delimited text.
    /// [`ReadOptions`] settles what the file leaves open.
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
        self.line(row).map_or_else(|| format!("row {row}"), |line| format!("line {line}"))
    }

    /// These columns, in this order.
    pub fn select(&self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self> {
        self.with_only(self.named(names)?.into_iter().cloned().collect())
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

    pub(crate) fn with_notes(self, notes: Vec<String>) -> Self {
        Self { notes, ..self }
    }

    fn named(&self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Vec<&Column>> {
        let by_name: foldhash::HashMap<&str, &Column> =
            self.columns.iter().map(|column| (column.name(), column)).collect();
        let find = |name: &str| by_name.get(name).map_or_else(|| self.column(name), |&c| Ok(c));
        names.into_iter().map(|name| find(name.as_ref())).collect()
    }

    fn take(&self, rows: &Arc<[usize]>) -> Self {
        let columns = self.columns.par_iter().map(|column| column.take(rows)).collect();
        Self { columns, n_rows: rows.len(), notes: self.notes.clone() }
    }

    fn with_only(&self, columns: Vec<Column>) -> Result<Self> {
        let mut seen = foldhash::HashSet::default();
        for column in &columns {
            let name = column.name();
            ensure!(seen.insert(name), Column, "two columns are both called `{name}`");
            self.check_length(column)?;
        }
        Ok(Self { columns, n_rows: self.n_rows, notes: self.notes.clone() })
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
