//! The factorisations on LAPACK, through lax.

use lax::layout::MatrixLayout;
use lax::{Lapack, UPLO};
use ndarray::{Array2, ArrayView2, ShapeBuilder, s};

/// A row-major matrix whose upper triangle is the factor.
pub(super) fn cholesky(mut a: Array2<f64>) -> Option<Array2<f64>> {
    let order = a.nrows().try_into().ok()?;
    // Read by columns, the same memory is the transpose, whose lower factor is our upper one.
    let layout = MatrixLayout::F { col: order, lda: order };
    f64::cholesky(layout, UPLO::Lower, a.as_slice_mut()?).ok()?;
    Some(a)
}

/// A matrix whose upper triangle is the `R` of `x = QR`.
pub(super) fn qr_triangle(x: ArrayView2<'_, f64>) -> Array2<f64> {
    let (reflected, _) = on_copy(x, |layout, x| f64::householder(layout, x).ok())
        .expect("LAPACK's QR fails only on an impossible shape");
    reflected.slice_move(s![..x.nrows().min(x.ncols()), ..])
}

/// LAPACK chooses its own threads.
pub(super) fn symmetric_eigen(
    a: ArrayView2<'_, f64>,
    _threads: usize,
) -> Option<(Vec<f64>, Array2<f64>)> {
    let (vectors, values) = on_copy(a, |layout, a| f64::eigh(true, layout, UPLO::Lower, a).ok())?;
    Some((values, vectors.as_standard_layout().into_owned()))
}

/// Runs a routine on a column-major copy of `a`, and gives what it leaves there and what it returns.
fn on_copy<T>(
    a: ArrayView2<'_, f64>,
    routine: impl FnOnce(MatrixLayout, &mut [f64]) -> Option<T>,
) -> Option<(Array2<f64>, T)> {
    let layout =
        MatrixLayout::F { col: a.ncols().try_into().ok()?, lda: a.nrows().try_into().ok()? };
    let mut copy = Array2::from_shape_fn(a.dim().f(), |at| a[at]);
    let returned = routine(layout, copy.as_slice_memory_order_mut()?)?;
    Some((copy, returned))
}
