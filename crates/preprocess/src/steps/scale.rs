//! Scalers: steps that replace each number by `(value − offset) / scale`.

use fitwright_core::{Learns, Needs, Persist, Result, Schema, ensure};

use super::statistics::Summary;
use super::step;
use super::training::{ColumnStatistics, Statistics, TrainingRows};
use crate::ScalerModel;

/// Gives each column mean 0 and population deviation 1.
///
/// Like every scaler, it leaves categories and missing values as they are, divides a constant
/// column by 1, and scales a sparse matrix without centring it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct StandardScaler {
    center: bool,
    scale: bool,
}

fitwright_core::settings! {
    impl StandardScaler as "standard-scaler", "Gives each column mean 0 and deviation 1" {
        /// Whether to subtract the mean from dense columns.
        center: bool => center;
        /// Whether to divide by the deviation.
        scale: bool => scale;
    }
}

impl StandardScaler {
    /// The scaler that both centres and scales.
    pub fn new() -> Self {
        Self { center: true, scale: true }
    }

    fn what_it_learns(&self) -> Learns {
        if self.scale { Learns::Standardization } else { Learns::Features }
    }

    fn learn(&self, rows: &TrainingRows<'_>) -> Result<ScalerModel> {
        let of = rows.statistics("StandardScaler", true)?;
        ensure!(
            self.scale || !self.center || !of.is_sparse,
            Unsupported,
            "StandardScaler is set only to centre, which would make a sparse matrix dense"
        );
        ScalerModel::new(
            rows.schema(),
            &of,
            of.columns.iter().map(|&ColumnStatistics { mean, deviation, .. }| {
                let offset = if self.center { mean } else { 0.0 };
                (offset, if self.scale { Summary::scale(deviation, mean) } else { 1.0 })
            }),
        )
    }
}

/// Maps each column's training range to 0..1, or another range. New values may fall outside it.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct MinMaxScaler {
    range: [f64; 2],
}

fitwright_core::settings! {
    impl MinMaxScaler as "min-max-scaler", "Maps each column's training range to 0..1" {
        /// Where the least and greatest values go.
        range => range;
    }
}

impl MinMaxScaler {
    /// The scaler to the range 0..1.
    pub fn new() -> Self {
        Self { range: [0.0, 1.0] }
    }

    /// Where the least and greatest values go. A sparse column gets only the width of this range.
    #[must_use]
    pub fn range(self, low: f64, high: f64) -> Self {
        Self { range: [low, high] }
    }

    fn learn(&self, rows: &TrainingRows<'_>) -> Result<ScalerModel> {
        let [low, high] = self.range;
        let width = high - low;
        ensure!(
            width > 0.0 && width.is_finite(),
            Setting("range"),
            "range must rise, but is {low} to {high}"
        );
        let of = rows.statistics("MinMaxScaler", false)?;
        ScalerModel::new(
            rows.schema(),
            &of,
            of.columns.iter().map(|column| {
                let scale = Summary::scale(column.max - column.min, column.max) / width;
                (column.min - low * scale, scale)
            }),
        )
    }
}

/// Divides each column by its greatest absolute value, which keeps zeros and signs.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct MaxAbsScaler;

fitwright_core::settings! {
    impl MaxAbsScaler as "max-abs-scaler", "Divides each column by its greatest absolute value" {}
}

impl MaxAbsScaler {
    /// The scaler, which has no settings.
    pub fn new() -> Self {
        Self
    }

    fn learn(&self, rows: &TrainingRows<'_>) -> Result<ScalerModel> {
        let all = rows.statistics("MaxAbsScaler", false)?;
        ScalerModel::new(
            rows.schema(),
            &all,
            all.columns.iter().map(|of| (0.0, Summary::scale(of.max.max(-of.min), 0.0))),
        )
    }
}

/// Subtracts each column's median and divides by its interquartile range, which outliers do not
/// move.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct RobustScaler {
    quantiles: [f64; 2],
}

fitwright_core::settings! {
    impl RobustScaler as "robust-scaler", "Subtracts the median and divides by the interquartile range" {
        /// The two quantiles, from 0 to 1, whose distance is the scale.
        quantiles => quantiles;
    }
}

impl RobustScaler {
    /// The scaler by the quartiles.
    pub fn new() -> Self {
        Self { quantiles: [0.25, 0.75] }
    }

    /// The quantiles, from 0 to 1, whose distance is the scale.
    #[must_use]
    pub fn quantiles(self, low: f64, high: f64) -> Self {
        Self { quantiles: [low, high] }
    }

    fn learn(&self, rows: &TrainingRows<'_>) -> Result<ScalerModel> {
        let [low, high] = self.quantiles;
        ensure!(
            0.0 <= low && low < high && high <= 1.0,
            Setting("quantiles"),
            "quantiles must rise within 0 to 1, but are {low} and {high}"
        );
        let of = rows.statistics("RobustScaler", false)?;
        let columns = rows.median_and_quantiles(&[high, low], &of)?.into_iter();
        let columns = columns.map(|column| match column.as_deref() {
            Some(&[median, high, low]) => (median, Summary::scale(high - low, median)),
            _ => (0.0, 1.0),
        });
        ScalerModel::new(rows.schema(), &of, columns)
    }
}

macro_rules! scalers {
    ($($type:ty $(: $default:ident)? = $learns:expr),*) => {$(
        step!($type => ScalerModel, |_, next| Needs { scaling: false, ..next }, $learns);

        $(impl $default for $type {
            fn default() -> Self {
                Self::new()
            }
        })?
    )*};
}

scalers!(
    StandardScaler: Default = StandardScaler::what_it_learns,
    MinMaxScaler: Default = |_| Learns::Features,
    MaxAbsScaler = |_| Learns::Features,
    RobustScaler: Default = |_| Learns::Features
);

impl ScalerModel {
    fn new(
        schema: &Schema,
        of: &Statistics,
        columns: impl Iterator<Item = (f64, f64)>,
    ) -> Result<Self> {
        let (mut offsets, mut scales): (Vec<f64>, Vec<f64>) = columns.unzip();
        if of.is_sparse {
            offsets.fill(0.0);
        }
        for (column, _) in schema.categories() {
            (offsets[column], scales[column]) = (0.0, 1.0);
        }
        let model = Self { schema: schema.clone(), offsets, scales };
        model.validate().map(|()| model)
    }
}
