//! The sampling covariance of a least-squares fit.
//!
//! It is held for coordinates in which the training columns, with the constant last, are
//! orthonormal. There it is well conditioned, whatever the data.

use std::ops::Range;

use fitwright_core::{Features, Result, bail};
use fitwright_numeric::{Cholesky, Subset, gram, product, reduce_ranges};
use ndarray::{Array1, Array2, ArrayView2, Axis, aview1, s};

use crate::least_squares::Basis;
use crate::problem::Problem;
use crate::solution::Solution;

/// How standard errors are estimated. The robust kinds allow each row its own noise variance.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum StandardErrors {
    /// One noise variance for all rows.
    #[default]
    Classical,
    /// Robust, from the squared residuals (White's).
    Hc0,
    /// `Hc0` times the rows over the residual degrees of freedom.
    Hc1,
    /// Robust, with each squared residual divided by one less its row's leverage.
    Hc2,
    /// Robust, divided by the square of that. It is the safest on few rows.
    Hc3,
}

#[derive(Debug, Clone)]
pub(super) struct Covariance {
    centre: Array1<f64>,
    /// Takes centred columns to the orthonormal coordinates. Its last column is zero.
    whitener: Array2<f64>,
    /// The coordinate of the constant, which is zero if there is no intercept.
    constant: f64,
    matrix: Array2<f64>,
}

impl Covariance {
    pub(super) fn classical(problem: &Problem<'_>, basis: &Basis, noise_variance: f64) -> Self {
        let (p, rank) = (problem.n_columns(), basis.columns().len());
        let mut whitener = Array2::zeros((p, rank + 1));
        whitener.slice_mut(s![.., ..rank]).assign(&basis.whitener(p));
        Self {
            centre: (0..p).map(|j| problem.centre(j)).collect(),
            whitener,
            constant: f64::from(problem.frame.fit_intercept) / problem.spread.weight.sqrt(),
            matrix: Array2::eye(rank + 1) * noise_variance,
        }
    }

    /// The sandwich estimate, with each squared residual multiplied by `inflation` and divided by
    /// this `power` of one less its leverage.
    pub(super) fn robust(
        self,
        problem: &Problem<'_>,
        subset: &Subset<'_>,
        fit: &Solution,
        (inflation, power): (f64, i32),
    ) -> Result<Self> {
        let (p, slopes) = (problem.n_columns(), fit.dense(problem.n_columns()));
        let piece = |positions: Range<usize>| {
            let (rows, block) = problem.centred_rows(subset, positions);
            let x = block.slice(s![.., ..p]);
            let residuals = &block.column(p) - &x.dot(&aview1(&slopes));
            let coordinates = self.coordinates(x);
            let mut weights = Vec::with_capacity(rows.len());
            for ((z, residual), &row) in coordinates.outer_iter().zip(residuals).zip(&rows) {
                let room = 1.0 - z.dot(&z);
                if power > 0 && room < 1e-10 {
                    bail!(
                        Undefined,
                        "row {row} has a leverage of 1, so use Hc0 or Hc1 standard errors"
                    );
                }
                weights
                    .push(subset.weight(row) * inflation * residual * residual / room.powi(power));
            }
            Ok(gram(&Features::from(coordinates), Some(&weights)))
        };
        let add = |a: Result<Array2<f64>>, b: Result<Array2<f64>>| Ok(a? + b?);
        let matrix = reduce_ranges(0..subset.n_rows(), p.max(1024), &piece, &add)?;
        Ok(Self { matrix, ..self })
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
    pub(super) fn fitted_variances(&self, rows: ArrayView2<'_, f64>) -> Array1<f64> {
        self.variances(&self.coordinates((&rows - &self.centre).view()))
    }

    /// Wald's statistic for all slopes being zero, over their number.
    pub(super) fn f_statistic(&self, basis: &Basis) -> f64 {
        let slopes = basis.whitened_slopes();
        let Some(factor) = Cholesky::new(self.matrix.slice(s![..-1, ..-1]).to_owned()) else {
            let is_exact = self.matrix.iter().all(|&cell| cell == 0.0);
            return if is_exact { slopes.dot(&slopes) / 0.0 } else { f64::NAN };
        };
        let mut solved = slopes.to_vec();
        factor.solve(&mut solved);
        slopes.dot(&aview1(&solved)) / slopes.len() as f64
    }
}
