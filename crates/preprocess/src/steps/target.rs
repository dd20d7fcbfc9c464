//! Regression on a function of the target.

use std::sync::Arc;

use fitwright_core::spec::{Construct, SettingInfo};
use fitwright_core::{
    AnyEstimator, AnyTransform, Context, Dataset, Each, Fit, Learns, Needs, PipelineModel, Prepare,
    Registry, Regression, Result, Spec, ensure, group_alike,
};

use crate::fitted::function::{Function, Map};
use crate::fitted::target::{TargetFunction, TransformedTargetModel};

/// Fits a regressor to a function of the target, and takes its predictions back to the target's
/// own units.
///
/// No correction is made for the curve: a model of the mean logarithm predicts the geometric mean.
#[derive(Debug, Clone, PartialEq)]
pub struct TransformedTarget<E> {
    function: TargetFunction,
    estimator: E,
}

impl<E> TransformedTarget<E> {
    /// The estimator on a named function of the target.
    pub fn new(function: Function, estimator: E) -> Self {
        Self {
            function: TargetFunction { forward: Map::Named(function), inverse: None },
            estimator,
        }
    }

    /// The estimator on `forward` of the target, which `inverse` undoes. Its model cannot be saved.
    pub fn with_closures(
        forward: impl Fn(f64) -> f64 + Send + Sync + 'static,
        inverse: impl Fn(f64) -> f64 + Send + Sync + 'static,
        estimator: E,
    ) -> Self {
        let forward = Map::Closure("forward".into(), Arc::new(forward));
        let inverse = Some(Map::Closure("inverse".into(), Arc::new(inverse)));
        Self { function: TargetFunction { forward, inverse }, estimator }
    }
}

impl TargetFunction {
    fn apply<'a>(&self, data: &Dataset<'a, Regression>) -> Result<Dataset<'a, Regression>> {
        let size = data.y().iter().fold(0.0, |size: f64, y| size.max(y.abs()));
        let transform = |(row, &y): (usize, &f64)| {
            let (function, value) = (&self.forward, self.forward.call(y));
            if data.weight(row) == 0.0 {
                return Ok(if value.is_finite() { value } else { 0.0 });
            }
            ensure!(
                value.is_finite(),
                Data { row: row },
                "{function:?} is undefined for the target {y} in row {row}"
            );
            if let Some(back) = self.inverse.as_ref().map(|inverse| inverse.call(value)) {
                ensure!(
                    (back - y).abs() <= 1e-6 * size,
                    Setting,
                    "inverse does not undo forward: the target {y} in row {row} comes back as {back}"
                );
            }
            Ok(value)
        };
        let y = data.y().iter().enumerate().map(transform).collect::<Result<Vec<f64>>>()?;
        let transformed = data.with_targets(y)?;
        match data.validation().map(|rows| self.apply(rows)) {
            Some(rows) => {
                transformed.with_validation(&rows.map_err(|e| e.within("validation rows"))?)
            }
            None => Ok(transformed),
        }
    }

    fn around<M>(&self, model: M) -> TransformedTargetModel<M> {
        TransformedTargetModel { function: self.clone(), model }
    }
}

fitwright_core::settings! {
    impl[E] TransformedTarget<E> as "transformed-target", "A regressor that is fitted to a function of the target" {}
}

impl Construct for TransformedTarget<AnyEstimator<Regression>> {
    fn arguments() -> Vec<SettingInfo> {
        vec![
            SettingInfo::estimator(),
            SettingInfo::new::<Function>("function", "The function of the target."),
        ]
    }

    fn construct(spec: &Spec, registry: &Registry) -> Result<Self> {
        Ok(Self::new(spec.argument("function", registry)?, spec.argument("estimator", registry)?))
    }
}

impl<E: Fit<Regression>> Fit<Regression> for TransformedTarget<E> {
    type Model = TransformedTargetModel<E::Model>;

    fn fit_with(&self, data: &Dataset<'_, Regression>, cx: &Context<'_>) -> Result<Self::Model> {
        Ok(self.function.around(self.estimator.fit_with(&self.function.apply(data)?, cx)?))
    }

    fn fit_many(
        all: &[&Self],
        data: &Dataset<'_, Regression>,
        cx: &Context<'_>,
        each: &Each<'_, Self::Model>,
    ) {
        for group in group_alike(all, |a, b| a.function == b.function) {
            let function = &all[group[0]].function;
            let inner: Vec<&E> = group.iter().map(|&at| &all[at].estimator).collect();
            match function.apply(data) {
                Ok(data) => E::fit_many(&inner, &data, cx, &|at, model| {
                    each(group[at], model.map(|model| function.around(model)));
                }),
                Err(error) => group.iter().for_each(|&at| each(at, Err(error.clone()))),
            }
        }
    }

    fn needs(&self) -> Needs {
        self.estimator.needs()
    }

    fn refits(&self, learns: Learns) -> bool {
        self.estimator.refits(learns)
    }

    fn fit_prepared(
        &self,
        prepare: &dyn Prepare<Regression>,
        data: &Dataset<'_, Regression>,
        cx: &Context<'_>,
    ) -> Result<PipelineModel<AnyTransform, Self::Model>> {
        let fitted = self.estimator.fit_prepared(prepare, &self.function.apply(data)?, cx)?;
        let (step, model) = fitted.into_parts();
        Ok(PipelineModel::new(step, self.function.around(model)))
    }

    fn spec(&self) -> Result<Spec> {
        let function = self.function.forward.savable()?.to_string();
        Ok(Spec::of(self)?.with("estimator", self.estimator.spec()?).with("function", function))
    }
}
