//! Rows in order of time.

use rayon::prelude::*;

use super::deal::rows_by_id;
use super::{Fold, Rows};
use crate::Result;

/// The rows from earliest to latest, and the places where that order may be cut.
///
/// A period is what no cut divides: the rows of one time or, if there are groups, of one group.
pub(super) struct Timeline {
    order: Vec<usize>,
    /// The position in `order` where each period but the first starts. There is at least one.
    cuts: Vec<usize>,
}

impl Timeline {
    /// The timeline of rows that have times, unless they make a single period.
    pub(super) fn of(rows: &Rows<'_>) -> Option<Self> {
        let times = rows.times?;
        let (order, ids) = match rows.groups {
            None => (in_order(times), None),
            Some(ids) => {
                let groups = rows_by_id(ids);
                let mean = |group: &Vec<usize>| {
                    group.iter().map(|&row| times[row] / group.len() as f64).sum()
                };
                let order = in_order(&groups.iter().map(mean).collect::<Vec<f64>>());
                (order.iter().flat_map(|&group| &groups[group]).copied().collect(), Some(ids))
            }
        };
        let differ = |a: usize, b: usize| ids.map_or(times[a] != times[b], |ids| ids[a] != ids[b]);
        let cuts: Vec<usize> =
            (1..order.len()).filter(|&at| differ(order[at - 1], order[at])).collect();
        (!cuts.is_empty()).then_some(Self { order, cuts })
    }

    pub(super) fn n_periods(&self) -> usize {
        self.cuts.len() + 1
    }

    /// The fold that tests the latest periods, of about `n_test` rows.
    pub(super) fn latest(&self, n_test: usize) -> Result<Fold> {
        let cut = self.cuts[self.nearest_cut(self.order.len() - n_test)];
        Fold::testing(self.order.len(), self.order[cut..].to_vec())
    }

    /// Cuts `k + 1` blocks, and tests each but the first after training on those before it.
    /// There must be more than `k` periods.
    pub(super) fn forward(&self, k: usize) -> Result<Vec<Fold>> {
        let (n_rows, mut ends, mut next) = (self.order.len(), Vec::new(), 0);
        for block in 0..k {
            let start = ends.last().copied().unwrap_or(0);
            let ideal = start + (n_rows - start) / (k + 1 - block);
            let cut = self.nearest_cut(ideal).clamp(next, self.cuts.len() - (k - block));
            ends.push(self.cuts[cut]);
            next = cut + 1;
        }
        ends.push(n_rows);
        let fold = |block: &[usize]| {
            let (train, test) = self.order[..block[1]].split_at(block[0]);
            Fold::new(n_rows, train.to_vec(), test.to_vec())
        };
        ends.windows(2).map(fold).collect()
    }

    /// The position in `cuts` of the cut that is nearest to `ideal`.
    fn nearest_cut(&self, ideal: usize) -> usize {
        let after = self.cuts.partition_point(|&cut| cut < ideal).min(self.cuts.len() - 1);
        let before = after.saturating_sub(1);
        let distance = |cut: usize| self.cuts[cut].abs_diff(ideal);
        if distance(before) < distance(after) { before } else { after }
    }
}

/// The positions of `times` from earliest to latest. Ties keep their order.
pub(super) fn in_order(times: &[f64]) -> Vec<usize> {
    let mut order: Vec<usize> = (0..times.len()).collect();
    order.par_sort_by(|&a, &b| times[a].total_cmp(&times[b]));
    order
}
