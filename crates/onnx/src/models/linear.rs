//! Linear and logistic models. ONNX's own operators for them hold only single precision.

use fitwright_core::{Predict, Result};

use crate::graph::{Attribute, Tensor, Value};
use crate::rows::Rows;

#[cfg(feature = "linear")]
pub(super) fn regressor<'g>(
    model: &fitwright_linear::LinearModel,
    rows: &Rows<'g>,
) -> Result<Value<'g>> {
    Ok(scores(rows.cells_for(model.schema())?, model.coefficients(), &[model.intercept()]))
}

#[cfg(feature = "logistic")]
pub(super) fn classifier<'g>(
    model: &fitwright_logistic::LogisticModel<String>,
    rows: &Rows<'g>,
) -> Result<super::ByClass<'g>> {
    let slopes: Vec<f64> = model.coefficients().iter().copied().collect();
    let scores = scores(rows.cells_for(model.schema())?, &slopes, model.intercepts());
    // A class that had no training rows scores −∞ on any row.
    let origin = vec![0.0; model.schema().n_columns()];
    let at_origin = model.compute_scores(&fitwright_core::Features::from_row(&origin))?;
    let absent: Vec<f64> = at_origin.iter().map(|&s| if s.is_finite() { 0.0 } else { s }).collect();
    Ok(super::ByClass::of_scores(scores + &absent[..], absent.len(), model.task().n_classes()))
}

/// A column for each intercept and its row of `slopes`.
fn scores<'g>(x: Value<'g>, slopes: &[f64], intercepts: &[f64]) -> Value<'g> {
    let (graph, n_columns) = (x.graph(), slopes.len() / intercepts.len());
    let slopes = graph.constant(Tensor::doubles(slopes.iter().copied()).in_rows_of(n_columns));
    let intercepts = graph.constant(Tensor::doubles(intercepts.iter().copied()));
    let scores = graph.node("Gemm", &[x, slopes, intercepts], [Attribute::int("transB", 1)]);
    // Otherwise a row of NaN scores would get the first class.
    scores.refusing(scores.is_finite().map("Not"), "a value is missing, infinite or too large")
}
