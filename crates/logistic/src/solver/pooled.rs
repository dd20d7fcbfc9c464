//! An approximate Hessian for several classes, at the cost of one Gram matrix.
//!
//! A row's curvature depends only on its scores. So along columns that are unrelated to the scores,
//! every class sees much the same Gram matrix. That fails in the few directions that the
//! coefficients themselves span, and there the exact Hessian of a sample of rows takes its place.

use fitwright_core::Result;
use fitwright_numeric::{Cholesky, add_product, add_scaled, dot, product};
use ndarray::{Array2, ArrayView2, aview1, s};

use crate::problem::{Penalty, Point, Problem, factor};

/// One block of rows in so many is sampled. No curvature is overstated by more than this factor.
const SAMPLED: usize = 8;
/// The fewest sampled rows for each row of their Hessian.
const ROWS_EACH: usize = 10;
/// The share of the pooled curvature that is added to the sample's, for what that has missed.
const FLOOR: f64 = 0.01;

pub(super) struct Pooled {
    /// The inverse of the Gram matrix's factor. It maps whitened columns to the design's.
    root: Array2<f64>,
    /// The outputs' mean curvature where the Gram matrix was taken.
    unit: f64,
    /// Each output's curvature in that unit.
    shares: Vec<f64>,
    /// Orthonormal rows of whitened columns, and the Hessian along them.
    span: Option<(Array2<f64>, Cholesky)>,
    /// Whether the span is small enough to be worth following.
    follows_span: bool,
    steps: usize,
}

impl Pooled {
    pub(super) fn new(problem: &Problem<'_>, penalty: &Penalty, at: &Point) -> Result<Self> {
        let (width, outputs) = (problem.design.width(), problem.outputs);
        let columns: Vec<usize> = (0..width).collect();
        let mut gram = problem.pooled_gram(at, &columns);
        columns.iter().for_each(|&j| gram[(j, j)] += penalty.on(j * outputs).1);
        let (shares, unit) = problem.output_shares(at);
        let size = outputs * outputs;
        let follows_span = width > outputs
            && problem.design.n_rows() / SAMPLED >= ROWS_EACH * size
            && problem.hessian_cost(size) / SAMPLED as f64 <= problem.pass_cost();
        let root = factor(gram)?.inverse_upper();
        Ok(Self { root, unit, shares, span: None, follows_span, steps: 0 })
    }

    /// Comes before each step. As the coefficients settle, their span is renewed ever more rarely.
    pub(super) fn follow(
        &mut self,
        problem: &Problem<'_>,
        penalty: &Penalty,
        at: &Point,
    ) -> Result<()> {
        let is_due = self.steps == 0 || self.steps.is_power_of_two();
        self.steps += 1;
        let has_slopes = || at.coefficients[..penalty.n_slopes].iter().any(|&slope| slope != 0.0);
        if !(self.follows_span && is_due && has_slopes()) {
            return Ok(());
        }
        let (whitened, outputs) = (self.span_of(&at.coefficients), problem.outputs);
        if whitened.is_empty() {
            return Ok(());
        }
        let (shares, mean) = problem.output_shares(at);
        // A step's parts sum to zero over the classes, which then curve more than each does alone.
        let scale = (mean / self.unit).max(1e-12) * outputs as f64 / (outputs - 1) as f64;
        self.shares = shares.iter().map(|share| share * scale).collect();

        let basis = product(self.root.view(), whitened.t());
        let mut hessian = problem.sampled_hessian(at, &basis, SAMPLED)?;
        let slopes = basis.slice(s![..-1, ..]);
        for ((a, b), overlap) in product(slopes.t(), slopes).indexed_iter() {
            for (k, share) in self.shares.iter().enumerate() {
                let floor = if a == b { FLOOR * share } else { 0.0 };
                hessian[(a * outputs + k, b * outputs + k)] += penalty.l2 * overlap + floor;
            }
        }
        self.span = Some((whitened, factor(hessian)?));
        Ok(())
    }

    /// Orthonormal whitened rows that span the intercept and the differences between the classes.
    fn span_of(&self, coefficients: &[f64]) -> Array2<f64> {
        let (width, outputs) = (self.root.nrows(), self.shares.len());
        let intercept = (0..width).map(|j| f64::from(j + 1 == width)).collect();
        let difference = |k| coefficients.chunks(outputs).map(|of| of[k] - of[0]).collect();
        let mut rows: Vec<f64> = Vec::new();
        for mut row in std::iter::once::<Vec<f64>>(intercept).chain((1..outputs).map(difference)) {
            for j in (0..width).rev() {
                let known = self.root.slice(s![j, j + 1..]).dot(&aview1(&row[j + 1..]));
                row[j] = (row[j] - known) / self.root[(j, j)];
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
        let shape = (self.root.nrows(), self.shares.len());
        let by_column = ArrayView2::from_shape(shape, &*v).expect("sized so");
        let mut whitened = product(self.root.t(), by_column);
        let shares = aview1(&self.shares);
        // Within the span, the exact solution replaces the pooled one.
        let correction = self.span.as_ref().map(|(rows, hessian)| {
            let mut within = product(rows.view(), whitened.view());
            let pooled = &within / &shares;
            hessian.solve(within.as_slice_mut().expect("row-major"));
            (rows, within - pooled)
        });
        whitened /= &shares;
        if let Some((rows, correction)) = correction {
            add_product(whitened.view_mut(), rows.t(), correction.view());
        }
        let solved = product(self.root.view(), whitened.view());
        v.iter_mut().zip(&solved).for_each(|(v, &solved)| *v = solved);
    }
}
