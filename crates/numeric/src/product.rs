//! Matrix products.

use faer::linalg::matmul::matmul;
use faer::{Accum, MatMut, MatRef, Par};
use ndarray::{Array2, ArrayView2, ArrayViewMut2};

/// The product `a · b`, on one thread.
pub fn product(a: ArrayView2<'_, f64>, b: ArrayView2<'_, f64>) -> Array2<f64> {
    let mut out = Array2::zeros((a.nrows(), b.ncols()));
    write_product(out.view_mut(), a, b);
    out
}

/// Writes `a · b` to `to`, on one thread. `to` must be contiguous and row-major.
pub fn write_product(
    mut to: ArrayViewMut2<'_, f64>,
    a: ArrayView2<'_, f64>,
    b: ArrayView2<'_, f64>,
) {
    let (n_rows, n_columns) = to.dim();
    let entries = to.as_slice_mut().expect("a row-major destination");
    let to = MatMut::from_row_major_slice_mut(entries, n_rows, n_columns);
    let (mut a_copy, mut b_copy) = (Vec::new(), Vec::new());
    matmul(to, Accum::Replace, as_faer(a, &mut a_copy), as_faer(b, &mut b_copy), 1.0, Par::Seq);
}

/// The matrix as faer takes it, through `copy` only if it is not contiguous.
pub(crate) fn as_faer<'a: 'b, 'b>(
    a: ArrayView2<'a, f64>,
    copy: &'b mut Vec<f64>,
) -> MatRef<'b, f64> {
    let (n_rows, n_columns) = a.dim();
    if let Some(entries) = a.to_slice() {
        MatRef::from_row_major_slice(entries, n_rows, n_columns)
    } else if let Some(entries) = a.reversed_axes().to_slice() {
        MatRef::from_column_major_slice(entries, n_rows, n_columns)
    } else {
        copy.extend(a.iter());
        MatRef::from_row_major_slice(copy, n_rows, n_columns)
    }
}
