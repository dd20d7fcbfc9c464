//! Splitting rows whose features are not in this memory.

use super::Rows;
use super::copies::{self, Copies, CopySource};
use crate::{Features, Result};

/// What a splitter needs of [partitioned](crate::partitioned) rows, gathered from all of them.
/// They split exactly as one dataset of them all would.
#[derive(Debug)]
pub struct GatheredRows {
    count: usize,
    classes: Option<Vec<u32>>,
    times: Option<Vec<f64>>,
    copies: Option<Copies>,
}

impl GatheredRows {
    /// So many rows, with the class and time of each if they have those.
    pub fn new(count: usize, classes: Option<Vec<u32>>, times: Option<Vec<f64>>) -> Self {
        Self { count, classes, times, copies: None }
    }

    /// A hash of each row, which [`find_copies`](Self::find_copies) takes.
    pub fn hashes(features: &Features<'_>) -> Vec<u64> {
        copies::hashes(features, &Vec::from_iter(0..features.n_rows() as u32), 1)
    }

    /// Looks for copies among all rows, given their hashes and any targets that are `numbers`.
    /// `take_rows` may be asked for the features of a few thousand rows, in ascending order.
    pub fn find_copies(
        &mut self,
        hashes: &[u64],
        numbers: Option<&[f64]>,
        take_rows: impl FnOnce(&[usize]) -> Result<Features<'static>>,
    ) -> Result<()> {
        self.copies = Copies::among(hashes, (self.classes.as_deref(), numbers), take_rows)?;
        Ok(())
    }

    /// The rows, for a [`Splitter`](super::Splitter).
    pub fn rows(&self) -> Rows<'_> {
        Rows {
            times: self.times.as_deref(),
            copies: self.copies.as_ref().map(CopySource::Known),
            ..Rows::independent(self.count, self.classes.as_deref())
        }
    }
}
