//! The training rows, in the precision they came in.

use fitwright_core::{Error, Features, Float, Matrix, Result, SparseRows, bail};
use ndarray::{Array2, ArrayView2};
use rayon::prelude::*;
use serde::{Deserialize, Serialize, Serializer};

use super::WHO;
use crate::Distance;

/// The largest value whose squared differences can be summed.
const LIMIT: f64 = 1e145;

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
        fn dense<F: Float>(x: ArrayView2<'_, F>, rows: &[usize]) -> Array2<F> {
            let mut copy = Array2::from_elem((rows.len(), x.ncols()), F::default());
            let lines = copy.outer_iter_mut().into_par_iter().zip(rows).with_min_len(1 << 10);
            lines.for_each(|(mut to, &row)| to.assign(&x.row(row)));
            copy
        }
        Ok(match x.matrix() {
            Matrix::F32(x) => Self::F32(dense(x, rows)),
            Matrix::F64(x) => Self::F64(dense(x, rows)),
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
            Self::F32(x) => x.fold(true, |all, value| all & value.is_finite()),
            Self::F64(x) => x.fold(true, |all, &value| all & is_in_range(value)),
            Self::Sparse(x) => x.0.values().iter().all(|&value| is_in_range(value)),
        }
    }

    /// The exact cost between a row and a dense query.
    pub(super) fn cost(&self, distance: Distance, row: usize, query: &[f64]) -> f64 {
        let cells = query.iter().enumerate();
        match self {
            Self::F32(x) => {
                distance.cost(x.row(row).iter().zip(query).map(|(&a, b)| f64::from(a) - b))
            }
            Self::F64(x) => distance.cost(x.row(row).iter().zip(query).map(|(a, b)| a - b)),
            Self::Sparse(_) => distance.cost(cells.map(|(at, value)| self.cell(row, at) - value)),
        }
    }

    #[inline(always)]
    pub(super) fn cell(&self, row: usize, column: usize) -> f64 {
        match self {
            Self::F32(x) => x[[row, column]].into(),
            Self::F64(x) => x[[row, column]],
            Self::Sparse(x) => {
                let (columns, values) = x.0.row(row);
                columns.binary_search(&(column as u32)).map_or(0.0, |at| values[at])
            }
        }
    }
}

#[inline]
fn is_in_range(value: f64) -> bool {
    value.abs() <= LIMIT
}

/// Refuses the `cells` of a row of `x` if distances from them would not be finite.
pub(super) fn check_row(x: &Features<'_>, row: usize, cells: &[f64]) -> Result<()> {
    let Some(at) = cells.iter().position(|&value| !is_in_range(value)) else { return Ok(()) };
    let (value, column) = (cells[at], x.schema().describe(at));
    if value.is_nan() {
        bail!(Data, "{WHO} cannot use a missing value (NaN) in row {row} of {column}; impute it");
    }
    bail!(Data, "{WHO} cannot use the value {value:e} in row {row} of {column}")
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
