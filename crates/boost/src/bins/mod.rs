//! Sorting the values of each column into a few ordered bins.
//!
//! [`Bins::learn`] chooses the bins and [`Bins::encode`] replaces each cell by the number of its
//! bin. A column with few distinct values gets a bin for each, so that nothing is lost.

mod encode;
mod learn;
mod partitioned;
mod quantiles;
#[cfg(test)]
mod tests;

use std::ops::Range;

use fitwright_core::{Features, Result, bail, ensure};

pub(crate) use encode::Codes;
use fitwright_kernel::between;
pub(crate) use partitioned::{Parts, gather_rows};
pub(crate) use quantiles::from_ordered;

/// The bins of every column of a feature matrix.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Bins {
    columns: Vec<ColumnBins>,
}

impl Bins {
    /// The most bins that a column can have, besides the one for missing values.
    pub(crate) const MOST: usize = u16::MAX as usize;

    /// Chooses at most `max_bins` bins for each column of numbers, at weighted quantiles that
    /// lie closer together in the tails. `max_bins` does not limit category columns.
    ///
    /// Rows of weight zero have no influence. The quantiles of a tall matrix come from a fixed
    /// sample of its rows, but distinct values and levels are counted in all of them.
    ///
    /// # Errors
    /// If the weights are invalid.
    pub(crate) fn learn(
        x: &Features<'_>,
        weights: Option<&[f64]>,
        max_bins: usize,
    ) -> Result<Self> {
        weights.map(|weights| fitwright_core::check_weights(weights, x.n_rows())).transpose()?;
        Ok(Self { columns: learn::columns(x, weights, max_bins) })
    }

    /// The bins of each column.
    pub(crate) fn columns(&self) -> &[ColumnBins] {
        &self.columns
    }

    /// The bin of each cell of these columns. Sparse features stay sparse.
    ///
    /// # Errors
    /// If `x` has another number of columns, or lacks some of these.
    pub(crate) fn encode(&self, x: &Features<'_>, columns: Range<usize>) -> Result<Vec<Codes>> {
        let (have, want) = (x.n_columns(), self.columns.len());
        ensure!(have == want, Shape, "the bins are for {want} columns, but the data has {have}");
        let Some(bins) = self.columns.get(columns.clone()) else {
            bail!(Shape, "there are no columns {columns:?} among {have}");
        };
        Ok(encode::columns(bins, x, columns.start))
    }
}

/// The bins of one column: `0..n_bins` for values, and `n_bins` itself for missing values.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct ColumnBins(Kind);

#[derive(Debug, Clone, PartialEq)]
enum Kind {
    Numbers {
        /// Bin `b` holds the values above `edges[b - 1]` and at most `edges[b]`.
        edges: Vec<f64>,
        /// The one value in each bin, where that is all there is.
        values: Option<Vec<f64>>,
    },
    Levels {
        /// The level in each bin but the last, which holds all other levels.
        own: Vec<u32>,
        bin_of_level: Vec<u16>,
    },
}

impl ColumnBins {
    /// The number of bins for values, which is also the bin of a missing value.
    #[inline]
    pub(crate) fn n_bins(&self) -> usize {
        match &self.0 {
            Kind::Numbers { edges, .. } => edges.len() + 1,
            Kind::Levels { own, .. } => own.len() + 1,
        }
    }

    /// For a category, the level in each bin but the last, in ascending order.
    ///
    /// The last bin holds every other level: those that were not seen and, where they are many,
    /// those seen only once.
    #[inline]
    pub(crate) fn levels(&self) -> Option<&[u32]> {
        match &self.0 {
            Kind::Numbers { .. } => None,
            Kind::Levels { own, .. } => Some(own),
        }
    }

    /// The bin of a value.
    #[inline]
    pub(crate) fn bin(&self, value: f64) -> usize {
        match &self.0 {
            _ if value.is_nan() => self.n_bins(),
            Kind::Numbers { edges, .. } => edges.partition_point(|&edge| edge < value),
            Kind::Levels { own, bin_of_level } => {
                bin_of_level.get(value as usize).map_or(own.len(), |&bin| bin.into())
            }
        }
    }

    /// Where to part bin `low` of a column of numbers from a later bin `high`, when those between
    /// them are empty: the last bin that goes left, and the threshold for `value <= threshold`.
    ///
    /// If `high` is the bin of missing values, all others go left and the threshold is infinite.
    pub(crate) fn cut(&self, low: usize, high: usize) -> (usize, f64) {
        match &self.0 {
            Kind::Numbers { edges, values } if high <= edges.len() => match values {
                Some(values) => {
                    let threshold = between(values[low], values[high], 0.5);
                    (values.partition_point(|&value| value <= threshold) - 1, threshold)
                }
                None => {
                    let middle = low.midpoint(high - 1);
                    (middle, edges[middle])
                }
            },
            _ => (self.n_bins() - 1, f64::INFINITY),
        }
    }
}
