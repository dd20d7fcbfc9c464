//! The Frisch–Newton interior-point method (Portnoy and Koenker, 1997), with Mehrotra's corrector.
//!
//! Each residual is split into a part `above` the fit and a part `below` it. The dual problem gives
//! each row a `rank` between 0 and 1, such that `Σ w·(rank − (1 − quantile))·x = 0`. At the optimum
//! a row above the fit has rank 1, and a row below it rank 0. Every iteration is one weighted
//! least-squares problem with two right-hand sides.

use std::ops::Range;

use fitwright_core::{Context, Matrix, Progress, Result, Sample, ensure};
use fitwright_numeric::{Cholesky, Moments, Subset, add_scaled, dot, linear_scores, reduce_ranges};
use ndarray::{Axis, aview1};

use crate::problem::Problem;
use crate::solution::Solution;

const MAX_ITERATIONS: usize = 300;
/// The duality gap at which to stop, and the largest that is accepted if rounding stops it sooner,
/// each as a share of the total weight times the targets' spread.
const TARGET_GAP: f64 = 1e-13;
const ACCEPTED_GAP: f64 = 1e-8;
/// The share of the way to the boundary that a step goes.
const STEP_SHARE: f64 = 0.9995;

/// One row's variables, or a step in them.
#[derive(Clone, Copy, Default)]
struct Row {
    rank: f64,
    /// One less the rank, which is kept so that it has digits near 0.
    complement: f64,
    above: f64,
    below: f64,
}

impl Row {
    /// Its part of the duality gap.
    fn gap(self) -> f64 {
        self.rank * self.below + self.complement * self.above
    }

    fn moved(self, step: Self, (of_ranks, of_fit): (f64, f64)) -> Self {
        Self {
            rank: self.rank + of_ranks * step.rank,
            complement: self.complement + of_ranks * step.complement,
            above: self.above + of_fit * step.above,
            below: self.below + of_fit * step.below,
        }
    }
}

/// The fit that uses only these independent `columns`, which ascend.
pub(super) fn solve(
    problem: &Problem<'_>,
    subset: &Subset<'_>,
    columns: &[usize],
    quantile: f64,
    cx: &Context<'_>,
) -> Result<Solution> {
    let (y, n_rows) = (subset.y.expect("a regression"), subset.n_rows());
    let (has_intercept, total) = (problem.centring.fit_intercept, problem.stats.weight);
    let weights: Vec<f64> = (0..n_rows).map(|row| subset.weight(row) / total).collect();
    let median = |values: Vec<f64>| Sample::new(values, subset.weights).median().unwrap_or(0.0);
    let mut fit = Line {
        slopes: vec![0.0; problem.n_columns()],
        intercept: if has_intercept { median(y.to_vec()) } else { 0.0 },
    };
    let spread = median(
        y.iter()
            .map(|y| Some((y - fit.intercept).abs()).filter(|&d| d > 0.0).unwrap_or(f64::NAN))
            .collect(),
    );
    let start = |y: &f64| {
        let (above, below) =
            ((y - fit.intercept).max(0.0) + spread, (fit.intercept - y).max(0.0) + spread);
        Row { rank: 1.0 - quantile, complement: quantile, above, below }
    };
    let mut rows: Vec<Row> = y.iter().map(start).collect();
    let gap_of = |rows: &mut dyn Iterator<Item = Row>| {
        rows.zip(&weights).map(|(row, w)| w * row.gap()).sum::<f64>()
    };
    let mut gap = gap_of(&mut rows.iter().copied());
    for iteration in 0..MAX_ITERATIONS {
        cx.report(Progress::new("iterations", iteration, None))?;
        if gap <= TARGET_GAP * spread {
            break;
        }
        let residuals = y.iter().zip(fit.at(subset)).map(|(y, fitted)| y - fitted).collect();
        let Some(newton) =
            Newton::new(subset, columns, has_intercept, &weights, &rows, residuals, quantile)
        else {
            break;
        };
        let (_, predictor) = newton.step(&|_| [0.0; 2]);
        let lengths = step_lengths(&rows, &predictor);
        let predicted_gap =
            gap_of(&mut rows.iter().zip(&predictor).map(|(row, &step)| row.moved(step, lengths)));
        let barrier = 0.5 * gap * (predicted_gap / gap).powi(3);
        let (change, steps) = newton.step(&|row| {
            let step: Row = predictor[row];
            [barrier - step.rank * step.below, barrier - step.complement * step.above]
        });
        let lengths = step_lengths(&rows, &steps);
        let new_gap =
            gap_of(&mut rows.iter().zip(&steps).map(|(row, &step)| row.moved(step, lengths)));
        if !new_gap.is_finite() {
            break;
        }
        rows.iter_mut().zip(steps).for_each(|(row, step)| *row = row.moved(step, lengths));
        add_scaled(&mut fit.slopes, lengths.1, &change.slopes);
        fit.intercept += lengths.1 * change.intercept;
        gap = new_gap;
    }
    ensure!(
        gap <= ACCEPTED_GAP * spread || spread == 0.0,
        Convergence,
        "quantile regression did not converge; drop columns that nearly repeat others"
    );
    Ok(Solution::new(fit.slopes.into_iter().enumerate(), fit.intercept))
}

/// How far the ranks, and the parts of the residuals, can go along these steps and stay positive.
fn step_lengths(rows: &[Row], steps: &[Row]) -> (f64, f64) {
    let limit = |length: f64, value: f64, step: f64| {
        if step < 0.0 { length.min(-STEP_SHARE * value / step) } else { length }
    };
    rows.iter().zip(steps).fold((1.0, 1.0), |(of_ranks, of_fit), (row, step)| {
        (
            limit(limit(of_ranks, row.rank, step.rank), row.complement, step.complement),
            limit(limit(of_fit, row.above, step.above), row.below, step.below),
        )
    })
}

struct Line {
    slopes: Vec<f64>,
    intercept: f64,
}

impl Line {
    fn at(&self, subset: &Subset<'_>) -> Vec<f64> {
        linear_scores(subset.x, aview1(&self.slopes).insert_axis(Axis(0)), &[self.intercept])
            .into_raw_vec_and_offset()
            .0
    }
}

/// The Newton system of one iteration, factored.
struct Newton<'a> {
    subset: Subset<'a>,
    columns: &'a [usize],
    has_intercept: bool,
    weights: &'a [f64],
    rows: &'a [Row],
    residuals: Vec<f64>,
    quantile: f64,
    /// How far each row's rank moves for a unit change in its residual.
    sensitivities: Vec<f64>,
    /// The total weight, the means and the factor of the weighted least-squares problem.
    total: f64,
    means: Vec<f64>,
    factor: Cholesky,
}

impl<'a> Newton<'a> {
    fn new(
        subset: &Subset<'a>,
        columns: &'a [usize],
        has_intercept: bool,
        weights: &'a [f64],
        rows: &'a [Row],
        residuals: Vec<f64>,
        quantile: f64,
    ) -> Option<Self> {
        let sensitivities: Vec<f64> = rows
            .iter()
            .map(|row| (row.below / row.rank + row.above / row.complement).recip())
            .collect();
        let combined: Vec<f64> = sensitivities.iter().zip(weights).map(|(q, w)| q * w).collect();
        let subset = Subset { y: None, columns: Some(columns), ..*subset };
        let moments = match columns {
            [] => Moments { weight: combined.iter().sum(), ..Moments::empty(0) },
            _ => Moments::of(&Subset { weights: Some(&combined), ..subset }),
        };
        let moments = if has_intercept { moments } else { moments.about_zero() };
        let (total, means, mut products) = (moments.weight, moments.means(), moments.products);
        products.diag_mut().mapv_inplace(|entry| entry * (1.0 + 1e-14));
        let factor = Cholesky::new(products)?;
        Some(Self {
            subset,
            columns,
            has_intercept,
            weights,
            rows,
            residuals,
            quantile,
            sensitivities,
            total,
            means,
            factor,
        })
    }

    /// The step in the fit and in each row, toward these products `rank·below` and `complement·above`.
    fn step(&self, products: &dyn Fn(usize) -> [f64; 2]) -> (Line, Vec<Row>) {
        let all = 0..self.rows.len();
        let target = |at: usize| {
            let (row, [low, high]) = (self.rows[at], products(at));
            self.residuals[at] + low / row.rank - high / row.complement
        };
        let targets: Vec<f64> = all.clone().map(target).collect();
        // The second term removes what rounding has left of the dual constraint.
        let factor = |at: usize| {
            self.weights[at]
                * (self.sensitivities[at] * targets[at] + self.rows[at].rank
                    - (1.0 - self.quantile))
        };
        let factors: Vec<f64> = all.clone().map(factor).collect();
        let mut solved = self.centred_sums(&factors);
        self.factor.solve(&mut solved);
        let mut change = Line { slopes: vec![0.0; self.subset.x.n_columns()], intercept: 0.0 };
        self.columns
            .iter()
            .zip(&solved)
            .for_each(|(&column, &slope)| change.slopes[column] = slope);
        if self.has_intercept {
            change.intercept = factors.iter().sum::<f64>() / self.total - dot(&solved, &self.means);
        }
        let of_row = |(at, moved): (usize, f64)| {
            let (row, [low, high]) = (self.rows[at], products(at));
            let rank = self.sensitivities[at] * (targets[at] - moved);
            let below = (low - row.below * rank) / row.rank - row.below;
            let above = (high + row.above * rank) / row.complement - row.above;
            if self.weights[at] > 0.0 {
                Row { rank, complement: -rank, above, below }
            } else {
                Row::default()
            }
        };
        let steps = all.zip(change.at(&self.subset)).map(of_row).collect();
        (change, steps)
    }

    /// The sum of the centred rows, each times its factor.
    fn centred_sums(&self, factors: &[f64]) -> Vec<f64> {
        let piece = |positions: Range<usize>| {
            let rows = self.subset.present(positions);
            if let Matrix::Sparse(x) = self.subset.x.matrix() {
                let (mut sums, total) =
                    (vec![0.0; x.n_columns()], rows.iter().map(|&row| factors[row]).sum::<f64>());
                for (row, (columns, values)) in rows.iter().map(|&row| (row, x.row(row))) {
                    columns
                        .iter()
                        .zip(values)
                        .for_each(|(&j, value)| sums[j as usize] += factors[row] * value);
                }
                return self
                    .columns
                    .iter()
                    .zip(&self.means)
                    .map(|(&j, mean)| sums[j] - total * mean)
                    .collect();
            }
            let (mut sums, mut buffer) = (vec![0.0; self.columns.len()], Vec::new());
            for (values, &row) in self.subset.read_rows(&rows, &mut buffer).into_iter().zip(&rows) {
                for ((sum, value), mean) in sums.iter_mut().zip(values).zip(&self.means) {
                    *sum += factors[row] * (value - mean);
                }
            }
            sums
        };
        reduce_ranges(0..factors.len(), 4096, &piece, &|mut sums: Vec<f64>, more| {
            add_scaled(&mut sums, 1.0, &more);
            sums
        })
    }
}
