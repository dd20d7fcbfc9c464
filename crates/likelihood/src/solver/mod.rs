//! Finding the optimum.
//!
//! | Module | Job |
//! |---|---|
//! | `iteration` | The main loop |
//! | `stopping` | The convergence test |
//! | `quasi_newton`, `proximal` | Steps for a smooth penalty, and for one with an L1 part |
//! | `line_search` | How far to go along a step |
//! | `saga` | Stochastic steps in place of those |
//!
//! None of them but SAGA knows which loss it minimises.

mod coordinate;
mod failure;
mod iteration;
mod kronecker;
mod line_search;
mod model;
mod proximal;
mod quasi_newton;
mod saga;
mod schedule;
mod stopping;

pub use failure::Wording;
use fitwright_core::{Context, ErrorKind, Result, ensure};
pub use fitwright_models::Convergence;
use iteration::Iteration;
use model::SAFETY_FACTOR;
use serde::{Deserialize, Serialize};

use crate::Optimum;
use crate::problem::{Divergence, Iterate, Penalty, Problem};

/// The most steps that are spent on the reduced form of a wide problem.
const MAX_REDUCED_STEPS: usize = 1000;

/// How a logistic regression is fitted. All reach the same optimum.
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

impl fitwright_core::spec::NamedVariants for Solver {}

/// The settings that the solvers need, besides the penalty.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Options {
    /// The method.
    pub solver: Solver,
    /// The largest gap that counts as converged, as a share of the objective.
    pub tol: f64,
    /// The most iterations, or 10,000.
    pub max_iter: Option<usize>,
    /// Whether a fit that has not converged is returned all the same.
    pub accept_unconverged: bool,
    /// The seed of the order in which SAGA takes the rows.
    pub seed: u64,
}

impl Default for Options {
    fn default() -> Self {
        Self { solver: Solver::Auto, tol: 1e-8, max_iter: None, accept_unconverged: false, seed: 0 }
    }
}

impl Options {
    /// Checks these settings, and the `l1_ratio` that they are to be used with.
    pub fn check(&self, l1_ratio: f64) -> Result<()> {
        let Self { solver, tol, max_iter, .. } = *self;
        ensure!(
            (0.0..=1.0).contains(&l1_ratio),
            Setting("l1_ratio"),
            "l1_ratio must be from 0 to 1, but is {l1_ratio}"
        );
        ensure!(
            tol > 0.0 && tol < 1.0,
            Setting("tol"),
            "tol must be between 0 and 1, but is {tol}"
        );
        ensure!(max_iter != Some(0), Setting("max_iter"), "max_iter must be at least 1, but is 0");
        ensure!(
            solver != Solver::Lbfgs || l1_ratio == 0.0,
            Setting("solver"),
            "the solver lbfgs needs an l1_ratio of 0, but it is {l1_ratio}; the others take any"
        );
        Ok(())
    }
}

/// The last iterate, and how the fit ended.
pub(crate) struct Outcome {
    at: Iterate,
    convergence: Convergence,
    divergence: Option<Divergence>,
}

impl Outcome {
    pub(crate) fn optimum(self) -> Optimum {
        let Self { at, convergence, divergence } = self;
        Optimum { coefficients: at.coefficients, convergence, divergence }
    }
}

/// The optimum, from these coefficients.
pub(crate) fn minimize(
    problem: &Problem<'_>,
    penalty: &Penalty,
    start: Vec<f64>,
    options: &Options,
    cx: &Context<'_>,
) -> Result<Outcome> {
    match minimize_clipped(problem, penalty, &start, options, cx)? {
        Some(outcome) => Ok(outcome),
        None => minimize_directly(problem, penalty, start, options, cx),
    }
}

/// The optimum with extreme outliers clipped, if there are any and a duality bound shows it to be
/// within `tol` of the true one.
fn minimize_clipped(
    problem: &Problem<'_>,
    penalty: &Penalty,
    start: &[f64],
    options: &Options,
    cx: &Context<'_>,
) -> Result<Option<Outcome>> {
    let Some(clipped) = problem.clipped()? else { return Ok(None) };
    let tighter = Options { tol: options.tol / 2.0, accept_unconverged: false, ..*options };
    let near = match minimize_directly(&clipped.problem, penalty, start.to_vec(), &tighter, cx) {
        Ok(near) if near.divergence.is_none() => near,
        Err(error) if error.kind() != ErrorKind::Convergence => return Err(error),
        _ => return Ok(None),
    };
    let lower_bound =
        (1.0 - near.convergence.gap) * near.at.objective(penalty) - clipped.duality_slack(&near.at);
    let at = problem.iterate(near.at.coefficients)?;
    let objective = at.objective(penalty);
    let gap = (1.0 - lower_bound / objective).max(near.convergence.gap);
    let convergence =
        Convergence { objective: objective * problem.weight_unit, gap, ..near.convergence };
    let is_certified = objective.is_finite() && gap <= options.tol;
    Ok(is_certified.then_some(Outcome { at, convergence, divergence: None }))
}

fn minimize_directly(
    problem: &Problem<'_>,
    penalty: &Penalty,
    mut start: Vec<f64>,
    options: &Options,
    cx: &Context<'_>,
) -> Result<Outcome> {
    penalty.centre_classes(&mut start, problem.outputs, false);
    let (mut at, mut iterations) = (problem.iterate(start)?, 0);
    ensure!(
        at.loss.is_finite() || problem.distribution.has_classes(),
        Convergence,
        "{} has no valid place to start: with no slopes, some mean is one that the family does \
         not allow; fit an intercept, check the offsets, or use the family's default link",
        problem.wording.model
    );
    if options.solver == Solver::Auto && penalty.l1 == 0.0 && penalty.l2 > 0.0 {
        iterations = warm_start_in_row_space(problem, penalty, &mut at, options, cx)?;
    }
    Iteration::new(problem, penalty, options, at, iterations)?.run(cx)
}

/// Moves a wide problem's iterate to the optimum of its reduced form, if it has one. Gives the
/// number of steps.
fn warm_start_in_row_space(
    problem: &Problem<'_>,
    penalty: &Penalty,
    at: &mut Iterate,
    options: &Options,
    cx: &Context<'_>,
) -> Result<usize> {
    let Some((space, rows)) = problem.row_space().zip(problem.in_memory()) else { return Ok(0) };
    let reduced = Penalty { n_slopes: problem.shape.n_rows * problem.outputs, ..*penalty };
    // Steps are cheap here, and the wide problem's test is the stricter one.
    let max_iter = Some(options.max_iter.unwrap_or(usize::MAX).min(MAX_REDUCED_STEPS));
    let options = Options {
        tol: options.tol / SAFETY_FACTOR,
        max_iter,
        accept_unconverged: true,
        ..*options
    };
    let start = space.reduce(rows, &at.coefficients);
    let outcome = minimize_directly(&space.problem, &reduced, start, &options, cx)?;
    let expanded = problem.iterate(space.expand(rows, &outcome.at.coefficients))?;
    if expanded.objective(penalty) < at.objective(penalty) {
        *at = expanded;
    }
    Ok(outcome.convergence.iterations)
}
