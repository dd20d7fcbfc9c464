//! From settings and rows to a model.
//!
//! The rows are binned into a [`Problem`], in `in_memory` or in `partitioned`. From there on one
//! learner serves both: `rounds` decides how many rounds to grow, and a `run` grows them.

mod defaults;
mod folds;
mod gradients;
mod in_memory;
mod partitioned;
mod problem;
mod rounds;
mod run;
mod stopping;

use std::fmt::Debug;

use fitwright_core::{Dataset, Result, Task};
pub(crate) use in_memory::{many, one, refits, with_steps};
pub(crate) use partitioned::from_partitions;
use problem::Problem;

use crate::objective::Targets;
use crate::settings::Settings;

/// What differs between the regressor and the classifier.
pub(crate) trait Estimator<T: Task>: Debug + Sync {
    fn settings(&self) -> &Settings;

    /// Whether `other` has the same loss and weighs the rows alike.
    fn has_objective_of(&self, other: &Self) -> bool;

    /// Checks that the loss and the settings suit the task.
    fn check_task(&self, task: &T) -> Result<()>;

    /// Checks that the loss is defined for these rows' targets.
    fn check_targets(&self, data: &Dataset<'_, T>) -> Result<()>;

    /// The factor on the weights of each class, if there are any, given the `totals` of the classes.
    fn class_factors(
        &self,
        task: &T,
        totals: impl FnOnce() -> Result<Vec<f64>>,
    ) -> Result<Option<Vec<f64>>>;

    fn targets<'a>(&'a self, task: &T, y: &'a [T::Code]) -> Targets<'a>;
}
