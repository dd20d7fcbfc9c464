//! When to recompute the Hessian, or move to a more exact kind.
//!
//! The Hessian is recomputed once the iterations since the last one have cost about as much, unless
//! the fit is due to end sooner than that. As in the ski-rental problem, the total then stays within
//! a small factor of the best schedule.

/// A cost too small to be worth saving.
const NEGLIGIBLE_COST: f64 = 2e7;
/// The most rows and columns that a Hessian gets unless Newton's method is asked for.
pub(super) const MAX_HESSIAN_SIZE: usize = 3000;
/// Steps over which the rate of progress is taken.
const WINDOW: usize = 3;

pub(super) struct HessianSchedule {
    step_cost: f64,
    /// The cost of all work so far.
    total: f64,
    /// The gap that each step since the last Hessian has left, as a multiple of the target.
    gaps: Vec<f64>,
}

impl HessianSchedule {
    pub(super) fn new(step_cost: f64) -> Self {
        Self { step_cost, total: 0.0, gaps: Vec::new() }
    }

    pub(super) fn record_step(&mut self, gap: f64, target: f64) {
        self.total += self.step_cost;
        self.gaps.push(gap / target);
    }

    pub(super) fn record_recompute(&mut self, cost: f64) {
        self.total += cost;
        self.gaps.clear();
    }

    /// Whether something is cheap enough to compute before every step.
    pub(super) fn is_cheap(&self, cost: f64) -> bool {
        cost <= NEGLIGIBLE_COST + 1.5 * self.step_cost
    }

    /// Whether to recompute the kind of Hessian in use.
    pub(super) fn should_recompute(&self, cost: f64, is_exact: bool) -> bool {
        let spent = self.gaps.len() as f64 * self.step_cost;
        let is_worthwhile =
            self.gaps.len() >= WINDOW && cost <= spent.min(self.remaining_cost() / 2.0);
        // A fresh approximation is little better than an old one, so those come ever more rarely.
        if is_exact {
            is_worthwhile || self.is_cheap(cost)
        } else {
            is_worthwhile && spent >= 0.6 * self.total
        }
    }

    /// Whether to compute a more exact kind of Hessian.
    pub(super) fn should_upgrade(&self, cost: f64) -> bool {
        // Even the easiest problem takes about this many steps.
        let certain = 8.0 * self.step_cost;
        self.is_cheap(cost) || cost <= self.total.max(certain).min(self.remaining_cost())
    }

    /// The cost of the remaining steps, at the present rate.
    fn remaining_cost(&self) -> f64 {
        match self.gaps[self.gaps.len().saturating_sub(WINDOW + 1)..] {
            [first, _, _, last] if last < first => {
                self.step_cost * WINDOW as f64 * last.ln() / (first / last).ln()
            }
            [] | [_, _, _, _] => f64::INFINITY,
            _ => 0.0,
        }
    }
}
