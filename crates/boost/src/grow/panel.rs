//! Columns that are laid out by row, to be added up in one pass.

use std::ops::Range;

use crate::bins::Codes;
use rayon::prelude::*;

use super::bundle::Bundle;
use super::pool::zeros;

/// The most bytes in a row of a panel.
pub(super) const PANEL_WIDTH: usize = 32;
/// The cells from one byte's tally to the next. The excess over 256 keeps equal bins of
/// different columns out of the same cache set.
pub(super) const BYTE_STRIDE: usize = 264;

/// A column's place in a panel.
#[derive(Debug, Clone, Copy)]
pub(super) struct Slot {
    pub(super) column: u32,
    /// Its position among the columns that are in any panel.
    pub(super) rank: u32,
    /// Where its bins start in the panel's tally.
    pub(super) start: u32,
    /// How many bins it has, the one for missing values included.
    pub(super) len: u32,
    /// The bin that is not tallied, in a sparse column.
    pub(super) zero: Option<u16>,
    pub(super) is_category: bool,
}

impl Slot {
    /// Its bins and some empty ones after them, to fill whole vectors.
    #[inline(always)]
    pub(super) fn room(&self) -> usize {
        let len = self.len as usize;
        if self.zero.is_some() && len <= 4 { len } else { len.next_multiple_of(8) }
    }

    /// Its cells in a tally.
    #[inline(always)]
    pub(super) fn cells(&self) -> Range<usize> {
        self.start as usize..self.start as usize + self.room()
    }
}

#[derive(Debug)]
pub(super) enum Layout {
    /// For each row in turn, a byte for each column or bundle.
    Bytes(Vec<u8>),
    /// One column of many bins, read from the copy by column.
    Shorts,
    /// For each row, the positions in the tally of its cells that are not zero.
    Sparse { offsets: Vec<usize>, positions: Vec<u32> },
}

/// Columns whose histograms are built in one pass over the rows.
#[derive(Debug)]
pub(super) struct Panel {
    pub(super) slots: Vec<Slot>,
    pub(super) bundles: Vec<Bundle>,
    pub(super) layout: Layout,
    pub(super) tally_len: usize,
    /// The room of all its slots, and of the one with the most.
    pub(super) room: usize,
    pub(super) longest: usize,
    /// The cells that an average row adds to.
    pub(super) width: usize,
}

/// A column of bytes on its way into a panel.
#[derive(Debug)]
pub(super) struct Bytes {
    pub(super) slot: Slot,
    pub(super) codes: Vec<u8>,
    /// One more than the highest code.
    pub(super) used: usize,
}

impl Panel {
    fn new(slots: Vec<Slot>, layout: Layout, tally_len: usize, width: usize) -> Self {
        let rooms = slots.iter().map(Slot::room);
        let (room, longest) = (rooms.clone().sum(), rooms.max().unwrap_or(0));
        Self { slots, bundles: Vec::new(), layout, tally_len, room, longest, width }
    }

    /// A panel with a byte for each group of columns.
    pub(super) fn of_bytes(groups: &[Vec<Bytes>], n_rows: usize) -> Self {
        const ROWS: usize = 1024;
        let width = groups.len();
        let mut by_row = zeros(n_rows * width);
        let blocks = by_row.par_chunks_mut(ROWS * width).enumerate().with_min_len(8);
        blocks.for_each(|(block, rows)| {
            for (position, group) in groups.iter().enumerate() {
                let mut joint = [0_u8; ROWS];
                for Bytes { codes, used, .. } in group {
                    for (joint, &code) in joint.iter_mut().zip(&codes[block * ROWS..]) {
                        *joint = joint.wrapping_mul(*used as u8) + code;
                    }
                }
                rows.chunks_exact_mut(width)
                    .zip(joint)
                    .for_each(|(row, code)| row[position] = code);
            }
        });
        // The own cells of bundled columns come after those that the rows are added to.
        let (mut slots, mut bundles, mut tally_len) = (Vec::new(), Vec::new(), width * BYTE_STRIDE);
        for (group, start) in groups.iter().zip((0..).step_by(BYTE_STRIDE)) {
            let slot =
                |column: &Bytes, start| Slot { start: start as u32, zero: None, ..column.slot };
            if let [column] = &group[..] {
                slots.push(slot(column, start));
                continue;
            }
            let mut bundle = Bundle { start, len: 1, members: Vec::new() };
            for column in group {
                let slot = slot(column, tally_len);
                bundle.members.push((tally_len, column.used));
                (bundle.len, tally_len) = (bundle.len * column.used, tally_len + slot.room());
                slots.push(slot);
            }
            bundles.push(bundle);
        }
        slots.sort_unstable_by_key(|slot| slot.column);
        Self { bundles, ..Self::new(slots, Layout::Bytes(by_row), tally_len, width) }
    }

    pub(super) fn of_shorts(slot: Slot) -> Self {
        Self::new(vec![slot], Layout::Shorts, slot.room(), 1)
    }

    pub(super) fn of_sparse(slots: &[Slot], codes: &[Codes], n_rows: usize) -> Self {
        let (mut slots, mut tally_len) = (slots.to_vec(), 0);
        for slot in &mut slots {
            slot.start = tally_len;
            tally_len += slot.room() as u32;
        }
        let cells = slots.iter().flat_map(|slot| {
            let (rows, bins, bytes): (&[u32], &[u16], &[u8]) = match &codes[slot.column as usize] {
                Codes::Sparse { rows, bins, .. } => (rows, bins, &[]),
                Codes::Bytes(bytes) => (&[], &[], bytes),
                Codes::Shorts(_) => (&[], &[], &[]),
            };
            let listed = rows.iter().map(|&row| row as usize).zip(bins.iter().copied());
            let dense = bytes.iter().map(|&bin| u16::from(bin)).enumerate();
            let cells = listed.chain(dense.filter(|&(_, bin)| Some(bin) != slot.zero));
            cells.map(|(row, bin)| (row, slot.start + u32::from(bin)))
        });
        // While the rows are filled, `offsets[row + 1]` moves from a row's start to its end.
        let mut offsets = vec![0; n_rows + 2];
        cells.clone().for_each(|(row, _)| offsets[row + 2] += 1);
        (2..offsets.len()).for_each(|at| offsets[at] += offsets[at - 1]);
        let mut positions = zeros(offsets[n_rows + 1]);
        cells.for_each(|(row, position)| {
            positions[offsets[row + 1]] = position;
            offsets[row + 1] += 1;
        });
        let width = positions.len().div_ceil(n_rows);
        let layout = Layout::Sparse { offsets, positions };
        Self::new(slots, layout, tally_len as usize, width)
    }
}
