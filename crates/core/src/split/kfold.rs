//! Shuffled k-fold splitters.

use super::{Fold, Rows, Splitter};
use crate::{Random, Result, check_memory, ensure};

/// Shuffles the rows into k folds, and tests each row once.
///
/// It suits itself to the data: classes are spread evenly, and groups and copies stay whole. If
/// the rows have times, the folds go forward instead: of `k + 1` blocks in order of time, each but
/// the first is tested after training on those before it. For rows in
/// their own order, see [`ContiguousKFold`](super::ContiguousKFold).
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct KFold {
    k: usize,
    seed: u64,
    repeats: usize,
    stratified: bool,
}

impl KFold {
    /// `k` folds, which must be at least 2.
    pub fn new(k: usize) -> Self {
        Self { k, seed: 0, repeats: 1, stratified: true }
    }

    /// The seed of the shuffle. The default is 0.
    #[must_use]
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Repeats the whole split with other shuffles, for `k × repeats` folds.
    #[must_use]
    pub fn repeats(self, repeats: usize) -> Self {
        Self { repeats, ..self }
    }

    /// Shuffles without regard to class.
    #[must_use]
    pub fn unstratified(self) -> Self {
        Self { stratified: false, ..self }
    }
}

impl Splitter for KFold {
    fn folds(&self, rows: &Rows<'_>) -> Result<Vec<Fold>> {
        rows.check_repeats("repeats", self.repeats)?;
        check_memory::<usize>("a list of repeats by rows", &[self.repeats, rows.count])?;
        let rows = Rows { classes: rows.classes.filter(|_| self.stratified), ..*rows };
        let mut folds = Vec::new();
        for repeat in 0..self.repeats {
            folds.extend(rows.k_folds(self.k, &mut Random::new(self.seed, repeat as u64))?);
        }
        Ok(folds)
    }
}

pub(super) fn check_fold_count(k: usize, available: usize, of: &str) -> Result<()> {
    ensure!(k >= 2, Setting, "cross-validation needs at least 2 folds, but was given {k}");
    ensure!(k <= available, Shape, "cannot make {k} folds from {available} {of}");
    Ok(())
}

macro_rules! insisting {
    ($($(#[$doc:meta])* $name:ident { classes: $classes:literal, groups: $groups:literal })*) => {$(
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub struct $name(KFold);

        impl $name {
            /// `k` folds, which must be at least 2.
            pub fn new(k: usize) -> Self {
                Self(KFold { stratified: $classes, ..KFold::new(k) })
            }

            /// The seed of the shuffle. The default is 0.
            #[must_use]
            pub fn seed(self, seed: u64) -> Self {
                Self(self.0.seed(seed))
            }

            /// Repeats the whole split with other shuffles, for `k × repeats` folds.
            #[must_use]
            pub fn repeats(self, repeats: usize) -> Self {
                Self(self.0.repeats(repeats))
            }
        }

        impl Splitter for $name {
            fn folds(&self, rows: &Rows<'_>) -> Result<Vec<Fold>> {
                insist(stringify!($name), rows, $classes, $groups)?;
                self.0.folds(rows)
            }
        }
    )*};
}

insisting! {
    /// A [`KFold`] that refuses data with no classes to spread.
    StratifiedKFold { classes: true, groups: false }
    /// A [`KFold`] that refuses data with no groups, and balances only the sizes of the folds.
    GroupKFold { classes: false, groups: true }
    /// A [`KFold`] that refuses data unless it has both classes and groups.
    StratifiedGroupKFold { classes: true, groups: true }
}

fn insist(name: &str, rows: &Rows<'_>, classes: bool, groups: bool) -> Result<()> {
    ensure!(
        !classes || rows.classes.is_some(),
        Setting,
        "{name} needs classes, but the target is a number; use KFold"
    );
    ensure!(
        !groups || rows.groups.is_some(),
        Setting,
        "{name} needs groups; add them to the dataset with `with_groups`"
    );
    Ok(())
}
