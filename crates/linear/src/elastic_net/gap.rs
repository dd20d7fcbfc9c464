//! The duality gap: a bound on how far a fit's objective is above the minimum.

use ndarray::ArrayView1;

use super::penalty::Weights;
use crate::problem::Problem;
use crate::solution::Solution;

/// The solution with its gap, given every column's `descent` and the sum of squared residuals.
///
/// The dual point is the residuals, shrunk until they are feasible. The gap is then a sum of terms
/// that are each near zero at the optimum, so it does not cancel. An unpenalised slope has no
/// feasible shrinking, and adds what a step in it alone would gain.
pub(super) fn certified(
    problem: &Problem<'_>,
    weights: &Weights,
    alpha: f64,
    solution: Solution,
    descent: ArrayView1<'_, f64>,
    residual_squares: f64,
) -> Solution {
    let (mut shrink, mut gap) = (1.0_f64, 0.0);
    let excess = |j: usize, descent: f64| weights.pull(descent) - alpha * weights.l1[j];
    let over: Vec<usize> = (descent.iter().enumerate())
        .filter(|&(j, &g)| excess(j, g) > 0.0)
        .map(|(j, _)| j)
        .collect();
    for &j in over.iter().filter(|&&j| weights.l2[j] == 0.0 && alpha * weights.l1[j] > 0.0) {
        shrink = shrink.min(alpha / weights.entry_alpha(j, descent[j]));
    }
    for &j in &over {
        let curvature = if alpha * weights.l2[j] > 0.0 {
            alpha * weights.l2[j]
        } else {
            problem.spread.squares[j]
        };
        gap += excess(j, shrink * descent[j]).max(0.0).powi(2) / (2.0 * curvature);
    }
    for (j, b) in solution.nonzeros() {
        let penalty = alpha * (weights.l1[j] + 0.5 * weights.l2[j] * b.abs()) * b.abs();
        gap += if penalty > 0.0 { penalty - shrink * descent[j] * b } else { 0.0 };
    }
    gap += 0.5 * (1.0 - shrink).powi(2) * residual_squares;
    Solution { duality_gap: Some(gap.max(0.0) / problem.spread.weight), ..solution }
}
