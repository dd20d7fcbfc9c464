//! Minimising a quadratic plus an elastic-net penalty.
//!
//! Coordinate descent finds which coefficients are not zero. Once its sweeps have cost as much as
//! a factorisation would, Newton steps on those coefficients finish the job exactly, however
//! correlated the columns are. The factor is kept and updated, so along a path they come at once.

mod support;

use ndarray::ArrayView2;
pub use support::Support;

use crate::add_scaled;

/// The penalty `Σ l1[j]·|b[j]| + ½·l2[j]·b[j]²`, with or without `b ≥ 0`.
#[derive(Debug, Clone, Copy)]
pub struct Penalty<'a> {
    /// The weight of each absolute value.
    pub l1: &'a [f64],
    /// The weight of each half square.
    pub l2: &'a [f64],
    /// Whether no coefficient may be negative.
    pub positive: bool,
}

impl Penalty<'_> {
    /// How strongly the loss pulls a zero coefficient in a direction that it may take.
    #[inline]
    pub fn feasible_descent(&self, descent: f64) -> f64 {
        if self.positive { descent.max(0.0) } else { descent.abs() }
    }

    /// How far coefficient `j` is from its optimality condition, where `descent` is the negative
    /// derivative of the loss.
    #[inline]
    pub fn violation(&self, j: usize, b: f64, descent: f64) -> f64 {
        if b == 0.0 {
            (self.feasible_descent(descent) - self.l1[j]).max(0.0)
        } else {
            self.net_descent(j, b, descent).abs()
        }
    }

    /// The best value of coefficient `j` while the others stay, given the loss's `curvature`.
    #[inline]
    pub fn best(&self, j: usize, b: f64, descent: f64, curvature: f64) -> f64 {
        let target = descent + curvature * b;
        let (excess, curvature) =
            (self.feasible_descent(target) - self.l1[j], curvature + self.l2[j]);
        if excess > 0.0 && curvature > 0.0 { excess.copysign(target) / curvature } else { 0.0 }
    }

    /// The penalty on these coefficients.
    pub fn value(&self, b: &[f64]) -> f64 {
        b.iter().enumerate().map(|(j, b)| (self.l1[j] + 0.5 * self.l2[j] * b.abs()) * b.abs()).sum()
    }

    #[inline]
    fn net_descent(&self, j: usize, b: f64, descent: f64) -> f64 {
        descent - self.l2[j] * b - self.l1[j].copysign(b)
    }
}

/// The loss `½·bᵀQb − cᵀb`, for a symmetric `Q` with no negative eigenvalue.
#[derive(Debug)]
pub struct Quadratic<'a> {
    q: &'a [f64],
    stride: usize,
    c: &'a [f64],
    /// The square roots of the diagonal of `Q`.
    scales: Vec<f64>,
    /// `c − Qb` at the coefficients `at`.
    descent: Vec<f64>,
    at: Vec<f64>,
    support: Support,
    sweeps: usize,
}

impl<'a> Quadratic<'a> {
    /// The loss with this contiguous matrix and linear term. A row-major `q` may have more
    /// columns than rows, and the extra ones are not read.
    pub fn new<'q: 'a>(q: ArrayView2<'q, f64>, c: &'a [f64]) -> Self {
        assert!(q.nrows() == c.len() && (q.is_square() || q.is_standard_layout()));
        Self {
            q: q.to_slice_memory_order().expect("a contiguous matrix"),
            stride: q.ncols(),
            c,
            scales: q.diag().iter().map(|entry| entry.max(0.0).sqrt()).collect(),
            descent: c.to_vec(),
            at: vec![0.0; c.len()],
            support: Support::default(),
            sweeps: 0,
        }
    }

    /// Starts from the factor of an earlier loss, which had the same entries of `Q` among the
    /// coefficients that it left nonzero.
    #[must_use]
    pub fn with_support(self, support: Support) -> Self {
        Self { support, ..self }
    }

    /// The factor, for [`with_support`](Self::with_support).
    pub fn into_support(mut self) -> Support {
        for position in (0..self.support.members().len()).rev() {
            if self.at[self.support.members()[position]] == 0.0 {
                self.support.remove(position);
            }
        }
        self.support
    }

    /// `c − Qb` at the coefficients that [`minimize`](Self::minimize) last left.
    pub fn descent(&self) -> &[f64] {
        &self.descent
    }

    /// The sweeps that [`minimize`](Self::minimize) last took.
    pub fn sweeps(&self) -> usize {
        self.sweeps
    }

    /// Moves `b` downhill until each [violation](Penalty::violation) is within its `slack`, or
    /// within rounding error. Says whether that took at most `max_sweeps`.
    pub fn minimize(
        &mut self,
        penalty: &Penalty<'_>,
        slack: &[f64],
        b: &mut [f64],
        max_sweeps: usize,
    ) -> bool {
        if self.at != b {
            self.recompute_descent(b);
        }
        self.sweeps = 0;
        let mut spent = 0;
        let mut optimal = self.is_optimal(penalty, slack, b);
        for _ in 0..max_sweeps {
            if optimal {
                break;
            }
            self.sweeps += 1;
            let sweep_cost = b.iter().filter(|&&b| b != 0.0).count() * b.len();
            let newton = self.support.cost_to_match(b, penalty.l2) <= spent + 8 * sweep_cost;
            if newton {
                self.newton(penalty, b);
                self.recompute_descent(b);
                optimal = self.is_optimal(penalty, slack, b);
            }
            spent = if newton { 0 } else { spent + sweep_cost };
            if !optimal {
                self.sweep(penalty, slack, b, newton);
                optimal = self.is_optimal(penalty, slack, b);
            }
        }
        self.at.copy_from_slice(b);
        optimal
    }

    fn row(&self, j: usize) -> &'a [f64] {
        &self.q[j * self.stride..][..self.c.len()]
    }

    fn recompute_descent(&mut self, b: &[f64]) {
        self.descent.copy_from_slice(self.c);
        for (j, &b) in b.iter().enumerate().filter(|&(_, &b)| b != 0.0) {
            let row = self.row(j);
            add_scaled(&mut self.descent, -b, row);
        }
    }

    fn is_optimal(&self, penalty: &Penalty<'_>, slack: &[f64], b: &[f64]) -> bool {
        let size: f64 = b.iter().zip(&self.scales).map(|(b, scale)| b.abs() * scale).sum();
        (0..b.len()).all(|j| {
            let rounding = 8.0 * f64::EPSILON * (self.c[j].abs() + self.scales[j] * size);
            penalty.violation(j, b[j], self.descent[j]) <= slack[j].max(rounding)
        })
    }

    /// One round of coordinate descent, over all coefficients or `only_zeros`.
    fn sweep(&mut self, penalty: &Penalty<'_>, slack: &[f64], b: &mut [f64], only_zeros: bool) {
        for (j, b) in b.iter_mut().enumerate() {
            if (only_zeros && *b != 0.0) || penalty.violation(j, *b, self.descent[j]) <= slack[j] {
                continue;
            }
            let row = self.row(j);
            let best = penalty.best(j, *b, self.descent[j], row[j]);
            add_scaled(&mut self.descent, *b - best, row);
            *b = best;
        }
    }

    /// Minimises over the nonzero coefficients, dropping each that would change its sign.
    fn newton(&mut self, penalty: &Penalty<'_>, b: &mut [f64]) {
        self.support.match_nonzeros(self.q, self.stride, b, penalty.l2);
        let members = self.support.members().iter();
        let mut descent: Vec<f64> =
            members.map(|&j| penalty.net_descent(j, b[j], self.descent[j])).collect();
        loop {
            let mut step = descent.clone();
            self.support.solve(&mut step);
            let (mut length, mut blocker) = (1.0, None);
            for (position, (&j, step)) in self.support.members().iter().zip(&step).enumerate() {
                let is_nonsmooth = penalty.positive || penalty.l1[j] > 0.0;
                if is_nonsmooth && step * b[j].signum() < 0.0 && -b[j] / step <= length {
                    (length, blocker) = (-b[j] / step, Some(position));
                }
            }
            for (&j, step) in self.support.members().iter().zip(&step) {
                let moved = b[j] + length * step;
                // Rounding must not carry a coefficient that ties with the blocker past zero.
                let crossed = moved.signum() != b[j].signum();
                let is_nonsmooth = penalty.positive || penalty.l1[j] > 0.0;
                b[j] = if crossed && is_nonsmooth { 0.0_f64.copysign(b[j]) } else { moved };
            }
            let Some(position) = blocker else { break };
            b[self.support.members()[position]] = 0.0;
            self.support.remove(position);
            descent.remove(position);
            descent.iter_mut().for_each(|descent| *descent *= 1.0 - length);
        }
    }
}
