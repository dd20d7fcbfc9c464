//! Walking dense rows from root to leaf, with many walks under way so that their loads overlap.

use ndarray::ArrayView2;

use super::Visit;
use super::keys::{self, Keyed};
use crate::trees::Tree;
use crate::trees::ensemble::Member;

/// The rows that walk together.
const BLOCK: usize = 256;
/// The fewest steps taken between two looks at which rows have arrived.
const STRIDE: usize = 3;

/// Takes all the rows down each tree in turn.
pub(super) fn descend<F: Keyed>(members: &[Member], x: ArrayView2<'_, F>, to: &mut Visit<'_>) {
    // Ruling out missing values pays if the walks would read more cells than that does.
    let is_complete =
        x.ncols() <= 16 * members.len() && !x.fold(false, |any, &cell| any | cell.into().is_nan());
    if keys::pays(members, x.dim()) {
        return keys::descend(members, x, is_complete, to);
    }
    for (position, Member { tree, .. }) in members.iter().enumerate() {
        let to = &mut |first, leaves: &[u32]| to(position, first, leaves);
        match x.as_slice() {
            Some(cells) => {
                let starts = (0..x.nrows()).map(|row| row * x.ncols());
                descend_tree(tree, starts, is_complete, |start, c| cells[start + c].into(), to);
            }
            None => descend_tree(tree, 0..x.nrows(), is_complete, |r, c| x[[r, c]].into(), to),
        }
    }
}

/// Takes `rows` down one tree. `cell` gives the value of one of them in a column.
pub(super) fn descend_tree(
    tree: &Tree,
    rows: impl ExactSizeIterator<Item = usize>,
    is_complete: bool,
    cell: impl Fn(usize, usize) -> f64 + Copy,
    to: &mut dyn FnMut(usize, &[u32]),
) {
    fn walk<const MISSING: bool, const CATEGORIES: bool>(
        tree: &Tree,
        rows: impl ExactSizeIterator<Item = usize>,
        cell: impl Fn(usize, usize) -> f64 + Copy,
        to: &mut dyn FnMut(usize, &[u32]),
    ) {
        let packed = tree.packed();
        let next = move |row: usize, node: usize| {
            packed[node].next::<MISSING, CATEGORIES>(cell(row, packed[node].column()), tree, node)
        };
        descend_rows::<1, 1>(tree, rows, next, move |node| packed[node].left(), to);
    }
    if rows.len() * 8 > tree.n_nodes() {
        warm_up(tree.packed().iter().step_by(4).map(|packed_node| packed_node.left() as u64));
        warm_up_values(tree);
    }
    match (tree.has_categories(), is_complete) {
        (false, true) => walk::<false, false>(tree, rows, cell, to),
        (false, false) => walk::<true, false>(tree, rows, cell, to),
        (true, _) => walk::<true, true>(tree, rows, cell, to),
    }
}

/// Reading from end to end brings memory into cache far sooner than walks would.
fn warm_up(one_of_each_line: impl Iterator<Item = u64>) {
    std::hint::black_box(one_of_each_line.fold(0, |all, bits| all ^ bits));
}

pub(super) fn warm_up_values(tree: &Tree) {
    // With many classes, the walks read too few of the values for this to pay.
    if tree.n_values() <= 2 {
        warm_up(tree.values().iter().step_by(8).map(|value| value.to_bits()));
    }
}

/// One row on its way down.
#[derive(Clone, Copy, Default)]
struct Walker {
    /// How `next` knows the row.
    row: usize,
    node: u32,
    /// Its position in the block.
    place: u32,
}

/// Gives `to` the position of each block of `rows`, and its leaves. `next` takes a row on from a
/// node, and `left` gives a node's left child; both leave a leaf as it is.
///
/// `ABREAST` rows take `STEPS` steps in registers.
#[inline(never)]
pub(super) fn descend_rows<const STEPS: usize, const ABREAST: usize>(
    tree: &Tree,
    mut rows: impl ExactSizeIterator<Item = usize>,
    next: impl Fn(usize, usize) -> usize,
    left: impl Fn(usize) -> usize,
    to: &mut dyn FnMut(usize, &[u32]),
) {
    let (mut walkers, mut leaves, n_rows) = ([Walker::default(); BLOCK], [0; BLOCK], rows.len());
    for first in (0..n_rows).step_by(BLOCK) {
        let length = BLOCK.min(n_rows - first);
        for ((walker, row), place) in walkers[..length].iter_mut().zip(&mut rows).zip(0..) {
            *walker = Walker { row, node: 0, place };
        }
        // Hardly any row arrives sooner than it would in a balanced tree.
        let (mut n_walking, mut n_turns) = (length, tree.n_leaves().ilog2() as usize / STEPS);
        while n_walking > 0 {
            for _ in 0..n_turns {
                // Stale walkers fill up the last group, and are not read again.
                for group in
                    &mut walkers.as_chunks_mut::<ABREAST>().0[..n_walking.div_ceil(ABREAST)]
                {
                    let mut nodes = [0; ABREAST];
                    (0..ABREAST).for_each(|at| nodes[at] = group[at].node as usize);
                    for _ in 0..STEPS {
                        for at in 0..ABREAST {
                            nodes[at] = next(group[at].row, nodes[at]);
                        }
                    }
                    (0..ABREAST).for_each(|at| group[at].node = nodes[at] as u32);
                }
            }
            let mut kept = 0;
            for at in 0..n_walking {
                let walker = walkers[at % BLOCK];
                leaves[walker.place as usize % BLOCK] = walker.node;
                walkers[kept % BLOCK] = walker;
                kept += usize::from(left(walker.node as usize) != walker.node as usize);
            }
            (n_walking, n_turns) = (kept, STRIDE.div_ceil(STEPS));
        }
        to(first, &leaves[..length]);
    }
}
