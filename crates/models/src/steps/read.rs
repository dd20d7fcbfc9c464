//! Reading a matrix a row at a time.

use std::ops::Range;

use fitwright_core::{Features, Float, Matrix};
use ndarray::{ArrayView2, s};

/// Whether it is dense, in single precision.
pub fn is_f32(x: &Features<'_>) -> bool {
    matches!(x.matrix(), Matrix::F32(_))
}

/// Reads single rows of any storage.
#[derive(Debug)]
pub struct RowReader<'a> {
    matrix: Matrix<'a>,
    x: &'a Features<'a>,
    /// The rows that are in `elements`, one after another.
    held: Range<usize>,
    elements: Vec<f64>,
}

impl<'a> RowReader<'a> {
    /// A reader of these rows.
    pub fn new(x: &'a Features<'a>) -> Self {
        Self { matrix: x.matrix(), x, held: 0..0, elements: vec![0.0; x.n_columns()] }
    }

    /// The elements of one row.
    #[inline]
    pub fn read(&mut self, row: usize) -> &[f64] {
        if !self.held.contains(&row) {
            let count = match &self.matrix {
                Matrix::F32(x) => copy_rows(x, row, &mut self.elements),
                Matrix::F64(x) => copy_rows(x, row, &mut self.elements),
                Matrix::Sparse(_) => {
                    self.x.copy_row(row, &mut self.elements);
                    1
                }
            };
            self.held = row..row + count;
        }
        let width = self.x.n_columns();
        &self.elements[(row - self.held.start) * width..][..width]
    }
}

/// Copies the row `top`, or a strip from there if the elements of a row lie apart, and counts the rows.
#[inline]
fn copy_rows<F: Float>(x: &ArrayView2<'_, F>, top: usize, out: &mut Vec<f64>) -> usize {
    if let Some(elements) = x.row(top).to_slice() {
        out.iter_mut().zip(elements).for_each(|(to, &from)| *to = from.into());
        return 1;
    }
    let (width, count) = (x.ncols(), (2048 / x.ncols()).max(8).min(x.nrows() - top));
    out.resize(count * width, 0.0);
    for (at, column) in x.slice(s![top..top + count, ..]).columns().into_iter().enumerate() {
        out.chunks_exact_mut(width).enumerate().for_each(|(row, to)| to[at] = column[row].into());
    }
    count
}
