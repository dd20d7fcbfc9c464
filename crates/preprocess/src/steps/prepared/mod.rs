//! Preparing the raw columns of a table as an estimator needs them.

mod plan;

use fitwright_core::partitioned::Partitioned;
use fitwright_core::spec::{Construct, SettingInfo};
use fitwright_core::view::{StepView, View};
use fitwright_core::{
    AnyEstimator, AnyTransform, Context, Dataset, FeatureKind, Features, Fit, FitTransform, Learns,
    Needs, PipelineModel, Predict, Prepare, Registry, Result, Spec, Step, Task, Transform,
    settings,
};
use plan::Plan;

use crate::{Imputer, ImputerModel};

/// An estimator that takes a raw table, with its missing values, categories, dates and text.
///
/// The steps follow from the columns and from what the estimator [needs](Fit::needs). They are
/// learnt from the training rows, again in each fold if the estimator has folds, and are part of
/// the model. Over partitions, text stays a category and no categories are crossed.
///
/// ```
/// # use fitwright_preprocess::prelude::*;
/// # use fitwright_linear::prelude::*;
/// let hitters = fitwright_datasets::hitters();
/// assert!(Ridge::new().fit(&hitters).is_err());
/// assert!(Prepared::new(Ridge::new()).fit(&hitters).is_ok());
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct Prepared<E> {
    estimator: E,
    options: Options,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
struct Options {
    scale: bool,
    derive: bool,
}

impl<E> Prepared<E> {
    /// The estimator, after whatever steps it needs.
    pub fn new(estimator: E) -> Self {
        Self { estimator, options: Options { scale: true, derive: true } }
    }

    /// The fitted steps alone, and the rows that the estimator would learn from.
    pub fn fit_steps<'a, T: Task>(
        &self,
        data: &Dataset<'a, T>,
        cx: &Context<'_>,
    ) -> Result<(AnyTransform, Dataset<'a, T>)>
    where
        E: Fit<T>,
    {
        Planned { options: self.options, needs: self.estimator.needs() }.fit_steps(data, cx)
    }
}

settings! {
    impl[E] Prepared<E> as "prepared", "An estimator after the steps that a raw table needs" {
        /// Whether to standardize the columns for an estimator that needs it, as by default.
        scale: bool => options.scale;
        /// Whether to derive columns from dates, text and pairs of categories, as by default.
        derive: bool => options.derive;
    }
}

impl<T: Task> Construct for Prepared<AnyEstimator<T>> {
    fn arguments() -> Vec<SettingInfo> {
        vec![SettingInfo::estimator()]
    }

    fn construct(spec: &Spec, registry: &Registry) -> Result<Self> {
        Ok(Self::new(spec.argument("estimator", registry)?))
    }
}

impl<T: Task, E: Fit<T>> Fit<T> for Prepared<E> {
    type Model = PipelineModel<AnyTransform, E::Model>;

    fn fit_with(&self, data: &Dataset<'_, T>, cx: &Context<'_>) -> Result<Self::Model> {
        let plan = Plan::new(self.options, data)?;
        let (mut steps, model) = self.estimator.fit_prepared(&plan, data, cx)?.into_parts();
        // A model that reads text for itself has forgotten the training texts. So must what is in front.
        let schema = model.schema();
        if matches!(steps.view(), StepView::Identity)
            && schema.categories().any(|(column, _)| schema.kind(column) == FeatureKind::Text)
        {
            steps = AnyTransform::identity(schema.clone());
        }
        // A linear model of the columns as they are knows their means, which spares two passes.
        let known = match (steps.view(), model.view()) {
            (StepView::Identity, View::Linear(linear)) => linear.means,
            _ => None,
        };
        let known = known.and_then(|means| ImputerModel::with_means(data.schema(), means));
        let imputer = |imputer: Imputer| known.map_or_else(|| imputer.fit(data), Ok);
        Ok(PipelineModel::new(plan.guard(steps, self.estimator.needs(), imputer)?, model))
    }

    fn needs(&self) -> Needs {
        Needs::AS_GIVEN
    }

    fn refits(&self, learns: Learns) -> bool {
        learns != Learns::Nothing && self.estimator.refits(learns.then(Learns::Features))
    }

    fn fit_prepared(
        &self,
        prepare: &dyn Prepare<T>,
        data: &Dataset<'_, T>,
        cx: &Context<'_>,
    ) -> Result<PipelineModel<AnyTransform, Self::Model>> {
        if self.refits(prepare.learns(Needs::AS_GIVEN)) {
            let steps = Planned { options: self.options, needs: self.estimator.needs() };
            return steps.then(&self.estimator).fit_prepared(prepare, data, cx);
        }
        let (outer, prepared) = prepare.fit(Needs::AS_GIVEN, data, cx)?;
        Ok(PipelineModel::new(outer, self.fit_with(&prepared, cx)?))
    }

    fn check_spreads(&self) -> Result<()> {
        self.estimator.check_spreads()
    }

    fn check_partitioned(&self) -> Result<()> {
        self.estimator.check_partitioned()
    }

    fn fit_partitioned(&self, data: &Partitioned<'_, T>, cx: &Context<'_>) -> Result<Self::Model> {
        let needs = self.estimator.needs();
        let plan = Plan::of_partitions(self.options, needs, data, cx)?;
        let (steps, model) = self.estimator.fit_prepared_partitioned(&plan, data, cx)?.into_parts();
        let steps = plan.guard(steps, needs, |imputer| imputer.fit_partitioned(data, cx))?;
        Ok(PipelineModel::new(steps, model))
    }

    fn fit_prepared_partitioned(
        &self,
        prepare: &dyn Prepare<T>,
        data: &Partitioned<'_, T>,
        cx: &Context<'_>,
    ) -> Result<PipelineModel<AnyTransform, Self::Model>> {
        if self.refits(prepare.learns(Needs::AS_GIVEN)) {
            let steps = Planned { options: self.options, needs: self.estimator.needs() };
            return steps.then(&self.estimator).fit_prepared_partitioned(prepare, data, cx);
        }
        let outer = prepare.fit_partitioned(Needs::AS_GIVEN, data, cx)?;
        let model = self.fit_partitioned(&data.transformed(&outer)?, cx)?;
        Ok(PipelineModel::new(outer, model))
    }

    fn own_metric(&self) -> Option<Spec> {
        self.estimator.own_metric()
    }

    fn spec(&self) -> Result<Spec> {
        Ok(Spec::of(self)?.with("estimator", self.estimator.spec()?))
    }
}

/// The preparation as a step, for when it follows others that are refitted in each fold.
struct Planned {
    options: Options,
    needs: Needs,
}

impl Planned {
    fn fit_steps<'a, T: Task>(
        &self,
        data: &Dataset<'a, T>,
        cx: &Context<'_>,
    ) -> Result<(AnyTransform, Dataset<'a, T>)> {
        let plan = Plan::new(self.options, data)?;
        let (steps, prepared) = plan.fit(self.needs, data, cx)?;
        Ok((plan.guard(steps, self.needs, |imputer| imputer.fit(data))?, prepared))
    }
}

impl Step for Planned {
    type Fitted = AnyTransform;

    fn needs(&self, _: Needs) -> Needs {
        Needs::AS_GIVEN
    }

    fn learns(&self) -> Learns {
        Learns::Features
    }
}

impl<T: Task> FitTransform<T> for Planned {
    fn fit_with(&self, data: &Dataset<'_, T>, cx: &Context<'_>) -> Result<AnyTransform> {
        Ok(self.fit_transform(data, cx)?.0)
    }

    fn fit_partitioned(&self, data: &Partitioned<'_, T>, cx: &Context<'_>) -> Result<AnyTransform> {
        let plan = Plan::of_partitions(self.options, self.needs, data, cx)?;
        let steps = plan.fit_partitioned(self.needs, data, cx)?;
        plan.guard(steps, self.needs, |imputer| imputer.fit_partitioned(data, cx))
    }

    fn fit_transform<'a>(
        &self,
        data: &Dataset<'a, T>,
        cx: &Context<'_>,
    ) -> Result<(AnyTransform, Features<'a>)> {
        let (steps, prepared) = self.fit_steps(&data.without_validation(), cx)?;
        Ok((steps, prepared.features().clone()))
    }
}
