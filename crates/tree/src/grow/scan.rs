//! Finding the best place to cut a line of rows.

use super::Plan;
use super::loss::Loss;
use super::node::{Mass, NodeRows};
use super::side::{Absolute, Entropy, Gini, Side};
use super::sort::{Entry, room};

/// The gain to beat. A later split must win by more than rounding could explain, so ties go to
/// the first, however the rows were summed.
#[derive(Debug, Clone, Copy)]
pub(super) struct Bar {
    pub(super) gain: f64,
    /// What was taken from the gain before it was compared.
    charge: f64,
    height: f64,
}

/// What a split on many levels pays for its freedom to fit noise.
#[derive(Debug, Clone, Copy)]
pub(super) struct Handicap {
    /// Taken from its gain when it is compared with other splits.
    pub(super) charge: f64,
    /// The gain without which it is not made at all.
    pub(super) least: f64,
}

impl Bar {
    /// Any split clears this, even one that gains nothing by itself, as in exclusive or.
    pub(super) const NONE: Self = Self { gain: 0.0, charge: 0.0, height: -1e100 };

    #[inline(always)]
    fn at(gain: f64, node: &NodeRows) -> Self {
        // `max` also turns the NaN of vanishing weights into 0.
        let gain = gain.max(0.0);
        Self { gain, charge: 0.0, height: gain * (1.0 + 1e-10) + node.noise }
    }

    /// The bar for splits with this handicap.
    pub(super) fn raised(self, handicap: Handicap) -> Self {
        Self { height: (self.height + handicap.charge).max(handicap.least), ..self }
    }

    /// The bar that such a split sets for the others.
    pub(super) fn lowered(self, Handicap { charge, .. }: Handicap) -> Self {
        Self { charge, height: self.height - charge, ..self }
    }

    /// Whether there is no split, or one that gains less than it is charged.
    pub(super) fn is_weak(&self) -> bool {
        self.height < 0.0
    }

    pub(super) fn clears(&self, other: &Self) -> bool {
        self.gain - self.charge >= other.height
    }
}

#[derive(Default)]
pub(super) struct Scanner {
    per_class: Vec<f64>,
    absolute: Absolute,
    right_merits: Vec<f64>,
}

struct Scan<'a> {
    order: &'a [Entry],
    masses: &'a [Mass],
    node: &'a NodeRows,
    min_leaf: u32,
}

impl Scanner {
    /// The last entry on the left of the best cut that clears the bar, which is then raised.
    #[inline(always)]
    pub(super) fn best_cut(
        &mut self,
        plan: &Plan<'_>,
        node: &NodeRows,
        order: &[Entry],
        masses: &[Mass],
        bar: &mut Bar,
    ) -> Option<usize> {
        let scan = Scan { order, masses, node, min_leaf: plan.min_leaf as u32 };
        let (k, merits) = (plan.n_kinds, &mut self.right_merits);
        match plan.loss {
            Loss::Squared | Loss::BinaryGini => scan.by_residuals(bar),
            Loss::Gini => scan.by_sides(Gini::new(room(&mut self.per_class, k)), merits, bar),
            Loss::Entropy => {
                let terms = plan.problem.entropy_terms();
                let side = Entropy::new(room(&mut self.per_class, 2 * k), terms);
                scan.by_sides(side, merits, bar)
            }
            Loss::Absolute => scan.by_sides(&mut self.absolute, merits, bar),
        }
    }
}

impl Scan<'_> {
    #[inline(always)]
    fn may_cut(&self, pair: &[Entry], rows: u32) -> bool {
        let smaller = rows.min(self.node.rows.len() as u32 - rows);
        (pair[0].code() != pair[1].code()) & (smaller >= self.min_leaf)
    }

    /// Residuals sum to zero, so a left side with sum `s` and weight `w` out of `W` gains
    /// `s²·W / (w·(W − w))`.
    #[inline(always)]
    fn by_residuals(&self, bar: &mut Bar) -> Option<usize> {
        let total = self.node.weight;
        let (least, share) = (total * f64::EPSILON, total.recip());
        let (mut left, mut height, mut best) = (Mass::default(), bar.height * share, None);
        for (at, pair) in self.order.windows(2).enumerate() {
            left.add(&self.masses[pair[0].position()]);
            let right = total - left.weight;
            let spread = left.weight * if right > least { right } else { least };
            let square = left.residual * left.residual;
            if square >= height * spread && self.may_cut(pair, left.rows) {
                *bar = Bar::at(square / spread * total, self.node);
                (height, best) = (bar.height * share, Some(at));
            }
        }
        best
    }

    /// Builds each side up from nothing, since taking rows away from a total would cancel.
    #[inline(always)]
    fn by_sides(&self, mut side: impl Side, merits: &mut Vec<f64>, bar: &mut Bar) -> Option<usize> {
        let right_merits = room(merits, self.order.len());
        side.clear();
        for (merit, entry) in right_merits.iter_mut().zip(self.order).rev() {
            *merit = side.add(&self.masses[entry.position()]);
        }
        side.clear();
        let (whole, mut rows, mut best) = (right_merits[0], 0, None);
        for (at, right) in right_merits[1..].iter().enumerate() {
            let pair = &self.order[at..at + 2];
            let mass = &self.masses[pair[0].position()];
            let gain = side.add(mass) + right - whole;
            rows += mass.rows;
            if gain >= bar.height && self.may_cut(pair, rows) {
                (*bar, best) = (Bar::at(gain, self.node), Some(at));
            }
        }
        best
    }
}
