//! Splitters that follow the order of the rows.

use super::kfold::check_fold_count;
use super::timeline::in_order;
use super::{Copies, Fold, Rows, Splitter};
use crate::{Result, Spec, ensure};

/// k folds of consecutive rows. The first folds take any rows left over.
///
/// It refuses data with groups that a boundary would divide.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct ContiguousKFold {
    k: usize,
}

impl ContiguousKFold {
    /// `k` folds, which must be at least 2.
    pub fn new(k: usize) -> Self {
        Self { k }
    }
}

crate::settings! {
    impl ContiguousKFold as "contiguous-k-fold", "Folds of consecutive rows" {
        /// The number of folds.
        k => k;
    }
}

impl Default for ContiguousKFold {
    fn default() -> Self {
        Self::new(5)
    }
}

impl Splitter for ContiguousKFold {
    fn folds(&self, rows: &Rows<'_>) -> Result<Vec<Fold>> {
        check_fold_count(self.k, rows.count, "rows")?;
        let start = |fold: usize| fold * (rows.count / self.k) + fold.min(rows.count % self.k);
        let ids: Vec<u32> = (0..self.k)
            .flat_map(|fold| (start(fold)..start(fold + 1)).map(move |_| fold as u32))
            .collect();
        let groups = rows.groups.map(super::deal::rows_by_id).unwrap_or_default();
        ensure!(
            groups.iter().all(|group| group.iter().all(|&row| ids[row] == ids[group[0]])),
            Setting("folds"),
            "ContiguousKFold would put rows of one group in different folds; use KFold"
        );
        Fold::for_each_id(&ids)
    }

    fn spec(&self) -> Result<Spec> {
        Spec::of(self)
    }
}

/// Tests each row alone, or each group alone if the data has groups. Where over 1% of the rows
/// are copies, each row is tested with its copies.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct LeaveOneOut;

crate::settings! {
    impl LeaveOneOut as "leave-one-out", "Tests each row, or each group, alone" {}
}

impl Splitter for LeaveOneOut {
    fn folds(&self, rows: &Rows<'_>) -> Result<Vec<Fold>> {
        // A few copies cannot move the score, and would cost ridge its closed form.
        let copies = rows.copies().filter(|copies| copies.count() > rows.count / 100);
        match rows.groups.or(copies.map(Copies::originals)) {
            Some(groups) => Fold::for_each_id(groups),
            None => (0..rows.count).map(|row| Fold::testing(rows.count, vec![row])).collect(),
        }
    }

    fn spec(&self) -> Result<Spec> {
        Spec::of(self)
    }
}

/// Tests consecutive blocks at the end, each trained on the rows before. The rows are taken in
/// order of their [times](crate::Dataset::with_times), or as they stand if they have none.
///
/// Groups play no part, since predicting a group's future from its past is what is measured.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct TimeSeriesSplit {
    n_splits: usize,
    gap: usize,
    test_size: Option<usize>,
    max_train_size: Option<usize>,
}

impl TimeSeriesSplit {
    /// `n_splits` test blocks.
    pub fn new(n_splits: usize) -> Self {
        Self { n_splits, gap: 0, test_size: None, max_train_size: None }
    }
}

crate::settings! {
    impl TimeSeriesSplit as "time-series-split", "Blocks at the end, each trained on the rows before" {
        /// The number of test blocks.
        n_splits => n_splits;
        /// Leaves out this many rows between training and test. The default is 0.
        gap: usize => gap;
        /// The rows in each test block. The default is the number of rows over `n_splits + 1`.
        test_size: usize => test_size;
        /// Trains on at most this many of the latest rows. By default there is no limit.
        max_train_size: usize => max_train_size;
    }
}

impl Default for TimeSeriesSplit {
    fn default() -> Self {
        Self::new(5)
    }
}

impl Splitter for TimeSeriesSplit {
    fn folds(&self, rows: &Rows<'_>) -> Result<Vec<Fold>> {
        let (n, Self { n_splits, gap, .. }) = (rows.count, *self);
        ensure!(n_splits >= 1, Setting("n_splits"), "n_splits must be at least 1, but is 0");
        let size = self.test_size.unwrap_or(n / n_splits.saturating_add(1));
        ensure!(
            size >= 1 && n_splits.saturating_mul(size).saturating_add(gap) < n,
            Shape,
            "{n} rows are too few for {n_splits} test blocks of {size} rows after a gap of {gap}"
        );
        let order = rows.times.map_or_else(|| (0..n).collect(), in_order);
        let fold = |start: usize| {
            // Rows of the time at which the test starts are not its past.
            let past =
                |times: &[f64]| order.partition_point(|&row| times[row] < times[order[start]]);
            let end = rows.times.map_or(start, past).min(start - gap);
            let first = self.max_train_size.map_or(0, |most| end.saturating_sub(most));
            Fold::new(n, order[first..end].to_vec(), order[start..start + size].to_vec())
        };
        (n - n_splits * size..n).step_by(size).map(fold).collect()
    }

    fn spec(&self) -> Result<Spec> {
        Spec::of(self)
    }
}
