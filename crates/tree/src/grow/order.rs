//! Lining up the rows of a node by their codes in one column.

use super::TreeSettings;
use super::impurity::Impurity;
use super::node::RowStats;
use super::sort::{Entry, Sorter, first_of};

/// Masses, and their positions by ascending code. A split may fall wherever the code changes.
pub(super) struct SortedRows<'a> {
    pub(super) order: &'a mut [Entry],
    pub(super) stats: &'a [RowStats],
}

#[derive(Default)]
pub(super) struct Liner {
    sorter: Sorter,
    cells: Vec<RowStats>,
    occupied: Vec<Entry>,
}

impl Liner {
    /// Merges the rows of each code if there are few codes, and otherwise sorts the rows.
    /// It may overwrite `codes`.
    #[inline(always)]
    pub(super) fn line_up<'a>(
        &'a mut self,
        plan: &TreeSettings<'_>,
        codes: &mut [u32],
        top: u32,
        stats: &'a [RowStats],
    ) -> SortedRows<'a> {
        let (n_codes, n_totals) = (top as usize + 1, plan.n_totals);
        if n_codes * n_totals > 2 * codes.len() || plan.impurity == Impurity::Absolute {
            return SortedRows { order: self.sorter.sort(codes, top), stats };
        }
        // Additions to one cell wait for each other, so a small table is kept several times over.
        let copies = match n_codes * n_totals {
            n_cells if n_cells * 16 > codes.len().min(2048) => 1,
            n_cells if n_cells * 128 > codes.len() => 4,
            _ => 16,
        };
        if n_totals > 1 {
            let rows = codes.iter_mut().zip(stats);
            rows.for_each(|(code, row_stats)| *code = *code * n_totals as u32 + row_stats.class);
        }
        if copies > 1 {
            for (code, at) in codes.iter_mut().zip(0..) {
                *code = *code * copies as u32 + (at & (copies as u32 - 1));
            }
        }
        let cells = first_of(&mut self.cells, n_codes * n_totals * copies);
        cells.fill(RowStats::default());
        codes.iter().zip(stats).for_each(|(&code, row_stats)| cells[code as usize].add(row_stats));

        let (order, mut length) = (first_of(&mut self.occupied, cells.len()), 0);
        let mut list = |code: usize, at: usize, cell: &RowStats| {
            order[length] = Entry::new(code as u32, at);
            length += usize::from(cell.rows > 0);
        };
        if n_totals == 1 {
            cells.iter().enumerate().for_each(|(at, cell)| list(at >> copies.ilog2(), at, cell));
        } else {
            for (code, of_code) in cells.chunks_exact_mut(n_totals * copies).enumerate() {
                for (at, cell) in of_code.iter_mut().enumerate() {
                    cell.class = (at >> copies.ilog2()) as u32;
                    list(code, code * n_totals * copies + at, cell);
                }
            }
        }
        SortedRows { order: &mut order[..length], stats: cells }
    }
}
