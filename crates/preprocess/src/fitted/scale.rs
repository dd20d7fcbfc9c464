//! Replacing each number by `(value − offset) / scale`.

use fitwright_core::view::StepView;
use fitwright_core::{Features, Part, Persist, Result, Schema, Transform, ensure};
use serde::{Deserialize, Serialize};

use super::matrix::map_elements;

/// Any fitted scaler. It replaces each value by `(value − offset) / scale`.
///
/// One that was fitted on dense rows and has offsets gives dense rows for sparse ones too.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(remote = "Self")]
pub struct ScalerModel {
    pub(crate) schema: Schema,
    pub(crate) offsets: Vec<f64>,
    pub(crate) scales: Vec<f64>,
}

fitwright_core::validated!(ScalerModel);

impl ScalerModel {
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
