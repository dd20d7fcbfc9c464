//! Linear models along a grid of penalties.

use fitwright_core::{Predict, Result, ensure};

use super::{LinearModel, Solution};
use crate::penalty_path::{CvModel, PathModel, PenaltyPath};

/// A [`LinearModel`] for each penalty of a grid, from the largest to the smallest.
pub type LinearPath = PenaltyPath<LinearModel>;

/// A fitted `RidgeCv`, `LassoCv` or
/// `ElasticNetCv`. Its metric is the weighted mean squared error.
pub type LinearCvModel = CvModel<LinearModel>;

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
