//! Tables as features and datasets.

use std::hash::Hash;

use fitwright_core::ndarray::{Array2, ShapeBuilder};
use fitwright_core::{
    Classification, Dataset, Error, ErrorKind, Features, IntoFeatures, Levels, Regression, Result,
    Schema, bail, check_memory, ensure,
};
use fitwright_kernel::prefer_huge_pages;
use rayon::prelude::*;

use crate::cells::{is_usual_marker, plain_value};
use crate::names::{folded, match_columns};
use crate::{Column, ColumnKind, Table, Text};

impl Table {
    /// A dataset for predicting the numbers in `target` from all other columns.
    ///
    /// # Errors
    /// If a column is [unclear](ColumnKind::Unclear), or a target is missing or not a number.
    pub fn regression(&self, target: &str) -> Result<Dataset<'static, Regression>> {
        let column = self.target(target)?;
        let y = column.numbers()?.into_owned();
        if let Some(row) = y.iter().position(|value| !value.is_finite()) {
            let place = column.describe_row(row);
            bail!(Data, "the target `{target}` must be finite, but is {} in {place}", y[row]);
        }
        Dataset::new(&self.drop([target])?, y)
    }

    /// A dataset for predicting the [labels](Column::text) in `target` from all other columns.
    ///
    /// # Errors
    /// If a column is [unclear](ColumnKind::Unclear), or a target is missing.
    pub fn classification(&self, target: &str) -> Result<Dataset<'static, Classification<String>>> {
        let labels = self.target(target)?.text()?;
        let task = Classification::new(labels.levels().iter().cloned())?;
        Dataset::from_codes(&self.drop([target])?, task, labels.codes().to_vec())
    }

    fn target(&self, name: &str) -> Result<&Column> {
        let column = self.column(name)?;
        ensure!(self.n_rows() > 0, Shape, "the table has 0 rows");
        if let Some(row) = (0..self.n_rows()).find(|&row| column.is_missing(row)) {
            let place = column.describe_row(row);
            bail!(Data, "the target `{name}` is missing in {place}; use `drop_missing` first");
        }
        Ok(column)
    }
}

/// Text columns become categories, and all others numbers. The matrix is column-major `f64`.
impl<'a> IntoFeatures<'a> for &Table {
    fn into_features(self) -> Result<Features<'a>> {
        let as_text = |column: &Column| (column.kind() == ColumnKind::Text).then(|| column.text());
        let columns: Vec<&Column> = self.columns().iter().collect();
        features(self.n_rows(), &columns, Schema::named(self.names())?, |_, column| as_text(column))
    }

    fn into_aligned(self, schema: &Schema) -> Result<Features<'a>> {
        let Some(wanted) = schema.names() else { return schema.align(&self.into_features()?) };
        let positions = match_columns(wanted, &self.names())?;
        let columns: Vec<&Column> = positions.iter().map(|&at| &self.columns()[at]).collect();
        let as_text = |at: usize, column: &Column| match schema.levels(at)? {
            Levels::Text(known) => Some(
                spelled_like(column, known)
                    .map(|text| respelled(&text, known, |level| Some(folded(level)))),
            ),
            Levels::Numbers(_) => None,
        };
        schema.align(&features(self.n_rows(), &columns, Schema::named(wanted)?, as_text)?)
    }
}

/// The columns as a matrix: codes for those that `as_text` answers for, and numbers for the rest.
fn features(
    n_rows: usize,
    columns: &[&Column],
    mut schema: Schema,
    as_text: impl Fn(usize, &Column) -> Option<Result<Text>> + Sync,
) -> Result<Features<'static>> {
    check_memory::<f64>("the feature matrix", &[n_rows, columns.len()])?;
    let mut cells = vec![0.0; n_rows * columns.len()];
    prefer_huge_pages(&mut cells);
    let fill = |(at, out): (usize, &mut [f64])| -> Result<Option<Text>> {
        let Some(text) = as_text(at, columns[at]).transpose()? else {
            out.copy_from_slice(&columns[at].numbers()?);
            return Ok(None);
        };
        for (cell, &code) in out.iter_mut().zip(text.codes()) {
            *cell = if code == Text::MISSING { f64::NAN } else { code.into() };
        }
        Ok(Some(text))
    };
    let texts: Vec<_> = match n_rows {
        0 => (0..columns.len()).map(|at| fill((at, &mut []))).collect(),
        _ => cells.par_chunks_mut(n_rows).enumerate().map(fill).collect(),
    };
    for (at, text) in texts.into_iter().enumerate() {
        if let Some(text) = text? {
            schema = schema.with_levels(at, text.to_levels())?;
        }
        let kind = columns[at].feature_kind();
        if kind.has_levels() == schema.levels(at).is_some() {
            schema = schema.with_kind(at, kind)?;
        }
    }
    let matrix = Array2::from_shape_vec((n_rows, columns.len()).f(), cells)
        .map_err(|error| Error::wrap(ErrorKind::Shape, error))?;
    Features::from(matrix).with_schema(schema)
}

/// A column as text, for a model that was fitted on text with the `known` levels.
fn spelled_like(column: &Column, known: &[String]) -> Result<Text> {
    let Some(origin) = &column.origin else { return typed_like(column, known) };
    // Whether `NA` is a level is for the model to say, not for the rows that happen to be here.
    let markers: Vec<&String> = known.iter().filter(|level| is_usual_marker(level)).collect();
    let spelled = match column.kind() {
        ColumnKind::Text if markers.is_empty() => column.text()?,
        _ => origin.spelling(),
    };
    let is_missing = |level: &str| {
        origin.conventions().is_missing(level) && !markers.iter().any(|marker| *marker == level)
    };
    Ok(spelled.renamed(|level| (!is_missing(level)).then_some(level)))
}

/// A number or boolean from a typed source has no spelling of its own, so it takes that of the
/// one known level with its value.
fn typed_like(column: &Column, known: &[String]) -> Result<Text> {
    let text = column.text()?;
    if column.kind() == ColumnKind::Text {
        return Ok(text);
    }
    let key = |level: &str| Some((plain_value(column.kind(), level)? + 0.0).to_bits());
    Ok(respelled(&text, known, key))
}

/// Renames each level that is not `known` to the known level with the same key, if there is just one.
fn respelled<K: Eq + Hash>(text: &Text, known: &[String], key: impl Fn(&str) -> Option<K>) -> Text {
    let exact: foldhash::HashSet<&str> = known.iter().map(String::as_str).collect();
    let by_key = std::cell::LazyCell::new(|| {
        let mut by_key = foldhash::HashMap::<K, Option<&str>>::default();
        for (key, level) in known.iter().filter_map(|level| Some((key(level)?, level))) {
            by_key.entry(key).and_modify(|only| *only = None).or_insert(Some(level));
        }
        by_key
    });
    text.renamed(|level| {
        let alike = || *by_key.get(&key(level)?)?;
        Some(if exact.contains(level) { level } else { alike().unwrap_or(level) })
    })
}
