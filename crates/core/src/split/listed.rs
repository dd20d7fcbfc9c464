//! Folds that were made beforehand.

use super::{Fold, Rows, Splitter};
use crate::{Result, Spec, ensure};

impl Splitter for Vec<Fold> {
    fn folds(&self, _: &Rows<'_>) -> Result<Vec<Fold>> {
        Ok(self.clone())
    }

    fn spec(&self) -> Result<Spec> {
        let test = self.iter().map(|fold| fold.test().to_vec()).collect();
        let is_implied = self.iter().all(Fold::trains_on_the_rest);
        ListedFolds { test, train: (!is_implied).then(|| self.iter().map(Fold::train).collect()) }
            .spec()
    }
}

/// A `Vec<Fold>` as its spec has it.
#[derive(Debug, Default)]
pub(crate) struct ListedFolds {
    test: Vec<Vec<usize>>,
    train: Option<Vec<Vec<usize>>>,
}

crate::settings! {
    impl ListedFolds as "listed-folds", "Folds whose rows are listed by position" {
        /// The test rows of each fold.
        test => test;
        /// The training rows of each fold. By default they are all the others.
        train => train;
    }
}

impl Splitter for ListedFolds {
    fn folds(&self, rows: &Rows<'_>) -> Result<Vec<Fold>> {
        let tests = self.test.iter().cloned();
        let Some(trains) = &self.train else {
            return tests.map(|test| Fold::testing(rows.count, test)).collect();
        };
        ensure!(
            trains.len() == tests.len(),
            Setting("train"),
            "`train` and `test` list different numbers of folds"
        );
        trains
            .iter()
            .zip(tests)
            .map(|(train, test)| Fold::new(rows.count, train.clone(), test))
            .collect()
    }

    fn spec(&self) -> Result<Spec> {
        Spec::of(self)
    }
}
