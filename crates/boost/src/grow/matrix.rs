//! The binned features, laid out by row to add them up, and by column to divide rows.

use std::ops::Range;

use crate::bins::{Bins, Codes};
use fitwright_core::{Features, Result, check_memory, ensure};

use super::bundle;
use super::cells::Sum;
use super::panel::{BYTE_STRIDE, Bytes, Layout, PANEL_WIDTH, Panel, Slot};
use crate::team;

/// Dense columns that are mostly one value are tallied as sparse ones, given at least this many.
const LEAST_SPARSE: usize = 24;
/// Sparse columns are cut into at most this many panels, since each has an offset for every row.
const SPARSE_PANELS: usize = 4;
/// Dense columns are laid out at most this many at a time. Where there are more, dividing rows is
/// too little of the work to need a copy by column.
const BAND: usize = 256;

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
    /// The bytes of the panels, roughly.
    pub(super) size: usize,
}

impl Matrix {
    pub(crate) fn new(x: &Features<'_>, weights: Option<&[f64]>, max_bins: usize) -> Result<Self> {
        let (n_rows, n_columns) = (x.n_rows(), x.n_columns());
        ensure!(
            n_rows < 1 << 30,
            TooLarge,
            "boosting takes under 2³⁰ rows, but there are {n_rows}"
        );
        if !x.is_sparse() {
            let copies = if n_columns > BAND { 1 } else { 2 };
            check_memory::<u8>("a table of bins", &[n_rows, copies * n_columns])?;
        }
        let bins = Bins::learn(x, weights, max_bins)?;
        let most_bins: usize = bins.columns().iter().map(|bins| bins.n_bins() + 1).sum();
        ensure!(most_bins < 1 << 28, TooLarge, "the columns have {most_bins} bins; lower max_bins");
        check_memory::<[Sum; 2]>("histograms of a number of bins", &[most_bins])?;
        let (codes, panels) = (Vec::with_capacity(n_columns), Vec::new());
        let mut matrix =
            Self { bins, codes, panels, n_rows, n_slots: 0, n_bins: 0, width: 0, size: 0 };

        let band = even(n_columns, if x.is_sparse() { 1 } else { n_columns.div_ceil(BAND) });
        let mut sparse = Vec::new();
        for first in (0..n_columns).step_by(band) {
            matrix.add_band(x, first..n_columns.min(first + band), &mut sparse)?;
        }
        let groups = sparse.chunks(even(sparse.len(), (matrix.n_bins >> 15).min(SPARSE_PANELS)));
        let panel = |slots| Panel::of_sparse(slots, &matrix.codes, n_rows);
        let panels = team::map(matrix.n_bins, groups.collect(), panel);
        matrix.panels.extend(panels);
        matrix.width = matrix.panels.iter().map(|panel| panel.width).sum();
        let of_row = |panel: &Panel| match panel.layout {
            Layout::Bytes(_) | Layout::Shorts => panel.width,
            Layout::Sparse { .. } => size_of::<u32>() * panel.width,
        };
        matrix.size = n_rows * matrix.panels.iter().map(of_row).sum::<usize>();
        Ok(matrix)
    }

    /// Encodes these columns, and puts each that varies in a panel or among the `sparse` ones.
    fn add_band(
        &mut self,
        x: &Features<'_>,
        columns: Range<usize>,
        sparse: &mut Vec<Slot>,
    ) -> Result<()> {
        let (codes, n_rows) = (self.bins.encode(x, columns.clone())?, self.n_rows);
        let work = n_rows * codes.len();
        let spreads = team::map(work / 16, codes.iter().collect(), Spread::of);
        self.codes.extend(codes);
        let n_sparse = spreads.iter().flatten().filter(|spread| spread.zero.is_some()).count();
        let mut bytes = Vec::new();
        for (column, spread) in columns.clone().zip(spreads) {
            let (Some(Spread { zero, used }), bins) = (spread, &self.bins.columns()[column]) else {
                continue;
            };
            let (rank, len) = (self.n_slots as u32, bins.n_bins() as u32 + 1);
            let is_category = bins.levels().is_some();
            let slot = Slot { column: column as u32, rank, start: 0, len, zero, is_category };
            (self.n_slots, self.n_bins) = (self.n_slots + 1, self.n_bins + len as usize);
            match &mut self.codes[column] {
                Codes::Bytes(codes) if zero.is_none() || n_sparse < LEAST_SPARSE => {
                    bytes.push(Bytes { slot, codes: std::mem::take(codes), used });
                }
                Codes::Shorts(_) => self.panels.push(Panel::of_shorts(slot)),
                _ => sparse.push(slot),
            }
        }
        let groups = bundle::group(bytes, n_rows, |column| column.used);
        let parts = groups.chunks(even(groups.len(), groups.len().div_ceil(PANEL_WIDTH)));
        self.panels.extend(team::map(work, parts.collect(), |part| Panel::of_bytes(part, n_rows)));
        let kept =
            groups.into_iter().filter(|group| group.len() > 1 || columns.len() == x.n_columns());
        for Bytes { slot, codes, .. } in kept.flatten() {
            self.codes[slot.column as usize] = Codes::Bytes(codes);
        }
        Ok(())
    }

    pub(super) fn column(&self, column: usize) -> Column<'_> {
        if matches!(&self.codes[column], Codes::Bytes(codes) if codes.is_empty()) {
            for Panel { slots, layout, width, .. } in &self.panels {
                let found = slots.binary_search_by_key(&column, |slot| slot.column as usize);
                if let (Layout::Bytes(codes), Ok(at)) = (layout, found) {
                    let position = slots[at].start as usize / BYTE_STRIDE;
                    return Column::InRows { codes: &codes[position..], width: *width };
                }
            }
        }
        Column::Own(&self.codes[column])
    }

    /// The updates that bundles spare each row.
    fn bundled(&self) -> usize {
        self.panels.iter().flat_map(|panel| &panel.bundles).map(|b| b.members.len() - 1).sum()
    }

    /// Whether narrow cells would save time: they have to be looked over every few thousand rows.
    pub(crate) fn suits_narrow_cells(&self) -> bool {
        self.n_rows >= 10_000 && self.n_bins <= 1024 * (self.width + self.bundled())
    }

    /// About how many histogram updates the root of a tree costs.
    pub(crate) fn work(&self) -> usize {
        self.work_for(self.n_rows)
    }

    /// About how many histogram updates a tree of thirty leaves costs, column by column.
    pub(crate) fn work_of_tree(&self) -> usize {
        3 * self.n_rows * (self.width + self.bundled() + 6) + 120 * self.n_bins
    }

    pub(super) fn work_for(&self, rows: usize) -> usize {
        rows * (self.width + 2) + 4 * self.n_bins
    }
}

/// The size of each of so many nearly equal parts.
fn even(count: usize, parts: usize) -> usize {
    count.div_ceil(parts.max(1)).max(1)
}

/// How a column's rows are spread over its bins.
struct Spread {
    /// The bin that most rows are in, if there is one.
    zero: Option<u16>,
    /// One more than the highest code, in a column of bytes.
    used: usize,
}

impl Spread {
    /// `None` if the column is constant.
    fn of(codes: &Codes) -> Option<Self> {
        match codes {
            Codes::Bytes(codes) => {
                let ends = |(low, high): (u8, u8), &code: &u8| (low.min(code), high.max(code));
                let (low, high) = codes.iter().fold((u8::MAX, 0), ends);
                (low < high).then(|| Self { zero: prevailing(codes), used: usize::from(high) + 1 })
            }
            Codes::Shorts(_) => Some(Self { zero: None, used: 0 }),
            Codes::Sparse { zero, rows, .. } => {
                (!rows.is_empty()).then_some(Self { zero: Some(*zero), used: 0 })
            }
        }
    }
}

/// The bin of at least three rows in four, if there is one.
fn prevailing(codes: &[u8]) -> Option<u16> {
    let mut probes: [u8; 15] = std::array::from_fn(|probe| codes[probe * codes.len() / 15]);
    probes.sort_unstable();
    // A count that fits a byte takes a whole vector of codes at a time.
    let in_part = |part: &[u8]| part.iter().map(|&code| u8::from(code == probes[7])).sum::<u8>();
    let count = || codes.chunks(192).map(|part| usize::from(in_part(part))).sum::<usize>();
    (probes[6] == probes[8] && 4 * count() >= 3 * codes.len()).then_some(probes[7].into())
}
