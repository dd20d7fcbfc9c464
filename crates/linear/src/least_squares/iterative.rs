//! Conjugate gradients, for data too large to factor.

use fitwright_core::{Context, Result, bail};
use fitwright_numeric::{add_scaled, dot};

use crate::problem::{Columns, Problem};
use crate::solution::Solution;

/// The root mean square of the columns' correlations with the residuals that counts as none, as a
/// share of the target's length.
const TOLERANCE: f64 = 1e-13;

/// CGLS with the columns scaled to unit length. With no ridge and several solutions, it finds the
/// shortest in those units.
pub(super) fn solve(
    problem: &Problem<'_>,
    columns: &Columns,
    alpha: f64,
    start: Option<&Solution>,
    cx: &Context<'_>,
) -> Result<Solution> {
    let p = problem.n_columns();
    let ridges: Vec<f64> = problem.scales.iter().map(|scale| alpha * scale * scale).collect();
    let inverse =
        |(&squares, ridge): (&f64, &f64)| if squares > 0.0 { 1.0 / (squares + ridge) } else { 0.0 };
    let inverses: Vec<f64> = problem.spread.squares.iter().zip(&ridges).map(inverse).collect();
    let mut slopes = start.map_or_else(|| vec![0.0; p], |start| start.dense(p));
    let mut residuals = columns.residuals(slopes.iter().copied().enumerate());
    let (mut direction, mut last_size) = (vec![0.0; p], f64::INFINITY);
    let most = 1000 + 10 * p.min(columns.n_rows());
    for _ in 0..most {
        cx.check()?;
        let mut descent = columns.times(&residuals);
        (0..p).for_each(|j| descent[j] -= ridges[j] * slopes[j]);
        let size: f64 = descent.iter().zip(&inverses).map(|(g, inverse)| g * g * inverse).sum();
        if size <= TOLERANCE.powi(2) * p as f64 * problem.target_squares() {
            return Ok(problem.solution(slopes.into_iter().enumerate()));
        }
        let memory = size / std::mem::replace(&mut last_size, size);
        (0..p).for_each(|j| direction[j] = descent[j] * inverses[j] + memory * direction[j]);
        let change = columns.combine(direction.iter().copied().enumerate());
        let ridged: f64 = direction.iter().zip(&ridges).map(|(d, ridge)| ridge * d * d).sum();
        let length = size / (dot(&change, &change) + ridged);
        add_scaled(&mut slopes, length, &direction);
        add_scaled(&mut residuals, -length, &change);
    }
    bail!(
        Convergence,
        "least squares did not converge in {most} steps; use a ridge with a larger alpha"
    )
}
