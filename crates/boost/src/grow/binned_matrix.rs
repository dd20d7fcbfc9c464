//! The binned features, laid out by row to add them up, and by column to divide rows.

use std::ops::Range;

use crate::bins::{Bins, Codes};
use fitwright_core::{Features, Result, check_memory, ensure};

use super::bundle;
use super::feature_group::{BYTE_STRIDE, Bytes, Feature, FeatureGroup, GROUP_WIDTH, Layout};
use super::quantize::GradientSum;
use crate::threads;

/// Dense columns that are mostly one value are stored as sparse ones, given at least this many.
const LEAST_SPARSE: usize = 24;
/// Sparse columns are cut into at most this many groups, since each has an offset for every row.
const SPARSE_GROUPS: usize = 4;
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
pub(crate) struct BinnedMatrix {
    pub(super) bins: Bins,
    /// Empty for a column that is only in its group.
    codes: Vec<Codes>,
    pub(super) groups: Vec<FeatureGroup>,
    pub(super) n_rows: usize,
    /// The columns that are not constant.
    pub(super) n_features: usize,
    /// The bins of all those.
    pub(super) n_bins: usize,
    /// The bins that an average row adds to.
    pub(super) width: usize,
    /// The bytes of the groups, roughly.
    pub(super) size: usize,
}

impl BinnedMatrix {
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
        check_memory::<[GradientSum; 2]>("histograms of a number of bins", &[most_bins])?;
        let (codes, groups) = (Vec::with_capacity(n_columns), Vec::new());
        let mut matrix =
            Self { bins, codes, groups, n_rows, n_features: 0, n_bins: 0, width: 0, size: 0 };

        let band = even(n_columns, if x.is_sparse() { 1 } else { n_columns.div_ceil(BAND) });
        let mut sparse = Vec::new();
        for first in (0..n_columns).step_by(band) {
            matrix.add_band(x, first..n_columns.min(first + band), &mut sparse)?;
        }
        let parts = sparse.chunks(even(sparse.len(), (matrix.n_bins >> 15).min(SPARSE_GROUPS)));
        let group = |features| FeatureGroup::of_sparse(features, &matrix.codes, n_rows);
        let groups = threads::map(matrix.n_bins, parts.collect(), group);
        matrix.groups.extend(groups);
        matrix.width = matrix.groups.iter().map(|group| group.width).sum();
        let of_row = |group: &FeatureGroup| match group.layout {
            Layout::Bytes(_) | Layout::Shorts => group.width,
            Layout::Sparse { .. } => size_of::<u32>() * group.width,
        };
        matrix.size = n_rows * matrix.groups.iter().map(of_row).sum::<usize>();
        Ok(matrix)
    }

    /// Encodes these columns, and puts each that varies in a group or among the `sparse` ones.
    fn add_band(
        &mut self,
        x: &Features<'_>,
        columns: Range<usize>,
        sparse: &mut Vec<Feature>,
    ) -> Result<()> {
        let (codes, n_rows) = (self.bins.encode(x, columns.clone())?, self.n_rows);
        let work = n_rows * codes.len();
        let usages = threads::map(work / 16, codes.iter().collect(), BinUsage::of);
        self.codes.extend(codes);
        let n_sparse = usages.iter().flatten().filter(|usage| usage.zero.is_some()).count();
        let mut bytes = Vec::new();
        for (column, usage) in columns.clone().zip(usages) {
            let (Some(BinUsage { zero, used }), bins) = (usage, &self.bins.columns()[column])
            else {
                continue;
            };
            let (rank, len) = (self.n_features as u32, bins.n_bins() as u32 + 1);
            let is_category = bins.levels().is_some();
            let feature = Feature { column: column as u32, rank, start: 0, len, zero, is_category };
            (self.n_features, self.n_bins) = (self.n_features + 1, self.n_bins + len as usize);
            match &mut self.codes[column] {
                Codes::Bytes(codes) if zero.is_none() || n_sparse < LEAST_SPARSE => {
                    bytes.push(Bytes { feature, codes: std::mem::take(codes), used });
                }
                Codes::Shorts(_) => self.groups.push(FeatureGroup::of_shorts(feature)),
                _ => sparse.push(feature),
            }
        }
        let bundles = bundle::bundle_columns(bytes, n_rows, |column| column.used);
        let parts = bundles.chunks(even(bundles.len(), bundles.len().div_ceil(GROUP_WIDTH)));
        self.groups.extend(threads::map(work, parts.collect(), |part| {
            FeatureGroup::of_bytes(part, n_rows)
        }));
        let kept =
            bundles.into_iter().filter(|bundle| bundle.len() > 1 || columns.len() == x.n_columns());
        for Bytes { feature, codes, .. } in kept.flatten() {
            self.codes[feature.column as usize] = Codes::Bytes(codes);
        }
        Ok(())
    }

    pub(super) fn column(&self, column: usize) -> Column<'_> {
        if matches!(&self.codes[column], Codes::Bytes(codes) if codes.is_empty()) {
            for FeatureGroup { features, layout, width, .. } in &self.groups {
                let found =
                    features.binary_search_by_key(&column, |feature| feature.column as usize);
                if let (Layout::Bytes(codes), Ok(at)) = (layout, found) {
                    let position = features[at].start as usize / BYTE_STRIDE;
                    return Column::InRows { codes: &codes[position..], width: *width };
                }
            }
        }
        Column::Own(&self.codes[column])
    }

    /// The updates that bundles spare each row.
    fn bundled(&self) -> usize {
        self.groups.iter().flat_map(|group| &group.bundles).map(|b| b.members.len() - 1).sum()
    }

    /// Whether narrow sums would save time: they have to be looked over every few thousand rows.
    pub(crate) fn suits_narrow_sums(&self) -> bool {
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
struct BinUsage {
    /// The bin that most rows are in, if there is one.
    zero: Option<u16>,
    /// One more than the highest code, in a column of bytes.
    used: usize,
}

impl BinUsage {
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
