//! Each column's penalty, on the scale of the summed loss `½·Σ w·r²`.

use fitwright_core::{Result, ensure};
use fitwright_numeric::Penalty;

use super::path::Solver;
use crate::problem::Problem;

/// The penalties at `alpha` 1.
pub(super) struct UnitPenalty {
    pub(super) l1: Vec<f64>,
    pub(super) l2: Vec<f64>,
    /// The violation allowed to a slope that has no `l1` to measure it against.
    slack: Vec<f64>,
    positive: bool,
    tol: f64,
}

impl UnitPenalty {
    pub(super) fn new(problem: &Problem<'_>, solver: &Solver, l1_ratio: f64) -> Result<Self> {
        let p = problem.n_columns();
        let count = solver.factors.as_ref().map_or(p, Vec::len);
        ensure!(
            count == p,
            Setting("penalty_factors"),
            "there are {p} columns but {count} penalty_factors"
        );
        let factor =
            |j: usize| problem.stats.weight * solver.factors.as_ref().map_or(1.0, |f| f[j]);
        let slack = 1e-3 * solver.tol * problem.target_squares().sqrt();
        Ok(Self {
            l1: (0..p).map(|j| factor(j) * l1_ratio * problem.scales[j]).collect(),
            l2: (0..p).map(|j| factor(j) * (1.0 - l1_ratio) * problem.scales[j].powi(2)).collect(),
            slack: problem.stats.squares[..p]
                .iter()
                .map(|squares| slack * squares.sqrt())
                .collect(),
            positive: solver.positive,
            tol: solver.tol,
        })
    }

    /// How strongly the loss pulls a zero slope in a direction that it may take.
    #[inline]
    pub(super) fn feasible_descent(&self, descent: f64) -> f64 {
        Penalty { l1: &[], l2: &[], positive: self.positive }.feasible_descent(descent)
    }

    /// The `alpha` below which a zero slope would move, if its descent stayed as it is.
    #[inline]
    pub(super) fn entry_alpha(&self, j: usize, descent: f64) -> f64 {
        if self.l1[j] > 0.0 { self.feasible_descent(descent) / self.l1[j] } else { f64::INFINITY }
    }

    #[inline]
    fn slack(&self, alpha: f64, j: usize) -> f64 {
        if alpha * self.l1[j] > 0.0 { 0.5 * self.tol * alpha * self.l1[j] } else { self.slack[j] }
    }

    /// Whether a slope should not stay at zero.
    #[inline]
    pub(super) fn should_enter(&self, alpha: f64, j: usize, descent: f64) -> bool {
        self.feasible_descent(descent) - alpha * self.l1[j] > self.slack(alpha, j)
    }

    /// The penalties of some columns at one `alpha`.
    pub(super) fn at(&self, alpha: f64, columns: &[usize]) -> ScaledPenalty {
        ScaledPenalty {
            l1: columns.iter().map(|&j| alpha * self.l1[j]).collect(),
            l2: columns.iter().map(|&j| alpha * self.l2[j]).collect(),
            slack: columns.iter().map(|&j| self.slack(alpha, j)).collect(),
            positive: self.positive,
        }
    }
}

pub(super) struct ScaledPenalty {
    l1: Vec<f64>,
    l2: Vec<f64>,
    /// The violation of its optimality condition that each slope is allowed.
    pub(super) slack: Vec<f64>,
    positive: bool,
}

impl ScaledPenalty {
    /// The same penalties, with room for a fit that only serves as a start.
    pub(super) fn with_loose_slack(mut self) -> Self {
        self.slack.iter_mut().zip(&self.l1).for_each(|(slack, l1)| *slack = slack.max(0.05 * l1));
        self
    }

    pub(super) fn penalty(&self) -> Penalty<'_> {
        Penalty { l1: &self.l1, l2: &self.l2, positive: self.positive }
    }
}
