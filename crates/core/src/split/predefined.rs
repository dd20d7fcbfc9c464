//! Folds that the data brings with it.

use super::{Fold, Rows, Splitter};
use crate::{Result, Spec, bail, ensure};

/// The folds given to [`Dataset::with_folds`](crate::Dataset::with_folds), in ascending order of
/// their labels.
///
/// The labels travel with the rows, so a search inside cross-validation uses the remaining folds.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct PredefinedFolds;

crate::settings! {
    impl PredefinedFolds as "predefined-folds", "The folds that the data brings with it" {}
}

impl Splitter for PredefinedFolds {
    fn folds(&self, rows: &Rows<'_>) -> Result<Vec<Fold>> {
        let Some(ids) = rows.folds else {
            bail!(
                Setting("folds"),
                "the dataset has no folds of its own; add them with `with_folds`"
            );
        };
        let several = ids.iter().any(|&id| id != ids[0]);
        ensure!(several, Shape, "cross-validation needs 2 folds, but all rows are in the same one");
        Fold::for_each_id(ids)
    }

    fn spec(&self) -> Result<Spec> {
        Spec::of(self)
    }
}

/// What searches and cross-validated models use unless told otherwise: the dataset's
/// [own folds](PredefinedFolds) if it has any, and otherwise a [`KFold`](super::KFold) of 5, or of one fold a
/// row or group where there are fewer than that.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct DefaultFolds;

crate::settings! {
    impl DefaultFolds as "default-folds", "The data's own folds, or otherwise five that suit it" {}
}

impl Splitter for DefaultFolds {
    fn folds(&self, rows: &Rows<'_>) -> Result<Vec<Fold>> {
        rows.default_folds(5, 0)
    }

    fn spec(&self) -> Result<Spec> {
        Spec::of(self)
    }
}
