//! Reading a dense matrix in bands of columns, row by row, whatever its type and layout.

use std::ops::Range;

use fitwright_core::{Features, Matrix, Subset};
use fitwright_kernel::{prefetch_row, vectorized};

/// The most columns in a band.
pub(crate) const BAND: usize = 256;
/// The elements that are converted at a time, and stay in the nearest cache.
const STRIP: usize = 1 << 12;

/// How many columns of `x` to read together. Where they lie apart, each is a stream of its own.
pub(crate) fn band_width(x: &Features<'_>) -> usize {
    let is_by_row = match x.matrix() {
        Matrix::F32(x) => x.is_standard_layout(),
        Matrix::F64(x) => x.is_standard_layout(),
        Matrix::Sparse(_) => true,
    };
    if is_by_row { BAND } else { BAND / 8 }
}

/// Shows `visit` each of these `rows` that has weight, and its values in the `band`. If `visit` is
/// `#[inline(always)]`, its loops over the values become vector code.
pub(crate) fn for_each_row(
    band: &Subset<'_>,
    rows: Range<usize>,
    mut visit: impl FnMut(usize, &[f64]),
) {
    let (rows, mut buffer) = (band.present(rows), Vec::new());
    let mut strips = rows.chunks(STRIP / band.n_columns().max(16)).peekable();
    while let Some(strip) = strips.next() {
        let values = band.read_rows(strip, &mut buffer);
        let next = strips.peek().map(|next| band.memory_of(next)).unwrap_or_default();
        let mut ahead = next.chunks(next.len().div_ceil(strip.len()).max(1));
        vectorized(
            #[inline(always)]
            || {
                for (&row, values) in strip.iter().zip(values) {
                    ahead.next().unwrap_or_default().iter().for_each(|run| prefetch_row(run));
                    visit(row, values);
                }
            },
        );
    }
}
