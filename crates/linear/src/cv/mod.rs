//! Least squares under the shared cross-validation of penalties, with its shortcuts: moments that
//! the folds share, and exact leave-one-out errors.

mod folds;
mod partitioned;

use std::sync::Arc;

use fitwright_core::split::{DefaultFolds, Fold, Splitter};
use fitwright_core::{
    AnyTransform, Context, Dataset, Learns, Needs, PipelineModel, Prepare, Regression, Result,
};
use fitwright_numeric::penalty_path::{FoldScores, PathProblem, PathSearch};
use folds::FoldMoments;

use crate::problem::{Problem, less_offsets, subset_of};
use crate::settings::Centring;
use crate::solution::Fits;
use crate::solution::Solution;
use crate::{Alphas, CvPoint, LinearCvModel, LinearModel};
use fitwright_numeric::penalty_path::Grid;

/// A grid is extended if weaker penalties could remove more than this share of the held-out error.
const WORTH_EXTENDING: f64 = 0.02;
/// With more folds than this, each holds too few rows to move a step that never sees a target, and
/// refitting it would make leaving one out quadratic.
const MAX_STEP_REFITS: usize = 200;

/// Which penalties are tried, on which folds.
#[derive(Debug, Clone)]
pub(crate) struct Tuning {
    pub(crate) alphas: Alphas,
    pub(crate) splitter: Arc<dyn Splitter>,
}

impl Tuning {
    pub(crate) fn new() -> Self {
        Self { alphas: Alphas::auto(), splitter: Arc::new(DefaultFolds) }
    }
}

/// What cross-validation needs of a penalised estimator.
pub(crate) trait PathSolver: Sync {
    /// Checks the settings that are its own.
    fn check(&self) -> Result<()> {
        Ok(())
    }

    /// The candidates, from all rows.
    fn grids(&self, problem: &Problem<'_>, cx: &Context<'_>) -> Result<Vec<Grid>>;

    fn fit_path(&self, problem: &Problem<'_>, grid: &Grid, cx: &Context<'_>) -> Result<Fits>;

    /// The leave-one-out curve and the fits on all rows, if there is a shortcut to them.
    fn leave_one_out(
        &self,
        _: &Problem<'_>,
        _: &Grid,
        _: &Context<'_>,
    ) -> Result<Option<(Vec<CvPoint>, Fits)>> {
        Ok(None)
    }

    /// The chosen fit of a path, made as exact as a single fit is.
    fn refine(
        &self,
        _: &Problem<'_>,
        _alpha: f64,
        fit: Solution,
        _: &Context<'_>,
    ) -> Result<Solution> {
        Ok(fit)
    }
}

/// One cross-validated fit.
#[derive(Clone, Copy)]
pub(crate) struct Selection<'a> {
    pub(crate) path_solver: &'a dyn PathSolver,
    pub(crate) tuning: &'a Tuning,
    pub(crate) centring: Centring,
    pub(crate) cx: &'a Context<'a>,
}

impl<'a> Selection<'a> {
    /// Learns the steps inside each fold. Standardizing is done on the folds' shared moments.
    pub(crate) fn fit_prepared(
        self,
        prepare: &dyn Prepare<Regression>,
        data: &Dataset<'_, Regression>,
    ) -> Result<PipelineModel<AnyTransform, LinearCvModel>> {
        let data = &less_offsets(data)?;
        let (needs, search) = (self.centring.needs(), self.search(data)?);
        if let Some((needs, centring)) = self.without_refits(prepare, search.folds().len()) {
            let (fitted, data) = prepare.fit(needs, data, self.cx)?;
            let model = Selection { centring, ..self }.fit_on_folds(&search, &data)?;
            return Ok(PipelineModel::new(fitted, model));
        }
        let (fitted, prepared) = prepare.fit(needs, data, self.cx)?;
        let whole = self.whole(Problem::new(subset_of(&prepared), self.centring, self.cx)?);
        let model =
            search.run(&whole, &self.path_solver.grids(&whole.problem, self.cx)?, |k, grids| {
                let (train, test) = search.fold_rows(k, Some((prepare, needs)))?;
                let problem = Problem::new(subset_of(&train), self.centring, self.cx)?;
                self.errors(&problem, grids, |fits| folds::errors_on(&subset_of(&test), None, fits))
            })?;
        Ok(PipelineModel::new(fitted, model))
    }

    /// The needs and the centring with which the steps may be fitted once for all folds, if any.
    fn without_refits(
        self,
        prepare: &dyn Prepare<Regression>,
        n_folds: usize,
    ) -> Option<(Needs, Centring)> {
        let needs = self.centring.needs();
        let unscaled = Needs { scaling: false, ..needs };
        match prepare.learns(needs) {
            Learns::Nothing => Some((needs, self.centring)),
            Learns::Standardization | Learns::Features if n_folds > MAX_STEP_REFITS => {
                Some((needs, self.centring))
            }
            // A scaler's centring makes no difference to a model with an intercept.
            Learns::Standardization
                if self.centring.fit_intercept || prepare.learns(unscaled) == Learns::Nothing =>
            {
                Some((unscaled, Centring { standardize: true, ..self.centring }))
            }
            _ => None,
        }
    }

    pub(crate) fn fit(self, data: &Dataset<'_, Regression>) -> Result<LinearCvModel> {
        let data = &less_offsets(data)?;
        self.fit_on_folds(&self.search(data)?, data)
    }

    fn fit_on_folds(
        self,
        search: &PathSearch<'_, Regression>,
        data: &Dataset<'_, Regression>,
    ) -> Result<LinearCvModel> {
        let (subset, mut whole) = (subset_of(data), None);
        if is_leave_one_out(data, search.folds()) {
            let whole = whole.insert(self.whole(Problem::new(subset, self.centring, self.cx)?));
            if let [grid] = &self.path_solver.grids(&whole.problem, self.cx)?[..]
                && let Some((curve, fits)) =
                    self.path_solver.leave_one_out(&whole.problem, grid, self.cx)?
            {
                return search.finish(whole, grid, fits, search.results(curve, Vec::new())?);
            }
        }
        let parts = FoldMoments::new(subset, search.folds(), self.centring, self.cx)?;
        let whole = whole.map_or_else(|| parts.whole().map(|problem| self.whole(problem)), Ok)?;
        search.run(&whole, &self.path_solver.grids(&whole.problem, self.cx)?, |k, grids| {
            self.errors(&parts.training(k, &mut Vec::new())?, grids, |fits| parts.errors(k, fits))
        })
    }

    /// The search on these rows, once the settings have been checked.
    fn search<'d>(self, data: &'d Dataset<'d, Regression>) -> Result<PathSearch<'d, Regression>>
    where
        'a: 'd,
    {
        self.path_solver.check()?;
        self.tuning.alphas.check()?;
        PathSearch::new(data, &*self.tuning.splitter, self.cx)
    }

    fn whole<'p>(self, problem: Problem<'p>) -> AllRows<'p>
    where
        'a: 'p,
    {
        AllRows { path_solver: self.path_solver, alphas: &self.tuning.alphas, problem }
    }

    /// Fits a fold's problem along each grid, and measures the fits.
    fn errors(
        self,
        problem: &Problem<'_>,
        grids: &[Grid],
        measure: impl Fn(Fits) -> FoldScores,
    ) -> Result<FoldScores> {
        let mut errors = Vec::new();
        for grid in grids {
            errors.extend(measure(self.path_solver.fit_path(problem, grid, self.cx)?));
        }
        Ok(errors)
    }
}

/// Whether each row that has weight is a fold of its own, in order.
fn is_leave_one_out(data: &Dataset<'_, Regression>, folds: &[Fold]) -> bool {
    folds.iter().all(|fold| fold.test().len() == 1 && fold.trains_on_the_rest())
        && folds.len() == (0..data.n_rows()).filter(|&row| data.weight(row) > 0.0).count()
        && folds.is_sorted_by(|a, b| a.test() < b.test())
}

/// The problem of all rows, on which the chosen penalty is refitted.
struct AllRows<'a> {
    path_solver: &'a dyn PathSolver,
    alphas: &'a Alphas,
    problem: Problem<'a>,
}

impl PathProblem for AllRows<'_> {
    type Model = LinearModel;

    fn template(&self) -> LinearModel {
        self.problem.template()
    }

    fn fit_grid(&self, grid: &Grid, cx: &Context<'_>) -> Result<Fits> {
        self.path_solver.fit_path(&self.problem, grid, cx)
    }

    fn final_model(
        &self,
        chosen: &CvPoint,
        fit: &Solution,
        cx: &Context<'_>,
    ) -> Result<LinearModel> {
        let fit = self.path_solver.refine(&self.problem, chosen.alpha, fit.clone(), cx)?;
        Ok(self.problem.model(&fit, Some(chosen.alpha), chosen.l1_ratio))
    }

    /// Another factor of ten, if the columns could still explain more of the residuals than noise
    /// would. A rare level, or a column in small units, enters only far below the strongest column.
    fn extension(&self, grid: &Grid, last: &Solution, best: &CvPoint) -> Vec<f64> {
        let is_open_ended = self.alphas.given.is_none() && self.alphas.eps.is_none();
        let ([.., before, weakest], true) =
            (&grid.alphas[..], is_open_ended && grid.l1_ratio > Some(0.0))
        else {
            return Vec::new();
        };
        let (problem, varying) = (&self.problem, self.problem.varying());
        let (descent, stats) = (problem.descent(last), &problem.stats);
        // What each column would remove from the mean squared error by itself.
        let removable = varying.iter().map(|&j| descent[j].powi(2) / stats.squares[j]).sum::<f64>()
            / stats.weight;
        let by_chance =
            varying.len().saturating_sub(last.columns.len()) as f64 / stats.n_rows as f64;
        let is_worthwhile = removable > (by_chance + WORTH_EXTENDING) * best.mean_error;
        let ratio = weakest / before;
        let count =
            if is_worthwhile { (-ratio.log10().recip()).round().max(1.0) as i32 } else { 0 };
        (1..=count).map(|k| weakest * ratio.powi(k)).collect()
    }
}

/// The builder methods and the `Fit` of a [`PathSolver`] with fields `centring` and `tuning`.
macro_rules! cross_validated {
    ($name:ident) => {
        $crate::settings::default_is_new!($name);

        impl $name {
            /// The penalties to try, in place of the [automatic grid](crate::Alphas).
            #[must_use]
            pub fn alphas(mut self, alphas: impl Into<$crate::Alphas>) -> Self {
                self.tuning.alphas = self.tuning.alphas.updated(alphas.into());
                self
            }

            fn selection<'a>(&'a self, cx: &'a Context<'a>) -> $crate::cv::Selection<'a> {
                $crate::cv::Selection {
                    path_solver: self,
                    tuning: &self.tuning,
                    centring: self.centring,
                    cx,
                }
            }
        }

        impl Fit<Regression> for $name {
            type Model = $crate::LinearCvModel;

            fn fit_with(
                &self,
                data: &Dataset<'_, Regression>,
                cx: &Context<'_>,
            ) -> Result<Self::Model> {
                fitwright_core::in_pool(data.features().is_large(), || self.selection(cx).fit(data))
            }

            fn check_partitioned(&self) -> Result<()> {
                fitwright_core::partitioned::check_splitter(&*self.tuning.splitter)
            }

            fn fit_partitioned(
                &self,
                data: &Partitioned<'_, Regression>,
                cx: &Context<'_>,
            ) -> Result<Self::Model> {
                self.selection(cx).fit_partitioned(data)
            }

            fn fit_prepared_partitioned(
                &self,
                prepare: &dyn fitwright_core::Prepare<Regression>,
                data: &Partitioned<'_, Regression>,
                cx: &Context<'_>,
            ) -> Result<fitwright_core::PipelineModel<fitwright_core::AnyTransform, Self::Model>>
            {
                self.selection(cx).fit_prepared_partitioned(prepare, data)
            }

            fn spec(&self) -> Result<fitwright_core::Spec> {
                fitwright_core::Spec::of(self)
            }

            fn needs(&self) -> Needs {
                self.centring.needs()
            }

            fn refits(&self, learns: fitwright_core::Learns) -> bool {
                learns != fitwright_core::Learns::Nothing
            }

            fn fit_prepared(
                &self,
                prepare: &dyn fitwright_core::Prepare<Regression>,
                data: &Dataset<'_, Regression>,
                cx: &Context<'_>,
            ) -> Result<fitwright_core::PipelineModel<fitwright_core::AnyTransform, Self::Model>>
            {
                self.selection(cx).fit_prepared(prepare, data)
            }
        }
    };
}

pub(crate) use cross_validated;
