//! The output of a step that adds columns after those that it passes through.

use fitwright_core::view::StepView;
use fitwright_core::{Features, Result, Schema, ensure};
use serde::{Deserialize, Serialize};

use super::matrix::side_by_side;

/// The columns that go in, and those that come out.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Layout {
    pub(crate) input: Schema,
    pub(crate) output: Schema,
    /// The input columns that pass through, in ascending order.
    pub(crate) kept: Vec<usize>,
}

impl Layout {
    /// The kept columns of `x`, and then the `added` ones.
    pub(crate) fn join<'a>(
        &self,
        x: &Features<'a>,
        added: Vec<Features<'a>>,
    ) -> Result<Features<'a>> {
        let kept = match self.kept.len() == x.n_columns() {
            true => x.clone(),
            false => x.take_columns(&self.kept)?,
        };
        if self.kept.len() == self.output.n_columns() {
            return Ok(kept);
        }
        side_by_side(&[vec![kept], added].concat(), x.n_rows(), &self.output)
    }

    /// The view of a step whose added columns have these sources.
    pub(crate) fn view<'s>(
        &self,
        name: &'s str,
        added: impl Iterator<Item = Vec<usize>>,
    ) -> StepView<'s> {
        StepView::Other {
            name,
            sources: self.kept.iter().map(|&at| vec![at]).chain(added).collect(),
        }
    }

    /// Checks a layout that was read, beside the columns that the step reads and how many it adds.
    pub(crate) fn validate(
        &self,
        read: impl IntoIterator<Item = usize>,
        n_added: usize,
    ) -> Result<()> {
        let mut columns = self.kept.iter().copied().chain(read);
        ensure!(
            columns.all(|column| column < self.input.n_columns())
                && self.kept.len().checked_add(n_added) == Some(self.output.n_columns()),
            Format,
            "the columns that go in do not match those that come out"
        );
        Ok(())
    }
}
