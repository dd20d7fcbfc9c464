//! Reading the nodes of a tree.

use std::borrow::Cow;
use std::fmt;

use crate::{Result, ensure};

use super::{Leaf, Tree};

/// Which values go to the left child. All others that are not missing go right.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Rule<'a> {
    /// `value <= threshold`, compared as `f64`. An infinite threshold parts the missing values
    /// from all others.
    AtMost(f64),
    /// The codes of these levels, in ascending order. A level that training did not see is in no
    /// list, and so goes right.
    OneOf(&'a [u32]),
}

impl Rule<'_> {
    pub(super) fn check(&self) -> Result<()> {
        match self {
            Self::AtMost(threshold) => ensure!(!threshold.is_nan(), Data, "a threshold is NaN"),
            Self::OneOf(levels) => {
                ensure!(levels.is_sorted_by(|a, b| a < b), Data, "a split's levels must ascend");
            }
        }
        Ok(())
    }
}

/// How a node divides its rows.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Split<'a> {
    /// The column that is tested.
    pub column: usize,
    /// Which values go left.
    pub rule: Rule<'a>,
    /// Whether a missing value (NaN) goes left.
    pub missing_left: bool,
    /// How much the split lowered the training loss, summed over the weighted rows.
    pub gain: f64,
}

impl Split<'_> {
    /// Whether a row with this value in the column goes to the left child.
    #[inline]
    pub fn goes_left(&self, value: f64) -> bool {
        match self.rule {
            Rule::AtMost(threshold) => (value <= threshold) | (value.is_nan() & self.missing_left),
            Rule::OneOf(_) if value.is_nan() => self.missing_left,
            Rule::OneOf(levels) => levels.binary_search(&(value as u32)).is_ok(),
        }
    }
}

/// One node of a [`Tree`].
#[derive(Clone, Copy)]
pub struct Node<'t> {
    tree: &'t Tree,
    index: usize,
}

impl<'t> Node<'t> {
    #[inline]
    pub(super) fn new(tree: &'t Tree, index: usize) -> Self {
        Self { tree, index }
    }

    /// The position of the node in its tree.
    #[inline]
    pub fn index(self) -> usize {
        self.index
    }

    /// What the node predicts, or would predict if it were not split.
    #[inline]
    pub fn value(self) -> Cow<'t, [f64]> {
        self.tree.values.of_node(self.index)
    }

    /// One number of the [`value`](Self::value), which is quicker where there are many classes.
    #[inline(always)]
    pub fn value_at(self, position: usize) -> f64 {
        self.tree.values.one(self.index, position)
    }

    /// Adds the [`value`](Self::value) to the start of `sums`.
    #[inline(always)]
    pub fn add_value_to(self, sums: &mut [f64]) {
        self.tree.values.add_to(self.index, sums);
    }

    /// The total weight of the training rows that reached the node.
    #[inline]
    pub fn weight(self) -> f64 {
        self.tree.records[self.index].weight
    }

    /// The number of training rows that reached the node.
    #[inline]
    pub fn rows(self) -> usize {
        self.tree.records[self.index].rows as usize
    }

    /// A tree of this node alone, without its split.
    pub fn alone(self) -> Tree {
        Tree::new(self.leaf_with(&self.value()))
    }

    #[inline]
    pub(super) fn leaf_with(self, value: &[f64]) -> Leaf<'_> {
        Leaf { value, weight: self.weight(), rows: self.rows() }
    }

    /// The left and the right child, unless this is a leaf.
    #[inline]
    pub fn children(self) -> Option<[Self; 2]> {
        let left = self.tree.packed[self.index].left();
        (left != self.index).then(|| [Self::new(self.tree, left), Self::new(self.tree, left + 1)])
    }

    /// How the node divides its rows, unless it is a leaf.
    #[inline(always)]
    pub fn split(self) -> Option<Split<'t>> {
        let packed = self.tree.packed[self.index];
        (packed.left() != self.index).then(|| Split {
            column: packed.column(),
            rule: match packed.threshold() {
                Some(threshold) => Rule::AtMost(threshold),
                None => Rule::OneOf(self.tree.levels_at(self.index)),
            },
            missing_left: packed.missing_left(),
            gain: self.tree.records[self.index].gain,
        })
    }

    /// The child that a row goes to, unless this is a leaf.
    #[inline]
    pub(super) fn next(self, cell: impl Fn(usize) -> f64) -> Option<Self> {
        let (split, [left, _]) = (self.split()?, self.children()?);
        Some(Self::new(self.tree, left.index + usize::from(!split.goes_left(cell(split.column)))))
    }
}

impl fmt::Debug for Node<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Node")
            .field(&self.index)
            .field(&self.leaf_with(&self.value()))
            .field(&self.split())
            .finish()
    }
}
