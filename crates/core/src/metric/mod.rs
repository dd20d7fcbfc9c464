//! What a metric is. `fitwright-metrics` has the usual ones.

mod info;

#[cfg(feature = "fit")]
mod any;
#[cfg(feature = "fit")]
mod closure;
#[cfg(feature = "fit")]
mod input;
#[cfg(feature = "fit")]
pub(crate) mod measure;
#[cfg(feature = "fit")]
mod pool;
#[cfg(feature = "fit")]
mod set;

pub use info::{Direction, MetricInfo};

#[cfg(feature = "fit")]
pub use self::{
    any::AnyMetric,
    closure::{MetricFn, maximize, minimize},
    input::{Gives, Labels, Probabilities, Scores, Values},
    measure::Metric,
    pool::{Pooling, score_partitions, score_partitions_each},
    set::{Evaluation, Metrics},
};
#[cfg(feature = "fit")]
pub(crate) use input::check_shape;
