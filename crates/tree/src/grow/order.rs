//! Lining up the rows of a node by their codes in one column.

use super::Plan;
use super::loss::Loss;
use super::node::Mass;
use super::sort::{Entry, Sorter, room};

/// Masses, and their positions by ascending code. A split may fall wherever the code changes.
pub(super) struct Line<'a> {
    pub(super) order: &'a mut [Entry],
    pub(super) masses: &'a [Mass],
}

#[derive(Default)]
pub(super) struct Liner {
    sorter: Sorter,
    cells: Vec<Mass>,
    occupied: Vec<Entry>,
}

impl Liner {
    /// Merges the rows of each code if there are few codes, and otherwise sorts the rows.
    /// It may overwrite `codes`.
    #[inline(always)]
    pub(super) fn line_up<'a>(
        &'a mut self,
        plan: &Plan<'_>,
        codes: &mut [u32],
        top: u32,
        masses: &'a [Mass],
    ) -> Line<'a> {
        let (n_codes, n_kinds) = (top as usize + 1, plan.n_kinds);
        if n_codes * n_kinds > 2 * codes.len() || plan.loss == Loss::Absolute {
            return Line { order: self.sorter.sort(codes, top), masses };
        }
        // Additions to one cell wait for each other, so a small table is kept several times over.
        let copies = if n_codes * n_kinds * 16 <= codes.len().min(2048) { 4 } else { 1 };
        if n_kinds > 1 {
            let rows = codes.iter_mut().zip(masses);
            rows.for_each(|(code, mass)| *code = *code * n_kinds as u32 + mass.class);
        }
        if copies > 1 {
            codes.iter_mut().zip(0..).for_each(|(code, at)| *code = *code * 4 + at % 4);
        }
        let cells = room(&mut self.cells, n_codes * n_kinds * copies);
        cells.fill(Mass::default());
        codes.iter().zip(masses).for_each(|(&code, mass)| cells[code as usize].add(mass));

        let (order, mut length) = (room(&mut self.occupied, cells.len()), 0);
        let mut list = |code: usize, at: usize, cell: &Mass| {
            order[length] = Entry::new(code as u32, at);
            length += usize::from(cell.rows > 0);
        };
        if n_kinds == 1 {
            cells.iter().enumerate().for_each(|(at, cell)| list(at >> copies.ilog2(), at, cell));
        } else {
            for (code, of_code) in cells.chunks_exact_mut(n_kinds * copies).enumerate() {
                for (at, cell) in of_code.iter_mut().enumerate() {
                    cell.class = (at >> copies.ilog2()) as u32;
                    list(code, code * n_kinds * copies + at, cell);
                }
            }
        }
        Line { order: &mut order[..length], masses: cells }
    }
}
