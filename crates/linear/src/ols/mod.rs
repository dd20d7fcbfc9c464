//! Ordinary least squares.

mod summary;

use fitwright_core::partitioned::Partitioned;
use fitwright_core::{Context, Dataset, Fit, Needs, Regression, Result, Spec};
pub use summary::OlsSummary;

use crate::least_squares::LeastSquares;
use crate::problem::{Problem, check_products_fit, less_offsets, subset_of};
use crate::settings::{Centring, default_is_new};
use crate::{LinearModel, LinearMoments, StandardErrors};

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
    centring: Centring,
}

default_is_new!(Ols);

fitwright_core::settings! {
    impl Ols as "ols", "Least squares" {
        /// Whether to fit an intercept. The default is `true`.
        fit_intercept: bool => centring.fit_intercept;
    }
}

impl Ols {
    /// Least squares with an intercept.
    pub fn new() -> Self {
        Self { centring: Centring::DEFAULT }
    }

    /// Fits the rows that these moments sum up.
    pub fn fit_moments(&self, moments: &LinearMoments) -> Result<LinearModel> {
        solve(&Problem::of_batches(moments, self.centring), &Context::new())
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
        check_products_fit(data.n_columns())?;
        OlsSummary::new(self.fit(data)?, data, errors)
    }
}

fn solve(problem: &Problem<'_>, cx: &Context<'_>) -> Result<LinearModel> {
    let solution = LeastSquares::new(problem, cx).solve(0.0)?;
    let mut model = problem.model(&solution, None, None);
    model.least_squares_intercept = Some(problem.centring.fit_intercept);
    Ok(model)
}

impl Fit<Regression> for Ols {
    type Model = LinearModel;

    fn fit_with(&self, data: &Dataset<'_, Regression>, cx: &Context<'_>) -> Result<LinearModel> {
        solve(&Problem::new(subset_of(&less_offsets(data)?), self.centring, cx)?, cx)
    }

    fn check_partitioned(&self) -> Result<()> {
        Ok(())
    }

    fn fit_partitioned(
        &self,
        data: &Partitioned<'_, Regression>,
        cx: &Context<'_>,
    ) -> Result<LinearModel> {
        solve(&Problem::for_least_squares(data, self.centring, 0.0, cx)?, cx)
    }

    fn needs(&self) -> Needs {
        // Without an intercept, the first category's levels stand in for one.
        Needs { full_rank: self.centring.fit_intercept, ..Needs::UNPENALIZED }
    }

    fn spec(&self) -> Result<Spec> {
        Spec::of(self)
    }
}
