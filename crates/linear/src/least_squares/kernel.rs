//! Wide least squares, through the rows' products with each other.

use fitwright_core::{Context, Result};
use fitwright_numeric::{Cholesky, add_scaled, dot};
use ndarray::{Array1, Array2, aview1};

use super::MAX_REFINABLE_CONDITION;
use crate::problem::{Columns, Problem};
use crate::solution::Solution;

/// `K = X Xᵀ` for the centred and scaled columns. The slopes are `Xᵀ (K + alpha·I)⁻¹ y`.
pub(crate) struct Kernel {
    /// Centring leaves `K` singular along `constant`. Here that direction has a middling
    /// eigenvalue instead, which changes nothing for a centred `y`.
    pub(crate) matrix: Array2<f64>,
    /// The unit vector of the intercept, or zeros if there is none.
    pub(crate) constant: Array1<f64>,
}

impl Kernel {
    pub(crate) fn new(
        problem: &Problem<'_>,
        columns: &Columns<'_>,
        cx: &Context<'_>,
    ) -> Result<Self> {
        let weights: Vec<f64> = problem.scales.iter().map(|scale| scale.powi(-2)).collect();
        let mut matrix = columns.stored_kernel(&weights, cx)?;
        let length = if problem.centring.fit_intercept {
            problem.stats.weight.sqrt()
        } else {
            f64::INFINITY
        };
        let constant = &aview1(&columns.roots) / length;
        let (u, along) = (&constant, matrix.dot(&constant));
        let corner = along.dot(u) + matrix.diag().mean().unwrap_or(0.0);
        for ((i, j), entry) in matrix.indexed_iter_mut() {
            *entry += corner * (u[i] * u[j]) - (u[i] * along[j] + along[i] * u[j]);
        }
        Ok(Self { matrix, constant })
    }

    /// The slopes that these multiples of the rows add up to.
    fn slopes(
        &self,
        problem: &Problem<'_>,
        columns: &Columns<'_>,
        multiples: &mut [f64],
    ) -> Vec<f64> {
        let constant = self.constant.as_slice().expect("contiguous");
        add_scaled(multiples, -dot(multiples, constant), constant);
        let mut slopes = columns.times(multiples);
        slopes.iter_mut().zip(&problem.scales).for_each(|(b, scale)| *b /= scale * scale);
        slopes
    }

    /// The solution, unless the rows are too nearly dependent.
    pub(super) fn solve(
        &self,
        problem: &Problem<'_>,
        columns: &Columns<'_>,
        alpha: f64,
    ) -> Option<Solution> {
        let mut ridged = self.matrix.clone();
        ridged.diag_mut().mapv_inplace(|entry| entry + alpha);
        let trace = ridged.diag().sum();
        let factor = Cholesky::new(ridged)?;
        let condition = trace / factor.smallest_eigenvalue();
        if condition > MAX_REFINABLE_CONDITION || !problem.extreme.is_empty() {
            return None;
        }
        let n_rows = columns.n_rows();
        let (mut multiples, mut slopes) = (vec![0.0; n_rows], vec![0.0; problem.n_columns()]);
        let mut step = columns.y.clone();
        let refinements = if condition > 1e5 { 2 } else { 0 };
        for round in 0..=refinements {
            if round > 0 {
                step = columns.residuals(slopes.iter().copied().enumerate());
                add_scaled(&mut step, -alpha, &multiples);
            }
            factor.solve(&mut step);
            add_scaled(&mut slopes, 1.0, &self.slopes(problem, columns, &mut step));
            add_scaled(&mut multiples, 1.0, &step);
        }
        let rank = (alpha == 0.0).then(|| n_rows - usize::from(problem.centring.fit_intercept));
        Some(Solution { rank, ..problem.solution(slopes.into_iter().enumerate()) })
    }
}
