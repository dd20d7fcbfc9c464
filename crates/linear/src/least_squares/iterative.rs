//! Conjugate gradients, for data too large to factor.

use fitwright_core::{Context, Progress, Result, bail, check_memory};
use fitwright_numeric::{add_scaled, dot};
use rayon::prelude::*;

use crate::problem::{Columns, Problem};
use crate::solution::Solution;

/// The root mean square of the columns' correlations with the residuals that counts as none, as a
/// share of the target's length.
const TOLERANCE: f64 = 1e-12;
/// The same along a path.
const PATH_TOLERANCE: f64 = 1e-10;
/// The steps after which a problem is too badly conditioned to wait for.
const MAX_STEPS: usize = 20_000;

/// One over the diagonal of the penalised cross-products, or zero for a constant column.
fn inverse_diagonal(problem: &Problem<'_>, alpha: f64) -> Vec<f64> {
    let inverse = |(scale, &squares): (&f64, &f64)| {
        if squares > 0.0 { 1.0 / (squares + alpha * scale * scale) } else { 0.0 }
    };
    problem.scales.iter().zip(&problem.stats.squares).map(inverse).collect()
}

/// CGLS with the columns scaled to unit length. With no ridge and several solutions, it finds the
/// shortest in those units.
pub(super) fn solve(
    problem: &Problem<'_>,
    columns: &Columns<'_>,
    alpha: f64,
    start: Option<&Solution>,
    cx: &Context<'_>,
) -> Result<Solution> {
    let p = problem.n_columns();
    let ridges: Vec<f64> = problem.scales.iter().map(|scale| alpha * scale * scale).collect();
    let inverses = inverse_diagonal(problem, alpha);
    let mut slopes = start.map_or_else(|| vec![0.0; p], |start| start.dense(p));
    let mut residuals = columns.residuals(slopes.iter().copied().enumerate());
    let (mut direction, mut last_size) = (vec![0.0; p], f64::INFINITY);
    for step in 0..MAX_STEPS {
        cx.report(Progress::new("iterations", step, None))?;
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
        "least squares did not converge in {MAX_STEPS} steps; use a ridge with a larger alpha"
    )
}

/// One penalty's iterate. Its residual is always `scale` times that of the smallest penalty.
struct Shifted {
    shift: f64,
    slopes: Vec<f64>,
    direction: Vec<f64>,
    scale: f64,
    last_scale: f64,
}

/// The solutions at these descending penalties, for the passes over the data that the last alone
/// would take: all share one Krylov space (Jegerlehner, 1996). That rules out preconditioning, so
/// some of the smallest may not converge, and are left off.
pub(crate) fn solve_together(
    problem: &Problem<'_>,
    columns: &Columns<'_>,
    alphas: &[f64],
    cx: &Context<'_>,
) -> Result<Vec<Solution>> {
    let (p, scales) = (problem.n_columns(), &problem.scales);
    let Some(&least) = alphas.last() else { return Ok(Vec::new()) };
    check_memory::<f64>("a path of coefficients", &[2 * alphas.len(), p])?;
    let unscaled = |v: &[f64]| -> Vec<f64> { v.iter().zip(scales).map(|(v, s)| v / s).collect() };
    let inverses = inverse_diagonal(problem, least);
    let mut descent = unscaled(&columns.times(&columns.y));
    let start = |&alpha: &f64| {
        let (slopes, direction) = (vec![0.0; p], descent.clone());
        Shifted { shift: alpha - least, slopes, direction, scale: 1.0, last_scale: 1.0 }
    };
    let mut open: Vec<Shifted> = alphas.iter().map(start).collect();
    let (mut solutions, mut last_length, mut last_memory) = (Vec::new(), 1.0, 0.0);
    for step in 0..MAX_STEPS / 4 {
        cx.report(Progress::new("iterations", step, None))?;
        let size: f64 = (0..p).map(|j| (descent[j] * scales[j]).powi(2) * inverses[j]).sum();
        let allowed = PATH_TOLERANCE.powi(2) * p as f64 * problem.target_squares();
        let done = open.iter().take_while(|one| one.scale.powi(2) * size <= allowed).count();
        let finished = open.drain(..done).map(|one| unscaled(&one.slopes).into_iter().enumerate());
        solutions.extend(finished.map(|slopes| problem.solution(slopes)));
        let Some(Shifted { direction, .. }) = open.last() else { break };

        let change = columns.combine(unscaled(direction).into_iter().enumerate());
        let mut curved = unscaled(&columns.times(&change));
        add_scaled(&mut curved, least, direction);
        let before = dot(&descent, &descent);
        let length = before / dot(direction, &curved);
        add_scaled(&mut descent, -length, &curved);
        let memory = dot(&descent, &descent) / before;
        open.par_iter_mut().for_each(|one| {
            let kept = one.last_scale * last_length;
            let lag = length * last_memory * (one.last_scale - one.scale);
            let ratio = kept / (lag + kept * (1.0 + one.shift * length));
            (one.last_scale, one.scale) = (one.scale, one.scale * ratio);
            add_scaled(&mut one.slopes, length * ratio, &one.direction);
            for (direction, descent) in one.direction.iter_mut().zip(&descent) {
                *direction = one.scale * descent + memory * ratio * ratio * *direction;
            }
        });
        (last_length, last_memory) = (length, memory);
    }
    Ok(solutions)
}
