//! Solving on a few columns of wide data.

use fitwright_core::{Context, Result};
use fitwright_numeric::{Quadratic, Support};
use ndarray::{Array2, s};

use super::descent::descend;
use super::penalty::UnitPenalty;
use crate::problem::{Columns, Problem};
use crate::solution::Solution;

/// The most columns whose cross-products are kept.
const MOST_SLOTS: usize = 4000;
/// Sweeps over the rows after which the cross-products are judged cheaper.
const MAX_ROW_SWEEPS: usize = 200;

/// The cross-products of the columns that were needed lately, and the factor of the nonzero ones.
///
/// A column keeps its slot until another needs it, so both stay valid from one solve to the next.
pub(super) struct WorkingSet<'a> {
    problem: &'a Problem<'a>,
    columns: &'a Columns<'a>,
    weights: &'a UnitPenalty,
    /// Whether sweeps over the rows have proved slow on this data.
    prefers_products: bool,
    /// The column in each slot, and the solve that last asked for it.
    slots: Vec<(usize, usize)>,
    slot_of: Vec<Option<usize>>,
    solves: usize,
    /// The sweeps since this count was last taken.
    pub(super) sweeps: usize,
    products: Array2<f64>,
    targets: Vec<f64>,
    support: Support,
    /// The slots that `support` may hold, which must keep their columns.
    factored: Vec<usize>,
}

impl<'a> WorkingSet<'a> {
    pub(super) fn new(
        problem: &'a Problem<'a>,
        columns: &'a Columns<'a>,
        weights: &'a UnitPenalty,
    ) -> Self {
        Self {
            problem,
            columns,
            weights,
            prefers_products: false,
            slots: Vec::new(),
            slot_of: vec![None; problem.n_columns()],
            solves: 0,
            sweeps: 0,
            products: Array2::zeros((0, 0)),
            targets: Vec::new(),
            support: Support::default(),
            factored: Vec::new(),
        }
    }

    /// Minimises over at least these `members`, which include the nonzero slopes of `start`. Gives
    /// the slopes in ascending order of column, and whether they converged. Unless the fit
    /// `is_requested`, it is only a warm start and a rough one will do.
    pub(super) fn solve(
        &mut self,
        (alpha, is_requested): (f64, bool),
        members: &[usize],
        start: &Solution,
        max_iter: usize,
        cx: &Context<'_>,
    ) -> Result<(Vec<(usize, f64)>, bool)> {
        let mut slopes: Vec<(usize, f64)> = start.nonzeros().collect();
        let weights = self.weights;
        let scaled_for = |columns: &[usize]| match is_requested {
            true => weights.at(alpha, columns),
            false => weights.at(alpha, columns).with_loose_slack(),
        };
        let fits_slots = members.len() <= MOST_SLOTS;
        // A sweep over short or sparse columns is cheaper than one over their cross-products.
        let rows_are_cheaper =
            self.columns.is_sparse() || members.len() > 2 * self.columns.n_rows();
        if !fits_slots || (rows_are_cheaper && !self.prefers_products) {
            let slope =
                |j: &usize| start.columns.binary_search(j).map_or(0.0, |at| start.slopes[at]);
            let mut b: Vec<f64> = members.iter().map(slope).collect();
            let sweeps = if fits_slots { max_iter.min(MAX_ROW_SWEEPS) } else { max_iter };
            let scaled = scaled_for(members);
            let taken = descend(self.problem, self.columns, members, &scaled, &mut b, sweeps, cx)?;
            self.sweeps += taken.unwrap_or(sweeps);
            let converged = taken.is_some();
            slopes = members.iter().copied().zip(b).collect();
            if converged || sweeps == max_iter {
                return Ok((slopes, converged));
            }
            self.prefers_products = true;
        }
        self.admit(members);
        let held: Vec<usize> = self.slots.iter().map(|&(column, _)| column).collect();
        let mut b = vec![0.0; held.len()];
        slopes.iter().for_each(|&(j, slope)| b[self.slot_of[j].expect("just admitted")] = slope);
        let scaled = scaled_for(&held);
        let q = self.products.slice(s![..held.len(), ..]);
        let mut loss =
            Quadratic::new(q, &self.targets).with_support(std::mem::take(&mut self.support));
        let converged = loss.minimize(&scaled.penalty(), &scaled.slack, &mut b, max_iter);
        self.sweeps += loss.sweeps();
        self.support = loss.into_support();
        self.factored = (0..b.len()).filter(|&slot| b[slot] != 0.0).collect();
        slopes = self.factored.iter().map(|&slot| (held[slot], b[slot])).collect();
        slopes.sort_unstable_by_key(|&(column, _)| column);
        Ok((slopes, converged))
    }

    /// Gives each member a slot, taking those that have gone unused the longest.
    fn admit(&mut self, members: &[usize]) {
        self.solves += 1;
        let slots_in_use = members.iter().filter_map(|&j| self.slot_of[j]);
        slots_in_use
            .chain(self.factored.iter().copied())
            .for_each(|slot| self.slots[slot].1 = self.solves);
        let new: Vec<usize> =
            members.iter().copied().filter(|&j| self.slot_of[j].is_none()).collect();
        if new.is_empty() {
            return;
        }
        // Some spare slots save recomputing the columns that hover at the edge of entering.
        let room = (members.len() + members.len() / 4 + 16).saturating_sub(self.slots.len());
        let mut idle: Vec<usize> =
            (0..self.slots.len()).filter(|&s| self.slots[s].1 < self.solves).collect();
        idle.sort_by_key(|&slot| self.slots[slot].1);
        let mut idle = idle.into_iter().take(new.len().saturating_sub(room));
        for &j in &new {
            let slot = idle.next().unwrap_or(self.slots.len());
            if slot == self.slots.len() {
                self.slots.push((j, 0));
                self.targets.push(0.0);
            }
            self.slot_of[self.slots[slot].0] = None;
            (self.slots[slot], self.slot_of[j]) = ((j, self.solves), Some(slot));
            self.targets[slot] = self.columns.stored_dot(j, &self.columns.y);
        }
        let (count, capacity) = (self.slots.len(), self.products.nrows());
        if count > capacity {
            let mut larger = Array2::zeros([count + count / 2; 2]);
            larger.slice_mut(s![..capacity, ..capacity]).assign(&self.products);
            self.products = larger;
        }
        let held: Vec<usize> = self.slots.iter().map(|&(column, _)| column).collect();
        for new in new.chunks(32) {
            let products = self.columns.products(&held, new);
            for (&j, products) in new.iter().zip(products.columns()) {
                let slot = self.slot_of[j].expect("just given one");
                self.products.slice_mut(s![slot, ..count]).assign(&products);
                self.products.slice_mut(s![..count, slot]).assign(&products);
            }
        }
    }
}
