//! Sparse rows, which go down a tree as sets.
//!
//! Trees on sparse columns are long chains, in which each split takes away the few rows that
//! store its column. So a block of rows follows the path of zeros as one, and a row is looked at
//! only where it has a value.

use std::ops::BitOr;

use crate::SparseRows;
use fitwright_kernel::vectorized;

use super::Visit;
use crate::trees::Tree;
use crate::trees::nodes::PackedNode;

const WORDS: usize = 8;
const BLOCK: usize = 64 * WORDS;

/// A bit for each row of a block.
type Set = [u64; WORDS];

/// Takes the listed rows down each tree in turn.
pub(super) fn descend<'t>(
    trees: impl Iterator<Item = &'t Tree> + Clone,
    x: &SparseRows<'_>,
    rows: &[usize],
    to: &mut Visit<'_>,
) {
    let (mut block, mut waiting, mut leaves) = (Block::default(), Vec::new(), [0; BLOCK]);
    for (number, rows) in rows.chunks(BLOCK).enumerate() {
        block.load(x, rows);
        for (position, tree) in trees.clone().enumerate() {
            vectorized(
                #[inline(always)]
                || block.descend(tree, &mut waiting, &mut leaves),
            );
            to(position, number * BLOCK, &leaves[..rows.len()]);
        }
    }
}

#[derive(Default)]
struct Block<'a> {
    rows: Vec<(&'a [u32], &'a [f64])>,
    all: Set,
    /// For each column, modulo a power of two, the position of its set. Columns that share a set
    /// only make some rows look in vain.
    slots: Vec<u32>,
    /// The empty set, and then the rows that store each column.
    sets: Vec<Set>,
}

impl<'a> Block<'a> {
    fn load(&mut self, x: &'a SparseRows<'_>, rows: &[usize]) {
        self.rows.clear();
        self.rows.extend(rows.iter().map(|&row| x.row(row)));
        let n_cells: usize = self.rows.iter().map(|row| row.0.len()).sum();
        let n_slots = x.n_columns().min(8 * n_cells + 1024).next_power_of_two();
        self.slots.clear();
        self.slots.resize(n_slots, 0);
        self.all = Set::default();
        self.sets.clear();
        self.sets.push(Set::default());
        for (place, (columns, _)) in self.rows.iter().enumerate() {
            self.all[place / 64] |= 1 << (place % 64);
            for &column in *columns {
                let slot = &mut self.slots[column as usize & (n_slots - 1)];
                if *slot == 0 {
                    *slot = self.sets.len() as u32;
                    self.sets.push(Set::default());
                }
                self.sets[*slot as usize][place / 64] |= 1 << (place % 64);
            }
        }
    }

    /// `waiting` is room for the rows that have left a path, each set with the node it went to.
    #[inline(always)]
    fn descend(&self, tree: &Tree, waiting: &mut Vec<(usize, Set)>, leaves: &mut [u32; BLOCK]) {
        let (packed, last_slot) = (tree.packed(), self.slots.len() - 1);
        waiting.push((0, self.all));
        while let Some((mut node, mut set)) = waiting.pop() {
            loop {
                let packed_node = packed[node];
                if packed_node.left() == node {
                    for_each_row(&set, |row| leaves[row] = node as u32);
                    break;
                }
                let of_zero = next(tree, packed_node, node, 0.0);
                let mut stored = self.sets[self.slots[packed_node.column() & last_slot] as usize];
                stored.iter_mut().zip(&set).for_each(|(stored, here)| *stored &= here);
                if !is_empty(&stored) {
                    let mut leaving = Set::default();
                    for_each_row(&stored, |row| {
                        let own = next(
                            tree,
                            packed_node,
                            node,
                            SparseRows::value_in(self.rows[row], packed_node.column()),
                        );
                        leaving[row / 64] |= u64::from(own != of_zero) << (row % 64);
                    });
                    if !is_empty(&leaving) {
                        waiting.push((2 * packed_node.left() + 1 - of_zero, leaving));
                        set.iter_mut().zip(&leaving).for_each(|(here, gone)| *here ^= gone);
                        if is_empty(&set) {
                            break;
                        }
                    }
                }
                node = of_zero;
            }
        }
    }
}

#[inline(always)]
fn next(tree: &Tree, packed_node: PackedNode, node: usize, value: f64) -> usize {
    match tree.has_categories() {
        true => packed_node.next::<true, true>(value, tree, node),
        false => packed_node.next::<true, false>(value, tree, node),
    }
}

#[inline(always)]
fn is_empty(set: &Set) -> bool {
    set.iter().fold(0, u64::bitor) == 0
}

#[inline(always)]
fn for_each_row(set: &Set, mut visit: impl FnMut(usize)) {
    // Most words are empty, and a branch on each would be mispredicted.
    let mut words = (0..WORDS).fold(0_u32, |words, at| words | u32::from(set[at] != 0) << at);
    while words != 0 {
        let at = words.trailing_zeros() as usize % WORDS;
        let mut bits = set[at];
        while bits != 0 {
            visit(at * 64 + bits.trailing_zeros() as usize);
            bits &= bits - 1;
        }
        words &= words - 1;
    }
}
