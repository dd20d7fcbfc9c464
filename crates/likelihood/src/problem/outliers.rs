//! Values that dwarf the rest of their column, such as a code for "missing".
//!
//! A row with one dominates the Hessian, so the other rows' curvature is lost in rounding. The
//! quadratic model then predicts no decrease along directions in which the objective still falls, and
//! the convergence test would pass too early. This module finds such columns, and has the stricter
//! test and the clipped problem that deal with them.

use std::ops::Range;

use fitwright_core::Result;
use fitwright_numeric::{Cholesky, Subset, dot, reduce_ranges};
use ndarray::{Array2, Axis};

use super::{BLOCK, Iterate, Penalty, Problem};
use fitwright_objective::log_loss::probability;

/// Outliers are at least this many times as far from the origin as any other value.
const OUTLIER_RATIO: f64 = 1024.0;
/// The other values, the bulk, are at least one in this many.
const MIN_BULK_RATIO: usize = 32;
/// Outliers dominate a coefficient if they multiply its curvature by more than this.
const DOMINANCE: f64 = 100.0;
/// The most coefficients whose Hessian is formed to test for convergence despite outliers.
const MAX_DOMINATED: usize = 1000;
/// A smaller eigenvalue of a scaled Hessian is mostly rounding.
const MIN_EIGENVALUE: f64 = 1e-13;
/// How far from the bulk a clipped outlier lies: near enough for the arithmetic, and far enough
/// to move the objective by only a billionth.
const CLIP_DISTANCE: f64 = 1e10;

/// A column that has outliers.
pub(super) struct Outliers {
    column: usize,
    /// The median and the largest distance from the origin in the bulk.
    typical: f64,
    bulk_limit: f64,
    /// The farthest value's distance and row.
    farthest: (f64, usize),
}

/// One coefficient's curvature from the bulk and from the outliers, and the sum of the sizes of its
/// gradient's terms.
#[derive(Clone, Copy)]
struct CurvatureSplit {
    bulk: f64,
    outlying: f64,
    gradient_size: f64,
}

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
        let problem = &self.problem;
        let term = |p: f64| if p > 0.0 { -p * p.ln() } else { 0.0 };
        let entropy = |row: usize| {
            let residual = |output| problem.residual(at, row, output);
            let of = |k| term(probability(residual(k), problem.classes()[row] as usize == k));
            match problem.outputs {
                1 => term(residual(0).abs()) + term(1.0 - residual(0).abs()),
                outputs => (0..outputs).map(of).sum(),
            }
        };
        self.rows.iter().map(|&row| problem.weights()[row] * entropy(row)).sum()
    }
}

impl Problem<'_> {
    fn outliers(&self) -> &[Outliers] {
        self.outliers.get_or_init(|| {
            let columns = self.with_gaps(&self.candidate_columns());
            let mut distances = vec![Vec::new(); columns.len()];
            self.each_entry(&columns, 0..self.design.n_rows(), |row, at, distance| {
                distances[at].extend((distance > 0.0).then_some((distance, row)));
            });
            let split = |(column, mut entries): (usize, Vec<(f64, usize)>)| {
                entries.sort_by(|a, b| a.0.total_cmp(&b.0));
                let mut counts = entries.len().div_ceil(MIN_BULK_RATIO)..entries.len();
                let bulk = counts
                    .find(|&count| entries[count].0 >= OUTLIER_RATIO * entries[count - 1].0)?;
                let (typical, bulk_limit) = (entries[bulk / 2].0, entries[bulk - 1].0);
                Some(Outliers { column, typical, bulk_limit, farthest: *entries.last()? })
            };
            columns.into_iter().zip(distances).filter_map(split).collect()
        })
    }

    /// The columns that may have outliers, as far as a sample of rows can tell.
    fn candidate_columns(&self) -> Vec<usize> {
        let (design, weight) = (&self.design, self.total_weight);
        let varying = (0..design.n_columns()).filter(|&column| self.squares[column] > 0.0);
        if design.sparse().is_some() {
            return varying.collect();
        }
        let (subset, mut buffer) = (design.subset(), Vec::new());
        let rows = subset.read_rows(&super::design::sample_rows(self.weights()), &mut buffer);
        let is_candidate = |&column: &usize| {
            let small = (self.squares[column] / weight).sqrt() / DOMINANCE;
            let distances = rows.iter().map(|row| (row[column] - design.origin[column]).abs());
            let counts = distances.fold([0, 0], |[near, far], distance| {
                let is_near = (distance > 0.0) & (distance < small);
                [near + u32::from(is_near), far + u32::from(distance >= small)]
            });
            counts[0] >= 3 || counts[1] < 3
        };
        varying.filter(is_candidate).collect()
    }

    /// Those of these columns whose distances skip two powers of eight in a row.
    fn with_gaps(&self, columns: &[usize]) -> Vec<usize> {
        let exponent = |value: f64| value.to_bits() >> 52;
        let tops: Vec<u64> = columns.iter().map(|&j| exponent(self.squares[j].sqrt())).collect();
        let piece = |rows| {
            let mut seen = vec![0_u64; columns.len()];
            self.each_entry(columns, rows, |_, at, distance| {
                let power = (tops[at].saturating_sub(exponent(distance)) / 3).min(63);
                seen[at] |= u64::from(distance > 0.0) << power;
            });
            seen
        };
        let merge = |mut all: Vec<u64>, more: Vec<u64>| {
            all.iter_mut().zip(more).for_each(|(all, more)| *all |= more);
            all
        };
        let leaf = self.blocks_per_task() * BLOCK;
        let seen = reduce_ranges(0..self.design.n_rows(), leaf, &piece, &merge);
        let has_gap = |seen: u64| {
            let widened = seen | seen << 1;
            seen != 0 && widened.count_ones() + widened.leading_zeros() + seen.trailing_zeros() < 64
        };
        columns.iter().zip(seen).filter(|&(_, seen)| has_gap(seen)).map(|(&j, _)| j).collect()
    }

    /// Visits the row, the position in `columns` and the distance from the origin of each entry
    /// that has weight. A distance that is only rounding counts as zero.
    fn each_entry(
        &self,
        columns: &[usize],
        rows: Range<usize>,
        mut visit: impl FnMut(usize, usize, f64),
    ) {
        if columns.is_empty() {
            return;
        }
        let (design, weights) = (&self.design, Some(self.weights()));
        let subset = Subset { columns: Some(columns), weights, ..design.subset() };
        let rows = subset.present(rows);
        if let Some(x) = design.sparse() {
            let mut places = vec![u32::MAX; x.n_columns()];
            columns.iter().zip(0..).for_each(|(&column, at)| places[column] = at);
            for (row, (stored, values)) in rows.into_iter().map(|row| (row, x.row(row))) {
                let entries = stored.iter().map(|&column| places[column as usize]).zip(values);
                let chosen = entries.filter(|&(at, _)| at != u32::MAX);
                chosen.for_each(|(at, value)| visit(row, at as usize, value.abs()));
            }
            return;
        }
        let origin: Vec<f64> = columns.iter().map(|&column| design.origin[column]).collect();
        let mut buffer = Vec::new();
        for rows in rows.chunks(BLOCK) {
            for (&row, values) in rows.iter().zip(subset.read_rows(rows, &mut buffer)) {
                for (at, (value, origin)) in values.iter().zip(&origin).enumerate() {
                    let distance = (value - origin).abs();
                    visit(row, at, if distance > 1e-14 * origin.abs() { distance } else { 0.0 });
                }
            }
        }
    }

    fn outlying_columns(&self) -> Vec<usize> {
        self.outliers().iter().map(|outliers| outliers.column).collect()
    }

    pub(crate) fn has_outliers(&self) -> bool {
        !self.outliers().is_empty()
    }

    /// Whether a step is long only in columns that have outliers.
    pub(crate) fn is_short_but_for_outliers(&self, step: &[f64]) -> bool {
        let mut rest = step.to_vec();
        for Outliers { column, .. } in self.outliers() {
            rest[column * self.outputs..][..self.outputs].fill(0.0);
        }
        self.has_outliers() && self.is_short(&rest)
    }

    /// Says where the farthest outlier is, if there is any.
    pub(crate) fn describe_outlier(&self) -> Option<String> {
        let ratio = |outliers: &Outliers| outliers.farthest.0 / outliers.typical;
        let worst = self.outliers().iter().max_by(|a, b| ratio(a).total_cmp(&ratio(b)))?;
        let column = self.design.subset().x.schema().describe(worst.column);
        let (row, times) = (worst.farthest.1, ratio(worst));
        Some(format!("row {row} of {column} is {times:.0e} times as far out as its usual values"))
    }

    /// A copy in which no outlier is beyond [`CLIP_DISTANCE`], unless none is here.
    pub(crate) fn clipped(&self) -> Result<Option<&ClippedProblem>> {
        // The duality bound is that of the log loss without offsets.
        if self.response.classes().is_none() || self.offsets.is_some() {
            return Ok(None);
        }
        let outliers = self.outliers();
        if outliers.iter().all(|one| one.farthest.0 <= CLIP_DISTANCE * one.typical) {
            return Ok(None);
        }
        let clip = || {
            let n_rows = self.design.n_rows();
            let mut factors = vec![1.0_f64; n_rows];
            self.each_entry(&self.outlying_columns(), 0..n_rows, |row, at, distance| {
                factors[row] = factors[row].min(CLIP_DISTANCE * outliers[at].typical / distance);
            });
            let rows = (0..n_rows).filter(|&row| factors[row] < 1.0).collect();
            Ok(Box::new(ClippedProblem {
                problem: self.with_design(self.design.with_scaled_rows(&factors)?),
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
        let (outliers, outputs) = (self.outliers(), self.outputs);
        if outliers.is_empty() {
            return Ok(true);
        }
        let mut sums = vec![
            CurvatureSplit { bulk: penalty.l2, outlying: 0.0, gradient_size: 0.0 };
            outliers.len() * outputs
        ];
        self.each_entry(&self.outlying_columns(), 0..self.design.n_rows(), |row, j, distance| {
            for (k, sums) in sums[j * outputs..][..outputs].iter_mut().enumerate() {
                let (weight, residual) = (self.weights()[row], self.residual(at, row, k));
                let side = if distance > outliers[j].bulk_limit {
                    &mut sums.outlying
                } else {
                    &mut sums.bulk
                };
                *side += weight * self.curvature(at, row, k) * distance * distance;
                sums.gradient_size += weight * residual.abs() * distance;
            }
        });
        let subgradients = at.subgradients(penalty);
        let (mut dominated, mut bound) = (Vec::new(), 0.0);
        for (Outliers { column, .. }, sums) in outliers.iter().zip(sums.chunks_exact(outputs)) {
            let mut these = Vec::new();
            for (j, &CurvatureSplit { bulk, outlying, gradient_size }) in
                (column * outputs..).zip(sums)
            {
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
            && self.is_short(&step))
    }
}
