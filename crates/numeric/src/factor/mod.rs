//! The seam between fitwright and a linear-algebra library.
//!
//! A back end supplies three functions: `cholesky`, `qr_triangle` and `symmetric_eigen`. Products
//! and triangular solves are the same on both.

#[cfg_attr(not(feature = "lapack"), path = "with_faer.rs")]
#[cfg_attr(feature = "lapack", path = "with_lapack.rs")]
mod backend;
mod threads;

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use faer::linalg::triangular_solve::solve_upper_triangular_in_place;
use faer::{MatMut, MatRef};
use fitwright_core::{Context, Error, ErrorKind, Progress, Result, thread_budget};
use ndarray::{Array2, ArrayView2};

use self::threads::{in_parallel, operations};
use crate::{add_scaled, dot, product};

/// From this order on, an eigendecomposition takes long enough to be worth interrupting.
const SLOW_ORDER: usize = 600;

/// An upper triangular `R` that stands for the symmetric matrix `A = RᵀR`.
#[derive(Debug, Clone, PartialEq)]
pub struct Cholesky {
    upper: Array2<f64>,
}

impl Cholesky {
    /// Factors the symmetric matrix with this upper triangle, or gives `None` if it is not
    /// positive definite.
    pub fn new(a: Array2<f64>) -> Option<Self> {
        assert!(a.is_square());
        let a = if a.is_standard_layout() { a } else { a.as_standard_layout().into_owned() };
        let factor = Self::from_upper(if a.is_empty() { a } else { backend::cholesky(a)? });
        factor.upper.diag().iter().all(|&pivot| pivot > 0.0 && pivot.is_finite()).then_some(factor)
    }

    /// The factor of `XᵀX` from the QR factorisation of `x`, which does not square its condition
    /// number. It is singular if the columns of `x` are dependent.
    pub fn of_rows(x: ArrayView2<'_, f64>) -> Self {
        let mut upper = Array2::zeros((x.ncols(), x.ncols()));
        if !x.is_empty() {
            let top = backend::qr_triangle(x);
            upper.slice_mut(ndarray::s![..top.nrows(), ..]).assign(&top);
        }
        Self::from_upper(upper)
    }

    /// The factor that is the upper triangle of this square, row-major matrix.
    pub fn from_upper(mut upper: Array2<f64>) -> Self {
        let order = upper.nrows();
        let entries = upper.as_slice_mut().expect("row-major");
        (0..order).for_each(|i| entries[i * order..][..i].fill(0.0));
        Self { upper }
    }

    /// `R`, with zeros below the diagonal.
    pub fn upper(&self) -> &Array2<f64> {
        &self.upper
    }

    /// Each row of `R` from the diagonal on. The square is given back as they are copied.
    pub(crate) fn into_rows(self) -> Vec<Vec<f64>> {
        const ROWS_PER_RELEASE: usize = 32;
        let order = self.upper.nrows();
        let (mut entries, mut rows) = (self.upper.into_raw_vec_and_offset().0, Vec::new());
        for i in (0..order).rev() {
            rows.push(entries[i * order + i..].to_vec());
            entries.truncate(i * order);
            if i % ROWS_PER_RELEASE == 0 {
                entries.shrink_to_fit();
            }
        }
        rows.reverse();
        rows
    }

    fn entries(&self) -> &[f64] {
        self.upper.as_slice().expect("row-major")
    }

    /// Row `i` of `R`, from the diagonal on.
    fn row(&self, i: usize) -> &[f64] {
        let order = self.upper.nrows();
        &self.entries()[i * order + i..(i + 1) * order]
    }

    /// Replaces `b` by `A⁻¹ b`.
    pub fn solve(&self, b: &mut [f64]) {
        substitute_forward(|i| self.row(i), b);
        self.solve_upper(b);
    }

    /// Replaces `b` by `R⁻¹ b`.
    pub fn solve_upper(&self, b: &mut [f64]) {
        substitute_back(|i| self.row(i), b);
    }

    /// `R⁻¹`, whose product with its own transpose is `A⁻¹`.
    pub fn inverse_upper(&self) -> Array2<f64> {
        let order = self.upper.nrows();
        let mut inverse = Array2::eye(order);
        let upper = MatRef::from_row_major_slice(self.entries(), order, order);
        let to =
            MatMut::from_row_major_slice_mut(inverse.as_slice_mut().expect("new"), order, order);
        in_parallel(operations([order; 3]), thread_budget(), |par| {
            solve_upper_triangular_in_place(upper, to, par)
        });
        inverse
    }

    /// `A⁻¹`.
    pub fn inverse(&self) -> Array2<f64> {
        let root = self.inverse_upper();
        product(root.view(), root.t())
    }

    /// An estimate from above of the smallest eigenvalue of `A`, by inverse iteration.
    pub fn smallest_eigenvalue(&self) -> f64 {
        // No pattern of dependent columns is orthogonal to an irrational start.
        let mut v: Vec<f64> = (1..=self.upper.nrows()).map(|i| (i as f64).powi(2).sin()).collect();
        for _ in 0..3 {
            let norm = dot(&v, &v).sqrt();
            v.iter_mut().for_each(|v| *v /= norm);
            self.solve(&mut v);
        }
        let estimate = dot(&v, &v).sqrt().recip();
        if estimate.is_nan() { 0.0 } else { estimate }
    }
}

/// Solves `Rᵀ z = b` in place, where `row(i)` is row `i` of `R` from the diagonal on.
pub(crate) fn substitute_forward<'a>(row: impl Fn(usize) -> &'a [f64], b: &mut [f64]) {
    for i in 0..b.len() {
        let (row, (done, rest)) = (row(i), b.split_at_mut(i + 1));
        done[i] /= row[0];
        add_scaled(rest, -done[i], &row[1..]);
    }
}

/// Solves `R z = b` in place.
pub(crate) fn substitute_back<'a>(row: impl Fn(usize) -> &'a [f64], b: &mut [f64]) {
    for i in (0..b.len()).rev() {
        let row = row(i);
        b[i] = (b[i] - dot(&row[1..], &b[i + 1..])) / row[0];
    }
}

/// The eigenvalues of a symmetric matrix in ascending order, and its eigenvectors as columns.
///
/// A back end cannot be interrupted. So a large matrix is decomposed on threads of its own while
/// this one reports to `cx`, and if that cancels, they are left to finish unheeded.
pub fn symmetric_eigen(
    a: ArrayView2<'_, f64>,
    cx: &Context<'_>,
) -> Result<(Vec<f64>, Array2<f64>)> {
    assert!(a.is_square());
    if a.is_empty() {
        return Ok((Vec::new(), a.to_owned()));
    }
    // Neither back end is at its best far from unit scale.
    let scale = a.iter().fold(f64::MIN_POSITIVE, |largest, entry| entry.abs().max(largest));
    let (scaled, threads) = (&a / scale, thread_budget());
    let decomposition = match a.nrows() {
        _ if !a.iter().all(|entry| entry.is_finite()) => None,
        ..SLOW_ORDER => backend::symmetric_eigen(scaled.view(), threads),
        _ => {
            let (sender, receiver) = mpsc::channel();
            std::thread::Builder::new()
                .spawn(move || _ = sender.send(backend::symmetric_eigen(scaled.view(), threads)))?;
            loop {
                cx.report(Progress::new("decompositions", 0, 1))?;
                match receiver.recv_timeout(Duration::from_millis(200)) {
                    Err(RecvTimeoutError::Timeout) => {}
                    outcome => break outcome.ok().flatten(),
                }
            }
        }
    };
    match decomposition {
        Some((values, vectors)) => Ok((values.iter().map(|v| v * scale).collect(), vectors)),
        None => Err(Error::new(ErrorKind::Convergence, "an eigendecomposition did not converge")),
    }
}
