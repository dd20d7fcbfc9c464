//! The columns as ranks, which is all that a tree needs to know of their values.

use fitwright_core::{Features, Float, Matrix, Result, SparseRows, check_memory, ensure};
use ndarray::ArrayView2;
use rayon::prelude::*;

use super::sort::Sorter;
use crate::ranked::ordered;

/// The key of a missing value. Other keys count the distinct values, or the levels, from 1.
pub(super) const MISSING: u32 = 0;

/// Cells that are worth handing to another thread.
const CELLS_PER_TASK: usize = 1 << 13;

/// The key of each row in one column, as narrow as the number of keys allows.
pub(super) enum Keys {
    Bytes(Vec<u8>),
    Shorts(Vec<u16>),
    Words(Vec<u32>),
    Sparse(SparseKeys),
}

/// The stored cells of a sparse column by ascending row, and the key of all the others.
pub(super) struct SparseKeys {
    pub(super) rows: Vec<u32>,
    pub(super) keys: Vec<u32>,
    pub(super) zero: u32,
}

pub(super) struct Column {
    pub(super) keys: Keys,
    /// The value that each key stands for. A category column has none.
    pub(super) values: Vec<f64>,
}

impl Column {
    pub(super) fn is_category(&self) -> bool {
        self.values.is_empty()
    }
}

/// Ranks every column of `x`.
pub(super) fn rank(x: &Features<'_>) -> Result<Vec<Column>> {
    let n_rows = x.n_rows();
    ensure!(n_rows < 1 << 31, TooLarge, "a tree takes under 2³¹ rows, but there are {n_rows}");
    check_memory::<Column>("a table of ranks", &[x.n_columns()])?;
    Ok(match x.matrix() {
        Matrix::F32(cells) => rank_dense(cells, x),
        Matrix::F64(cells) => rank_dense(cells, x),
        Matrix::Sparse(cells) => rank_sparse(&cells.transposed()),
    })
}

fn rank_dense<F: Float>(cells: ArrayView2<'_, F>, x: &Features<'_>) -> Vec<Column> {
    let rank_column = |(ranker, values): &mut (Ranker, Vec<f64>), column| {
        values.clear();
        cells.column(column).iter().for_each(|&cell| values.push(cell.into()));
        let (keys, values) = match x.schema().levels(column) {
            // NaN is cast to 0.
            Some(_) => (values.iter().map(|code| (code + 1.0) as u32).collect(), Vec::new()),
            None => ranker.rank(values),
        };
        let keys = match keys.iter().copied().max().unwrap_or(0) {
            ..=0xff => Keys::Bytes(keys.iter().map(|&key| key as u8).collect()),
            0x100..=0xffff => Keys::Shorts(keys.iter().map(|&key| key as u16).collect()),
            _ => Keys::Words(keys),
        };
        Column { keys, values }
    };
    let columns = (0..cells.ncols()).into_par_iter();
    let per_task = CELLS_PER_TASK.div_ceil(cells.nrows());
    columns.with_min_len(per_task).map_init(Default::default, rank_column).collect()
}

fn rank_sparse(by_column: &SparseRows<'_>) -> Vec<Column> {
    let rank_column = |ranker: &mut Ranker, column| {
        let (rows, stored) = by_column.row(column);
        let (mut keys, values) = ranker.rank(&[stored, &[0.0]].concat());
        let zero = keys.pop().unwrap_or(MISSING);
        Column { keys: Keys::Sparse(SparseKeys { rows: rows.to_vec(), keys, zero }), values }
    };
    (0..by_column.n_rows()).into_par_iter().map_init(Ranker::default, rank_column).collect()
}

#[derive(Default)]
struct Ranker {
    codes: Vec<u32>,
    sorter: Sorter,
}

impl Ranker {
    /// The key of each value, and the value of each key.
    fn rank(&mut self, values: &[f64]) -> (Vec<u32>, Vec<f64>) {
        // A radix sort on the leading bits leaves few ties for the comparison sort.
        let present = values.iter().map(|&value| ordered(value)).filter(|&bits| bits != 0);
        let (low, high) = present.fold((u64::MAX, 0), |(a, b), bits| (bits.min(a), bits.max(b)));
        let span = high.saturating_sub(low);
        let shift = (span | 1).ilog2().saturating_sub(31);
        let leading = |&value: &f64| (ordered(value).saturating_sub(low) >> shift) as u32;
        self.codes.clear();
        self.codes.extend(values.iter().map(leading));
        let order = self.sorter.sort(&self.codes, (span >> shift) as u32);
        for ties in order.chunk_by_mut(|a, b| a.code() == b.code()).filter(|ties| ties.len() > 1) {
            ties.sort_unstable_by_key(|entry| ordered(values[entry.position()]));
        }
        let (mut keys, mut distinct) = (vec![MISSING; values.len()], vec![f64::NAN]);
        for row in order.iter().map(|entry| entry.position()).filter(|&row| !values[row].is_nan()) {
            if distinct.last() != Some(&values[row]) {
                distinct.push(values[row] + 0.0);
            }
            keys[row] = distinct.len() as u32 - 1;
        }
        distinct.shrink_to_fit();
        (keys, distinct)
    }
}
