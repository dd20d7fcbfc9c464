//! Metrics that are chosen at run time.

use std::fmt;
use std::sync::Arc;

use super::{Evaluation, MetricInfo, Metrics};
use crate::spec::{Kind, SettingValue, Value};
use crate::{AnyModel, Predict, Registry, Result, Spec, Task, ensure};

/// Any metric, or several, for models of task `T`. One that needs what the model lacks, such as
/// probabilities, is an error at run time.
#[derive(Clone)]
pub struct AnyMetric<T: Task>(Vec<Arc<dyn Metrics<AnyModel<T>>>>);

impl<T: Task> AnyMetric<T> {
    /// Hides the type of a metric, or of a tuple of them.
    pub fn new(metrics: impl Metrics<AnyModel<T>> + 'static) -> Self {
        Self(vec![Arc::new(metrics)])
    }
}

impl<T: Task, M: Predict<Task = T>> Metrics<M> for AnyMetric<T> {
    fn describe(&self) -> Vec<MetricInfo> {
        self.0.describe()
    }

    fn measure_all(&self, evaluation: &mut Evaluation<'_, M>) -> Vec<Result<f64>> {
        evaluation.boxed(|evaluation| self.0.measure_all(evaluation))
    }

    fn specs(&self) -> Result<Vec<Spec>> {
        self.0.specs()
    }
}

/// Several metrics as one, which share the predictions that they need.
impl<T: Task> FromIterator<Self> for AnyMetric<T> {
    fn from_iter<I: IntoIterator<Item = Self>>(metrics: I) -> Self {
        Self(metrics.into_iter().flat_map(|metric| metric.0).collect())
    }
}

/// One metric's spec, or a list of them.
impl<T: Task> SettingValue for AnyMetric<T> {
    fn kind() -> Kind {
        Kind::Metric
    }

    fn to_value(&self) -> Result<Value> {
        self.0.specs().map(Value::one_or_list)
    }

    fn from_value(value: &Value, registry: &Registry) -> Result<Self> {
        let items = value.items();
        ensure!(!items.is_empty(), Setting, "expected a metric");
        let build = |item: Value| Ok(registry.build::<Self>(&item.try_into()?)?.0);
        Ok(Self(items.into_iter().map(build).collect::<Result<Vec<_>>>()?.concat()))
    }
}

impl<T: Task> fmt::Debug for AnyMetric<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.0.describe().iter().map(|metric| &metric.name)).finish()
    }
}
