//! Ordinary least squares.

mod covariance;
mod summary;

pub use covariance::StandardErrors;
use fitwright_core::{Context, Dataset, Fit, Needs, Regression, Result, Spec};
pub use summary::OlsSummary;

use crate::least_squares::LeastSquares;
use crate::problem::{Problem, subset_of};
use crate::settings::{Frame, default_is_new};
use crate::{LinearModel, LinearMoments};

/// Ordinary least squares, which minimises `Σ w·r²` over weights `w` and residuals `r`.
///
/// The units of a column never decide the [rank](LinearModel::rank). If columns depend on each
/// other, or outnumber the rows, the result is the best fit with the smallest `‖b‖` over the
/// slopes `b`. A constant column gets a slope of zero.
///
/// ```
/// # use fitwright_core::prelude::*;
/// # use fitwright_linear::prelude::*;
/// let trees = fitwright_datasets::cherry_trees();
/// let summary = Ols::new().summary(&trees, StandardErrors::Classical)?;
/// assert!(summary.r_squared() > 0.94);
/// println!("{summary}");
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Ols {
    frame: Frame,
}

default_is_new!(Ols);

fitwright_core::settings! {
    impl Ols as "ols", "Least squares" {
        /// Whether to fit an intercept. The default is `true`.
        fit_intercept: bool => frame.fit_intercept;
    }
}

impl Ols {
    /// Least squares with an intercept.
    pub fn new() -> Self {
        Self { frame: Frame::DEFAULT }
    }

    /// Fits the rows that these moments sum up.
    pub fn fit_moments(&self, moments: &LinearMoments) -> Result<LinearModel> {
        solve(&Problem::of_batches(moments, self.frame), &Context::new())
    }

    /// Fits the rows, and gives the model with its standard errors, tests and intervals.
    ///
    /// A weight of k counts as k copies of a row. If your weights are precisions instead, scale
    /// them to sum to the number of rows.
    ///
    /// # Errors
    /// As for `fit`, and if no degrees of freedom are left to estimate the noise.
    pub fn summary(
        &self,
        data: &Dataset<'_, Regression>,
        errors: StandardErrors,
    ) -> Result<OlsSummary> {
        OlsSummary::new(subset_of(data), self.frame, errors)
    }
}

fn solve(problem: &Problem<'_>, cx: &Context<'_>) -> Result<LinearModel> {
    let solution = LeastSquares::new(problem, cx).solve(0.0)?;
    Ok(LinearModel::fitted(problem.schema, &solution, None, None))
}

impl Fit<Regression> for Ols {
    type Model = LinearModel;

    fn fit_with(&self, data: &Dataset<'_, Regression>, cx: &Context<'_>) -> Result<LinearModel> {
        solve(&Problem::new(subset_of(data), self.frame)?, cx)
    }

    fn needs(&self) -> Needs {
        // Without an intercept, the first category's levels stand in for one.
        Needs { full_rank: self.frame.fit_intercept, ..Needs::UNPENALIZED }
    }

    fn spec(&self) -> Result<Spec> {
        Spec::of(self)
    }
}
