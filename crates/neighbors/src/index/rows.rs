//! The training rows, in the precision they came in.

use fitwright_core::{Error, Features, Float, Matrix, Result, SparseRows, bail};
use fitwright_kernel::vectorized;
use ndarray::{Array2, ArrayView2, aview_mut1};
use rayon::prelude::*;
use serde::{Deserialize, Serialize, Serializer};

use super::top_k::{Bounded, TopK};
use super::{WHO, aligned};
use crate::Distance;

/// The largest value whose squared differences can be summed.
const LIMIT: f64 = 1e145;
/// Cells that are worth handing to another thread.
pub(super) const CELLS_PER_TASK: usize = 1 << 15;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Rows {
    F32(Array2<f32>),
    F64(Array2<f64>),
    Sparse(Sparse),
}

impl Rows {
    /// A row-major copy of these rows.
    pub(super) fn copy(x: &Features<'_>, rows: &[usize]) -> Result<Self> {
        fn dense<F: Float>(x: ArrayView2<'_, F>, rows: &[usize]) -> Result<Array2<F>> {
            let mut copy = aligned::zeros(rows.len() * x.ncols())?;
            let lines = copy.par_chunks_mut(x.ncols().max(1)).zip(rows);
            (lines.with_min_len(CELLS_PER_TASK.div_ceil(x.ncols().max(1))))
                .for_each(|(to, &row)| aview_mut1(to).assign(&x.row(row)));
            Array2::from_shape_vec((rows.len(), x.ncols()), copy).map_err(Error::other)
        }
        Ok(match x.matrix() {
            Matrix::F32(x) => Self::F32(dense(x, rows)?),
            Matrix::F64(x) => Self::F64(dense(x, rows)?),
            Matrix::Sparse(all) if rows.len() == all.n_rows() => {
                Self::Sparse(Sparse(all.clone().into_owned()))
            }
            Matrix::Sparse(_) => {
                Self::copy(&x.take_rows(rows)?, &(0..rows.len()).collect::<Vec<_>>())?
            }
        })
    }

    pub(super) fn shape(&self) -> (usize, usize) {
        match self {
            Self::F32(x) => x.dim(),
            Self::F64(x) => x.dim(),
            Self::Sparse(x) => (x.0.n_rows(), x.0.n_columns()),
        }
    }

    pub(super) fn is_in_range(&self) -> bool {
        match self {
            Self::F32(x) => Dense::of(x).cells.par_chunks(CELLS_PER_TASK).all(are_in_range),
            Self::F64(x) => Dense::of(x).cells.par_chunks(CELLS_PER_TASK).all(are_in_range),
            Self::Sparse(x) => are_in_range(x.0.values()),
        }
    }

    /// Offers each of `rows` at its exact cost from a dense query. These rows must be dense too.
    pub(super) fn measure(
        &self,
        distance: Distance,
        query: &[f64],
        rows: &[Bounded],
        best: &mut TopK,
    ) {
        match self {
            Self::F32(x) => Dense::of(x).measure(distance, query, rows, best),
            Self::F64(x) => Dense::of(x).measure(distance, query, rows, best),
            Self::Sparse(_) => unreachable!("sparse rows are searched through their postings"),
        }
    }
}

/// Dense rows, end to end.
#[derive(Clone, Copy)]
pub(super) struct Dense<'a, F> {
    pub(super) cells: &'a [F],
    pub(super) n_columns: usize,
}

impl<'a, F: Float> Dense<'a, F> {
    /// Rows are row-major, whether they were copied or loaded.
    pub(super) fn of(x: &'a Array2<F>) -> Self {
        Self { cells: x.as_slice().unwrap_or_default(), n_columns: x.ncols() }
    }

    #[inline(always)]
    pub(super) fn n_rows(self) -> usize {
        self.cells.len() / self.n_columns
    }

    #[inline(always)]
    pub(super) fn row(self, row: usize) -> &'a [F] {
        &self.cells[row * self.n_columns..][..self.n_columns]
    }

    /// Each sum waits for its last term, so several keep step.
    fn measure(self, distance: Distance, query: &[f64], rows: &[Bounded], best: &mut TopK) {
        const INTERLEAVED: usize = 5;
        for rows in rows.chunks(INTERLEAVED) {
            let cells: [&[F]; INTERLEAVED] = std::array::from_fn(|at| {
                &self.row(rows[at.min(rows.len() - 1)].row as usize)[..query.len()]
            });
            let mut costs = [0.0; INTERLEAVED];
            for (column, value) in query.iter().enumerate() {
                for (cost, cells) in costs.iter_mut().zip(cells) {
                    *cost += distance.term(cells[column].into() - value);
                }
            }
            costs.into_iter().zip(rows).for_each(|(cost, row)| best.offer(cost, row.row));
        }
    }
}

/// Whether distances from these cells are finite.
pub(super) fn are_in_range<F: Float>(cells: &[F]) -> bool {
    vectorized(
        #[inline(always)]
        || cells.iter().fold(true, |all, &cell| all & (cell.into().abs() <= LIMIT)),
    )
}

/// The columns and values of a row's cells other than 0, unless one of them is out of range.
pub(crate) fn nonzero_values(x: &Features<'_>, row: usize) -> Result<Vec<(u32, f64)>> {
    let mut cells: Vec<(u32, f64)> = match x.matrix() {
        Matrix::F32(x) => (0..).zip(x.row(row).iter().map(|&cell| cell.into())).collect(),
        Matrix::F64(x) => (0..).zip(x.row(row).iter().copied()).collect(),
        Matrix::Sparse(x) => x.row(row).0.iter().copied().zip(x.row(row).1.to_vec()).collect(),
    };
    cells.retain(|&(_, value)| value != 0.0);
    let is_bad = |value: f64| value.is_nan() || value.abs() > LIMIT;
    let Some(&(at, value)) = cells.iter().find(|cell| is_bad(cell.1)) else { return Ok(cells) };
    let (column, name) = (x.schema().describe(at as usize), x.schema().name(at as usize));
    if value.is_nan() {
        bail!(
            Data { column: name, row: row },
            "{WHO} cannot use a missing value (NaN) in row {row} of {column}; impute it"
        );
    }
    bail!(
        Data { column: name, row: row },
        "{WHO} cannot use the value {value:e} in row {row} of {column}"
    )
}

/// Sparse rows, saved as their width, offsets, columns and values.
#[derive(Deserialize)]
#[serde(try_from = "SparseParts")]
pub(super) struct Sparse(pub(super) SparseRows<'static>);

type SparseParts = (usize, Vec<usize>, Vec<u32>, Vec<f64>);

impl Serialize for Sparse {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (self.0.n_columns(), self.0.offsets(), self.0.columns(), self.0.values())
            .serialize(serializer)
    }
}

impl TryFrom<SparseParts> for Sparse {
    type Error = Error;

    fn try_from((n_columns, offsets, columns, values): SparseParts) -> Result<Self> {
        SparseRows::new(n_columns, offsets, columns, values).map(Self)
    }
}
