//! Growing one tree, from its root to its values.

use fitwright_core::Result;
use fitwright_core::trees::Tree;

use super::best_first::best_first;
use super::binned_matrix::BinnedMatrix;
use super::buffer_pool::Workspace;
use super::histogram::HistogramBuilder;
use super::leaves::Leaves;
use super::node::NodeSplitter;
use super::quantize::QuantizedGradients;
use super::row_sets::{Bag, Shards};
use super::tree_settings::TreeSettings;
use crate::objective::{Objective, longest_step};

/// What all trees of a run are grown from.
#[derive(Debug, Clone, Copy)]
pub(crate) struct GrowContext<'a> {
    pub(crate) matrix: &'a BinnedMatrix<'a>,
    pub(crate) objective: &'a Objective<'a>,
    pub(crate) settings: &'a TreeSettings,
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
        GrowContext { matrix, objective, settings }: GrowContext<'_>,
        workspace: &Workspace,
        gradients: &QuantizedGradients,
        (bag, key): (Bag<'_>, u64),
        scores: &mut [f64],
    ) -> Result<Tree> {
        let splitter =
            NodeSplitter { builder: HistogramBuilder { matrix, gradients, workspace }, settings };
        let shard_size = self.shards.size;
        let root = splitter.root(self.shards.root(bag), key)?;
        let grown = best_first(splitter, root)?;
        let leaves = Leaves::new(&grown);
        let weights = leaves.weights(objective)?;
        let mut values = if grown.splits.is_empty() && bag.share < 1.0 {
            // A lone leaf would only follow the noise of the sample.
            vec![0.0]
        } else if objective.refits_leaves() {
            leaves.refitted_values(settings, &weights, objective, scores)?
        } else {
            leaves.newton_values()
        };
        if settings.path_smoothing > 0.0 {
            values = leaves.smoothed(&values, settings.path_smoothing);
        }
        let limit = longest_step(objective.link());
        values.iter_mut().for_each(|v| *v = (*v * settings.learning_rate).clamp(-limit, limit));
        leaves.add_to(scores, shard_size, &values);
        leaves.tree(matrix, &values, &weights)
    }
}
