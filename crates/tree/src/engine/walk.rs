//! Walking from root to leaf, with many walks under way so that their loads overlap.

use std::ops::Range;

use fitwright_core::{Features, Float, Matrix, SparseRows};
use ndarray::{ArrayView2, s};

use crate::Tree;
use crate::ensemble::Member;

/// The rows that walk together.
const BLOCK: usize = 256;
/// The steps taken between two looks at which rows have arrived.
const STRIDE: usize = 3;
/// The trees that one row walks down together.
const ABREAST: usize = 8;

/// Receives the position of a tree, the position of a row, and the leaves of the rows from it on.
pub(super) type Visit<'a> = dyn FnMut(usize, usize, &[u32]) + 'a;

/// Takes a range of rows down each tree in turn. Rows are counted from the start of the range.
pub(super) fn descend(
    members: &[Member],
    x: &Features<'_>,
    rows: Range<usize>,
    to: &mut Visit<'_>,
) {
    fn dense<F: Float>(members: &[Member], x: ArrayView2<'_, F>, to: &mut Visit<'_>) {
        // Ruling out missing values pays if the walks would read more cells than that does.
        let is_complete = x.ncols() <= 16 * members.len()
            && !x.fold(false, |any, &cell| any | cell.into().is_nan());
        let trees = members.iter().map(|member| &*member.tree);
        match x.as_slice() {
            Some(cells) => {
                let starts = (0..x.nrows()).map(|row| row * x.ncols());
                descend_all(trees, starts, is_complete, |start, c| cells[start + c].into(), to);
            }
            None => descend_all(trees, 0..x.nrows(), is_complete, |r, c| x[[r, c]].into(), to),
        }
    }
    match x.matrix() {
        Matrix::F32(x) => dense(members, x.slice(s![rows, ..]), to),
        Matrix::F64(x) => dense(members, x.slice(s![rows, ..]), to),
        Matrix::Sparse(x) => sparse(members.iter().map(|member| &*member.tree), x, rows, to),
    }
}

/// Takes the listed rows down one tree.
pub(super) fn descend_listed(tree: &Tree, x: &Features<'_>, rows: &[usize], to: &mut Visit<'_>) {
    let (trees, rows) = (std::iter::once(tree), rows.iter().copied());
    match x.matrix() {
        Matrix::F32(x) => descend_all(trees, rows, false, |r, c| x[[r, c]].into(), to),
        Matrix::F64(x) => descend_all(trees, rows, false, |r, c| x[[r, c]], to),
        Matrix::Sparse(x) => sparse(trees, x, rows, to),
    }
}

fn sparse<'t>(
    trees: impl Iterator<Item = &'t Tree>,
    x: &SparseRows<'_>,
    rows: impl Iterator<Item = usize>,
    to: &mut Visit<'_>,
) {
    // A bit for each stored column, modulo 1024, spares most reads of a zero their search.
    let summarize = |row| {
        let ((columns, values), mut bits) = (x.row(row), [0_u64; 16]);
        columns.iter().for_each(|&column| bits[column as usize / 64 % 16] |= 1 << (column % 64));
        (bits, columns, values)
    };
    let rows: Vec<_> = rows.map(summarize).collect();
    let cell = |row: usize, column: usize| match &rows[row] {
        (bits, ..) if bits[column / 64 % 16] >> (column % 64) & 1 == 0 => 0.0,
        (_, columns, values) => columns.binary_search(&(column as u32)).map_or(0.0, |k| values[k]),
    };
    descend_all(trees, 0..rows.len(), false, cell, to);
}

/// One row on its way down.
#[derive(Clone, Copy, Default)]
struct Walker {
    /// How `cell` knows the row.
    row: usize,
    node: u32,
    /// Its position in the block.
    place: u32,
}

fn descend_all<'t>(
    trees: impl Iterator<Item = &'t Tree>,
    rows: impl ExactSizeIterator<Item = usize> + Clone,
    is_complete: bool,
    cell: impl Fn(usize, usize) -> f64 + Copy,
    to: &mut Visit<'_>,
) {
    let (mut walkers, n_rows) = ([Walker::default(); BLOCK], rows.len());
    for (position, tree) in trees.enumerate() {
        if n_rows * 8 > tree.n_nodes() {
            warm_up(tree);
        }
        let (mut rows, mut leaves) = (rows.clone(), [0; BLOCK]);
        for first in (0..n_rows).step_by(BLOCK) {
            let walkers = &mut walkers[..BLOCK.min(n_rows - first)];
            for ((walker, row), place) in walkers.iter_mut().zip(&mut rows).zip(0..) {
                *walker = Walker { row, node: 0, place };
            }
            match (tree.has_categories(), is_complete) {
                _ if tree.n_nodes() == 1 => {}
                (false, true) => descend_block::<false, false>(tree, walkers, cell, &mut leaves),
                (false, false) => descend_block::<true, false>(tree, walkers, cell, &mut leaves),
                (true, _) => descend_block::<true, true>(tree, walkers, cell, &mut leaves),
            }
            to(position, first, &leaves[..walkers.len()]);
        }
    }
}

/// Reads a tree from end to end, which brings it into cache far sooner than walks would.
fn warm_up(tree: &Tree) {
    let forks = tree.forks().iter().step_by(4).map(|fork| fork.left() as u64);
    let values = tree.values().iter().step_by(8).map(|value| value.to_bits());
    // With many classes, the walks read too few of the values for this to pay.
    let values = values.take(if tree.n_values() <= 2 { usize::MAX } else { 0 });
    std::hint::black_box(values.chain(forks).fold(0, |all, bits| all ^ bits));
}

#[inline(never)]
fn descend_block<const MISSING: bool, const CATEGORIES: bool>(
    tree: &Tree,
    mut walkers: &mut [Walker],
    cell: impl Fn(usize, usize) -> f64,
    leaves: &mut [u32; BLOCK],
) {
    let forks = tree.forks();
    // Hardly any row arrives sooner than it would in a balanced tree.
    let mut stride = tree.n_leaves().ilog2() as usize;
    while !walkers.is_empty() {
        for _ in 0..stride {
            for Walker { row, node, .. } in &mut *walkers {
                let (fork, at) = (forks[*node as usize], *node as usize);
                *node =
                    fork.next::<MISSING, CATEGORIES>(cell(*row, fork.column()), tree, at) as u32;
            }
        }
        let mut kept = 0;
        for at in 0..walkers.len() {
            let Walker { row, node, place } = walkers[at];
            leaves[place as usize % BLOCK] = node;
            walkers[kept] = Walker { row, node, place };
            kept += usize::from(forks[node as usize].left() != node as usize);
        }
        (walkers, stride) = (&mut walkers[..kept], STRIDE);
    }
}

/// Adds the value of each tree for one row to `sums`.
pub(crate) fn accumulate_row(members: &[Member], row: &[f64], sums: &mut [f64]) {
    let mut add = |member: &Member, leaf: usize| {
        let value = member.tree.at(leaf).value();
        sums[member.output..].iter_mut().zip(value).for_each(|(sum, value)| *sum += value);
    };
    // A leaf that keeps step reads column 0.
    let (groups, rest) = if row.is_empty() { (&[][..], members) } else { members.as_chunks() };
    let is_complete = !groups.is_empty() && !row.iter().fold(false, |any, v| any | v.is_nan());
    for group in groups {
        let leaves = match (group.iter().any(|m: &Member| m.tree.has_categories()), is_complete) {
            (false, true) => descend_abreast::<false, false>(group, row),
            (false, false) => descend_abreast::<true, false>(group, row),
            (true, _) => descend_abreast::<true, true>(group, row),
        };
        group.iter().zip(leaves).for_each(|(member, leaf)| add(member, leaf));
    }
    rest.iter().for_each(|member| add(member, member.tree.leaf(|column| row[column]).index()));
}

fn descend_abreast<const MISSING: bool, const CATEGORIES: bool>(
    members: &[Member; ABREAST],
    row: &[f64],
) -> [usize; ABREAST] {
    let forks = members.each_ref().map(|member| member.tree.forks());
    let mut nodes = [0; ABREAST];
    loop {
        let mut moved = 0;
        for ((node, forks), member) in nodes.iter_mut().zip(forks).zip(members) {
            let fork = forks[*node];
            let next = fork.next::<MISSING, CATEGORIES>(row[fork.column()], &member.tree, *node);
            moved |= next ^ *node;
            *node = next;
        }
        if moved == 0 {
            return nodes;
        }
    }
}
