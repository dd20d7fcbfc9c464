//! The factorisations on faer. They ignore its process-wide setting for threads.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt::factor as llt;
use faer::linalg::evd;
use faer::linalg::qr::no_pivoting::factor as qr;
use faer::{Mat, MatMut, diag::Diag};
use fitwright_core::thread_budget;
use ndarray::{Array2, ArrayView2};

use super::threads::{in_parallel, operations};
use crate::product::as_faer;

/// A row-major matrix whose upper triangle is the factor.
pub(super) fn cholesky(mut a: Array2<f64>) -> Option<Array2<f64>> {
    let order = a.nrows();
    // Read by columns, the same memory is the transpose, and faer's lower factor is our upper one.
    let lower = MatMut::from_column_major_slice_mut(a.as_slice_mut()?, order, order);
    let factored = in_parallel(operations([order; 3]) / 3.0, thread_budget(), |par| {
        let needed = llt::cholesky_in_place_scratch::<f64>(order, par, Default::default());
        let mut scratch = MemBuffer::new(needed);
        let stack = MemStack::new(&mut scratch);
        llt::cholesky_in_place(lower, Default::default(), par, stack, Default::default())
    });
    factored.ok()?;
    Some(a)
}

/// A matrix whose upper triangle is the `R` of `x = QR`.
pub(super) fn qr_triangle(x: ArrayView2<'_, f64>) -> Array2<f64> {
    let (m, n) = x.dim();
    let mut work = as_faer(x, &mut Vec::new()).to_owned();
    let block = qr::recommended_block_size::<f64>(m, n);
    let mut reflectors = Mat::zeros(block, m.min(n));
    in_parallel(2.0 * operations([m, n, m.min(n)]), thread_budget(), |par| {
        let needed = qr::qr_in_place_scratch::<f64>(m, n, block, par, Default::default());
        let mut scratch = MemBuffer::new(needed);
        let stack = MemStack::new(&mut scratch);
        qr::qr_in_place(work.as_mut(), reflectors.as_mut(), par, stack, Default::default())
    });
    Array2::from_shape_fn((m.min(n), n), |at| work[at])
}

pub(super) fn symmetric_eigen(
    a: ArrayView2<'_, f64>,
    threads: usize,
) -> Option<(Vec<f64>, Array2<f64>)> {
    let order = a.nrows();
    let (mut values, mut vectors) = (Diag::zeros(order), Mat::zeros(order, order));
    let wanted = evd::ComputeEigenvectors::Yes;
    let decomposed = in_parallel(9.0 * operations([order; 3]), threads, |par| {
        let needed = evd::self_adjoint_evd_scratch::<f64>(order, wanted, par, Default::default());
        evd::self_adjoint_evd(
            as_faer(a, &mut Vec::new()),
            values.as_mut(),
            Some(vectors.as_mut()),
            par,
            MemStack::new(&mut MemBuffer::new(needed)),
            Default::default(),
        )
    });
    decomposed.ok()?;
    let values = values.column_vector().iter().copied().collect();
    Some((values, Array2::from_shape_fn((order, order), |at| vectors[at])))
}
