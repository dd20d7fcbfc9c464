//! Intervals whose widths follow each row's noise.

use std::sync::Arc;

use fitwright_core::spec::{Construct, SettingInfo};
use fitwright_core::split::{DefaultFolds, Splitter};
use fitwright_core::{
    AnyEstimator, AnyModel, AnyTransform, Context, Dataset, Fit, Learns, Needs, PipelineModel,
    Predict, Prepare, Registry, Regression, Result, Spec,
};

use crate::AdaptiveConformalModel;
use crate::fitted::conformal::bound::check_coverage;
use crate::fitted::conformal::widths::Widths;
use crate::wrappers::held_out::cross_fit;

/// A regressor whose model gives [intervals](crate::PredictIntervals) that are wide where its
/// errors are large, and reach further on the side to which they lean.
///
/// A second estimator, `spread`, learns the size of the held-out errors from the features and the
/// prediction. Each error is divided by the size expected of it, again on held-out rows, and the
/// two tails of those ratios set the ends (normalized conformal prediction; Lei and others, 2018).
/// If the rows have times, only the latest set the ends. Coverage is close to the target, but
/// unlike that of [`Conformal`](super::Conformal) it is not proven.
///
/// ```
/// # use fitwright_calibrate::prelude::*;
/// # use fitwright_linear::prelude::*;
/// # use fitwright_tree::prelude::*;
/// let data = fitwright_datasets::diabetes();
/// let spread = TreeRegressor::new().min_samples_leaf(60);
/// let model = AdaptiveConformal::new(Ols::new(), spread).coverage(0.8).fit(&data)?;
/// let intervals = model.predict_intervals(&data)?;
/// assert!(intervals.iter().all(|interval| interval.contains(interval.prediction)));
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct AdaptiveConformal<E> {
    estimator: E,
    spread: AnyEstimator<Regression>,
    coverage: f64,
    splitter: Arc<dyn Splitter>,
}

fitwright_core::settings! {
    impl[E] AdaptiveConformal<E> as "adaptive-conformal", "A regressor with intervals that follow each row's noise" {
        /// The share of new rows to cover, between 0 and 1. The default is 0.9.
        coverage: f64 => coverage;
        /// The folds that give the held-out errors. The default is [`DefaultFolds`].
        folds: impl Splitter + 'static => splitter = Arc::new(folds);
    }
}

impl<E> AdaptiveConformal<E> {
    /// Covers 90% of new rows. `spread` is fitted on positive targets, and on the features as they
    /// are given here.
    pub fn new(estimator: E, spread: impl Fit<Regression> + 'static) -> Self {
        Self { estimator, spread: spread.boxed(), coverage: 0.9, splitter: Arc::new(DefaultFolds) }
    }
}

impl Construct for AdaptiveConformal<AnyEstimator<Regression>> {
    fn arguments() -> Vec<SettingInfo> {
        let doc = "The regressor that learns the size of the errors.";
        vec![SettingInfo::estimator(), SettingInfo::new::<Spec>("spread", doc)]
    }

    fn construct(spec: &Spec, registry: &Registry) -> Result<Self> {
        let spread: AnyEstimator<Regression> = spec.argument("spread", registry)?;
        Ok(Self::new(spec.argument("estimator", registry)?, spread))
    }
}

impl<E: Fit<Regression>> AdaptiveConformal<E> {
    fn fit_after(
        &self,
        prepare: Option<&dyn Prepare<Regression>>,
        data: &Dataset<'_, Regression>,
        cx: &Context<'_>,
    ) -> Result<AdaptiveConformalModel> {
        check_coverage(self.coverage)?;
        let (model, held_out) = cross_fit(&self.estimator, &self.splitter, prepare, data, cx)?;
        let widths = Widths::fit(&self.spread, self.coverage, data, &held_out, cx)?;
        Ok(AdaptiveConformalModel { model: AnyModel::new(model), widths })
    }
}

impl<E: Fit<Regression>> Fit<Regression> for AdaptiveConformal<E> {
    type Model = AdaptiveConformalModel;

    fn fit_with(&self, data: &Dataset<'_, Regression>, cx: &Context<'_>) -> Result<Self::Model> {
        self.fit_after(None, data, cx)
    }

    /// The steps go inside the model, since the spread is learnt from the columns before them.
    fn fit_prepared(
        &self,
        prepare: &dyn Prepare<Regression>,
        data: &Dataset<'_, Regression>,
        cx: &Context<'_>,
    ) -> Result<PipelineModel<AnyTransform, Self::Model>> {
        let model = self.fit_after(Some(prepare), data, cx)?;
        Ok(PipelineModel::new(AnyTransform::identity(model.schema().clone()), model))
    }

    fn needs(&self) -> Needs {
        self.estimator.needs()
    }

    fn refits(&self, learns: Learns) -> bool {
        learns != Learns::Nothing
    }

    fn own_metric(&self) -> Option<Spec> {
        self.estimator.own_metric()
    }

    fn spec(&self) -> Result<Spec> {
        let spec = Spec::of(self)?.with("estimator", self.estimator.spec()?);
        Ok(spec.with("spread", self.spread.spec()?))
    }
}
