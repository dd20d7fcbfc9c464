//! One division of the rows.

use std::ops::Range;

use crate::{Error, Result, bail, ensure};

/// Training rows and test rows. Both are in ascending order, neither is empty, and no row is in
/// both.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Fold {
    n_rows: usize,
    /// `None` stands for all other rows, which keeps leave-one-out linear in memory.
    train: Option<Vec<usize>>,
    test: Vec<usize>,
    n_test: usize,
}

impl Fold {
    /// The fold that tests these rows out of `n_rows`, and trains on all others.
    pub fn testing(n_rows: usize, test: Vec<usize>) -> Result<Self> {
        let test = sorted(test, n_rows, "test")?;
        ensure!(
            test.len() < n_rows,
            Shape,
            "a fold tests all {n_rows} rows, leaving none to train"
        );
        Ok(Self { n_rows, train: None, n_test: test.len(), test })
    }

    /// The fold with these training and test rows out of `n_rows`.
    pub fn new(n_rows: usize, train: Vec<usize>, test: Vec<usize>) -> Result<Self> {
        let (train, test) = (sorted(train, n_rows, "training")?, sorted(test, n_rows, "test")?);
        if let Some(row) = test.iter().find(|row| train.binary_search(row).is_ok()) {
            bail!(Setting, "row {row} is both a training row and a test row of a fold");
        }
        let train = (train.len() + test.len() < n_rows).then_some(train);
        Ok(Self { n_rows, train, n_test: test.len(), test })
    }

    /// A fold that lists only one worker's rows, and tests about `n_test` on all workers.
    pub(super) fn of_own_rows(
        n_rows: usize,
        train: Option<Vec<usize>>,
        test: Vec<usize>,
        n_test: usize,
    ) -> Self {
        Self { n_rows, train, test, n_test }
    }

    /// One fold for each distinct number in `ids`, in ascending order, that tests its rows.
    pub(super) fn for_each_id(ids: &[u32]) -> Result<Vec<Self>> {
        let tests = super::deal::rows_by_id(ids).into_iter();
        tests.map(|test| Self::testing(ids.len(), test)).collect()
    }

    /// The number of rows that were divided.
    pub fn n_rows(&self) -> usize {
        self.n_rows
    }

    /// The test rows.
    pub fn test(&self) -> &[usize] {
        &self.test
    }

    /// The number of test rows, on all workers. Of [over 2²⁰ rows](super::Rows::default_folds) it
    /// may be the number expected.
    pub fn n_test(&self) -> usize {
        self.n_test
    }

    /// Whether this is a test row.
    pub fn tests(&self, row: usize) -> bool {
        self.test.binary_search(&row).is_ok()
    }

    /// Whether this is a training row.
    pub fn trains_on(&self, row: usize) -> bool {
        self.train.as_ref().map_or_else(|| !self.tests(row), |all| all.binary_search(&row).is_ok())
    }

    /// The training rows among these.
    pub fn train_within(&self, rows: Range<usize>) -> Vec<usize> {
        match &self.train {
            Some(train) => within(train, &rows).to_vec(),
            None => {
                let (tested, mut trains) = (within(&self.test, &rows), vec![true; rows.len()]);
                tested.iter().for_each(|row| trains[row - rows.start] = false);
                // Every row is written and only training rows are kept, which spares a branch.
                let (mut train, mut length) = (vec![0; rows.len() - tested.len() + 1], 0);
                for (row, trains) in rows.zip(trains) {
                    train[length] = row;
                    length += usize::from(trains);
                }
                train.truncate(length);
                train
            }
        }
    }

    /// The test rows among these.
    pub fn test_within(&self, rows: Range<usize>) -> &[usize] {
        within(&self.test, &rows)
    }

    /// The training rows.
    pub fn train(&self) -> Vec<usize> {
        self.train_within(0..self.n_rows)
    }

    /// The number of training rows.
    pub fn n_train(&self) -> usize {
        self.train.as_ref().map_or(self.n_rows - self.test.len(), Vec::len)
    }

    /// Whether the fold trains on every row that it does not test.
    pub fn trains_on_the_rest(&self) -> bool {
        self.train.is_none()
    }

    /// An error from this fold's training rows, with its row numbered among all the rows.
    pub fn training_error(&self, error: Error) -> Error {
        error.renumbered(|row| self.train().get(row).copied())
    }

    /// The same for an error from its test rows.
    pub fn test_error(&self, error: Error) -> Error {
        error.renumbered(|row| self.test.get(row).copied())
    }

    /// Whether the folds test every row exactly once.
    pub fn partition(folds: &[Self]) -> bool {
        let n_rows = folds.first().map_or(0, Self::n_rows);
        let mut tested = vec![false; n_rows];
        let mut rows = folds.iter().flat_map(Self::test);
        rows.all(|&row| tested.get_mut(row).is_some_and(|seen| !std::mem::replace(seen, true)))
            && !tested.contains(&false)
    }
}

fn within<'a>(all: &'a [usize], rows: &Range<usize>) -> &'a [usize] {
    &all[all.partition_point(|&row| row < rows.start)..all.partition_point(|&row| row < rows.end)]
}

fn sorted(mut rows: Vec<usize>, n_rows: usize, side: &str) -> Result<Vec<usize>> {
    rows.sort_unstable();
    let Some(&last) = rows.last() else { bail!(Shape, "a fold has no {side} rows") };
    ensure!(last < n_rows, Shape, "a fold names row {last}, but there are {n_rows} rows");
    if let Some(pair) = rows.windows(2).find(|pair| pair[0] == pair[1]) {
        bail!(Setting, "a fold lists row {} twice among its {side} rows", pair[0]);
    }
    Ok(rows)
}
