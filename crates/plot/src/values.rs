//! How a regressor's predictions compare with the truth.

use fitwright_core::metric::Values;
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

/// The mean actual and predicted value in each tenth of the rows, from the lowest predictions to
/// the highest. It suits counts, whose single rows would only make stripes.
pub fn binned_means(values: &Values) -> Result<Picture> {
    const BINS: usize = 10;
    let Values { truth, predicted, weights, .. } = values;
    check_lengths((truth.len(), "targets"), (predicted.len(), "predictions"))?;
    check_lengths((truth.len(), "targets"), (weights.as_ref().unwrap_or(truth).len(), "weights"))?;
    let mut order: Vec<usize> = (0..truth.len()).collect();
    order.sort_by(|&a, &b| predicted[a].total_cmp(&predicted[b]));
    let (mut sums, mut start) = ([[0.0; 3]; BINS], 0);
    // Equal predictions share a bin, or the order of the rows would show as a trend.
    for tied in order.chunk_by(|&a, &b| predicted[a] == predicted[b]) {
        let [total, actual, expected] = &mut sums[(start + tied.len() / 2) * BINS / order.len()];
        for &row in tied {
            let weight = weights.as_ref().map_or(1.0, |weights| weights[row]);
            *total += weight;
            *actual += weight * truth[row];
            *expected += weight * predicted[row];
        }
        start += tied.len();
    }
    let filled = (1..).zip(sums).filter(|(_, sums)| sums[0] > 0.0);
    let (bins, actual, expected): (Vec<f64>, Vec<f64>, Vec<f64>) =
        filled.map(|(bin, [total, a, e])| (f64::from(bin), a / total, e / total)).collect();
    Chart::new("Actual and predicted means", "tenth of the rows, by prediction", "mean")
        .line("actual", &bins, &actual)
        .line("predicted", &bins, &expected)
        .draw()
}
