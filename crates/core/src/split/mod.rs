//! Dividing rows into training and test sets.
//!
//! [`Holdout`] and [`KFold`] suit themselves to the rows, and every test set and inner fold comes
//! from them unless another splitter is named.
//!
//! - Rows with [times](crate::Dataset::with_times) are tested only after training on earlier ones.
//! - Each [group](crate::Dataset::with_groups) stays on one side.
//! - Where there are no groups, copies of a row stay on one side, unless rows repeat by nature.
//! - A shuffle keeps the shares of the classes, unless it is told not to.
//!
//! All splitters count rows, not weights.

mod copies;
mod deal;
mod fold;
mod gathered;
mod groups;
mod holdout;
mod keyed;
mod kfold;
mod listed;
mod ordered;
mod predefined;
mod rows;
mod timeline;

pub(crate) use copies::{Copies, CopyFinder, CopySource};
pub use fold::Fold;
pub use gathered::{GatheredRows, LocalRows};
pub use holdout::{Holdout, ShuffleSplit};
pub use kfold::{GroupKFold, KFold, StratifiedGroupKFold, StratifiedKFold};
pub(crate) use listed::ListedFolds;
pub use ordered::{ContiguousKFold, LeaveOneOut, TimeSeriesSplit};
pub use predefined::{DefaultFolds, PredefinedFolds};
pub use rows::Rows;

use crate::{Result, Spec};

/// A way to make folds. [`Dataset::folds`](crate::Dataset::folds) applies one.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a splitter",
    note = "for five folds, pass `KFold::new(5)`"
)]
pub trait Splitter: std::fmt::Debug + Send + Sync {
    /// The folds of these rows.
    fn folds(&self, rows: &Rows<'_>) -> Result<Vec<Fold>>;

    /// Its name and settings. One declared with [`settings!`](crate::settings) returns `Spec::of(self)`.
    fn spec(&self) -> Result<Spec> {
        crate::spec::no_spec::<Self>()
    }
}
