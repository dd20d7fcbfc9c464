//! The binned features, laid out by row to add them up, and by column to divide rows.

use std::ops::Range;

use fitwright_core::{Features, Result, check_memory, ensure};
use fitwright_tree::bins::{Bins, Codes};
use rayon::prelude::*;

use super::cells::Sum;
use super::pool::zeros;
use crate::team;

/// The most columns in a panel of bytes.
pub(super) const PANEL_WIDTH: usize = 32;
/// The cells from one byte column's tally to the next. The excess over 256 keeps equal bins of
/// different columns out of the same cache set.
pub(super) const BYTE_STRIDE: usize = 264;
/// Dense columns that are mostly one value are tallied as sparse ones, given at least this many.
const LEAST_SPARSE: usize = 24;
/// Sparse columns are cut into at most this many panels, since each has an offset for every row.
const SPARSE_PANELS: usize = 4;

/// With this many columns of bytes, dividing rows is too little of the work to need a copy by column.
const ONE_COPY: usize = 128;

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

    /// Its part of a tally whose cells have so many words.
    #[inline(always)]
    pub(super) fn words(&self, words: usize) -> Range<usize> {
        words * self.start as usize..words * (self.start as usize + self.room())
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
    /// The room of all its slots, and of the one with the most.
    pub(super) room: usize,
    pub(super) longest: usize,
    /// The cells that an average row adds to.
    pub(super) width: usize,
}

/// The bins of one column.
#[derive(Debug, Clone, Copy)]
pub(super) enum Column<'a> {
    Own(&'a Codes),
    /// Every `width`th of these.
    InRows {
        codes: &'a [u8],
        width: usize,
    },
}

/// The training features.
#[derive(Debug)]
pub(crate) struct Matrix {
    pub(super) bins: Bins,
    /// Empty for a column that is only in its panel.
    codes: Vec<Codes>,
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
        let mut codes = bins.encode(x)?;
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
        check_memory::<[Sum; 4]>("histograms with a number of bins", &[n_bins])?;
        if bytes.iter().filter(|slot| slot.zero.is_some()).count() >= LEAST_SPARSE {
            sparse.extend(bytes.extract_if(.., |slot| slot.zero.is_some()));
        }
        let even = |count: usize, parts: usize| count.div_ceil(parts.max(1)).max(1);
        let groups = bytes.chunks(even(bytes.len(), bytes.len().div_ceil(PANEL_WIDTH)));
        let mut take = |slot: &Slot| match &mut codes[slot.column as usize] {
            Codes::Bytes(codes) => std::mem::take(codes),
            _ => Vec::new(),
        };
        let groups = groups.map(|slots| (slots, Vec::from_iter(slots.iter().map(&mut take))));
        let built = team::map(n_rows * bytes.len(), groups.collect(), |(slots, columns)| {
            (
                Panel::of_bytes(slots, &columns),
                if bytes.len() < ONE_COPY { columns } else { vec![] },
            )
        });
        let (mut panels, kept): (Vec<_>, Vec<_>) = built.into_iter().unzip();
        for (slot, column) in bytes.iter().zip(kept.into_iter().flatten()) {
            codes[slot.column as usize] = Codes::Bytes(column);
        }
        panels.extend(shorts.into_iter().map(Panel::of_shorts));
        let groups = sparse.chunks(even(sparse.len(), (n_bins >> 15).min(SPARSE_PANELS)));
        panels.extend(team::map(n_bins, groups.collect(), |slots| {
            Panel::of_sparse(slots, &codes, n_rows)
        }));
        let width = panels.iter().map(|panel| panel.width).sum();
        Ok(Self { bins, codes, panels, n_rows, n_slots, n_bins, width })
    }

    pub(super) fn column(&self, column: usize) -> Column<'_> {
        let in_rows =
            |panel: &'_ Panel| panel.slots.binary_search_by_key(&column, |s| s.column as usize);
        if matches!(&self.codes[column], Codes::Bytes(codes) if codes.is_empty()) {
            for panel in &self.panels {
                if let (Layout::Bytes(codes), Ok(position)) = (&panel.layout, in_rows(panel)) {
                    return Column::InRows { codes: &codes[position..], width: panel.width };
                }
            }
        }
        Column::Own(&self.codes[column])
    }

    /// Whether narrow cells would save time: they have to be looked over every few thousand rows.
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
    fn new(slots: Vec<Slot>, layout: Layout, tally_len: usize, width: usize) -> Self {
        let rooms = slots.iter().map(Slot::room);
        let (room, longest) = (rooms.clone().sum(), rooms.max().unwrap_or(0));
        Self { slots, layout, tally_len, room, longest, width }
    }

    fn of_bytes(slots: &[Slot], columns: &[Vec<u8>]) -> Self {
        const ROWS: usize = 1024;
        let width = slots.len();
        let mut by_row = zeros(columns[0].len() * width);
        let blocks = by_row.par_chunks_mut(ROWS * width).enumerate().with_min_len(8);
        blocks.for_each(|(block, rows)| {
            for (position, codes) in columns.iter().enumerate() {
                let cells = rows.chunks_exact_mut(width).zip(&codes[block * ROWS..]);
                cells.for_each(|(row, &code)| row[position] = code);
            }
        });
        let starts = (0..).step_by(BYTE_STRIDE);
        let slots = slots
            .iter()
            .zip(starts)
            .map(|(&slot, start)| Slot { start, zero: None, ..slot })
            .collect();
        Self::new(slots, Layout::Bytes(by_row), width * BYTE_STRIDE, width)
    }

    fn of_shorts(slot: Slot) -> Self {
        Self::new(vec![slot], Layout::Shorts, slot.room(), 1)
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
