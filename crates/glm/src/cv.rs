//! Choosing the penalty by cross-validation.

use std::sync::Arc;

use fitwright_core::partitioned::{Partitioned, check_splitter};
use fitwright_core::split::{DefaultFolds, Splitter};
use fitwright_core::{
    AnyTransform, Classification, Context, Dataset, Fit, Label, Learns, Needs, PipelineModel,
    Prepare, Regression, Result, Spec, Task, bail, ensure, settings,
};
use fitwright_likelihood::Data;
use fitwright_numeric::penalty_path::{
    CvModel, Grid, PathProblem, PathSearch, PenaltyName, check_alpha, descending,
};
use fitwright_objective::Family;

use crate::GlmModel;
use crate::deviance;
use crate::encoding::Encoded;
use crate::settings::Settings;
use crate::training::Training;

/// A fitted [`GlmCv`], or for classes a [`GlmCvClassifier`]. Its metric is the mean deviance.
pub type GlmCvModel<T = Regression> = CvModel<GlmModel<T>>;

/// [`Glm`](crate::Glm), with `alpha` and `l1_ratio` chosen by cross-validation.
///
/// Each fold fits the penalties from the strongest down, each warm-started from the last. The least
/// mean deviance wins, and is refitted on all rows.
#[derive(Debug, Clone)]
pub struct GlmCv {
    pub(crate) settings: Settings,
    tuning: Tuning,
}

/// [`GlmClassifier`](crate::GlmClassifier), with `alpha` and `l1_ratio` chosen by cross-validation.
#[derive(Debug, Clone)]
pub struct GlmCvClassifier {
    pub(crate) settings: Settings,
    tuning: Tuning,
}

/// Which penalties are tried, on which folds.
#[derive(Debug, Clone)]
struct Tuning {
    alphas: Option<Vec<f64>>,
    n_alphas: Option<usize>,
    l1_ratios: Vec<f64>,
    splitter: Arc<dyn Splitter>,
}

settings! {
    fn tuning_settings for GlmCv, GlmCvClassifier {
        /// Tries these strengths of the penalty.
        alphas: impl IntoIterator<Item = f64> => tuning.alphas = Some(alphas.into_iter().collect());
        /// Tries this many strengths, from one that leaves no slopes to speak of to one that leaves
        /// them almost free. The default is 30.
        n_alphas: usize => tuning.n_alphas;
        /// Tries each of these shares of the penalty that are L1. The default is 0 alone.
        l1_ratios or l1_ratio: impl IntoIterator<Item = f64> => tuning.l1_ratios = l1_ratios.into_iter().collect();
        /// How to make the folds. The default is [`DefaultFolds`].
        folds: impl Splitter + 'static => tuning.splitter = Arc::new(folds);
    }
}

settings! {
    impl GlmCv as "glm-cv", "A generalized linear model, with the penalty chosen by cross-validation",
        with [model_settings, tuning_settings] {}
}

settings! {
    impl GlmCvClassifier as "glm-cv", "A binomial generalized linear model, with the penalty chosen by cross-validation",
        with [model_settings, tuning_settings], check GlmCvClassifier::check_task {}
}

impl GlmCv {
    /// The Gaussian family, a ridge penalty of 30 strengths that suit the data, and the default folds.
    pub fn new() -> Self {
        Self { settings: Settings::new(Family::Gaussian), tuning: Tuning::new() }
    }
}

impl GlmCvClassifier {
    /// The logit link, a ridge penalty of 30 strengths that suit the data, and the default folds.
    pub fn new() -> Self {
        Self { settings: Settings::new(Family::Binomial), tuning: Tuning::new() }
    }

    fn check_task(&self) -> Result<()> {
        self.settings.check_for_classes()
    }
}

impl Tuning {
    fn new() -> Self {
        Self {
            alphas: None,
            n_alphas: None,
            l1_ratios: vec![0.0],
            splitter: Arc::new(DefaultFolds),
        }
    }

    fn check(&self, settings: &Settings) -> Result<()> {
        ensure!(!self.l1_ratios.is_empty(), Setting("l1_ratios"), "l1_ratios is empty");
        self.l1_ratios.iter().try_for_each(|&l1_ratio| settings.options.check(l1_ratio))?;
        let most = usize::from(u16::MAX);
        match (&self.alphas, self.n_alphas) {
            (Some(_), Some(_)) => {
                bail!(Setting("n_alphas"), "give `alphas` or `n_alphas`, not both")
            }
            (Some(alphas), None) if alphas.is_empty() => {
                bail!(Setting("alphas"), "alphas is empty")
            }
            (Some(alphas), None) => alphas.iter().copied().try_for_each(check_alpha),
            (None, Some(count)) if !(1..=most).contains(&count) => {
                bail!(Setting("n_alphas"), "n_alphas must be from 1 to {most}, but is {count}")
            }
            (None, _) => Ok(()),
        }
    }

    /// A grid for each `l1_ratio`, the sparsest first.
    fn grids<T: Task>(&self, training: &Training<'_, T>) -> Result<Vec<Grid>> {
        let grid = |l1_ratio| {
            let alphas = match &self.alphas {
                Some(alphas) => alphas.clone(),
                None => {
                    let strengths =
                        training.problem.penalty_grid(l1_ratio, self.n_alphas.unwrap_or(30))?;
                    strengths
                        .iter()
                        .map(|strength| strength / training.problem.total_weight())
                        .collect()
                }
            };
            Ok(Grid { l1_ratio: Some(l1_ratio), alphas: descending(alphas) })
        };
        descending(self.l1_ratios.clone()).into_iter().map(grid).collect()
    }

    /// Chooses on the folds of `data`, after any `steps`, and refits on its `prepared` rows.
    fn choose<T: Task>(
        &self,
        settings: &Settings,
        data: &Dataset<'_, T>,
        steps: Option<(&dyn Prepare<T>, Needs)>,
        prepared: &Dataset<'_, T>,
        cx: &Context<'_>,
    ) -> Result<GlmCvModel<T>> {
        self.check(settings)?;
        let encoded = Encoded::new(settings, true, prepared, cx)?;
        let whole = Training::new(settings, &encoded.encoder, Data::Whole(&encoded.data))?;
        let search = PathSearch::new(data, &*self.splitter, cx)?;
        let search = search.measuring(PenaltyName::Alpha, vec![deviance::metric()])?;
        search.run(&whole, &self.grids(&whole)?, |k, grids| {
            let (train, test) = search.fold_rows(k, steps)?;
            let (train, test) = (Encoded::new(settings, true, &train, cx)?, test.present_rows()?);
            let test = train.like(&test)?;
            let fold = Training::new(settings, &train.encoder, Data::Whole(&train.data))?;
            let mut deviances = Vec::new();
            for grid in grids {
                let fits = fold.fit_grid(grid, cx)?.into_iter();
                let mean = |fit: Result<_>| deviance::mean(deviance::sums(settings, &fit?, &test)?);
                deviances.extend(fits.map(mean));
            }
            Ok(deviances)
        })
    }

    /// [`choose`](Self::choose) for partitions, one fold after another.
    fn choose_partitioned<T: Task>(
        &self,
        settings: &Settings,
        data: &Partitioned<'_, T>,
        steps: Option<(&dyn Prepare<T>, Needs)>,
        prepared: &Partitioned<'_, T>,
        cx: &Context<'_>,
    ) -> Result<GlmCvModel<T>> {
        self.check(settings)?;
        let encoded = Encoded::of_partitions(settings, true, prepared, cx)?;
        let whole =
            Training::new(settings, &encoded.encoder, Data::Partitioned(&encoded.data, cx))?;
        let search = PathSearch::<T>::on_folds(data.folds(&*self.splitter, cx)?, cx);
        let search = search.measuring(PenaltyName::Alpha, vec![deviance::metric()])?;
        search.run_in_turn(&whole, &self.grids(&whole)?, |k, grids| {
            let (train, test) = search.fold_partitions(k, data, steps)?;
            let train = Encoded::of_partitions(settings, true, &train, cx)?;
            let fold = Training::new(settings, &train.encoder, Data::Partitioned(&train.data, cx))?;
            let mut fits = Vec::new();
            for grid in grids {
                fits.extend(fold.fit_grid(grid, cx)?);
            }
            let mut totals = vec![[0.0; 2]; fits.len()];
            train.like(test)?.for_each(cx, |_, rows| {
                let rows = rows.present_rows()?;
                for (fit, [weight, loss]) in fits.iter().zip(&mut totals) {
                    let Ok(fit) = fit else { continue };
                    let more = deviance::sums(settings, fit, &rows)?;
                    (*weight, *loss) = (*weight + more[0], *loss + more[1]);
                }
                Ok(())
            })?;
            data.workers().sum_f64(totals.as_flattened_mut())?;
            let outcomes = fits.into_iter().zip(totals);
            Ok(outcomes.map(|(fit, sums)| fit.and_then(|_| deviance::mean(sums))).collect())
        })
    }
}

/// `Default`, `l1_ratio` and `Fit` of an estimator with the fields `settings` and `tuning`.
macro_rules! cross_validated {
    ($name:ident, [$($generics:tt)*] $task:ty, $own_metric:expr) => {
        impl Default for $name {
            fn default() -> Self {
                Self::new()
            }
        }

        impl $name {
            /// The share of the penalty that is L1. The default is 0.
            #[must_use]
            pub fn l1_ratio(self, l1_ratio: f64) -> Self {
                self.l1_ratios([l1_ratio])
            }
        }

        impl<$($generics)*> Fit<$task> for $name {
            type Model = GlmCvModel<$task>;

            fn fit_with(&self, data: &Dataset<'_, $task>, cx: &Context<'_>) -> Result<Self::Model> {
                self.tuning.choose(&self.settings, data, None, data, cx)
            }

            fn needs(&self) -> Needs {
                self.settings.needs(true)
            }

            fn refits(&self, learns: Learns) -> bool {
                learns != Learns::Nothing
            }

            fn fit_prepared(
                &self,
                prepare: &dyn Prepare<$task>,
                data: &Dataset<'_, $task>,
                cx: &Context<'_>,
            ) -> Result<PipelineModel<AnyTransform, Self::Model>> {
                let needs = self.settings.needs(true);
                let (step, prepared) = prepare.fit(needs, data, cx)?;
                let steps = Some((prepare, needs));
                Ok(PipelineModel::new(step, self.tuning.choose(&self.settings, data, steps, &prepared, cx)?))
            }

            fn check_partitioned(&self) -> Result<()> {
                check_splitter(&*self.tuning.splitter)
            }

            fn fit_partitioned(&self, data: &Partitioned<'_, $task>, cx: &Context<'_>) -> Result<Self::Model> {
                self.tuning.choose_partitioned(&self.settings, data, None, data, cx)
            }

            fn fit_prepared_partitioned(
                &self,
                prepare: &dyn Prepare<$task>,
                data: &Partitioned<'_, $task>,
                cx: &Context<'_>,
            ) -> Result<PipelineModel<AnyTransform, Self::Model>> {
                let (settings, needs) = (&self.settings, self.settings.needs(true));
                let step = prepare.fit_partitioned(needs, data, cx)?;
                let (steps, prepared) = (Some((prepare, needs)), data.transformed(&step)?);
                Ok(PipelineModel::new(step, self.tuning.choose_partitioned(settings, data, steps, &prepared, cx)?))
            }

            fn own_metric(&self) -> Option<Spec> {
                $own_metric(&self.settings)
            }

            fn spec(&self) -> Result<Spec> {
                Spec::of(self)
            }
        }
    };
}

cross_validated!(GlmCv, [] Regression, Settings::own_metric);
cross_validated!(GlmCvClassifier, [L: Label] Classification<L>, |_| None);
