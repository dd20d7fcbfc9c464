//! Least squares with or without a ridge, by the cheapest method that keeps the digits.
//!
//! | Data | Method |
//! |---|---|
//! | Tall | Cholesky of the cross-products, with pivoting if columns depend on each other |
//! | Wide | Cholesky of the rows' products with each other |
//! | Too badly conditioned for those | Pivoted QR of the rows, a block at a time |
//! | Sparse, and too large both ways | Conjugate gradients |
//!
//! A primal solution is refined against the rows in double-double arithmetic, unless the data is
//! both large and well conditioned.

mod basis;
mod iterative;
mod kernel;
mod pivot;
mod refine;

use std::cell::OnceCell;

pub(crate) use basis::Basis;
use fitwright_core::{Context, Result};
pub(crate) use iterative::solve_together;
pub(crate) use kernel::Kernel;
use ndarray::Array2;
pub(crate) use pivot::{root_of_rows, stack_roots};
pub(crate) use refine::residual_squares;

use crate::problem::{Form, LARGEST_SPARSE_ORDER, Problem};
use crate::solution::Solution;

/// The largest condition number of a matrix of products that refinement still repairs quickly.
const MAX_REFINABLE_CONDITION: f64 = 1e10;
/// Up to this condition number, a Cholesky solve is right to about twelve digits as it is.
pub(crate) const TWELVE_DIGIT_CONDITION: f64 = 1e4;
/// Up to this condition number it is right to about eight, which is enough along a path.
pub(crate) const EIGHT_DIGIT_CONDITION: f64 = 1e8;
/// Up to this many entries, refinement takes under a millisecond.
const SMALL: usize = 1 << 17;

/// Solves one problem at any number of penalties, keeping what they share.
pub(crate) struct LeastSquares<'a> {
    problem: &'a Problem<'a>,
    pub(crate) cx: &'a Context<'a>,
    root: OnceCell<Result<Array2<f64>>>,
}

impl<'a> LeastSquares<'a> {
    pub(crate) fn new(problem: &'a Problem<'a>, cx: &'a Context<'a>) -> Self {
        Self { problem, cx, root: OnceCell::new() }
    }

    /// The minimiser of `Σ w·r² + alpha·Σ (scale·b)²`, as exact as the data allows. Among equals
    /// it is the one with the smallest `Σ (scale·b)²`.
    pub(crate) fn solve(&self, alpha: f64) -> Result<Solution> {
        let entries = self.problem.stats.n_rows.saturating_mul(self.problem.n_columns());
        self.solve_from(alpha, if entries <= SMALL { 0.0 } else { TWELVE_DIGIT_CONDITION }, None)
    }

    /// The same, refined only beyond the condition number `trusted`. An iterative method begins
    /// at `start`.
    pub(crate) fn solve_from(
        &self,
        alpha: f64,
        trusted: f64,
        start: Option<&Solution>,
    ) -> Result<Solution> {
        self.cx.check()?;
        let problem = self.problem;
        if alpha > 0.0 || problem.subset.is_none() {
            problem.check_range()?;
        }
        if let Form::Wide(columns) = &problem.form {
            let kernel = problem.kernel(self.cx)?;
            if let Some(solution) = kernel.and_then(|kernel| kernel.solve(problem, columns, alpha))
            {
                return solution.finite();
            }
            // A ridge adds a row for each column, which makes the factorisation square.
            let is_square = alpha > 0.0 || problem.stats.n_rows > LARGEST_SPARSE_ORDER;
            let too_large = is_square && problem.n_columns() > LARGEST_SPARSE_ORDER;
            if too_large && (alpha > 0.0 || columns.is_sparse()) {
                problem.check_range()?;
                return iterative::solve(problem, columns, alpha, start, self.cx)?.finite();
            }
        }
        self.solve_on(&self.basis(alpha, MAX_REFINABLE_CONDITION)?, alpha, trusted)
    }

    /// The solution on a basis that was made for this `alpha`.
    pub(crate) fn solve_on(&self, basis: &Basis, alpha: f64, trusted: f64) -> Result<Solution> {
        let mut solution = basis.solution(self.problem);
        if let Some(subset) = self.problem.subset.filter(|_| basis.condition() > trusted) {
            solution = refine::refine(self.problem, &subset, basis, alpha, solution);
        }
        let solution = basis.shortest(self.problem, solution);
        Solution { rank: (alpha == 0.0).then(|| basis.columns().len()), ..solution }.finite()
    }

    /// Whether the cross-products alone give about twelve digits of every slope.
    pub(crate) fn keeps_digits(&self, alpha: f64) -> Result<bool> {
        let basis = self.basis(alpha, TWELVE_DIGIT_CONDITION)?;
        Ok(basis.condition() <= TWELVE_DIGIT_CONDITION
            && basis.columns().len() == self.problem.varying().len())
    }

    /// Independent columns and their factor. It comes from the rows, where there are any, if the
    /// cross-products have a condition number beyond `limit`.
    pub(crate) fn basis(&self, alpha: f64, limit: f64) -> Result<Basis> {
        let problem = self.problem;
        if let Some(root) = &problem.root {
            return Ok(Basis::of_root(problem, root, alpha));
        }
        if let Form::Tall(products) = &problem.form
            && (problem.extreme.is_empty() || problem.subset.is_none())
            && let Some(basis) = Basis::of_products(problem, products, alpha, limit)
        {
            return Ok(basis);
        }
        let root = self.root.get_or_init(|| pivot::root(problem)).as_ref().map_err(Clone::clone)?;
        self.cx.check()?;
        Ok(Basis::of_root(problem, root, alpha))
    }
}
