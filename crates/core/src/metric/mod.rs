//! What a metric is. `fitwright-metrics` has the usual ones.

mod any;
mod closure;
mod input;
mod pool;
mod set;

pub use any::AnyMetric;
pub use closure::{MetricFn, maximize, minimize};
pub(crate) use input::check_shape;
pub use input::{Gives, Labels, Probabilities, Scores, Values};
pub use pool::{Pooling, score_partitions};
use serde::{Deserialize, Serialize};
pub use set::{Evaluation, MetricInfo, Metrics};

use crate::{Result, Spec};

/// Which way a metric improves. No score is ever negated.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Direction {
    /// Lower is better, as for an error.
    Minimize,
    /// Higher is better, as for accuracy.
    Maximize,
}

impl Direction {
    /// Orders two scores with the better one first.
    pub fn order(self, a: f64, b: f64) -> std::cmp::Ordering {
        // Adding zero makes −0 tie with 0.
        match self {
            Self::Minimize => (a + 0.0).total_cmp(&(b + 0.0)),
            Self::Maximize => (b + 0.0).total_cmp(&(a + 0.0)),
        }
    }
}

/// A measure of how good predictions are.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a metric",
    note = "use one such as `Rmse` or `Accuracy`, or make one from a closure with `minimize` or `maximize`"
)]
pub trait Metric: Send + Sync {
    /// What it needs from a model: [`Values`], [`Labels`], [`Scores`] or [`Probabilities`].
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

    /// What it keeps of each partition in [`score_partitions`]. The default is always right.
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
