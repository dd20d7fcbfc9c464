//! Dividing the levels of a category into two sets.
//!
//! For squared error and for two classes, the best division is a cut through the levels in the
//! order of their mean target (Fisher 1958; Breiman and others 1984). For other losses such
//! orders are a heuristic. Missing values count as one more level.
//!
//! Each further level lets a division fit more noise, until with a level for each row it fits
//! anything. So a division is charged that share of the greatest possible gain when it is compared
//! with other splits, as in an adjusted R². A division drawn at random has no such freedom.

use std::ops::Range;

use super::dice::Dice;
use super::loss::Loss;
use super::node::{Mass, NodeRows};
use super::order::Line;
use super::problem::entropy_term;
use super::scan::{Bar, Handicap, Scanner};
use super::search::Cut;
use super::sort::Entry;
use super::{Plan, Thresholds};

/// With many classes, levels are ordered by the share of each of this many of the heaviest.
const MAX_ORDERS: usize = 8;
/// Dividing this many levels fits noise no better than a threshold does, and is free.
pub(super) const FEW_LEVELS: usize = 8;
/// Where levels have this few rows in the whole table, no division is made that does not repay its
/// charge. Larger ones need repay ever less of it if there is no other split: a small node has a
/// level a row in any column, and still learns from those.
const FEW_ROWS: f64 = 3.0;

/// The entries of a line that have one level.
struct Group {
    key: u32,
    entries: Range<usize>,
    weight: f64,
    mean: f64,
}

#[derive(Default)]
pub(super) struct Grouper {
    groups: Vec<Group>,
    order: Vec<Entry>,
    classes: Vec<Class>,
}

struct Class {
    code: u32,
    weight: f64,
    first_row: usize,
}

impl Grouper {
    /// Takes in the levels of a node, in a column that has `n_levels` in all.
    pub(super) fn load(
        &mut self,
        plan: &Plan<'_>,
        node: &NodeRows,
        line: &Line<'_>,
        n_levels: usize,
    ) -> Handicap {
        self.group(line);
        self.list_classes(plan, node);
        let is_free = n_levels <= FEW_LEVELS || self.groups.len() <= 2;
        if is_free || plan.thresholds == Thresholds::Random {
            return Handicap { charge: 0.0, least: f64::MIN };
        }
        let most = self.greatest_gain(plan, node);
        let share = |levels: usize, rows: usize| most * (levels - 2) as f64 / (rows - 2) as f64;
        let charge = share(self.groups.len(), node.rows.len());
        Handicap { charge, least: charge.min(FEW_ROWS * share(n_levels, plan.problem.n_rows())) }
    }

    /// The best division of the loaded levels that clears the bar. With `dice`, only one random
    /// division is tried.
    pub(super) fn best_cut(
        &mut self,
        plan: &Plan<'_>,
        node: &NodeRows,
        line: &Line<'_>,
        dice: Option<Dice>,
        scanner: &mut Scanner,
        bar: &mut Bar,
    ) -> Option<Cut> {
        let n_orders = if dice.is_some() || self.classes.len() == 2 { 1 } else { MAX_ORDERS };
        let mut best = None;
        for &Class { code: class, .. } in self.classes.iter().take(n_orders) {
            let amount = |mass: &Mass| match plan.loss {
                Loss::Squared => mass.residual,
                // The share of the first row's class, whichever of the two that is.
                Loss::BinaryGini => mass.residual * node.masses[0].residual.signum(),
                Loss::Absolute => mass.weight * mass.residual,
                Loss::Gini | Loss::Entropy => mass.weight * f64::from(mass.class == class),
            };
            for group in &mut self.groups {
                group.mean = match dice {
                    Some(dice) => dice.derive(group.key as usize).uniform(),
                    None => total(line, &group.entries, amount) / group.weight,
                };
            }
            self.groups.sort_unstable_by(|a, b| a.mean.total_cmp(&b.mean).then(a.key.cmp(&b.key)));
            let drawn = dice.map(|dice| dice.below(self.groups.len() - 1));
            self.order.clear();
            for (place, group) in self.groups.iter().enumerate() {
                let code = drawn.map_or(place, |last| last + usize::from(place > last)) as u32;
                let entries = line.order[group.entries.clone()].iter();
                self.order.extend(entries.map(|entry| Entry::new(code, entry.position())));
            }
            if let Some(at) = scanner.best_cut(plan, node, &self.order, line.masses, bar) {
                best = Some(lighter(self.groups.split_at(self.order[at].code() as usize + 1)));
            }
        }
        best.map(Cut::Levels)
    }

    fn group(&mut self, line: &Line<'_>) {
        self.groups.clear();
        let mut start = 0;
        for run in line.order.chunk_by(|a, b| a.code() == b.code()) {
            let entries = start..start + run.len();
            start = entries.end;
            let weight = total(line, &entries, |mass| mass.weight);
            self.groups.push(Group { key: run[0].code(), entries, weight, mean: 0.0 });
        }
    }

    /// Lists the node's classes, the heaviest first: just class 0 if none are counted.
    fn list_classes(&mut self, plan: &Plan<'_>, node: &NodeRows) {
        self.classes.clear();
        let codes = 0..plan.n_kinds as u32;
        self.classes.extend(codes.map(|code| Class { code, weight: 0.0, first_row: usize::MAX }));
        if plan.loss.counts_classes() {
            for (row, mass) in node.masses.iter().enumerate() {
                let class = &mut self.classes[mass.class as usize];
                class.weight += mass.weight;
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
    fn greatest_gain(&self, plan: &Plan<'_>, node: &NodeRows) -> f64 {
        let (masses, shares) =
            (node.masses.iter(), self.classes.iter().map(|class| class.weight / node.weight));
        let most: f64 = match plan.loss {
            Loss::Squared | Loss::BinaryGini => {
                masses.map(|mass| mass.residual / mass.weight * mass.residual).sum()
            }
            Loss::Absolute => masses.map(|mass| mass.weight * mass.residual.abs()).sum(),
            // Gershgorin's bound on the variance of the classes along any one direction.
            Loss::Gini => node.weight * shares.map(|p| 2.0 * p * (1.0 - p)).fold(0.0, f64::max),
            Loss::Entropy => node.weight * shares.map(|p| -entropy_term(p)).sum::<f64>().min(1.0),
        };
        most * (1.0 + 1e-9)
    }
}

fn total(line: &Line<'_>, entries: &Range<usize>, amount: impl Fn(&Mass) -> f64) -> f64 {
    line.order[entries.clone()].iter().map(|entry| amount(&line.masses[entry.position()])).sum()
}

/// The keys of the lighter side. It goes left, so that unseen levels follow the heavier.
fn lighter((first, second): (&[Group], &[Group])) -> Vec<u32> {
    let weight = |side: &[Group]| side.iter().map(|group| group.weight).sum::<f64>();
    let side = if weight(first) <= weight(second) * (1.0 + 1e-12) { first } else { second };
    let mut keys: Vec<u32> = side.iter().map(|group| group.key).collect();
    keys.sort_unstable();
    keys
}
