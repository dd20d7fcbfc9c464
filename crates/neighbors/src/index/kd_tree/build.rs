//! Ordering the rows into leaves, and drawing the boxes around them.

use fitwright_core::{Float, Result};
use fitwright_kernel::vectorized;
use rayon::prelude::*;

use super::{FANOUT, KdTree, LEAF_SIZE, Level};
use crate::Distance;
use crate::index::aligned::Lines;
use crate::index::rows::Dense;

/// Rows that are worth handing to another thread.
const ROWS_PER_TASK: usize = 1 << 12;

impl KdTree {
    pub(in crate::index) fn new<F: Float>(x: Dense<'_, F>, distance: Distance) -> Result<Self> {
        let (n_rows, n_columns) = (x.n_rows(), x.n_columns);
        let rows = leaf_order(x);
        let mut cells = Lines::zeros(n_rows.div_ceil(LEAF_SIZE) * n_columns)?;
        let leaves = cells.get_mut().par_chunks_mut(n_columns).zip(rows.par_chunks(LEAF_SIZE));
        leaves.with_min_len(ROWS_PER_TASK / LEAF_SIZE).for_each(|(leaf, rows)| {
            leaf.fill([f64::INFINITY; LEAF_SIZE]);
            for (lane, &row) in rows.iter().enumerate() {
                let cells = leaf.iter_mut().zip(x.row(row as usize));
                cells.for_each(|(line, &cell)| line[lane] = cell.into());
            }
        });
        let leaves = cells.get();
        let mut levels = vec![Level::new(&rows, n_columns, |at| [&leaves[at]; 2])?];
        while let Some(top) = levels.last().filter(|top| top.first_rows.len() > FANOUT) {
            let boxes = top.boxes.get().as_chunks::<2>().0;
            levels.push(Level::new(&top.first_rows, n_columns, |at| boxes[at].each_ref())?);
        }
        Ok(Self { distance, n_columns, rows, cells, levels })
    }
}

impl Level {
    /// The level whose children each have `N` parts, with these first rows. `ends` gives the least
    /// and greatest values of those parts, for each column of each child in turn.
    fn new<'a, const N: usize>(
        first_rows: &[u32],
        n_columns: usize,
        ends: impl Fn(usize) -> [&'a [f64; N]; 2] + Sync,
    ) -> Result<Self> {
        let n_children = first_rows.len().div_ceil(N);
        let mut boxes = Lines::zeros(n_children.div_ceil(FANOUT) * n_columns * 2)?;
        let nodes = boxes.get_mut().as_chunks_mut::<2>().0.par_chunks_mut(n_columns).enumerate();
        nodes.with_min_len(ROWS_PER_TASK / (FANOUT * N)).for_each(|(node, columns)| {
            columns.fill([[f64::INFINITY; FANOUT], [f64::NEG_INFINITY; FANOUT]]);
            for (lane, child) in (node * FANOUT..n_children).take(FANOUT).enumerate() {
                let n_parts = N.min(first_rows.len() - child * N);
                for (column, [low, high]) in columns.iter_mut().enumerate() {
                    let [lows, highs] = ends(child * n_columns + column);
                    low[lane] = lows[..n_parts].iter().copied().fold(f64::MAX, f64::min);
                    high[lane] = highs[..n_parts].iter().copied().fold(f64::MIN, f64::max);
                }
            }
        });
        let earliest = |rows: &[u32]| rows.iter().copied().fold(u32::MAX, u32::min);
        Ok(Self { boxes, first_rows: first_rows.chunks(N).map(earliest).collect() })
    }
}

/// The rows in an order in which each run of a leaf, or of any node, lies close together.
pub(super) fn leaf_order<F: Float>(x: Dense<'_, F>) -> Vec<u32> {
    let mut entries: Vec<u64> = (0..x.n_rows() as u64).collect();
    divide(x, &mut entries);
    entries.iter().map(|&entry| entry as u32).collect()
}

/// Orders `entries`, whose low halves are rows, into leaves.
///
/// Each cut is on the column in which a sample is widest. Boxes are drawn around whatever rows it
/// leaves together, so it may compare the leading bits of the values alone.
fn divide<F: Float>(x: Dense<'_, F>, entries: &mut [u64]) {
    let n_leaves = entries.len().div_ceil(LEAF_SIZE);
    if n_leaves <= 1 {
        return;
    }
    let sample: [&[F]; 16] =
        std::array::from_fn(|at| x.row(entries[at * entries.len() / 16] as u32 as usize));
    let width = |column: usize| {
        let values = sample.iter().map(|row| row[column].into());
        let (low, high) = values.fold((f64::MAX, f64::MIN), |(a, b), v: f64| (v.min(a), v.max(b)));
        (column, high - low)
    };
    let widest = (0..x.n_columns).map(width).max_by(|a, b| a.1.total_cmp(&b.1));
    let column = widest.map_or(0, |(column, _)| column);
    // Measured from one of the values, no leading bits go on an offset that all of them share.
    let origin: f64 = sample[8][column].into();
    let set_keys = |entries: &mut [u64]| {
        vectorized(
            #[inline(always)]
            || {
                for entry in entries {
                    let row = *entry as u32;
                    let value: f64 = x.cells[row as usize * x.n_columns + column].into();
                    let bits = ((value - origin).to_bits() >> 32) as u32;
                    let key = bits ^ ((bits as i32 >> 31) as u32 | 1 << 31);
                    *entry = u64::from(key) << 32 | u64::from(row);
                }
            },
        );
    };
    let is_large = entries.len() > ROWS_PER_TASK;
    match entries.len() > 16 * ROWS_PER_TASK {
        true => entries.par_chunks_mut(ROWS_PER_TASK).for_each(set_keys),
        false => set_keys(entries),
    }
    // The cut falls between two of the largest whole nodes.
    let per_child = FANOUT.pow((n_leaves - 1).ilog(FANOUT));
    let middle = n_leaves.div_ceil(per_child) / 2 * per_child * LEAF_SIZE;
    entries.select_nth_unstable(middle);
    let (left, right) = entries.split_at_mut(middle);
    if is_large {
        rayon::join(|| divide(x, left), || divide(x, right));
    } else {
        divide(x, left);
        divide(x, right);
    }
}
