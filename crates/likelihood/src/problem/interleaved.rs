//! A copy of short sparse rows that a pass can run through without a loop for each row.
//!
//! The end of a short row is a mispredicted branch, which costs more than its entries do. Here each
//! block is one list: the first entry of every row, then the second, and so on. Neighbours belong
//! to different rows, so no addition waits for the one before it.

use std::cmp::Reverse;

use fitwright_core::SparseRows;

use super::{BLOCK, BlockValues};

/// The most entries that are copied. Beyond the cache, memory is the limit and not the branches.
const MAX_ENTRIES: usize = 1 << 20;
/// The longest that the rows may be on average.
const MAX_MEAN_ROW_LENGTH: usize = 32;

pub(super) struct Interleaved {
    /// Where each block's entries begin, and where the last one's end.
    offsets: Vec<usize>,
    /// For each entry, the position of its row in the block.
    positions: Vec<u8>,
    columns: Vec<u32>,
    values: Vec<f64>,
}

impl Interleaved {
    /// The rows that have weight, if a copy pays.
    pub(super) fn new(x: &SparseRows<'_>, weights: &[BlockValues]) -> Option<Self> {
        let n_entries = x.values().len();
        if n_entries > MAX_ENTRIES.min(MAX_MEAN_ROW_LENGTH * x.n_rows()) {
            return None;
        }
        let (mut positions, mut columns, mut values) =
            (vec![0; n_entries], vec![0; n_entries], vec![0.0; n_entries]);
        let (mut offsets, mut rows, mut next) = (vec![0], Vec::new(), 0);
        for (block, weights) in weights.iter().enumerate() {
            let present = (0..BLOCK).filter(|&at| weights[at] > 0.0);
            rows.extend(present.map(|at| (at as u8, x.row(block * BLOCK + at))));
            rows.sort_by_key(|(_, row)| Reverse(row.0.len()));
            let mut depth = 0;
            while let Some((_, (shortest, _))) = rows.last() {
                for entry in depth..shortest.len() {
                    for &(at, row) in &rows {
                        (positions[next], columns[next], values[next]) =
                            (at, row.0[entry], row.1[entry]);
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

    /// The position in the block, the column and the value of each of a block's entries.
    #[inline(always)]
    pub(super) fn entries(&self, block: usize) -> impl Iterator<Item = (usize, usize, f64)> {
        let range = self.offsets[block]..self.offsets[block + 1];
        let places = self.positions[range.clone()].iter().zip(&self.columns[range.clone()]);
        let entries = places.zip(&self.values[range]);
        // The remainder changes no position, but spares the callers a bounds check.
        entries.map(|((&at, &column), &value)| (usize::from(at) % BLOCK, column as usize, value))
    }
}
