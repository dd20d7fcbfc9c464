//! SHAP values, with their names.

use std::fmt;

use fitwright_core::text::TextTable;
use ndarray::{Array2, Array3, ArrayView3, Axis};

use crate::outputs::ranking;

/// For each row and output, the [`base`](Self::base) plus a value for each column is the raw
/// prediction. It prints as a ranking of the columns.
#[derive(Debug, Clone, PartialEq)]
pub struct ShapValues {
    pub(super) names: Vec<String>,
    pub(super) outputs: Vec<String>,
    pub(super) scale: String,
    pub(super) base: Vec<f64>,
    pub(super) values: Array3<f64>,
}

impl ShapValues {
    /// The columns that the final model sees, after any preprocessing.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// `prediction`, or the classes. A booster or logistic model of two classes has one output,
    /// which is the second class's.
    pub fn outputs(&self) -> &[String] {
        &self.outputs
    }

    /// What the values add up to, in words: `prediction`, `probability`, `log-odds`,
    /// `log-odds before calibration` and so on.
    pub fn scale(&self) -> &str {
        &self.scale
    }

    /// For each output, the raw prediction when no column is known.
    pub fn base(&self) -> &[f64] {
        &self.base
    }

    /// The values, indexed by row, column and output.
    pub fn values(&self) -> ArrayView3<'_, f64> {
        self.values.view()
    }

    /// For each row and output, the base plus the values: the raw prediction.
    pub fn totals(&self) -> Array2<f64> {
        self.values.sum_axis(Axis(1)) + ndarray::aview1(&self.base)
    }

    /// Each column's mean absolute value, over the rows and outputs.
    pub fn importances(&self) -> Vec<f64> {
        let columns = self.values.axis_iter(Axis(1));
        columns.map(|of| of.fold(0.0, |sum, v| sum + v.abs()) / of.len().max(1) as f64).collect()
    }

    /// The columns with their [`importances`](Self::importances), the largest first.
    pub fn table(&self) -> TextTable {
        ranking(&self.names, &[(&format!("mean |SHAP| ({})", self.scale), &self.importances())])
    }
}

impl fmt::Display for ShapValues {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.table().fmt(f)
    }
}
