//! Finding the best place to cut rows that are sorted by a column.

use super::TreeSettings;
use super::impurity::Impurity;
use super::node::{NodeRows, RowStats};
use super::side::{Absolute, Entropy, Gini, Side};
use super::sort::{Entry, first_of};

/// The gain to beat. A later split must win by more than rounding could explain, so ties go to
/// the first, however the rows were summed.
#[derive(Debug, Clone, Copy)]
pub(super) struct GainToBeat {
    pub(super) gain: f64,
    /// What was taken from the gain before it was compared.
    amount: f64,
    height: f64,
}

/// What a split on many levels pays for its freedom to fit noise.
#[derive(Debug, Clone, Copy)]
pub(super) struct Penalty {
    /// Taken from its gain when it is compared with other splits.
    pub(super) amount: f64,
    /// The gain without which it is not made at all.
    pub(super) least: f64,
}

impl GainToBeat {
    /// Any split clears this, even one that gains nothing by itself, as in exclusive or.
    pub(super) const NONE: Self = Self { gain: 0.0, amount: 0.0, height: -1e100 };

    #[inline(always)]
    fn at(gain: f64, node: &NodeRows) -> Self {
        // `max` also turns the NaN of vanishing weights into 0.
        let gain = gain.max(0.0);
        Self { gain, amount: 0.0, height: gain * (1.0 + 1e-10) + node.noise }
    }

    /// The gain to beat for splits with this penalty.
    pub(super) fn raised(self, penalty: Penalty) -> Self {
        Self { height: (self.height + penalty.amount).max(penalty.least), ..self }
    }

    /// What other splits must gain to beat such a split.
    pub(super) fn lowered(self, Penalty { amount, .. }: Penalty) -> Self {
        Self { amount, height: self.height - amount, ..self }
    }

    /// Whether there is no split, or one that gains less than its penalty.
    pub(super) fn is_weak(&self) -> bool {
        self.height < 0.0
    }

    pub(super) fn clears(&self, other: &Self) -> bool {
        self.gain - self.amount >= other.height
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
    stats: &'a [RowStats],
    node: &'a NodeRows,
    min_leaf: u32,
    min_weight: f64,
}

impl Scanner {
    /// The last entry on the left of the best cut that exceeds `to_beat`, which it then raises.
    #[inline(always)]
    pub(super) fn best_cut(
        &mut self,
        plan: &TreeSettings<'_>,
        node: &NodeRows,
        order: &[Entry],
        stats: &[RowStats],
        to_beat: &mut GainToBeat,
    ) -> Option<usize> {
        let scan = Scan {
            order,
            stats,
            node,
            min_leaf: plan.min_leaf as u32,
            min_weight: plan.min_weight,
        };
        let (k, merits) = (plan.n_totals, &mut self.right_merits);
        match plan.impurity {
            Impurity::Squared | Impurity::BinaryGini => scan.by_residuals(to_beat),
            Impurity::Gini => {
                scan.by_sides(Gini::new(first_of(&mut self.per_class, k)), merits, to_beat)
            }
            Impurity::Entropy => {
                let terms = plan.problem.entropy_terms();
                let side = Entropy::new(first_of(&mut self.per_class, 2 * k), terms);
                scan.by_sides(side, merits, to_beat)
            }
            Impurity::Absolute => scan.by_sides(&mut self.absolute, merits, to_beat),
        }
    }
}

impl Scan<'_> {
    #[inline(always)]
    fn may_cut(&self, pair: &[Entry], rows: u32, weight: f64) -> bool {
        let smaller = rows.min(self.node.rows.len() as u32 - rows);
        let lighter = weight.min(self.node.weight - weight).max(0.0);
        (pair[0].code() != pair[1].code())
            & (smaller >= self.min_leaf)
            & (lighter >= self.min_weight)
    }

    /// Residuals sum to zero, so a left side with sum `s` and weight `w` out of `W` gains
    /// `s²·W / (w·(W − w))`.
    #[inline(always)]
    fn by_residuals(&self, to_beat: &mut GainToBeat) -> Option<usize> {
        let total = self.node.weight;
        let (least, share) = (total * f64::EPSILON, total.recip());
        let (mut left, mut height, mut best) = (RowStats::default(), to_beat.height * share, None);
        for (at, pair) in self.order.windows(2).enumerate() {
            left.add(&self.stats[pair[0].position()]);
            let right = total - left.weight;
            let spread = left.weight * if right > least { right } else { least };
            let square = left.residual * left.residual;
            if square >= height * spread && self.may_cut(pair, left.rows, left.weight) {
                *to_beat = GainToBeat::at(square / spread * total, self.node);
                (height, best) = (to_beat.height * share, Some(at));
            }
        }
        best
    }

    /// Builds each side up from nothing, since taking rows away from a total would cancel.
    #[inline(always)]
    fn by_sides(
        &self,
        mut side: impl Side,
        merits: &mut Vec<f64>,
        to_beat: &mut GainToBeat,
    ) -> Option<usize> {
        let right_merits = first_of(merits, self.order.len());
        side.clear();
        for (merit, entry) in right_merits.iter_mut().zip(self.order).rev() {
            *merit = side.add(&self.stats[entry.position()]);
        }
        side.clear();
        let (whole, mut rows, mut best) = (right_merits[0], 0, None);
        let mut weight = 0.0;
        for (at, right) in right_merits[1..].iter().enumerate() {
            let pair = &self.order[at..at + 2];
            let row_stats = &self.stats[pair[0].position()];
            let gain = side.add(row_stats) + right - whole;
            (rows, weight) = (rows + row_stats.rows, weight + row_stats.weight);
            if gain >= to_beat.height && self.may_cut(pair, rows, weight) {
                (*to_beat, best) = (GainToBeat::at(gain, self.node), Some(at));
            }
        }
        best
    }
}
