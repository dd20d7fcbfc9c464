//! Finding the nearest rows.
//!
//! Every method ranks rows by their *cost*: the terms of the distance, summed in `f64` in the
//! order of the columns. So all of them agree to the last bit.

mod best;
mod kd_tree;
mod postings;
mod rows;
mod scan;

use std::ops::Range;

pub(crate) use best::Neighbor;
use fitwright_core::{Error, Features, Result, ensure};
use kd_tree::KdTree;
use postings::Postings;
use rows::{Rows, check_row};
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
            let mut cells = vec![0.0; x.n_columns()];
            present.iter().try_for_each(|&row| {
                x.copy_row(row, &mut cells);
                check_row(x, row, &cells)
            })?;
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
        // Enough to repay reading the rows, and few enough to stay in the cache.
        let by_cache = ((1 << 15) / (self.n_columns() + 4 * k)).clamp(24, 192);
        let is_quick = n_queries * self.n_rows() < 1 << 16;
        let threads = if is_quick { 1 } else { rayon::current_num_threads() };
        by_cache.min(n_queries.div_ceil(threads)).max(1).next_multiple_of(scan::QUERIES)
    }

    /// The `k` neighbours of each of these rows, nearest first. There are at least `k` to find.
    pub(crate) fn search(
        &self,
        x: &Features<'_>,
        block: Range<usize>,
        k: usize,
    ) -> Result<Vec<Neighbor>> {
        let (Saved { rows, distance, .. }, width) = (&self.saved, self.n_columns());
        let mut queries = vec![0.0; block.len() * width];
        for (row, cells) in block.zip(queries.chunks_exact_mut(width)) {
            x.copy_row(row, cells);
            check_row(x, row, cells)?;
        }
        let mut found = match &self.method {
            Method::Tree(tree) => tree.search(&queries, k),
            Method::Scan(scan) => scan.search(rows, &queries, k),
            Method::Postings(postings) => postings.search(&queries, k),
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
        // A tree pays only once it is deep enough to cut each column twice.
        let is_deep = n_rows.ilog2() as usize >= 2 * n_columns + 2;
        let method = match (rows, search) {
            (Rows::Sparse(x), _) => {
                ensure!(
                    *search != NeighborSearch::KdTree,
                    Unsupported,
                    "a k-d tree cannot hold sparse rows"
                );
                Method::Postings(Postings::new(&x.0, *distance)?)
            }
            (_, NeighborSearch::KdTree) => Method::Tree(KdTree::new(rows, *distance)),
            (_, NeighborSearch::Auto) if is_deep => Method::Tree(KdTree::new(rows, *distance)),
            _ => Method::Scan(Scan::new(rows, *distance)),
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
