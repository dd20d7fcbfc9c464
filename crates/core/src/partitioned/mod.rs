//! Fitting rows that are not all in one memory.
//!
//! The rows are cut into [`Partitions`], which are read one at a time, on one machine or by several
//! [`Workers`]. Every worker runs the same learner on its own partitions. They meet in one
//! operation only: adding up a list of integers. This crate opens no connection; whoever starts
//! the workers supplies that operation.
//!
//! Call [`Fit::fit_partitions`](crate::Fit::fit_partitions). An estimator or a step that can be
//! fitted in this way is given the rows as a [`Partitioned`].

mod dataset;
mod folds;
mod signature;
mod survey;
mod threads;
mod workers;

pub use dataset::Partitioned;
pub use folds::check_splitter;
pub use signature::MergeTask;
pub use workers::{AllReduce, Workers};

use crate::{Dataset, Error, ErrorKind, Result, Spec, Task};

/// Is shown a partition's position among those of all workers, and its rows.
pub type Visit<'v, T> = dyn FnMut(usize, &Dataset<'_, T>) -> Result<()> + 'v;

/// The partitions that one worker holds, which may be none.
///
/// The whole dataset is the partitions of all workers, end to end in order of position. Positions
/// may have gaps, so a partition that has no rows, or no weight, is left out.
pub trait Partitions<T: Task> {
    /// Visits each partition in ascending order of position. A fit calls it several times, and must
    /// be shown the same rows each time.
    fn for_each(&self, visit: &mut Visit<'_, T>) -> Result<()>;

    /// The same partitions, if they are all in memory anyway. They are then recoded and
    /// transformed once, not in every pass.
    fn in_memory(&self) -> Option<Vec<Dataset<'_, T>>> {
        None
    }

    /// Whether a group has one number in all partitions of all workers, as it has if they were
    /// [taken](Dataset::take_rows) from one dataset. Otherwise no folds can be made by groups.
    fn numbers_groups_alike(&self) -> bool {
        false
    }
}

/// Partitions in memory, each with its position.
impl<T: Task> Partitions<T> for Vec<(usize, Dataset<'_, T>)> {
    fn for_each(&self, visit: &mut Visit<'_, T>) -> Result<()> {
        self.iter().try_for_each(|(position, rows)| visit(*position, rows))
    }

    fn in_memory(&self) -> Option<Vec<Dataset<'_, T>>> {
        Some(self.iter().map(|(_, rows)| rows.clone()).collect())
    }
}

/// The error of an estimator or step of type `S` that needs all rows in one memory.
pub(crate) fn refusal<S: ?Sized>(spec: Result<Spec>) -> Error {
    let name = spec.as_ref().map_or(std::any::type_name::<S>(), Spec::name);
    let message = format!("`{name}` cannot be fitted in batches or over partitions");
    Error::new(ErrorKind::Unsupported, message)
}

/// The error of an estimator of type `S` that is given workers, but has nothing for them to do.
#[doc(hidden)]
pub fn no_work_to_spread<S: ?Sized>(spec: Result<Spec>) -> Error {
    let name = spec.as_ref().map_or(std::any::type_name::<S>(), Spec::name);
    let message =
        format!("`{name}` has no work to spread over workers, as a search or a forest has");
    Error::new(ErrorKind::Unsupported, message)
}
