//! Natural cubic splines, with knots at quantiles of the training rows.

use fitwright_core::Sample;
use fitwright_core::view::{Spline, SplinePiece};

/// `count + 1` knots from the least value to the greatest, at evenly spaced quantiles as in R's `ns`.
/// Where ties make knots coincide, they are quantiles of the distinct values instead. There are none
/// if the values are too few for that.
pub(super) fn knots(
    mut values: Vec<f64>,
    weights: Option<&[f64]>,
    count: usize,
) -> Option<Vec<f64>> {
    let quantiles = |mut sample: Sample| {
        let knots: Option<Vec<f64>> =
            (0..=count).map(|k| sample.quantile(k as f64 / count as f64)).collect();
        knots.filter(|knots| knots.is_sorted_by(|a, b| a < b))
    };
    let of_rows = quantiles(Sample::new(values.clone(), weights));
    let mut rows = 0..;
    values.retain(|value| {
        rows.next().is_some_and(|row| weights.is_none_or(|w| w[row] > 0.0)) && !value.is_nan()
    });
    values.sort_unstable_by(f64::total_cmp);
    values.dedup();
    (values.len() > count).then(|| of_rows.or_else(|| quantiles(Sample::new(values, None))))?
}

/// For each knot but the first, the natural spline that is 1 there and 0 at the others. So its
/// coefficient is the curve's height at that knot, over its height at the first.
pub(super) fn basis(knots: &[f64]) -> Vec<Spline> {
    let through = |one: usize| {
        interpolate(knots, &(0..knots.len()).map(|k| f64::from(k == one)).collect::<Vec<_>>())
    };
    (1..knots.len()).map(through).collect()
}

/// The natural cubic spline with these `heights` at its `knots`.
fn interpolate(knots: &[f64], heights: &[f64]) -> Spline {
    let last = knots.len() - 1;
    let width = |k: usize| knots[k + 1] - knots[k];
    let slope = |k: usize| (heights[k + 1] - heights[k]) / width(k);
    // Half the second derivatives solve a tridiagonal system, and are 0 at both ends (Thomas's algorithm).
    let (mut upper, mut curvatures) = (vec![0.0; knots.len()], vec![0.0; knots.len()]);
    for k in 1..last {
        let pivot = 2.0 * (width(k - 1) + width(k)) - width(k - 1) * upper[k - 1];
        upper[k] = width(k) / pivot;
        curvatures[k] =
            (3.0 * (slope(k) - slope(k - 1)) - width(k - 1) * curvatures[k - 1]) / pivot;
    }
    (1..last).rev().for_each(|k| curvatures[k] -= upper[k] * curvatures[k + 1]);
    let piece = |k: usize| {
        let coefficients = if k < last {
            let (here, next) = (curvatures[k], curvatures[k + 1]);
            [
                heights[k],
                slope(k) - width(k) * (2.0 * here + next) / 3.0,
                here,
                (next - here) / (3.0 * width(k)),
            ]
        } else {
            [heights[k], slope(k - 1) + width(k - 1) * curvatures[k - 1] / 3.0, 0.0, 0.0]
        };
        SplinePiece { knot: knots[k], coefficients }
    };
    Spline { pieces: (0..=last).map(piece).collect() }
}
