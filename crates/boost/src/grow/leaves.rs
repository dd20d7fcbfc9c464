//! Giving a grown tree its values, and adding them to the scores.

use fitwright_core::Result;
use fitwright_core::trees::{Leaf, Rule, Split, Tree};
use fitwright_kernel::prefetch_row;

use super::Rules;
use super::gain::Bounds;
use super::matrix::Matrix;
use super::order::Grown;
use super::rows::Piece;
use super::search::Cut;
use crate::objective::Objective;
use crate::team;

/// A grown tree, whose nodes are numbered as its [`Tree`] numbers them.
pub(super) struct Leaves<'g, 'a> {
    grown: &'g Grown<'a>,
    /// Each leaf with its rows.
    parts: Vec<(usize, &'g [Piece<'a>])>,
}

impl<'g, 'a> Leaves<'g, 'a> {
    pub(super) fn new(grown: &'g Grown<'a>) -> Self {
        // A node that was split has handed its rows on.
        let pieces = grown.nodes.iter().map(|node| &node.pieces[..]).enumerate();
        Self { grown, parts: pieces.filter(|(_, pieces)| !pieces.is_empty()).collect() }
    }

    fn turns(&self) -> impl DoubleEndedIterator<Item = (usize, [usize; 2])> {
        self.grown
            .splits
            .iter()
            .enumerate()
            .map(|(turn, &node)| (node, [2 * turn + 1, 2 * turn + 2]))
    }

    fn rows(&self, node: usize) -> usize {
        self.grown.nodes[node].judge.rows()
    }

    /// The weight of the bag's rows in each node.
    pub(super) fn weights(&self, objective: &Objective<'_>, n_rows: usize) -> Vec<f64> {
        let Some(weights) = objective.weights else {
            return (0..self.grown.nodes.len()).map(|node| self.rows(node) as f64).collect();
        };
        // Whole units add up alike in any order.
        let unit = (objective.total_weight.log2().ceil() - 62.0).max(-1022.0).exp2();
        let per_unit = unit.recip();
        let of_parts = team::map(2 * n_rows, self.parts.clone(), |(leaf, pieces)| {
            (leaf, in_bag(pieces).map(|row| (weights[row] * per_unit) as i64).sum::<i64>())
        });
        let mut units = vec![0; self.grown.nodes.len()];
        of_parts.into_iter().for_each(|(leaf, part)| units[leaf] += part);
        self.turns()
            .rev()
            .for_each(|(node, [left, right])| units[node] = units[left] + units[right]);
        units.into_iter().map(|units| units.max(1) as f64 * unit).collect()
    }

    /// The Newton step of each node.
    pub(super) fn newton_values(&self) -> Vec<f64> {
        let judges = self.grown.nodes.iter().map(|node| &node.judge);
        let value = |judge: &super::gain::Judge| {
            let step = judge.format.g_step / judge.format.h_step;
            if judge.rows() == 0 { 0.0 } else { judge.value(judge.total) * step }
        };
        judges.map(value).collect()
    }

    /// The values that `refit` finds from the rows of each leaf, penalised and constrained.
    pub(super) fn refitted_values(
        &self,
        rules: &Rules,
        weights: &[f64],
        refit: impl Fn(&[usize]) -> f64 + Sync,
    ) -> Vec<f64> {
        let refitted = team::map(16 * self.rows(0), self.parts.clone(), |(leaf, pieces)| {
            let rows: Vec<usize> = in_bag(pieces).collect();
            (leaf, if rows.is_empty() { 0.0 } else { refit(&rows) })
        });
        let mut values = vec![0.0; self.grown.nodes.len()];
        for (leaf, value) in refitted.into_iter().filter(|&(_, value)| value != 0.0) {
            values[leaf] = value * (weights[leaf] / (weights[leaf] + rules.l2));
        }
        for (node, [left, right]) in self.turns().rev() {
            let share = weights[right] / weights[node];
            values[node] = values[left] + share * (values[right] - values[left]);
        }
        let mut bounds = vec![Bounds::NONE; values.len()];
        for (node, [left, right]) in self.turns() {
            let direction = self.grown.nodes[node].split.as_ref().map(|s| s.direction);
            let divided =
                bounds[node].divide(direction.unwrap_or(0.0), [values[left], values[right]]);
            [bounds[left], bounds[right]] = divided;
        }
        values.iter().zip(bounds).map(|(&value, bounds)| bounds.clamp(value)).collect()
    }

    pub(super) fn add_to(&self, scores: &mut [f64], shard_size: usize, values: &[f64]) {
        let work = 2 * scores.len();
        team::map(work, scores.chunks_mut(shard_size).enumerate().collect(), |(shard, scores)| {
            // Read in order, they come from memory far sooner than leaf by leaf.
            prefetch_row(scores);
            for &(leaf, pieces) in &self.parts {
                let (piece, value) = (&pieces[shard], values[leaf]);
                for rows in [piece.bag.rows(), piece.others.rows()] {
                    rows.iter().for_each(|&row| scores[usize::from(row)] += value);
                }
            }
        });
    }

    pub(super) fn tree(&self, matrix: &Matrix, values: &[f64], weights: &[f64]) -> Result<Tree> {
        let leaf = |node: usize| Leaf {
            value: &values[node..=node],
            weight: weights[node],
            rows: self.rows(node),
        };
        let (mut tree, mut listed) = (Tree::new(leaf(0)), Vec::new());
        for (node, children) in self.turns() {
            let source = &self.grown.nodes[node];
            let Some(split) = &source.split else { continue };
            let (column, missing_left) = (split.column, split.missing_left);
            let bins = &matrix.bins.columns()[column];
            let rule = match &split.cut {
                Cut::Between(low, high) => Rule::AtMost(bins.cut(*low, *high).1),
                Cut::OneOf(left) => {
                    let levels = bins.levels().unwrap_or_default();
                    listed.clear();
                    listed.extend(left.iter().map(|&bin| levels[usize::from(bin)]));
                    Rule::OneOf(&listed)
                }
            };
            let gain = split.gain * source.judge.format.gain_step();
            tree.split(node, Split { column, rule, missing_left, gain }, children.map(leaf))?;
        }
        Ok(tree)
    }
}

fn in_bag(pieces: &[Piece<'_>]) -> impl Iterator<Item = usize> {
    pieces
        .iter()
        .flat_map(|piece| piece.bag.rows().iter().map(|&row| piece.first + usize::from(row)))
}
