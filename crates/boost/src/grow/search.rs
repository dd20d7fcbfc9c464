//! Finding the best split of a node in its histogram.

use crate::bins::ColumnBins;

use super::Rules;
use super::cells::Sum;
use super::gain::Judge;
use super::histogram::Totals;
use super::levels::LevelOrder;
use super::matrix::Matrix;
use super::panel::Slot;
use crate::numbers::keyed_bits;

/// A way to split a node.
#[derive(Debug, Clone)]
pub(super) struct Candidate {
    pub(super) column: usize,
    pub(super) gain: f64,
    pub(super) left: Sum,
    pub(super) cut: Cut,
    pub(super) missing_left: bool,
    /// The monotone constraint between the two sides, as [`Rules::directions`] has it.
    pub(super) direction: f64,
}

/// The bins that go left.
#[derive(Debug, Clone)]
pub(super) enum Cut {
    /// Those up to the first of these two, between which the node has no rows.
    Between(usize, usize),
    /// In ascending order.
    OneOf(Vec<u16>),
}

impl Candidate {
    /// The one with more gain or, in a tie, the earlier column.
    pub(super) fn better(a: Option<Self>, b: Option<Self>) -> Option<Self> {
        let order = |a: &Self, b: &Self| a.gain.total_cmp(&b.gain).then(b.column.cmp(&a.column));
        a.into_iter().chain(b).max_by(order)
    }

    /// For each bin of the column, and for at least 256, whether its rows go left.
    pub(super) fn route(&self, bins: &ColumnBins) -> Vec<bool> {
        let mut left = vec![false; bins.n_bins().max(255) + 1];
        match self.cut {
            Cut::Between(low, high) => left[..=bins.cut(low, high).0].fill(true),
            Cut::OneOf(ref listed) => listed.iter().for_each(|&bin| left[usize::from(bin)] = true),
        }
        left[bins.n_bins()] = self.missing_left;
        left
    }
}

/// The columns that one node may split on.
#[derive(Debug, Clone, Copy)]
enum Draw {
    All,
    /// A bit for each of a few columns, of which an exact number is set.
    These(u64),
    /// Among many columns each is drawn alone, if its random bits are at most this.
    Below(u64),
}

impl Draw {
    fn new(share: f64, n_columns: usize, key: u64) -> Self {
        let count = (share * n_columns as f64).ceil() as usize;
        if count >= n_columns {
            return Self::All;
        } else if n_columns > 64 {
            return Self::Below((count as f64 / n_columns as f64 * u64::MAX as f64) as u64);
        }
        // Floyd's algorithm.
        Self::These((n_columns - count..n_columns).fold(0, |drawn, last| {
            let pick = 1 << (keyed_bits(key, last) % (last as u64 + 1));
            drawn | if drawn & pick == 0 { pick } else { 1 << last }
        }))
    }
}

/// The search in one node.
#[derive(Debug)]
pub(super) struct Search<'a> {
    rules: &'a Rules,
    judge: Judge,
    own_score: f64,
    noise: f64,
    key: u64,
    draw: Draw,
}

/// A search that is under way, on the columns of one panel.
#[derive(Debug)]
pub(super) struct Finder<'a> {
    search: &'a Search<'a>,
    pub(super) best: Option<Candidate>,
    /// The gain that the next split has to exceed.
    least: f64,
    order: LevelOrder,
}

impl Finder<'_> {
    /// Looks for a better split on a column, and tells whether any descendant could split it.
    #[inline(always)]
    pub(super) fn consider(&mut self, slot: &Slot, totals: Totals<'_>) -> bool {
        let (search, judge) = (self.search, &self.search.judge);
        // A split needs enough rows outside any one bin, of which this one is the likeliest to
        // hold most.
        let common = slot.zero.map_or(0, usize::from);
        if judge.rows() - judge.format.rows(totals.within(common)) < judge.min_rows {
            return false;
        } else if !search.is_drawn(slot) {
            return true;
        }
        let found = if slot.is_category {
            search.among_levels(slot, totals, self.least, &mut self.order)
        } else {
            search.among_numbers(slot, totals, self.least)
        };
        if let Some(found) = found {
            self.least = found.gain;
            self.best = Some(found);
        }
        true
    }
}

impl<'a> Search<'a> {
    pub(super) fn new(
        matrix: &Matrix,
        rules: &'a Rules,
        judge: Judge,
        noise: f64,
        key: u64,
    ) -> Self {
        let noise = if rules.category_penalty > 0.0 { noise } else { 0.0 };
        let draw = Draw::new(rules.max_features, matrix.n_slots, key);
        Self { rules, judge, own_score: judge.own_score(), noise, key, draw }
    }

    pub(super) fn start(&self) -> Finder<'_> {
        let least = self.judge.least_gain();
        Finder { search: self, best: None, least, order: LevelOrder::default() }
    }

    #[inline(always)]
    fn is_drawn(&self, slot: &Slot) -> bool {
        match self.draw {
            Draw::All => true,
            Draw::These(drawn) => drawn >> slot.rank & 1 == 1,
            Draw::Below(limit) => keyed_bits(self.key, slot.rank as usize) <= limit,
        }
    }

    /// Whether the left side has more training weight, and so takes what training did not see.
    fn left_is_heavier(&self, left: Sum) -> bool {
        let (format, right) = (self.judge.format, self.judge.total - left);
        if self.rules.is_weighted {
            format.hessian(left) >= format.hessian(right)
        } else {
            format.rows(left) >= format.rows(right)
        }
    }

    #[inline(always)]
    fn among_numbers(&self, slot: &Slot, totals: Totals<'_>, least: f64) -> Option<Candidate> {
        let (column, missing_bin) = (slot.column as usize, slot.len as usize - 1);
        let (missing, none) = (totals.within(missing_bin), Sum::default());
        let direction = self.rules.direction(column);
        let (first, tried) = self.thresholds_to_try(slot, totals);
        let (mut gain, mut best) = (least, None);
        for &extra in &[none, missing][..1 + usize::from(missing != none)] {
            match self.judge.scan(tried, extra, direction, self.own_score) {
                Some((found, at)) if found > gain => (gain, best) = (found, Some((at, extra))),
                _ => {}
            }
        }
        let (below, extra) = match best.map(|(at, extra)| (totals.before(first + at + 1), extra))? {
            // No threshold leaves only the missing rows on the left, so the sides change places.
            (below, _) if below == none => (self.judge.total - missing, none),
            found => found,
        };
        let rows_below = self.judge.format.rows(below);
        let rows = |&hc: &u64| self.judge.format.rows(Sum { g: 0, hc });
        let low = totals.hc.partition_point(|hc| rows(hc) < rows_below);
        let high = totals.hc.partition_point(|hc| rows(hc) <= rows_below);
        let missing_left =
            if missing == none { self.left_is_heavier(below) } else { extra != none };
        // Missing values have no place in the order that a constraint is about.
        let (cut, direction) =
            (Cut::Between(low, high), if high < missing_bin { direction } else { 0.0 });
        Some(Candidate { column, gain, left: below + extra, cut, missing_left, direction })
    }

    /// The position of the first running total to try, and all to try.
    #[inline(always)]
    fn thresholds_to_try<'t>(&self, slot: &Slot, totals: Totals<'t>) -> (usize, Totals<'t>) {
        if !self.rules.random_thresholds {
            return (0, totals);
        }
        let (judge, rows) = (&self.judge, |&hc: &u64| self.judge.format.rows(Sum { g: 0, hc }));
        let first = totals.hc.partition_point(|hc| rows(hc) < judge.min_rows);
        let end = totals.hc.partition_point(|hc| rows(hc) + judge.min_rows <= judge.rows());
        if first >= end {
            return (0, totals);
        }
        let at = first + keyed_bits(!self.key, slot.rank as usize) as usize % (end - first);
        (at, Totals { g: &totals.g[at..=at], hc: &totals.hc[at..=at] })
    }

    /// Orders the levels by their mean gradient and scans them as if they were numbers.
    #[inline(always)]
    fn among_levels(
        &self,
        slot: &Slot,
        totals: Totals<'_>,
        least: f64,
        order: &mut LevelOrder,
    ) -> Option<Candidate> {
        let (missing_bin, spread) = (slot.len as usize - 1, order.gather(&self.judge, totals));
        // Ordering k levels of pure noise gains about 2/π of k times the noise.
        let penalty = self.rules.category_penalty * self.noise * (order.levels.len() as f64 - 2.0);
        // Parting all the levels gains as much as any one split of them can.
        if order.levels.len() < 2 || spread - penalty <= least {
            return None;
        }
        let sorted = order.sort(&self.judge, totals, spread, self.noise);
        let (gain, at) = self.judge.scan(sorted, Sum::default(), 0.0, self.own_score)?;
        let (gain, low) = (gain - penalty, sorted.before(at + 1));
        if gain <= least {
            return None;
        }
        let (front, back) = order.keys.split_at(at + 1);
        let holds =
            |keys: &[u64], bin: usize| keys.iter().any(|&key| usize::from(key as u16) == bin);
        // Levels that are not listed go right: with the rare ones if there are any, or else with
        // the greater weight.
        let rare_bin = missing_bin - 1;
        let front_is_right =
            holds(front, rare_bin) || (!holds(back, rare_bin) && self.left_is_heavier(low));
        let (keys, left) =
            if front_is_right { (back, self.judge.total - low) } else { (front, low) };
        let mut bins: Vec<u16> = keys.iter().map(|&key| key as u16).collect();
        bins.sort_unstable();
        let missing_left = bins.pop_if(|bin| usize::from(*bin) == missing_bin).is_some();
        let column = slot.column as usize;
        Some(Candidate { column, gain, left, cut: Cut::OneOf(bins), missing_left, direction: 0.0 })
    }
}
