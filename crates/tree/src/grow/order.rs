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
    #[inline(always)]
    pub(super) fn line_up<'a>(
        &'a mut self,
        plan: &Plan<'_>,
        codes: &[u32],
        top: u32,
        masses: &'a [Mass],
    ) -> Line<'a> {
        let (n_codes, n_kinds) = (top as usize + 1, plan.n_kinds);
        if n_codes * n_kinds > 2 * codes.len() || plan.loss == Loss::Absolute {
            return Line { order: self.sorter.sort(codes, top), masses };
        }
        // Additions to one cell wait for each other, so a small table is kept several times over.
        let copies = if n_codes * n_kinds * 32 <= codes.len().min(4096) { 4 } else { 1 };
        let per_code = n_kinds * copies;
        let cells = room(&mut self.cells, n_codes * per_code);
        cells.fill(Mass::default());
        let rows = codes.iter().map(|&code| code as usize).zip(masses);
        let (order, mut length) = (room(&mut self.occupied, cells.len()), 0);
        let mut list = |code: usize, at: usize, cell: &Mass| {
            order[length] = Entry::new(code as u32, at);
            length += usize::from(cell.rows > 0);
        };
        if per_code == 1 {
            rows.for_each(|(code, mass)| cells[code].add(mass));
            cells.iter().enumerate().for_each(|(code, cell)| list(code, code, cell));
        } else {
            for (at, (code, mass)) in rows.enumerate() {
                let copy = at & (copies - 1);
                cells[code * per_code + mass.class as usize * copies + copy].add(mass);
            }
            for (code, cells) in cells.chunks_exact_mut(per_code).enumerate() {
                for (at, cell) in cells.iter_mut().enumerate() {
                    cell.class = (at >> copies.ilog2()) as u32;
                    list(code, code * per_code + at, cell);
                }
            }
        }
        Line { order: &mut order[..length], masses: cells }
    }
}
