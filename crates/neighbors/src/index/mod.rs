//! Finding the nearest rows.
//!
//! Every method ranks rows by their *cost*: the terms of the distance, summed in `f64` in the
//! order of the columns. So all of them agree to the last bit.

mod aligned;
mod best;
mod kd_tree;
mod postings;
mod rows;
mod scan;

use std::ops::Range;

pub(crate) use best::Neighbor;
use fitwright_core::{Error, Features, Float, Result, ensure};
use kd_tree::KdTree;
use postings::Postings;
use rows::{Dense, Rows, are_in_range, checked_cells};
use scan::Scan;
use serde::{Deserialize, Serialize, Serializer};

use crate::{Distance, NeighborSearch};

/// Who refuses input, in messages.
pub(crate) const WHO: &str = "a nearest-neighbour model";

impl Distance {
    /// What one column adds to the cost.
    #[inline(always)]
    fn term(self, difference: f64) -> f64 {
        match self {
            Self::Euclidean => difference * difference,
            Self::Manhattan => difference.abs(),
        }
    }

    #[inline(always)]
    fn cost(self, differences: impl Iterator<Item = f64>) -> f64 {
        differences.fold(0.0, |cost, difference| cost + self.term(difference))
    }

    /// How much of a row's cost from the centre is left out of the scan's sums.
    #[inline(always)]
    fn own_share(self) -> f64 {
        f64::from(self == Self::Euclidean)
    }
}

/// Rows, and a structure to search them that is built again when they are loaded.
#[derive(Deserialize)]
#[serde(try_from = "Saved")]
pub(crate) struct Index {
    saved: Saved,
    method: Method,
}

#[derive(Serialize, Deserialize)]
struct Saved {
    rows: Rows,
    distance: Distance,
    search: NeighborSearch,
}

enum Method {
    Tree(KdTree),
    Scan(Scan),
    Postings(Postings),
}

impl Method {
    fn dense<F: Float>(
        x: Dense<'_, F>,
        distance: Distance,
        search: NeighborSearch,
    ) -> Result<Self> {
        // Each further column makes a tree visit nearly twice the leaves, whatever the rows.
        let is_deep = x.n_rows().ilog2() as usize >= (2 * x.n_columns + 2).min(x.n_columns + 8);
        match search {
            NeighborSearch::KdTree => KdTree::new(x, distance).map(Self::Tree),
            NeighborSearch::Auto if is_deep => KdTree::new(x, distance).map(Self::Tree),
            _ => Scan::new(x, distance).map(Self::Scan),
        }
    }
}

impl Index {
    /// The index of the `present` rows of `x`.
    pub(crate) fn new(
        x: &Features<'_>,
        present: &[usize],
        distance: Distance,
        search: NeighborSearch,
    ) -> Result<Self> {
        let rows = Rows::copy(x, present)?;
        Self::try_from(Saved { rows, distance, search }).or_else(|error| {
            // Only the caller's rows know the position and the name of a bad cell.
            present.iter().try_for_each(|&row| checked_cells(x, row).map(drop))?;
            Err(error)
        })
    }

    pub(crate) fn n_rows(&self) -> usize {
        self.saved.rows.shape().0
    }

    pub(crate) fn n_columns(&self) -> usize {
        self.saved.rows.shape().1
    }

    /// How many of `n_queries` to search for together. It has no bearing on the result.
    pub(crate) fn block_length(&self, n_queries: usize, k: usize) -> usize {
        // Enough to repay reading the rows, and few enough that their neighbours take little room.
        let (width, enough) = match self.method {
            Method::Tree(_) => (self.n_columns() + 2 * k, 1 << 14),
            Method::Scan(_) => (self.n_columns() + 32 * k, 192),
            Method::Postings(_) => (2 * k, 192),
        };
        let most = ((1 << 20) / width).clamp(1, enough);
        let is_quick = n_queries.saturating_mul(self.n_rows()) < 1 << 16;
        let threads = if is_quick { 1 } else { rayon::current_num_threads() };
        let n_blocks = n_queries.div_ceil(most).max(1).next_multiple_of(threads);
        let length = n_queries.div_ceil(n_blocks).max(1);
        if most < scan::QUERIES { length } else { length.next_multiple_of(scan::QUERIES) }
    }

    /// The `k` neighbours of each of these rows, nearest first. There are at least `k` to find.
    pub(crate) fn search(
        &self,
        x: &Features<'_>,
        block: Range<usize>,
        k: usize,
    ) -> Result<Vec<Neighbor>> {
        let (Saved { rows, distance, .. }, width) = (&self.saved, self.n_columns());
        let dense = || {
            let mut queries = vec![0.0; block.len() * width];
            for (row, cells) in block.clone().zip(queries.chunks_exact_mut(width)) {
                x.copy_row(row, cells);
            }
            if !are_in_range(&queries) {
                block.clone().try_for_each(|row| checked_cells(x, row).map(drop))?;
            }
            Ok::<_, Error>(queries)
        };
        let mut found = match &self.method {
            Method::Tree(tree) => tree.search(&dense()?, k),
            Method::Scan(scan) => scan.search(rows, &dense()?, k),
            Method::Postings(postings) => {
                let queries = block.map(|row| checked_cells(x, row));
                postings.search(&queries.collect::<Result<Vec<_>>>()?, k)
            }
        };
        if *distance == Distance::Euclidean {
            found.iter_mut().for_each(|neighbor| neighbor.distance = neighbor.distance.sqrt());
        }
        Ok(found)
    }
}

impl TryFrom<Saved> for Index {
    type Error = Error;

    fn try_from(saved: Saved) -> Result<Self> {
        let Saved { rows, distance, search } = &saved;
        let (n_rows, n_columns) = rows.shape();
        ensure!(
            n_rows > 0 && n_columns > 0,
            Shape,
            "{WHO} cannot use {n_rows} rows of {n_columns} columns"
        );
        ensure!(u32::try_from(n_rows).is_ok(), TooLarge, "{WHO} cannot hold {n_rows} rows");
        ensure!(rows.is_in_range(), Data, "{WHO} cannot use values that are huge or missing");
        let method = match rows {
            Rows::F32(x) => Method::dense(Dense::of(x), *distance, *search)?,
            Rows::F64(x) => Method::dense(Dense::of(x), *distance, *search)?,
            Rows::Sparse(x) => {
                ensure!(
                    *search != NeighborSearch::KdTree,
                    Unsupported,
                    "a k-d tree cannot hold sparse rows"
                );
                Method::Postings(Postings::new(&x.0, *distance)?)
            }
        };
        Ok(Self { saved, method })
    }
}

impl Serialize for Index {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.saved.serialize(serializer)
    }
}

impl std::fmt::Debug for Index {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Saved { rows, distance, .. } = &self.saved;
        f.debug_struct("Index").field("shape", &rows.shape()).field("distance", distance).finish()
    }
}
