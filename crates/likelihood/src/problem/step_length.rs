//! How far a step moves the rows' scores.
//!
//! Near an optimum, steps are short. Where there is no optimum, as with separable classes, the
//! objective levels off while every step stays long.

use fitwright_core::Result;
use fitwright_numeric::reduce_ranges;

use super::{BLOCK, BlockValues, Entries, Iterate, Pass, Problem, Rows};

/// A quadratic model holds for steps that change no score by more than this. Far out in the
/// loss's tail, a step can promise little and still not be the last.
pub(crate) const MAX_SCORE_CHANGE: f64 = 0.1;
/// A row is fitted exactly if none of its residuals is larger.
const NEGLIGIBLE_RESIDUAL: f64 = 1e-6;
/// A column has outliers if the other rows have some of its sum of squares, but under this share.
const BULK_SHARE: f64 = 1e-10;

#[derive(PartialEq)]
pub(crate) enum StepLength {
    /// The model can be trusted as far as the step goes.
    Short,
    /// It is long only for outliers, whose curvature still dominates the other rows'.
    /// It has the step's part in their columns.
    LongForOutliers(Vec<f64>),
    Long,
}

impl Problem<'_> {
    /// Classifies a step whose predicted decrease is small.
    ///
    /// Any change in a slope is a long way for a row with an extreme value in that column. That is
    /// no sign of separation, since the other rows vary there too and will fix the slope.
    pub(crate) fn step_length(&self, at: &Iterate, step: &[f64]) -> Result<StepLength> {
        if self.is_short(step)? {
            return Ok(StepLength::Short);
        }
        let outputs = self.outputs;
        let bulk = self.source.sum_at(at, self.width(), |rows, at| {
            Ok(rows.sum_squares(1, &|block, to| to[0] = rows.misfit_weights(at, block)))
        })?;
        let has_outliers = |j: usize| {
            bulk[j / outputs] > 0.0 && bulk[j / outputs] < BULK_SHARE * self.squares[j / outputs]
        };
        let is_short_without = |omits: &dyn Fn(usize) -> bool| {
            let part = |j: usize| if omits(j) { 0.0 } else { step[j] };
            self.is_short(&(0..step.len()).map(part).collect::<Vec<_>>())
        };
        if !(0..step.len()).any(has_outliers) || !is_short_without(&has_outliers)? {
            return Ok(StepLength::Long);
        }
        let whole = self.hessian_diagonal(at)?;
        let of_bulk = self.source.sum_at(at, step.len(), |rows, at| {
            Ok(rows.sum_squares(outputs, &|block, to| {
                rows.write_curvatures(at, block, &rows.misfit_weights(at, block), to)
            }))
        })?;
        Ok(match is_short_without(&|j| has_outliers(j) && whole[j] <= 2.0 * of_bulk[j])? {
            true => StepLength::Short,
            false => StepLength::LongForOutliers(
                (0..step.len()).map(|j| if has_outliers(j) { step[j] } else { 0.0 }).collect(),
            ),
        })
    }

    /// Whether a step keeps the change in every row's scores within [`MAX_SCORE_CHANGE`].
    pub(super) fn is_short(&self, step: &[f64]) -> Result<bool> {
        if !self.distribution.has_unitless_scores() {
            // Such a link reaches its limits at finite scores, so no step goes to infinity.
            return Ok(true);
        }
        let is_long = |rows: &Rows<'_>| rows.longest_change(step) > MAX_SCORE_CHANGE;
        Ok(self.source.sum(1, |rows| Ok(vec![f64::from(is_long(rows))]))? == [0.0])
    }
}

impl Rows<'_> {
    /// A block's weights, with zero for the rows that are fitted exactly.
    fn misfit_weights(&self, at: &Iterate, block: usize) -> BlockValues {
        let residuals = &at.residuals[block * self.outputs..][..self.outputs];
        let counts = |i: usize| residuals.iter().any(|of| of[i].abs() > NEGLIGIBLE_RESIDUAL);
        std::array::from_fn(|i| if counts(i) { self.weights[block][i] } else { 0.0 })
    }

    /// The most that a step changes any row's score, or the difference between two of its scores.
    fn longest_change(&self, step: &[f64]) -> f64 {
        let pass = Pass {
            outputs: self.outputs,
            scores: Some(step),
            sums: false,
            entries: Entries::Plain,
        };
        let piece = |blocks| {
            let mut longest = 0.0_f64;
            self.run(pass, blocks, &mut |_, by_output| {
                let base = if let [_] = by_output { [0.0; BLOCK] } else { by_output[0] };
                for per_row in by_output {
                    longest =
                        (0..BLOCK).map(|i| (per_row[i] - base[i]).abs()).fold(longest, f64::max);
                }
            });
            longest
        };
        reduce_ranges(0..self.weights.len(), self.blocks_per_task(), &piece, &f64::max)
    }
}
