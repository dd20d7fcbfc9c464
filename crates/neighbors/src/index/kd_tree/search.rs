//! Walking the tree depth first, into the nearest box first.

use fitwright_kernel::vectorized;

use super::build::leaf_order;
use super::{FANOUT, KdTree, LEAF_SIZE};
use crate::Distance;
use crate::index::rows::Dense;
use crate::index::top_k::{Neighbor, TopK};

impl KdTree {
    pub(in crate::index) fn search(&self, queries: &[f64], k: usize) -> Vec<Neighbor> {
        let queries = Dense { cells: queries, n_columns: self.n_columns };
        let mut found = vec![Neighbor::default(); queries.n_rows() * k];
        let mut path = vec![(0, Queue::new([0.0; FANOUT])); self.levels.len()];
        let mut best = TopK::new(k);
        // Queries that are near each other take their turns together, and find their leaves in cache.
        for at in leaf_order(queries) {
            let query = queries.row(at as usize);
            vectorized(
                #[inline(always)]
                || match self.distance {
                    Distance::Euclidean => {
                        self.find(Distance::Euclidean, query, &mut path, &mut best);
                    }
                    Distance::Manhattan => {
                        self.find(Distance::Manhattan, query, &mut path, &mut best);
                    }
                },
            );
            best.finish(&mut found[at as usize * k..]);
        }
        found
    }

    /// `path` has room for a node on each level, with the children that it has yet to visit.
    #[inline(always)]
    fn find(
        &self,
        distance: Distance,
        query: &[f64],
        path: &mut [(usize, Queue<FANOUT>)],
        best: &mut TopK,
    ) {
        let mut level = path.len() - 1;
        path[level] = (0, self.children(distance, level, 0, query));
        while let Some((node, children)) = path.get_mut(level) {
            let Some((lane, cost)) = children.pop(best.worst()) else {
                level += 1;
                continue;
            };
            let child = *node * FANOUT + lane;
            if cost >= best.worst() && !best.admits(cost, self.levels[level].first_rows[child]) {
                continue;
            }
            if level == 0 {
                self.measure(distance, child, query, best);
            } else {
                level -= 1;
                path[level] = (child, self.children(distance, level, child, query));
            }
        }
    }

    /// The children of a node, by the cost of reaching their boxes. That is summed as a row's cost
    /// is, so rounding cannot lift it above the cost of any row inside.
    #[inline(always)]
    fn children(
        &self,
        distance: Distance,
        level: usize,
        node: usize,
        query: &[f64],
    ) -> Queue<FANOUT> {
        let boxes = &self.levels[level].boxes.get().as_chunks().0[node * query.len()..];
        let mut costs = [0.0; FANOUT];
        for ([lows, highs], &value) in boxes.iter().zip(query) {
            for ((cost, &low), &high) in costs.iter_mut().zip(lows).zip(highs) {
                let nearest = if value < high { value } else { high };
                *cost += distance.term(if nearest > low { nearest } else { low } - value);
            }
        }
        Queue::new(costs)
    }

    #[inline(always)]
    fn measure(&self, distance: Distance, leaf: usize, query: &[f64], best: &mut TopK) {
        let mut costs = [0.0; LEAF_SIZE];
        for (cells, value) in self.cells.get()[leaf * query.len()..].iter().zip(query) {
            for (cost, cell) in costs.iter_mut().zip(cells) {
                *cost += distance.term(cell - value);
            }
        }
        let mut lanes = Queue::new(costs);
        while let Some((lane, cost)) = lanes.pop(best.worst()) {
            best.offer(cost, self.rows[leaf * LEAF_SIZE + lane]);
        }
    }
}

/// Gives out lanes by ascending cost, as far as their leading bits tell. Each is found by a few
/// vector instructions, where sorting would branch.
#[derive(Clone)]
struct Queue<const N: usize> {
    costs: [f64; N],
    /// The leading bits of a cost, and then its lane.
    keys: [u32; N],
    /// The least key that has not been given out.
    next: u32,
}

impl<const N: usize> Queue<N> {
    const LANE: u32 = N as u32 - 1;

    #[inline(always)]
    fn new(costs: [f64; N]) -> Self {
        let mut keys = [0; N];
        for ((key, &cost), lane) in keys.iter_mut().zip(&costs).zip(0..) {
            *key = leading_bits(cost) & !Self::LANE | lane;
        }
        Self { costs, keys, next: least_from(&keys, 0) }
    }

    /// The next lane and its cost, unless all that remain cost more than `limit`.
    #[inline(always)]
    fn pop(&mut self, limit: f64) -> Option<(usize, f64)> {
        if self.next > leading_bits(limit) | Self::LANE {
            return None;
        }
        let lane = self.next as usize % N;
        self.next = least_from(&self.keys, self.next + 1);
        Some((lane, self.costs[lane]))
    }
}

/// The least key that is at least `first`, or else `u32::MAX`.
#[inline(always)]
fn least_from<const N: usize>(keys: &[u32; N], first: u32) -> u32 {
    let mut step = u32::MAX;
    for key in keys {
        step = step.min(key.wrapping_sub(first));
    }
    first.saturating_add(step)
}

#[inline(always)]
fn leading_bits(cost: f64) -> u32 {
    (cost.to_bits() >> 32) as u32
}
