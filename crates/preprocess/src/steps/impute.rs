//! Learning what to fill missing values with.

use fitwright_core::spec::{Kind, SettingValue, Value};
use fitwright_core::{Learns, Needs, Registry, Result, bail, ensure};

use super::encode::level_weights;
use super::statistics::heaviest;
use super::training::TrainingRows;
use super::{names, step};
use crate::ImputerModel;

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
