//! The duality gap: a bound on how far a fit's objective is above the minimum.

use fitwright_core::{Result, bail};
use fitwright_numeric::Cholesky;
use ndarray::{ArrayView1, Axis};

use super::penalty::UnitPenalty;
use crate::problem::Problem;
use crate::solution::Solution;

/// The share of a slope's penalty that rounding may blur before its condition counts as untested.
const MAX_ROUNDING_SHARE: f64 = 1e-3;
/// A smaller eigenvalue of a correlation matrix is mostly rounding.
const MIN_EIGENVALUE: f64 = 1e-13;

/// The solution with its gap, given every column's `descent` and the sum of squared residuals.
///
/// The dual point is the residuals, shrunk until they are feasible. The gap is then a sum of terms
/// that are each near zero at the optimum, so it does not cancel. An unpenalised slope has no
/// feasible shrinking, and adds what a step in it alone would gain.
pub(super) fn certified(
    problem: &Problem<'_>,
    weights: &UnitPenalty,
    alpha: f64,
    solution: Solution,
    descent: ArrayView1<'_, f64>,
    residual_squares: f64,
) -> Result<Solution> {
    check_resolution(problem, weights, alpha, &solution)?;
    let (mut shrink, mut gap) = (1.0_f64, 0.0);
    let excess = |j: usize, descent: f64| weights.feasible_descent(descent) - alpha * weights.l1[j];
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
            problem.stats.squares[j]
        };
        gap += excess(j, shrink * descent[j]).max(0.0).powi(2) / (2.0 * curvature);
    }
    for (j, b) in solution.nonzeros() {
        let penalty = alpha * (weights.l1[j] + 0.5 * weights.l2[j] * b.abs()) * b.abs();
        gap += if penalty > 0.0 { penalty - shrink * descent[j] * b } else { 0.0 };
    }
    gap += 0.5 * (1.0 - shrink).powi(2) * residual_squares;
    Solution { duality_gap: Some(gap.max(0.0) / problem.stats.weight), ..solution }.finite()
}

/// Refuses a fit whose optimality conditions are lost in rounding. One huge column does no harm,
/// but between two that nearly repeat each other, a gain can hide from the solver.
fn check_resolution(
    problem: &Problem<'_>,
    weights: &UnitPenalty,
    alpha: f64,
    solution: &Solution,
) -> Result<()> {
    let squares = &problem.stats.squares;
    let size: f64 = solution.nonzeros().map(|(j, b)| b.abs() * squares[j].sqrt()).sum();
    let rounding =
        8.0 * f64::EPSILON * (size + problem.target_squares().sqrt()) / MAX_ROUNDING_SHARE;
    let is_unresolved = |&j: &usize| {
        let (l1, l2) = (alpha * weights.l1[j], alpha * weights.l2[j]);
        (l1 / rounding).powi(2) < squares[j] && l2 < MIN_EIGENVALUE * squares[j] && l1 + l2 > 0.0
    };
    let unresolved: Vec<usize> = (0..problem.n_columns()).filter(is_unresolved).collect();
    let are_independent = |columns: &[usize]| {
        let products = problem.products_of(columns);
        let lengths = products.diag().mapv(f64::sqrt);
        let factor = Cholesky::new(products / &lengths / lengths.view().insert_axis(Axis(1)));
        factor.is_some_and(|factor| factor.smallest_eigenvalue() > MIN_EIGENVALUE)
    };
    if unresolved.len() < 2
        || (unresolved.len() <= problem.stats.n_rows && are_independent(&unresolved))
    {
        return Ok(());
    }
    let counts: Vec<usize> = (2..=unresolved.len().min(problem.stats.n_rows + 1)).collect();
    let last = unresolved[counts
        .partition_point(|&count| are_independent(&unresolved[..count]))
        .min(unresolved.len() - 2)
        + 1];
    bail!(
        Convergence,
        "the fit at alpha {alpha} is lost in rounding, because {} all but repeats earlier columns \
         and dwarfs the penalty; look for rows of huge values, drop the column or raise alpha",
        problem.schema.describe(last)
    )
}
