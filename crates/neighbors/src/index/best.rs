//! Keeping the k best rows of one query.

use std::collections::BinaryHeap;

/// A row of the index and its distance, or its cost while it is being searched for.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) struct Neighbor {
    pub(crate) distance: f64,
    pub(crate) row: u32,
}

/// The k least costs so far, with the earlier row first in a tie.
pub(super) struct Best {
    k: usize,
    /// No cost is negative, so their bits are in the same order.
    heap: BinaryHeap<(u64, u32)>,
    worst: f64,
}

impl Best {
    pub(super) fn new(k: usize) -> Self {
        Self { k, heap: BinaryHeap::with_capacity(k), worst: f64::INFINITY }
    }

    /// The cost above which a row cannot be among the best.
    #[inline]
    pub(super) fn worst(&self) -> f64 {
        self.worst
    }

    #[inline]
    pub(super) fn offer(&mut self, cost: f64, row: u32) {
        let entry = (cost.to_bits(), row);
        if self.heap.len() < self.k {
            self.heap.push(entry);
        } else if let Some(mut last) = self.heap.peek_mut().filter(|last| entry < **last) {
            *last = entry;
        }
        if let Some(last) = self.heap.peek().filter(|_| self.heap.len() == self.k) {
            self.worst = f64::from_bits(last.0);
        }
    }

    /// The rows in order, nearest first.
    pub(super) fn finish(self) -> impl Iterator<Item = Neighbor> {
        let mut sorted = self.heap.into_vec();
        sorted.sort_unstable();
        sorted.into_iter().map(|(cost, row)| Neighbor { distance: f64::from_bits(cost), row })
    }
}

/// The k best rows, found from cheap bounds on their costs. The exact cost is computed only for
/// the few rows that the bounds cannot rule out.
pub(super) struct Shortlist {
    ceilings: Best,
    /// Rows whose cost is not yet known, each with a floor under it.
    pending: Vec<(f64, u32)>,
    exact: Best,
}

impl Shortlist {
    pub(super) fn new(k: usize) -> Self {
        Self { ceilings: Best::new(k), pending: Vec::new(), exact: Best::new(k) }
    }

    /// The floor above which a row need not be offered. The bounds may be on any scale.
    #[inline]
    pub(super) fn limit(&self) -> f64 {
        self.ceilings.worst()
    }

    #[inline]
    pub(super) fn offer(&mut self, row: u32, floor: f64, ceiling: f64, cost: impl Fn(u32) -> f64) {
        self.ceilings.offer(if ceiling > 0.0 { ceiling } else { 0.0 }, row);
        self.pending.push((floor, row));
        let room = 2 * self.exact.k + 32;
        if self.pending.len() >= 2 * room {
            self.pending.retain(|&(floor, _)| floor <= self.ceilings.worst());
            if self.pending.len() > room {
                self.settle(cost);
            }
        }
    }

    pub(super) fn finish(mut self, cost: impl Fn(u32) -> f64) -> impl Iterator<Item = Neighbor> {
        self.settle(cost);
        self.exact.finish()
    }

    fn settle(&mut self, cost: impl Fn(u32) -> f64) {
        let contenders =
            self.pending.drain(..).filter(|&(floor, _)| floor <= self.ceilings.worst());
        contenders.for_each(|(_, row)| self.exact.offer(cost(row), row));
    }
}
