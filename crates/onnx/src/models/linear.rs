//! Linear scores. ONNX's own operators for them hold only single precision.

use fitwright_core::view::Linear;

use crate::graph::{Attribute, Tensor, Value};

/// A column for each intercept and its row of slopes.
pub(super) fn scores<'g>(linear: &Linear<'_>, x: Value<'g>) -> Value<'g> {
    let (graph, slopes) = (x.graph(), linear.slopes);
    let slopes = graph.constant(Tensor::doubles(slopes.iter().copied()).in_rows_of(slopes.ncols()));
    // A class that had no training rows scores −∞ on any row, which is no reason to refuse it.
    let split = |&own: &f64| if own.is_finite() { (own, 0.0) } else { (0.0, own) };
    let (finite, infinite): (Vec<f64>, Vec<f64>) = linear.intercepts.iter().map(split).unzip();
    let finite = graph.constant(Tensor::doubles(finite));
    let scores = graph.node("Gemm", &[x, slopes, finite], [Attribute::int("transB", 1)]);
    // Otherwise a row of NaN scores would get the first class.
    let reason = "a value is missing, infinite or too large";
    scores.refusing(scores.is_finite().map("Not"), reason) + &infinite[..]
}
