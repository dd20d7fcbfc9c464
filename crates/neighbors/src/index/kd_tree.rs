//! A balanced k-d tree whose leaves are measured a vector at a time.

use fitwright_kernel::vectorized;
use rayon::prelude::*;

use super::best::{Best, Neighbor};
use super::rows::Rows;
use crate::Distance;

/// The rows in each leaf but the last.
const LEAF: usize = 32;

/// A node is a run of leaves, and is cut in the middle, so the tree needs no pointers.
pub(super) struct KdTree {
    distance: Distance,
    n_columns: usize,
    /// The cut between each leaf and the next.
    cuts: Vec<Cut>,
    /// The rows, leaf by leaf.
    rows: Vec<u32>,
    /// Each column of each leaf.
    cells: Vec<[f64; LEAF]>,
}

#[derive(Clone, Copy, Default)]
struct Cut {
    column: usize,
    /// No row on the left is above this value, and none on the right is below it.
    value: f64,
}

impl KdTree {
    pub(super) fn new(x: &Rows, distance: Distance) -> Self {
        let (n_rows, n_columns) = x.shape();
        let n_leaves = n_rows.div_ceil(LEAF);
        let mut order: Vec<(f64, u32)> = (0..n_rows as u32).map(|row| (0.0, row)).collect();
        let mut cuts = vec![Cut::default(); n_leaves - 1];
        divide(x, &mut order, &mut cuts);
        let rows: Vec<u32> = order.into_iter().map(|(_, row)| row).collect();
        let mut cells = vec![[0.0; LEAF]; n_leaves * n_columns];
        let leaves = cells.par_chunks_mut(n_columns).zip(rows.par_chunks(LEAF)).with_min_len(64);
        leaves.for_each(|(leaf, rows)| {
            for (lane, &row) in rows.iter().enumerate() {
                (0..n_columns).for_each(|column| leaf[column][lane] = x.cell(row as usize, column));
            }
        });
        Self { distance, n_columns, cuts, rows, cells }
    }

    pub(super) fn search(&self, queries: &[f64], k: usize) -> Vec<Neighbor> {
        let mut found = Vec::with_capacity(queries.len() / self.n_columns * k);
        let mut walk = Walk::default();
        for query in queries.chunks_exact(self.n_columns) {
            let mut best = Best::new(k);
            vectorized(
                #[inline(always)]
                || match self.distance {
                    Distance::Euclidean => {
                        self.find(Distance::Euclidean, query, &mut walk, &mut best)
                    }
                    Distance::Manhattan => {
                        self.find(Distance::Manhattan, query, &mut walk, &mut best)
                    }
                },
            );
            found.extend(best.finish());
        }
        found
    }

    #[inline(always)]
    fn find(&self, distance: Distance, query: &[f64], walk: &mut Walk, best: &mut Best) {
        let Walk { later, gaps, replaced } = walk;
        replaced.clear();
        gaps.clear();
        gaps.resize(query.len(), 0.0);
        later.push(Detour { leaves: (0, self.cuts.len() + 1), column: 0, gap: 0.0, depth: 0 });
        while let Some(Detour { leaves: (mut first, mut end), column, gap, depth }) = later.pop() {
            if distance.term(gap) > best.worst() {
                continue;
            }
            replaced.drain(depth..).rev().for_each(|(column, gap)| gaps[column] = gap);
            replaced.push((column, std::mem::replace(&mut gaps[column], gap)));
            // Summed as a cost is, so that rounding cannot lift it above any row's.
            if distance.cost(gaps.iter().copied()) > best.worst() {
                continue;
            }
            while end - first > 1 {
                let middle = first + (end - first) / 2;
                let Cut { column, value } = self.cuts[middle - 1];
                let (gap, left, right) = (query[column] - value, (first, middle), (middle, end));
                let (near, far) =
                    std::hint::select_unpredictable(gap < 0.0, (left, right), (right, left));
                later.push(Detour { leaves: far, column, gap, depth: replaced.len() });
                (first, end) = near;
            }
            self.measure(distance, first, query, best);
        }
    }

    #[inline(always)]
    fn measure(&self, distance: Distance, leaf: usize, query: &[f64], best: &mut Best) {
        let mut costs = [0.0; LEAF];
        for (cells, value) in self.cells[leaf * self.n_columns..].iter().zip(query) {
            for (cost, cell) in costs.iter_mut().zip(cells) {
                *cost += distance.term(cell - value);
            }
        }
        let worst = best.worst();
        let mut near = (0..LEAF).fold(0_u32, |near, at| near | u32::from(costs[at] <= worst) << at);
        while near != 0 {
            let lane = near.trailing_zeros() as usize;
            if let Some(&row) = self.rows.get(leaf * LEAF + lane) {
                best.offer(costs[lane], row);
            }
            near &= near - 1;
        }
    }
}

/// The state of a depth-first walk, kept between queries for its memory.
#[derive(Default)]
struct Walk {
    later: Vec<Detour>,
    /// How far the query is from the current node, in each column.
    gaps: Vec<f64>,
    /// The gaps that the detours on the way here replaced.
    replaced: Vec<(usize, f64)>,
}

/// The far side of a cut, with the number of detours that led to the cut.
struct Detour {
    leaves: (usize, usize),
    column: usize,
    gap: f64,
    depth: usize,
}

/// Orders the rows of one node into leaves, cutting the column in which a sample is widest.
fn divide(x: &Rows, rows: &mut [(f64, u32)], cuts: &mut [Cut]) {
    let left_leaves = cuts.len().div_ceil(2);
    if left_leaves == 0 {
        return;
    }
    let width = |column: usize| {
        let sample =
            rows.iter().step_by(rows.len() / 16).map(|&(_, row)| x.cell(row as usize, column));
        let (low, high) =
            sample.fold((f64::MAX, f64::MIN), |(low, high), v| (low.min(v), high.max(v)));
        (column, high - low)
    };
    let widest = (0..x.shape().1).map(width).max_by(|a, b| a.1.total_cmp(&b.1));
    let column = widest.map_or(0, |(column, _)| column);
    rows.iter_mut().for_each(|(value, row)| *value = x.cell(*row as usize, column));
    let (_, &mut (value, _), _) =
        rows.select_nth_unstable_by(left_leaves * LEAF, |a, b| a.0.total_cmp(&b.0));
    cuts[left_leaves - 1] = Cut { column, value };
    let is_large = rows.len() > 1 << 12;
    let ((left, right), (before, after)) =
        (rows.split_at_mut(left_leaves * LEAF), cuts.split_at_mut(left_leaves));
    let before = &mut before[..left_leaves - 1];
    if is_large {
        rayon::join(|| divide(x, left, before), || divide(x, right, after));
    } else {
        divide(x, left, before);
        divide(x, right, after);
    }
}
