//! The binned features, laid out by row to add them up, and by column to divide rows.

use std::ops::Range;
use std::sync::Arc;

use crate::bins::{Bins, Codes, Parts};
use fitwright_core::{Features, Result, check_memory, ensure};

use super::bin_usage::BinUsage;
use super::bundle;
use super::feature_group::{BYTE_STRIDE, Bytes, Feature, FeatureGroup, GROUP_WIDTH, Layout};
use super::quantize::GradientSum;
use crate::own_rows::OwnRows;
use crate::threads;

/// Dense columns that are mostly one value are stored as sparse ones, given at least this many.
const LEAST_SPARSE: usize = 24;
/// Sparse columns are cut into at most this many groups, since each has an offset for every row.
const SPARSE_GROUPS: usize = 4;
/// Dense columns are laid out at most this many at a time. Where there are more, dividing rows is
/// too little of the work to need a copy by column.
const BAND: usize = 256;
/// So many dense columns make at least two groups, so that threads share the search of a small node.
/// On more rows than this the search is too little of the work to repay a second pass over them.
const LEAST_HALVED: usize = 16;
const MOST_ROWS_HALVED: usize = 400_000;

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

/// This worker's training features. The layout follows from the rows of all workers, so all have
/// the same.
#[derive(Debug)]
pub(crate) struct BinnedMatrix<'a> {
    pub(super) bins: Bins,
    /// Empty for a column that is only in its group.
    codes: Vec<Codes>,
    pub(super) groups: Vec<FeatureGroup>,
    pub(crate) rows: Arc<OwnRows<'a>>,
    pub(crate) has_categories: bool,
    /// The columns that are not constant.
    pub(super) n_features: usize,
    /// The bins of all those.
    pub(super) n_bins: usize,
    /// The bins that an average row adds to.
    pub(super) width: usize,
    /// The bytes of the groups of all workers, roughly.
    pub(super) size: usize,
}

impl<'a> BinnedMatrix<'a> {
    pub(crate) fn new(x: &Features<'_>, weights: Option<&[f64]>, max_bins: usize) -> Result<Self> {
        let (n_rows, n_columns) = (x.n_rows(), x.n_columns());
        check_row_count(n_rows)?;
        if !x.is_sparse() {
            check_room_for_bins(n_rows, n_columns)?;
        }
        let bins = Bins::learn(x, weights, max_bins)?;
        let n_bands = if x.is_sparse() { 1 } else { n_columns.div_ceil(BAND) };
        Self::lay_out(bins, Arc::new(OwnRows::all(n_rows)), n_bands, |bins, band| {
            bins.encode(x, band)
        })
    }

    /// What [`new`](Self::new) gives for the rows of all workers together, but with the own rows only.
    pub(crate) fn of_parts(
        parts: &dyn Parts,
        rows: Arc<OwnRows<'a>>,
        weights: Option<&[f64]>,
        max_bins: usize,
    ) -> Result<Self> {
        let n_columns = parts.schema().n_columns();
        check_room_for_bins(rows.n_own, n_columns)?;
        let bins = Bins::learn_from_parts(parts, weights, max_bins)?;
        let mut codes = bins.encode_parts(parts)?.into_iter();
        let next_band =
            |_: &Bins, band: Range<usize>| Ok(codes.by_ref().take(band.len()).collect());
        Self::lay_out(bins, rows, n_columns.div_ceil(BAND), next_band)
    }

    /// `encode` gives the codes of each band of columns in turn.
    fn lay_out(
        bins: Bins,
        rows: Arc<OwnRows<'a>>,
        n_bands: usize,
        mut encode: impl FnMut(&Bins, Range<usize>) -> Result<Vec<Codes>>,
    ) -> Result<Self> {
        let most_bins: usize = bins.columns().iter().map(|bins| bins.n_bins() + 1).sum();
        ensure!(most_bins < 1 << 28, TooLarge, "the columns have {most_bins} bins; lower max_bins");
        check_memory::<[GradientSum; 2]>("histograms of a number of bins", &[most_bins])?;
        let (n_columns, OwnRows { workers, n_all, n_own, .. }) = (bins.columns().len(), &*rows);
        let mut matrix = Self {
            has_categories: bins.columns().iter().any(|bins| bins.levels().is_some()),
            bins,
            codes: Vec::with_capacity(n_columns),
            groups: Vec::new(),
            rows: rows.clone(),
            n_features: 0,
            n_bins: 0,
            width: 0,
            size: 0,
        };
        let (band, mut sparse) = (even(n_columns, n_bands), Vec::new());
        for first in (0..n_columns).step_by(band) {
            let columns = first..n_columns.min(first + band);
            matrix.add_band(encode(&matrix.bins, columns.clone())?, columns, &mut sparse)?;
        }
        let parts = sparse.chunks(even(sparse.len(), (matrix.n_bins >> 15).min(SPARSE_GROUPS)));
        let group = |features| FeatureGroup::of_sparse(features, &matrix.codes, *n_own);
        let (mut groups, mut n_stored): (Vec<_>, Vec<_>) =
            threads::map(matrix.n_bins, parts, group).into_iter().unzip();
        workers.sum(&mut n_stored)?;
        for (group, n_stored) in groups.iter_mut().zip(n_stored) {
            group.width = (n_stored as usize).div_ceil(*n_all);
        }
        matrix.groups.extend(groups);
        matrix.width = matrix.groups.iter().map(|group| group.width).sum();
        let of_row = |group: &FeatureGroup| match group.layout {
            Layout::Bytes(_) | Layout::Shorts => group.width,
            Layout::Sparse { .. } => size_of::<u32>() * group.width,
        };
        matrix.size = n_all * matrix.groups.iter().map(of_row).sum::<usize>();
        Ok(matrix)
    }

    /// Puts each of these columns that varies in a group or among the `sparse` ones.
    fn add_band(
        &mut self,
        codes: Vec<Codes>,
        columns: Range<usize>,
        sparse: &mut Vec<Feature>,
    ) -> Result<()> {
        let (n_own, usages) = (self.rows.n_own, BinUsage::of_columns(&codes, &self.rows)?);
        let work = n_own * codes.len();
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
        let bundles = bundle::bundle_columns(bytes, self.rows.n_all, |column| column.used);
        let is_halved = bundles.len() >= LEAST_HALVED && self.rows.n_all <= MOST_ROWS_HALVED;
        let n_groups = bundles.len().div_ceil(GROUP_WIDTH).max(1 + usize::from(is_halved));
        let parts = bundles.chunks(even(bundles.len(), n_groups));
        self.groups.extend(threads::map(work, parts, |part| FeatureGroup::of_bytes(part, n_own)));
        let is_only_band = columns.len() == self.bins.columns().len();
        let kept = bundles.into_iter().filter(|bundle| bundle.len() > 1 || is_only_band);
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
                    return Column::InRows {
                        codes: codes.get(position..).unwrap_or_default(),
                        width: *width,
                    };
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
        self.rows.n_all >= 10_000 && self.n_bins <= 1024 * (self.width + self.bundled())
    }

    /// About how many histogram updates the root of a tree costs.
    pub(crate) fn work(&self) -> usize {
        self.work_for(self.rows.n_own)
    }

    /// About how many histogram updates a tree of thirty leaves costs, column by column.
    pub(crate) fn work_of_tree(&self) -> usize {
        3 * self.rows.n_all * (self.width + self.bundled() + 6) + 120 * self.n_bins
    }

    pub(super) fn work_for(&self, rows: usize) -> usize {
        rows * (self.width + 2) + 4 * self.n_bins
    }
}

/// The size of each of so many nearly equal parts.
fn even(count: usize, parts: usize) -> usize {
    count.div_ceil(parts.max(1)).max(1)
}

pub(crate) fn check_row_count(n_rows: usize) -> Result<()> {
    ensure!(n_rows < 1 << 30, TooLarge, "boosting takes under 2³⁰ rows, but there are {n_rows}");
    Ok(())
}

fn check_room_for_bins(n_rows: usize, n_columns: usize) -> Result<()> {
    let copies = if n_columns > BAND { 1 } else { 2 };
    check_memory::<u8>("a table of bins", &[n_rows, copies * n_columns])
}
