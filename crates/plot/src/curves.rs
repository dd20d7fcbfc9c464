//! Scores and coefficients along a setting.

use std::fmt::Debug;

use fitwright_core::Result;
use fitwright_core::ndarray::{ArrayView2, Axis};
use fitwright_core::select::{Curve, CvScores, PerFold};

use crate::draw::{COLOURS, short_number};
use crate::{Chart, Picture, check_lengths};

/// A chart along a setting, which is logarithmic if the values look spaced by a factor.
fn along(title: &str, setting: &str, y: &str, values: &[f64], chosen: Option<f64>) -> Chart {
    let mut chart = Chart::new(title, setting, y);
    if let Some(chosen) = chosen {
        chart = chart.mark(format!("chosen: {}", short_number(chosen, 4)), chosen);
    }
    let mut sorted = values.to_vec();
    sorted.sort_unstable_by(f64::total_cmp);
    match sorted[..] {
        [low, .., high] if low > 0.0 && high >= 8.0 * low => {
            let middle = sorted[(sorted.len() - 1) / 2];
            if middle - low < 0.25 * (high - low) { chart.log_x() } else { chart }
        }
        _ => chart,
    }
}

/// Each coefficient against the penalty. `coefficients` has a row for each of `penalties` and a
/// column for each of `names`; `setting` is what the penalty is called.
///
/// The seven that grow largest are named, and up to a hundred more are drawn in grey.
pub fn coefficient_paths(
    setting: &str,
    penalties: &[f64],
    coefficients: ArrayView2<'_, f64>,
    names: &[impl AsRef<str>],
    chosen: Option<f64>,
) -> Result<Picture> {
    const MOST: usize = COLOURS.len() + 100;
    check_lengths((penalties.len(), "penalties"), (coefficients.nrows(), "rows of coefficients"))?;
    check_lengths((names.len(), "names"), (coefficients.ncols(), "columns of coefficients"))?;
    let sizes = coefficients.fold_axis(Axis(0), 0.0, |size: &f64, value| size.max(value.abs()));
    let mut order: Vec<usize> = (0..names.len()).filter(|&column| sizes[column] > 0.0).collect();
    order.sort_by(|&a, &b| sizes[b].total_cmp(&sizes[a]));
    let mut chart =
        along("Coefficient paths", setting, "coefficient", penalties, chosen).level(0.0);
    for (rank, &column) in order.iter().enumerate().take(MOST) {
        let path = coefficients.column(column).to_vec();
        chart = match rank < COLOURS.len() {
            true => chart.line(names[column].as_ref(), penalties, &path),
            false => chart.background("others", penalties, &path),
        };
    }
    let (shown, all) = (order.len().min(MOST), names.len());
    let rest = if order.len() > MOST { "smaller" } else { "zero throughout" };
    chart
        .caption(
            (shown < all).then(|| format!("{shown} of {all} coefficients; the rest are {rest}.")),
        )
        .draw()
}

/// The mean cross-validated score at each value of a setting, within one standard error.
pub fn cv_curve(
    setting: &str,
    values: &[f64],
    metric: &str,
    means: &[f64],
    standard_errors: &[f64],
    chosen: Option<f64>,
) -> Result<Picture> {
    let chart = along("Cross-validation", setting, metric, values, chosen);
    chart.band("mean ± standard error", values, means, standard_errors).draw()
}

/// The training and test scores against the number of rows fitted on.
pub fn learning_curve(curve: &Curve<usize>) -> Result<Picture> {
    let rows: Vec<f64> = curve.points().iter().map(|(rows, _)| *rows as f64).collect();
    with_scores(along("Learning curve", "training rows", metric(curve), &rows, None), &rows, curve)
}

/// The training and test scores against a setting. Values that are not numbers are evenly spaced.
pub fn validation_curve<P: Debug>(curve: &Curve<P>, setting: &str) -> Result<Picture> {
    let names: Vec<String> = curve.points().iter().map(|(value, _)| format!("{value:?}")).collect();
    let numbers =
        names.iter().map(|name| name.parse().ok().filter(|value: &f64| value.is_finite()));
    let title = "Validation curve";
    match numbers.collect::<Option<Vec<f64>>>() {
        Some(values) => {
            with_scores(along(title, setting, metric(curve), &values, None), &values, curve)
        }
        None => {
            let places = counting(names.len());
            with_scores(Chart::new(title, setting, metric(curve)).x_names(names), &places, curve)
        }
    }
}

fn metric<P>(curve: &Curve<P>) -> &str {
    let first = curve.points().first().and_then(|(_, scores)| scores.metrics().first());
    first.map_or("score", |metric| &metric.name)
}

fn with_scores<P>(mut chart: Chart, x: &[f64], curve: &Curve<P>) -> Result<Picture> {
    let of = |side: fn(&CvScores) -> Option<PerFold>| -> Option<(Vec<f64>, Vec<f64>)> {
        let folds = curve.points().iter().map(|(_, scores)| side(scores));
        folds.map(|folds| folds.map(|folds| (folds.mean(), folds.deviation()))).collect()
    };
    for (name, side) in
        [("training", of(CvScores::train)), ("test", of(|scores| Some(scores.test())))]
    {
        if let Some((means, deviations)) = side {
            chart = chart.band(name, x, &means, &deviations);
        }
    }
    chart.caption(Some("Bands are one standard deviation over the folds.".to_owned())).draw()
}

/// A booster's loss after 0 rounds, 1 round and so on. Either list may be empty. `kept` is the
/// number of rounds that early stopping kept.
pub fn boosting_history(
    loss: &str,
    training: &[f64],
    validation: &[f64],
    kept: Option<usize>,
) -> Result<Picture> {
    let mut chart = Chart::new("Boosting history", "round", loss);
    for (name, losses) in [("training", training), ("validation", validation)] {
        if !losses.is_empty() {
            chart = chart.line(name, &counting(losses.len()), losses);
        }
    }
    if let Some(kept) = kept {
        chart = chart.mark(format!("kept: {kept}"), kept as f64);
    }
    chart.draw()
}

fn counting(count: usize) -> Vec<f64> {
    (0..count).map(|number| number as f64).collect()
}
