//! Linear quantile regression.

mod interior_point;

use fitwright_core::{Context, Dataset, Fit, Needs, Regression, Result, Spec, ensure};

use crate::LinearModel;
use crate::least_squares::{EIGHT_DIGIT_CONDITION, LeastSquares};
use crate::problem::{Problem, checked_moments, less_offsets, subset_of};
use crate::settings::{Centring, default_is_new};

/// A linear model of one quantile of the target. It minimises the pinball loss
/// `Σ w·max(q·r, (q − 1)·r)` over weights `w` and residuals `r`, with no penalty.
///
/// Where several fits are equally good, it is one in the middle of them. A column that depends on
/// the others gets a slope of zero.
///
/// ```
/// # use fitwright_linear::prelude::*;
/// // The median line ignores how far out the last target is.
/// let data = Dataset::new([[0.0], [1.0], [2.0], [3.0], [2.0]], [1.0, 3.0, 5.0, 7.0, 1000.0])?;
/// let model = QuantileRegressor::new().quantile(0.5).fit(&data)?;
/// assert!((model.coefficients()[0] - 2.0).abs() < 1e-9);
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct QuantileRegressor {
    quantile: f64,
    centring: Centring,
}

default_is_new!(QuantileRegressor);

fitwright_core::settings! {
    impl QuantileRegressor as "quantile", "A linear model of a quantile" {
        /// The share of the targets that should lie below the prediction. The default is 0.5.
        quantile: f64 => quantile;
        /// Whether to fit an intercept. The default is `true`.
        fit_intercept: bool => centring.fit_intercept;
    }
}

impl QuantileRegressor {
    /// The median, with an intercept.
    pub fn new() -> Self {
        Self { quantile: 0.5, centring: Centring::DEFAULT }
    }
}

impl Fit<Regression> for QuantileRegressor {
    type Model = LinearModel;

    fn fit_with(&self, data: &Dataset<'_, Regression>, cx: &Context<'_>) -> Result<LinearModel> {
        let quantile = self.quantile;
        ensure!(
            quantile > 0.0 && quantile < 1.0,
            Setting("quantile"),
            "quantile must lie between 0 and 1, but is {quantile}"
        );
        let data = less_offsets(data)?;
        let subset = subset_of(&data);
        let problem = Problem::tall(
            data.schema(),
            Some(subset),
            checked_moments(&subset, cx)?,
            self.centring,
        );
        problem.check_range()?;
        let mut columns =
            LeastSquares::new(&problem, cx).basis(0.0, EIGHT_DIGIT_CONDITION)?.columns().to_vec();
        columns.sort_unstable();
        let solution = interior_point::solve(&problem, &subset, &columns, quantile, cx)?;
        Ok(problem.model(&solution.finite()?, None, None))
    }

    fn needs(&self) -> Needs {
        // Without an intercept, the first category's levels stand in for one.
        Needs { full_rank: self.centring.fit_intercept, ..Needs::UNPENALIZED }
    }

    fn own_metric(&self) -> Option<Spec> {
        Some(Spec::new("pinball-loss").with("quantile", self.quantile))
    }

    fn spec(&self) -> Result<Spec> {
        Spec::of(self)
    }
}
