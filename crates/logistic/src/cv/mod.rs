//! Choosing the penalty by cross-validation.

use std::sync::Arc;

use crate::LogisticCvModel;
use fitwright_core::metric::{AnyMetric, Metrics, score_partitions_each};
use fitwright_core::partitioned::{Partitioned, check_splitter};
use fitwright_core::spec::{Construct, SettingInfo, Value};
use fitwright_core::split::{DefaultFolds, Splitter};
use fitwright_core::{
    AnyTransform, Classification, Context, Dataset, Fit, Label, Learns, Needs, PipelineModel,
    Prepare, Registry, Result, Spec, bail, ensure,
};
use fitwright_likelihood::Data;
use fitwright_metrics::LogLoss;
use fitwright_numeric::penalty_path::{
    Fits, Grid, PathModel, PathProblem, PathSearch, PenaltyName, descending,
};

use crate::estimator::shared_settings;
use crate::training::Training;
use crate::{Logistic, LogisticModel};

/// [`Logistic`], with `c` and `l1_ratio` chosen by cross-validation.
///
/// Each fold fits the values of `c` in ascending order, each warm-started from the last. The best mean
/// score wins, or among equals the smallest `c`, and is refitted on all rows.
///
/// ```
/// use fitwright_logistic::prelude::*;
/// use fitwright_metrics::Accuracy;
///
/// let search = LogisticCv::new().l1_ratios([0.5, 1.0]).metric(Accuracy);
/// let model = search.fit(&fitwright_datasets::iris())?;
/// assert!(model.best().mean_error > 0.95);
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct LogisticCv<M = LogLoss> {
    base: Logistic,
    cs: Option<Vec<f64>>,
    n_cs: Option<usize>,
    l1_ratios: Vec<f64>,
    splitter: Arc<dyn Splitter>,
    metric: M,
}

impl LogisticCv {
    /// An L2 penalty, 20 values of `c` that suit the data, stratified folds and log loss.
    pub fn new() -> Self {
        let (base, splitter) = (Logistic::new(), Arc::new(DefaultFolds));
        Self { base, cs: None, n_cs: None, l1_ratios: vec![0.0], splitter, metric: LogLoss }
    }
}

impl Default for LogisticCv {
    fn default() -> Self {
        Self::new()
    }
}

fitwright_core::settings! {
    impl[M] LogisticCv<M> as "logistic-cv", "Logistic regression, with the penalty chosen by cross-validation",
        with [solver_settings] {
        /// Tries these values of `c`.
        cs: impl IntoIterator<Item = f64> => cs = Some(cs.into_iter().collect());
        /// Tries this many values of `c`, from one that leaves no slopes to speak of to one that
        /// leaves them almost free. The default is 20.
        n_cs: usize => n_cs;
        /// Tries each of these values of `l1_ratio`.
        l1_ratios or l1_ratio: impl IntoIterator<Item = f64> => l1_ratios = l1_ratios.into_iter().collect();
        /// How to make the folds. The default is [`DefaultFolds`], which is stratified.
        folds: impl Splitter + 'static => splitter = Arc::new(folds);
    }
}

shared_settings!([M] LogisticCv, base);

impl<L: Label> Construct for LogisticCv<AnyMetric<Classification<L>>> {
    fn arguments() -> Vec<SettingInfo> {
        let doc = "The metric that chooses. The default is log loss.";
        vec![SettingInfo::new::<Option<AnyMetric<Classification<L>>>>("metric", doc)]
    }

    fn construct(spec: &Spec, registry: &Registry) -> Result<Self> {
        let metric: Option<_> = spec.argument("metric", registry)?;
        Ok(LogisticCv::new().metric(metric.unwrap_or_else(|| AnyMetric::new(LogLoss))))
    }
}

impl<M> LogisticCv<M> {
    /// The share of the penalty that is L1. The default is 0.
    #[must_use]
    pub fn l1_ratio(self, l1_ratio: f64) -> Self {
        self.l1_ratios([l1_ratio])
    }

    /// The metric that chooses. With a tuple, the first chooses and the others are recorded.
    pub fn metric<N>(self, metric: N) -> LogisticCv<N> {
        let Self { base, cs, n_cs, l1_ratios, splitter, .. } = self;
        LogisticCv { base, cs, n_cs, l1_ratios, splitter, metric }
    }

    fn check(&self) -> Result<()> {
        ensure!(!self.l1_ratios.is_empty(), Setting("l1_ratios"), "l1_ratios is empty");
        self.l1_ratios.iter().try_for_each(|&l1_ratio| self.base.options.check(l1_ratio))?;
        let most = usize::from(u16::MAX);
        match (&self.cs, self.n_cs) {
            (Some(_), Some(_)) => bail!(Setting("n_cs"), "give `cs` or `n_cs`, not both"),
            (Some(cs), None) if cs.is_empty() => bail!(Setting("cs"), "cs is empty"),
            (Some(cs), None) => cs.iter().try_for_each(|&c| self.base.clone().c(c).check()),
            (None, Some(count)) if !(1..=most).contains(&count) => {
                bail!(Setting("n_cs"), "n_cs must be from 1 to {most}, but is {count}")
            }
            (None, _) => Ok(()),
        }
    }

    /// A grid for each `l1_ratio`, the sparsest first.
    fn grids<L: Label>(&self, training: &Training<'_, L>) -> Result<Vec<Grid>> {
        let grid = |l1_ratio| {
            let alphas = match &self.cs {
                Some(cs) => cs.iter().map(|c| c.recip()).collect(),
                None => training.problem.penalty_grid(l1_ratio, self.n_cs.unwrap_or(20))?,
            };
            Ok(Grid { l1_ratio: Some(l1_ratio), alphas: descending(alphas) })
        };
        descending(self.l1_ratios.clone()).into_iter().map(grid).collect()
    }

    /// Chooses on the folds of `data`, after any `steps`, and refits on its `prepared` rows.
    fn choose<L: Label>(
        &self,
        data: &Dataset<'_, Classification<L>>,
        steps: Option<(&dyn Prepare<Classification<L>>, Needs)>,
        prepared: &Dataset<'_, Classification<L>>,
        cx: &Context<'_>,
    ) -> Result<LogisticCvModel<L>>
    where
        M: Metrics<LogisticModel<L>>,
    {
        self.check()?;
        let whole = self.path(Data::Whole(prepared))?;
        let search = PathSearch::new(data, &*self.splitter, cx)?
            .measuring(PenaltyName::C, self.metric.describe())?;
        search.run(&whole, &self.grids(&whole.training)?, |k, grids| {
            let (train, test) = search.fold_rows(k, steps)?;
            self.path(Data::Whole(&train))?.scores(grids, &test, &self.metric, cx)
        })
    }

    /// [`choose`](Self::choose) for partitions, one fold after another.
    fn choose_partitioned<L: Label>(
        &self,
        data: &Partitioned<'_, Classification<L>>,
        steps: Option<(&dyn Prepare<Classification<L>>, Needs)>,
        prepared: &Partitioned<'_, Classification<L>>,
        cx: &Context<'_>,
    ) -> Result<LogisticCvModel<L>>
    where
        M: Metrics<LogisticModel<L>>,
    {
        self.check()?;
        let whole = self.path(Data::Partitioned(prepared, cx))?;
        let search = PathSearch::on_folds(data.folds(&*self.splitter, cx)?, cx)
            .measuring(PenaltyName::C, self.metric.describe())?;
        search.run_in_turn(&whole, &self.grids(&whole.training)?, |k, grids| {
            let (train, test) = search.fold_partitions(k, data, steps)?;
            let fold = self.path(Data::Partitioned(&train, cx))?;
            let (template, mut models, mut outcomes) = (fold.template(), Vec::new(), Vec::new());
            for grid in grids {
                for (&alpha, fit) in grid.alphas.iter().zip(fold.fit_grid(grid, cx)?) {
                    outcomes.push(
                        fit.map(|fit| models.push(template.with_fit(alpha, grid.l1_ratio, &fit))),
                    );
                }
            }
            let scores = score_partitions_each(&models, &self.metric, &test, test.workers(), cx)?;
            let mut scores = scores.into_iter();
            let of_next = |outcome: Result<()>| {
                outcome.and_then(|()| scores.next().into_iter().flatten().collect())
            };
            Ok(outcomes.into_iter().map(of_next).collect())
        })
    }

    fn path<'a, L: Label>(
        &'a self,
        rows: Data<'a, Classification<L>>,
    ) -> Result<LogisticPath<'a, L>> {
        let (base, cs) = (&self.base, self.cs.as_deref().unwrap_or_default());
        Ok(LogisticPath { base, cs, training: Training::new(base, rows)? })
    }
}

/// Rows that are ready to be fitted along a grid.
struct LogisticPath<'a, L> {
    base: &'a Logistic,
    /// Any values of `c` that were given, which their inverses might not give back exactly.
    cs: &'a [f64],
    training: Training<'a, L>,
}

impl<L: Label> PathProblem for LogisticPath<'_, L> {
    type Model = LogisticModel<L>;

    fn template(&self) -> LogisticModel<L> {
        self.training.model(self.base, &self.training.problem.placeholder())
    }

    fn fit_grid(&self, grid: &Grid, cx: &Context<'_>) -> Result<Fits<Self::Model>> {
        let fit = |alpha: f64, latest: &mut _| {
            let c = self.cs.iter().copied().find(|c| c.recip() == alpha).unwrap_or(alpha.recip());
            let settings = self.base.clone().c(c).l1_ratio(grid.l1_ratio.unwrap_or(0.0));
            Ok(self.training.fit(&settings, latest, cx)?.fitted)
        };
        self.training.problem.along_path(&grid.alphas, fit, cx)
    }
}

impl<L: Label, M: Metrics<LogisticModel<L>>> Fit<Classification<L>> for LogisticCv<M> {
    type Model = LogisticCvModel<L>;

    fn fit_with(
        &self,
        data: &Dataset<'_, Classification<L>>,
        cx: &Context<'_>,
    ) -> Result<Self::Model> {
        self.choose(data, None, data, cx)
    }

    fn needs(&self) -> Needs {
        Needs::PENALIZED
    }

    fn refits(&self, learns: Learns) -> bool {
        learns != Learns::Nothing
    }

    fn fit_prepared(
        &self,
        prepare: &dyn Prepare<Classification<L>>,
        data: &Dataset<'_, Classification<L>>,
        cx: &Context<'_>,
    ) -> Result<PipelineModel<AnyTransform, Self::Model>> {
        // All the rows decide the grid's ends, but each fold learns its own preprocessing.
        let (step, prepared) = prepare.fit(Needs::PENALIZED, data, cx)?;
        Ok(PipelineModel::new(
            step,
            self.choose(data, Some((prepare, Needs::PENALIZED)), &prepared, cx)?,
        ))
    }

    fn check_partitioned(&self) -> Result<()> {
        Fit::<Classification<L>>::check_partitioned(&self.base)?;
        check_splitter(&*self.splitter)
    }

    fn fit_partitioned(
        &self,
        data: &Partitioned<'_, Classification<L>>,
        cx: &Context<'_>,
    ) -> Result<Self::Model> {
        self.choose_partitioned(data, None, data, cx)
    }

    fn fit_prepared_partitioned(
        &self,
        prepare: &dyn Prepare<Classification<L>>,
        data: &Partitioned<'_, Classification<L>>,
        cx: &Context<'_>,
    ) -> Result<PipelineModel<AnyTransform, Self::Model>> {
        let step = prepare.fit_partitioned(Needs::PENALIZED, data, cx)?;
        let (steps, prepared) = (Some((prepare, Needs::PENALIZED)), data.transformed(&step)?);
        Ok(PipelineModel::new(step, self.choose_partitioned(data, steps, &prepared, cx)?))
    }

    fn spec(&self) -> Result<Spec> {
        Ok(Spec::of(self)?.with("metric", Value::one_or_list(self.metric.specs()?)))
    }
}
