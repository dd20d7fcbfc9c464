//! Feature groups: columns whose bins are stored row by row, so that one pass over a node's rows
//! builds the histograms of them all.

use std::ops::Range;

use crate::bins::Codes;
use rayon::prelude::*;

use super::buffer_pool::zeros;
use super::bundle::Bundle;

/// The most bytes in a row of a group.
pub(super) const GROUP_WIDTH: usize = 32;
/// The distance from one byte's histogram to the next. The excess over 256 keeps equal bins of
/// different columns out of the same cache set.
pub(super) const BYTE_STRIDE: usize = 264;

/// A column that is not constant, and its place in a group's histogram.
#[derive(Debug, Clone, Copy)]
pub(super) struct Feature {
    pub(super) column: u32,
    /// Its position among the columns that are in any group.
    pub(super) rank: u32,
    /// Where its bins start in the group's histogram.
    pub(super) start: u32,
    /// How many bins it has, the one for missing values included.
    pub(super) len: u32,
    /// The bin that the histogram skips, in a sparse column.
    pub(super) zero: Option<u16>,
    pub(super) is_category: bool,
}

impl Feature {
    /// Its bins and some empty ones after them, to fill whole vectors.
    #[inline(always)]
    pub(super) fn room(&self) -> usize {
        let len = self.len as usize;
        if self.zero.is_some() && len <= 4 { len } else { len.next_multiple_of(8) }
    }

    /// Its bins in a histogram.
    #[inline(always)]
    pub(super) fn bins(&self) -> Range<usize> {
        self.start as usize..self.start as usize + self.room()
    }
}

#[derive(Debug)]
pub(super) enum Layout {
    /// For each row in turn, a byte for each column or bundle.
    Bytes(Vec<u8>),
    /// One column of many bins, read from the copy by column.
    Shorts,
    /// For each row, the positions in the histogram of its values that are not zero.
    Sparse { offsets: Vec<usize>, positions: Vec<u32> },
}

/// Columns whose histograms are built in one pass over the rows.
#[derive(Debug)]
pub(super) struct FeatureGroup {
    pub(super) features: Vec<Feature>,
    pub(super) bundles: Vec<Bundle>,
    pub(super) layout: Layout,
    pub(super) histogram_len: usize,
    /// The room of all its features, and of the one with the most.
    pub(super) room: usize,
    pub(super) longest: usize,
    /// The bins that an average row adds to.
    pub(super) width: usize,
}

/// A column of bytes on its way into a group.
#[derive(Debug)]
pub(super) struct Bytes {
    pub(super) feature: Feature,
    pub(super) codes: Vec<u8>,
    /// One more than the highest code.
    pub(super) used: usize,
}

impl FeatureGroup {
    fn new(features: Vec<Feature>, layout: Layout, histogram_len: usize, width: usize) -> Self {
        let rooms = features.iter().map(Feature::room);
        let (room, longest) = (rooms.clone().sum(), rooms.max().unwrap_or(0));
        Self { features, bundles: Vec::new(), layout, histogram_len, room, longest, width }
    }

    /// A group with a byte for each column or bundle.
    pub(super) fn of_bytes(bundled: &[Vec<Bytes>], n_rows: usize) -> Self {
        const ROWS: usize = 1024;
        let width = bundled.len();
        let mut by_row = zeros(n_rows * width);
        let blocks = by_row.par_chunks_mut(ROWS * width).enumerate().with_min_len(8);
        blocks.for_each(|(block, rows)| {
            for (position, members) in bundled.iter().enumerate() {
                let mut joint = [0_u8; ROWS];
                for Bytes { codes, used, .. } in members {
                    for (joint, &code) in joint.iter_mut().zip(&codes[block * ROWS..]) {
                        *joint = joint.wrapping_mul(*used as u8) + code;
                    }
                }
                rows.chunks_exact_mut(width)
                    .zip(joint)
                    .for_each(|(row, code)| row[position] = code);
            }
        });
        // The own bins of bundled columns come after those that the rows are added to.
        let (mut features, mut bundles, mut histogram_len) =
            (Vec::new(), Vec::new(), width * BYTE_STRIDE);
        for (members, start) in bundled.iter().zip((0..).step_by(BYTE_STRIDE)) {
            let feature = |column: &Bytes, start| Feature {
                start: start as u32,
                zero: None,
                ..column.feature
            };
            if let [column] = &members[..] {
                features.push(feature(column, start));
                continue;
            }
            let mut bundle = Bundle { start, len: 1, members: Vec::new() };
            for column in members {
                let feature = feature(column, histogram_len);
                bundle.members.push((histogram_len, column.used));
                (bundle.len, histogram_len) =
                    (bundle.len * column.used, histogram_len + feature.room());
                features.push(feature);
            }
            bundles.push(bundle);
        }
        features.sort_unstable_by_key(|feature| feature.column);
        Self { bundles, ..Self::new(features, Layout::Bytes(by_row), histogram_len, width) }
    }

    pub(super) fn of_shorts(feature: Feature) -> Self {
        Self::new(vec![feature], Layout::Shorts, feature.room(), 1)
    }

    /// The group, and its number of stored values, from which the caller sets its width.
    pub(super) fn of_sparse(features: &[Feature], codes: &[Codes], n_rows: usize) -> (Self, u64) {
        let (mut features, mut histogram_len) = (features.to_vec(), 0);
        for feature in &mut features {
            feature.start = histogram_len;
            histogram_len += feature.room() as u32;
        }
        let stored = features.iter().flat_map(|feature| {
            let (rows, bins, bytes): (&[u32], &[u16], &[u8]) = match &codes[feature.column as usize]
            {
                Codes::Sparse { rows, bins, .. } => (rows, bins, &[]),
                Codes::Bytes(bytes) => (&[], &[], bytes),
                Codes::Shorts(_) => (&[], &[], &[]),
            };
            let listed = rows.iter().map(|&row| row as usize).zip(bins.iter().copied());
            let dense = bytes.iter().map(|&bin| u16::from(bin)).enumerate();
            let stored = listed.chain(dense.filter(|&(_, bin)| Some(bin) != feature.zero));
            stored.map(|(row, bin)| (row, feature.start + u32::from(bin)))
        });
        // While the rows are filled, `offsets[row + 1]` moves from a row's start to its end.
        let mut offsets = vec![0; n_rows + 2];
        stored.clone().for_each(|(row, _)| offsets[row + 2] += 1);
        (2..offsets.len()).for_each(|at| offsets[at] += offsets[at - 1]);
        let mut positions = zeros(offsets[n_rows + 1]);
        stored.for_each(|(row, position)| {
            positions[offsets[row + 1]] = position;
            offsets[row + 1] += 1;
        });
        let n_stored = positions.len() as u64;
        let layout = Layout::Sparse { offsets, positions };
        (Self::new(features, layout, histogram_len as usize, 0), n_stored)
    }
}

/// A column that may still be split, and where its cumulative histogram is if that was kept.
#[derive(Debug, Clone, Copy)]
pub(super) struct ActiveFeature {
    /// Its position in [`FeatureGroup::features`].
    pub(super) feature: u32,
    pub(super) offset: u32,
}

impl ActiveFeature {
    pub(super) fn all_of(group: &FeatureGroup) -> Vec<Self> {
        (0..group.features.len() as u32).map(|feature| Self { feature, offset: 0 }).collect()
    }
}

/// The columns of a group that a node may still be split on.
#[derive(Debug, Clone, Copy)]
pub(super) struct ActiveFeatures<'a> {
    pub(super) group: &'a FeatureGroup,
    pub(super) active: &'a [ActiveFeature],
}

impl ActiveFeatures<'_> {
    /// Their parts of a histogram, and those of all bundles.
    #[inline(always)]
    pub(super) fn parts(self) -> impl Iterator<Item = Range<usize>> {
        let own =
            self.active.iter().map(|entry| self.group.features[entry.feature as usize].bins());
        own.chain(self.group.bundles.iter().map(|bundle| bundle.start..bundle.start + bundle.len))
    }

    /// The bins of each in a histogram, without those that only fill a vector.
    pub(super) fn used_bins(self) -> impl Iterator<Item = Range<usize>> {
        let features = self.active.iter().map(|entry| &self.group.features[entry.feature as usize]);
        features.map(|feature| feature.start as usize..(feature.start + feature.len) as usize)
    }

    pub(super) fn is_empty(self) -> bool {
        self.active.is_empty()
    }

    /// Whether their bins fill so much of a histogram that it is no use to skip the rest.
    pub(super) fn are_packed(self) -> bool {
        32 * self.active.len() >= self.group.histogram_len
    }
}
