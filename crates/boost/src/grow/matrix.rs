//! The binned features, laid out twice: by column to divide rows, and by row to add them up.

use fitwright_core::{Features, Result, ensure};
use fitwright_tree::bins::{Bins, Codes};
use rayon::prelude::*;

use crate::work;

/// The most columns in a panel of bytes.
pub(super) const PANEL_WIDTH: usize = 32;
/// The cells from one byte column's tally to the next. The excess over 256 keeps equal bins of
/// different columns out of the same cache set.
pub(super) const BYTE_STRIDE: usize = 264;
/// Dense columns that are mostly one value are tallied as sparse ones, given at least this many.
const LEAST_SPARSE: usize = 24;
/// Sparse columns are cut into at most this many panels, since each has an offset for every row.
const SPARSE_PANELS: usize = 4;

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
}

#[derive(Debug)]
pub(super) enum Layout {
    /// The bins of each row in turn.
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
    pub(super) layout: Layout,
    pub(super) tally_len: usize,
    /// The cells that an average row adds to.
    pub(super) width: usize,
}

/// The training features.
#[derive(Debug)]
pub(crate) struct Matrix {
    pub(super) bins: Bins,
    pub(super) codes: Vec<Codes>,
    pub(super) panels: Vec<Panel>,
    pub(super) n_rows: usize,
    /// The columns that are not constant.
    pub(super) n_slots: usize,
    /// The bins of all those.
    pub(super) n_bins: usize,
    /// The cells that an average row adds to.
    pub(super) width: usize,
}

impl Matrix {
    pub(crate) fn new(x: &Features<'_>, weights: Option<&[f64]>, max_bins: usize) -> Result<Self> {
        let n_rows = x.n_rows();
        ensure!(
            n_rows < 1 << 30,
            TooLarge,
            "boosting takes under 2³⁰ rows, but there are {n_rows}"
        );
        let bins = Bins::learn(x, weights, max_bins)?;
        let codes = bins.encode(x)?;
        let (mut bytes, mut shorts, mut sparse) = (Vec::new(), Vec::new(), Vec::new());
        let (mut n_slots, mut n_bins) = (0, 0);
        for (column, (codes, bins)) in codes.iter().zip(bins.columns()).enumerate() {
            let (kind, zero, varies) = match codes {
                Codes::Bytes(codes) => {
                    (&mut bytes, prevailing(codes), codes.iter().any(|&c| c != codes[0]))
                }
                Codes::Shorts(_) => (&mut shorts, None, true),
                Codes::Sparse { zero, rows, .. } => (&mut sparse, Some(*zero), !rows.is_empty()),
            };
            if varies {
                let (column, rank, len) = (column as u32, n_slots as u32, bins.n_bins() as u32 + 1);
                let is_category = bins.levels().is_some();
                kind.push(Slot { column, rank, start: 0, len, zero, is_category });
                (n_slots, n_bins) = (n_slots + 1, n_bins + len as usize);
            }
        }
        ensure!(n_bins < 1 << 28, TooLarge, "the columns have {n_bins} bins; lower max_bins");
        if bytes.iter().filter(|slot| slot.zero.is_some()).count() >= LEAST_SPARSE {
            sparse.extend(bytes.extract_if(.., |slot| slot.zero.is_some()));
        }
        let even = |count: usize, parts: usize| count.div_ceil(parts.max(1)).max(1);
        let groups = bytes.chunks(even(bytes.len(), bytes.len().div_ceil(PANEL_WIDTH)));
        let mut panels = work::map(n_rows * bytes.len(), groups.collect(), |slots| {
            Panel::of_bytes(slots, &codes, n_rows)
        });
        panels.extend(shorts.into_iter().map(Panel::of_shorts));
        let groups = sparse.chunks(even(sparse.len(), (n_bins >> 15).min(SPARSE_PANELS)));
        panels.extend(work::map(n_bins, groups.collect(), |slots| {
            Panel::of_sparse(slots, &codes, n_rows)
        }));
        let width = panels.iter().map(|panel| panel.width).sum();
        Ok(Self { bins, codes, panels, n_rows, n_slots, n_bins, width })
    }

    /// Whether narrow cells would save time: they have to be emptied every few thousand rows.
    pub(crate) fn suits_narrow_cells(&self) -> bool {
        self.n_rows >= 10_000 && self.n_bins <= 1024 * self.width
    }

    /// About how many histogram updates the root of a tree costs.
    pub(crate) fn work(&self) -> usize {
        self.work_for(self.n_rows)
    }

    /// About how many histogram updates a tree of thirty leaves costs.
    pub(crate) fn work_of_tree(&self) -> usize {
        3 * self.n_rows * (self.width + 6) + 120 * self.n_bins
    }

    pub(super) fn work_for(&self, rows: usize) -> usize {
        rows * (self.width + 2) + 4 * self.n_bins
    }
}

/// The bin of at least three rows in four, if there is one.
fn prevailing(codes: &[u8]) -> Option<u16> {
    let mut probes: [u8; 15] = std::array::from_fn(|probe| codes[probe * codes.len() / 15]);
    probes.sort_unstable();
    let count = || codes.iter().filter(|&&code| code == probes[7]).count();
    (probes[6] == probes[8] && 4 * count() >= 3 * codes.len()).then_some(probes[7].into())
}

impl Panel {
    fn of_bytes(slots: &[Slot], codes: &[Codes], n_rows: usize) -> Self {
        const ROWS: usize = 1024;
        let width = slots.len();
        let mut by_row = work::zeros(n_rows * width);
        let blocks = by_row.par_chunks_mut(ROWS * width).enumerate().with_min_len(8);
        blocks.for_each(|(block, rows)| {
            for (position, slot) in slots.iter().enumerate() {
                if let Codes::Bytes(codes) = &codes[slot.column as usize] {
                    let cells = rows.chunks_exact_mut(width).zip(&codes[block * ROWS..]);
                    cells.for_each(|(row, &code)| row[position] = code);
                }
            }
        });
        let starts = (0..).step_by(BYTE_STRIDE);
        let slots = slots
            .iter()
            .zip(starts)
            .map(|(&slot, start)| Slot { start, zero: None, ..slot })
            .collect();
        Self { slots, layout: Layout::Bytes(by_row), tally_len: width * BYTE_STRIDE, width }
    }

    fn of_shorts(slot: Slot) -> Self {
        Self { slots: vec![slot], layout: Layout::Shorts, tally_len: slot.room(), width: 1 }
    }

    fn of_sparse(slots: &[Slot], codes: &[Codes], n_rows: usize) -> Self {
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
        let mut positions = work::zeros(offsets[n_rows + 1]);
        cells.for_each(|(row, position)| {
            positions[offsets[row + 1]] = position;
            offsets[row + 1] += 1;
        });
        let width = positions.len().div_ceil(n_rows);
        let layout = Layout::Sparse { offsets, positions };
        Self { slots, layout, tally_len: tally_len as usize, width }
    }
}
