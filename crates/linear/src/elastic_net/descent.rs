//! Coordinate descent on the residuals, for working sets too large or sparse for cross-products.
//!
//! Every few sweeps, Anderson's extrapolation of the latest iterates is tried, and kept if it
//! lowers the objective (Bertrand and Massias, 2021).

use fitwright_core::{Context, Result};
use fitwright_numeric::{Cholesky, add_scaled, dot};
use ndarray::Array2;

use super::penalty::ScaledPenalty;
use crate::problem::{Columns, Problem};

/// Steps that one extrapolation combines.
const MEMORY: usize = 5;

/// Moves the slopes `b` of these `members` to their optimum, and gives the sweeps that it took, unless
/// they ran out.
pub(super) fn descend(
    problem: &Problem<'_>,
    columns: &Columns<'_>,
    members: &[usize],
    scaled: &ScaledPenalty,
    b: &mut Vec<f64>,
    max_sweeps: usize,
    cx: &Context<'_>,
) -> Result<Option<usize>> {
    let (penalty, squares) = (scaled.penalty(), &problem.stats.squares);
    let residuals_at = |b: &[f64]| {
        columns.residuals(members.iter().copied().zip(b.iter().copied()).filter(|&(_, b)| b != 0.0))
    };
    let objective =
        |b: &[f64], residuals: &[f64]| 0.5 * dot(residuals, residuals) + penalty.value(b);
    let rounding = 8.0 * f64::EPSILON * problem.target_squares().sqrt();
    let slack: Vec<f64> = members
        .iter()
        .zip(&scaled.slack)
        .map(|(&j, s)| s.max(rounding * squares[j].sqrt()))
        .collect();
    let (mut residuals, mut history) = (residuals_at(b), vec![b.clone()]);
    let mut nearly = false;
    for sweep in 1..=max_sweeps {
        cx.check()?;
        // The true residuals are these plus `shift` times the roots of the weights.
        let (mut shift, mut within) = (0.0, true);
        for (k, &j) in members.iter().enumerate() {
            let mean = columns.stored_means[j];
            let descent = columns.stored_dot(j, &residuals) + shift * mean * problem.stats.weight;
            let settled = penalty.violation(k, b[k], descent) <= slack[k];
            within &= settled;
            let best = penalty.best(k, b[k], descent, squares[j]);
            // Near the end settled slopes stay, so that a sweep that moves none proves the optimum.
            if best != b[k] && !(nearly && settled) {
                columns.add_stored(&mut residuals, b[k] - best, j);
                shift += (best - b[k]) * mean;
                b[k] = best;
            }
        }
        if nearly && within {
            return Ok(Some(sweep));
        }
        nearly = within;
        add_scaled(&mut residuals, shift, &columns.roots);
        history.push(b.clone());
        if history.len() > MEMORY {
            if let Some(mut guess) = extrapolate(&history).filter(|_| !nearly) {
                // A slope may not jump over its kink at zero.
                for (guess, &b) in guess.iter_mut().zip(&*b) {
                    *guess = if *guess * b > 0.0 { *guess } else { 0.0 };
                }
                let theirs = residuals_at(&guess);
                if objective(&guess, &theirs) <= objective(b, &residuals) {
                    (*b, residuals) = (guess, theirs);
                }
            }
            history = vec![b.clone()];
        }
    }
    Ok(None)
}

/// The affine combination of the iterates whose steps, so combined, are shortest.
fn extrapolate(history: &[Vec<f64>]) -> Option<Vec<f64>> {
    let step =
        |pair: &[Vec<f64>]| pair[1].iter().zip(&pair[0]).map(|(to, from)| to - from).collect();
    let steps: Vec<Vec<f64>> = history.windows(2).map(step).collect();
    let mut products = Array2::from_shape_fn([steps.len(); 2], |(i, j)| dot(&steps[i], &steps[j]));
    products.diag_mut().mapv_inplace(|entry| entry * (1.0 + 1e-12));
    let mut shares = vec![1.0; steps.len()];
    Cholesky::new(products)?.solve(&mut shares);
    let total: f64 = shares.iter().sum();
    let mut guess = vec![0.0; history[0].len()];
    shares
        .iter()
        .zip(&history[1..])
        .for_each(|(share, b)| add_scaled(&mut guess, share / total, b));
    Some(guess)
}
