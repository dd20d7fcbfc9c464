//! Tables as features and datasets.

use fitwright_cells::{Mark, tidy};
use fitwright_core::ndarray::{Array2, ShapeBuilder};
use fitwright_core::{
    Classification, Dataset, Error, ErrorKind, FeatureKind, Features, Float, InputColumn,
    IntoFeatures, Levels, Notation, Regression, Result, Schema, Summary, bail, check_memory,
    ensure,
};
use fitwright_kernel::zeros;
use rayon::prelude::*;

use crate::align::Aligner;
use crate::cells::MOST_CATEGORIES;
use crate::column::Values;
use crate::{Column, ColumnKind, Table, Text, summary};

impl Table {
    /// A dataset for predicting the numbers in `target` from all other columns.
    ///
    /// # Errors
    /// If a column is [unclear](ColumnKind::Unclear), or a target is missing or not a number.
    pub fn regression(&self, target: &str) -> Result<Dataset<'static, Regression>> {
        self.clone().into_regression(target)
    }

    /// [`regression`](Self::regression) for a table that is no longer needed. Each column that
    /// nothing else holds is freed as soon as it is copied.
    pub fn into_regression(self, target: &str) -> Result<Dataset<'static, Regression>> {
        let column = self.target(target)?;
        let y = column.numbers()?.into_owned();
        if let Some(row) = y.iter().position(|value| !value.is_finite()) {
            let place = column.describe_row(row);
            bail!(
                Data { column: target, row: row },
                "the target `{target}` must be finite, but is {} in {place}",
                y[row]
            );
        }
        let kind =
            Some(column.kind().feature()).filter(|kind| !kind.has_levels()).unwrap_or_default();
        let input =
            InputColumn { kind, notation: notation(column), summary: summary::of_values(&y) };
        Dataset::new(self.into_features_for(target, input)?, y)
    }

    /// A dataset for predicting the [labels](Column::text) in `target` from all other columns.
    ///
    /// # Errors
    /// If a column is [unclear](ColumnKind::Unclear), or a target is missing.
    pub fn classification(&self, target: &str) -> Result<Dataset<'static, Classification<String>>> {
        self.clone().into_classification(target)
    }

    /// [`classification`](Self::classification), which frees columns as
    /// [`into_regression`](Self::into_regression) does.
    pub fn into_classification(
        self,
        target: &str,
    ) -> Result<Dataset<'static, Classification<String>>> {
        let column = self.target(target)?;
        let labels = column.text()?;
        let task = Classification::new(labels.levels().iter().cloned())?;
        let summary = Summary { rows: self.n_rows(), ..Summary::default() };
        let input =
            InputColumn { kind: FeatureKind::Category, notation: notation(column), summary };
        let codes = labels.codes().to_vec();
        Dataset::from_codes(self.into_features_for(target, input)?, task, codes)
    }

    fn into_features_for(self, target: &str, input: InputColumn) -> Result<Features<'static>> {
        let others = self.drop([target])?;
        drop(self);
        others.features(Some(input))
    }

    /// The features for a model with this schema, as `predict` takes them, and a note on each column
    /// that has levels which training did not.
    ///
    /// # Errors
    /// If a column is absent, has a cell that cannot be read as training's were, or is
    /// [changed as a whole](Self::allow_changed).
    pub fn align(&self, schema: &Schema) -> Result<(Features<'static>, Vec<String>)> {
        if schema.names().is_none() {
            return Ok((schema.align(&self.into_features()?)?, Vec::new()));
        }
        let mut aligner = Aligner::new(schema);
        Ok((aligner.read(self)?, aligner.judge()?))
    }

    fn features(self, target: Option<InputColumn>) -> Result<Features<'static>> {
        let fits_single = |column: &Column| match &column.values {
            Values::Numeric(_, values) => {
                values.iter().all(|&v| v.is_nan() || f64::from(v as f32) == v)
            }
            Values::Text(text) => text.levels().len() <= 1 << f32::MANTISSA_DIGITS,
            other => matches!(other, Values::Single(_)),
        };
        let has_single =
            self.columns().iter().any(|column| matches!(column.values, Values::Single(_)));
        match has_single && self.columns().iter().all(fits_single) {
            true => features(self, target, |value| value as f32),
            false => features(self, target, |value| value),
        }
    }

    fn target(&self, name: &str) -> Result<&Column> {
        let column = self.column(name)?;
        ensure!(self.n_rows() > 0, Shape, "the table has 0 rows");
        if let Some(row) = (0..self.n_rows()).find(|&row| column.is_missing(row)) {
            let place = column.describe_row(row);
            bail!(
                Data { column: name, row: row },
                "the target `{name}` is missing in {place}; use `drop_missing` first"
            );
        }
        Ok(column)
    }
}

/// Text columns become categories, and all others numbers. The matrix is column-major. It is `f32`
/// if some columns came so and that loses nothing of the others, and otherwise `f64`.
impl<'a> IntoFeatures<'a> for &Table {
    fn into_features(self) -> Result<Features<'a>> {
        self.clone().features(None)
    }

    fn into_aligned(self, schema: &Schema) -> Result<Features<'a>> {
        self.aligned_to(schema).map_or_else(|| Ok(self.align(schema)?.0), |x| Ok(x.clone()))
    }
}

/// The whole table, with a record of each column.
fn features<F: Float + Default>(
    table: Table,
    target: Option<InputColumn>,
    narrow: impl Fn(f64) -> F + Sync,
) -> Result<Features<'static>> {
    let fill = |column: Column, out: &mut [F]| -> Result<(InputColumn, Option<Levels>)> {
        let (kind, mut notation) = (column.feature_kind(), notation(&column));
        if column.kind() != ColumnKind::Text {
            let values = column.numbers()?;
            out.iter_mut().zip(values.iter()).for_each(|(out, &value)| *out = narrow(value));
            return Ok((
                InputColumn { kind, notation, summary: summary::of_values(&values) },
                None,
            ));
        }
        let text = column.text()?;
        for (out, &code) in out.iter_mut().zip(text.codes()) {
            *out = narrow(if code == Text::MISSING { f64::NAN } else { code.into() });
        }
        notation.spellings = merged_spellings(&column, &text);
        let mut summary = summary::of_levels(&text.counts(), out.len());
        if kind == FeatureKind::Text {
            summary.commonest.clear();
        }
        Ok((InputColumn { kind, notation, summary }, Some(text.to_levels())))
    };
    let (n_rows, mut schema, columns) =
        (table.n_rows(), Schema::named(table.names())?, table.columns().to_vec());
    drop(table);
    let (x, columns) = matrix(n_rows, columns, fill)?;
    let mut inputs = Vec::with_capacity(columns.len());
    for (at, (input, levels)) in columns.into_iter().enumerate() {
        if let Some(levels) = levels {
            schema = schema.with_levels(at, levels)?;
        }
        schema = schema.with_kind(at, input.kind)?;
        inputs.push(input);
    }
    x.with_schema(target.into_iter().fold(schema.with_inputs(inputs)?, Schema::with_target_input))
}

/// How a column's cells were written.
fn notation(column: &Column) -> Notation {
    let (conventions, reading, kind) =
        (&column.conventions, &column.reading, column.kind().feature());
    let side = conventions.given(kind).or(reading.side).or(reading.file.only(kind));
    Notation {
        unit: reading.unit.clone(),
        magnitudes: reading.magnitudes,
        decimal: side
            .filter(|_| kind == FeatureKind::Number)
            .map(|side| [Mark::Point, Mark::Comma][side].byte().into()),
        day_first: side.filter(|_| kind == FeatureKind::Date).map(|side| side == 0),
        missing: conventions.markers.texts().to_vec(),
        spellings: Vec::new(),
        coerce: conventions.coerces,
        separator: conventions.separator.filter(|&separator| separator != ','),
        encoding: conventions.encoding.map(|encoding| encoding.name().to_owned()),
    }
}

/// The cells of a column that were read as one of its `levels`, but are spelled otherwise.
fn merged_spellings(column: &Column, levels: &Text) -> Vec<String> {
    let written = column.written.as_ref().map_or(&[][..], Text::levels);
    let is_merged = |cell: &&String| {
        levels.levels().binary_search(cell).is_err()
            && !column.conventions.markers.is_missing(&tidy(cell.as_str().into()))
    };
    written
        .iter()
        .filter(|_| written.len() <= 2 * MOST_CATEGORIES)
        .filter(is_merged)
        .cloned()
        .collect()
}

/// A matrix with a column for each of the `items`, and whatever `fill` gave for each.
pub(crate) fn matrix<F: Float + Default, I: Send, T: Send>(
    n_rows: usize,
    items: Vec<I>,
    fill: impl Fn(I, &mut [F]) -> Result<T> + Sync,
) -> Result<(Features<'static>, Vec<T>)> {
    let width = items.len();
    check_memory::<F>("the feature matrix", &[n_rows, width])?;
    let mut cells = zeros::<F>(n_rows * width);
    let least = (1_usize << 12).div_ceil(n_rows.max(1));
    let given: Vec<Result<T>> = match n_rows {
        0 => items.into_iter().map(|item| fill(item, &mut [])).collect(),
        _ => (items.into_par_iter().zip(cells.par_chunks_mut(n_rows)).with_min_len(least))
            .map(|(item, out)| fill(item, out))
            .collect(),
    };
    let matrix = Array2::from_shape_vec((n_rows, width).f(), cells)
        .map_err(|error| Error::wrap(ErrorKind::Shape, error))?;
    Ok((matrix.into(), given.into_iter().collect::<Result<_>>()?))
}
