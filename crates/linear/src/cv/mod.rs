//! Choosing a penalty by cross-validation.

mod folds;
mod model;

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use fitwright_core::split::{DefaultFolds, Fold, Splitter};
use fitwright_core::{
    AnyTransform, Context, Dataset, Learns, Needs, PipelineModel, Prepare, Progress, Regression,
    Result, check_memory, ensure, map_bounded,
};
use folds::{Errors, Parts};
pub use model::{CvPoint, GridEnd, LinearCvModel};

use crate::path::{Fits, Grid};
use crate::problem::{Problem, subset_of};
use crate::settings::Frame;
use crate::solution::Solution;
use crate::{Alphas, FailedAlpha, LinearModel, LinearPath};

/// With more folds than this, each holds too few rows to move a step that never sees a target, and
/// refitting it would make leaving one out quadratic.
const MOST_REFITS: usize = 200;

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
pub(crate) trait Family: Sync {
    /// Checks the settings that are its own.
    fn check(&self) -> Result<()> {
        Ok(())
    }

    /// The candidates, from all rows.
    fn grids(&self, problem: &Problem<'_>, cx: &Context<'_>) -> Result<Vec<Grid>>;

    fn walk(&self, problem: &Problem<'_>, grid: &Grid, cx: &Context<'_>) -> Result<Fits>;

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
    fn polish(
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
pub(crate) struct Selection<'a> {
    pub(crate) family: &'a dyn Family,
    pub(crate) tuning: &'a Tuning,
    pub(crate) frame: Frame,
    pub(crate) data: &'a Dataset<'a, Regression>,
    pub(crate) cx: &'a Context<'a>,
}

impl Selection<'_> {
    /// Learns the steps inside each fold. Standardizing is done on the folds' shared moments.
    pub(crate) fn fit_prepared(
        self,
        prepare: &dyn Prepare<Regression>,
    ) -> Result<PipelineModel<AnyTransform, LinearCvModel>> {
        let (needs, folds) = (self.frame.needs(), self.folds()?);
        let fit_once = |needs, frame| {
            let (fitted, data) = prepare.fit(needs, self.data, self.cx)?;
            Ok(PipelineModel::new(fitted, Selection { data: &data, frame, ..self }.fit()?))
        };
        let unscaled = Needs { scaling: false, ..needs };
        match prepare.learns(needs) {
            Learns::Nothing => return fit_once(needs, self.frame),
            Learns::Standardization | Learns::Features if folds.len() > MOST_REFITS => {
                return fit_once(needs, self.frame);
            }
            // A scaler's centring makes no difference to a model with an intercept.
            Learns::Standardization
                if self.frame.fit_intercept || prepare.learns(unscaled) == Learns::Nothing =>
            {
                return fit_once(unscaled, Frame { standardize: true, ..self.frame });
            }
            _ => {}
        }
        let (fitted, prepared) = prepare.fit(needs, self.data, self.cx)?;
        let problem = Problem::new(subset_of(&prepared), self.frame)?;
        let grids = self.family.grids(&problem, self.cx)?;
        let errors =
            self.each_fold(&folds, &grids, |k| self.errors_after(prepare, &folds[k], &grids))?;
        Ok(PipelineModel::new(
            fitted,
            self.choose(&problem, &grids, self.curve(&folds, &grids, &errors)?, None)?,
        ))
    }

    pub(crate) fn fit(&self) -> Result<LinearCvModel> {
        let (subset, folds) = (subset_of(self.data), self.folds()?);
        let is_leave_one_out = folds.len() == self.n_present()
            && folds.iter().all(|fold| fold.test().len() == 1 && fold.trains_on_the_rest())
            && folds.is_sorted_by(|a, b| a.test() < b.test());
        let mut whole = None;
        if is_leave_one_out {
            let problem = whole.insert(Problem::new(subset, self.frame)?);
            if let [grid] = &self.family.grids(problem, self.cx)?[..]
                && let Some((points, fits)) = self.family.leave_one_out(problem, grid, self.cx)?
            {
                return self.choose(
                    problem,
                    std::slice::from_ref(grid),
                    (points, Vec::new()),
                    Some(fits),
                );
            }
        }
        let parts = Parts::new(subset, &folds, self.frame)?;
        let problem = whole.map_or_else(|| parts.whole(), Ok)?;
        let grids = self.family.grids(&problem, self.cx)?;
        let errors = self.each_fold(&folds, &grids, |k| {
            let mut rows = Vec::new();
            let problem = parts.training(k, &mut rows)?;
            let walk = |grid| Ok(parts.errors(k, self.family.walk(&problem, grid, self.cx)?));
            grids.iter().map(walk).collect()
        })?;
        self.choose(&problem, &grids, self.curve(&folds, &grids, &errors)?, None)
    }

    fn n_present(&self) -> usize {
        (0..self.data.n_rows()).filter(|&row| self.data.weight(row) > 0.0).count()
    }

    /// The folds that test any weight, once the settings have been checked.
    fn folds(&self) -> Result<Vec<Fold>> {
        self.family.check()?;
        self.tuning.alphas.check()?;
        let mut folds = self.data.folds(&self.tuning.splitter)?;
        let n_present = self.n_present();
        let present =
            |rows: &[usize]| rows.iter().filter(|&&row| self.data.weight(row) > 0.0).count();
        for (k, fold) in folds.iter().enumerate() {
            let left = if fold.trains_on_the_rest() {
                n_present - present(fold.test())
            } else {
                present(&fold.train())
            };
            ensure!(left > 0, Data, "the weights of all training rows of fold {k} are zero");
        }
        folds.retain(|fold| present(fold.test()) > 0);
        ensure!(!folds.is_empty(), Data, "the weights of all test rows of all folds are zero");
        Ok(folds)
    }

    /// For each fold, the errors on each grid.
    fn each_fold(
        &self,
        folds: &[Fold],
        grids: &[Grid],
        job: impl Fn(usize) -> Result<Vec<Errors>> + Sync,
    ) -> Result<Vec<Vec<Errors>>> {
        let n_candidates = grids.iter().map(|grid| grid.alphas.len()).sum();
        check_memory::<Result<f64>>("a table of held-out errors", &[folds.len(), n_candidates])?;
        let done = AtomicUsize::new(0);
        let outcomes = map_bounded(folds.len(), |k| {
            self.cx.check()?;
            let errors = job(k).map_err(|error| error.within(format_args!("fold {k}")))?;
            let done = done.fetch_add(1, Ordering::Relaxed) + 1;
            self.cx.report(Progress::new("folds", done, folds.len())).map(|()| errors)
        });
        outcomes.into_iter().collect()
    }

    fn errors_after(
        &self,
        prepare: &dyn Prepare<Regression>,
        fold: &Fold,
        grids: &[Grid],
    ) -> Result<Vec<Errors>> {
        let data = self.data.without_validation();
        let (train, test) = prepare.fit_fold(self.frame.needs(), &data, fold, self.cx)?;
        let test = subset_of(&test);
        let problem = Problem::new(subset_of(&train), self.frame)?;
        let walk =
            |grid| Ok(folds::errors_on(&test, None, self.family.walk(&problem, grid, self.cx)?));
        grids.iter().map(walk).collect()
    }

    /// The candidates that every fold could fit, and the others.
    fn curve(
        &self,
        folds: &[Fold],
        grids: &[Grid],
        errors: &[Vec<Errors>],
    ) -> Result<(Vec<CvPoint>, Vec<FailedAlpha>)> {
        // Within a fold of one row its weight cancels, so there it weighs the fold instead.
        let single = folds.iter().all(|fold| fold.test().len() == 1);
        let weight = |fold: &Fold| if single { self.data.weight(fold.test()[0]) } else { 1.0 };
        let weights: Vec<f64> = folds.iter().map(weight).collect();
        let (mut points, mut failures, mut first_error) = (Vec::new(), Vec::new(), None);
        for (g, Grid { l1_ratio, alphas }) in grids.iter().enumerate() {
            for (a, &alpha) in alphas.iter().enumerate() {
                match errors.iter().map(|fold| fold[g][a].clone()).collect::<Result<Vec<f64>>>() {
                    Ok(errors) => {
                        points.push(CvPoint::new(alpha, *l1_ratio, errors, &weights, !single))
                    }
                    Err(error) => {
                        failures.push(FailedAlpha {
                            alpha,
                            l1_ratio: *l1_ratio,
                            reason: error.to_string(),
                        });
                        first_error.get_or_insert(error);
                    }
                }
            }
        }
        first_error.filter(|_| points.is_empty()).map_or(Ok((points, failures)), Err)
    }

    /// Fits all rows along the best candidate's grid, unless those `fits` are known already.
    fn choose(
        &self,
        problem: &Problem<'_>,
        grids: &[Grid],
        (curve, failures): (Vec<CvPoint>, Vec<FailedAlpha>),
        fits: Option<Fits>,
    ) -> Result<LinearCvModel> {
        let better = |best: usize, k: usize| {
            if curve[k].mean_error < curve[best].mean_error { k } else { best }
        };
        let best = (0..curve.len()).fold(0, better);
        let CvPoint { alpha, l1_ratio, mean_error, .. } = curve[best];
        ensure!(mean_error.is_finite(), Data, "the held-out errors overflow; rescale the data");
        let grid =
            grids.iter().find(|grid| grid.l1_ratio == l1_ratio).expect("the best one's grid");
        let fits = fits.map_or_else(|| self.family.walk(problem, grid, self.cx), Ok)?;
        let fit = fits[grid.alphas.partition_point(|&larger| larger > alpha)].clone()?;
        let fit = self.family.polish(problem, alpha, fit, self.cx)?;
        let model = LinearModel::fitted(problem.schema, &fit, Some(alpha), l1_ratio);
        Ok(LinearCvModel {
            model,
            path: LinearPath::new(problem.schema, grid, fits)?,
            curve,
            best,
            failures,
        })
    }
}

/// The builder methods and the `Fit` of a [`Family`] with fields `frame` and `tuning`.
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

            fn selection<'a>(
                &'a self,
                data: &'a Dataset<'a, Regression>,
                cx: &'a Context<'a>,
            ) -> $crate::cv::Selection<'a> {
                $crate::cv::Selection {
                    family: self,
                    tuning: &self.tuning,
                    frame: self.frame,
                    data,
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
                self.selection(data, cx).fit()
            }

            fn spec(&self) -> Result<fitwright_core::Spec> {
                fitwright_core::Spec::of(self)
            }

            fn needs(&self) -> Needs {
                self.frame.needs()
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
                self.selection(data, cx).fit_prepared(prepare)
            }
        }
    };
}

pub(crate) use cross_validated;
