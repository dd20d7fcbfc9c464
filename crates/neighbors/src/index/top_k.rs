//! Keeping the k best rows of one query.

use std::collections::BinaryHeap;

/// A row of the index and its distance, or its cost while it is being searched for.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) struct Neighbor {
    pub(crate) distance: f64,
    pub(crate) row: u32,
}

/// A cost above a row. No cost is negative, so these compare by cost and then by row.
#[inline(always)]
fn rank(cost: f64, row: u32) -> u128 {
    u128::from(cost.to_bits()) << 64 | u128::from(row)
}

/// The k least costs so far, with the earlier row first in a tie.
pub(super) struct TopK {
    k: usize,
    heap: BinaryHeap<u128>,
    /// The rank of the last of k rows, and until there are k, one above that of any row.
    last: u128,
}

impl TopK {
    pub(super) fn new(k: usize) -> Self {
        Self { k, heap: BinaryHeap::with_capacity(k), last: rank(f64::MAX, u32::MAX) }
    }

    /// The cost above which a row cannot be among the best. It is finite.
    #[inline(always)]
    pub(super) fn worst(&self) -> f64 {
        f64::from_bits((self.last >> 64) as u64)
    }

    /// Whether this row would be among the best so far.
    #[inline(always)]
    pub(super) fn admits(&self, cost: f64, row: u32) -> bool {
        rank(cost, row) < self.last
    }

    #[inline(always)]
    pub(super) fn offer(&mut self, cost: f64, row: u32) {
        if self.heap.len() < self.k {
            self.heap.push(rank(cost, row));
        } else if let Some(mut last) =
            self.admits(cost, row).then(|| self.heap.peek_mut()).flatten()
        {
            *last = rank(cost, row);
        }
        if let Some(&last) = self.heap.peek().filter(|_| self.heap.len() == self.k) {
            self.last = last;
        }
    }

    /// Writes the rows, nearest first, and starts afresh.
    pub(super) fn finish(&mut self, found: &mut [Neighbor]) {
        let mut sorted = std::mem::take(&mut self.heap).into_vec();
        sorted.sort_unstable();
        for (to, rank) in found.iter_mut().zip(sorted.drain(..)) {
            *to = Neighbor { distance: f64::from_bits((rank >> 64) as u64), row: rank as u32 };
        }
        (self.heap, self.last) = (sorted.into(), rank(f64::MAX, u32::MAX));
    }
}

/// A row whose cost is known to lie between two bounds, which may be on any scale.
#[derive(Clone, Copy)]
pub(super) struct Bounded {
    pub(super) row: u32,
    pub(super) lower: f64,
    pub(super) upper: f64,
}

/// Offers each of these rows at its exact cost.
pub(super) type Measure<'a> = &'a dyn Fn(&[Bounded], &mut TopK);

/// The k best rows, found from cheap bounds on their costs. The exact cost is computed only for
/// the few rows that the bounds cannot rule out.
pub(super) struct Shortlist {
    /// Some k rows cost no more than this.
    limit: f64,
    pending: Vec<Bounded>,
    exact: TopK,
}

impl Shortlist {
    pub(super) fn new(k: usize) -> Self {
        Self { limit: f64::INFINITY, pending: Vec::with_capacity(2 * k + 2), exact: TopK::new(k) }
    }

    /// The lower bound above which a row need not be offered.
    #[inline(always)]
    pub(super) fn limit(&self) -> f64 {
        self.limit
    }

    /// Rows are pruned in batches, which costs far less for each than a heap would.
    #[inline(always)]
    pub(super) fn offer(&mut self, row: Bounded, measure: Measure<'_>) {
        let k = self.exact.k;
        self.pending.push(Bounded { upper: row.upper.max(f64::MIN_POSITIVE), ..row });
        if self.pending.len() >= 2 * k + 2 {
            self.prune();
            // The bounds cannot part these rows, and more like them would pile up.
            if self.pending.len() > k + k / 2 + 1 {
                measure(&self.pending, &mut self.exact);
                self.pending.clear();
            }
        }
    }

    /// Writes the k best rows, nearest first.
    pub(super) fn finish(mut self, measure: Measure<'_>, found: &mut [Neighbor]) {
        self.prune();
        measure(&self.pending, &mut self.exact);
        self.exact.finish(found);
    }

    fn prune(&mut self) {
        let k = self.exact.k;
        if self.pending.len() >= k {
            let last = self.pending.select_nth_unstable_by_key(k - 1, |row| row.upper.to_bits());
            self.limit = self.limit.min(last.1.upper);
        }
        self.pending.retain(|row| row.lower <= self.limit);
    }
}
