//! Iterative refinement against the original rows.
//!
//! The residuals and their products with the columns are computed in double-double arithmetic, so
//! the result converges on the exact solution for the given `f64` values (Demmel et al., 2007).

use std::ops::Range;

use fitwright_core::Matrix;
use fitwright_kernel::vectorized;
use fitwright_numeric::{Subset, reduce_ranges};

use super::Basis;
use crate::problem::Problem;
use crate::solution::Solution;

const MAX_STEPS: usize = 10;
const LANES: usize = 8;

/// The unevaluated sum of a number and a much smaller one.
#[derive(Clone, Copy, Default)]
struct DoubleDouble(f64, f64);

impl DoubleDouble {
    /// Adds a number, keeping the rounding error (Knuth's two-sum).
    #[inline(always)]
    fn plus(self, Self(high, low): Self) -> Self {
        let sum = self.0 + high;
        let taken = sum - self.0;
        Self(sum, self.1 + (((self.0 - (sum - taken)) + (high - taken)) + low))
    }

    #[inline(always)]
    fn times(self, factor: f64) -> Self {
        let product = self.0 * factor;
        Self(product, self.1.mul_add(factor, self.0.mul_add(factor, -product)))
    }

    #[inline(always)]
    fn value(self) -> f64 {
        self.0 + self.1
    }
}

/// Weighted sums over the rows, of the residual times each column, 1, and itself.
struct Sums {
    high: Vec<f64>,
    low: Vec<f64>,
    residuals: DoubleDouble,
    squares: f64,
}

impl Sums {
    fn of(subset: &Subset<'_>, slopes: &[f64], intercept: f64) -> Self {
        let is_mostly_zero =
            subset.columns.is_none() && 6 * subset.entries_per_row() < slopes.len();
        let piece = |positions: Range<usize>| {
            let (high, low) = (vec![0.0; slopes.len()], vec![0.0; slopes.len()]);
            let mut sums = Self { high, low, residuals: DoubleDouble::default(), squares: 0.0 };
            let mut buffer = Vec::new();
            let target = |row: usize| {
                DoubleDouble(subset.y.map_or(0.0, |y| y[row]), 0.0)
                    .plus(DoubleDouble(-intercept, 0.0))
            };
            for rows in subset.present(positions).chunks(16) {
                vectorized(
                    #[inline(always)]
                    || match subset.x.matrix() {
                        Matrix::Sparse(x) if is_mostly_zero => {
                            for &row in rows {
                                sums.add_stored(
                                    x.row(row),
                                    slopes,
                                    target(row),
                                    subset.weight(row),
                                );
                            }
                        }
                        _ => {
                            for (x, &row) in
                                subset.read_rows(rows, &mut buffer).into_iter().zip(rows)
                            {
                                sums.add(x, slopes, target(row), subset.weight(row));
                            }
                        }
                    },
                );
            }
            sums
        };
        let entries = if is_mostly_zero { 6 * subset.entries_per_row() } else { slopes.len() };
        let leaf = ((1 << 17) / (entries + 8)).max(64);
        reduce_ranges(0..subset.n_rows(), leaf, &piece, &|mut a: Self, b| {
            for j in 0..slopes.len() {
                DoubleDouble(a.high[j], a.low[j]) = a.column(j).plus(b.column(j));
            }
            Self { residuals: a.residuals.plus(b.residuals), squares: a.squares + b.squares, ..a }
        })
    }

    fn column(&self, j: usize) -> DoubleDouble {
        DoubleDouble(self.high[j], self.low[j])
    }

    /// Adds a row whose `target` is already less the intercept.
    #[inline(always)]
    fn add(&mut self, x: &[f64], slopes: &[f64], target: DoubleDouble, weight: f64) {
        let weighted = self.add_residual(residual(x, slopes, target), weight);
        for ((high, low), &x) in self.high.iter_mut().zip(&mut self.low).zip(x) {
            DoubleDouble(*high, *low) = DoubleDouble(*high, *low).plus(weighted.times(x));
        }
    }

    /// The same for the stored entries of a sparse row.
    #[inline(always)]
    fn add_stored(
        &mut self,
        (columns, x): (&[u32], &[f64]),
        slopes: &[f64],
        mut rest: DoubleDouble,
        weight: f64,
    ) {
        let entries = columns.iter().map(|&j| j as usize).zip(x);
        for (j, &x) in entries.clone() {
            rest = rest.plus(DoubleDouble(x, 0.0).times(-slopes[j]));
        }
        let weighted = self.add_residual(rest, weight);
        for (j, &x) in entries {
            DoubleDouble(self.high[j], self.low[j]) = self.column(j).plus(weighted.times(x));
        }
    }

    /// Gives the residual times its weight.
    #[inline(always)]
    fn add_residual(&mut self, DoubleDouble(high, low): DoubleDouble, weight: f64) -> DoubleDouble {
        let residual = DoubleDouble(high, 0.0).plus(DoubleDouble(low, 0.0));
        let weighted = residual.times(weight);
        self.residuals = self.residuals.plus(weighted);
        self.squares += weighted.0 * residual.0;
        weighted
    }
}

#[inline(always)]
fn residual(x: &[f64], slopes: &[f64], mut rest: DoubleDouble) -> DoubleDouble {
    let ((xs, x_rest), (bs, b_rest)) = (x.as_chunks::<LANES>(), slopes.as_chunks::<LANES>());
    let (mut high, mut low) = ([0.0; LANES], [0.0; LANES]);
    for (x, b) in xs.iter().zip(bs) {
        for k in 0..LANES {
            DoubleDouble(high[k], low[k]) =
                DoubleDouble(high[k], low[k]).plus(DoubleDouble(x[k], 0.0).times(-b[k]));
        }
    }
    for k in 0..if xs.is_empty() { 0 } else { LANES } {
        rest = rest.plus(DoubleDouble(high[k], low[k]));
    }
    for (&x, &b) in x_rest.iter().zip(b_rest) {
        rest = rest.plus(DoubleDouble(x, 0.0).times(-b));
    }
    rest
}

pub(super) fn refine(
    problem: &Problem<'_>,
    subset: &Subset<'_>,
    basis: &Basis,
    alpha: f64,
    start: Solution,
) -> Solution {
    let (mut slopes, mut intercept) = (start.dense(problem.n_columns()), start.intercept);
    let stats = &problem.stats;
    let mut last_size = f64::INFINITY;
    for _ in 0..MAX_STEPS {
        let sums = Sums::of(subset, &slopes, intercept);
        let descent = basis.columns().iter().map(|&j| {
            let centred = (sums.column(j).plus(sums.residuals.times(-stats.origin[j])))
                .plus(sums.residuals.times(-stats.offset[j]));
            centred.value() - alpha * problem.scales[j].powi(2) * slopes[j]
        });
        let (step, size) = basis.step(descent.collect());
        if size >= last_size || !step.iter().all(|step| step.is_finite()) {
            break;
        }
        let mut shift = sums.residuals.value() / stats.weight;
        for (&j, step) in basis.columns().iter().zip(step) {
            slopes[j] += step;
            shift -= step * problem.centre(j);
        }
        if problem.centring.fit_intercept {
            intercept += shift;
        }
        // Each step shrinks the error by about the condition number times the rounding error.
        let settled = size * basis.condition() <= 1e-6 * problem.target_squares().sqrt();
        if size > last_size / 2.0 || (settled && problem.extreme.is_empty()) {
            break;
        }
        last_size = size;
    }
    Solution::new(slopes.into_iter().enumerate(), intercept)
}

/// The weighted sum of squared residuals at the best intercept, free of cancellation.
pub(crate) fn residual_squares(problem: &Problem<'_>, subset: &Subset<'_>, fit: &Solution) -> f64 {
    let sums = Sums::of(subset, &fit.dense(problem.n_columns()), fit.intercept);
    let bias = if problem.centring.fit_intercept { sums.residuals.value() } else { 0.0 };
    (sums.squares - bias * bias / problem.stats.weight).max(0.0)
}
