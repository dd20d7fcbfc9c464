//! The lasso and the elastic net.

mod descent;
mod gap;
mod path;
mod penalty;
mod screen;
mod working_set;

use fitwright_core::partitioned::Partitioned;
use fitwright_core::{
    Context, Dataset, Each, Fit, Needs, Regression, Result, Spec, ensure, group_alike, in_pool,
};
use path::Solver;

use crate::cv::{PathSolver, Tuning, cross_validated};
use crate::problem::{Problem, less_offsets, subset_of};
use crate::settings::{Centring, check_alpha, default_is_new};
use crate::solution::Fits;
use crate::{Alphas, LinearModel, LinearMoments, LinearPath};
use fitwright_numeric::penalty_path::Grid;

/// The lasso, which minimises `Σ w·r² / (2·Σ w) + alpha·‖b‖₁` over weights `w`, residuals `r` and
/// slopes `b`.
///
/// ```
/// # use fitwright_core::prelude::*;
/// # use fitwright_linear::prelude::*;
/// let model = Lasso::new().alpha(1.0).fit(&fitwright_datasets::diabetes())?;
/// assert_eq!(model.n_nonzero(), 3);
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct Lasso {
    alpha: f64,
    l1_ratio: f64,
    pub(crate) centring: Centring,
    solver: Solver,
}

/// The elastic net, which minimises
/// `Σ w·r² / (2·Σ w) + alpha·l1_ratio·‖b‖₁ + alpha·(1 − l1_ratio)·‖b‖² / 2` over weights `w`,
/// residuals `r` and slopes `b`.
#[derive(Debug, Clone, PartialEq)]
pub struct ElasticNet {
    alpha: f64,
    l1_ratio: f64,
    pub(crate) centring: Centring,
    solver: Solver,
}

/// [`Lasso`] with `alpha` chosen by cross-validation.
#[derive(Debug, Clone)]
pub struct LassoCv {
    l1_ratios: Vec<f64>,
    pub(crate) centring: Centring,
    solver: Solver,
    pub(crate) tuning: Tuning,
}

/// [`ElasticNet`] with `alpha`, and `l1_ratio` if several are given, chosen by cross-validation.
///
/// ```
/// # use fitwright_core::prelude::*;
/// # use fitwright_linear::prelude::*;
/// let search = ElasticNetCv::new().l1_ratios([0.1, 0.5, 1.0]).standardize(true);
/// let model = search.fit(&fitwright_datasets::diabetes())?;
/// let simpler = model.path().model_at(model.one_standard_error_alpha())?;
/// assert!(simpler.n_nonzero() <= model.model().n_nonzero());
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct ElasticNetCv {
    l1_ratios: Vec<f64>,
    pub(crate) centring: Centring,
    solver: Solver,
    pub(crate) tuning: Tuning,
}

impl ElasticNetCv {
    /// The share of the penalty that is on absolute values, from 0 to 1. The default is 0.5.
    #[must_use]
    pub fn l1_ratio(self, l1_ratio: f64) -> Self {
        self.l1_ratios([l1_ratio])
    }
}

fitwright_core::settings! {
    fn strength_settings for Lasso, ElasticNet {
        /// The strength of the penalty. At 0 the fit is least squares.
        alpha: f64 => alpha;
    }
}

fitwright_core::settings! {
    fn solver_settings for Lasso, ElasticNet, LassoCv, ElasticNetCv {
        /// Multiplies each column's penalty. A factor of 0 leaves its column unpenalised.
        penalty_factors: impl IntoIterator<Item = f64> => solver.factors = Some(penalty_factors.into_iter().collect());
        /// Whether to allow no negative slope. The default is `false`.
        positive: bool => solver.positive;
        /// How far each slope may be from its optimality condition, as a share of its penalty.
        /// The duality gap is then within about this share of the objective. The default is 1e-7.
        tol: f64 => solver.tol;
        /// The most sweeps over the coefficients at one penalty, after which the fit is an error.
        /// The default is 10,000.
        max_iter: usize => solver.max_iter;
    }
}

fitwright_core::settings! {
    impl Lasso as "lasso", "Least squares with an L1 penalty",
        with [strength_settings, centring_settings, solver_settings],
        search [alpha: fitwright_core::spec::penalty_grid(-5, 5)] {}
}

fitwright_core::settings! {
    impl ElasticNet as "elastic-net", "Least squares with both penalties",
        with [strength_settings, centring_settings, solver_settings],
        search [alpha: fitwright_core::spec::penalty_grid(-5, 4), l1_ratio: [0.1, 0.5, 0.9]] {
        /// The share of the penalty that is on absolute values, from 0 to 1. The default is 0.5.
        l1_ratio: f64 => l1_ratio;
    }
}

fitwright_core::settings! {
    impl LassoCv as "lasso-cv", "The lasso, with the penalty chosen by cross-validation",
        with [tuning_settings, centring_settings, solver_settings] {}
}

fitwright_core::settings! {
    impl ElasticNetCv as "elastic-net-cv", "The elastic net, with the penalty chosen by cross-validation",
        with [tuning_settings, centring_settings, solver_settings] {
        /// The shares of the penalty that are on absolute values to choose among, each with its own
        /// automatic grid. The default is 0.5 alone.
        l1_ratios or l1_ratio: impl IntoIterator<Item = f64> => l1_ratios = l1_ratios.into_iter().collect();
    }
}

macro_rules! estimators {
    ($($name:ident, $cv:ident, $l1_ratio:literal;)*) => {$(
        default_is_new!($name);

        impl $name {
            /// The default settings, with `alpha` 1.
            pub fn new() -> Self {
                Self { alpha: 1.0, l1_ratio: $l1_ratio, centring: Centring::DEFAULT, solver: Solver::DEFAULT }
            }

            /// Fits the rows that these moments sum up.
            pub fn fit_moments(&self, moments: &LinearMoments) -> Result<LinearModel> {
                self.single().check()?;
                self.single().fit(&Problem::of_batches(moments, self.centring), &Context::new())
            }

            /// Fits each of these penalties in place of [`alpha`](Self::alpha), each from the last.
            pub fn path(
                &self,
                data: &Dataset<'_, Regression>,
                alphas: impl Into<Alphas>,
            ) -> Result<LinearPath> {
                self.single().path(data, &alphas.into())
            }

            fn single(&self) -> Single<'_> {
                let Self { alpha, l1_ratio, centring, ref solver } = *self;
                Single { alpha, l1_ratio, centring, solver }
            }
        }

        impl Fit<Regression> for $name {
            type Model = LinearModel;

            fn fit_with(&self, data: &Dataset<'_, Regression>, cx: &Context<'_>) -> Result<LinearModel> {
                self.single().check()?;
                let fit = || self.single().fit(&self.single().problem(&less_offsets(data)?, cx)?, cx);
                in_pool(data.features().is_large(), fit)
            }

            /// Reads the rows once, and walks one warm path for each `l1_ratio`.
            fn fit_many(
                all: &[&Self],
                data: &Dataset<'_, Regression>,
                cx: &Context<'_>,
                each: &Each<'_, LinearModel>,
            ) {
                fit_many(&all.iter().map(|one| one.single()).collect::<Vec<_>>(), data, cx, each);
            }

            fn check_partitioned(&self) -> Result<()> {
                Ok(())
            }

            fn fit_partitioned(
                &self,
                data: &Partitioned<'_, Regression>,
                cx: &Context<'_>,
            ) -> Result<LinearModel> {
                self.single().check()?;
                self.single().fit(&Problem::of_partitions(data, self.centring, cx)?, cx)
            }

            fn needs(&self) -> Needs {
                self.centring.needs()
            }

            fn spec(&self) -> Result<Spec> {
                Spec::of(self)
            }
        }

        cross_validated!($cv);

        impl $cv {
            /// The [automatic grid](Alphas) on the default folds.
            pub fn new() -> Self {
                let (centring, solver, tuning) = (Centring::DEFAULT, Solver::DEFAULT, Tuning::new());
                Self { l1_ratios: vec![$l1_ratio], centring, solver, tuning }
            }
        }

        impl PathSolver for $cv {
            fn check(&self) -> Result<()> {
                ensure!(!self.l1_ratios.is_empty(), Setting("l1_ratios"), "l1_ratios is empty");
                self.l1_ratios.iter().try_for_each(|&l1_ratio| self.solver.check(l1_ratio))
            }

            fn grids(&self, problem: &Problem<'_>, cx: &Context<'_>) -> Result<Vec<Grid>> {
                let grid = |&l1_ratio| self.solver.grid(problem, l1_ratio, &self.tuning.alphas, cx);
                self.l1_ratios.iter().map(grid).collect()
            }

            fn fit_path(&self, problem: &Problem<'_>, grid: &Grid, cx: &Context<'_>) -> Result<Fits> {
                self.solver.fit_path(problem, grid.l1_ratio.unwrap_or(1.0), &grid.alphas, cx)
            }
        }
    )*};
}

estimators! {
    Lasso, LassoCv, 1.0;
    ElasticNet, ElasticNetCv, 0.5;
}

/// The settings of either estimator.
struct Single<'a> {
    alpha: f64,
    l1_ratio: f64,
    centring: Centring,
    solver: &'a Solver,
}

impl Single<'_> {
    fn check(&self) -> Result<()> {
        check_alpha(self.alpha)?;
        self.solver.check(self.l1_ratio)
    }

    /// One sparse fit needs few of the cross-products. With many columns it screens a copy of
    /// them instead, unless the rows are so many that the copy would be the larger cost.
    fn problem<'a>(
        &self,
        data: &'a Dataset<'a, Regression>,
        cx: &Context<'_>,
    ) -> Result<Problem<'a>> {
        let (subset, p) = (subset_of(data), data.n_columns());
        let copies_well = subset.x.is_sparse() || data.n_rows() <= 20 * p;
        match self.alpha * self.l1_ratio > 0.0 && p > 500 && copies_well {
            true => Problem::wide(subset, self.centring),
            false => Problem::new(subset, self.centring, cx),
        }
    }

    fn fit(&self, problem: &Problem<'_>, cx: &Context<'_>) -> Result<LinearModel> {
        let fit = self.solver.fit_path(problem, self.l1_ratio, &[self.alpha], cx)?.remove(0)?;
        Ok(problem.model(&fit, Some(self.alpha), Some(self.l1_ratio)))
    }

    fn path(&self, data: &Dataset<'_, Regression>, alphas: &Alphas) -> Result<LinearPath> {
        self.solver.check(self.l1_ratio)?;
        alphas.check()?;
        let (data, cx) = (less_offsets(data)?, Context::new());
        in_pool(data.features().is_large(), || {
            let problem = Problem::new(subset_of(&data), self.centring, &cx)?;
            let grid = self.solver.grid(&problem, self.l1_ratio, alphas, &cx)?;
            let fits = self.solver.fit_path(&problem, self.l1_ratio, &grid.alphas, &cx)?;
            LinearPath::new(problem.template(), &grid, fits)
        })
    }
}

fn fit_many(
    all: &[Single<'_>],
    data: &Dataset<'_, Regression>,
    cx: &Context<'_>,
    each: &Each<'_, LinearModel>,
) {
    let mut valid: Vec<usize> = (0..all.len())
        .filter(|&i| all[i].check().map_err(|error| each(i, Err(error))).is_ok())
        .collect();
    valid.sort_by(|&a, &b| all[b].alpha.total_cmp(&all[a].alpha));
    let grouped =
        |members: &[usize], alike: fn(&Single<'_>, &Single<'_>) -> bool| -> Vec<Vec<usize>> {
            let groups = group_alike(members, |&a, &b| alike(&all[a], &all[b]));
            groups.iter().map(|group| group.iter().map(|&k| members[k]).collect()).collect()
        };
    let data = less_offsets(data);
    for alike in grouped(&valid, |a, b| a.centring == b.centring) {
        let rows = data.as_ref().map(subset_of).map_err(Clone::clone);
        let problem = rows.and_then(|rows| Problem::new(rows, all[alike[0]].centring, cx));
        let problem = problem.as_ref().map_err(Clone::clone);
        for path in grouped(&alike, |a, b| a.l1_ratio == b.l1_ratio && a.solver == b.solver) {
            let Single { l1_ratio, solver, .. } = all[path[0]];
            let alphas: Vec<f64> = path.iter().map(|&i| all[i].alpha).collect();
            let fits = (problem.clone())
                .and_then(|problem| solver.fit_path(problem, l1_ratio, &alphas, cx))
                .unwrap_or_else(|error| vec![Err(error); path.len()]);
            for (&i, fit) in path.iter().zip(fits) {
                let model =
                    |fit| Ok(problem.clone()?.model(&fit, Some(all[i].alpha), Some(l1_ratio)));
                each(i, fit.and_then(model));
            }
        }
    }
}
