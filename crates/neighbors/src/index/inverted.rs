//! Searching sparse rows through an inverted index: the list of rows that each column has.

use fitwright_core::{Result, SparseRows, check_memory};

use super::top_k::{Bounded, Neighbor, Shortlist, TopK};
use crate::Distance;

/// The cost between two rows is the sum of their costs from the origin, corrected in the columns
/// that both have. That cancels, so it serves only as a bound.
pub(super) struct InvertedIndex {
    pub(super) distance: Distance,
    rows: SparseRows<'static>,
    pub(super) by_column: SparseRows<'static>,
    /// The cost of each row from the origin.
    sizes: Vec<f64>,
}

impl InvertedIndex {
    pub(super) fn new(rows: &SparseRows<'static>, distance: Distance) -> Result<Self> {
        check_memory::<usize>("a list of columns", &[2, rows.n_columns()])?;
        let size = |row| distance.cost(rows.row(row).1.iter().copied());
        let sizes = (0..rows.n_rows()).map(size).collect();
        Ok(Self { distance, rows: rows.clone(), by_column: rows.transposed(), sizes })
    }

    pub(super) fn search(&self, queries: &[Vec<(u32, f64)>], k: usize) -> Vec<Neighbor> {
        let (distance, n_columns) = (self.distance, self.rows.n_columns());
        let tolerance = 8.0 * (n_columns + 8) as f64 * f64::EPSILON;
        let (mut found, mut estimates) = (vec![Neighbor::default(); queries.len() * k], Vec::new());
        for (cells, found) in queries.iter().zip(found.chunks_exact_mut(k)) {
            let size = distance.cost(cells.iter().map(|cell| cell.1));
            let slack = tolerance * size + f64::MIN_POSITIVE;
            estimates.clear();
            estimates.extend(
                self.sizes.iter().map(|of_row| of_row * (1.0 - tolerance) + (size - slack)),
            );
            for &(column, value) in cells {
                let (rows, others) = self.by_column.row(column as usize);
                for (&row, &other) in rows.iter().zip(others) {
                    estimates[row as usize] -= match distance {
                        Distance::Euclidean => 2.0 * value * other,
                        Distance::Manhattan => value.abs() + other.abs() - (value - other).abs(),
                    };
                }
            }
            let measure = |rows: &[Bounded], best: &mut TopK| {
                rows.iter().for_each(|row| best.offer(self.cost(cells, row.row), row.row));
            };
            let mut list = Shortlist::new(k);
            for (row, &lower) in estimates.iter().enumerate() {
                if lower <= list.limit() {
                    let upper = lower + 2.0 * (tolerance * self.sizes[row] + slack);
                    list.offer(Bounded { row: row as u32, lower, upper }, &measure);
                }
            }
            list.finish(&measure, found);
        }
        found
    }

    /// The exact cost, over the columns that either side has.
    pub(super) fn cost(&self, query: &[(u32, f64)], row: u32) -> f64 {
        let (columns, values) = self.rows.row(row as usize);
        let (mut ours, mut theirs) =
            (query.iter().peekable(), columns.iter().zip(values).peekable());
        self.distance.cost(std::iter::from_fn(|| {
            let next = ours
                .peek()
                .map(|cell| cell.0)
                .into_iter()
                .chain(theirs.peek().map(|cell| *cell.0))
                .min()?;
            let value = ours.next_if(|cell| cell.0 == next).map_or(0.0, |cell| cell.1);
            Some(theirs.next_if(|cell| *cell.0 == next).map_or(0.0, |cell| *cell.1) - value)
        }))
    }
}
