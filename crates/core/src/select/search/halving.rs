//! Successive halving: many candidates on few rows, then the best of them on more.

use crate::{Result, ensure};

/// The schedule of [`Search::halving`](super::Search::halving).
///
/// Each round keeps the best one in `factor` of the candidates, and gives them `factor` times
/// as many of each fold's training rows. The last round uses all rows, and every round tests on
/// the whole of each fold.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Halving {
    factor: usize,
    min_rows: usize,
}

impl Halving {
    /// A factor of 3, starting from at least 100 rows.
    pub fn new() -> Self {
        Self { factor: 3, min_rows: 100 }
    }

    /// For each round before the last: its share of the rows, and how many candidates survive it.
    pub(super) fn early_rounds(
        &self,
        n_candidates: usize,
        n_train: usize,
    ) -> Result<Vec<(f64, usize)>> {
        let factor = self.factor;
        ensure!(
            factor >= 2,
            Setting("factor"),
            "the halving factor must be at least 2, but is {factor}"
        );
        let (mut left, mut rows, mut survivors) = (n_candidates, n_train, Vec::new());
        while left > factor && rows / factor >= self.min_rows.max(2) {
            (left, rows) = (left.div_ceil(factor), rows / factor);
            survivors.push(left);
        }
        let fractions = (1..=survivors.len() as i32).rev().map(|k| (factor as f64).powi(-k));
        Ok(fractions.zip(survivors).collect())
    }
}

crate::settings! {
    impl Halving as "halving", "Successive halving" {
        /// How fast the candidates shrink and the rows grow: at least 2.
        factor: usize => factor;
        /// The fewest training rows that a candidate is judged on. With few rows there are fewer
        /// rounds, and more candidates reach the last.
        min_rows: usize => min_rows;
    }
}

impl Default for Halving {
    fn default() -> Self {
        Self::new()
    }
}
