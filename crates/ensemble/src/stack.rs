//! Stacking.

use std::sync::Arc;

use fitwright_core::spec::{Construct, SettingInfo};
use fitwright_core::split::{DefaultFolds, Splitter};
use fitwright_core::{
    AnyEstimator, AnyTransform, Context, Dataset, Fit, Learns, Needs, PipelineModel, Prepare,
    Registry, Result, Spec, Task, Transform, ensure, settings,
};
use fitwright_models::ensemble::{Members, StackModel, as_columns};

use crate::blend::{estimators_argument, specs};
use crate::held_out::{HeldOut, needs};

/// An estimator that learns from the out-of-fold predictions of several others.
///
/// Its columns are `member0`, `member1`, ...: each one's prediction, or its probability of the
/// second of two classes. With more classes there is a `member0:class` for each. The members are
/// then fitted again on all rows.
#[derive(Debug, Clone)]
pub struct Stack<E, F> {
    estimators: Vec<E>,
    last: F,
    splitter: Arc<dyn Splitter>,
}

settings! {
    impl[E, F] Stack<E, F> as "stack", "An estimator that learns from the out-of-fold predictions of others" {
        /// How to make the folds. The default is [`DefaultFolds`].
        folds: impl Splitter + 'static => splitter = Arc::new(folds);
    }
}

impl<E, F> Stack<E, F> {
    /// These estimators, whose predictions go to the `last` one. Unlike ones are
    /// [boxed](Fit::boxed) first.
    pub fn new(estimators: impl IntoIterator<Item = E>, last: F) -> Self {
        Self {
            estimators: estimators.into_iter().collect(),
            last,
            splitter: Arc::new(DefaultFolds),
        }
    }

    /// Fits the last estimator on the folds of `raw`, and the members on all of `prepared`.
    fn fit_all<T: Task>(
        &self,
        prepare: Option<&dyn Prepare<T>>,
        raw: &Dataset<'_, T>,
        prepared: &Dataset<'_, T>,
        cx: &Context<'_>,
    ) -> Result<StackModel<E::Model, F::Model>>
    where
        E: Fit<T>,
        F: Fit<T>,
    {
        ensure!(
            !self.estimators.is_empty(),
            Setting("estimators"),
            "a stack needs at least one estimator"
        );
        let members = self.estimators.iter().map(|estimator| estimator.fit_with(prepared, cx));
        let members = Members(members.collect::<Result<_>>()?);
        let HeldOut { rows, outputs } =
            HeldOut::new(&self.estimators, &*self.splitter, prepare, raw, cx)?;
        let columns = as_columns(&outputs, raw.task().class_names())?;
        let held_out =
            prepared.take_rows(&rows)?.map_features(columns, |x| members.transform(x))?;
        let last = self.last.fit_with(&held_out, cx).map_err(|e| e.within("the last estimator"))?;
        Ok(StackModel::new(members, last))
    }
}

impl<T: Task> Construct for Stack<AnyEstimator<T>, AnyEstimator<T>> {
    fn arguments() -> Vec<SettingInfo> {
        vec![
            estimators_argument(),
            SettingInfo::new::<Spec>("last", "The estimator that learns from them."),
        ]
    }

    fn construct(spec: &Spec, registry: &Registry) -> Result<Self> {
        Ok(Self::new(
            spec.argument::<Vec<_>>("estimators", registry)?,
            spec.argument("last", registry)?,
        ))
    }
}

impl<T: Task, E: Fit<T>, F: Fit<T>> Fit<T> for Stack<E, F> {
    type Model = StackModel<E::Model, F::Model>;

    fn fit_with(&self, data: &Dataset<'_, T>, cx: &Context<'_>) -> Result<Self::Model> {
        self.fit_all(None, data, data, cx)
    }

    fn needs(&self) -> Needs {
        needs(&self.estimators)
    }

    fn refits(&self, learns: Learns) -> bool {
        learns != Learns::Nothing
    }

    fn fit_prepared(
        &self,
        prepare: &dyn Prepare<T>,
        data: &Dataset<'_, T>,
        cx: &Context<'_>,
    ) -> Result<PipelineModel<AnyTransform, Self::Model>> {
        let (step, prepared) = prepare.fit(self.needs(), data, cx)?;
        Ok(PipelineModel::new(step, self.fit_all(Some(prepare), data, &prepared, cx)?))
    }

    fn own_metric(&self) -> Option<Spec> {
        self.last.own_metric()
    }

    fn spec(&self) -> Result<Spec> {
        Ok(Spec::of(self)?
            .with("estimators", specs(&self.estimators)?)
            .with("last", self.last.spec()?))
    }
}
