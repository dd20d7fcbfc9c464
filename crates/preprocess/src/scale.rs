//! Scalers: steps that replace each number by `(value − offset) / scale`.

use fitwright_core::view::StepView;
use fitwright_core::{Features, Learns, Needs, Part, Persist, Result, Schema, Transform, ensure};
use serde::{Deserialize, Serialize};

use crate::matrix::{Summary, map_elements};
use crate::step;
use crate::training::{ColumnStatistics, Statistics, TrainingRows};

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

/// Any fitted scaler. It replaces each value by `(value − offset) / scale`.
///
/// One that was fitted on dense rows and has offsets gives dense rows for sparse ones too.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(remote = "Self")]
pub struct ScalerModel {
    schema: Schema,
    offsets: Vec<f64>,
    scales: Vec<f64>,
}

fitwright_core::validated!(ScalerModel);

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

    /// What is subtracted from each column: 0 for a category, and for all if fitted on sparse rows.
    pub fn offsets(&self) -> &[f64] {
        &self.offsets
    }

    /// What each column is then divided by: 1 for a category.
    pub fn scales(&self) -> &[f64] {
        &self.scales
    }

    /// Takes scaled rows back to their original units.
    pub fn inverse<'a>(&self, x: impl fitwright_core::IntoFeatures<'a>) -> Result<Features<'a>> {
        self.map(&x.into_aligned(&self.schema)?, |&(offset, scale), value| value * scale + offset)
    }

    fn map<'a>(
        &self,
        x: &Features<'a>,
        map: impl Fn(&(f64, f64), f64) -> f64 + Sync,
    ) -> Result<Features<'a>> {
        let settings: Vec<_> =
            self.offsets.iter().copied().zip(self.scales.iter().copied()).collect();
        let moves_zeros = x.is_sparse() && self.offsets.iter().any(|&offset| offset != 0.0);
        let elements = if moves_zeros { x.to_array()?.into() } else { x.clone() };
        map_elements(&elements, &settings, map)?.features.with_schema(x.schema().clone())
    }
}

impl Transform for ScalerModel {
    fn schema(&self) -> &Schema {
        &self.schema
    }

    fn apply<'a>(&self, x: &Features<'a>) -> Result<Features<'a>> {
        self.schema().check_width(x.n_columns())?;
        self.map(x, |&(offset, scale), value| (value - offset) / scale)
    }

    fn view(&self) -> StepView<'_> {
        StepView::Affine { offsets: &self.offsets, scales: &self.scales }
    }

    fn to_part(&self) -> Result<Part> {
        Part::of(self)
    }
}

impl Persist for ScalerModel {
    const KIND: &'static str = "scaler";

    fn validate(&self) -> Result<()> {
        let n_columns = self.schema.n_columns();
        ensure!(
            self.offsets.len() == n_columns && self.scales.len() == n_columns,
            Format,
            "there must be an offset and a scale for each of {n_columns} columns"
        );
        for (column, (offset, scale)) in self.offsets.iter().zip(&self.scales).enumerate() {
            ensure!(
                offset.is_finite() && scale.is_finite() && *scale > 0.0,
                Data,
                "{} cannot be scaled by {scale} about {offset}",
                self.schema.describe(column)
            );
        }
        Ok(())
    }
}
