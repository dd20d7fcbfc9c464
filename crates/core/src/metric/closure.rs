//! Metrics made from closures.

use std::fmt;
use std::sync::Arc;

use super::{Direction, Metric};
use crate::{Result, ensure};

/// A metric made by [`minimize`] or [`maximize`].
pub struct MetricFn<I> {
    name: String,
    direction: Direction,
    measure: Arc<dyn Fn(&I) -> f64 + Send + Sync>,
}

/// A metric for which lower is better. The closure's argument says what it needs from a model,
/// and it returns NaN where it is undefined.
///
/// ```
/// use fitwright_core::metric::{Values, minimize};
///
/// let worst_error = minimize("worst error", |rows: &Values| {
///     let errors = rows.truth.iter().zip(&rows.predicted).map(|(t, p)| (t - p).abs());
///     errors.fold(0.0, f64::max)
/// });
/// ```
pub fn minimize<I>(name: &str, measure: impl Fn(&I) -> f64 + Send + Sync + 'static) -> MetricFn<I> {
    MetricFn { name: name.to_owned(), direction: Direction::Minimize, measure: Arc::new(measure) }
}

/// A metric for which higher is better; otherwise like [`minimize`].
pub fn maximize<I>(name: &str, measure: impl Fn(&I) -> f64 + Send + Sync + 'static) -> MetricFn<I> {
    MetricFn { direction: Direction::Maximize, ..minimize(name, measure) }
}

impl<I: 'static> Metric for MetricFn<I> {
    type Input = I;

    fn name(&self) -> String {
        self.name.clone()
    }

    fn direction(&self) -> Direction {
        self.direction
    }

    fn measure(&self, input: &I) -> Result<f64> {
        let score = (self.measure)(input);
        ensure!(!score.is_nan(), Undefined, "{} is undefined on these rows", self.name);
        Ok(score)
    }
}

impl<I> Clone for MetricFn<I> {
    fn clone(&self) -> Self {
        Self { name: self.name.clone(), direction: self.direction, measure: self.measure.clone() }
    }
}

impl<I> fmt::Debug for MetricFn<I> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("MetricFn").field("name", &self.name).finish_non_exhaustive()
    }
}
