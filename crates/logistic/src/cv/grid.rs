//! The values of `c` that cross-validation tries unless it is given some.
//!
//! They follow from the data, so they suit any units and any scale of weights.

use crate::problem::Problem;

/// `count` values of `c`, ascending in equal ratios.
///
/// With an L1 part the first is the largest at which every slope is zero. Without, it shrinks
/// every slope at least tenfold. The last leaves a typical column almost free.
pub(super) fn values_of_c(problem: &Problem<'_>, l1_ratio: f64, count: usize) -> Vec<f64> {
    let null = problem.point(problem.null_coefficients());
    let n_slopes = problem.design.n_columns() * problem.outputs;
    // The curvature about each column's mean, which does not depend on the design's origin.
    let (sums, mut curvatures) = (problem.column_sums(), problem.hessian_diagonal(&null));
    curvatures.truncate(n_slopes);
    for (column, cells) in curvatures.chunks_exact_mut(problem.outputs).enumerate() {
        let mean = problem.design.constant * sums[column] / problem.total_weight();
        let share = 1.0 - mean * sums[column] / problem.squares[column];
        cells.iter_mut().for_each(|cell| *cell *= share);
    }
    curvatures.retain(|&curvature| curvature > 0.0);
    let largest = curvatures.iter().copied().fold(0.0, f64::max);
    let typical = (curvatures.iter().map(|c| c.ln()).sum::<f64>() / curvatures.len() as f64).exp();
    let pull = null.gradient[..n_slopes].iter().fold(0.0, |pull, g| g.abs().max(pull));

    // With more columns than rows the classes are separable, and a weak penalty is of no use.
    let n_rows = problem.weights().iter().filter(|&&weight| weight > 0.0).count();
    let depth = if n_rows > problem.design.n_columns() { 1e-4 } else { 1e-2 };
    let (strongest, weakest) = match l1_ratio {
        0.0 => (10.0 * largest, 0.1 * depth * typical),
        // The margin keeps rounding from freeing a slope.
        _ => (pull * (1.0 + 1e-13) / l1_ratio, depth * pull * (typical / largest).sqrt()),
    };
    let (first, last) = ((strongest * problem.unit).recip(), (weakest * problem.unit).recip());
    if !(first > 0.0 && last.is_finite()) {
        // No column says anything about the classes, so every penalty gives the same model.
        return vec![1.0];
    }
    (0..count).map(|i| first * (last / first).powf(i as f64 / (count - 1).max(1) as f64)).collect()
}
