//! For each column and bin, the totals of a node's rows up to that bin.
//!
//! Running totals subtract as plain ones do, so the larger of two children gets its histogram
//! from its parent's and its sibling's, ready to be scanned.

use std::sync::{Mutex, PoisonError};

use fitwright_kernel::vectorized;

use super::cells::{Cells, Format, NARROW_ROWS, Sum};
use super::matrix::{Matrix, Panel, Slot};
use super::rows::Piece;
use super::tally::{add, add_rows};
use crate::work::SHARED_WORK;

/// The words in a cache line.
const LINE: usize = 8;

/// Buffers that are reused, since fresh memory has to be faulted in.
#[derive(Debug, Default)]
pub(super) struct Pool(Mutex<Vec<Vec<u64>>>);

/// Words with no particular content that start on a cache line, and go back to their pool.
#[derive(Debug)]
struct Buffer<'p> {
    words: Vec<u64>,
    start: usize,
    pool: &'p Pool,
}

impl Pool {
    fn take(&self, len: usize) -> Buffer<'_> {
        let spare = self.0.lock().unwrap_or_else(PoisonError::into_inner).pop();
        let fits = |words: &Vec<u64>| words.len() >= len + LINE;
        let words = spare.filter(fits).unwrap_or_else(|| vec![0; len + LINE]);
        Buffer { start: words.as_ptr().align_offset(8 * LINE) % LINE, words, pool: self }
    }
}

impl Buffer<'_> {
    #[inline(always)]
    fn at(&mut self, offset: usize) -> &mut [u64] {
        &mut self.words[self.start + offset..]
    }
}

impl Drop for Buffer<'_> {
    fn drop(&mut self) {
        let words = std::mem::take(&mut self.words);
        self.pool.0.lock().unwrap_or_else(PoisonError::into_inner).push(words);
    }
}

/// The running totals of one column.
#[derive(Debug, Clone, Copy)]
pub(super) struct Totals<'a> {
    pub(super) g: &'a [u64],
    pub(super) hc: &'a [u64],
}

impl Totals<'_> {
    /// The total of all bins before `bin`.
    #[inline(always)]
    pub(super) fn before(self, bin: usize) -> Sum {
        bin.checked_sub(1).map_or(Sum::default(), |at| Sum { g: self.g[at], hc: self.hc[at] })
    }

    #[inline(always)]
    pub(super) fn within(self, bin: usize) -> Sum {
        self.before(bin + 1) - self.before(bin)
    }
}

/// A column that may still be split, and where its totals are.
#[derive(Debug, Clone, Copy)]
pub(super) struct Entry {
    slot: u32,
    offset: u32,
}

/// A node's histogram for the columns of one panel.
#[derive(Debug)]
pub(super) struct Sheet<'p> {
    panel: &'p Panel,
    entries: Vec<Entry>,
    buffer: Buffer<'p>,
}

impl<'p> Sheet<'p> {
    /// The positions in the panel of the columns that it has.
    pub(super) fn slots(&self) -> Vec<u32> {
        self.entries.iter().map(|entry| entry.slot).collect()
    }

    /// Shows each column to `keep`, and forgets those that it rejects.
    #[inline(always)]
    pub(super) fn retain(&mut self, mut keep: impl FnMut(&Slot, Totals<'_>) -> bool) {
        let mut n_kept = 0;
        for at in 0..self.entries.len() {
            let (slot, g, hc) = self.column(at);
            let is_kept = keep(slot, Totals { g, hc });
            self.entries[n_kept] = self.entries[at];
            n_kept += usize::from(is_kept);
        }
        self.entries.truncate(n_kept);
    }

    /// Takes away the rows of a sheet with the same columns.
    pub(super) fn subtract(&mut self, other: &mut Self) {
        self.combine(other, u64::wrapping_sub);
    }

    fn combine(&mut self, other: &mut Self, combine: impl Fn(u64, u64) -> u64) {
        vectorized(
            #[inline(always)]
            || {
                for at in 0..self.entries.len() {
                    for (word, other) in self.words(at).1.iter_mut().zip(other.words(at).1) {
                        *word = combine(*word, *other);
                    }
                }
            },
        );
    }

    /// A column's gradients, followed by its hessians and counts.
    #[inline(always)]
    fn words(&mut self, at: usize) -> (&'p Slot, &mut [u64]) {
        let Entry { slot, offset } = self.entries[at];
        let slot = &self.panel.slots[slot as usize];
        (slot, &mut self.buffer.at(offset as usize)[..2 * slot.room()])
    }

    #[inline(always)]
    fn column(&mut self, at: usize) -> (&'p Slot, &mut [u64], &mut [u64]) {
        let (slot, words) = self.words(at);
        let (g, hc) = words.split_at_mut(slot.room());
        (slot, g, hc)
    }

    /// Empties a narrow tally into each bin's own total, which starts from nothing unless `adding`.
    fn absorb(&mut self, tally: &mut [[u64; 1]], format: Format, adding: bool) {
        vectorized(
            #[inline(always)]
            || {
                for at in 0..self.entries.len() {
                    let (slot, g, hc) = self.column(at);
                    for ((g, hc), cell) in
                        g.iter_mut().zip(hc).zip(&mut tally[slot.start as usize..])
                    {
                        let before = if adding { Sum { g: *g, hc: *hc } } else { Sum::default() };
                        Sum { g: *g, hc: *hc } = before + format.decode(std::mem::take(cell));
                    }
                }
            },
        );
    }

    /// Turns each bin's own total into a running one.
    fn accumulate(&mut self) {
        for at in 0..self.entries.len() {
            let ((_, g, hc), mut running) = (self.column(at), Sum::default());
            let mut add = |(g, hc): (&mut u64, &mut u64)| {
                running = running + Sum { g: *g, hc: *hc };
                Sum { g: *g, hc: *hc } = running;
            };
            // Whole lines unroll.
            let ((g, g_rest), (hc, hc_rest)) =
                (g.as_chunks_mut::<LINE>(), hc.as_chunks_mut::<LINE>());
            g.iter_mut().zip(hc).for_each(|(g, hc)| g.iter_mut().zip(hc).for_each(&mut add));
            g_rest.iter_mut().zip(hc_rest).for_each(add);
        }
    }

    /// Takes the running totals of a wide tally.
    fn accumulate_from(&mut self, tally: &[[u64; 2]]) {
        for at in 0..self.entries.len() {
            let ((slot, g, hc), mut running) = (self.column(at), [0; 2]);
            for ((g, hc), &cell) in g.iter_mut().zip(hc).zip(&tally[slot.start as usize..]) {
                add(&mut running, cell);
                [*g, *hc] = running;
            }
        }
    }

    /// Puts what each column lacks of `total` into its bin of zero, which was not tallied.
    fn add_zeros(&mut self, total: Sum) {
        vectorized(
            #[inline(always)]
            || {
                for at in 0..self.entries.len() {
                    let (slot, g, hc) = self.column(at);
                    let Some(zero) = slot.zero else { return };
                    for (words, total) in [(g, total.g), (hc, total.hc)] {
                        let lack = total.wrapping_sub(words[words.len() - 1]);
                        for word in &mut words[zero.into()..] {
                            *word = word.wrapping_add(lack);
                        }
                    }
                }
            },
        );
    }
}

/// Builds the histograms of one tree.
#[derive(Debug, Clone, Copy)]
pub(super) struct Builder<'p> {
    pub(super) matrix: &'p Matrix,
    pub(super) cells: &'p Cells,
    pub(super) sheets: &'p Pool,
    pub(super) tallies: &'p Pool,
}

impl<'p> Builder<'p> {
    /// The total of the rows in the bag.
    pub(super) fn total(self, piece: &Piece<'_>) -> Sum {
        fn total<const WORDS: usize>(cells: &Cells, piece: &Piece<'_>) -> Sum {
            let of_shard = &cells.words.as_chunks::<WORDS>().0[piece.first..];
            piece.bag.rows().chunks(NARROW_ROWS).fold(Sum::default(), |total, rows| {
                let mut sum = [0; WORDS];
                if usize::from(rows[rows.len() - 1] - rows[0]) < rows.len() {
                    let run = &of_shard[rows[0].into()..][..rows.len()];
                    run.iter().for_each(|&cell| add(&mut sum, cell));
                } else {
                    rows.iter().for_each(|&row| add(&mut sum, of_shard[usize::from(row)]));
                }
                total + cells.format.decode(sum)
            })
        }
        let is_narrow = self.cells.format.words() == 1;
        if is_narrow { total::<1>(self.cells, piece) } else { total::<2>(self.cells, piece) }
    }

    /// The histogram of these slots of a panel, for rows whose total is known.
    pub(super) fn build(
        self,
        panel: &'p Panel,
        slots: &[u32],
        pieces: &[Piece<'_>],
        total: Sum,
    ) -> Sheet<'p> {
        let threads = (rayon::current_num_threads() * panel.width).div_ceil(self.matrix.width);
        let pieces = if slots.is_empty() { &[] } else { pieces };
        let mut sheet = self.share(panel, slots, pieces, threads);
        sheet.add_zeros(total);
        sheet
    }

    fn share(
        self,
        panel: &'p Panel,
        slots: &[u32],
        pieces: &[Piece<'_>],
        threads: usize,
    ) -> Sheet<'p> {
        let rows: usize = pieces.iter().map(|piece| piece.bag.rows().len()).sum();
        let is_large = rows * panel.width >= SHARED_WORK + 4 * panel.tally_len;
        if threads > 1 && pieces.len() > 1 && is_large {
            let (front, back) = pieces.split_at(pieces.len() / 2);
            let half = |pieces| self.share(panel, slots, pieces, threads.div_ceil(2));
            let (mut front, mut back) = rayon::join(|| half(front), || half(back));
            front.combine(&mut back, u64::wrapping_add);
            front
        } else if self.cells.format.words() == 1 {
            self.in_narrow_cells(panel, slots, pieces)
        } else {
            self.in_wide_cells(panel, slots, pieces)
        }
    }

    /// A sheet with room for these slots, and a tally in which they are empty.
    fn blanks(self, panel: &'p Panel, slots: &[u32]) -> (Sheet<'p>, Buffer<'p>) {
        let (words, mut len) = (self.cells.format.words(), 0);
        let mut tally = self.tallies.take(words * panel.tally_len);
        let place = |&position: &u32| {
            let (slot, offset) = (&panel.slots[position as usize], len as u32);
            tally.at(words * slot.start as usize)[..words * slot.room()].fill(0);
            len += 2 * slot.room();
            Entry { slot: position, offset }
        };
        let entries = slots.iter().map(place).collect();
        (Sheet { panel, entries, buffer: self.sheets.take(len) }, tally)
    }

    fn in_wide_cells(self, panel: &'p Panel, slots: &[u32], pieces: &[Piece<'_>]) -> Sheet<'p> {
        let (mut sheet, mut tally) = self.blanks(panel, slots);
        let (tally, cells) = (tally.at(0).as_chunks_mut().0, self.cells.words.as_chunks().0);
        for piece in pieces {
            add_rows(self.matrix, panel, cells, (piece.first, piece.bag.rows()), tally);
        }
        sheet.accumulate_from(tally);
        sheet
    }

    fn in_narrow_cells(self, panel: &'p Panel, slots: &[u32], pieces: &[Piece<'_>]) -> Sheet<'p> {
        let (mut sheet, mut tally) = self.blanks(panel, slots);
        let (tally, cells) = (tally.at(0).as_chunks_mut().0, self.cells.words.as_chunks().0);
        let (mut free, mut adding) = (NARROW_ROWS, false);
        for piece in pieces {
            let mut rows = piece.bag.rows();
            while !rows.is_empty() {
                if free == 0 {
                    sheet.absorb(tally, self.cells.format, adding);
                    (free, adding) = (NARROW_ROWS, true);
                }
                let (now, later) = rows.split_at(free.min(rows.len()));
                add_rows(self.matrix, panel, cells, (piece.first, now), tally);
                (rows, free) = (later, free - now.len());
            }
        }
        sheet.absorb(tally, self.cells.format, adding);
        sheet.accumulate();
        sheet
    }
}
