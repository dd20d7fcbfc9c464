//! How well predicted amounts put the rows in order.

use fitwright_core::{Float, Result, Sequence, ensure};
use rayon::prelude::*;

use crate::rows::Rows;
use crate::{Truth, metric};

/// Rates tie if they differ by less than this share, which dividing by an exposure rounds away.
const TOLERANCE: f64 = 1e-12;

/// The Gini index of the ordering: twice the area between the diagonal and the Lorenz curve, which
/// plots the share of the total truth against the share of the rows, from the lowest prediction up.
///
/// It is 0 for predictions that say nothing, and nears 1 where a few rows hold all of the total and
/// are predicted highest. Tied rows are taken together. It is undefined if a truth is negative, or
/// if all are 0.
///
/// ```
/// assert_eq!(fitwright_metrics::gini([0.0, 0.0, 0.0, 8.0], [1.0, 2.0, 3.0, 4.0])?, 0.75);
/// # Ok::<(), fitwright_core::Error>(())
/// ```
pub fn gini<'a>(
    truth: impl Truth<'a, Item: Float>,
    predicted: impl Sequence<'a, Item: Float>,
) -> Result<f64> {
    let ((truth, weights), predicted) = (truth.into_parts(), predicted.into_buffer());
    of_rates(&Float::widen(&truth), &Float::widen(&predicted), weights.as_deref(), None)
}

/// [`gini`] as a metric of a model. If the rows have an exposure, they are ordered by their
/// predicted rate, and the curve is plotted against the share of the exposure.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Gini;

metric!(Gini, Values, Maximize, Rows, |_| "gini", |rows| {
    of_rates(&rows.truth, &rows.predicted, rows.weights.as_deref(), rows.exposure.as_deref())
});

fn of_rates(
    truth: &[f64],
    predicted: &[f64],
    weights: Option<&[f64]>,
    exposure: Option<&[f64]>,
) -> Result<f64> {
    let rows = Rows::new(truth.len(), predicted.len(), weights)?;
    let n_exposures = exposure.map_or(rows.count, <[f64]>::len);
    ensure!(
        n_exposures == rows.count,
        Shape,
        "there are {} rows but {n_exposures} exposures",
        rows.count
    );
    // Each row's rate, and its width and height on the curve.
    let mut steps = Vec::with_capacity(rows.count);
    for row in rows.present() {
        let (y, p, exposure) = (truth[row], predicted[row], exposure.map_or(1.0, |all| all[row]));
        ensure!(
            y.is_finite(),
            Data { row: row },
            "the truth must be finite, but is {y} in row {row}"
        );
        ensure!(
            p.is_finite(),
            Data { row: row },
            "predictions must be finite, but row {row} has {p}"
        );
        ensure!(
            y >= 0.0,
            Undefined { row: row },
            "the Gini index is undefined for the negative truth in row {row}"
        );
        let weight = rows.weight(row) / rows.total;
        steps.push([p / exposure, weight * exposure, weight * y]);
    }
    steps.par_sort_by(|a, b| a[0].total_cmp(&b[0]));
    let [width, height] = [1, 2].map(|part| steps.iter().map(|step| step[part]).sum::<f64>());
    ensure!(height > 0.0, Undefined, "the Gini index is undefined where every truth is 0");
    let (mut below, mut area) = (0.0, 0.0);
    for tied in steps.chunk_by(|a, b| b[0] - a[0] <= TOLERANCE * a[0].abs()) {
        let [across, up] = [1, 2].map(|part| tied.iter().map(|step| step[part]).sum::<f64>());
        area += across / width * (below + up / height / 2.0);
        below += up / height;
    }
    Ok(1.0 - 2.0 * area)
}
