//! A tree as it is built, inspected and saved: a flat list of nodes.

mod node;
mod packed;
mod saved;
mod values;

use crate::{Result, Schema, ensure};
use serde::Deserialize;

pub use node::{Node, Rule, Split};
pub(crate) use packed::PackedNode;
pub(crate) use saved::Saved as SavedTree;
use values::NodeValues;

/// What the training rows say about a node.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Leaf<'a> {
    /// What the node predicts for as long as it is not split.
    pub value: &'a [f64],
    /// The total weight of its training rows.
    pub weight: f64,
    /// The number of its training rows.
    pub rows: usize,
}

/// A binary decision tree, whose nodes each hold the same number of values.
///
/// Node 0 is the root. The children of a node are neighbours in the list and come after it, so a
/// forward loop visits parents first and a backward loop children first, at any depth.
///
/// ```
/// use fitwright_core::trees::{Leaf, Rule, Split, Tree};
///
/// let mut tree = Tree::new(Leaf { value: &[5.0], weight: 4.0, rows: 4 });
/// let split = Split { column: 0, rule: Rule::AtMost(1.5), missing_left: false, gain: 64.0 };
/// let low = Leaf { value: &[1.0], weight: 2.0, rows: 2 };
/// tree.split(0, split, [low, Leaf { value: &[9.0], ..low }])?;
/// assert_eq!(*tree.leaf(|_column| 1.5).value(), [1.0]);
/// assert_eq!(*tree.leaf(|_column| f64::NAN).value(), [9.0]);
/// # Ok::<(), fitwright_core::Error>(())
/// ```
#[derive(Debug, Clone, Deserialize)]
#[serde(try_from = "SavedTree<'de>")]
pub struct Tree {
    packed: Vec<PackedNode>,
    records: Vec<Record>,
    values: NodeValues,
    /// For each category split, the number of its levels and then their codes.
    levels: Vec<u32>,
    /// One more than the last column that is tested.
    n_columns: usize,
}

/// What is known of a node that prediction has no need of.
#[derive(Debug, Clone, Copy)]
struct Record {
    weight: f64,
    gain: f64,
    rows: u32,
    /// Where a category split starts in `levels`.
    levels: u32,
}

impl Tree {
    /// A tree of one leaf.
    pub fn new(root: Leaf<'_>) -> Self {
        let mut tree = Self::without_nodes(root.value.len());
        tree.push(root);
        tree
    }

    fn without_nodes(n_values: usize) -> Self {
        let (packed, records, levels) = Default::default();
        Self { packed, records, values: NodeValues::new(n_values), levels, n_columns: 0 }
    }

    #[inline]
    fn push(&mut self, leaf: Leaf<'_>) {
        self.push_record(leaf.weight, u32::try_from(leaf.rows).unwrap_or(u32::MAX));
        self.values.push(leaf.value);
    }

    /// Adds a leaf, all but its values.
    #[inline]
    fn push_record(&mut self, weight: f64, rows: u32) {
        self.packed.push(PackedNode::leaf(self.packed.len()));
        self.records.push(Record { weight, gain: 0.0, rows, levels: 0 });
    }

    /// Splits a leaf, and gives the positions of its left and right child.
    ///
    /// # Errors
    /// If `node` is not a leaf, a child has another number of values than the root, the
    /// threshold is NaN, the levels do not ascend, or the values would not fit in memory.
    pub fn split(
        &mut self,
        node: usize,
        split: Split<'_>,
        children: [Leaf<'_>; 2],
    ) -> Result<[usize; 2]> {
        let (left, n_values) = (self.n_nodes(), self.n_values());
        let is_leaf = self.node(node).is_some_and(|node| node.children().is_none());
        ensure!(is_leaf, Shape, "node {node} is not a leaf of this tree");
        let same_width = children.iter().all(|child| child.value.len() == n_values);
        ensure!(same_width, Shape, "every node of this tree must hold {n_values} values");
        self.values.check_room()?;
        self.link(node, &split, left)?;
        self.push(children[0]);
        self.push(children[1]);
        Ok([left, left + 1])
    }

    /// Makes `node` the parent of `left` and of the node after that.
    #[inline(always)]
    fn link(&mut self, node: usize, split: &Split<'_>, left: usize) -> Result<()> {
        split.rule.check()?;
        let largest = (left + 1).max(split.column).max(self.levels.len());
        ensure!(
            largest < PackedNode::LIMIT,
            TooLarge,
            "a tree has under 2²⁹ nodes, columns and levels"
        );
        self.packed[node] = PackedNode::new(split, left);
        self.records[node].gain = split.gain;
        self.n_columns = self.n_columns.max(split.column + 1);
        if let Rule::OneOf(levels) = split.rule {
            self.records[node].levels = self.levels.len() as u32;
            self.levels.push(levels.len() as u32);
            self.levels.extend_from_slice(levels);
        }
        Ok(())
    }

    /// Copies the splits from `source` down onto the leaf `node`, depth first, as far as they are
    /// kept.
    pub fn graft(
        &mut self,
        node: usize,
        source: Node<'_>,
        keep: impl Fn(Node<'_>) -> bool,
    ) -> Result<()> {
        let mut stack = vec![(node, source)];
        while let Some((node, source)) = stack.pop() {
            if let Some((split, from)) = source.split().zip(source.children())
                && keep(source)
            {
                let values = from.map(Node::value);
                let to = self.split(node, split, [0, 1].map(|i| from[i].leaf_with(&values[i])))?;
                stack.extend([(to[1], from[1]), (to[0], from[0])]);
            }
        }
        Ok(())
    }

    /// A copy in which each node whose split is not kept is a leaf.
    pub fn cut_back(&self, keep: impl Fn(Node<'_>) -> bool) -> Result<Self> {
        let mut tree = self.root().alone();
        tree.graft(0, self.root(), keep)?;
        tree.shrink_to_fit();
        Ok(tree)
    }

    /// Moves the threshold of a numeric split, to any value but NaN.
    #[doc(hidden)]
    #[inline]
    pub fn set_threshold(&mut self, node: usize, threshold: f64) {
        self.packed[node].test = threshold;
    }

    /// Gives back the memory that was set aside for more nodes.
    pub fn shrink_to_fit(&mut self) {
        self.packed.shrink_to_fit();
        self.records.shrink_to_fit();
        self.values.shrink_to_fit();
        self.levels.shrink_to_fit();
    }

    /// The bytes that a node takes if it has `n_values`, of which so many are not 0.
    pub fn node_bytes(n_values: usize, n_nonzero: usize) -> usize {
        size_of::<PackedNode>()
            + size_of::<Record>()
            + NodeValues::bytes_of_node(n_values, n_nonzero)
    }

    /// The bytes that this tree's average node takes.
    pub fn mean_node_bytes(&self) -> usize {
        Self::node_bytes(self.n_values(), self.values.stored.len().div_ceil(self.n_nodes()))
    }

    #[inline(always)]
    pub(crate) fn packed(&self) -> &[PackedNode] {
        &self.packed
    }

    /// The values of all nodes, end to end, if each has only a few.
    pub(crate) fn values(&self) -> &[f64] {
        &self.values.stored
    }

    #[inline]
    pub(crate) fn has_categories(&self) -> bool {
        !self.levels.is_empty()
    }

    /// The fewest columns that a row must have.
    pub(crate) fn n_columns(&self) -> usize {
        self.n_columns
    }

    /// The levels that the category split at `node` lists.
    #[inline]
    fn levels_at(&self, node: usize) -> &[u32] {
        let start = self.records[node].levels as usize;
        &self.levels[start + 1..][..self.levels[start] as usize]
    }

    /// The node at a position that is known to exist. Reading one that does not panics.
    #[inline(always)]
    pub fn at(&self, index: usize) -> Node<'_> {
        Node::new(self, index)
    }

    /// Changes the value of a node, once the shape of the tree is settled.
    ///
    /// # Panics
    /// If there is no such node, or nodes have several values.
    pub fn set_value(&mut self, node: usize, value: f64) {
        assert_eq!(self.n_values(), 1, "only a lone value can be set");
        self.values.stored[node] = value;
    }

    /// The root.
    #[inline]
    pub fn root(&self) -> Node<'_> {
        Node::new(self, 0)
    }

    /// The node at a position, if there is one.
    #[inline]
    pub fn node(&self, index: usize) -> Option<Node<'_>> {
        (index < self.n_nodes()).then(|| Node::new(self, index))
    }

    /// All nodes, each before its children.
    pub fn nodes(&self) -> impl DoubleEndedIterator<Item = Node<'_>> + ExactSizeIterator + Clone {
        (0..self.n_nodes()).map(|index| Node::new(self, index))
    }

    /// The number of nodes, leaves included.
    #[inline]
    pub fn n_nodes(&self) -> usize {
        self.packed.len()
    }

    /// The number of leaves.
    #[inline]
    pub fn n_leaves(&self) -> usize {
        self.n_nodes() / 2 + 1
    }

    /// The number of values in each node: one for regression, one a class for classification.
    #[inline]
    pub fn n_values(&self) -> usize {
        self.values.width
    }

    /// The number of splits above each node.
    pub fn depths(&self) -> Vec<usize> {
        let mut depths = vec![0; self.n_nodes()];
        for node in self.nodes() {
            for child in node.children().into_iter().flatten() {
                depths[child.index()] = depths[node.index()] + 1;
            }
        }
        depths
    }

    /// The number of splits above the deepest leaf.
    pub fn depth(&self) -> usize {
        self.depths().into_iter().max().unwrap_or(0)
    }

    /// The nodes that a row passes, from the root to its leaf. `cell` gives the row's value in a
    /// column.
    #[inline]
    pub fn path(&self, cell: impl Fn(usize) -> f64) -> impl Iterator<Item = Node<'_>> {
        std::iter::successors(Some(self.root()), move |node| node.next(&cell))
    }

    /// The leaf that a row reaches. `cell` gives the row's value in a column.
    #[inline]
    pub fn leaf(&self, cell: impl Fn(usize) -> f64) -> Node<'_> {
        let mut node = self.root();
        while let Some(child) = node.next(&cell) {
            node = child;
        }
        node
    }

    /// The [position](Node::index) of the leaf that each of these rows of `x` reaches.
    ///
    /// # Panics
    /// If `x` lacks one of the rows, or a column that the tree tests.
    pub fn leaves_of(&self, x: &crate::Features<'_>, rows: &[usize]) -> Vec<u32> {
        super::engine::find_leaves(self, x, rows)
    }

    /// Checks that every category split is on levels that `schema` has, which is wide enough.
    pub(crate) fn validate(&self, schema: &Schema) -> Result<()> {
        let nodes = self.nodes().take_while(|_| self.has_categories());
        for Split { column, rule, .. } in nodes.filter_map(Node::split) {
            if let Rule::OneOf(levels) = rule {
                let n_levels = schema.levels(column).map(|known| known.len());
                let are_known = n_levels.is_some_and(|n| levels.iter().all(|&l| (l as usize) < n));
                ensure!(
                    are_known,
                    Column,
                    "a split names a level that {} lacks",
                    schema.describe(column)
                );
            }
        }
        Ok(())
    }
}

impl PartialEq for Tree {
    fn eq(&self, other: &Self) -> bool {
        let are_equal = |(a, b): (Node<'_>, Node<'_>)| {
            let children = |node: Node<'_>| node.children().map(|both| both.map(Node::index));
            a.leaf_with(&a.value()) == b.leaf_with(&b.value())
                && (a.split(), children(a)) == (b.split(), children(b))
        };
        self.n_nodes() == other.n_nodes() && self.nodes().zip(other.nodes()).all(are_equal)
    }
}
