//! Choosing the penalty by cross-validation.

mod grid;
mod model;

use std::sync::{Arc, OnceLock};

use fitwright_core::metric::{AnyMetric, Metrics};
use fitwright_core::select::{GridSearch, SearchModel};
use fitwright_core::spec::{Construct, SettingInfo, Value};
use fitwright_core::split::{DefaultFolds, Splitter};
use fitwright_core::{
    AnyTransform, Classification, Context, Dataset, Fit, Label, Learns, Needs, PipelineModel,
    Prepare, Registry, Result, Spec, bail, ensure,
};
use fitwright_metrics::LogLoss;
pub use model::{LogisticCvModel, LogisticCvPoint};

use crate::estimator::shared_settings;
use crate::training::Training;
use crate::{Logistic, LogisticModel};

/// [`Logistic`], with `c` and `l1_ratio` chosen by cross-validation.
///
/// Each fold walks along the values of `c`, starting every fit at the one before. The best mean
/// score wins, or among equals the smallest `c`, and is refitted on all rows.
///
/// ```
/// use fitwright_logistic::prelude::*;
/// use fitwright_metrics::Accuracy;
///
/// let search = LogisticCv::new().l1_ratios([0.5, 1.0]).metric(Accuracy);
/// let model = search.fit(&fitwright_datasets::iris())?;
/// assert!(model.best().mean > 0.95);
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

/// A `c` and an `l1_ratio`.
type Candidate = (f64, f64);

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

    fn settings(&self, (c, l1_ratio): Candidate) -> Logistic {
        self.base.clone().c(c).l1_ratio(l1_ratio)
    }

    /// The candidates, by ascending `c`.
    fn candidates<L: Label>(
        &self,
        data: &Dataset<'_, Classification<L>>,
    ) -> Result<Vec<Candidate>> {
        ensure!(!self.l1_ratios.is_empty(), Setting, "l1_ratios is empty");
        let (training, mut candidates) = (Training::new(&self.base, data)?, Vec::new());
        for &l1_ratio in &self.l1_ratios {
            self.settings((1.0, l1_ratio)).check()?;
            let cs = match (&self.cs, self.n_cs) {
                (Some(_), Some(_)) => bail!(Setting("n_cs"), "give `cs` or `n_cs`, not both"),
                (Some(cs), None) => cs.clone(),
                (None, count) => {
                    let (count, most) = (count.unwrap_or(20), usize::from(u16::MAX));
                    ensure!(
                        (1..=most).contains(&count),
                        Setting,
                        "n_cs must be from 1 to {most}, but is {count}"
                    );
                    grid::values_of_c(&training.problem, l1_ratio, count)
                }
            };
            ensure!(!cs.is_empty(), Setting, "cs is empty");
            candidates.extend(cs.into_iter().map(|c| (c, l1_ratio)));
        }
        candidates.iter().try_for_each(|&candidate| self.settings(candidate).check())?;
        candidates.sort_by(|a, b| a.0.total_cmp(&b.0).then(b.1.total_cmp(&a.1)));
        candidates.dedup();
        Ok(candidates)
    }

    fn search(
        &self,
        candidates: &[Candidate],
    ) -> GridSearch<Candidate, impl Fn(Candidate) -> Logistic + Send + Sync, M>
    where
        M: Clone + Sync,
    {
        GridSearch::new(candidates.to_vec(), |candidate| self.settings(candidate))
            .names(["c", "l1_ratio"])
            .folds(self.splitter.clone())
            .metric(self.metric.clone())
    }

    /// Adds the path of the winner's `l1_ratio` over all rows.
    fn finish<L: Label>(
        &self,
        candidates: &[Candidate],
        chosen: &SearchModel<LogisticModel<L>>,
        data: &Dataset<'_, Classification<L>>,
        cx: &Context<'_>,
    ) -> Result<LogisticCvModel<L>> {
        let on_path = candidates.iter().filter(|(_, ratio)| *ratio == chosen.model().l1_ratio());
        let settings: Vec<Logistic> = on_path.map(|&candidate| self.settings(candidate)).collect();
        let fits: Vec<_> = settings.iter().map(|_| OnceLock::new()).collect();
        Logistic::fit_many(&settings.iter().collect::<Vec<_>>(), data, cx, &|position, model| {
            fits[position].get_or_init(|| model.map(|model| model.fitted));
        });
        cx.check()?;
        let path = fits.into_iter().filter_map(|fit| fit.into_inner()?.ok()).collect();
        Ok(LogisticCvModel::new(chosen, candidates, path))
    }
}

impl<L: Label, M: Metrics<LogisticModel<L>> + Clone> Fit<Classification<L>> for LogisticCv<M> {
    type Model = LogisticCvModel<L>;

    fn fit_with(
        &self,
        data: &Dataset<'_, Classification<L>>,
        cx: &Context<'_>,
    ) -> Result<Self::Model> {
        let candidates = self.candidates(data)?;
        self.finish(&candidates, &self.search(&candidates).fit_with(data, cx)?, data, cx)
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
        let (_, prepared) = prepare.fit(self.needs(), data, cx)?;
        let candidates = self.candidates(&prepared)?;
        let (step, chosen) = self.search(&candidates).fit_prepared(prepare, data, cx)?.into_parts();
        Ok(PipelineModel::new(step, self.finish(&candidates, &chosen, &prepared, cx)?))
    }

    fn spec(&self) -> Result<Spec> {
        Ok(Spec::of(self)?.with("metric", Value::one_or_list(self.metric.specs()?)))
    }
}
