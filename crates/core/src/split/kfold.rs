//! Shuffled k-fold splitters.

use super::deal::{deal_groups, rows_by_id, shuffled_strata};
use super::{Fold, Rows, Splitter};
use crate::{Random, Result, check_memory, ensure};

/// Shuffles the rows into k folds, and tests each row once.
///
/// It suits itself to the data: classes are spread evenly, and groups stay whole. For rows in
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

    fn deal(&self, rows: &Rows<'_>, random: &mut Random) -> Result<Vec<Vec<usize>>> {
        if let Some(groups) = rows.groups {
            let groups = rows_by_id(groups);
            check_fold_count(self.k, groups.len(), "groups")?;
            return Ok(deal_groups(groups, rows.classes, &vec![1.0; self.k], random));
        }
        check_fold_count(self.k, rows.count, "rows")?;
        // One run of turns through all strata keeps both the folds and each class within one row.
        let mut fold_of = vec![0; rows.count];
        let turns = (0..self.k as u32).cycle();
        for (&row, fold) in shuffled_strata(rows, random).iter().flatten().zip(turns) {
            fold_of[row] = fold;
        }
        Ok(rows_by_id(&fold_of))
    }
}

impl Splitter for KFold {
    fn folds(&self, rows: &Rows<'_>) -> Result<Vec<Fold>> {
        ensure!(self.repeats >= 1, Setting, "repeats must be at least 1, but is 0");
        check_memory::<usize>("a list of repeats by rows", &[self.repeats, rows.count])?;
        let rows = Rows { classes: rows.classes.filter(|_| self.stratified), ..*rows };
        let mut folds = Vec::new();
        for repeat in 0..self.repeats {
            for test in self.deal(&rows, &mut Random::new(self.seed, repeat as u64))? {
                folds.push(Fold::testing(rows.count, test)?);
            }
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
