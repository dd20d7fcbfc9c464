//! Linear models along a grid of penalties.

use fitwright_core::{Predict, Result, ensure};
pub(crate) use fitwright_numeric::penalty_path::Grid;
use fitwright_numeric::penalty_path::{CvModel, PathModel, PenaltyPath};

use crate::LinearModel;
use crate::solution::Solution;

/// A [`LinearModel`] for each penalty of a grid, from the largest to the smallest.
pub type LinearPath = PenaltyPath<LinearModel>;

/// A fitted [`RidgeCv`](crate::RidgeCv), [`LassoCv`](crate::LassoCv) or
/// [`ElasticNetCv`](crate::ElasticNetCv). Its metric is the weighted mean squared error.
pub type LinearCvModel = CvModel<LinearModel>;

/// The outcome at each penalty of a grid. One may fail while the others stand.
pub(crate) type Fits = Vec<Result<Solution>>;

impl PathModel for LinearModel {
    type Fit = Solution;
    const CV_KIND: &'static str = "linear_cv";

    fn with_fit(&self, alpha: f64, l1_ratio: Option<f64>, fit: &Solution) -> Self {
        self.with_solution(fit, Some(alpha), l1_ratio)
    }

    fn slopes_of(fit: &Solution) -> impl Iterator<Item = (usize, f64)> {
        fit.nonzeros()
    }

    fn intercepts_of(fit: &Solution) -> &[f64] {
        std::slice::from_ref(&fit.intercept)
    }

    fn validate_fit(&self, fit: &Solution) -> Result<()> {
        let n_columns = self.schema().n_columns();
        let fits = fit.columns.iter().all(|&column| column < n_columns);
        ensure!(fits, Format, "the path does not match its model");
        Ok(())
    }
}
