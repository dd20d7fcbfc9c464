//! When a better or fresher Hessian is worth its cost.
//!
//! One is bought once the steps since the last purchase have cost about as much, unless the fit
//! is due to end sooner than that. So the total stays within a small factor of the best plan.

/// Work that is too little to be worth saving.
const TRIFLE: f64 = 2e7;
/// The most rows and columns that a Hessian gets unless Newton's method is asked for.
pub(super) const LARGEST_MATRIX: usize = 3000;
/// Steps over which the rate of progress is taken.
const WINDOW: usize = 3;

pub(super) struct Schedule {
    step_cost: f64,
    /// The cost of all work so far.
    total: f64,
    /// The gain that each step since the last purchase has left, as a multiple of the target.
    gains: Vec<f64>,
}

impl Schedule {
    pub(super) fn new(step_cost: f64) -> Self {
        Self { step_cost, total: 0.0, gains: Vec::new() }
    }

    pub(super) fn record(&mut self, gain: f64, target: f64) {
        self.total += self.step_cost;
        self.gains.push(gain / target);
    }

    pub(super) fn buy(&mut self, cost: f64) {
        self.total += cost;
        self.gains.clear();
    }

    /// Whether something is cheap enough to buy before every step.
    pub(super) fn is_cheap(&self, cost: f64) -> bool {
        cost <= TRIFLE + 1.5 * self.step_cost
    }

    /// Whether to buy the Hessian in use afresh.
    pub(super) fn renews(&self, cost: f64, is_exact: bool) -> bool {
        let spent = self.gains.len() as f64 * self.step_cost;
        let pays = self.gains.len() >= WINDOW && cost <= spent.min(self.ahead() / 2.0);
        // A fresh approximation is little better than an old one, so those come ever more rarely.
        if is_exact { pays || self.is_cheap(cost) } else { pays && spent >= 0.6 * self.total }
    }

    /// Whether to buy a better kind of Hessian.
    pub(super) fn upgrades(&self, cost: f64) -> bool {
        // Even the easiest problem takes about this many steps.
        let certain = 8.0 * self.step_cost;
        self.is_cheap(cost) || cost <= self.total.max(certain).min(self.ahead())
    }

    /// The cost of the remaining steps, at the present rate.
    fn ahead(&self) -> f64 {
        match self.gains[self.gains.len().saturating_sub(WINDOW + 1)..] {
            [first, _, _, last] if last < first => {
                self.step_cost * WINDOW as f64 * last.ln() / (first / last).ln()
            }
            [] | [_, _, _, _] => f64::INFINITY,
            _ => 0.0,
        }
    }
}
