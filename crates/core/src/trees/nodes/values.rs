//! The values of a tree's nodes.
//!
//! A node of a classification tree has a probability for each class. With hundreds of classes
//! nearly all of those are 0, so wide values are stored sparsely.

use std::borrow::Cow;
use std::ops::Range;

use crate::{Result, check_memory};

/// The most values in a node that are stored densely.
const WIDEST_DENSE: usize = 16;
/// A tree stores this many values before it asks whether there is room for more.
const UNCHECKED: usize = 1 << 20;

#[derive(Debug, Clone, Default)]
pub(super) struct NodeValues {
    /// The number of values in each node.
    pub(super) width: usize,
    /// Those of all nodes, end to end. Sparse ones leave out each 0.
    pub(super) stored: Vec<f64>,
    /// If sparse: the position of each stored value within its node.
    pub(super) positions: Vec<u32>,
    /// If sparse: where each node's stored values end.
    ends: Vec<usize>,
}

impl NodeValues {
    pub(super) fn new(width: usize) -> Self {
        Self { width, ..Self::default() }
    }

    #[inline(always)]
    pub(super) fn is_sparse(&self) -> bool {
        self.width > WIDEST_DENSE
    }

    /// The bytes of a node of this width, in which so many values are not 0.
    pub(super) fn bytes_of_node(width: usize, n_nonzero: usize) -> usize {
        match width > WIDEST_DENSE {
            true => size_of::<usize>() + n_nonzero * (size_of::<f64>() + size_of::<u32>()),
            false => width * size_of::<f64>(),
        }
    }

    /// Checks that there is room to grow by two nodes.
    #[inline]
    pub(super) fn check_room(&self) -> Result<()> {
        let most = self.stored.len() + 2 * self.width;
        if most > self.stored.capacity().max(UNCHECKED) {
            check_memory::<[f64; 2]>("a tree's table of values", &[2, most])?;
        }
        Ok(())
    }

    #[inline(always)]
    pub(super) fn push(&mut self, values: &[f64]) {
        if self.is_sparse() {
            self.push_sparse((0..).zip(values.iter().copied()).filter(|(_, v)| v.to_bits() != 0));
        } else {
            values.iter().for_each(|&value| self.stored.push(value));
        }
    }

    /// Adds a sparse node, whose positions ascend and are within the width.
    pub(super) fn push_sparse(&mut self, values: impl Iterator<Item = (u32, f64)>) {
        for (position, value) in values {
            self.positions.push(position);
            self.stored.push(value);
        }
        self.ends.push(self.stored.len());
    }

    /// Where a node's values are in `stored`.
    #[inline(always)]
    pub(super) fn range(&self, node: usize) -> Range<usize> {
        match self.is_sparse() {
            true => node.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[node],
            false => node * self.width..(node + 1) * self.width,
        }
    }

    #[inline]
    pub(super) fn of_node(&self, node: usize) -> Cow<'_, [f64]> {
        if !self.is_sparse() {
            return Cow::Borrowed(&self.stored[self.range(node)]);
        }
        let mut values = vec![0.0; self.width];
        self.range(node).for_each(|at| values[self.positions[at] as usize] = self.stored[at]);
        Cow::Owned(values)
    }

    #[inline(always)]
    pub(super) fn one(&self, node: usize, position: usize) -> f64 {
        let range = self.range(node);
        if !self.is_sparse() {
            return self.stored[range][position];
        }
        let found = self.positions[range.clone()].binary_search(&(position as u32));
        found.map_or(0.0, |at| self.stored[range.start + at])
    }

    #[inline(always)]
    pub(super) fn add_to(&self, node: usize, sums: &mut [f64]) {
        let range = self.range(node);
        if self.is_sparse() {
            range.for_each(|at| sums[self.positions[at] as usize] += self.stored[at]);
        } else {
            sums.iter_mut().zip(&self.stored[range]).for_each(|(sum, value)| *sum += value);
        }
    }

    pub(super) fn shrink_to_fit(&mut self) {
        self.stored.shrink_to_fit();
        self.positions.shrink_to_fit();
        self.ends.shrink_to_fit();
    }
}
