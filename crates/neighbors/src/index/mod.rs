//! Finding the nearest rows.
//!
//! Every method ranks rows by their *cost*: the terms of the distance, summed in `f64` in the
//! order of the columns. So all of them agree to the last bit.

mod aligned;
mod inverted;
mod kd_tree;
mod rare;
mod rows;
mod scan;
mod top_k;

use std::ops::Range;

use fitwright_core::{Error, Features, Float, Result, ensure};
use inverted::InvertedIndex;
use kd_tree::KdTree;
use rare::RareColumns;
pub(crate) use rows::nonzero_values;
use rows::{Dense, Rows, are_in_range};
use scan::Scan;
use serde::{Deserialize, Serialize, Serializer};
pub(crate) use top_k::Neighbor;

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

    #[inline(always)]
    fn of_cost(self, cost: f64) -> f64 {
        match self {
            Self::Euclidean => cost.sqrt(),
            Self::Manhattan => cost,
        }
    }

    /// The distance over two sets of columns, from the distance in each.
    pub(crate) fn across(self, a: f64, b: f64) -> f64 {
        if b == 0.0 { a } else { self.of_cost(self.term(a) + self.term(b)) }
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
    Inverted(InvertedIndex, Option<RareColumns>),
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
            present.iter().try_for_each(|&row| nonzero_values(x, row).map(drop))?;
            Err(error)
        })
    }

    /// An index of these rows of `x`, with the same settings.
    pub(crate) fn like_this(&self, x: &Features<'_>, rows: &[usize]) -> Result<Self> {
        Self::new(x, rows, self.saved.distance, self.saved.search)
    }

    pub(crate) fn distance(&self) -> Distance {
        self.saved.distance
    }

    /// The rows, [projected](RareColumns::project) if there are `rare` columns.
    pub(crate) fn features(&self, rare: Option<&RareColumns>) -> Result<Features<'_>> {
        match (&self.saved.rows, rare) {
            (Rows::F32(x), _) => Ok(x.view().into()),
            (Rows::F64(x), _) => Ok(x.view().into()),
            (Rows::Sparse(x), None) => Ok(x.0.clone().into()),
            (Rows::Sparse(x), Some(rare)) => rare.project_all(&x.0),
        }
    }

    pub(crate) fn rare_columns(&self) -> Option<&RareColumns> {
        let Method::Inverted(_, rare) = &self.method else { return None };
        rare.as_ref()
    }

    /// The rows that have one of a query's rare columns, in ascending order, with their distances.
    pub(crate) fn rows_sharing(&self, rare: &RareColumns, query: &[(u32, f64)]) -> Vec<Neighbor> {
        let Method::Inverted(postings, _) = &self.method else { return Vec::new() };
        let measure =
            |row| Neighbor { distance: self.distance().of_cost(postings.cost(query, row)), row };
        rare.rows_sharing(postings, query).into_iter().map(measure).collect()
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
            Method::Inverted(..) => (2 * k, 192),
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
                block.clone().try_for_each(|row| nonzero_values(x, row).map(drop))?;
            }
            Ok::<_, Error>(queries)
        };
        let mut found = match &self.method {
            Method::Tree(tree) => tree.search(&dense()?, k),
            Method::Scan(scan) => scan.search(rows, &dense()?, k),
            Method::Inverted(postings, _) => {
                let queries = block.map(|row| nonzero_values(x, row));
                postings.search(&queries.collect::<Result<Vec<_>>>()?, k)
            }
        };
        found.iter_mut().for_each(|near| near.distance = distance.of_cost(near.distance));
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
                let postings = InvertedIndex::new(&x.0, *distance)?;
                let rare = RareColumns::of(&postings);
                Method::Inverted(postings, rare)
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
