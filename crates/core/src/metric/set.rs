//! One metric or several, measured from one set of predictions.

use std::any::Any;
use std::fmt;
use std::sync::Arc;

use super::pool::Pools;
use super::{Gives, Metric, MetricInfo};
use crate::partitioned::Workers;
use crate::{AnyModel, Dataset, Predict, Result, Spec, ensure};

/// A model and the rows to measure it on. It predicts once for each kind of input.
pub struct Evaluation<'a, M: Predict> {
    model: &'a M,
    /// The rows, unless all partitions have been pooled.
    data: Option<&'a Dataset<'a, M::Task>>,
    inputs: Vec<Box<dyn Any>>,
    pools: Option<(&'a mut Pools, Workers<'a>)>,
}

impl<'a, M: Predict> Evaluation<'a, M> {
    /// Prepares to measure `model` on `data`.
    pub fn new(model: &'a M, data: &'a Dataset<'a, M::Task>) -> Self {
        Self { model, data: Some(data), inputs: Vec::new(), pools: None }
    }

    /// Adds a partition to the `pools`, and gives scores of 0. Without one, it scores the pools.
    pub(super) fn pooled(
        model: &'a M,
        data: Option<&'a Dataset<'a, M::Task>>,
        pools: &'a mut Pools,
        workers: Workers<'a>,
    ) -> Self {
        Self { model, data, inputs: Vec::new(), pools: Some((pools, workers)) }
    }

    /// Lets `measure` see the model in a box. The two share their predictions.
    pub(super) fn boxed<R>(
        &mut self,
        measure: impl FnOnce(&mut Evaluation<'_, AnyModel<M::Task>>) -> R,
    ) -> R {
        let (model, inputs) = (AnyModel::new(self.model.clone()), std::mem::take(&mut self.inputs));
        let pools = self.pools.as_mut().map(|(pools, workers)| (&mut **pools, *workers));
        let mut boxed = Evaluation { model: &model, data: self.data, inputs, pools };
        let result = measure(&mut boxed);
        self.inputs = boxed.inputs;
        result
    }

    /// The score by one metric.
    pub fn measure<A: Metric + ?Sized>(&mut self, metric: &A) -> Result<f64>
    where
        M: Gives<A::Input>,
    {
        let input = self.data.map(|data| shared_input(self.model, data, &mut self.inputs));
        let score = match (input, &mut self.pools) {
            (Some(input), None) => metric.measure(input?)?,
            (Some(input), Some((pools, _))) => pools.add(metric, input).map(|()| 0.0)?,
            (None, Some((pools, workers))) => pools.finish(metric, *workers)?,
            (None, None) => unreachable!("an evaluation has rows or pools"),
        };
        ensure!(!score.is_nan(), Undefined, "{} is undefined on these rows", metric.name());
        Ok(score)
    }
}

/// What the model gives for these rows, from among the `inputs` if it is there already.
fn shared_input<'i, I: 'static, M: Gives<I>>(
    model: &M,
    data: &Dataset<'_, M::Task>,
    inputs: &'i mut Vec<Box<dyn Any>>,
) -> Result<&'i I> {
    if !inputs.iter().any(|input| input.is::<I>()) {
        inputs.push(Box::new(model.give(data)?));
    }
    Ok(inputs.iter().find_map(|input| input.downcast_ref()).expect("it was added"))
}

impl<M: Predict> fmt::Debug for Evaluation<'_, M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Evaluation").finish_non_exhaustive()
    }
}

/// One [`Metric`] that suits model `M`, a tuple of them, or a `Vec<Arc<dyn Metrics<M>>>`.
///
/// Where something is chosen by several metrics, the first decides.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a metric, or a tuple of metrics, for `{M}`",
    note = "a search needs one: `.metric(Rmse)` or `.metric(Accuracy)`"
)]
pub trait Metrics<M: Predict>: Send + Sync {
    /// The name and direction of each metric.
    fn describe(&self) -> Vec<MetricInfo>;

    /// The score by each metric, in the same order.
    fn measure_all(&self, evaluation: &mut Evaluation<'_, M>) -> Vec<Result<f64>>;

    /// The spec of each metric, in the same order.
    fn specs(&self) -> Result<Vec<Spec>>;
}

impl<A: Metric, M: Gives<A::Input>> Metrics<M> for A {
    fn describe(&self) -> Vec<MetricInfo> {
        vec![MetricInfo { name: self.name(), direction: self.direction(), is_root: self.is_root() }]
    }

    fn measure_all(&self, evaluation: &mut Evaluation<'_, M>) -> Vec<Result<f64>> {
        vec![evaluation.measure(self)]
    }

    fn specs(&self) -> Result<Vec<Spec>> {
        Ok(vec![self.spec()?])
    }
}

impl<M: Predict> Metrics<M> for Vec<Arc<dyn Metrics<M>>> {
    fn describe(&self) -> Vec<MetricInfo> {
        self.iter().flat_map(|metrics| (**metrics).describe()).collect()
    }

    fn measure_all(&self, evaluation: &mut Evaluation<'_, M>) -> Vec<Result<f64>> {
        self.iter().flat_map(|metrics| (**metrics).measure_all(evaluation)).collect()
    }

    fn specs(&self) -> Result<Vec<Spec>> {
        Ok(self.iter().map(|metrics| (**metrics).specs()).collect::<Result<Vec<_>>>()?.concat())
    }
}

macro_rules! tuples {
    ($(($($type:ident $index:tt),+))*) => {$(
        impl<M: Predict, $($type: Metrics<M>),+> Metrics<M> for ($($type,)+) {
            fn describe(&self) -> Vec<MetricInfo> {
                [$(self.$index.describe()),+].concat()
            }

            fn measure_all(&self, evaluation: &mut Evaluation<'_, M>) -> Vec<Result<f64>> {
                [$(self.$index.measure_all(evaluation)),+].concat()
            }

            fn specs(&self) -> Result<Vec<Spec>> {
                Ok([$(self.$index.specs()?),+].concat())
            }
        }
    )*};
}

tuples! {
    (A 0, B 1)
    (A 0, B 1, C 2)
    (A 0, B 1, C 2, D 3)
    (A 0, B 1, C 2, D 3, E 4)
    (A 0, B 1, C 2, D 3, E 4, F 5)
}
