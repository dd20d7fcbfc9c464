//! The sampling covariance of a weighted least-squares fit.
//!
//! It is held for coordinates in which the training columns, with the constant last, are
//! orthonormal. There it is well conditioned, whatever the data.

use std::ops::Range;

use fitwright_core::{Features, Result, bail};
use fitwright_numeric::{Cholesky, Subset, add_scaled, gram, product, reduce_ranges};
use ndarray::{Array1, Array2, ArrayView2, Axis, aview1, s};

use crate::least_squares::Basis;
use crate::problem::Problem;
use crate::solution::Solution;

/// The rows or clusters that are held densely at a time.
const BLOCK: usize = 1024;

/// Weighted least squares at its optimum: what a sandwich estimate is computed from.
#[derive(Clone, Copy)]
pub(super) struct Residuals<'a> {
    pub(super) problem: &'a Problem<'a>,
    pub(super) subset: &'a Subset<'a>,
    pub(super) fit: &'a Solution,
}

impl Residuals<'_> {
    /// The present rows at these positions, their centred columns, and their residuals.
    fn block(
        &self,
        subset: &Subset<'_>,
        positions: Range<usize>,
    ) -> (Vec<usize>, Array2<f64>, Array1<f64>) {
        let (p, (rows, block)) =
            (self.problem.n_columns(), self.problem.centred_rows(subset, positions));
        let residuals =
            &block.column(p) - &block.slice(s![.., ..p]).dot(&aview1(&self.fit.dense(p)));
        (rows, block.slice_move(s![.., ..p]), residuals)
    }
}

#[derive(Debug, Clone)]
pub(crate) struct Covariance {
    centre: Array1<f64>,
    /// Takes centred columns to the orthonormal coordinates. Its last column is zero.
    whitener: Array2<f64>,
    /// The coordinate of the constant, which is zero if there is no intercept.
    constant: f64,
    matrix: Array2<f64>,
}

impl Covariance {
    pub(super) fn classical(problem: &Problem<'_>, basis: &Basis, dispersion: f64) -> Self {
        let (p, rank) = (problem.n_columns(), basis.columns().len());
        let mut whitener = Array2::zeros((p, rank + 1));
        whitener.slice_mut(s![.., ..rank]).assign(&basis.whitener(p));
        Self {
            centre: (0..p).map(|j| problem.centre(j)).collect(),
            whitener,
            constant: f64::from(problem.centring.fit_intercept) / problem.stats.weight.sqrt(),
            matrix: Array2::eye(rank + 1) * dispersion,
        }
    }

    /// The sandwich estimate for independent rows, of which each stands for so many `copies`. Each
    /// squared residual is multiplied by `inflation`, and divided by this `power` of one less its
    /// leverage.
    pub(super) fn robust(
        self,
        of: Residuals<'_>,
        copies: &[f64],
        (inflation, power): (f64, i32),
    ) -> Result<Self> {
        let piece = |positions: Range<usize>| {
            let (rows, x, residuals) = of.block(of.subset, positions);
            let coordinates = self.coordinates(x.view());
            let mut weights = Vec::with_capacity(rows.len());
            for ((z, residual), &row) in coordinates.outer_iter().zip(residuals).zip(&rows) {
                let information = of.subset.weight(row) / copies[row];
                let rest = 1.0 - information * z.dot(&z);
                if power > 0 && rest < 1e-10 {
                    bail!(
                        Undefined,
                        "row {row} has a leverage of 1, so use Hc0 or Hc1 standard errors"
                    );
                }
                weights.push(
                    copies[row] * inflation * (information * residual).powi(2) / rest.powi(power),
                );
            }
            Ok(gram(&Features::from(coordinates), Some(&weights)))
        };
        let add = |a: Result<Array2<f64>>, b: Result<Array2<f64>>| Ok(a? + b?);
        let matrix =
            reduce_ranges(0..of.subset.n_rows(), self.centre.len().max(BLOCK), &piece, &add)?;
        Ok(Self { matrix, ..self })
    }

    /// The sandwich estimate for independent `clusters` of rows, multiplied by `inflation`.
    pub(super) fn clustered(
        self,
        of: Residuals<'_>,
        clusters: &[&[usize]],
        inflation: f64,
    ) -> Self {
        let p = self.centre.len();
        let piece = |numbers: Range<usize>| {
            // Each cluster's gradient by the slopes, and by the intercept.
            let (mut sums, mut totals) =
                (Array2::zeros((numbers.len(), p)), vec![0.0; numbers.len()]);
            let clusters = &clusters[numbers];
            let rows = clusters.concat();
            let mut owners = clusters
                .iter()
                .enumerate()
                .flat_map(|(k, rows)| std::iter::repeat_n(k, rows.len()));
            for rows in rows.chunks(BLOCK) {
                let (_, x, residuals) =
                    of.block(&Subset { rows: Some(rows), ..*of.subset }, 0..rows.len());
                for (((x, residual), &row), k) in
                    x.outer_iter().zip(residuals).zip(rows).zip(&mut owners)
                {
                    let factor = of.subset.weight(row) * residual;
                    add_scaled(
                        sums.row_mut(k).into_slice().expect("row-major"),
                        factor,
                        x.to_slice().expect("row-major"),
                    );
                    totals[k] += factor;
                }
            }
            let mut coordinates = self.coordinates(sums.view());
            coordinates
                .slice_mut(s![.., -1])
                .zip_mut_with(&aview1(&totals), |z, total| *z *= total);
            gram(&Features::from(coordinates), None)
        };
        let leaf = (clusters.len() / 16).clamp(1, p.max(BLOCK));
        let matrix = reduce_ranges(0..clusters.len(), leaf, &piece, &|a: Array2<f64>, b| a + b);
        Self { matrix: matrix * inflation, ..self }
    }

    /// A sandwich estimate with the observed information for its bread, which is the expected
    /// information with each row's part multiplied by its entry in `shares`.
    pub(super) fn with_observed_bread(self, of: Residuals<'_>, shares: &[f64]) -> Result<Self> {
        let piece = |positions: Range<usize>| {
            let (rows, x, _) = of.block(of.subset, positions);
            let coordinates = self.coordinates(x.view());
            let factors: Array1<f64> =
                rows.iter().map(|&row| of.subset.weight(row) * shares[row]).collect();
            product((&coordinates * &factors.insert_axis(Axis(1))).t(), coordinates.view())
        };
        let mut information =
            reduce_ranges(0..of.subset.n_rows(), BLOCK, &piece, &|a: Array2<f64>, b| a + b);
        if self.constant == 0.0 {
            information.slice_mut(s![-1, -1]).fill(1.0);
        }
        let Some(bread) = Cholesky::new(information).map(|factor| factor.inverse()) else {
            bail!(
                Undefined,
                "the likelihood is not concave at this fit, so use classical standard errors"
            )
        };
        Ok(Self {
            matrix: product(product(bread.view(), self.matrix.view()).view(), bread.view()),
            ..self
        })
    }

    fn coordinates(&self, centred: ArrayView2<'_, f64>) -> Array2<f64> {
        let mut coordinates = product(centred, self.whitener.view());
        coordinates.slice_mut(s![.., -1]).fill(self.constant);
        coordinates
    }

    fn variances(&self, coordinates: &Array2<f64>) -> Array1<f64> {
        let squares = product(coordinates.view(), self.matrix.view()) * coordinates;
        squares.sum_axis(Axis(1)).mapv(|variance| variance.max(0.0))
    }

    pub(super) fn slope_variances(&self) -> Array1<f64> {
        self.variances(&self.whitener)
    }

    /// The variance of the fitted value at each of these rows.
    pub(crate) fn fitted_variances(&self, rows: ArrayView2<'_, f64>) -> Array1<f64> {
        self.variances(&self.coordinates((&rows - &self.centre).view()))
    }

    /// Wald's statistic for all slopes being zero.
    pub(super) fn wald_of_all(&self, basis: &Basis) -> f64 {
        wald(&basis.whitened_slopes(), self.matrix.slice(s![..-1, ..-1]).to_owned())
    }

    /// Wald's statistic for the slopes of these columns being zero.
    pub(super) fn wald_of(&self, columns: &[usize], slopes: &[f64]) -> f64 {
        let rows = self.whitener.select(Axis(0), columns);
        let covariance = product(product(rows.view(), self.matrix.view()).view(), rows.t());
        wald(&columns.iter().map(|&column| slopes[column]).collect(), covariance)
    }
}

/// `bᵀ V⁻¹ b`, or NaN if `V` is singular, as it is with fewer clusters than estimates.
fn wald(estimates: &Array1<f64>, covariance: Array2<f64>) -> f64 {
    if covariance.iter().all(|&entry| entry == 0.0) {
        return estimates.dot(estimates) / 0.0;
    }
    let errors = covariance.diag().mapv(f64::sqrt);
    let correlations = covariance / &errors / errors.view().insert_axis(Axis(1));
    let Some(factor) = Cholesky::new(correlations).filter(|f| f.smallest_eigenvalue() > 1e-13)
    else {
        return f64::NAN;
    };
    let scaled = estimates / &errors;
    let mut solved = scaled.to_vec();
    factor.solve(&mut solved);
    scaled.dot(&aview1(&solved))
}
