//! Filling in missing values.

use fitwright_core::spec::{Kind, SettingValue, Value};
use fitwright_core::view::StepView;
use fitwright_core::{
    Features, Learns, Matrix, Needs, Part, Persist, Registry, Result, Schema, Transform, bail,
    ensure,
};
use serde::{Deserialize, Serialize};

use crate::encode::level_weights;
use crate::matrix::{RowReader, dense_rows, heaviest, map_elements, side_by_side, sparse_rows};
use crate::training::TrainingRows;
use crate::{names, step};

/// Fills each missing value (NaN) with a statistic of its column.
///
/// A category always gets its most frequent level. No column is ever dropped: a numeric one with
/// no values at all is filled with 0, and a category with none stays missing.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Imputer {
    fill: Fill,
    indicators: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
enum Fill {
    #[default]
    Mean,
    Median,
    MostFrequent,
    Constant(f64),
}

fitwright_core::settings! {
    impl Imputer as "imputer", "Fills missing values with a statistic of their column" {
        /// What fills a number: `mean`, `median`, `most_frequent`, or a constant.
        fill => fill;
        /// Whether to add a 0/1 column `missing(name)`, after all others, for each column that has
        /// missing values in training. The default is not to.
        indicators: bool => indicators;
    }
}

impl SettingValue for Fill {
    fn kind() -> Kind {
        Kind::Either(vec![Kind::Names(&["mean", "median", "most_frequent"]), Kind::Number])
    }

    fn to_value(&self) -> Result<Value> {
        Ok(match *self {
            Self::Mean => "mean".into(),
            Self::Median => "median".into(),
            Self::MostFrequent => "most_frequent".into(),
            Self::Constant(value) => value.into(),
        })
    }

    fn from_value(value: &Value, registry: &Registry) -> Result<Self> {
        match &*value.to_string().to_lowercase().replace('-', "_") {
            "mean" => Ok(Self::Mean),
            "median" => Ok(Self::Median),
            "most_frequent" => Ok(Self::MostFrequent),
            _ => (f64::from_value(value, registry).map(Self::Constant))
                .or_else(|_| bail!(Setting, "expected mean, median, most_frequent or a number")),
        }
    }
}

impl Imputer {
    /// The same as [`mean`](Self::mean).
    pub fn new() -> Self {
        Self::mean()
    }

    /// Fills numbers with the weighted mean.
    pub fn mean() -> Self {
        Self::default()
    }

    /// Fills numbers with the weighted median.
    pub fn median() -> Self {
        Self { fill: Fill::Median, indicators: false }
    }

    /// Fills numbers with the value that has the most weight. The smallest wins a tie.
    pub fn most_frequent() -> Self {
        Self { fill: Fill::MostFrequent, indicators: false }
    }

    /// Fills numbers with this value.
    pub fn constant(value: f64) -> Self {
        Self { fill: Fill::Constant(value), indicators: false }
    }

    fn learn(&self, rows: &TrainingRows<'_>) -> Result<ImputerModel> {
        let of = rows.statistics("Imputer", self.fill == Fill::Mean)?;
        let (x, columns) = (rows.x, &of.columns);
        let or_zero =
            |fills: Vec<Option<f64>>| fills.into_iter().map(|f| f.unwrap_or(0.0)).collect();
        let mut fills: Vec<f64> = match self.fill {
            Fill::Mean => columns.iter().map(|column| column.mean).collect(),
            Fill::Median => {
                let medians = rows.median_and_quantiles(&[], &of)?;
                or_zero(medians.into_iter().map(|column| Some(column?[0])).collect())
            }
            Fill::MostFrequent => or_zero(rows.most_frequent()?),
            Fill::Constant(value) => {
                ensure!(
                    value.is_finite(),
                    Setting("fill"),
                    "the constant must be finite, but is {value}"
                );
                vec![value; x.n_columns()]
            }
        };
        for (column, totals) in level_weights(rows)? {
            let levels = totals[..totals.len() - 1].iter().zip(0_u32..);
            fills[column] = heaviest(levels.map(|(&w, code)| (code.into(), w))).unwrap_or(f64::NAN);
        }
        let is_flagged = |&column: &usize| self.indicators && columns[column].has_missing;
        let flagged: Vec<usize> = (0..x.n_columns()).filter(is_flagged).collect();
        let schema = x.schema().clone();
        let output = if flagged.is_empty() {
            None
        } else {
            let added = flagged.iter().map(|&column| format!("missing({})", schema.name(column)));
            Some(names::distinct(names::all(&schema).chain(added))?)
        };
        Ok(ImputerModel { schema, fills, flagged, output })
    }
}

// A constant is in the columns' own units, so nothing may scale them first.
step!(Imputer => ImputerModel, |this, next| Needs {
    imputing: false,
    scaling: next.scaling && !matches!(this.fill, Fill::Constant(_)),
    ..next
}, |_| Learns::Features);

/// A fitted [`Imputer`].
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(remote = "Self")]
pub struct ImputerModel {
    schema: Schema,
    fills: Vec<f64>,
    flagged: Vec<usize>,
    /// The names of the output, if it has indicators.
    output: Option<Schema>,
}

fitwright_core::validated!(ImputerModel);

impl ImputerModel {
    /// Lets these columns of free text through as they are, and forgets their levels.
    #[cfg(feature = "decompose")]
    pub(crate) fn passing_text(mut self, columns: &[usize]) -> Result<Self> {
        columns.iter().for_each(|&column| self.fills[column] = f64::NAN);
        Ok(Self { schema: crate::text::without_levels(&self.schema, columns)?, ..self })
    }

    /// What each column is filled with: for a category, the code of a level.
    pub fn fills(&self) -> &[f64] {
        &self.fills
    }

    /// The columns that have indicators, in the order in which those follow the other columns.
    pub fn indicated(&self) -> &[usize] {
        &self.flagged
    }

    fn indicators(&self, x: &Features<'_>) -> Result<Features<'static>> {
        let shape = (x.n_rows(), self.flagged.len());
        if let Matrix::Sparse(x) = x.matrix() {
            return sparse_rows(
                shape,
                |row| x.row(row).1.iter().filter(|value| value.is_nan()).count(),
                || (),
                |(), row, out| {
                    let (columns, values) = x.row(row);
                    let missing = columns.iter().zip(values).filter(|(_, value)| value.is_nan());
                    let flags = missing
                        .filter_map(|(&at, _)| self.flagged.binary_search(&(at as usize)).ok());
                    flags.for_each(|flag| out.push(flag, 1.0));
                    Ok(())
                },
            );
        }
        dense_rows(
            shape,
            true,
            || RowReader::new(x),
            |reader, row, out| {
                let elements = reader.read(row);
                out.iter_mut()
                    .zip(&self.flagged)
                    .for_each(|(to, &at)| *to = elements[at].is_nan().into());
                Ok(())
            },
        )
    }
}

impl Transform for ImputerModel {
    fn schema(&self) -> &Schema {
        &self.schema
    }

    fn apply<'a>(&self, x: &Features<'a>) -> Result<Features<'a>> {
        self.schema().check_width(x.n_columns())?;
        let fill = |&fill: &f64, value: f64| if value.is_nan() { fill } else { value };
        let filled = match x.has_missing() {
            true => map_elements(x, &self.fills, fill)?.features.with_schema(x.schema().clone())?,
            false => x.clone(),
        };
        match &self.output {
            Some(output) => side_by_side(&[filled, self.indicators(x)?], x.n_rows(), output),
            None => Ok(filled),
        }
    }

    fn view(&self) -> StepView<'_> {
        StepView::Fill { values: &self.fills, indicated: &self.flagged }
    }

    fn to_part(&self) -> Result<Part> {
        Part::of(self)
    }
}

impl Persist for ImputerModel {
    const KIND: &'static str = "imputer";

    fn validate(&self) -> Result<()> {
        let n_columns = self.schema.n_columns();
        ensure!(self.fills.len() == n_columns, Format, "each of {n_columns} columns needs a fill");
        ensure!(
            self.flagged.is_sorted_by(|a, b| a < b)
                && self.flagged.iter().all(|&at| at < n_columns),
            Format,
            "the indicated columns must ascend and be below {n_columns}"
        );
        Ok(())
    }
}
