//! How far to go along a step.

use fitwright_core::Result;
use fitwright_numeric::{add_scaled, dot};

use super::model::{QuadraticModel, Step};
use crate::problem::{Iterate, MAX_SCORE_CHANGE, Penalty, Problem};

/// The rounding error of an objective, as a share of the terms that it is summed from.
pub(super) const ROUNDING: f64 = 1e-14;
/// A score at which the loss and its derivatives underflow to zero.
const SATURATED_SCORE: f64 = 1e3;

/// Goes so far along a direction that outliers lose all curvature, if it is downhill all the way.
///
/// Newton steps would add only 1 to their scores each, and stall in rounding before the end.
pub(super) fn jump_past_outliers(
    problem: &Problem<'_>,
    penalty: &Penalty,
    at: &mut Iterate,
    direction: &[f64],
) -> Result<bool> {
    let mut coefficients = at.coefficients.clone();
    add_scaled(&mut coefficients, SATURATED_SCORE / MAX_SCORE_CHANGE, direction);
    let beyond = problem.iterate(coefficients)?;
    let is_downhill =
        beyond.loss.is_finite() && dot(&beyond.subgradients(penalty), direction) < 0.0;
    if is_downhill {
        *at = beyond;
    }
    Ok(is_downhill)
}

/// Moves along a step by a length that lowers the objective enough (Armijo's rule), if any does.
///
/// A step that has to be cut has met a row which the model saw as flat. The length is then taken
/// up to where the objective starts to level off, so that the next model sees that row.
pub(super) fn line_search(
    problem: &Problem<'_>,
    penalty: &Penalty,
    at: &mut Iterate,
    step: &Step,
    model: &mut dyn QuadraticModel,
) -> Result<bool> {
    let (before, start, gradient) =
        (at.objective(penalty), at.coefficients.clone(), at.gradient.clone());
    let (mut short, mut length, mut long) = (0.0, 1.0, 1.0);
    for _ in 0..100 {
        let moved: Vec<f64> = step.direction.iter().map(|part| length * part).collect();
        add_scaled(&mut at.coefficients, 1.0, &moved);
        problem.evaluate(at)?;
        let rise = at.objective(penalty) - before;
        let is_lower =
            rise <= 1e-4 * length * step.slope + ROUNDING * (before + problem.cancelled_size);
        let is_steep = || dot(&at.subgradients(penalty), &step.direction) < 0.5 * step.slope;
        if is_lower && (length >= 0.999 * long || !is_steep()) {
            let change = at.gradient.iter().zip(&gradient).map(|(new, old)| new - old);
            model.update(moved, change.collect());
            if penalty.l1 > 0.0 {
                penalty.centre_classes(&mut at.coefficients, problem.outputs, false);
            }
            return Ok(at.coefficients != start);
        }
        at.coefficients.clone_from(&start);
        *(if is_lower { &mut short } else { &mut long }) = length;
        // The minimum of the parabola through what is known; a loss that overflowed gives NaN.
        let best = 0.5 * length * step.slope / (length * step.slope - rise);
        length = match short {
            0.0 if best > 0.1 => length * best.min(0.5),
            0.0 => length * 0.1,
            _ => (short * long).sqrt(),
        };
    }
    problem.evaluate(at)?;
    Ok(false)
}
