//! The convergence test that all solvers share.
//!
//! A fit has converged once the gap that the quadratic model estimates is within `tol` of the
//! objective, and the model's step is short enough to be trusted. Neither depends on the columns'
//! units, and both cover the intercepts.

use fitwright_core::Result;

use super::line_search::ROUNDING;
use super::model::Step;
use crate::problem::{Divergence, Iterate, Penalty, Problem, StepLength};

/// Without a penalty, a step that stays long while the gap is below this share may be diverging.
const DIVERGING_GAP: f64 = 1e-11;
/// How many such steps in a row show that it is. A finite optimum would have ended them.
const DIVERGING_STEPS: usize = 3;
/// The rounding error of a gap, as a share of the terms that cancel in the loss.
const GAP_ROUNDING: f64 = 1e-26;
/// Fisher scoring has no quadratic last step to add digits, so its `tol` is tightened this much.
const FISHER_SCORING_FACTOR: f64 = 1e-8;

pub(super) enum Verdict {
    Converged,
    /// The objective has no minimum.
    Diverged(Divergence),
    /// Only outliers keep the step long, along this direction.
    JumpPastOutliers(Vec<f64>),
    Continue,
}

pub(super) struct StoppingTest<'a> {
    problem: &'a Problem<'a>,
    penalty: &'a Penalty,
    tol: f64,
    diverging_steps: usize,
    /// The steps whose gap was within `tol`, but which outliers kept from passing.
    pub(super) stalled_steps: usize,
}

impl<'a> StoppingTest<'a> {
    pub(super) fn new(problem: &'a Problem<'a>, penalty: &'a Penalty, tol: f64) -> Self {
        let factor =
            if problem.distribution.uses_fisher_scoring() { FISHER_SCORING_FACTOR } else { 1.0 };
        Self { problem, penalty, tol: tol * factor, diverging_steps: 0, stalled_steps: 0 }
    }

    /// The largest gap that counts as converged at this objective.
    pub(super) fn target(&self, objective: f64) -> f64 {
        self.tol * objective + GAP_ROUNDING * self.problem.cancelled_size
    }

    fn diverging_gap(&self, objective: f64) -> f64 {
        DIVERGING_GAP * (objective + self.problem.cancelled_size)
    }

    /// The gap below which [`judge`](Self::judge) examines a step.
    pub(super) fn threshold(&self, objective: f64) -> f64 {
        let target = self.target(objective);
        if self.penalty.is_none() { target.max(self.diverging_gap(objective)) } else { target }
    }

    /// A step's gap as a share of the objective, or of its rounding error if the fit is perfect.
    pub(super) fn relative_gap(&self, step: &Step, objective: f64) -> f64 {
        (self.tol * step.gap / self.target(objective)).max(0.0)
    }

    /// Whether the gap is within `tol`, whatever the step's length.
    pub(super) fn is_within_tol(&self, at: &Iterate, step: &Step) -> Result<bool> {
        let target = self.target(at.objective(self.penalty));
        Ok(step.gap <= target
            && self.problem.is_optimal_despite_outliers(at, self.penalty, target)?)
    }

    pub(super) fn judge(&mut self, at: &Iterate, step: &Step) -> Result<Verdict> {
        let (problem, objective) = (self.problem, at.objective(self.penalty));
        if step.gap > self.threshold(objective) {
            return Ok(Verdict::Continue);
        }
        let length = problem.step_length(at, &step.direction)?;
        let may_diverge = self.penalty.is_none()
            && length == StepLength::Long
            && step.gap <= self.diverging_gap(objective);
        self.diverging_steps = if may_diverge { self.diverging_steps + 1 } else { 0 };
        if self.diverging_steps >= DIVERGING_STEPS
            && let Some(divergence) = problem.divergence(&step.direction)?
        {
            return Ok(Verdict::Diverged(divergence));
        }
        let is_trusted = match length {
            StepLength::Short => true,
            StepLength::LongForOutliers(part) => return Ok(Verdict::JumpPastOutliers(part)),
            // A penalty ensures a minimum, which a long step may be within rounding of.
            StepLength::Long => {
                !self.penalty.is_none()
                    && (step.gap <= ROUNDING * ROUNDING * objective
                        || problem.is_short_but_for_outliers(&step.direction)?)
            }
        };
        let has_converged = is_trusted && self.is_within_tol(at, step)?;
        Ok(if has_converged { Verdict::Converged } else { Verdict::Continue })
    }

    /// Takes note of a step that did not pass.
    pub(super) fn record_failure(&mut self, step: &Step, objective: f64) {
        let has_stalled = step.gap <= self.target(objective) && self.problem.has_outliers();
        self.stalled_steps += usize::from(has_stalled);
    }
}
