//! How far a step moves the rows' log odds, which tells a last step from one on the way to infinity.

use fitwright_numeric::reduce_ranges;

use super::link::curvature;
use super::{BLOCK, Pass, Point, Problem, Strip};

/// A quadratic model holds for steps that change no log odds by more than this. Far out in the
/// loss's tail, a step can promise little and still not be the last.
pub(crate) const TRUSTED_REACH: f64 = 0.1;
/// A row is settled if none of its residuals is larger.
const SETTLED: f64 = 1e-6;
/// A column has outliers if the other rows have some of its sum of squares, but under this share.
const BULK_SHARE: f64 = 1e-10;

#[derive(PartialEq)]
pub(crate) enum Reach {
    /// The model can be trusted as far as the step goes.
    Short,
    /// It is long only for outliers, whose curvature still hides what the other rows want.
    /// It has the step's part in their columns.
    HeldByOutliers(Vec<f64>),
    Long,
}

impl Problem<'_> {
    /// Judges a step that promises little.
    ///
    /// Any change in a slope is a long way for a row with an extreme value in that column. That is
    /// no sign of separation, since the other rows vary there too and will fix the slope.
    pub(crate) fn reach(&self, at: &Point, step: &[f64]) -> Reach {
        if self.is_short(step) {
            return Reach::Short;
        }
        let outputs = self.outputs;
        let residuals = |block: usize| &at.residuals[block * outputs..][..outputs];
        let unsettled = |block: usize| -> Strip {
            let counts = |i: usize| residuals(block).iter().any(|strip| strip[i].abs() > SETTLED);
            std::array::from_fn(|i| if counts(i) { self.weights[block][i] } else { 0.0 })
        };
        let bulk = self.sum_squares(1, &|block, to| to[0] = unsettled(block));
        let has_outliers = |j: usize| {
            bulk[j / outputs] > 0.0 && bulk[j / outputs] < BULK_SHARE * self.squares[j / outputs]
        };
        let is_short_without = |omits: &dyn Fn(usize) -> bool| {
            let part = |j: usize| if omits(j) { 0.0 } else { step[j] };
            self.is_short(&(0..step.len()).map(part).collect::<Vec<_>>())
        };
        if !is_short_without(&has_outliers) {
            return Reach::Long;
        }
        let whole = self.hessian_diagonal(at);
        let of_bulk = self.sum_squares(outputs, &|block, factors| {
            let weights = unsettled(block);
            for (to, from) in factors.iter_mut().zip(residuals(block)) {
                *to = std::array::from_fn(|i| weights[i] * curvature(from[i]));
            }
        });
        match is_short_without(&|j| has_outliers(j) && whole[j] <= 2.0 * of_bulk[j]) {
            true => Reach::Short,
            false => Reach::HeldByOutliers(
                (0..step.len()).map(|j| if has_outliers(j) { step[j] } else { 0.0 }).collect(),
            ),
        }
    }

    /// Whether a step keeps every row's log odds within [`TRUSTED_REACH`].
    pub(super) fn is_short(&self, step: &[f64]) -> bool {
        let pass = Pass { outputs: self.outputs, scores: Some(step), sums: false, squares: false };
        let piece = |blocks| {
            let mut reach = 0.0_f64;
            self.run(pass, blocks, &mut |_, strips| {
                let base = if let [_] = strips { [0.0; BLOCK] } else { strips[0] };
                for strip in strips {
                    reach = (0..BLOCK).map(|i| (strip[i] - base[i]).abs()).fold(reach, f64::max);
                }
            });
            reach
        };
        reduce_ranges(0..self.weights.len(), self.blocks_per_task(), &piece, &f64::max)
            <= TRUSTED_REACH
    }
}
