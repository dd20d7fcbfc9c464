//! Dense matrices of either float type, in any layout.

use std::sync::Arc;

use fitwright_kernel::zeros;
use ndarray::{Array2, ArrayBase, ArrayView2, Axis, Ix2, ShapeBuilder, ViewRepr};
use rayon::prelude::*;

use super::Buffer;
use super::features::Storage;

/// Cells that one task copies or scans, enough to hide the cost of handing it to a thread.
const CELLS_PER_TASK: usize = 1 << 16;

/// `f32` or `f64`: the two types that features can have.
pub trait Float:
    Copy + Default + PartialOrd + Into<f64> + std::fmt::Debug + Send + Sync + 'static
{
    /// The nearest value of this type.
    fn from_f64(value: f64) -> Self;

    /// The values in double precision, copied only if they are not that already.
    fn widen(values: &[Self]) -> Buffer<'_, f64>;

    #[doc(hidden)]
    fn store(dense: Dense<'_, Self>) -> Storage<'_>;
}

impl Float for f32 {
    #[inline]
    fn from_f64(value: f64) -> Self {
        value as f32
    }

    fn widen(values: &[Self]) -> Buffer<'_, f64> {
        values.iter().map(|&value| f64::from(value)).collect::<Vec<_>>().into()
    }

    fn store(dense: Dense<'_, Self>) -> Storage<'_> {
        Storage::F32(dense)
    }
}

impl Float for f64 {
    #[inline]
    fn from_f64(value: f64) -> Self {
        value
    }

    fn widen(values: &[Self]) -> Buffer<'_, f64> {
        Buffer::Borrowed(values)
    }

    fn store(dense: Dense<'_, Self>) -> Storage<'_> {
        Storage::F64(dense)
    }
}

/// A matrix that is borrowed or shared.
#[derive(Debug, Clone)]
pub enum Dense<'a, F> {
    // `ArrayView2`, spelt out: the alias leaves the element type to a projection, which would make
    // every dataset invariant in its lifetime.
    Borrowed(ArrayBase<ViewRepr<&'a F>, Ix2, F>),
    Shared(Arc<Array2<F>>),
}

impl<F: Float> Dense<'_, F> {
    pub(super) fn view(&self) -> ArrayView2<'_, F> {
        match self {
            Self::Borrowed(view) => view.view(),
            Self::Shared(array) => array.view(),
        }
    }

    pub(super) fn into_owned(self) -> Dense<'static, F> {
        match self {
            Self::Borrowed(view) => Dense::Shared(Arc::new(view.to_owned())),
            Self::Shared(array) => Dense::Shared(array),
        }
    }
}

/// The given rows, in the layout of `x`, so that both reading and writing run along memory.
pub(super) fn take_rows<F: Float>(x: ArrayView2<'_, F>, rows: &[usize]) -> Array2<F> {
    let mut taken = zeros_like(x, rows.len());
    if is_by_column(x) {
        (taken.axis_iter_mut(Axis(1)).into_par_iter().zip(x.axis_iter(Axis(1))))
            .with_min_len(lines_per_task(rows.len()))
            .for_each(|(mut to, from)| {
                to.iter_mut().zip(rows).for_each(|(cell, &row)| *cell = from[row]);
            });
    } else {
        (taken.outer_iter_mut().into_par_iter().zip(rows))
            .with_min_len(lines_per_task(x.ncols()))
            .for_each(|(mut to, &row)| to.assign(&x.row(row)));
    }
    taken
}

/// A copy of `x` in which each listed column holds the values beside it.
pub(super) fn with_columns<F: Float, G: Float>(
    x: ArrayView2<'_, F>,
    columns: &[(usize, Vec<f64>)],
) -> Array2<G> {
    let (mut copy, n_rows) = (zeros_like(x, x.nrows()), lines_per_task(x.ncols()));
    let blocks = copy.axis_chunks_iter_mut(Axis(0), n_rows).into_par_iter();
    blocks.zip(x.axis_chunks_iter(Axis(0), n_rows)).enumerate().for_each(
        |(block, (mut to, from))| {
            to.zip_mut_with(&from, |to, &from| *to = G::from_f64(from.into()));
            for (column, values) in columns {
                let cells = to.column_mut(*column).into_iter().zip(&values[block * n_rows..]);
                cells.for_each(|(cell, &value)| *cell = G::from_f64(value));
            }
        },
    );
    copy
}

fn is_by_column<F>(x: ArrayView2<'_, F>) -> bool {
    x.ncols() > 1 && x.strides()[0].abs() < x.strides()[1].abs()
}

/// Zeros with the columns and layout of `x`.
fn zeros_like<F, G: Float>(x: ArrayView2<'_, F>, n_rows: usize) -> Array2<G> {
    let shape = (n_rows, x.ncols()).set_f(is_by_column(x));
    Array2::from_shape_vec(shape, zeros(n_rows * x.ncols())).expect("the length is the shape's")
}

/// The row and column of the first cell, in reading order, that `is_bad`.
pub(super) fn find<F: Float>(
    x: ArrayView2<'_, F>,
    is_bad: impl Fn(f64) -> bool + Sync,
) -> Option<(usize, usize)> {
    // Scanning whole blocks without branching vectorises; the position matters only on failure.
    let any_bad = |cells: &[F]| cells.iter().fold(false, |any, &cell| any | is_bad(cell.into()));
    match x.as_slice_memory_order() {
        Some(cells) if cells.len() <= CELLS_PER_TASK && !any_bad(cells) => None,
        Some(cells) if !cells.par_chunks(CELLS_PER_TASK).any(any_bad) => None,
        _ => x.indexed_iter().find(|&(_, &cell)| is_bad(cell.into())).map(|(at, _)| at),
    }
}

pub(super) fn lines_per_task(line_length: usize) -> usize {
    CELLS_PER_TASK.div_ceil(line_length.max(1))
}
