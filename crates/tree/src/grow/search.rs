//! Finding the best split of a node on one column.

use fitwright_kernel::vectorized;

use super::categories::LevelSplitter;
use super::impurity::Impurity;
use super::node::{NodeRows, RowStats};
use super::node_rng::NodeRng;
use super::order::{Liner, SortedRows};
use super::ranks::{Column, MISSING};
use super::scan::{GainToBeat, Scanner};
use super::sort::Entry;
use super::{Thresholds, TreeSettings};

/// The most runs of neighbouring values that a binned search divides a node into.
const MAX_BINS: usize = 256;
/// A node with no more rows than this is searched exactly in any case.
const FEW_ROWS: usize = 16;

/// Which keys go left.
#[derive(Debug, Clone)]
pub(super) enum Cut {
    Number {
        last_left: u32,
        /// `None` if no value is missing.
        missing_left: Option<bool>,
    },
    /// All that are not missing.
    Present,
    /// The keys of the side with less weight, ascending.
    Levels(Vec<u32>),
}

/// The best split so far.
#[derive(Debug, Clone)]
pub(super) struct Best {
    pub(super) to_beat: GainToBeat,
    pub(super) split: Option<(usize, Cut)>,
}

impl Best {
    pub(super) const NONE: Self = Self { to_beat: GainToBeat::NONE, split: None };

    /// The better of the two, or this one in a tie.
    pub(super) fn or(self, later: Self) -> Self {
        if later.split.is_some() && later.to_beat.clears(&self.to_beat) { later } else { self }
    }
}

/// The buffers of one thread.
#[derive(Default)]
pub(super) struct Searcher {
    keys: Vec<u32>,
    places: Vec<u32>,
    merged: Vec<RowStats>,
    /// For the rows of a dense column that has mostly its lowest value.
    merged_dense: Vec<RowStats>,
    liner: Liner,
    scanner: Scanner,
    level_splitter: LevelSplitter,
}

/// The least and greatest key of the values that are not missing.
#[derive(Clone, Copy)]
struct Span {
    low: u32,
    high: u32,
    has_missing: bool,
}

impl Searcher {
    /// Replaces `best` wherever one of these columns has a better split.
    pub(super) fn search(
        &mut self,
        plan: &TreeSettings<'_>,
        node: &NodeRows,
        columns: &[u32],
        rng: NodeRng,
        best: &mut Best,
    ) {
        vectorized(
            #[inline(always)]
            || {
                for column in columns.iter().map(|&c| c as usize).filter(|&c| !node.lacks(c)) {
                    if let Some(cut) = self.best_cut(plan, node, column, rng, &mut best.to_beat) {
                        best.split = Some((column, cut));
                    }
                }
            },
        );
    }

    #[inline(always)]
    fn best_cut(
        &mut self,
        plan: &TreeSettings<'_>,
        node: &NodeRows,
        position: usize,
        rng: NodeRng,
        to_beat: &mut GainToBeat,
    ) -> Option<Cut> {
        let column = &plan.problem.ranks.columns[position];
        let (mut keys, mut stats) = match column {
            Column::Sparse(sparse) if plan.impurity != Impurity::Absolute => {
                node.merge_zeros(sparse, &mut self.keys, &mut self.places, &mut self.merged)
            }
            _ => (node.keys(plan.problem, position, &mut self.keys), &node.stats[..]),
        };
        let span = Span::of(keys)?;
        let rng = (plan.thresholds == Thresholds::Random).then(|| rng.derive(position));
        if let Column::Levels(_, n_levels) = *column {
            let sorted = self.liner.line_up(plan, keys, span.high, stats);
            let penalty = self.level_splitter.load(plan, node, &sorted, n_levels);
            let mut raised = to_beat.raised(penalty);
            let cut = self.level_splitter.best_cut(
                plan,
                node,
                &sorted,
                rng,
                &mut self.scanner,
                &mut raised,
            );
            return cut.inspect(|_| *to_beat = raised.lowered(penalty));
        }
        let drawn = rng.map(|rng| span.low + rng.below((span.high - span.low) as usize) as u32);
        if let (Some(last_left), Column::Numbers(_)) = (drawn, column)
            && plan.sums_one_side()
            && !span.has_missing
        {
            let (left, order) =
                (node.total_up_to(keys, last_left), [1, 2].map(|code| Entry::new(code, 0)));
            let beats = self.scanner.best_cut(plan, node, &order, &[left], to_beat);
            return beats.map(|_| Cut::Number { last_left, missing_left: None });
        }
        if matches!(column, Column::Numbers(_)) && plan.merges_lowest(keys.len()) {
            let n_lowest: u32 = keys.iter().map(|&key| u32::from(key == span.low)).sum();
            if 3 * n_lowest as usize >= keys.len() + 3 * plan.n_totals {
                (keys, stats) =
                    node.merge_lowest(keys, span.low, &mut self.places, &mut self.merged_dense);
            }
        }
        let shift = span.bin_shift(plan, node.rows.len());
        let top = match drawn {
            Some(last_left) => recode(keys, span, |key| u32::from(key > last_left)),
            None => recode(keys, span, |key| key.wrapping_sub(span.low) >> shift),
        };
        let SortedRows { order, stats } = self.liner.line_up(plan, keys, top, stats);

        // Missing values come first in the order. They are tried on the left, then on the right.
        let n_missing = order.iter().take_while(|entry| entry.code() == MISSING).count();
        let mut best = None;
        for missing_left in [true, false] {
            if let Some(at) = self.scanner.best_cut(plan, node, order, stats, to_beat) {
                best = Some((order[at].code(), (n_missing > 0).then_some(missing_left)));
            }
            if n_missing == 0 || !missing_left {
                break;
            }
            order.rotate_left(n_missing);
        }
        let (code, missing_left) = best?;
        if code == MISSING || code == top {
            return Some(Cut::Present);
        }
        let last_left = drawn.unwrap_or_else(|| span.low + (code << shift) - 1);
        Some(Cut::Number { last_left, missing_left })
    }
}

/// Replaces each key that is not missing by a code from 1 up, and gives the greatest code.
#[inline(always)]
fn recode(keys: &mut [u32], span: Span, code: impl Fn(u32) -> u32) -> u32 {
    for key in keys {
        *key = if *key == MISSING { MISSING } else { code(*key).wrapping_add(1) };
    }
    code(span.high) + 1
}

impl Span {
    /// `None` if all the keys are the same, so that nothing can be split.
    #[inline(always)]
    fn of(keys: &[u32]) -> Option<Self> {
        let (mut least, mut before_low, mut high) = (u32::MAX, u32::MAX, MISSING);
        for &key in keys {
            before_low = before_low.min(key.wrapping_sub(1));
            (least, high) = (least.min(key), high.max(key));
        }
        let (low, has_missing) = (before_low.wrapping_add(1), least == MISSING);
        (least < high).then_some(Self { low, high, has_missing })
    }

    /// How many low bits of the keys a binned search ignores. Bins divide the node's own span,
    /// so they narrow as the tree descends and no detail is out of reach.
    #[inline(always)]
    fn bin_shift(self, plan: &TreeSettings<'_>, n_rows: usize) -> u32 {
        if plan.thresholds != Thresholds::Binned || n_rows <= FEW_ROWS {
            return 0;
        }
        ((self.high - self.low) | 1)
            .ilog2()
            .saturating_sub((n_rows / 2).clamp(FEW_ROWS, MAX_BINS).ilog2() - 1)
    }
}
