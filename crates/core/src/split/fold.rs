//! One division of the rows.

use crate::{Error, Result, bail, ensure};

/// Training rows and test rows. Both are in ascending order, neither is empty, and no row is in
/// both.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Fold {
    n_rows: usize,
    /// `None` stands for all other rows, which keeps leave-one-out linear in memory.
    train: Option<Vec<usize>>,
    test: Vec<usize>,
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
        Ok(Self { n_rows, train: None, test })
    }

    /// The fold with these training and test rows out of `n_rows`.
    pub fn new(n_rows: usize, train: Vec<usize>, test: Vec<usize>) -> Result<Self> {
        let (train, test) = (sorted(train, n_rows, "training")?, sorted(test, n_rows, "test")?);
        if let Some(row) = test.iter().find(|row| train.binary_search(row).is_ok()) {
            bail!(Setting, "row {row} is both a training row and a test row of a fold");
        }
        let train = (train.len() + test.len() < n_rows).then_some(train);
        Ok(Self { n_rows, train, test })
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

    /// The training rows.
    pub fn train(&self) -> Vec<usize> {
        self.train.clone().unwrap_or_else(|| {
            let mut tested = self.test.iter().peekable();
            (0..self.n_rows).filter(|row| tested.next_if_eq(&row).is_none()).collect()
        })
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

fn sorted(mut rows: Vec<usize>, n_rows: usize, side: &str) -> Result<Vec<usize>> {
    rows.sort_unstable();
    let Some(&last) = rows.last() else { bail!(Shape, "a fold has no {side} rows") };
    ensure!(last < n_rows, Shape, "a fold names row {last}, but there are {n_rows} rows");
    if let Some(pair) = rows.windows(2).find(|pair| pair[0] == pair[1]) {
        bail!(Setting, "a fold lists row {} twice among its {side} rows", pair[0]);
    }
    Ok(rows)
}
