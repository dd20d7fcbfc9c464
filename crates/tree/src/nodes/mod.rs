//! A tree as it is built, inspected and saved: a flat list of nodes.

mod saved;
mod view;

use fitwright_core::{Result, Schema, ensure};
use serde::{Deserialize, Serialize};

pub use view::{Node, Rule, Split};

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
/// use fitwright_tree::{Leaf, Rule, Split, Tree};
///
/// let mut tree = Tree::new(Leaf { value: &[5.0], weight: 4.0, rows: 4 });
/// let split = Split { column: 0, rule: Rule::AtMost(1.5), missing_left: false, gain: 64.0 };
/// let low = Leaf { value: &[1.0], weight: 2.0, rows: 2 };
/// tree.split(0, split, [low, Leaf { value: &[9.0], ..low }])?;
/// assert_eq!(tree.leaf(|_column| 1.5).value(), [1.0]);
/// assert_eq!(tree.leaf(|_column| f64::NAN).value(), [9.0]);
/// # Ok::<(), fitwright_core::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(into = "saved::Saved", try_from = "saved::Saved")]
pub struct Tree {
    records: Vec<Record>,
    n_values: usize,
    values: Vec<f64>,
    /// The level lists of all category splits, end to end.
    levels: Vec<u32>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
struct Record {
    /// The bits of a threshold, or the start (high half) and length of a list of levels.
    rule: u64,
    weight: f64,
    gain: f64,
    rows: u32,
    column: u32,
    /// The left child, or 0 in a leaf.
    left: u32,
    is_category: bool,
    missing_left: bool,
}

impl Tree {
    /// A tree of one leaf.
    pub fn new(root: Leaf<'_>) -> Self {
        let n_values = root.value.len();
        let (records, values) = (Vec::with_capacity(3), Vec::with_capacity(3 * n_values));
        let mut tree = Self { records, n_values, values, levels: Vec::new() };
        tree.push(root);
        tree
    }

    #[inline]
    fn push(&mut self, leaf: Leaf<'_>) {
        self.values.extend_from_slice(leaf.value);
        self.records.push(Record {
            rule: 0,
            weight: leaf.weight,
            gain: 0.0,
            rows: u32::try_from(leaf.rows).unwrap_or(u32::MAX),
            column: 0,
            left: 0,
            is_category: false,
            missing_left: false,
        });
    }

    /// Splits a leaf, and gives the positions of its left and right child.
    ///
    /// # Errors
    /// If `node` is not a leaf, a child has another number of values than the root, the
    /// threshold is NaN, or the levels do not ascend.
    pub fn split(
        &mut self,
        node: usize,
        split: Split<'_>,
        children: [Leaf<'_>; 2],
    ) -> Result<[usize; 2]> {
        let (left, n_values) = (self.records.len(), self.n_values);
        let is_leaf = self.records.get(node).is_some_and(|record| record.left == 0);
        ensure!(is_leaf, Shape, "node {node} is not a leaf of this tree");
        let same_width = children.iter().all(|child| child.value.len() == n_values);
        ensure!(same_width, Shape, "every node of this tree must hold {n_values} values");
        split.rule.check()?;
        let (rule, levels) = match split.rule {
            Rule::AtMost(threshold) => (threshold.to_bits(), &[][..]),
            Rule::OneOf(levels) => ((self.levels.len() as u64) << 32 | levels.len() as u64, levels),
        };
        let largest = (left + 2).max(split.column).max(self.levels.len() + levels.len());
        ensure!(largest < 1 << 31, TooLarge, "a tree holds under 2³¹ nodes, columns and levels");
        self.levels.extend_from_slice(levels);
        self.records[node] = Record {
            rule,
            gain: split.gain,
            column: split.column as u32,
            left: left as u32,
            is_category: matches!(split.rule, Rule::OneOf(_)),
            missing_left: split.missing_left,
            ..self.records[node]
        };
        self.push(children[0]);
        self.push(children[1]);
        Ok([left, left + 1])
    }

    /// The values of a node, to be changed once the shape of the tree is settled.
    ///
    /// # Panics
    /// If there is no such node.
    #[inline]
    pub fn value_mut(&mut self, node: usize) -> &mut [f64] {
        &mut self.values[node * self.n_values..][..self.n_values]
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
        self.records.len()
    }

    /// The number of leaves.
    #[inline]
    pub fn n_leaves(&self) -> usize {
        self.n_nodes() / 2 + 1
    }

    /// The number of values in each node: one for regression, one a class for classification.
    #[inline]
    pub fn n_values(&self) -> usize {
        self.n_values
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

    /// Checks that every split is on a column of `schema`, and on levels that it has.
    pub(crate) fn validate(&self, schema: &Schema) -> Result<()> {
        for split in self.nodes().filter_map(Node::split) {
            let column = schema.position(split.column)?;
            if let Rule::OneOf(levels) = split.rule {
                let n_levels = schema.levels(column).map(|known| known.len());
                let are_known = n_levels.is_some_and(|n| levels.iter().all(|&l| (l as usize) < n));
                let column = schema.describe(column);
                ensure!(are_known, Column, "a split names a level that {column} lacks");
            }
        }
        Ok(())
    }
}
