//! Finding the optimum, and knowing when it is found.
//!
//! Every solver stops on the same test. A quadratic model of the loss proposes a [`Step`], and
//! says how much of the objective is left to gain. That does not depend on the columns' units, and
//! it covers the intercepts.

mod coordinate;
mod pooled;
mod proximal;
mod quasi_newton;
mod saga;
mod schedule;
mod search;

use fitwright_core::{Context, Error, ErrorKind, Progress, Result};

use serde::{Deserialize, Serialize};

use crate::problem::{Penalty, Point, Problem, Reach, TRUSTED_REACH};
use proximal::Proximal;
use quasi_newton::QuasiNewton;
use saga::Saga;
use schedule::LARGEST_MATRIX;
use search::{leap, search_line};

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
    /// SAGA, a stochastic method that takes a step for each row. It takes every penalty. If 1,000
    /// epochs have not been enough, or 100 without a penalty, the steps of `Auto` finish the fit.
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

/// Without a penalty, steps that gain less than this share and stay long are going to infinity.
const SEPARATED_GAIN: f64 = 1e-11;
/// How many such steps in a row show it. A finite optimum would have ended them.
const SEPARATED_STEPS: usize = 3;
/// The most epochs of saga. Where columns are collinear or classes nearly separable, no number of
/// first-order steps is enough.
const MOST_EPOCHS: usize = 1000;
/// The same without a penalty, where saga could be approaching infinity too slowly to notice.
const MOST_UNPENALIZED_EPOCHS: usize = 100;
/// How many steps may promise nothing while outliers leave the optimum in doubt: before Newton's
/// method takes over, and before the fit is given up.
const DOUBTS_BEFORE_NEWTON: usize = 10;
const MOST_DOUBTS: usize = 100;
/// The most steps that are spent on the narrow form of a wide problem.
const NARROW_STEPS: usize = 1000;

/// The optimum, from these coefficients.
pub(crate) fn minimize(
    problem: &Problem<'_>,
    penalty: &Penalty,
    start: Vec<f64>,
    options: &Options,
    cx: &Context<'_>,
) -> Result<(Point, Convergence)> {
    if let Some(tempered) = problem.tempered()? {
        let closer = Options { tol: options.tol / 2.0, accept_unconverged: false, ..*options };
        match descend(&tempered.problem, penalty, start.clone(), &closer, cx) {
            Ok((near, ended)) => {
                let floor =
                    (1.0 - ended.gap) * near.objective(penalty) - tempered.discrepancy(&near);
                let at = problem.point(near.coefficients);
                let objective = at.objective(penalty);
                let gap = (1.0 - floor / objective).max(ended.gap);
                if objective.is_finite() && gap <= options.tol {
                    return Ok((
                        at,
                        Convergence { objective: objective * problem.unit, gap, ..ended },
                    ));
                }
            }
            Err(error) if error.kind() != ErrorKind::Convergence => return Err(error),
            Err(_) => {}
        }
    }
    descend(problem, penalty, start, options, cx)
}

/// Takes steps until the test is passed.
fn descend(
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
    let model_for = |solver| -> Box<dyn Curvature> {
        match penalty.l1 > 0.0 {
            true => Box::new(Proximal::new(problem, penalty, solver)),
            false => Box::new(QuasiNewton::new(problem, penalty, solver)),
        }
    };
    let mut model = model_for(options.solver);
    let mut saga =
        (options.solver == Solver::Saga).then(|| Saga::new(problem, penalty, &at, options.seed));
    let limit = options.max_iter.unwrap_or(10_000);
    let most_epochs = if penalty.is_none() { MOST_UNPENALIZED_EPOCHS } else { MOST_EPOCHS };
    let watch = if penalty.is_none() { options.tol.max(SEPARATED_GAIN) } else { options.tol };
    let (mut runaway_steps, mut doubts) = (0, 0);
    let (gap, converged) = loop {
        let objective = at.objective(penalty);
        let progress = Progress::new("iterations", iterations, options.max_iter);
        cx.report(progress.with_loss(objective * problem.unit))?;
        if penalty.is_none() && (problem.separates(&at) || runaway_steps == SEPARATED_STEPS) {
            return Err(separable(problem.describe_outlier().filter(|_| runaway_steps > 0)));
        }
        if doubts == DOUBTS_BEFORE_NEWTON && problem.n_coefficients() <= LARGEST_MATRIX {
            (model, saga, doubts) = (model_for(Solver::Newton), None, doubts + 1);
        }
        if iterations == most_epochs {
            saga = None;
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
                Reach::Long => {
                    !penalty.is_none()
                        && (gap <= NOISE * NOISE
                            || problem.is_short_but_for_outliers(&step.direction))
                }
            };
            if gap <= options.tol
                && is_trusted
                && problem.outliers_hide_nothing(&at, penalty, options.tol * objective)?
            {
                let polish = step.exact && saga.is_none() && !is_last;
                if polish {
                    search_line(problem, penalty, &mut at, &step, &mut *model);
                }
                iterations -= usize::from(!polish && !is_last);
                break (gap, true);
            }
            doubts += usize::from(gap <= options.tol && problem.has_outliers());
        }
        if is_last || doubts == MOST_DOUBTS {
            break (gap, false);
        }
        if let Some(saga) = &mut saga {
            saga.expect_gain(&at, step.gain);
            saga.epoch(&mut at);
        } else if !search_line(problem, penalty, &mut at, &step, &mut *model) {
            let target = options.tol * objective;
            break (
                gap,
                gap <= options.tol && problem.outliers_hide_nothing(&at, penalty, target)?,
            );
        }
    };
    if !converged && !options.accept_unconverged {
        let is_stuck = iterations < limit;
        let outlier = problem.describe_outlier().filter(|_| is_stuck || options.max_iter.is_none());
        return Err(
            outlier.map_or_else(|| not_converged(options, iterations, is_stuck, gap), blocked)
        );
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
    let (optimum, ended) = descend(&space.problem, &narrow, start, &options, cx)?;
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

fn blocked(outlier: String) -> Error {
    let message = format!(
        "{} cannot reach the optimum in double precision, because {outlier}; if such values \
         stand for missing ones, mark and impute them, and otherwise clip or transform them",
        crate::NAME
    );
    Error::new(ErrorKind::Convergence, message)
}

fn separable(outlier: Option<String>) -> Error {
    let mut message =
        "the classes are separable, in all rows or in some, so without a penalty the \
                       coefficients grow without limit; add a penalty with a finite c, such as 1"
            .to_owned();
    message.extend(outlier.map(|outlier| format!("; or they only seem so, because {outlier}")));
    Error::new(ErrorKind::Convergence, message)
}
