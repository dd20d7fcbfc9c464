//! The factorisations on LAPACK, through ndarray-linalg.

use ndarray::{Array2, ArrayView2, ShapeBuilder};
use ndarray_linalg::{CholeskyInto, EighInto, QRInto, UPLO};

/// A row-major matrix whose upper triangle is the factor.
pub(super) fn cholesky(a: Array2<f64>) -> Option<Array2<f64>> {
    Some(a.cholesky_into(UPLO::Upper).ok()?.as_standard_layout().into_owned())
}

/// A matrix whose upper triangle is the `R` of `x = QR`.
pub(super) fn qr_triangle(x: ArrayView2<'_, f64>) -> Array2<f64> {
    by_column(x).qr_into().expect("LAPACK's QR fails only on an impossible shape").1
}

/// LAPACK chooses its own threads.
pub(super) fn symmetric_eigen(
    a: ArrayView2<'_, f64>,
    _threads: usize,
) -> Option<(Vec<f64>, Array2<f64>)> {
    let (values, vectors) = by_column(a).eigh_into(UPLO::Lower).ok()?;
    Some((values.to_vec(), vectors.as_standard_layout().into_owned()))
}

fn by_column(a: ArrayView2<'_, f64>) -> Array2<f64> {
    Array2::from_shape_fn(a.dim().f(), |at| a[at])
}
