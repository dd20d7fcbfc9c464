//! Trees, as the `TreeEnsemble` operator.

use fitwright_core::trees::{Combine, Ensemble, Node, Rule, Split, Tree};
use fitwright_core::{Result, Schema, bail, ensure};

use crate::graph::{Attribute, Element, Tensor, Value};
use crate::rows::Rows;

const BRANCH_LEQ: u8 = 0;
const BRANCH_MEMBER: u8 = 6;

/// A column for each output of an ensemble that was fitted on `schema`.
pub(super) fn outputs<'g>(
    ensemble: &Ensemble,
    schema: &Schema,
    rows: &Rows<'g>,
) -> Result<Value<'g>> {
    let x = rows.cells_for(schema)?;
    if let Some(function) = rows.rounded_by {
        bail!(
            Unsupported,
            "trees cannot follow `{function}`, whose last digit differs among runtimes and can \
             decide a split; trees need no such step"
        );
    }
    let sums = match ensemble.trees().map(|(tree, _)| tree.n_values()).max() {
        None => return Ok(x.repeat_for_rows(ensemble.base())),
        Some(1) => sum_numbers(ensemble, x),
        Some(_) => sum_lists(ensemble, x)?,
    } + ensemble.base();
    Ok(match ensemble.combine() {
        Combine::Sum => sums,
        Combine::Mean => sums / ensemble.n_trees() as f64,
    })
}

fn sum_numbers<'g>(ensemble: &Ensemble, x: Value<'g>) -> Value<'g> {
    let mut operator = TreeEnsemble::default();
    for (tree, output) in ensemble.trees() {
        operator.push(tree, output, |leaf| leaf.value()[0]);
    }
    operator.apply(x, ensemble.n_outputs())
}

/// A leaf of the operator holds one number. So that a tree need not be repeated for each class,
/// that number is a row in a table of the leaves' values.
fn sum_lists<'g>(ensemble: &Ensemble, x: Value<'g>) -> Result<Value<'g>> {
    let (graph, width) = (x.graph(), ensemble.n_outputs());
    let (mut operator, mut table) = (TreeEnsemble::default(), Vec::<f64>::new());
    for (position, (tree, _)) in ensemble.trees().enumerate() {
        ensure!(tree.n_values() == width, Unsupported, "a tree feeds only some of the classes");
        operator.push(tree, position, |leaf| {
            table.extend_from_slice(&leaf.value());
            (table.len() / width - 1) as f64
        });
    }
    let leaves = operator.apply(x, ensemble.n_trees()).cast(Element::Index);
    let values = leaves.look_up(Tensor::doubles(table).in_rows_of(width));
    let over_trees = graph.constant(Tensor::indices([1]));
    Ok(graph.node("ReduceSum", &[values, over_trees], [Attribute::int("keepdims", 0)]))
}

/// The attributes of the operator, which numbers splits and leaves apart.
#[derive(Default)]
struct TreeEnsemble {
    roots: Vec<i64>,
    columns: Vec<i64>,
    modes: Vec<u8>,
    thresholds: Vec<f64>,
    /// The levels of each category split in turn, each list ended by NaN.
    members: Vec<f64>,
    missing_left: Vec<i64>,
    /// The left children, which are the operator's true branches, and the right.
    children: [Vec<i64>; 2],
    children_are_leaves: [Vec<i64>; 2],
    leaf_targets: Vec<i64>,
    leaf_weights: Vec<f64>,
}

impl TreeEnsemble {
    /// Adds a tree, each leaf of which adds its `weight` to the output `target`.
    fn push(&mut self, tree: &Tree, target: usize, mut weight: impl FnMut(Node<'_>) -> f64) {
        let mut numbers = vec![0; tree.n_nodes()];
        // Last to first, so that a root's children never have the same number: some versions of
        // onnxruntime take such a root for a leaf.
        for leaf in tree.nodes().rev().filter(|node| node.children().is_none()) {
            numbers[leaf.index()] = self.leaf_weights.len();
            self.leaf_targets.push(target as i64);
            self.leaf_weights.push(weight(leaf));
        }
        let first = self.modes.len();
        self.roots.push(first as i64);
        for (node, number) in tree.nodes().filter(|node| node.children().is_some()).zip(first..) {
            numbers[node.index()] = number;
        }
        for (split, children) in tree.nodes().filter_map(|node| node.split().zip(node.children())) {
            self.push_split(split, children, &numbers);
        }
        if tree.n_nodes() == 1 {
            // A lone leaf is written as a split with that leaf on both sides.
            let any = Split { column: 0, rule: Rule::AtMost(0.0), missing_left: false, gain: 0.0 };
            self.push_split(any, [tree.root(); 2], &numbers);
        }
    }

    fn push_split(&mut self, split: Split<'_>, children: [Node<'_>; 2], numbers: &[usize]) {
        let (mode, threshold) = match split.rule {
            Rule::AtMost(threshold) => (BRANCH_LEQ, threshold),
            // No code is negative, so this is the empty set.
            Rule::OneOf([]) => (BRANCH_LEQ, -1.0),
            Rule::OneOf(levels) => {
                self.members.extend(levels.iter().map(|&level| level.into()).chain([f64::NAN]));
                (BRANCH_MEMBER, 0.0)
            }
        };
        self.columns.push(split.column as i64);
        self.modes.push(mode);
        self.thresholds.push(threshold);
        self.missing_left.push(split.missing_left.into());
        for (side, child) in children.into_iter().enumerate() {
            self.children[side].push(numbers[child.index()] as i64);
            self.children_are_leaves[side].push(child.children().is_none().into());
        }
    }

    fn apply(self, x: Value<'_>, n_targets: usize) -> Value<'_> {
        let ([left, right], [left_leaves, right_leaves]) =
            (self.children, self.children_are_leaves);
        let mut attributes = vec![
            Attribute::int("n_targets", n_targets as i64),
            Attribute::ints("tree_roots", self.roots),
            Attribute::ints("nodes_featureids", self.columns),
            Attribute::tensor("nodes_modes", Tensor::bytes(&self.modes)),
            Attribute::tensor("nodes_splits", Tensor::doubles(self.thresholds)),
            Attribute::ints("nodes_missing_value_tracks_true", self.missing_left),
            Attribute::ints("nodes_truenodeids", left),
            Attribute::ints("nodes_trueleafs", left_leaves),
            Attribute::ints("nodes_falsenodeids", right),
            Attribute::ints("nodes_falseleafs", right_leaves),
            Attribute::ints("leaf_targetids", self.leaf_targets),
            Attribute::tensor("leaf_weights", Tensor::doubles(self.leaf_weights)),
        ];
        if !self.members.is_empty() {
            attributes.push(Attribute::tensor("membership_values", Tensor::doubles(self.members)));
        }
        x.graph().ml_node("TreeEnsemble", x, attributes)
    }
}
