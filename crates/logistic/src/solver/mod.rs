//! Finding the optimum, and knowing when it is found.
//!
//! Every solver stops on the same test. A quadratic model of the loss proposes a [`Step`], and
//! says how much of the objective is left to gain. That does not depend on the columns' units, and
//! it covers the intercepts.

mod coordinate;
mod proximal;
mod quasi_newton;
mod saga;
mod schedule;

use fitwright_core::{Context, Error, ErrorKind, Progress, Result};
use fitwright_numeric::{add_scaled, dot};
use serde::{Deserialize, Serialize};

use crate::problem::{Penalty, Point, Problem, Reach, TRUSTED_REACH};
use proximal::Proximal;
use quasi_newton::QuasiNewton;
use saga::Saga;

/// How a [`Logistic`](crate::Logistic) is fitted. All reach the same optimum.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Solver {
    /// Newton's method where the Hessian is cheap. Elsewhere quasi-Newton steps, which move to
    /// better approximations of the Hessian as slow progress makes those worth their cost.
    #[default]
    Auto,
    /// Newton's method with the exact Hessian at every step. With an L1 penalty it is proximal
    /// Newton on a working set.
    Newton,
    /// L-BFGS, preconditioned by the Hessian's diagonal or by the columns' Gram matrix. It cannot
    /// take an L1 penalty.
    Lbfgs,
    /// SAGA, a stochastic method that takes a step for each row. It takes every penalty.
    Saga,
}

/// How a fit ended.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Convergence {
    /// The summed, weighted log loss plus the penalty.
    pub objective: f64,
    /// The estimated distance from the optimum, as a share of the objective.
    pub gap: f64,
    /// The number of steps, or for saga of epochs.
    pub iterations: usize,
    /// Whether the gap is within `tol`. Only a fixed budget gives a model for which it is not.
    pub converged: bool,
}

/// The settings that the solvers need, besides the penalty.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Options {
    pub(crate) solver: Solver,
    pub(crate) tol: f64,
    pub(crate) max_iter: Option<usize>,
    pub(crate) accept_unconverged: bool,
    pub(crate) seed: u64,
}

/// What a quadratic model proposes.
struct Step {
    direction: Vec<f64>,
    /// The change in the objective that the direction promises to first order. It is negative.
    slope: f64,
    /// A cautious estimate of how far the objective is above its minimum.
    gain: f64,
    /// Whether it is an exact Newton step, which is worth taking even after the test is passed.
    exact: bool,
}

/// A quadratic model of the loss.
trait Curvature {
    /// The next step. A gain within `target` ends the fit, so the model makes sure of such a one.
    fn propose(&mut self, at: &Point, target: f64) -> Result<Step>;

    /// Takes note of a step that was made, and of the change in the loss's gradient.
    fn learn(&mut self, moved: Vec<f64>, change: Vec<f64>);

    /// Takes note of other work, after which what was learnt no longer holds.
    fn forget(&mut self, cost: f64);
}

/// The factor by which an approximate Hessian is allowed to understate the gain.
const CAUTION: f64 = 100.0;
/// The same, for a model that knows nothing of how the columns are correlated.
const UTMOST_CAUTION: f64 = 1e10;
/// The rounding error of an objective, as a share of it.
const NOISE: f64 = 1e-14;
/// Log odds at which the loss and its derivatives underflow to zero.
const FLAT_LOG_ODDS: f64 = 1e3;
/// Without a penalty, steps that gain less than this share and stay long are going to infinity.
const SEPARATED_GAIN: f64 = 1e-11;
/// How many such steps in a row show it. A finite optimum would have ended them.
const SEPARATED_STEPS: usize = 3;
/// Saga would approach infinity too slowly to notice, so after this many epochs it asks Newton.
const EPOCHS_BEFORE_DOUBT: usize = 100;
/// The most steps that are spent on the narrow form of a wide problem.
const NARROW_STEPS: usize = 1000;

/// The optimum, from these coefficients.
pub(crate) fn minimize(
    problem: &Problem<'_>,
    penalty: &Penalty,
    mut start: Vec<f64>,
    options: &Options,
    cx: &Context<'_>,
) -> Result<(Point, Convergence)> {
    penalty.recentre(&mut start, problem.outputs, false);
    let (mut at, mut iterations) = (problem.point(start), 0);
    if options.solver == Solver::Auto && penalty.l1 == 0.0 && penalty.l2 > 0.0 {
        iterations = approach_in_row_space(problem, penalty, &mut at, options, cx)?;
    }
    let mut model: Box<dyn Curvature> = match penalty.l1 > 0.0 {
        true => Box::new(Proximal::new(problem, penalty, options.solver)),
        false => Box::new(QuasiNewton::new(problem, penalty, options.solver)),
    };
    let mut saga =
        (options.solver == Solver::Saga).then(|| Saga::new(problem, penalty, &at, options.seed));
    let limit = options.max_iter.unwrap_or_else(|| saga.as_ref().map_or(10_000, Saga::patience));
    let watch = if penalty.is_none() { options.tol.max(SEPARATED_GAIN) } else { options.tol };
    let mut runaway_steps = 0;
    let (gap, converged) = loop {
        let objective = at.objective(penalty);
        let progress = Progress::new("iterations", iterations, options.max_iter);
        cx.report(progress.with_loss(objective * problem.unit))?;
        if penalty.is_none() && (problem.separates(&at) || runaway_steps == SEPARATED_STEPS) {
            return Err(separable());
        }
        if penalty.is_none() && saga.is_some() && iterations == EPOCHS_BEFORE_DOUBT {
            let newton = Options { solver: Solver::Auto, max_iter: None, ..*options };
            minimize(problem, penalty, at.coefficients.clone(), &newton, cx)?;
        }
        let is_last = iterations >= limit;
        iterations += usize::from(!is_last);
        if let Some(saga) = &mut saga {
            model.forget(saga.epoch_cost());
            if !is_last && !saga.may_have_converged(&at, options.tol * objective) {
                saga.epoch(&mut at);
                continue;
            }
        }

        let step = model.propose(&at, watch * objective)?;
        let gap = (step.gain / objective).max(0.0);
        if gap <= watch {
            let reach = problem.reach(&at, &step.direction);
            let runs_away = reach == Reach::Long && gap <= SEPARATED_GAIN;
            runaway_steps = if runs_away { runaway_steps + 1 } else { 0 };
            let is_trusted = match reach {
                Reach::Short => true,
                Reach::HeldByOutliers(part) => {
                    if !is_last && leap(problem, penalty, &mut at, &part) {
                        model.forget(0.0);
                        continue;
                    }
                    false
                }
                Reach::Long => !penalty.is_none() && gap <= NOISE * NOISE,
            };
            if gap <= options.tol && is_trusted {
                let polish = step.exact && saga.is_none() && !is_last;
                if polish {
                    search_line(problem, penalty, &mut at, &step, &mut *model);
                }
                iterations -= usize::from(!polish && !is_last);
                break (gap, true);
            }
        }
        if is_last {
            break (gap, false);
        }
        if let Some(saga) = &mut saga {
            saga.expect_gain(&at, step.gain);
            saga.epoch(&mut at);
        } else if !search_line(problem, penalty, &mut at, &step, &mut *model) {
            break (gap, gap <= options.tol);
        }
    };
    if !converged && !options.accept_unconverged {
        return Err(not_converged(options, iterations, iterations < limit, gap));
    }
    penalty.recentre(&mut at.coefficients, problem.outputs, true);
    let objective = at.objective(penalty) * problem.unit;
    Ok((at, Convergence { objective, gap, iterations, converged }))
}

/// Moves a wide problem's point to the optimum of its narrow form, if it has one. Gives the steps.
fn approach_in_row_space(
    problem: &Problem<'_>,
    penalty: &Penalty,
    at: &mut Point,
    options: &Options,
    cx: &Context<'_>,
) -> Result<usize> {
    let Some(space) = problem.row_space() else { return Ok(0) };
    let narrow = Penalty { n_slopes: problem.design.n_rows() * problem.outputs, ..*penalty };
    // Steps are cheap here, and the wide problem's test is the more cautious one.
    let max_iter = Some(options.max_iter.unwrap_or(usize::MAX).min(NARROW_STEPS));
    let options =
        Options { tol: options.tol / CAUTION, max_iter, accept_unconverged: true, ..*options };
    let start = space.narrow(problem, &at.coefficients);
    let (optimum, ended) = minimize(&space.problem, &narrow, start, &options, cx)?;
    let widened = problem.point(space.widen(problem, &optimum.coefficients));
    if widened.objective(penalty) < at.objective(penalty) {
        *at = widened;
    }
    Ok(ended.iterations)
}

fn not_converged(options: &Options, iterations: usize, is_stuck: bool, gap: f64) -> Error {
    let (name, tol) = (crate::NAME, options.tol);
    let (reason, knobs) = match gap <= tol {
        true => (
            format!(
                "little is left to gain, but a step still changes some log odds by over {TRUSTED_REACH}, as when a class is rare or nearly separable"
            ),
            "max_iter",
        ),
        false => (format!("its gap is {gap:.1e} and tol is {tol:e}"), "max_iter or tol"),
    };
    let remedy = match options.solver {
        _ if is_stuck => {
            "rounding stops it there: raise tol, lower c or drop columns that nearly repeat others"
                .into()
        }
        Solver::Auto => format!("raise {knobs}, or lower c"),
        _ => format!("use Solver::Auto, raise {knobs}, or lower c"),
    };
    let message = format!("{name} did not converge in {iterations} iterations: {reason}; {remedy}");
    Error::new(ErrorKind::Convergence, message)
}

fn separable() -> Error {
    let message = "the classes are separable, in all rows or in some, so without a penalty the \
                   coefficients grow without limit; add a penalty with a finite c, such as 1";
    Error::new(ErrorKind::Convergence, message)
}

/// Goes so far along a direction that outliers lose all curvature, if it is downhill all the way.
///
/// Newton steps would add only 1 to their log odds each, and stall in rounding before the end.
fn leap(problem: &Problem<'_>, penalty: &Penalty, at: &mut Point, direction: &[f64]) -> bool {
    let mut coefficients = at.coefficients.clone();
    add_scaled(&mut coefficients, FLAT_LOG_ODDS / TRUSTED_REACH, direction);
    let beyond = problem.point(coefficients);
    let is_downhill = dot(&beyond.violations(penalty), direction) < 0.0;
    if is_downhill {
        *at = beyond;
    }
    is_downhill
}

/// Moves along a step by a length that lowers the objective enough (Armijo's rule), if any does.
///
/// A step that has to be cut has met a row which the model saw as flat. The length is then taken
/// up to where the objective starts to level off, so that the next model sees that row.
fn search_line(
    problem: &Problem<'_>,
    penalty: &Penalty,
    at: &mut Point,
    step: &Step,
    model: &mut dyn Curvature,
) -> bool {
    let (before, start, gradient) =
        (at.objective(penalty), at.coefficients.clone(), at.gradient.clone());
    let (mut short, mut length, mut long) = (0.0, 1.0, 1.0);
    for _ in 0..100 {
        let moved: Vec<f64> = step.direction.iter().map(|part| length * part).collect();
        add_scaled(&mut at.coefficients, 1.0, &moved);
        problem.evaluate(at);
        let rise = at.objective(penalty) - before;
        let is_lower = rise <= 1e-4 * length * step.slope + NOISE * before;
        let is_steep = || dot(&at.violations(penalty), &step.direction) < 0.5 * step.slope;
        if is_lower && (length >= 0.999 * long || !is_steep()) {
            let change = at.gradient.iter().zip(&gradient).map(|(new, old)| new - old);
            model.learn(moved, change.collect());
            if penalty.l1 > 0.0 {
                penalty.recentre(&mut at.coefficients, problem.outputs, false);
            }
            return at.coefficients != start;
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
    problem.evaluate(at);
    false
}
