//! Dividing rows into training and test sets.
//!
//! Every splitter that shuffles keeps each [group](crate::Dataset::with_groups) on one side, and
//! keeps the shares of the classes unless it is told not to. All count rows, not weights.

mod deal;
mod fold;
mod holdout;
mod kfold;
mod ordered;
mod predefined;

pub use fold::Fold;
pub use holdout::{Holdout, ShuffleSplit};
pub use kfold::{GroupKFold, KFold, StratifiedGroupKFold, StratifiedKFold};
pub use ordered::{ContiguousKFold, LeaveOneOut, TimeSeriesSplit};
pub use predefined::{DefaultFolds, PredefinedFolds};

use crate::Result;

/// What a splitter knows of the rows.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Rows<'a> {
    /// How many there are.
    pub count: usize,
    /// The class of each, in classification.
    pub classes: Option<&'a [u32]>,
    /// The group of each, if the data has groups.
    pub groups: Option<&'a [u32]>,
    /// The fold of each, if the data has its own folds.
    pub folds: Option<&'a [u32]>,
}

/// A way to make folds. [`Dataset::folds`](crate::Dataset::folds) applies one.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a splitter",
    note = "for five folds, pass `KFold::new(5)`"
)]
pub trait Splitter: std::fmt::Debug + Send + Sync {
    /// The folds of these rows.
    fn folds(&self, rows: &Rows<'_>) -> Result<Vec<Fold>>;
}

impl<S: Splitter + ?Sized> Splitter for &S {
    fn folds(&self, rows: &Rows<'_>) -> Result<Vec<Fold>> {
        (**self).folds(rows)
    }
}

impl<S: Splitter + ?Sized> Splitter for std::sync::Arc<S> {
    fn folds(&self, rows: &Rows<'_>) -> Result<Vec<Fold>> {
        (**self).folds(rows)
    }
}

/// Folds that were made beforehand.
impl Splitter for Vec<Fold> {
    fn folds(&self, _: &Rows<'_>) -> Result<Vec<Fold>> {
        Ok(self.clone())
    }
}
