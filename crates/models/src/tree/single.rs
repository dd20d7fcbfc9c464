//! A fitted decision tree.

use std::fmt;

use fitwright_core::{IntoFeatures, Result, Signature, Task, ensure};
use serde::{Deserialize, Serialize};

use super::export::Export;
use super::model::model;
use fitwright_core::trees::{Combine, Ensemble, Tree};

/// A fitted `TreeRegressor` or `TreeClassifier`.
/// It prints as its [rules](Self::rules).
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(remote = "Self")]
pub struct TreeModel<T> {
    signature: Signature<T>,
    #[serde(deserialize_with = "one_tree")]
    ensemble: Ensemble,
}

fitwright_core::validated!(TreeModel<T: Task>);

model!(TreeModel, "tree_regressor", "tree_classifier");

fn one_tree<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Ensemble, D::Error> {
    let ensemble = Ensemble::deserialize(deserializer)?;
    match ensemble.n_trees() {
        1 => Ok(ensemble),
        n => Err(serde::de::Error::invalid_length(n, &"one tree")),
    }
}

impl<T: Task> TreeModel<T> {
    #[doc(hidden)]
    pub fn new(signature: Signature<T>, ensemble: Ensemble) -> Self {
        Self { signature, ensemble }
    }

    fn check(&self) -> Result<()> {
        let is_whole = self.tree().n_values() == self.ensemble.n_outputs();
        ensure!(is_whole, Shape, "the tree does not have a value for every class");
        Ok(())
    }

    /// The tree, with its nodes.
    pub fn tree(&self) -> &Tree {
        self.ensemble.tree(0)
    }

    /// The [position](fitwright_core::trees::Node::index) of the leaf that each row reaches.
    pub fn leaf_indices<'x>(&self, x: impl IntoFeatures<'x>) -> Result<Vec<usize>> {
        let leaves = self.ensemble.leaf_indices(&x.into_aligned(&self.signature.schema)?)?;
        Ok(leaves.into_raw_vec_and_offset().0)
    }

    /// For each row, the [positions](fitwright_core::trees::Node::index) of the nodes from the root to its leaf.
    pub fn decision_paths<'x>(&self, x: impl IntoFeatures<'x>) -> Result<Vec<Vec<usize>>> {
        let mut parents = vec![None; self.tree().n_nodes()];
        for node in self.tree().nodes() {
            for child in node.children().into_iter().flatten() {
                parents[child.index()] = Some(node.index());
            }
        }
        let path_to = |leaf| {
            let mut path: Vec<_> = std::iter::successors(Some(leaf), |&at| parents[at]).collect();
            path.reverse();
            path
        };
        Ok(self.leaf_indices(x)?.into_iter().map(path_to).collect())
    }

    /// The model of only the first `depth` levels of splits, which is short enough to read.
    pub fn top(&self, depth: usize) -> Result<Self> {
        let depths = self.tree().depths();
        let base = self.ensemble.base().to_vec();
        let mut ensemble = Ensemble::new(self.ensemble.n_columns(), Combine::Mean, base);
        ensemble.push(self.tree().cut_back(|node| depths[node.index()] < depth)?, 0)?;
        Ok(Self { signature: self.signature.clone(), ensemble })
    }

    /// The tree as indented rules, with the names of columns, levels and classes.
    pub fn rules(&self) -> String {
        self.export().rules()
    }

    /// The tree in Graphviz's DOT language, with the names of columns, levels and classes.
    pub fn graphviz(&self) -> String {
        self.export().graphviz()
    }

    fn export(&self) -> Export<'_> {
        Export::new(self.tree(), &self.signature.schema, self.signature.task.class_names())
    }
}

impl<T: Task> fmt::Display for TreeModel<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.rules())
    }
}
