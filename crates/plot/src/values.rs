//! How a regressor's predictions compare with the truth.

use fitwright_core::{Result, Sequence};

use crate::{Chart, Picture, check_lengths};

/// A point for each row, which lies on the diagonal if the prediction is right.
pub fn predicted_against_actual<'a>(
    actual: impl Sequence<'a, Item = f64>,
    predicted: impl Sequence<'a, Item = f64>,
) -> Result<Picture> {
    let (actual, predicted) = (actual.into_buffer(), predicted.into_buffer());
    check_lengths((actual.len(), "targets"), (predicted.len(), "predictions"))?;
    let chart = Chart::new("Predicted against actual", "actual", "predicted");
    chart.square(&[]).diagonal().points(&actual, &predicted).draw()
}

/// Each row's actual minus predicted value, against the prediction.
pub fn residuals<'a>(
    actual: impl Sequence<'a, Item = f64>,
    predicted: impl Sequence<'a, Item = f64>,
) -> Result<Picture> {
    let (actual, predicted) = (actual.into_buffer(), predicted.into_buffer());
    check_lengths((actual.len(), "targets"), (predicted.len(), "predictions"))?;
    let residuals: Vec<f64> = actual.iter().zip(predicted.iter()).map(|(a, p)| a - p).collect();
    Chart::new("Residuals", "predicted", "actual − predicted")
        .level(0.0)
        .points(&predicted, &residuals)
        .draw()
}
