//! For each column and bin of a panel, the total of the rows that fall in it.

use std::ops::Range;

use fitwright_kernel::vectorized;

use super::cells::{Cells, Format, NARROW_ROWS, Sum};
use super::histogram::Columns;
use super::matrix::Matrix;
use super::panel::Slot;
use super::pool::{Buffer, Workspace};
use super::rows::Piece;
use super::running::running_sums;
use super::scatter::{add, add_rows};
use crate::team::{self, SHARED_WORK};

/// A narrow cell with this bit of its count clear has room for this many more rows.
const HALF_FULL: usize = NARROW_ROWS.div_ceil(2);

/// Adds up the cells of one tree.
#[derive(Debug, Clone, Copy)]
pub(super) struct Tallier<'a> {
    pub(super) matrix: &'a Matrix,
    pub(super) cells: &'a Cells,
    pub(super) workspace: &'a Workspace,
}

impl<'a> Tallier<'a> {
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

    /// How many threads should share these rows, given that each needs a tally of its own.
    pub(super) fn workers_for(self, Columns { panel, .. }: Columns<'_>, rows: usize) -> usize {
        let repaid = rows * panel.width / (SHARED_WORK / 4 + panel.room);
        let idle = (rayon::current_num_threads() * panel.width).div_ceil(self.matrix.width);
        repaid.min(idle).max(1)
    }

    /// The tally of the bag's rows in these pieces, which are `rows` in all.
    pub(super) fn tally(
        self,
        columns: Columns<'a>,
        pieces: &[Piece<'_>],
        rows: usize,
    ) -> Tally<'a> {
        let (mut pieces, workers) = (Vec::from_iter(pieces), self.workers_for(columns, rows));
        let blank = || self.blank(columns);
        team::fold(workers, &mut pieces, blank, |tally, piece| tally.add(piece), Tally::merge)
            .unwrap_or_else(blank)
    }

    pub(super) fn blank(self, columns: Columns<'a>) -> Tally<'a> {
        let cells = self.zeros(columns, self.cells.format.words());
        Tally { tallier: self, columns, cells, spilled: None, rows: 0, free: NARROW_ROWS }
    }

    /// Cells of so many words, of which those of other columns have no particular content.
    fn zeros(self, columns: Columns<'_>, words: usize) -> Buffer<'a> {
        let mut cells = self.workspace.scratch(words * columns.panel.tally_len);
        if columns.are_packed() {
            cells[..words * columns.panel.tally_len].fill(0);
        } else {
            columns.parts().for_each(|part| cells[in_words(&part, words)].fill(0));
        }
        cells
    }
}

#[derive(Debug)]
pub(super) struct Tally<'a> {
    tallier: Tallier<'a>,
    pub(super) columns: Columns<'a>,
    /// In the format of the rows' own cells.
    cells: Buffer<'a>,
    /// Wide cells, for what narrow ones had no room for.
    spilled: Option<Buffer<'a>>,
    rows: usize,
    /// The rows that every narrow cell is sure to have room for.
    free: usize,
}

impl Tally<'_> {
    fn format(&self) -> Format {
        self.tallier.cells.format
    }

    fn is_wide(&self) -> bool {
        self.format().words() == 2
    }

    /// Adds the rows of a piece that are in the bag.
    pub(super) fn add(&mut self, piece: &Piece<'_>) {
        let (Tallier { matrix, cells, .. }, panel) = (self.tallier, self.columns.panel);
        let (mut done, count) = (0, piece.bag.rows().len());
        self.rows += count;
        if self.columns.is_empty() {
            return;
        } else if self.is_wide() {
            let (cells, tally) = (cells.words.as_chunks().0, self.cells.as_chunks_mut().0);
            return add_rows::<2>(matrix, panel, cells, (piece, 0..count), tally);
        }
        while done < count {
            if self.free == 0 {
                self.spill(None, HALF_FULL as u64);
                self.free = HALF_FULL;
            }
            let now = self.free.min(count - done);
            let (cells, tally) = (cells.words.as_chunks().0, self.cells.as_chunks_mut().0);
            add_rows::<1>(matrix, panel, cells, (piece, done..done + now), tally);
            (done, self.free) = (done + now, self.free - now);
        }
    }

    /// Empties into the wide cells those columns of narrow ones, its own or `others`, in which any
    /// has one of these `bits`.
    fn spill(&mut self, others: Option<&mut [u64]>, bits: u64) {
        let (format, Self { tallier, columns, cells, spilled, .. }) = (self.format(), self);
        let cells = others.unwrap_or(cells);
        vectorized(
            #[inline(always)]
            || {
                for part in columns.parts() {
                    let cells = &mut cells[part.clone()];
                    if cells.iter().fold(0, |any, cell| any | cell) & bits == 0 {
                        continue;
                    }
                    let wide = spilled.get_or_insert_with(|| tallier.zeros(*columns, 2));
                    for (wide, cell) in wide.as_chunks_mut().0[part].iter_mut().zip(cells) {
                        let Sum { g, hc } = format.decode([std::mem::take(cell)]);
                        add(wide, [g, hc]);
                    }
                }
            },
        );
    }

    /// The tally of the rows of both, to which no more can be added.
    pub(super) fn merge(mut self, mut other: Self) -> Self {
        let (columns, words) = (self.columns, self.format().words());
        let add = |to: &mut [u64], from: &[u64], words| {
            vectorized(
                #[inline(always)]
                || {
                    for part in columns.parts() {
                        for (to, from) in
                            to[in_words(&part, words)].iter_mut().zip(&from[in_words(&part, words)])
                        {
                            *to = to.wrapping_add(*from);
                        }
                    }
                },
            );
        };
        self.rows += other.rows;
        if self.is_wide() || self.rows <= NARROW_ROWS {
            add(&mut self.cells, &other.cells, words);
            return self;
        }
        match (&mut self.spilled, other.spilled.take()) {
            (Some(own), Some(others)) => add(own, &others, 2),
            (None, others) => self.spilled = others,
            (_, None) => {}
        }
        self.spill(Some(&mut other.cells), u64::MAX);
        self
    }

    /// Gives each column its own cells, with room for their running totals.
    #[inline(always)]
    pub(super) fn finish(&mut self) {
        if !self.is_wide() && self.rows > NARROW_ROWS {
            self.spill(None, u64::MAX);
        }
        let panel = self.columns.panel;
        let (cells, is_narrow) = self.totals();
        for bundle in &panel.bundles {
            match is_narrow {
                true => bundle.unpack::<1>(cells.as_chunks_mut().0),
                false => bundle.unpack::<2>(cells.as_chunks_mut().0),
            }
        }
    }

    /// The cells that hold all rows in the end, and whether they are narrow.
    #[inline(always)]
    fn totals(&mut self) -> (&mut [u64], bool) {
        let is_narrow = !self.is_wide() && self.spilled.is_none();
        (self.spilled.as_mut().unwrap_or(&mut self.cells), is_narrow)
    }

    /// Writes the running totals of a column, once, after [`finish`](Self::finish).
    #[inline(always)]
    pub(super) fn accumulate(&mut self, slot: &Slot, g: &mut [u64], hc: &mut [u64]) {
        let (format, (cells, is_narrow)) = (self.format(), self.totals());
        if is_narrow {
            accumulate::<1>(&mut cells[slot.cells()], format, g, hc);
        } else {
            accumulate::<2>(&mut cells[in_words(&slot.cells(), 2)], format, g, hc);
        }
    }
}

#[inline(always)]
fn in_words(cells: &Range<usize>, words: usize) -> Range<usize> {
    words * cells.start..words * cells.end
}

#[inline(always)]
fn accumulate<const WORDS: usize>(
    cells: &mut [u64],
    format: Format,
    g: &mut [u64],
    hc: &mut [u64],
) {
    running_sums::<WORDS>(cells);
    for ((g, hc), &cell) in g.iter_mut().zip(hc).zip(cells.as_chunks::<WORDS>().0) {
        Sum { g: *g, hc: *hc } = format.decode(cell);
    }
}
