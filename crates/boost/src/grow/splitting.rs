//! Finding the best split of a node in its histogram.

use crate::bins::ColumnBins;

use super::binned_matrix::BinnedMatrix;
use super::categorical::LevelOrder;
use super::cumulative::Cumulative;
use super::feature_group::Feature;
use super::gain::SplitGain;
use super::quantize::GradientSum;
use super::tree_settings::TreeSettings;
use crate::keyed_random::keyed_bits;

/// A way to split a node.
#[derive(Debug, Clone)]
pub(super) struct SplitInfo {
    pub(super) column: usize,
    pub(super) gain: f64,
    pub(super) left: GradientSum,
    pub(super) cut: Cut,
    pub(super) missing_left: bool,
    /// The monotone constraint between the two sides, as [`TreeSettings::directions`] has it.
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

impl SplitInfo {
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
enum FeatureSample {
    All,
    /// A bit for each of a few columns, of which an exact number is set.
    These(u64),
    /// Among many columns each is drawn alone, if its random bits are at most this.
    Below(u64),
}

impl FeatureSample {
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
pub(super) struct NodeSearch<'a> {
    settings: &'a TreeSettings,
    criterion: SplitGain,
    own_score: f64,
    noise: f64,
    key: u64,
    sample: FeatureSample,
}

/// A search that is under way, on the columns of one group.
#[derive(Debug)]
pub(super) struct SplitFinder<'a> {
    search: &'a NodeSearch<'a>,
    pub(super) best: Option<SplitInfo>,
    /// The gain that the next split has to exceed.
    least: f64,
    order: LevelOrder,
}

impl SplitFinder<'_> {
    /// Looks for a better split on a column, and tells whether any descendant could split it.
    #[inline(always)]
    pub(super) fn consider(&mut self, feature: &Feature, totals: Cumulative<'_>) -> bool {
        let (search, criterion) = (self.search, &self.search.criterion);
        // A split needs enough rows outside any one bin, of which this one is the likeliest to
        // hold most.
        let common = feature.zero.map_or(0, usize::from);
        if criterion.rows() - criterion.quantization.rows(totals.within(common))
            < criterion.min_rows
        {
            return false;
        } else if !search.is_sampled(feature) {
            return true;
        }
        let found = if feature.is_category {
            search.among_levels(feature, totals, self.least, &mut self.order)
        } else {
            search.among_numbers(feature, totals, self.least)
        };
        if let Some(found) = found {
            self.least = found.gain;
            self.best = Some(found);
        }
        true
    }
}

impl<'a> NodeSearch<'a> {
    pub(super) fn new(
        matrix: &BinnedMatrix<'_>,
        settings: &'a TreeSettings,
        criterion: SplitGain,
        noise: f64,
        key: u64,
    ) -> Self {
        let noise = if settings.category_penalty > 0.0 { noise } else { 0.0 };
        let sample = FeatureSample::new(settings.max_features, matrix.n_features, key);
        Self { settings, criterion, own_score: criterion.own_score(), noise, key, sample }
    }

    pub(super) fn start(&self) -> SplitFinder<'_> {
        let least = self.criterion.least_gain();
        SplitFinder { search: self, best: None, least, order: LevelOrder::default() }
    }

    #[inline(always)]
    fn is_sampled(&self, feature: &Feature) -> bool {
        match self.sample {
            FeatureSample::All => true,
            FeatureSample::These(drawn) => drawn >> feature.rank & 1 == 1,
            FeatureSample::Below(limit) => keyed_bits(self.key, feature.rank as usize) <= limit,
        }
    }

    /// Whether the left side has more training weight, and so takes what training did not see.
    fn left_is_heavier(&self, left: GradientSum) -> bool {
        let (quantization, right) = (self.criterion.quantization, self.criterion.total - left);
        if self.settings.is_weighted {
            quantization.hessian(left) >= quantization.hessian(right)
        } else {
            quantization.rows(left) >= quantization.rows(right)
        }
    }

    #[inline(always)]
    fn among_numbers(
        &self,
        feature: &Feature,
        totals: Cumulative<'_>,
        least: f64,
    ) -> Option<SplitInfo> {
        let (column, missing_bin) = (feature.column as usize, feature.len as usize - 1);
        let (missing, none) = (totals.within(missing_bin), GradientSum::default());
        let direction = self.settings.direction(column);
        let (first, tried) = self.thresholds_to_try(feature, totals);
        let (mut gain, mut best) = (least, None);
        for &extra in &[none, missing][..1 + usize::from(missing != none)] {
            match self.criterion.scan(tried, extra, direction, self.own_score) {
                Some((found, at)) if found > gain => (gain, best) = (found, Some((at, extra))),
                _ => {}
            }
        }
        let (below, extra) = match best.map(|(at, extra)| (totals.before(first + at + 1), extra))? {
            // No threshold leaves only the missing rows on the left, so the sides change places.
            (below, _) if below == none => (self.criterion.total - missing, none),
            found => found,
        };
        let rows_below = self.criterion.quantization.rows(below);
        let rows = |&hc: &u64| self.criterion.quantization.rows(GradientSum { g: 0, hc });
        let low = totals.hc.partition_point(|hc| rows(hc) < rows_below);
        let high = totals.hc.partition_point(|hc| rows(hc) <= rows_below);
        let missing_left =
            if missing == none { self.left_is_heavier(below) } else { extra != none };
        // Missing values have no place in the order that a constraint is about.
        let (cut, direction) =
            (Cut::Between(low, high), if high < missing_bin { direction } else { 0.0 });
        Some(SplitInfo { column, gain, left: below + extra, cut, missing_left, direction })
    }

    /// The position of the first cumulative sum to try, and all to try.
    #[inline(always)]
    fn thresholds_to_try<'t>(
        &self,
        feature: &Feature,
        totals: Cumulative<'t>,
    ) -> (usize, Cumulative<'t>) {
        if !self.settings.has_random_thresholds() {
            return (0, totals);
        }
        let (criterion, rows) = (&self.criterion, |&hc: &u64| {
            self.criterion.quantization.rows(GradientSum { g: 0, hc })
        });
        let first = totals.hc.partition_point(|hc| rows(hc) < criterion.min_rows);
        let end = totals.hc.partition_point(|hc| rows(hc) + criterion.min_rows <= criterion.rows());
        if first >= end {
            return (0, totals);
        }
        let at = first + keyed_bits(!self.key, feature.rank as usize) as usize % (end - first);
        (at, Cumulative { g: &totals.g[at..=at], hc: &totals.hc[at..=at] })
    }

    /// Orders the levels by their mean gradient and scans them as if they were numbers.
    #[inline(always)]
    fn among_levels(
        &self,
        feature: &Feature,
        totals: Cumulative<'_>,
        least: f64,
        order: &mut LevelOrder,
    ) -> Option<SplitInfo> {
        let (missing_bin, spread) =
            (feature.len as usize - 1, order.gather(&self.criterion, totals));
        // Ordering k levels of pure noise gains about 2/π of k times the noise.
        let penalty =
            self.settings.category_penalty * self.noise * (order.levels.len() as f64 - 2.0);
        // Parting all the levels gains as much as any one split of them can.
        if order.levels.len() < 2 || spread - penalty <= least {
            return None;
        }
        let sorted = order.sort(&self.criterion, totals, spread, self.noise);
        let (gain, at) =
            self.criterion.scan(sorted, GradientSum::default(), 0.0, self.own_score)?;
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
            if front_is_right { (back, self.criterion.total - low) } else { (front, low) };
        let mut bins: Vec<u16> = keys.iter().map(|&key| key as u16).collect();
        bins.sort_unstable();
        let missing_left = bins.pop_if(|bin| usize::from(*bin) == missing_bin).is_some();
        let column = feature.column as usize;
        Some(SplitInfo { column, gain, left, cut: Cut::OneOf(bins), missing_left, direction: 0.0 })
    }
}
