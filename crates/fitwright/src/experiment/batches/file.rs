//! A file that is read again and again, a batch at a time.

use std::path::Path;

use fitwright_core::partitioned::{Partitions, Visit};
use fitwright_core::split::GatheredRows;
use fitwright_core::{
    Context, Dataset, FeatureKind, Features, InputColumn, IntoFeatures, Levels, Progress, Result,
    Schema, Task, check_memory, ensure,
};
use fitwright_table::{Column, ReadOptions, Table};

/// The name of the column that holds a hash of each row's features.
pub(super) const ROW_HASH: &str = "(the features)";

pub(super) struct File<'a> {
    path: &'a Path,
    reading: ReadOptions,
    /// The features, with the levels of the whole file.
    schema: Schema,
    n_rows: usize,
    cx: &'a Context<'a>,
}

impl<'a> File<'a> {
    /// Reads the file once. It gives a table of the `kept` columns and of [`ROW_HASH`].
    pub(super) fn survey(
        path: &'a Path,
        reading: &ReadOptions,
        start: &Table,
        (features, target): (&[String], &str),
        kept: &[&str],
        cx: &'a Context<'a>,
    ) -> Result<(Self, Table)> {
        let mut names: Vec<&str> = features.iter().map(String::as_str).collect();
        names.extend(kept.iter().filter(|&&name| features.iter().all(|feature| feature != name)));
        let first = (&start.select(&names)?).into_features()?.schema().clone();
        // A file that is sorted by a category soon leaves the levels of its start behind.
        let reading = reading.clone().allow_changed(names);
        let mut file = Self { path, reading, schema: first.clone(), n_rows: 0, cx };
        let positions =
            kept.iter().map(|&name| first.position(name)).collect::<Result<Vec<_>>>()?;
        let of_features = Vec::from_iter(0..features.len());
        let (mut seen, mut hashes, mut values) =
            (first.clone(), Vec::new(), vec![Vec::new(); kept.len()]);
        file.n_rows = file.read(|_, _, x| {
            // New levels are listed after the known ones, so every level keeps its code.
            let x = seen.align(x)?;
            seen = x.schema().clone();
            check_memory::<[f64; 3]>("the targets and the split", &[hashes.len() + x.n_rows()])?;
            let of_rows = GatheredRows::hashes(&x.take_columns(&of_features)?);
            append(&mut hashes, of_rows.into_iter().map(|hash| (hash >> 11) as f64));
            let mut columns = values.iter_mut().zip(&positions);
            columns.try_for_each(|(all, &at)| {
                x.column(at).map(|values| append(all, values.into_iter()))
            })
        })?;
        let columns = positions.iter().zip(values).map(|(&at, values)| column(&seen, at, values));
        let table = Table::new(columns.chain([Column::from_numbers(ROW_HASH, hashes)]))?;
        file.schema = whole_file_schema(&first, &seen, features)?
            .with_target_input(as_written(&first, first.position(target)?));
        Ok((file, table))
    }

    pub(super) fn schema(&self) -> &Schema {
        &self.schema
    }

    /// Visits each batch with the position of its first row, and gives the number of rows.
    fn read(
        &self,
        mut visit: impl FnMut(usize, &Table, &Features<'_>) -> Result<()>,
    ) -> Result<usize> {
        let mut first = 0;
        for table in self.reading.batches(self.path, &self.schema)? {
            let table = table?;
            visit(first, &table, &(&table).into_aligned(&self.schema)?)?;
            first += table.n_rows();
            self.cx.report(Progress::new(
                "rows read",
                first,
                Some(self.n_rows).filter(|&n| n > 0),
            ))?;
        }
        Ok(first)
    }

    /// [`read`](Self::read), after the survey.
    fn reread(&self, visit: impl FnMut(usize, &Table, &Features<'_>) -> Result<()>) -> Result<()> {
        let is_same = self.read(visit)? == self.n_rows;
        ensure!(is_same, Data, "{} changed while it was being fitted", self.path.display());
        Ok(())
    }
}

/// Grows by an eighth, since doubling would waste as much as the values take.
fn append(all: &mut Vec<f64>, more: impl ExactSizeIterator<Item = f64>) {
    if all.len() + more.len() > all.capacity() {
        all.reserve_exact(more.len().max(all.len() / 8));
    }
    all.extend(more);
}

/// A column of a table, from its values as features hold them.
fn column(schema: &Schema, position: usize, values: Vec<f64>) -> Column {
    let name = schema.name(position);
    let present = values.iter().map(|&value| Some(value).filter(|value| !value.is_nan()));
    match (schema.levels(position).map(Levels::names), schema.kind(position)) {
        (Some(levels), _) => {
            Column::from_optional_text(name, present.map(|code| Some(&levels[code? as usize])))
        }
        (None, FeatureKind::Boolean) => {
            Column::from_booleans(name, present.map(|value| Some(value? == 1.0)))
        }
        (None, _) => Column::from_numbers(name, values),
    }
}

/// The schema of the `features`, which come first, with all levels that were `seen` in ascending
/// order.
fn whole_file_schema(first: &Schema, seen: &Schema, features: &[String]) -> Result<Schema> {
    let mut schema = Schema::named(features)?;
    for column in 0..features.len() {
        if let Some(levels) = seen.levels(column) {
            let mut names = levels.names().into_owned();
            if first.levels(column) != Some(levels) {
                names.sort_unstable();
            }
            schema = schema.with_levels(column, Levels::text(names))?;
        }
        schema = schema.with_kind(column, first.kind(column))?;
    }
    schema.with_inputs((0..features.len()).map(|column| as_written(first, column)))
}

/// How a column of the first rows was written, but not how it was spread, which need not be true of
/// the rest.
fn as_written(first: &Schema, column: usize) -> InputColumn {
    let notation = first.input(column).map(|input| input.notation.clone()).unwrap_or_default();
    InputColumn { kind: first.kind(column), notation, ..InputColumn::default() }
}

/// The training rows or the test rows of a file, as partitions.
#[derive(Clone, Copy)]
pub(super) struct Side<'a, T: Task> {
    pub(super) file: &'a File<'a>,
    /// All that those rows have but their features.
    pub(super) data: &'a Dataset<'static, T>,
    /// For each row of the file, whether it is a test row, unless it is left out.
    pub(super) parts: &'a [Option<bool>],
    pub(super) is_test: bool,
}

impl<T: Task> Partitions<T> for Side<'_, T> {
    fn for_each(&self, visit: &mut Visit<'_, T>) -> Result<()> {
        let mut places = 0..0;
        self.file.reread(|first, table, x| {
            let is_own = |row: &usize| self.parts.get(first + row) == Some(&Some(self.is_test));
            let rows = Vec::from_iter((0..x.n_rows()).filter(is_own));
            places = places.end..places.end + rows.len();
            if places.clone().all(|place| self.data.weight(place) == 0.0) {
                return Ok(());
            }
            let data = self.data.take_rows(&Vec::from_iter(places.clone()))?;
            let data = data.map_features(x.take_rows(&rows)?, |x| Ok(x.clone()))?;
            visit(first, &data).map_err(|error| match error.row().and_then(|row| rows.get(row)) {
                Some(&row) => error.with_row_called(table.describe_row(row)),
                None => error,
            })
        })
    }

    fn numbers_groups_alike(&self) -> bool {
        true
    }
}
