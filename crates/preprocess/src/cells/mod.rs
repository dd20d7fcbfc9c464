//! Reading and writing the cells of any storage, in parallel and in an order fixed by the shape.

mod build;
mod join;
mod map;
mod order;
mod summary;

pub(crate) use build::{dense_rows, sparse_rows};
use fitwright_core::{Features, Float, Matrix};
pub(crate) use join::side_by_side;
pub(crate) use map::{Mapped, map_cells, map_dense, map_sparse};
use ndarray::ArrayView2;
pub(crate) use order::{heaviest, map_columns};
pub(crate) use summary::{Summary, moments, summaries};

/// Cells that one task handles, enough to hide the cost of handing it to a thread.
const CELLS_PER_TASK: usize = 1 << 16;

pub(crate) fn is_single(x: &Features<'_>) -> bool {
    matches!(x.matrix(), Matrix::F32(_))
}

/// The weight of a row.
#[inline]
pub(crate) fn weight(weights: Option<&[f64]>, row: usize) -> f64 {
    weights.map_or(1.0, |weights| weights[row])
}

/// Reads single rows of any storage.
pub(crate) struct RowReader<'a> {
    matrix: Matrix<'a>,
    x: &'a Features<'a>,
    row: Vec<f64>,
}

impl<'a> RowReader<'a> {
    pub(crate) fn new(x: &'a Features<'a>) -> Self {
        Self { matrix: x.matrix(), x, row: vec![0.0; x.n_columns()] }
    }

    #[inline]
    pub(crate) fn read(&mut self, row: usize) -> &[f64] {
        fn copy<F: Float>(x: &ArrayView2<'_, F>, row: usize, out: &mut [f64]) {
            let cells = x.row(row);
            match cells.to_slice() {
                Some(cells) => out.iter_mut().zip(cells).for_each(|(to, &from)| *to = from.into()),
                None => out.iter_mut().enumerate().for_each(|(at, to)| *to = cells[at].into()),
            }
        }
        match &self.matrix {
            Matrix::F32(x) => copy(x, row, &mut self.row),
            Matrix::F64(x) => copy(x, row, &mut self.row),
            Matrix::Sparse(_) => self.x.copy_row(row, &mut self.row),
        }
        &self.row
    }
}
