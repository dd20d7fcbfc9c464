//! Blending by greedy selection.

use std::sync::Arc;

use fitwright_core::spec::{Construct, SettingInfo};
use fitwright_core::split::{DefaultFolds, Splitter};
use fitwright_core::{
    AnyEstimator, AnyTransform, Context, Dataset, Fit, Learns, Needs, PipelineModel, Prepare,
    Registry, Result, Spec, Task, ensure, settings,
};

use crate::held_out::{HeldOut, needs, outputs};
use crate::selection::of_truth;
use crate::{BlendModel, Selection};

/// A weighted mean of several estimators' predictions or probabilities.
///
/// The weights come from [greedy selection](Selection) on out-of-fold predictions, unless they are
/// given. Each estimator that has any weight is then fitted on all rows.
#[derive(Debug, Clone)]
pub struct Blend<E> {
    estimators: Vec<E>,
    weights: Option<Vec<f64>>,
    splitter: Arc<dyn Splitter>,
    rounds: usize,
}

settings! {
    impl[E] Blend<E> as "blend", "A weighted mean of estimators, chosen on out-of-fold predictions" {
        /// A weight for each estimator, in any unit, in place of choosing them. A regressor's may
        /// be negative, if the sum is positive.
        weights: impl IntoIterator<Item = f64> => weights = Some(weights.into_iter().collect());
        /// How to make the folds that choose. The default is [`DefaultFolds`].
        folds: impl Splitter + 'static => splitter = Arc::new(folds);
        /// The rounds of selection, each of which adds one share. The default is 40.
        rounds: usize => rounds;
    }
}

impl<E> Blend<E> {
    /// A blend of these estimators. Unlike ones are [boxed](Fit::boxed) first.
    pub fn new(estimators: impl IntoIterator<Item = E>) -> Self {
        let estimators = estimators.into_iter().collect();
        Self { estimators, weights: None, splitter: Arc::new(DefaultFolds), rounds: 40 }
    }

    fn choose<T: Task>(
        &self,
        prepare: Option<&dyn Prepare<T>>,
        data: &Dataset<'_, T>,
        cx: &Context<'_>,
    ) -> Result<Vec<f64>>
    where
        E: Fit<T>,
    {
        let count = self.estimators.len();
        ensure!(count > 0, Setting("estimators"), "a blend needs at least one estimator");
        ensure!(self.rounds > 0, Setting("rounds"), "rounds must be at least 1, but is 0");
        if let Some(weights) = &self.weights {
            ensure!(
                weights.len() == count && weights.iter().all(|weight| weight.is_finite()),
                Setting("weights"),
                "weights must be {count} finite numbers, but are {weights:?}"
            );
            return Ok(weights.clone());
        }
        ensure!(
            data.offsets().is_none(),
            Unsupported,
            "a blend cannot choose its weights on rows with an offset or exposure; give `weights`"
        );
        let HeldOut { rows, outputs } =
            HeldOut::new(&self.estimators, &*self.splitter, prepare, data, cx)?;
        let classes =
            T::as_classes(data.y()).map(|all| rows.iter().map(|&row| all[row]).collect::<Vec<_>>());
        let mut selection = Selection::new(data, &rows);
        for outputs in outputs {
            selection.add(of_truth(&outputs, classes.as_deref()))?;
        }
        Ok(selection.choose(self.rounds, count).0.into_iter().map(|count| count as f64).collect())
    }

    fn fit_members<T: Task>(
        &self,
        mut weights: Vec<f64>,
        data: &Dataset<'_, T>,
        cx: &Context<'_>,
    ) -> Result<BlendModel<E::Model>>
    where
        E: Fit<T>,
    {
        let fit = |(estimator, _): (&E, _)| {
            let member = cx.check().and_then(|()| estimator.fit_with(data, cx))?;
            outputs(&member, &data.features().take_rows(&[])?).map(|_| member)
        };
        let chosen = self.estimators.iter().zip(&weights).filter(|(_, weight)| **weight != 0.0);
        let members = chosen.map(fit).collect::<Result<_>>()?;
        weights.retain(|&weight| weight != 0.0);
        BlendModel::new(members, &weights)
    }
}

/// The argument `estimators` of a blend or a stack.
pub(crate) fn estimators_argument() -> SettingInfo {
    SettingInfo::new::<Vec<Spec>>("estimators", "The estimators to combine.")
}

pub(crate) fn specs<T: Task, E: Fit<T>>(estimators: &[E]) -> Result<Vec<Spec>> {
    estimators.iter().map(E::spec).collect()
}

impl<T: Task> Construct for Blend<AnyEstimator<T>> {
    fn arguments() -> Vec<SettingInfo> {
        vec![estimators_argument()]
    }

    fn construct(spec: &Spec, registry: &Registry) -> Result<Self> {
        Ok(Self::new(spec.argument::<Vec<_>>("estimators", registry)?))
    }
}

impl<T: Task, E: Fit<T>> Fit<T> for Blend<E> {
    type Model = BlendModel<E::Model>;

    fn fit_with(&self, data: &Dataset<'_, T>, cx: &Context<'_>) -> Result<Self::Model> {
        self.fit_members(self.choose(None, data, cx)?, data, cx)
    }

    fn needs(&self) -> Needs {
        needs(&self.estimators)
    }

    fn refits(&self, learns: Learns) -> bool {
        self.weights.is_none() && learns != Learns::Nothing
    }

    fn fit_prepared(
        &self,
        prepare: &dyn Prepare<T>,
        data: &Dataset<'_, T>,
        cx: &Context<'_>,
    ) -> Result<PipelineModel<AnyTransform, Self::Model>> {
        let weights = self.choose(Some(prepare), data, cx)?;
        let (step, prepared) = prepare.fit(self.needs(), data, cx)?;
        Ok(PipelineModel::new(step, self.fit_members(weights, &prepared, cx)?))
    }

    fn spec(&self) -> Result<Spec> {
        Ok(Spec::of(self)?.with("estimators", specs(&self.estimators)?))
    }
}
