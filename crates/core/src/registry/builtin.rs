//! What this crate registers: splitters, pipelines and searches.

use super::Entry;
use crate::select::search_entries;
use crate::spec::{Construct, SettingInfo};
use crate::split::{
    ContiguousKFold, DefaultFolds, GroupKFold, Holdout, KFold, LeaveOneOut, ListedFolds,
    PredefinedFolds, ShuffleSplit, StratifiedGroupKFold, StratifiedKFold, TimeSeriesSplit,
};
use crate::{
    AnyEstimator, AnyStep, Fit, FitTransform, Registry, Result, Spec, Step, Task, bail, settings,
};

impl Registry {
    pub(super) fn splitters(self) -> Self {
        self.splitter::<KFold>()
            .splitter::<StratifiedKFold>()
            .splitter::<GroupKFold>()
            .splitter::<StratifiedGroupKFold>()
            .splitter::<ContiguousKFold>()
            .splitter::<LeaveOneOut>()
            .also_called("loo")
            .splitter::<TimeSeriesSplit>()
            .splitter::<Holdout>()
            .splitter::<ShuffleSplit>()
            .splitter::<PredefinedFolds>()
            .splitter::<DefaultFolds>()
            .splitter::<ListedFolds>()
    }

    pub(super) fn wrappers<T: Task>(self) -> Self {
        let pipeline = Entry::new::<Pipeline<T>, AnyEstimator<T>>(|spec, all| {
            Pipeline::from_spec(spec, all)?.estimator()
        });
        let pipeline = pipeline.or_as(|spec, all| Pipeline::<T>::from_spec(spec, all)?.step());
        search_entries::<T>()
            .into_iter()
            .chain([pipeline])
            .fold(self, Self::entry)
            .estimator::<crate::WithOffsets<AnyEstimator<T>>, T>()
    }
}

/// The parts of a pipeline, before they are joined.
struct Pipeline<T: Task> {
    steps: Option<AnyStep<T>>,
    model: Option<AnyEstimator<T>>,
}

settings! {
    impl[T: Task] Pipeline<T> as "pipeline", "Preprocessing steps, and then a model" {}
}

impl<T: Task> Construct for Pipeline<T> {
    fn arguments() -> Vec<SettingInfo> {
        vec![
            SettingInfo::new::<Vec<AnyStep<T>>>(
                "steps",
                "The steps, in the order they are applied.",
            ),
            SettingInfo::new::<Spec>("model", "The estimator that is fitted on their output."),
        ]
    }

    fn construct(spec: &Spec, registry: &Registry) -> Result<Self> {
        let steps: Vec<AnyStep<T>> = spec.argument("steps", registry)?;
        let steps = steps.into_iter().reduce(|first, next| FitTransform::boxed(first.then(next)));
        Ok(Self { steps, model: spec.argument("model", registry)? })
    }
}

impl<T: Task> Pipeline<T> {
    fn estimator(self) -> Result<AnyEstimator<T>> {
        match (self.steps, self.model) {
            (Some(steps), Some(model)) => Ok(Fit::boxed(steps.then(model))),
            (None, Some(model)) => Ok(model),
            (_, None) => bail!(Setting("model"), "a pipeline needs a `model` after its steps"),
        }
    }

    fn step(self) -> Result<AnyStep<T>> {
        match (self.steps, self.model) {
            (Some(steps), None) => Ok(steps),
            _ => {
                bail!(Setting("steps"), "a pipeline that is a step needs `steps`, and no `model`")
            }
        }
    }
}
