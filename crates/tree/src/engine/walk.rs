//! Walking from root to leaf, with many walks under way so that their loads overlap.

use std::ops::Range;

use fitwright_core::{Features, Float, Matrix, SparseRows};
use ndarray::{ArrayView2, s};

use crate::Tree;
use crate::ensemble::Member;

/// The rows that walk together. A row's place among them fits a byte.
const BLOCK: usize = 256;
/// The steps taken between two looks at which rows have arrived.
const STRIDE: usize = 4;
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
                let width = x.ncols();
                let cell = |row: usize, column: usize| cells[row * width + column].into();
                descend_all(trees, x.nrows(), is_complete, cell, to);
            }
            None => descend_all(trees, x.nrows(), is_complete, |r, c| x[[r, c]].into(), to),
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
    let (trees, n_rows) = (std::iter::once(tree), rows.len());
    match x.matrix() {
        Matrix::F32(x) => descend_all(trees, n_rows, false, |r, c| x[[rows[r], c]].into(), to),
        Matrix::F64(x) => descend_all(trees, n_rows, false, |r, c| x[[rows[r], c]], to),
        Matrix::Sparse(x) => sparse(trees, x, rows.iter().copied(), to),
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
    descend_all(trees, rows.len(), false, cell, to);
}

fn descend_all<'t>(
    trees: impl Iterator<Item = &'t Tree>,
    n_rows: usize,
    is_complete: bool,
    cell: impl Fn(usize, usize) -> f64 + Copy,
    to: &mut Visit<'_>,
) {
    for (position, tree) in trees.enumerate() {
        for first in (0..n_rows).step_by(BLOCK) {
            let (mut nodes, n_rows) = ([0; BLOCK], BLOCK.min(n_rows - first));
            let cell = move |row, column| cell(first + row, column);
            match (tree.has_categories(), is_complete) {
                _ if tree.n_nodes() == 1 => {}
                (false, true) => descend_block::<false, false>(tree, n_rows, cell, &mut nodes),
                (false, false) => descend_block::<true, false>(tree, n_rows, cell, &mut nodes),
                (true, _) => descend_block::<true, true>(tree, n_rows, cell, &mut nodes),
            }
            to(position, first, &nodes[..n_rows]);
        }
    }
}

#[inline(never)]
fn descend_block<const MISSING: bool, const CATEGORIES: bool>(
    tree: &Tree,
    n_rows: usize,
    cell: impl Fn(usize, usize) -> f64,
    nodes: &mut [u32; BLOCK],
) {
    let forks = tree.forks();
    let mut walking: [u8; BLOCK] = std::array::from_fn(|row| row as u8);
    let mut n_walking = n_rows;
    // Hardly any row arrives sooner than it would in a balanced tree.
    let mut stride = tree.n_leaves().ilog2() as usize;
    while n_walking > 0 {
        for _ in 0..stride {
            for &row in &walking[..n_walking] {
                let node = nodes[usize::from(row)] as usize;
                let value = cell(usize::from(row), forks[node].column());
                let next = forks[node].next::<MISSING, CATEGORIES>(value, tree, node);
                nodes[usize::from(row)] = next as u32;
            }
        }
        let mut kept = 0;
        for at in 0..n_walking.min(BLOCK) {
            let (row, node) = (walking[at], nodes[usize::from(walking[at])] as usize);
            walking[kept % BLOCK] = row;
            kept += usize::from(forks[node].left() != node);
        }
        (n_walking, stride) = (kept, STRIDE);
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
