//! Dividing the levels of a category into two sets.
//!
//! For squared error and for two classes, the best division is a cut through the levels in the
//! order of their mean target (Fisher 1958; Breiman and others 1984). For other losses such
//! orders are a heuristic. Missing values count as one more level.

use std::ops::Range;

use super::Plan;
use super::dice::Dice;
use super::loss::Loss;
use super::node::{Mass, NodeRows};
use super::order::Line;
use super::scan::{Bar, Scanner};
use super::search::Cut;
use super::sort::Entry;

/// With many classes, levels are ordered by the share of each of this many of the heaviest.
const MAX_ORDERS: usize = 8;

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
    classes: Vec<(u32, f64)>,
}

impl Grouper {
    /// The best division that clears the bar. With `dice`, only one random division is tried.
    pub(super) fn best_cut(
        &mut self,
        plan: &Plan<'_>,
        node: &NodeRows,
        line: &Line<'_>,
        dice: Option<Dice>,
        scanner: &mut Scanner,
        bar: &mut Bar,
    ) -> Option<Cut> {
        self.group(line);
        self.choose_classes(plan, node, line);
        let mut best = None;
        for turn in 0..if dice.is_some() { 1 } else { self.classes.len() } {
            let class = self.classes[turn].0;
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

    /// Lists the classes whose shares order the levels: just class 0 if none are counted.
    fn choose_classes(&mut self, plan: &Plan<'_>, node: &NodeRows, line: &Line<'_>) {
        self.classes.clear();
        self.classes.extend((0..plan.n_kinds as u32).map(|class| (class, 0.0)));
        if plan.loss.counts_classes() {
            for mass in line.order.iter().map(|entry| &line.masses[entry.position()]) {
                self.classes[mass.class as usize].1 += mass.weight;
            }
            self.classes.retain(|&(_, weight)| weight > 0.0);
            // Ties are broken by the rows, so that the names of the classes make no difference.
            let first_row = |class: u32| node.masses.iter().position(|mass| mass.class == class);
            self.classes.sort_by(|a, b| {
                b.1.total_cmp(&a.1).then_with(|| first_row(a.0).cmp(&first_row(b.0)))
            });
            self.classes.truncate(if self.classes.len() == 2 { 1 } else { MAX_ORDERS });
        }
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
