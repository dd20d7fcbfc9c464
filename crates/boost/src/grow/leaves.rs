//! Giving a grown tree its values, and adding them to the scores.

use fitwright_core::Result;
use fitwright_core::trees::{Leaf, Rule, Split, Tree};
use fitwright_kernel::prefetch_row;

use super::best_first::GrownTree;
use super::binned_matrix::BinnedMatrix;
use super::gain::{Bounds, SplitGain};
use super::row_sets::RowSet;
use super::splitting::Cut;
use super::tree_settings::TreeSettings;
use crate::objective::Objective;
use crate::threads;

/// A grown tree, whose nodes are numbered as its [`Tree`] numbers them.
pub(super) struct Leaves<'g, 'a> {
    grown: &'g GrownTree<'a>,
    /// Each leaf with its rows. Those of a leaf that was split ahead come in two parts.
    parts: Vec<(usize, &'g [RowSet<'a>])>,
}

impl<'g, 'a> Leaves<'g, 'a> {
    pub(super) fn new(grown: &'g GrownTree<'a>) -> Self {
        let mut is_leaf = vec![true; grown.nodes.len()];
        grown.splits.iter().for_each(|&node| is_leaf[node] = false);
        let leaves = grown.nodes.iter().enumerate().filter(|&(at, _)| is_leaf[at]);
        let mut parts = Vec::with_capacity(grown.splits.len() + 1);
        for (at, leaf) in leaves {
            let holders = leaf.children.as_deref().map_or(std::slice::from_ref(leaf), |both| both);
            parts.extend(holders.iter().map(|node| (at, &node.row_sets[..])));
        }
        Self { grown, parts }
    }

    fn splits(&self) -> impl DoubleEndedIterator<Item = (usize, [usize; 2])> {
        self.grown
            .splits
            .iter()
            .enumerate()
            .map(|(number, &node)| (node, [2 * number + 1, 2 * number + 2]))
    }

    fn rows(&self, node: usize) -> usize {
        self.grown.nodes[node].criterion.rows()
    }

    /// The weight of the bag's rows in each node.
    pub(super) fn weights(&self, objective: &Objective<'_>) -> Result<Vec<f64>> {
        let Some(weights) = objective.weights else {
            return Ok((0..self.grown.nodes.len()).map(|node| self.rows(node) as f64).collect());
        };
        // Whole units add up alike in any order.
        let unit = (objective.total_weight.log2().ceil() - 62.0).max(-1022.0).exp2();
        let per_unit = unit.recip();
        let of_parts = threads::map(2 * objective.n_own, self.parts.clone(), |(leaf, row_sets)| {
            (leaf, in_bag(row_sets).map(|row| (weights[row] * per_unit) as i64).sum::<i64>())
        });
        let mut units = vec![0; self.grown.nodes.len()];
        of_parts.into_iter().for_each(|(leaf, part)| units[leaf] += part as u64);
        objective.workers.sum(&mut units)?;
        self.splits()
            .rev()
            .for_each(|(node, [left, right])| units[node] = units[left] + units[right]);
        Ok(units.into_iter().map(|units| units.max(1) as f64 * unit).collect())
    }

    /// The Newton step of each node.
    pub(super) fn newton_values(&self) -> Vec<f64> {
        let criteria = self.grown.nodes.iter().map(|node| &node.criterion);
        let value = |criterion: &SplitGain| {
            let step = criterion.quantization.g_step / criterion.quantization.h_step;
            if criterion.rows() == 0 { 0.0 } else { criterion.value(criterion.total) * step }
        };
        criteria.map(value).collect()
    }

    /// The best steps for the residuals of each leaf, penalised and constrained.
    pub(super) fn refitted_values(
        &self,
        settings: &TreeSettings,
        weights: &[f64],
        objective: &Objective<'_>,
        scores: &[f64],
    ) -> Result<Vec<f64>> {
        let leaves: Vec<_> = self.parts.chunk_by(|a, b| a.0 == b.0).collect();
        let residuals = threads::map(4 * scores.len(), leaves.clone(), |parts| {
            let mut rows = Vec::new();
            for RowSet { first, bag, .. } in parts.iter().flat_map(|(_, row_sets)| *row_sets) {
                rows.extend(bag.rows().iter().map(|&row| first + usize::from(row)));
            }
            objective.residuals(&rows, scores)
        });
        let steps = leaves.iter().map(|parts| parts[0].0).zip(objective.best_steps(residuals)?);
        let mut values = vec![0.0; self.grown.nodes.len()];
        for (leaf, value) in steps.filter(|&(_, value)| value != 0.0) {
            values[leaf] = value * (weights[leaf] / (weights[leaf] + settings.l2));
        }
        for (node, [left, right]) in self.splits().rev() {
            let share = weights[right] / weights[node];
            values[node] = values[left] + share * (values[right] - values[left]);
        }
        let mut bounds = vec![Bounds::NONE; values.len()];
        for (node, [left, right]) in self.splits() {
            let direction = self.grown.nodes[node].split.as_ref().map(|s| s.direction);
            let divided =
                bounds[node].divide(direction.unwrap_or(0.0), [values[left], values[right]]);
            [bounds[left], bounds[right]] = divided;
        }
        Ok(values.iter().zip(bounds).map(|(&value, bounds)| bounds.clamp(value)).collect())
    }

    /// Hierarchical shrinkage (Agarwal et al., 2022): the fewer rows a node has, the less its split
    /// moves the values. A leaf's is then a weighted mean along its path, so constraints still hold.
    pub(super) fn smoothed(&self, values: &[f64], smoothing: f64) -> Vec<f64> {
        let mut smoothed = values.to_vec();
        for (node, children) in self.splits() {
            let share = self.rows(node) as f64 / (self.rows(node) as f64 + smoothing);
            for child in children {
                smoothed[child] = smoothed[node] + share * (values[child] - values[node]);
            }
        }
        smoothed
    }

    pub(super) fn add_to(&self, scores: &mut [f64], shard_size: usize, values: &[f64]) {
        let work = 2 * scores.len();
        threads::map(work, scores.chunks_mut(shard_size).enumerate(), |(shard, scores)| {
            // Read in order, they come from memory far sooner than leaf by leaf.
            prefetch_row(scores);
            for &(leaf, row_sets) in &self.parts {
                let (row_set, value) = (&row_sets[shard], values[leaf]);
                for rows in [row_set.bag.rows(), row_set.others.rows()] {
                    rows.iter().for_each(|&row| scores[usize::from(row)] += value);
                }
            }
        });
    }

    pub(super) fn tree(
        &self,
        matrix: &BinnedMatrix<'_>,
        values: &[f64],
        weights: &[f64],
    ) -> Result<Tree> {
        let leaf = |node: usize| Leaf {
            value: &values[node..=node],
            weight: weights[node],
            rows: self.rows(node),
        };
        let (mut tree, mut listed) = (Tree::new(leaf(0)), Vec::new());
        for (node, children) in self.splits() {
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
            let gain = split.gain * source.criterion.quantization.gain_step();
            tree.split(node, Split { column, rule, missing_left, gain }, children.map(leaf))?;
        }
        Ok(tree)
    }
}

fn in_bag(row_sets: &[RowSet<'_>]) -> impl Iterator<Item = usize> {
    row_sets
        .iter()
        .flat_map(|row_set| row_set.bag.rows().iter().map(|&row| row_set.first + usize::from(row)))
}
