//! Intervals whose widths follow each row's noise.

use std::sync::Arc;

use fitwright_core::spec::{Construct, SettingInfo};
use fitwright_core::split::{DefaultFolds, Splitter};
use fitwright_core::view::{View, Wrapper};
use fitwright_core::{
    AnyEstimator, AnyModel, AnyTransform, Context, Dataset, Features, Fit, FromPart, Learns, Needs,
    Part, PipelineModel, Predict, Prepare, Registry, Regression, Result, Schema, Spec,
};

use super::bound::check_coverage;
use super::widths::Widths;
use crate::held_out::cross_fit;

/// A regressor whose model gives [intervals](super::PredictIntervals) that are wide where its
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

/// A fitted [`AdaptiveConformal`]. It predicts as the model inside does.
#[derive(Debug, Clone)]
pub struct AdaptiveConformalModel {
    model: AnyModel<Regression>,
    widths: Widths,
}

const KIND: &str = "adaptive_conformal";

impl Predict for AdaptiveConformalModel {
    type Task = Regression;

    fn schema(&self) -> &Schema {
        self.model.schema()
    }

    fn task(&self) -> &Regression {
        &Regression
    }

    fn compute(&self, x: &Features<'_>) -> Result<Vec<f64>> {
        self.model.compute(x)
    }

    fn view(&self) -> View<'_> {
        View::Wrapper(Wrapper::new(&self.model).holding(&self.widths))
    }

    fn to_part(&self) -> Result<Part> {
        let Widths { ends, spread } = &self.widths;
        Part::wrapping(KIND, ends, vec![self.model.to_part()?, spread.to_part()?])
    }
}

impl FromPart for AdaptiveConformalModel {
    const KIND: &'static str = KIND;

    fn from_part(part: &Part, registry: &Registry) -> Result<Self> {
        let [model, spread] = part.children_exactly()?;
        let spread = AnyModel::from_part(spread, registry)?;
        let widths = Widths { ends: part.content(KIND)?, spread };
        widths.validate()?;
        Ok(Self { model: AnyModel::from_part(model, registry)?, widths })
    }
}
