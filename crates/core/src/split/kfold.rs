//! Shuffled k-fold splitters.

use super::{Fold, Rows, Splitter};
use crate::{Random, Result, Spec, check_memory, ensure};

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

    /// Shuffles without regard to class.
    #[must_use]
    pub fn unstratified(self) -> Self {
        Self { stratified: false, ..self }
    }
}

crate::settings! {
    impl KFold as "k-fold", "Shuffled folds that keep class shares and whole groups" {
        /// The number of folds.
        k => k;
        /// The seed of the shuffle. The default is 0.
        seed: u64 => seed;
        /// Repeats the whole split with other shuffles, for `k × repeats` folds.
        repeats: usize => repeats;
        /// Whether each class is spread evenly over the folds.
        stratified => stratified;
    }
}

impl Default for KFold {
    fn default() -> Self {
        Self::new(5)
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

    fn spec(&self) -> Result<Spec> {
        Spec::of(self)
    }
}

pub(super) fn check_fold_count(k: usize, available: usize, of: &str) -> Result<()> {
    ensure!(k >= 2, Setting("folds"), "cross-validation needs at least 2 folds, but was given {k}");
    ensure!(k <= available, Shape, "cannot make {k} folds from {available} {of}");
    Ok(())
}

/// A [`KFold`] that refuses data with no classes to spread.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct StratifiedKFold {
    folds: KFold,
}

/// A [`KFold`] that refuses data with no groups, and balances only the sizes of the folds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct GroupKFold {
    folds: KFold,
}

/// A [`KFold`] that refuses data unless it has both classes and groups.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct StratifiedGroupKFold {
    folds: KFold,
}

macro_rules! insisting {
    ($($type:ident as $name:literal, $about:literal { classes: $classes:literal, groups: $groups:literal })*) => {$(
        impl $type {
            /// `k` folds, which must be at least 2.
            pub fn new(k: usize) -> Self {
                Self { folds: KFold { stratified: $classes, ..KFold::new(k) } }
            }
        }

        impl Default for $type {
            fn default() -> Self {
                Self::new(5)
            }
        }

        crate::settings! {
            impl $type as $name, $about {
                /// The number of folds.
                k => folds.k;
                /// The seed of the shuffle. The default is 0.
                seed: u64 => folds.seed;
                /// Repeats the whole split with other shuffles, for `k × repeats` folds.
                repeats: usize => folds.repeats;
            }
        }

        impl Splitter for $type {
            fn folds(&self, rows: &Rows<'_>) -> Result<Vec<Fold>> {
                insist(stringify!($type), rows, $classes, $groups)?;
                self.folds.folds(rows)
            }

            fn spec(&self) -> Result<Spec> {
                Spec::of(self)
            }
        }
    )*};
}

insisting! {
    StratifiedKFold as "stratified-k-fold", "Shuffled folds that need classes" { classes: true, groups: false }
    GroupKFold as "group-k-fold", "Shuffled folds that need groups" { classes: false, groups: true }
    StratifiedGroupKFold as "stratified-group-k-fold", "Shuffled folds that need classes and groups" {
        classes: true, groups: true
    }
}

fn insist(name: &str, rows: &Rows<'_>, classes: bool, groups: bool) -> Result<()> {
    ensure!(
        !classes || rows.classes.is_some(),
        Setting("folds"),
        "{name} needs classes, but the target is a number; use KFold"
    );
    ensure!(
        !groups || rows.groups.is_some(),
        Setting("folds"),
        "{name} needs groups; add them to the dataset with `with_groups`"
    );
    Ok(())
}
