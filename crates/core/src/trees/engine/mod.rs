//! Taking rows down the trees of an ensemble.
//!
//! A processor cannot guess which way a dense row will go, so no path here branches on it. Many
//! rows [`walk`] down one tree together, as [`keys`] if that pays. Large batches under small trees do
//! not walk at all: they become [`bytes`], and meet each node a vector at a time ([`sweep`]).
//! [`sparse`] rows go down as sets.
//!
//! One row is swept `across` many small trees where the processor can. Otherwise it walks down all
//! trees of a [`flat`] copy, or if they are few or huge, down the trees as they are ([`row`]).
//!
//! All paths add the trees in order, and so give the same bits.

#[cfg(target_arch = "x86_64")]
mod across;
mod bytes;
mod flat;
mod keys;
mod row;
mod sparse;
mod sweep;
mod walk;

use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::{Features, Matrix};
use ndarray::s;
use rayon::prelude::*;

use crate::trees::Tree;
use crate::trees::ensemble::Member;
use flat::Flat;
use sweep::Sweep;

/// Building a [`Sweep`] takes about as long as it saves on this many rows.
const ROWS_TO_REPAY: usize = 1024;
/// A task takes at least this many rows down a tree, to hide the cost of starting it.
const DESCENTS_PER_TASK: usize = 4096;
/// Each task reads every tree from memory, so tasks are long, but their rows must stay in cache.
const ROWS_PER_TASK: usize = 32_768;

/// Receives the position of a tree, the position of a row, and the leaves of the rows from it on.
type Visit<'a> = dyn FnMut(usize, usize, &[u32]) + 'a;

#[derive(Debug, Default)]
pub(crate) struct Engine {
    rows_seen: AtomicUsize,
    sweep: OnceLock<Option<Sweep>>,
    single_rows: OnceLock<SingleRows>,
}

/// The way that one row goes.
#[derive(Debug)]
pub(super) enum SingleRows {
    #[cfg(target_arch = "x86_64")]
    Across(across::Across),
    Flat(Flat),
    AsStored,
}

impl Engine {
    /// Adds the values of some of `members`, at least one, to the `sums` of one or more rows.
    pub(crate) fn accumulate(
        &self,
        members: &[Member],
        trees: Range<usize>,
        x: &Features<'_>,
        sums: &mut [f64],
    ) {
        let sweep = self.sweep(members, trees.len(), x.n_rows());
        let sweep = sweep.filter(|sweep| sweep.is_faster(trees.clone(), x));
        let (n_outputs, chosen) = (sums.len() / x.n_rows(), &members[trees.clone()]);
        for_each_task(x.n_rows(), chosen.len(), sums, |rows, sums| match sweep {
            Some(sweep) => sweep.accumulate(trees.clone(), x, rows, sums),
            None => descend(chosen, x, rows, &mut |at, first_row, leaves| {
                add_leaves(&chosen[at], leaves, &mut sums[first_row * n_outputs..], n_outputs);
            }),
        });
    }

    /// Adds the values of all `members` to the `sums` of one row.
    #[inline]
    pub(crate) fn accumulate_row(&self, members: &[Member], row: &[f64], sums: &mut [f64]) {
        match self.single_rows(members, row.len()) {
            #[cfg(target_arch = "x86_64")]
            SingleRows::Across(across) => across.accumulate(members, row, sums),
            SingleRows::Flat(flat) => flat.accumulate(members, row, sums),
            SingleRows::AsStored => row::accumulate_row(members, row, sums),
        }
    }

    #[inline]
    pub(super) fn single_rows(&self, members: &[Member], n_columns: usize) -> &SingleRows {
        self.single_rows.get_or_init(|| {
            #[cfg(target_arch = "x86_64")]
            if let Some(across) = across::Across::new(members) {
                return SingleRows::Across(across);
            }
            Flat::new(members, n_columns).map_or(SingleRows::AsStored, SingleRows::Flat)
        })
    }

    fn sweep(&self, members: &[Member], n_used: usize, n_rows: usize) -> Option<&Sweep> {
        if self.sweep.get().is_none() {
            let is_most = n_used >= (members.len() / 2).max(4) && n_rows >= sweep::BLOCK / 4;
            if !is_most
                || self.rows_seen.fetch_add(n_rows, Ordering::Relaxed) + n_rows < ROWS_TO_REPAY
            {
                return None;
            }
        }
        self.sweep.get_or_init(|| Sweep::new(members)).as_ref()
    }
}

/// The place of a value in a table for a missing value, each level up to some last one, and all others.
#[inline(always)]
fn listed_entry(value: f64, n_entries: usize) -> usize {
    if value.is_nan() { 0 } else { (value as u32 as usize).min(n_entries - 2) + 1 }
}

/// Fills `leaves` with the leaf of each row in each tree.
pub(crate) fn list_leaves(members: &[Member], x: &Features<'_>, leaves: &mut [usize]) {
    if leaves.is_empty() {
        return;
    }
    for_each_task(x.n_rows(), members.len(), leaves, |rows, table| {
        descend(members, x, rows, &mut |at, first_row, leaves| {
            let lines = table.chunks_exact_mut(members.len()).skip(first_row);
            lines.zip(leaves).for_each(|(line, &leaf)| line[at] = leaf as usize);
        });
    });
}

/// The leaf that each of these rows reaches.
pub(super) fn find_leaves(tree: &Tree, x: &Features<'_>, rows: &[usize]) -> Vec<u32> {
    let mut all = Vec::with_capacity(rows.len());
    let (listed, to) =
        (rows.iter().copied(), &mut |_, leaves: &[u32]| all.extend_from_slice(leaves));
    match x.matrix() {
        Matrix::F32(x) => walk::descend_tree(tree, listed, false, |r, c| x[[r, c]].into(), to),
        Matrix::F64(x) => walk::descend_tree(tree, listed, false, |r, c| x[[r, c]], to),
        Matrix::Sparse(x) => {
            sparse::descend([tree].into_iter(), x, rows, &mut |_, first, leaves| to(first, leaves));
        }
    }
    all
}

/// Takes a range of rows down each tree in turn. Rows are counted from the start of the range.
fn descend(members: &[Member], x: &Features<'_>, rows: Range<usize>, to: &mut Visit<'_>) {
    match x.matrix() {
        Matrix::F32(x) => walk::descend(members, x.slice(s![rows, ..]), to),
        Matrix::F64(x) => walk::descend(members, x.slice(s![rows, ..]), to),
        Matrix::Sparse(x) => {
            let trees = members.iter().map(|member| &*member.tree);
            sparse::descend(trees, x, &Vec::from_iter(rows), to);
        }
    }
}

/// Shares out the rows, each with its part of `out`.
fn for_each_task<T: Send>(
    n_rows: usize,
    n_trees: usize,
    out: &mut [T],
    task: impl Fn(Range<usize>, &mut [T]) + Sync,
) {
    let least = DESCENTS_PER_TASK.div_ceil(n_trees).max(sweep::BLOCK);
    if n_rows <= least {
        return task(0..n_rows, out);
    }
    let n_tasks = n_rows.div_ceil(ROWS_PER_TASK).next_multiple_of(rayon::current_num_threads());
    let per_task = n_rows.div_ceil(n_tasks).max(least).next_multiple_of(sweep::BLOCK);
    let parts = out.par_chunks_mut(per_task * (out.len() / n_rows)).with_max_len(1).enumerate();
    parts.for_each(|(at, out)| task(at * per_task..n_rows.min((at + 1) * per_task), out));
}

fn add_leaves(member: &Member, leaves: &[u32], sums: &mut [f64], n_outputs: usize) {
    fn add<const K: usize>(values: &[f64], leaves: &[u32], sums: &mut [f64], n_outputs: usize) {
        let values = values.as_chunks::<K>().0;
        for (row, &leaf) in leaves.iter().enumerate() {
            let sums = sums[row * n_outputs..][..K].iter_mut();
            sums.zip(values[leaf as usize]).for_each(|(sum, value)| *sum += value);
        }
    }
    let (tree, sums) = (&*member.tree, &mut sums[member.output..]);
    match tree.n_values() {
        1 => add::<1>(tree.values(), leaves, sums, n_outputs),
        2 => add::<2>(tree.values(), leaves, sums, n_outputs),
        _ => {
            for (sums, &leaf) in sums.chunks_mut(n_outputs).zip(leaves) {
                tree.at(leaf as usize).add_value_to(sums);
            }
        }
    }
}
