//! What a leaf should predict and what a split is worth, in the steps of a [`Quantization`].

use super::cumulative::Cumulative;
use super::quantize::{GradientSum, Quantization};
use super::tree_settings::TreeSettings;

/// The low bits of a gain give way to a position. Gains within 2⁻³² of each other thus tie, as
/// they would in exact arithmetic, and the first position wins.
const POSITION_MASK: i64 = (1 << 20) - 1;
/// A gain below this share of a node's own score is rounding error.
const ROUNDING: f64 = 1e-11;

/// The least and the greatest value that monotone constraints allow a node.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Bounds(f64, f64);

impl Bounds {
    pub(super) const NONE: Self = Self(f64::NEG_INFINITY, f64::INFINITY);

    #[inline(always)]
    pub(super) fn clamp(self, value: f64) -> f64 {
        value.max(self.0).min(self.1)
    }

    /// The bounds of two children with these values, when a rising column has `direction` 1.
    pub(super) fn divide(self, direction: f64, [left, right]: [f64; 2]) -> [Self; 2] {
        let middle = self.clamp(left).midpoint(self.clamp(right));
        let (low, high) = (Self(self.0, middle), Self(middle, self.1));
        match direction {
            0.0 => [self, self],
            1.0 => [low, high],
            _ => [high, low],
        }
    }
}

/// Computes the gain of the splits of one node.
#[derive(Debug, Clone, Copy)]
pub(super) struct SplitGain {
    pub(super) quantization: Quantization,
    pub(super) total: GradientSum,
    pub(super) bounds: Bounds,
    pub(super) min_rows: usize,
    l1: f64,
    l2: f64,
    min_gain: f64,
}

impl SplitGain {
    pub(super) fn of_root(
        settings: &TreeSettings,
        quantization: Quantization,
        total: GradientSum,
    ) -> Self {
        Self {
            quantization,
            total,
            bounds: Bounds::NONE,
            min_rows: settings.min_samples_leaf,
            l1: (settings.l1 / quantization.g_step).min(1e100),
            l2: (settings.l2 / quantization.h_step).min(1e100),
            min_gain: if settings.min_gain > 0.0 {
                settings.min_gain / quantization.gain_step()
            } else {
                0.0
            },
        }
    }

    /// The same for each of the two children.
    pub(super) fn divide(&self, left: GradientSum, direction: f64) -> [Self; 2] {
        let totals = [left, self.total - left];
        let bounds = self.bounds.divide(direction, totals.map(|total| self.value(total)));
        [0, 1].map(|side| Self { total: totals[side], bounds: bounds[side], ..*self })
    }

    #[inline(always)]
    pub(super) fn rows(&self) -> usize {
        self.quantization.rows(self.total)
    }

    /// The Newton step for these rows.
    #[inline(always)]
    pub(super) fn value(&self, sum: GradientSum) -> f64 {
        let shrunk = (sum.gradient().abs() - self.l1).max(0.0).copysign(sum.gradient());
        self.bounds.clamp(-shrunk / (self.quantization.hessian(sum) + self.l2))
    }

    /// Twice the fall in the penalised quadratic loss when these rows move by `value`.
    #[inline(always)]
    fn score(&self, sum: GradientSum, value: f64) -> f64 {
        let curvature = self.quantization.hessian(sum) + self.l2;
        -value * (2.0 * sum.gradient() + curvature * value) - 2.0 * self.l1 * value.abs()
    }

    #[inline(always)]
    pub(super) fn own_score(&self) -> f64 {
        self.score(self.total, self.value(self.total))
    }

    /// The gain that a split has to exceed.
    pub(super) fn least_gain(&self) -> f64 {
        self.min_gain.max(ROUNDING * self.own_score().abs())
    }

    /// The greatest gain from sending `extra` and one of the cumulative sums left, and the position
    /// of that total. `None` if each of them leaves too few rows on a side.
    #[inline(always)]
    pub(super) fn scan(
        &self,
        totals: Cumulative<'_>,
        extra: GradientSum,
        direction: f64,
        own_score: f64,
    ) -> Option<(f64, usize)> {
        if self.l1 == 0.0 && direction == 0.0 && self.bounds == Bounds::NONE {
            // The gain grows with the left side's excess over its share of the gradient, a form
            // that takes few steps and in which nothing large cancels.
            let (gradient, hessian) =
                (self.total.gradient(), self.quantization.hessian(self.total));
            let curvature = hessian + 2.0 * self.l2;
            let mean = gradient / curvature;
            let (spread, at) = self.best(
                totals,
                extra,
                #[inline(always)]
                |left, _| {
                    let h = self.quantization.hessian(left);
                    let (h_left, h_right) = (h + self.l2, hessian - h + self.l2);
                    let excess = left.gradient() - mean * h_left;
                    excess * excess / (h_left * h_right)
                },
            )?;
            Some((spread * curvature - own_score * (self.l2 / curvature), at))
        } else {
            self.best(
                totals,
                extra,
                #[inline(always)]
                |left, right| {
                    let (low, high) = (self.value(left), self.value(right));
                    let gain = self.score(left, low) + self.score(right, high) - own_score;
                    if gain > 0.0 && direction * (high - low) >= 0.0 { gain } else { 0.0 }
                },
            )
        }
    }

    /// The greatest `gain`, which must not be negative for an allowed split, and its position.
    #[inline(always)]
    fn best(
        &self,
        totals: Cumulative<'_>,
        extra: GradientSum,
        gain: impl Fn(GradientSum, GradientSum) -> f64,
    ) -> Option<(f64, usize)> {
        let slack = self.rows().checked_sub(self.min_rows.saturating_mul(2))?;
        let mut best = -1;
        for (at, (&g, &hc)) in totals.g.iter().zip(totals.hc).enumerate() {
            let left = GradientSum { g, hc } + extra;
            let bits = gain(left, self.total - left).to_bits() as i64;
            let is_allowed = self.quantization.rows(left).wrapping_sub(self.min_rows) <= slack;
            best = best.max(if is_allowed { (bits | POSITION_MASK) ^ at as i64 } else { -1 });
        }
        let gain = f64::from_bits((best & !POSITION_MASK) as u64);
        (best >= 0).then_some((gain, (!best & POSITION_MASK) as usize))
    }
}
