//! Small trees, evaluated node by node on a whole block of rows.
//!
//! The leaves of a tree are numbered from the left, and each row holds the first leaf that it can
//! still reach. At a node, the rows that hold its first leaf and go right take the first leaf of
//! its right child. Parents come first, so after the last node every row holds its own leaf.

use std::ops::Range;

use crate::Features;
use fitwright_kernel::vectorized;

use super::bytes::{Encoder, Lane, Test};
use crate::trees::ensemble::Member;
use crate::trees::{Node, Tree};

/// The rows that are swept together.
pub(super) const BLOCK: usize = 256;
/// A leaf's number fits a byte.
pub(super) const MAX_LEAVES: usize = 256;

#[derive(Debug, Clone, Copy)]
struct Move {
    test: Test,
    from: u8,
    to: u8,
}

#[derive(Debug)]
struct Swept {
    moves: Range<usize>,
    outputs: Range<usize>,
    /// Where its leaves start in `values`. Those for each output follow those for the last.
    values: usize,
}

#[derive(Debug)]
pub(super) struct Sweep {
    encoder: Encoder,
    trees: Vec<Swept>,
    moves: Vec<Move>,
    /// Padded, so that a byte can index from the start of any tree.
    values: Vec<f64>,
}

impl Sweep {
    /// `None` if the trees are too large.
    pub(super) fn new(members: &[Member]) -> Option<Self> {
        if members.iter().any(|member| member.tree.n_leaves() > MAX_LEAVES) {
            return None;
        }
        let nodes = members.iter().flat_map(|member| member.tree.nodes());
        let (encoder, tests) = Encoder::new(&nodes.filter_map(Node::split).collect::<Vec<_>>())?;
        let (mut trees, mut moves, mut values) = (Vec::new(), Vec::new(), Vec::new());
        for Member { tree, output } in members {
            let (start, first_value, n_leaves) = (moves.len(), values.len(), tree.n_leaves());
            values.resize(first_value + n_leaves * tree.n_values(), 0.0);
            let first_leaves = first_leaves(tree);
            for (node, &from) in tree.nodes().zip(&first_leaves) {
                if let Some([_, right]) = node.children() {
                    moves.push(Move {
                        test: tests[moves.len()],
                        from,
                        to: first_leaves[right.index()],
                    });
                } else {
                    let slots =
                        values[first_value + usize::from(from)..].iter_mut().step_by(n_leaves);
                    slots.zip(&*node.value()).for_each(|(slot, &value)| *slot = value);
                }
            }
            let outputs = *output..output + tree.n_values();
            trees.push(Swept { moves: start..moves.len(), outputs, values: first_value });
        }
        values.resize(values.len() + MAX_LEAVES, 0.0);
        Some(Self { encoder, trees, moves, values })
    }

    /// Whether sweeping should beat walking, by a rough count of processor cycles.
    pub(super) fn is_faster(&self, trees: Range<usize>, x: &Features<'_>) -> bool {
        let (n_trees, trees) = (trees.len(), &self.trees[trees]);
        let n_moves = trees[n_trees - 1].moves.end - trees[0].moves.start;
        let walking = n_trees * 4 * ((n_moves / n_trees + 1).ilog2() as usize + 2);
        let sweeping = self.encoder.cost(x).map(|encoding| encoding + n_moves / 24 + n_trees);
        sweeping
            .is_some_and(|cost| cost * x.n_rows().next_multiple_of(BLOCK) < walking * x.n_rows())
    }

    /// Adds the values of these trees to the `sums` of these rows.
    pub(super) fn accumulate(
        &self,
        trees: Range<usize>,
        x: &Features<'_>,
        rows: Range<usize>,
        sums: &mut [f64],
    ) {
        let n_outputs = sums.len() / rows.len();
        let (mut lanes, mut by_output) = (self.encoder.lanes(), vec![[0.0; BLOCK]; n_outputs]);
        for (sums, first) in sums.chunks_mut(BLOCK * n_outputs).zip(rows.clone().step_by(BLOCK)) {
            for (output, block) in by_output.iter_mut().enumerate() {
                let held = sums[output..].iter().step_by(n_outputs);
                block.iter_mut().zip(held).for_each(|(to, &from)| *to = from);
            }
            vectorized(
                #[inline(always)]
                || {
                    self.encoder.encode(x, first..rows.end.min(first + BLOCK), &mut lanes);
                    for tree in &self.trees[trees.clone()] {
                        self.add_tree(tree, &lanes, &mut by_output);
                    }
                },
            );
            for (output, block) in by_output.iter().enumerate() {
                let held = sums[output..].iter_mut().step_by(n_outputs);
                held.zip(block).for_each(|(to, &from)| *to = from);
            }
        }
    }

    #[inline(always)]
    fn add_tree(&self, tree: &Swept, lanes: &[Lane], by_output: &mut [[f64; BLOCK]]) {
        let moves = &self.moves[tree.moves.clone()];
        let leaves = match self.encoder.has_categories() {
            true => find_leaves::<true>(moves, lanes),
            false => find_leaves::<false>(moves, lanes),
        };
        for (at, sums) in by_output[tree.outputs.clone()].iter_mut().enumerate() {
            if let Some(values) = self.values[tree.values + at * (moves.len() + 1)..].first_chunk()
            {
                add_values(values, &leaves, sums);
            }
        }
    }
}

/// For each node, the number of the leftmost leaf below it.
pub(super) fn first_leaves(tree: &Tree) -> Vec<u8> {
    let (mut n_below, mut first) = (vec![1_u8; tree.n_nodes()], vec![0; tree.n_nodes()]);
    let splits = tree.nodes().filter_map(|node| Some((node.index(), node.children()?[0].index())));
    for (node, left) in splits.clone().rev() {
        // Only the root can have 256 leaves, and its count is never read.
        n_below[node] = n_below[left].wrapping_add(n_below[left + 1]);
    }
    for (node, left) in splits {
        (first[left], first[left + 1]) = (first[node], first[node] + n_below[left]);
    }
    first
}

#[inline(always)]
fn find_leaves<const MASKED: bool>(moves: &[Move], lanes: &[Lane]) -> [u8; BLOCK] {
    let mut leaves = [0; BLOCK];
    for &Move { test: Test { lane, mask, above }, from, to } in moves {
        let mask = if MASKED { mask } else { u8::MAX };
        for (leaf, &byte) in leaves.iter_mut().zip(&lanes[lane as usize].0) {
            *leaf = if (*leaf == from) & (byte & mask > above) { to } else { *leaf };
        }
    }
    leaves
}

#[inline(never)]
fn add_values(values: &[f64; MAX_LEAVES], leaves: &[u8; BLOCK], sums: &mut [f64; BLOCK]) {
    sums.iter_mut().zip(leaves).for_each(|(sum, &leaf)| *sum += values[usize::from(leaf)]);
}
