//! Dealing whole groups into parts of given sizes.

use std::cmp::Reverse;

use crate::Random;

/// The rows of one group.
type Group = Vec<usize>;

/// Deals whole groups into parts that should hold these `shares` of the rows of every class. With
/// at least as many groups as parts, no part is empty.
///
/// Groups are taken in random order, but those too large to be evened out later go first. Each
/// joins the part that is least full of the classes it brings, relative to that part's share.
pub(super) fn deal_groups(
    mut groups: Vec<Group>,
    classes: Option<&[u32]>,
    shares: &[f64],
    random: &mut Random,
) -> Vec<Vec<Group>> {
    let n_groups = groups.len();
    let mut balance = Balance::new(&groups, classes, shares);
    let large = 2 * groups.iter().map(Vec::len).sum::<usize>() / n_groups.max(1);
    random.shuffle(&mut groups);
    groups.sort_by_key(|group| Reverse(group.len().max(large)));

    let mut parts = vec![Vec::<Group>::new(); shares.len()];
    let (mut n_empty, mut brought) = (parts.len(), vec![0.0; balance.totals.len()]);
    for (dealt, group) in groups.into_iter().enumerate() {
        group.iter().for_each(|&row| brought[balance.class_of(row)] += 1.0);
        let cost = |part: usize| {
            let growth = group.iter().map(|&row| balance.class_of(row)).map(|class| {
                (2.0 * balance.held[part][class] + brought[class]) / balance.totals[class].powi(2)
            });
            (growth.sum::<f64>() / shares[part], balance.sizes[part] / shares[part])
        };
        let must_fill = n_empty >= n_groups - dealt;
        let best = (0..parts.len())
            .filter(|&part| !must_fill || parts[part].is_empty())
            .map(|part| (cost(part), part))
            .min_by(|(a, _), (b, _)| a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1)))
            .map_or(0, |(_, part)| part);
        group.iter().for_each(|&row| brought[balance.class_of(row)] = 0.0);
        balance.add(best, &group, 1.0);
        n_empty -= usize::from(parts[best].is_empty());
        parts[best].push(group);
    }
    // Many groups even out by themselves; a few can be dealt in an unlucky order.
    const FEW_GROUPS: usize = 100;
    for _ in (0..n_groups).filter(|_| n_groups <= FEW_GROUPS) {
        if balance.is_near() || !balance.exchange(&mut parts) {
            break;
        }
    }
    parts
}

/// Gives the smallest of the `test` groups to training, so that it can be divided into folds:
/// enough for two folds, and for up to five if that takes under a tenth of the test rows.
pub(super) fn keep_groups_for_folds(test: &mut Vec<Group>, n_training_groups: usize) {
    test.sort_by_key(|group| Reverse(group.len()));
    let mut spare = test.iter().map(Vec::len).sum::<usize>() / 10;
    for n_kept in n_training_groups..5 {
        match &test[..] {
            [_, .., smallest] if n_kept < 2 || smallest.len() < spare => {
                spare = spare.saturating_sub(smallest.len());
                test.pop();
            }
            _ => break,
        }
    }
}

/// The rows of each class in each part. Their imbalance is Σ held² / (total² · share), which is
/// least when every part holds its share of every class.
struct Balance<'a> {
    classes: Option<&'a [u32]>,
    shares: &'a [f64],
    totals: Vec<f64>,
    held: Vec<Vec<f64>>,
    sizes: Vec<f64>,
}

impl<'a> Balance<'a> {
    fn new(groups: &[Group], classes: Option<&'a [u32]>, shares: &'a [f64]) -> Self {
        let n_classes = classes.and_then(|c| c.iter().max()).map_or(1, |&last| last as usize + 1);
        let mut balance = Self {
            classes,
            shares,
            totals: vec![0.0; n_classes],
            held: vec![vec![0.0; n_classes]; shares.len()],
            sizes: vec![0.0; shares.len()],
        };
        for &row in groups.iter().flatten() {
            let class = balance.class_of(row);
            balance.totals[class] += 1.0;
        }
        balance
    }

    fn class_of(&self, row: usize) -> usize {
        self.classes.map_or(0, |classes| classes[row] as usize)
    }

    /// Counts a group into a part, or with a `sign` of −1 out of it.
    fn add(&mut self, part: usize, group: &[usize], sign: f64) {
        for &row in group {
            let class = self.class_of(row);
            self.held[part][class] += sign;
        }
        self.sizes[part] += sign * group.len() as f64;
    }

    /// Whether every part is within 5% of its size. Asking no more leaves the seed a choice.
    fn is_near(&self) -> bool {
        let rows_per_share = self.sizes.iter().sum::<f64>() / self.shares.iter().sum::<f64>();
        let mut ratios = self.sizes.iter().zip(self.shares).map(|(size, share)| size / share);
        ratios.all(|ratio| (ratio / rows_per_share - 1.0).abs() <= 0.05)
    }

    /// Makes the move or swap of groups that most lowers the imbalance, if any does.
    fn exchange(&mut self, parts: &mut [Vec<Group>]) -> bool {
        let nothing = vec![0.0; self.totals.len()];
        let count = |group: &Group| {
            let mut counts = nothing.clone();
            group.iter().for_each(|&row| counts[self.class_of(row)] += 1.0);
            counts
        };
        let counts: Vec<Vec<_>> =
            parts.iter().map(|part| part.iter().map(count).collect()).collect();
        let rounding = 1e-12 / self.shares.iter().sum::<f64>();
        let (mut least, mut best) = (-rounding, None);
        for (from, givers) in counts.iter().enumerate() {
            for (to, takers) in counts.iter().enumerate().filter(|&(to, _)| to != from) {
                // A part that has one group may swap it, but not give it away.
                let no_swap = (givers.len() > 1).then_some((None, &nothing));
                let swaps = takers.iter().enumerate().map(|(at, counts)| (Some(at), counts));
                for (taken, back) in swaps.chain(no_swap) {
                    for (given, forth) in givers.iter().enumerate() {
                        let growth = self.growth(from, to, forth, back);
                        if growth < least {
                            (least, best) = (growth, Some((from, to, given, taken)));
                        }
                    }
                }
            }
        }
        let Some((from, to, given, taken)) = best else { return false };
        let mut carry = |from: usize, to: usize, at: usize| {
            let group = parts[from].remove(at);
            self.add(from, &group, -1.0);
            self.add(to, &group, 1.0);
            parts[to].push(group);
        };
        carry(from, to, given);
        taken.into_iter().for_each(|taken| carry(to, from, taken));
        true
    }

    /// The growth of the imbalance if these counts by class go `forth` and `back`.
    fn growth(&self, from: usize, to: usize, forth: &[f64], back: &[f64]) -> f64 {
        let of_class = |class: usize| {
            let moved = forth[class] - back[class];
            let growth = (moved + 2.0 * self.held[to][class]) / self.shares[to]
                + (moved - 2.0 * self.held[from][class]) / self.shares[from];
            moved * growth / self.totals[class].max(1.0).powi(2)
        };
        (0..self.totals.len()).map(of_class).sum()
    }
}
