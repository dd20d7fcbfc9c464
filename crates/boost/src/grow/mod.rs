//! Growing one tree from the gradients of the rows.
//!
//! A node's rows are added up into a histogram for each column, which is scanned for the best
//! split; the best leaf is split next. All sums are integers, so a tree does not depend on how
//! the work was shared among threads.

mod bundle;
mod cells;
mod gain;
mod histogram;
mod leaves;
mod levels;
mod matrix;
mod node;
mod order;
mod panel;
mod partition;
mod pool;
mod rows;
mod running;
mod scatter;
mod search;
mod tally;

use fitwright_core::Result;
use fitwright_core::trees::Tree;

pub(crate) use cells::{Cells, Format, Magnitudes};
use leaves::Leaves;
pub(crate) use matrix::Matrix;
use node::Splitter;
pub(crate) use pool::{Workspace, zeros};
pub(crate) use rows::Bag;
use rows::Shards;
use tally::Tallier;

use crate::objective::Objective;

/// The settings that shape each tree, with every default filled in.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Rules {
    pub(crate) learning_rate: f64,
    pub(crate) max_leaves: usize,
    pub(crate) max_depth: usize,
    pub(crate) min_samples_leaf: usize,
    pub(crate) l1: f64,
    pub(crate) l2: f64,
    pub(crate) min_gain: f64,
    pub(crate) subsample: f64,
    pub(crate) max_features: f64,
    pub(crate) random_thresholds: bool,
    pub(crate) category_penalty: f64,
    /// For each column 1 if predictions may only rise with it, −1 if only fall, and else 0.
    /// Empty if none is constrained.
    pub(crate) directions: Vec<f64>,
    pub(crate) is_weighted: bool,
}

impl Rules {
    #[inline]
    fn direction(&self, column: usize) -> f64 {
        self.directions.get(column).copied().unwrap_or(0.0)
    }
}

/// What all trees of a run are grown from.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Ground<'a> {
    pub(crate) matrix: &'a Matrix,
    pub(crate) objective: &'a Objective<'a>,
    pub(crate) rules: &'a Rules,
}

/// Grows the trees of one output, round after round.
#[derive(Debug)]
pub(crate) struct Grower {
    shards: Shards,
}

impl Grower {
    pub(crate) fn new(n_rows: usize) -> Self {
        Self { shards: Shards::new(n_rows) }
    }

    /// Grows a tree on the rows of `bag`, and adds its values to the `scores` of all rows.
    pub(crate) fn grow(
        &mut self,
        Ground { matrix, objective, rules }: Ground<'_>,
        workspace: &Workspace,
        cells: &Cells,
        (bag, key): (Bag<'_>, u64),
        scores: &mut [f64],
    ) -> Result<Tree> {
        let splitter = Splitter { tallier: Tallier { matrix, cells, workspace }, rules };
        let shard_size = self.shards.size;
        let root = splitter.root(self.shards.root(bag), key);
        let grown = order::best_first(splitter, root);
        let leaves = Leaves::new(&grown);
        let weights = leaves.weights(objective, matrix.n_rows);
        let mut values = if grown.splits.is_empty() && bag.share < 1.0 {
            // A lone leaf would only follow the noise of the sample.
            vec![0.0]
        } else if objective.refits_leaves() {
            leaves.refitted_values(rules, &weights, |rows| objective.refit(rows, scores))
        } else {
            leaves.newton_values()
        };
        let limit = crate::objective::longest_step(objective.link());
        values.iter_mut().for_each(|v| *v = (*v * rules.learning_rate).clamp(-limit, limit));
        leaves.add_to(scores, shard_size, &values);
        leaves.tree(matrix, &values, &weights)
    }
}
