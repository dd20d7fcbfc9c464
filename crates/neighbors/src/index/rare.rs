//! Sparse columns that few rows have, such as those of a category with thousands of levels.
//!
//! Few rows share such a column with a query. For all the others it does not matter which rare
//! columns they have, only how long that part of them is. So those rows can be searched as dense
//! points of a few columns: the common ones, and that length.

use fitwright_core::{Features, Result, SparseRows, check_memory};
use ndarray::Array2;

use super::inverted::InvertedIndex;
use crate::Distance;

/// A column is rare if at most one row in this many has it.
const RARITY: usize = 64;
/// With fewer rare columns than this, or more common ones, a plain search is as fast.
const FEW_COLUMNS: usize = 128;

#[derive(Debug)]
pub(crate) struct RareColumns {
    distance: Distance,
    /// The other columns, in ascending order.
    common: Vec<u32>,
}

impl RareColumns {
    /// The rare columns of these rows, if setting them apart saves time.
    pub(super) fn of(postings: &InvertedIndex) -> Option<Self> {
        let (n_columns, n_rows) = (postings.by_column.n_rows(), postings.by_column.n_columns());
        let (mut common, mut n_rare, mut pairs) = (Vec::new(), 0, 0.0);
        for column in 0..n_columns {
            match postings.by_column.row(column).0.len() {
                0 => {}
                count if count > n_rows / RARITY => common.push(column as u32),
                count => (n_rare, pairs) = (n_rare + 1, pairs + (count as f64).powi(2)),
            }
        }
        // Each row that shares a rare column is measured alone, which costs many times a scan's step.
        let are_seldom_shared = pairs <= (n_rows as f64).powi(2) / 32.0;
        (n_rare >= FEW_COLUMNS && common.len() <= FEW_COLUMNS && are_seldom_shared)
            .then_some(Self { distance: postings.distance, common })
    }

    /// The values of a row in the common columns, and then the length of the rest.
    pub(crate) fn project(&self, values: impl Iterator<Item = (u32, f64)>, point: &mut [f64]) {
        point.fill(0.0);
        let mut cost = 0.0;
        for (column, value) in values {
            match self.common.binary_search(&column) {
                Ok(position) => point[position] = value,
                Err(_) => cost += self.distance.term(value),
            }
        }
        point[self.common.len()] = self.distance.of_cost(cost);
    }

    /// The columns of a projected row.
    pub(crate) fn width(&self) -> usize {
        self.common.len() + 1
    }

    pub(super) fn project_all(&self, rows: &SparseRows<'_>) -> Result<Features<'static>> {
        check_memory::<f64>("a table of the common columns", &[rows.n_rows(), self.width()])?;
        let mut points = Array2::zeros((rows.n_rows(), self.width()));
        let lines = points.as_slice_mut().unwrap_or_default().chunks_exact_mut(self.width());
        for (row, point) in lines.enumerate() {
            let (columns, values) = rows.row(row);
            self.project(columns.iter().copied().zip(values.iter().copied()), point);
        }
        Ok(points.into())
    }

    /// The rows that have one of the query's rare columns, in ascending order.
    pub(super) fn rows_sharing(&self, postings: &InvertedIndex, query: &[(u32, f64)]) -> Vec<u32> {
        let rare = query.iter().filter(|(column, _)| self.common.binary_search(column).is_err());
        let lists = rare.map(|&(column, _)| postings.by_column.row(column as usize).0);
        let mut rows: Vec<u32> = lists.flatten().copied().collect();
        rows.sort_unstable();
        rows.dedup();
        rows
    }
}
