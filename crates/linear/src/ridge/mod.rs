//! Ridge regression.

mod leave_one_out;
mod path;

use fitwright_core::partitioned::Partitioned;
use fitwright_core::{Context, Dataset, Each, Fit, Needs, Regression, Result, Spec, group_alike};
pub(crate) use path::{fit_path, grid_span};

use crate::cv::{PathSolver, Tuning, cross_validated};
use crate::least_squares::LeastSquares;
use crate::problem::{Problem, less_offsets, subset_of};
use crate::settings::{Centring, check_alpha, default_is_new};
use crate::solution::Fits;
use crate::solution::Solution;
use crate::{Alphas, CvPoint, LinearModel, LinearMoments, LinearPath};
use fitwright_numeric::penalty_path::Grid;

/// Ridge regression, which minimises `Σ w·r² + alpha·‖b‖²` over weights `w`, residuals `r` and
/// slopes `b`.
///
/// ```
/// # use fitwright_core::prelude::*;
/// # use fitwright_linear::prelude::*;
/// let data = Dataset::new([[-1.0], [1.0]], [0.0, 4.0])?;
/// assert_eq!(Ridge::new().alpha(2.0).fit(&data)?.coefficients(), [1.0]);
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct Ridge {
    alpha: f64,
    pub(crate) centring: Centring,
}

default_is_new!(Ridge);

fitwright_core::settings! {
    impl Ridge as "ridge", "Least squares with an L2 penalty", with [centring_settings],
        search [alpha: fitwright_core::spec::penalty_grid(-3, 5)] {
        /// The strength of the penalty. At 0 the fit is least squares.
        alpha: f64 => alpha;
    }
}

impl Ridge {
    /// Ridge with `alpha` 1.
    pub fn new() -> Self {
        Self { alpha: 1.0, centring: Centring::DEFAULT }
    }

    /// Fits the rows that these moments sum up.
    pub fn fit_moments(&self, moments: &LinearMoments) -> Result<LinearModel> {
        let problem = Problem::of_batches(moments, self.centring);
        self.solve(&problem, &LeastSquares::new(&problem, &Context::new()))
    }

    /// Fits each of these penalties in place of [`alpha`](Self::alpha), from one decomposition.
    pub fn path(
        &self,
        data: &Dataset<'_, Regression>,
        alphas: impl Into<Alphas>,
    ) -> Result<LinearPath> {
        let alphas = alphas.into();
        alphas.check()?;
        let (data, cx) = (less_offsets(data)?, Context::new());
        let problem = Problem::new(subset_of(&data), self.centring, &cx)?;
        let grid = grid(&problem, &alphas)?;
        LinearPath::new(problem.template(), &grid, fit_path(&problem, &grid.alphas, &cx)?)
    }

    fn solve(&self, problem: &Problem<'_>, solver: &LeastSquares<'_>) -> Result<LinearModel> {
        check_alpha(self.alpha)?;
        Ok(problem.model(&solver.solve(self.alpha)?, Some(self.alpha), None))
    }
}

fn grid(problem: &Problem<'_>, alphas: &Alphas) -> Result<Grid> {
    problem.check_range()?;
    Ok(Grid { l1_ratio: None, alphas: alphas.resolve(|| Ok(grid_span(problem)))? })
}

impl Fit<Regression> for Ridge {
    type Model = LinearModel;

    fn fit_with(&self, data: &Dataset<'_, Regression>, cx: &Context<'_>) -> Result<LinearModel> {
        check_alpha(self.alpha)?;
        let data = less_offsets(data)?;
        let problem = Problem::new(subset_of(&data), self.centring, cx)?;
        self.solve(&problem, &LeastSquares::new(&problem, cx))
    }

    /// Forms the cross-products once for all penalties.
    fn fit_many(
        all: &[&Self],
        data: &Dataset<'_, Regression>,
        cx: &Context<'_>,
        each: &Each<'_, LinearModel>,
    ) {
        let data = less_offsets(data);
        for group in group_alike(all, |a, b| a.centring == b.centring) {
            let rows = data.as_ref().map(subset_of).map_err(Clone::clone);
            match rows.and_then(|rows| Problem::new(rows, all[group[0]].centring, cx)) {
                Ok(problem) => {
                    let solver = LeastSquares::new(&problem, cx);
                    group.iter().for_each(|&i| each(i, all[i].solve(&problem, &solver)));
                }
                Err(error) => group.iter().for_each(|&i| each(i, Err(error.clone()))),
            }
        }
    }

    fn check_partitioned(&self) -> Result<()> {
        Ok(())
    }

    fn fit_partitioned(
        &self,
        data: &Partitioned<'_, Regression>,
        cx: &Context<'_>,
    ) -> Result<LinearModel> {
        check_alpha(self.alpha)?;
        let problem = Problem::for_least_squares(data, self.centring, self.alpha, cx)?;
        self.solve(&problem, &LeastSquares::new(&problem, cx))
    }

    fn needs(&self) -> Needs {
        self.centring.needs()
    }

    fn spec(&self) -> Result<Spec> {
        Spec::of(self)
    }
}

/// [`Ridge`] with `alpha` chosen by cross-validation.
///
/// With `.folds(LeaveOneOut)` every row is left out exactly, for the price of about three fits.
/// That shortcut does not apply with [`standardize`](Self::standardize), where each row left out
/// changes the penalty and so needs a fit of its own.
///
/// ```
/// # use fitwright_core::prelude::*;
/// # use fitwright_linear::prelude::*;
/// let search = RidgeCv::new().alphas([0.001, 0.01, 10.0]).folds(LeaveOneOut);
/// assert!(search.fit(&fitwright_datasets::diabetes())?.alpha() < 10.0);
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct RidgeCv {
    pub(crate) centring: Centring,
    pub(crate) tuning: Tuning,
}

cross_validated!(RidgeCv);

fitwright_core::settings! {
    impl RidgeCv as "ridge-cv", "Ridge, with the penalty chosen by cross-validation",
        with [tuning_settings, centring_settings] {}
}

impl RidgeCv {
    /// The [automatic grid](Alphas) on the default folds.
    pub fn new() -> Self {
        Self { centring: Centring::DEFAULT, tuning: Tuning::new() }
    }
}

impl PathSolver for RidgeCv {
    fn grids(&self, problem: &Problem<'_>, _: &Context<'_>) -> Result<Vec<Grid>> {
        Ok(vec![grid(problem, &self.tuning.alphas)?])
    }

    fn fit_path(&self, problem: &Problem<'_>, grid: &Grid, cx: &Context<'_>) -> Result<Fits> {
        fit_path(problem, &grid.alphas, cx)
    }

    fn leave_one_out(
        &self,
        problem: &Problem<'_>,
        grid: &Grid,
        cx: &Context<'_>,
    ) -> Result<Option<(Vec<CvPoint>, Fits)>> {
        leave_one_out::curve(problem, &grid.alphas, cx)
    }

    fn refine(
        &self,
        problem: &Problem<'_>,
        alpha: f64,
        _: Solution,
        cx: &Context<'_>,
    ) -> Result<Solution> {
        LeastSquares::new(problem, cx).solve(alpha)
    }
}
