//! What a dataset alone does to the matrices and buffers that it holds.

use std::sync::Arc;

use ndarray::{Array2, ShapeBuilder};
use rayon::prelude::*;

use crate::data::dense::{Dense, lines_per_task, take_rows};
use crate::data::features::Storage;
use crate::{Buffer, Features, Float, Matrix};

impl<T: Clone> Buffer<'_, T> {
    /// The values at `rows`, which the caller has checked.
    pub(crate) fn take(&self, rows: &[usize]) -> Buffer<'static, T> {
        let values = &**self;
        rows.iter().map(|&row| values[row].clone()).collect::<Vec<_>>().into()
    }
}

impl Features<'_> {
    /// Only these rows, which must exist and ascend. The values stay where they are if nothing
    /// else holds them.
    pub(crate) fn keep_rows(self, rows: &[usize]) -> Features<'static> {
        let kept: Features<'_> = match self.storage {
            Storage::F32(x) => keep_rows(x, rows).into(),
            Storage::F64(x) => keep_rows(x, rows).into(),
            Storage::Sparse(x) => x.take_rows(rows).into(),
        };
        kept.relabelled(self.schema)
    }

    /// The memory that a copy of the values takes.
    pub(crate) fn n_bytes(&self) -> usize {
        match self.matrix() {
            Matrix::F32(x) => 4 * x.len(),
            Matrix::F64(x) => 8 * x.len(),
            Matrix::Sparse(x) => 12 * x.values().len(),
        }
    }

    /// The same values without the record of a table, which only a model's outermost schema keeps.
    pub(crate) fn without_inputs(self) -> Self {
        Self { schema: self.schema.without_inputs(), ..self }
    }
}

/// Keeps only these rows, which must ascend, and gives the rest of the memory back. A matrix that
/// is shared or is not one block of columns is copied instead.
fn keep_rows<F: Float>(x: Dense<'_, F>, rows: &[usize]) -> Array2<F> {
    let owned = match x {
        Dense::Shared(array) => Arc::try_unwrap(array).map_err(Dense::Shared),
        borrowed => Err(borrowed),
    };
    let x = match owned {
        Ok(x) if x.t().is_standard_layout() => x,
        Ok(x) => return take_rows(x.view(), rows),
        Err(x) => return take_rows(x.view(), rows),
    };
    let ((n_rows, n_columns), n_kept) = (x.dim(), rows.len());
    let (mut cells, start) = x.into_raw_vec_and_offset();
    let start = start.unwrap_or(0);
    let columns = cells[start..][..n_rows * n_columns].par_chunks_mut(n_rows.max(1));
    columns.with_min_len(lines_per_task(n_rows)).for_each(|column| {
        rows.iter().enumerate().for_each(|(to, &from)| column[to] = column[from]);
    });
    for column in 0..n_columns {
        let from = start + column * n_rows;
        cells.copy_within(from..from + n_kept, column * n_kept);
    }
    cells.truncate(n_kept * n_columns);
    cells.shrink_to_fit();
    Array2::from_shape_vec((n_kept, n_columns).f(), cells).expect("a cell for each row and column")
}
