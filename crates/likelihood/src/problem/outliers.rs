//! Values that dwarf the rest of their column, such as a code for "missing".
//!
//! A row with one dominates the Hessian, so the other rows' curvature is lost in rounding. The
//! quadratic model then predicts no decrease along directions in which the objective still falls, and
//! the convergence test would pass too early. This module has the stricter test and the clipped
//! problem that deal with them.

use fitwright_core::Result;
use fitwright_numeric::{Cholesky, dot};
use ndarray::{Array2, Axis};

use super::{Iterate, Outliers, Penalty, Problem};
use fitwright_objective::log_loss::probability;

/// Outliers dominate a coefficient if they multiply its curvature by more than this.
pub(super) const DOMINANCE: f64 = 100.0;
/// The most coefficients whose Hessian is formed to test for convergence despite outliers.
const MAX_DOMINATED: usize = 1000;
/// A smaller eigenvalue of a scaled Hessian is mostly rounding.
const MIN_EIGENVALUE: f64 = 1e-13;
/// How far from the bulk a clipped outlier lies: near enough for the arithmetic, and far enough
/// to move the objective by only a billionth.
const CLIP_DISTANCE: f64 = 1e10;

/// The problem with its farthest rows scaled down toward the origin.
pub(crate) struct ClippedProblem {
    pub(crate) problem: Problem<'static>,
    rows: Vec<usize>,
}

impl ClippedProblem {
    /// The most by which the original problem's minimum lies below this one's, which is `at`.
    ///
    /// The residuals here, scaled as their rows were, are a dual point of the original problem.
    /// It loses only the entropy of those rows' probabilities.
    pub(crate) fn duality_slack(&self, at: &Iterate) -> f64 {
        let Some(rows) = self.problem.in_memory() else { return f64::INFINITY };
        let term = |p: f64| if p > 0.0 { -p * p.ln() } else { 0.0 };
        let entropy = |row: usize| {
            let residual = |output| rows.residual(at, row, output);
            let of = |k| term(probability(residual(k), rows.classes()[row] as usize == k));
            match rows.outputs {
                1 => term(residual(0).abs()) + term(1.0 - residual(0).abs()),
                outputs => (0..outputs).map(of).sum(),
            }
        };
        self.rows.iter().map(|&row| rows.weights()[row] * entropy(row)).sum()
    }
}

impl Problem<'_> {
    fn outlying_columns(&self) -> Vec<usize> {
        self.outliers.iter().map(|outliers| outliers.column).collect()
    }

    pub(crate) fn has_outliers(&self) -> bool {
        !self.outliers.is_empty()
    }

    /// Whether a step is long only in columns that have outliers.
    pub(crate) fn is_short_but_for_outliers(&self, step: &[f64]) -> Result<bool> {
        let mut rest = step.to_vec();
        for Outliers { column, .. } in &self.outliers {
            rest[column * self.outputs..][..self.outputs].fill(0.0);
        }
        Ok(self.has_outliers() && self.is_short(&rest)?)
    }

    /// Says where the farthest outlier is, if there is any.
    pub(crate) fn describe_outlier(&self) -> Option<String> {
        let ratio = |outliers: &Outliers| outliers.farthest.0 / outliers.typical;
        let worst = self.outliers.iter().max_by(|a, b| ratio(a).total_cmp(&ratio(b)))?;
        let column = self.schema.describe(worst.column);
        let row =
            self.in_memory().map_or("a row".to_owned(), |_| format!("row {}", worst.farthest.1));
        let times = ratio(worst);
        Some(format!("{row} of {column} is {times:.0e} times as far out as its usual values"))
    }

    /// A copy in which no outlier is beyond [`CLIP_DISTANCE`], unless none is here.
    pub(crate) fn clipped(&self) -> Result<Option<&ClippedProblem>> {
        // The duality bound is that of the log loss without offsets.
        let is_covered = self.distribution.has_classes() && !self.targets.has_offsets;
        let Some(whole) = self.in_memory().filter(|_| is_covered) else { return Ok(None) };
        let outliers = &self.outliers;
        if outliers.iter().all(|one| one.farthest.0 <= CLIP_DISTANCE * one.typical) {
            return Ok(None);
        }
        let clip = || {
            let n_rows = self.shape.n_rows;
            let mut factors = vec![1.0_f64; n_rows];
            whole.each_entry(&self.outlying_columns(), 0..n_rows, |row, at, distance| {
                factors[row] = factors[row].min(CLIP_DISTANCE * outliers[at].typical / distance);
            });
            let rows = (0..n_rows).filter(|&row| factors[row] < 1.0).collect();
            Ok(Box::new(ClippedProblem {
                problem: self.with_design(whole, whole.design.with_scaled_rows(&factors)?)?,
                rows,
            }))
        };
        self.clipped.get_or_init(clip).as_deref().map(Some).map_err(Clone::clone)
    }

    /// Whether the gap is within `target` even where outliers dominate the Hessian.
    ///
    /// Either the gradient is small even beside the bulk's curvature, or the exact Hessian of the
    /// coefficients that outliers dominate can be inverted and gives a small Newton decrement.
    pub(crate) fn is_optimal_despite_outliers(
        &self,
        at: &Iterate,
        penalty: &Penalty,
        target: f64,
    ) -> Result<bool> {
        let (outliers, outputs) = (&self.outliers, self.outputs);
        if outliers.is_empty() {
            return Ok(true);
        }
        // For each coefficient: its curvature from the bulk and from the outliers, and the sum of
        // the sizes of its gradient's terms.
        let (columns, n_sums) = (self.outlying_columns(), 3 * outliers.len() * outputs);
        let sums = self.source.sum_at(at, n_sums, |rows, at| {
            let mut sums = vec![[0.0; 3]; outliers.len() * outputs];
            rows.each_entry(&columns, 0..rows.design.n_rows(), |row, j, distance| {
                let of_column = sums[j * outputs..][..outputs].iter_mut();
                for (k, [bulk, outlying, gradient_size]) in of_column.enumerate() {
                    let (weight, residual) = (rows.weights()[row], rows.residual(at, row, k));
                    let side = if distance > outliers[j].bulk_limit { outlying } else { bulk };
                    *side += weight * rows.curvature(at, row, k) * distance * distance;
                    *gradient_size += weight * residual.abs() * distance;
                }
            });
            Ok(sums.into_flattened())
        })?;
        let sums = sums.as_chunks::<3>().0;
        let subgradients = at.subgradients(penalty);
        let (mut dominated, mut bound) = (Vec::new(), 0.0);
        for (Outliers { column, .. }, sums) in outliers.iter().zip(sums.chunks_exact(outputs)) {
            let mut these = Vec::new();
            for (j, &[bulk, outlying, gradient_size]) in (column * outputs..).zip(sums) {
                let bulk = bulk + penalty.l2;
                // The outliers' terms of the gradient can cancel, and leave nothing of the bulk's but rounding.
                let uncertain_gradient = subgradients[j].abs() + f64::EPSILON * gradient_size;
                if outlying > DOMINANCE * bulk {
                    bound += uncertain_gradient * uncertain_gradient / (2.0 * bulk);
                    these.push((j, outlying));
                } else if uncertain_gradient * uncertain_gradient
                    > 2.0 * (bulk + outlying) * target / DOMINANCE
                {
                    // An approximate or stale Hessian may overstate this curvature too.
                    return Ok(false);
                }
            }
            if outputs > 1 && these.len() == outputs {
                // The loss does not change as all classes move together, so one may stay.
                these.remove(
                    (0..outputs).fold(0, |a, b| if these[b].1 > these[a].1 { b } else { a }),
                );
            }
            dominated.extend(these.into_iter().map(|(j, _)| j));
        }
        if bound <= target || dominated.len() > MAX_DOMINATED {
            return Ok(bound <= target);
        }

        let mut hessian = self.hessian(at, &dominated)?;
        hessian.diag_mut().mapv_inplace(|entry| entry + penalty.l2);
        let scales = hessian.diag().mapv(|entry| entry.sqrt().recip());
        let scaled: Array2<f64> = hessian * &scales * scales.view().insert_axis(Axis(1));
        let Some(factor) = Cholesky::new(scaled) else { return Ok(false) };
        let gradient: Vec<f64> =
            dominated.iter().zip(&scales).map(|(&j, s)| s * subgradients[j]).collect();
        let (mut solved, mut step) = (gradient.clone(), vec![0.0; subgradients.len()]);
        factor.solve(&mut solved);
        dominated.iter().enumerate().for_each(|(at, &j)| step[j] = solved[at] * scales[at]);
        Ok(factor.smallest_eigenvalue() > MIN_EIGENVALUE
            && dot(&gradient, &solved) <= 2.0 * target
            && self.is_short(&step)?)
    }
}
