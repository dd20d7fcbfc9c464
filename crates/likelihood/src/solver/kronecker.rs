//! An approximate multinomial Hessian that costs one Gram matrix: the Kronecker product of that
//! matrix with one over the classes.
//!
//! A row's curvature depends only on its scores. So along columns that are unrelated to the scores,
//! every class has much the same Gram matrix. That fails in the small subspace that the coefficients
//! span, and there the exact Hessian of a sample of rows takes its place.

use fitwright_core::Result;
use fitwright_numeric::{Cholesky, add_scaled, dot, product};
use ndarray::{Array2, ArrayView2, aview1, s};

use crate::problem::{Iterate, Penalty, Problem, factor};

/// One block of rows in so many is sampled. No curvature is overstated by more than this factor.
const SAMPLING_STEP: usize = 8;
/// The fewest sampled rows for each row of their Hessian.
const MIN_ROWS_PER_COEFFICIENT: usize = 10;
/// The share of the pooled curvature that is added to the sample's, to cover the rows not sampled.
const DAMPING: f64 = 0.01;

pub(super) struct Kronecker {
    /// The inverse of the Gram matrix's factor. It maps whitened columns to the design's.
    whitener: Array2<f64>,
    /// The outputs' mean curvature where the Gram matrix was taken.
    mean_curvature: f64,
    /// Each output's curvature as a multiple of that mean.
    shares: Vec<f64>,
    /// Orthonormal rows of whitened columns, and the Hessian along them.
    subspace: Option<(Array2<f64>, Cholesky)>,
    /// Whether the subspace is small enough for its Hessian to be cheap.
    corrects_subspace: bool,
    steps: usize,
}

impl Kronecker {
    pub(super) fn new(problem: &Problem<'_>, penalty: &Penalty, at: &Iterate) -> Result<Self> {
        let (width, outputs) = (problem.width(), problem.outputs);
        let columns: Vec<usize> = (0..width).collect();
        let mut gram = problem.pooled_gram(at, &columns)?;
        columns.iter().for_each(|&j| gram[(j, j)] += penalty.on(j * outputs).1);
        let (shares, mean_curvature) = problem.output_shares(at)?;
        let size = outputs * outputs;
        let corrects_subspace = width > outputs
            && problem.shape.n_rows / SAMPLING_STEP >= MIN_ROWS_PER_COEFFICIENT * size
            && problem.shape.hessian_cost(size) / SAMPLING_STEP as f64 <= problem.shape.pass_cost();
        let whitener = factor(gram)?.inverse_upper();
        Ok(Self { whitener, mean_curvature, shares, subspace: None, corrects_subspace, steps: 0 })
    }

    /// Recomputes the subspace and its Hessian at steps 0, 1, 2, 4, 8 and so on.
    pub(super) fn update_subspace(
        &mut self,
        problem: &Problem<'_>,
        penalty: &Penalty,
        at: &Iterate,
    ) -> Result<()> {
        let is_due = self.steps == 0 || self.steps.is_power_of_two();
        self.steps += 1;
        let has_slopes = || at.coefficients[..penalty.n_slopes].iter().any(|&slope| slope != 0.0);
        if !(self.corrects_subspace && is_due && has_slopes()) {
            return Ok(());
        }
        let (whitened, outputs) = (self.subspace_of(&at.coefficients), problem.outputs);
        if whitened.is_empty() {
            return Ok(());
        }
        let (shares, mean) = problem.output_shares(at)?;
        // A step's parts sum to zero over the classes, which then curve more than each does alone.
        let scale = (mean / self.mean_curvature).max(1e-12) * outputs as f64 / (outputs - 1) as f64;
        self.shares = shares.iter().map(|share| share * scale).collect();

        let basis = product(self.whitener.view(), whitened.t());
        let mut hessian = problem.sampled_hessian(at, &basis, SAMPLING_STEP)?;
        let slopes = basis.slice(s![..-1, ..]);
        for ((a, b), overlap) in product(slopes.t(), slopes).indexed_iter() {
            for (k, share) in self.shares.iter().enumerate() {
                let floor = if a == b { DAMPING * share } else { 0.0 };
                hessian[(a * outputs + k, b * outputs + k)] += penalty.l2 * overlap + floor;
            }
        }
        self.subspace = Some((whitened, factor(hessian)?));
        Ok(())
    }

    /// Orthonormal whitened rows that span the intercept and the differences between the classes.
    fn subspace_of(&self, coefficients: &[f64]) -> Array2<f64> {
        let (width, outputs) = (self.whitener.nrows(), self.shares.len());
        let intercept = (0..width).map(|j| f64::from(j + 1 == width)).collect();
        let difference = |k| coefficients.chunks(outputs).map(|of| of[k] - of[0]).collect();
        let mut rows: Vec<f64> = Vec::new();
        for mut row in std::iter::once::<Vec<f64>>(intercept).chain((1..outputs).map(difference)) {
            for j in (0..width).rev() {
                let known = self.whitener.slice(s![j, j + 1..]).dot(&aview1(&row[j + 1..]));
                row[j] = (row[j] - known) / self.whitener[(j, j)];
            }
            let whole = dot(&row, &row).sqrt();
            for other in rows.chunks(width) {
                let overlap = dot(&row, other);
                add_scaled(&mut row, -overlap, other);
            }
            let rest = dot(&row, &row).sqrt();
            if rest > 1e-4 * whole {
                rows.extend(row.iter().map(|part| part / rest));
            }
        }
        Array2::from_shape_vec((rows.len() / width, width), rows).expect("whole rows")
    }

    /// Multiplies by the inverse.
    pub(super) fn solve(&self, v: &mut [f64]) {
        let shape = (self.whitener.nrows(), self.shares.len());
        let by_column = ArrayView2::from_shape(shape, &*v).expect("sized so");
        let mut whitened = product(self.whitener.t(), by_column);
        let shares = aview1(&self.shares);
        // Within the subspace, the exact solution replaces the pooled one.
        let correction = self.subspace.as_ref().map(|(rows, hessian)| {
            let mut within = product(rows.view(), whitened.view());
            let pooled = &within / &shares;
            hessian.solve(within.as_slice_mut().expect("row-major"));
            (rows, within - pooled)
        });
        whitened /= &shares;
        if let Some((rows, correction)) = correction {
            whitened += &product(rows.t(), correction.view());
        }
        let solved = product(self.whitener.view(), whitened.view());
        v.iter_mut().zip(&solved).for_each(|(v, &solved)| *v = solved);
    }
}
