//! A copy of short sparse rows that a pass can run through without a loop for each row.
//!
//! The end of a short row is a mispredicted branch, which costs more than its cells do. Here each
//! block is one list: the first cell of every row, then the second, and so on. Neighbours belong
//! to different rows, so no addition waits for the one before it.

use std::cmp::Reverse;

use fitwright_core::SparseRows;

use super::{BLOCK, Strip};

/// The most cells that are copied. Beyond the cache, memory is the limit and not the branches.
const MOST_CELLS: usize = 1 << 20;
/// The longest that the rows may be on average.
const LONGEST_ROW: usize = 32;

pub(super) struct Interleaved {
    /// Where each block's cells begin, and where the last one's end.
    offsets: Vec<usize>,
    /// For each cell, the position of its row in the block.
    positions: Vec<u8>,
    columns: Vec<u32>,
    values: Vec<f64>,
}

impl Interleaved {
    /// The rows that have weight, if a copy pays.
    pub(super) fn new(x: &SparseRows<'_>, weights: &[Strip]) -> Option<Self> {
        let n_cells = x.values().len();
        if n_cells > MOST_CELLS.min(LONGEST_ROW * x.n_rows()) {
            return None;
        }
        let (mut positions, mut columns, mut values) =
            (vec![0; n_cells], vec![0; n_cells], vec![0.0; n_cells]);
        let (mut offsets, mut rows, mut next) = (vec![0], Vec::new(), 0);
        for (block, weights) in weights.iter().enumerate() {
            let present = (0..BLOCK).filter(|&at| weights[at] > 0.0);
            rows.extend(present.map(|at| (at as u8, x.row(block * BLOCK + at))));
            rows.sort_by_key(|(_, row)| Reverse(row.0.len()));
            let mut depth = 0;
            while let Some((_, (shortest, _))) = rows.last() {
                for cell in depth..shortest.len() {
                    for &(at, row) in &rows {
                        (positions[next], columns[next], values[next]) =
                            (at, row.0[cell], row.1[cell]);
                        next += 1;
                    }
                }
                depth = shortest.len();
                rows.pop();
            }
            offsets.push(next);
        }
        Some(Self { offsets, positions, columns, values })
    }

    /// The position in the block, the column and the value of each of a block's cells.
    #[inline(always)]
    pub(super) fn cells(&self, block: usize) -> impl Iterator<Item = (usize, usize, f64)> {
        let range = self.offsets[block]..self.offsets[block + 1];
        let places = self.positions[range.clone()].iter().zip(&self.columns[range.clone()]);
        let cells = places.zip(&self.values[range]);
        // The remainder changes no position, but spares the callers a bounds check.
        cells.map(|((&at, &column), &value)| (usize::from(at) % BLOCK, column as usize, value))
    }
}
