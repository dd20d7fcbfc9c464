//! Dividing the levels of a category into two sets.
//!
//! For squared error and for two classes, the best division is a cut through the levels in the
//! order of their mean target (Fisher 1958; Breiman and others 1984). For other losses such
//! orders are a heuristic. Missing values count as one more level.
//!
//! Each further level lets a division fit more noise, until with a level for each row it fits
//! anything. So that share of the greatest possible gain is a penalty on it when it is compared
//! with other splits, as in an adjusted R². A division drawn at random has no such freedom.

use std::ops::Range;

use super::impurity::Impurity;
use super::node::{NodeRows, RowStats};
use super::node_rng::NodeRng;
use super::order::SortedRows;
use super::problem::entropy_term;
use super::scan::{GainToBeat, Penalty, Scanner};
use super::search::Cut;
use super::sort::Entry;
use super::{Thresholds, TreeSettings};

/// With many classes, levels are ordered by the share of each of this many of the heaviest.
const MAX_ORDERS: usize = 8;
/// Dividing this many levels fits noise no better than a threshold does, and is free.
pub(super) const FEW_LEVELS: usize = 8;
/// Where levels average this few rows in the whole table, a division must always gain more than its
/// penalty. With more rows a level it may gain less, if no other column can be split: a small node
/// has a level for each row in any column, and still learns from those.
const FEW_ROWS: f64 = 3.0;

/// The sorted entries that have one level.
struct Group {
    key: u32,
    entries: Range<usize>,
    weight: f64,
    mean: f64,
}

#[derive(Default)]
pub(super) struct LevelSplitter {
    groups: Vec<Group>,
    order: Vec<Entry>,
    classes: Vec<Class>,
}

struct Class {
    code: u32,
    weight: f64,
    first_row: usize,
}

impl LevelSplitter {
    /// Takes in the levels of a node, in a column that has `n_levels` in all.
    pub(super) fn load(
        &mut self,
        plan: &TreeSettings<'_>,
        node: &NodeRows,
        sorted: &SortedRows<'_>,
        n_levels: usize,
    ) -> Penalty {
        self.group(sorted);
        self.list_classes(plan, node);
        let is_free = n_levels <= FEW_LEVELS || self.groups.len() <= 2;
        if is_free || plan.thresholds == Thresholds::Random {
            return Penalty { amount: 0.0, least: f64::MIN };
        }
        let most = self.greatest_gain(plan, node);
        let share = |levels: usize, rows: usize| most * (levels - 2) as f64 / (rows - 2) as f64;
        let amount = share(self.groups.len(), node.rows.len());
        Penalty { amount, least: amount.min(FEW_ROWS * share(n_levels, plan.problem.n_rows())) }
    }

    /// The best division of the loaded levels that gains enough. With `rng`, only one random
    /// division is tried.
    pub(super) fn best_cut(
        &mut self,
        plan: &TreeSettings<'_>,
        node: &NodeRows,
        sorted: &SortedRows<'_>,
        rng: Option<NodeRng>,
        scanner: &mut Scanner,
        to_beat: &mut GainToBeat,
    ) -> Option<Cut> {
        let n_orders = if rng.is_some() || self.classes.len() == 2 { 1 } else { MAX_ORDERS };
        let mut best = None;
        for &Class { code: class, .. } in self.classes.iter().take(n_orders) {
            let amount = |row_stats: &RowStats| match plan.impurity {
                Impurity::Squared => row_stats.residual,
                // The share of the first row's class, whichever of the two that is.
                Impurity::BinaryGini => row_stats.residual * node.stats[0].residual.signum(),
                Impurity::Absolute => row_stats.weight * row_stats.residual,
                Impurity::Gini | Impurity::Entropy => {
                    row_stats.weight * f64::from(row_stats.class == class)
                }
            };
            for group in &mut self.groups {
                group.mean = match rng {
                    Some(rng) => rng.derive(group.key as usize).uniform(),
                    None => total(sorted, &group.entries, amount) / group.weight,
                };
            }
            self.groups.sort_unstable_by(|a, b| a.mean.total_cmp(&b.mean).then(a.key.cmp(&b.key)));
            let drawn = rng.map(|rng| rng.below(self.groups.len() - 1));
            self.order.clear();
            for (place, group) in self.groups.iter().enumerate() {
                let code = drawn.map_or(place, |last| last + usize::from(place > last)) as u32;
                let entries = sorted.order[group.entries.clone()].iter();
                self.order.extend(entries.map(|entry| Entry::new(code, entry.position())));
            }
            if let Some(at) = scanner.best_cut(plan, node, &self.order, sorted.stats, to_beat) {
                best = Some(lighter(self.groups.split_at(self.order[at].code() as usize + 1)));
            }
        }
        best.map(Cut::Levels)
    }

    fn group(&mut self, sorted: &SortedRows<'_>) {
        self.groups.clear();
        let mut start = 0;
        for run in sorted.order.chunk_by(|a, b| a.code() == b.code()) {
            let entries = start..start + run.len();
            start = entries.end;
            let weight = total(sorted, &entries, |row_stats| row_stats.weight);
            self.groups.push(Group { key: run[0].code(), entries, weight, mean: 0.0 });
        }
    }

    /// Lists the node's classes, the heaviest first: just class 0 if none are counted.
    fn list_classes(&mut self, plan: &TreeSettings<'_>, node: &NodeRows) {
        self.classes.clear();
        let codes = 0..plan.n_totals as u32;
        self.classes.extend(codes.map(|code| Class { code, weight: 0.0, first_row: usize::MAX }));
        if plan.impurity.counts_classes() {
            for (row, row_stats) in node.stats.iter().enumerate() {
                let class = &mut self.classes[row_stats.class as usize];
                class.weight += row_stats.weight;
                class.first_row = class.first_row.min(row);
            }
            self.classes.retain(|class| class.weight > 0.0);
            // Ties are broken by the rows, so that the names of the classes make no difference.
            self.classes.sort_unstable_by(|a, b| {
                b.weight.total_cmp(&a.weight).then(a.first_row.cmp(&b.first_row))
            });
        }
    }

    /// A little more than any split of the node can gain.
    fn greatest_gain(&self, plan: &TreeSettings<'_>, node: &NodeRows) -> f64 {
        let (stats, shares) =
            (node.stats.iter(), self.classes.iter().map(|class| class.weight / node.weight));
        let most: f64 = match plan.impurity {
            Impurity::Squared | Impurity::BinaryGini => stats
                .map(|row_stats| row_stats.residual / row_stats.weight * row_stats.residual)
                .sum(),
            Impurity::Absolute => {
                stats.map(|row_stats| row_stats.weight * row_stats.residual.abs()).sum()
            }
            // Gershgorin's bound on the variance of the classes along any one direction.
            Impurity::Gini => node.weight * shares.map(|p| 2.0 * p * (1.0 - p)).fold(0.0, f64::max),
            Impurity::Entropy => {
                node.weight * shares.map(|p| -entropy_term(p)).sum::<f64>().min(1.0)
            }
        };
        most * (1.0 + 1e-9)
    }
}

fn total(
    sorted: &SortedRows<'_>,
    entries: &Range<usize>,
    amount: impl Fn(&RowStats) -> f64,
) -> f64 {
    sorted.order[entries.clone()].iter().map(|entry| amount(&sorted.stats[entry.position()])).sum()
}

/// The keys of the lighter side. It goes left, so that unseen levels follow the heavier.
fn lighter((first, second): (&[Group], &[Group])) -> Vec<u32> {
    let weight = |side: &[Group]| side.iter().map(|group| group.weight).sum::<f64>();
    let side = if weight(first) <= weight(second) * (1.0 + 1e-12) { first } else { second };
    let mut keys: Vec<u32> = side.iter().map(|group| group.key).collect();
    keys.sort_unstable();
    keys
}
