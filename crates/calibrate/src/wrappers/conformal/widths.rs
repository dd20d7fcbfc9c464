//! Learning how far the truth may lie on each side of a prediction.

use fitwright_core::split::{DefaultFolds, Holdout, Splitter};
use fitwright_core::{
    AnyEstimator, AnyModel, Context, Dataset, Regression, Result, Sample, ensure,
};

use super::bound::upper_bound;
use crate::fitted::conformal::widths::{Ends, Inputs, Widths};
use crate::wrappers::held_out::{HeldOut, cross_fit};

/// A category with more levels than this has too few errors in each to tell their size.
const MOST_LEVELS: usize = 100;
/// With times, the latest rows set the ends: enough for a steady answer, within these shares.
const LATEST_SHARES: (f64, f64) = (0.4, 0.7);
const ENOUGH_ROWS: f64 = 100.0;

impl Widths {
    pub(super) fn fit(
        spread: &AnyEstimator<Regression>,
        coverage: f64,
        data: &Dataset<'_, Regression>,
        held_out: &HeldOut<f64>,
        cx: &Context<'_>,
    ) -> Result<Self> {
        let predictions = held_out.cells();
        let errors: Vec<f64> = held_out.truth.iter().zip(predictions).map(|(y, p)| y - p).collect();
        let mean_size = errors.iter().map(|error| error.abs() / errors.len() as f64).sum::<f64>();
        ensure!(mean_size.is_finite(), Undefined, "the model's held-out errors are infinite");
        let least_spread = if mean_size > 0.0 { 1e-3 * mean_size } else { 1.0 };

        let inputs = Inputs::new(data, predictions, &errors);
        let rows = data.without_validation().take_rows(&held_out.rows)?;
        let sizes: Vec<f64> = errors.iter().map(|error| error.abs() + least_spread).collect();
        let sizes = like(Dataset::new(inputs.of(rows.features(), predictions)?, sizes)?, &rows)?;
        // With times, the spread is kept as the latest rows tested it. Refitted, it would widen for
        // a change that the ends have allowed for already.
        let latest = (ENOUGH_ROWS / sizes.n_rows() as f64).clamp(LATEST_SHARES.0, LATEST_SHARES.1);
        let latest = Holdout::new(latest);
        let folds: &dyn Splitter =
            if sizes.rows().times.is_some() { &latest } else { &DefaultFolds };
        let (spread, expected) = cross_fit(spread, folds, None, &sizes, cx)
            .map_err(|error| error.within("learning the size of the errors"))?;

        let ratios = |sign: f64| {
            let ratio = |(&row, size): (&usize, &f64)| sign * errors[row] / size.max(least_spread);
            let ratios = expected.rows.iter().zip(expected.cells()).map(ratio);
            ratios.zip(expected.relative_weights().0).collect()
        };
        // Each end may be passed by half of the rows that are not covered.
        let end = |sign: f64| {
            upper_bound(ratios(sign), coverage.midpoint(1.0))
                .map_err(|error| error.within(format_args!("each end of a {coverage} interval")))
        };
        let ends = Ends {
            coverage,
            inputs,
            least_spread,
            below: end(-1.0)?.max(0.0),
            above: end(1.0)?.max(0.0),
            stops_at_zero: data.y().iter().all(|&y| y >= 0.0),
        };
        Ok(Self { spread: AnyModel::new(spread.into_parts().1), ends })
    }
}

impl Inputs {
    fn new(data: &Dataset<'_, Regression>, predictions: &[f64], errors: &[f64]) -> Self {
        let is_readable = |&column: &usize| {
            !data.features().is_sparse()
                && data.schema().levels(column).is_none_or(|levels| levels.len() <= MOST_LEVELS)
        };
        let median = |values: Vec<f64>| Sample::new(values, None).median().unwrap_or_default();
        Self {
            columns: (0..data.n_columns()).filter(is_readable).collect(),
            centre: median(predictions.to_vec()),
            step: median(errors.iter().map(|error| error.abs()).collect()),
        }
    }
}

/// `data` with the weights, groups and times of `other`.
fn like(
    mut data: Dataset<'static, Regression>,
    other: &Dataset<'_, Regression>,
) -> Result<Dataset<'static, Regression>> {
    if let Some(weights) = other.weights() {
        data = data.with_weights(weights.to_vec())?;
    }
    if let Some(groups) = other.rows().groups {
        data = data.with_groups(groups)?;
    }
    match other.rows().times {
        Some(times) => data.with_times(times.to_vec()),
        None => Ok(data),
    }
}
