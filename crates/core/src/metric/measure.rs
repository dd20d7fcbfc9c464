//! Measuring predictions, and the models that make them.

use super::{Direction, Gives, Pooling};
use crate::{Dataset, Predict, Result, Spec};

/// A measure of how good predictions are.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a metric",
    note = "use one such as `Rmse` or `Accuracy`, or make one from a closure with `minimize` or `maximize`"
)]
pub trait Metric: Send + Sync {
    /// What it needs from a model: [`Values`](super::Values), [`Labels`](super::Labels),
    /// [`Scores`](super::Scores) or [`Probabilities`](super::Probabilities).
    type Input: 'static;

    /// The name in results, such as `rmse`.
    fn name(&self) -> String;

    /// Which way it improves.
    fn direction(&self) -> Direction;

    /// The score, or an [`Undefined`](crate::ErrorKind::Undefined) error; never NaN.
    fn measure(&self, input: &Self::Input) -> Result<f64>;

    /// Whether it is the square root of a mean over the rows, as RMSE is. The scores of single rows
    /// are then pooled by their squares.
    fn is_root(&self) -> bool {
        false
    }

    /// What it keeps of each partition in [`score_partitions`](super::score_partitions). The
    /// default is always right.
    fn pooling(&self) -> Pooling {
        Pooling::Rows
    }

    /// Its name and settings. One declared with [`settings!`](crate::settings) returns `Spec::of(self)`.
    fn spec(&self) -> Result<Spec> {
        crate::spec::no_spec::<Self>()
    }
}

impl<M: Metric + ?Sized> Metric for std::sync::Arc<M> {
    type Input = M::Input;

    fn name(&self) -> String {
        (**self).name()
    }

    fn direction(&self) -> Direction {
        (**self).direction()
    }

    fn is_root(&self) -> bool {
        (**self).is_root()
    }

    fn pooling(&self) -> Pooling {
        (**self).pooling()
    }

    fn measure(&self, input: &M::Input) -> Result<f64> {
        (**self).measure(input)
    }

    fn spec(&self) -> Result<Spec> {
        (**self).spec()
    }
}

/// Measuring a model on labelled rows. Every model has it.
pub trait Score: Predict {
    /// The metric on these rows, with their weights.
    fn score<M: Metric>(&self, data: &Dataset<'_, Self::Task>, metric: M) -> Result<f64>
    where
        Self: Gives<M::Input>,
    {
        metric.measure(&self.give(data)?)
    }
}

impl<M: Predict> Score for M {}
