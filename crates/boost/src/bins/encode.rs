//! Replacing values by the numbers of their bins.

use fitwright_core::{Features, Float, Matrix, SparseRows};
use ndarray::{ArrayView2, s};
use rayon::prelude::*;

use super::{ColumnBins, Kind};

/// Rows and columns that are encoded together, so that either layout is read from the cache.
const TILE: (usize, usize) = (256, 32);
/// Rows that one task encodes.
const ROWS_PER_TASK: usize = 1 << 14;
/// The stored cells of an average sparse row that repay a task the search for its own.
const SPARSE_CELLS_PER_TASK: usize = 8;
/// Binary searches that advance together, each hiding the latency of the others.
const LANES: usize = 8;

/// The bin of each cell of one column.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Codes {
    /// A dense column of at most 255 bins.
    Bytes(Vec<u8>),
    /// A dense column of more.
    Shorts(Vec<u16>),
    /// A sparse column.
    Sparse {
        /// The bin of zero, which holds every row that is not listed.
        zero: u16,
        /// The other rows, in ascending order.
        rows: Vec<u32>,
        /// The bin of each of those.
        bins: Vec<u16>,
    },
}

impl Codes {
    /// A dense column that is wide enough for these bins.
    pub(super) fn zeros(bins: &ColumnBins, n_rows: usize) -> Self {
        match u8::try_from(bins.n_bins()) {
            Ok(_) => Self::Bytes(vec![0; n_rows]),
            Err(_) => Self::Shorts(vec![0; n_rows]),
        }
    }
}

/// Consecutive cells of a dense column.
enum Part<'a> {
    Bytes(&'a mut [u8]),
    Shorts(&'a mut [u16]),
}

/// Encodes a column for each of `bins`, from column `first` on.
pub(super) fn columns(bins: &[ColumnBins], x: &Features<'_>, first: usize) -> Vec<Codes> {
    match x.matrix() {
        Matrix::F32(x) => dense(bins, x.slice_move(s![.., first..])),
        Matrix::F64(x) => dense(bins, x.slice_move(s![.., first..])),
        Matrix::Sparse(x) => sparse(bins, x, first),
    }
}

fn dense<F: Float>(bins: &[ColumnBins], x: ArrayView2<'_, F>) -> Vec<Codes> {
    let mut codes: Vec<Codes> = bins.iter().map(|bins| Codes::zeros(bins, x.nrows())).collect();
    codes.par_chunks_mut(TILE.1).enumerate().for_each(|(band, codes)| {
        let first = band * TILE.1;
        let mut tasks: Vec<Vec<Part<'_>>> = Vec::new();
        tasks.resize_with(x.nrows().div_ceil(ROWS_PER_TASK), Vec::new);
        for column in codes {
            let tasks = tasks.iter_mut();
            match column {
                Codes::Bytes(codes) => (tasks.zip(codes.chunks_mut(ROWS_PER_TASK)))
                    .for_each(|(task, part)| task.push(Part::Bytes(part))),
                Codes::Shorts(codes) => (tasks.zip(codes.chunks_mut(ROWS_PER_TASK)))
                    .for_each(|(task, part)| task.push(Part::Shorts(part))),
                Codes::Sparse { .. } => {}
            }
        }
        tasks.into_par_iter().enumerate().for_each(|(task, mut parts)| {
            let rows = task * ROWS_PER_TASK..x.nrows().min((task + 1) * ROWS_PER_TASK);
            encode_block(&bins[first..], x.slice(s![rows, first..]), &mut parts);
        });
    });
    codes
}

fn encode_block<F: Float>(bins: &[ColumnBins], x: ArrayView2<'_, F>, parts: &mut [Part<'_>]) {
    let (mut values, mut found) = ([0.0; TILE.0], [0; TILE.0]);
    for start in (0..x.nrows()).step_by(TILE.0) {
        let count = TILE.0.min(x.nrows() - start);
        for (column, (part, bins)) in parts.iter_mut().zip(bins).enumerate() {
            let cells = x.slice(s![start..start + count, column]);
            ndarray::aview_mut1(&mut values[..count]).zip_mut_with(&cells, |to, &v| *to = v.into());
            find_bins(bins, &values[..count.next_multiple_of(LANES)], &mut found);
            match part {
                Part::Bytes(codes) => {
                    codes[start..].iter_mut().zip(&found).for_each(|(to, &bin)| *to = bin as u8);
                }
                Part::Shorts(codes) => codes[start..][..count].copy_from_slice(&found[..count]),
            }
        }
    }
}

/// [`ColumnBins::bin`] for a multiple of [`LANES`] values.
fn find_bins(bins: &ColumnBins, values: &[f64], found: &mut [u16]) {
    let edges = match &bins.0 {
        Kind::Numbers { edges, .. } if !edges.is_empty() => edges,
        _ => return found.iter_mut().zip(values).for_each(|(to, &v)| *to = bins.bin(v) as u16),
    };
    let groups = values.as_chunks::<LANES>().0.iter().zip(found.as_chunks_mut::<LANES>().0);
    for (values, found) in groups {
        let (mut base, mut size) = ([0; LANES], edges.len());
        while size > 1 {
            let half = size / 2;
            for (base, &value) in base.iter_mut().zip(values) {
                let middle = *base + half;
                *base = std::hint::select_unpredictable(edges[middle] < value, middle, *base);
            }
            size -= half;
        }
        for ((found, base), &value) in found.iter_mut().zip(base).zip(values) {
            let bin = base + usize::from(edges[base] < value);
            *found = std::hint::select_unpredictable(value.is_nan(), edges.len() + 1, bin) as u16;
        }
    }
}

/// Each task reads its own columns from every row, which needs no transposed copy of the values.
fn sparse(bins: &[ColumnBins], x: &SparseRows<'_>, first: usize) -> Vec<Codes> {
    let mut counts = vec![0; x.n_columns()];
    (0..x.n_rows()).flat_map(|row| x.row(row).0).for_each(|&column| counts[column as usize] += 1);
    let blank = |(bins, &count): (&ColumnBins, &usize)| {
        let (zero, rows) = (bins.bin(0.0) as u16, Vec::with_capacity(count));
        Codes::Sparse { zero, rows, bins: Vec::with_capacity(count) }
    };
    let mut codes: Vec<Codes> = bins.iter().zip(&counts[first..]).map(blank).collect();
    let per_row = counts.iter().sum::<usize>() / x.n_rows().max(1);
    let tasks = (per_row / SPARSE_CELLS_PER_TASK).clamp(1, fitwright_core::thread_budget());
    let per_task = bins.len().div_ceil(tasks).max(1);
    let parts = codes.par_chunks_mut(per_task).zip(bins.par_chunks(per_task)).enumerate();
    parts.for_each(|(task, (codes, of_columns))| {
        let first = first + task * per_task;
        for row in 0..x.n_rows() {
            let (columns, values) = x.row(row);
            let from = columns.partition_point(|&column| (column as usize) < first);
            for (&column, &value) in columns[from..].iter().zip(&values[from..]) {
                let at = column as usize - first;
                let Some(Codes::Sparse { zero, rows, bins }) = codes.get_mut(at) else { break };
                let bin = of_columns[at].bin(value) as u16;
                if bin != *zero {
                    rows.push(row as u32);
                    bins.push(bin);
                }
            }
        }
    });
    codes
}
