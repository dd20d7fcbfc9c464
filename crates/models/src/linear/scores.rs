//! The scores of linear models.

use fitwright_core::{Features, Matrix, Subset};
use fitwright_kernel::vector::{dot_with, sparse_dot};
use fitwright_kernel::{prefer_huge_pages, prefetch_row};
use ndarray::{Array2, ArrayView2, ArrayViewMut2, Axis};
use pulp::{Simd, WithSimd};
use rayon::prelude::*;

/// Entries of a feature matrix that one task reads.
const ENTRIES_PER_TASK: usize = 1 << 16;
/// How far ahead short rows are fetched. The processor sees long ones coming by itself.
const ENTRIES_AHEAD: usize = 512;

/// `x · slopesᵀ + intercepts`: a column of scores for each row of `slopes`.
///
/// A dense row's score is exactly `dot(row, slopes) + intercept`, whatever the layout and the
/// other rows. A value that is not finite makes its row's scores so, which spares a scan of `x`.
pub fn linear_scores(
    x: &Features<'_>,
    slopes: ArrayView2<'_, f64>,
    intercepts: &[f64],
) -> Array2<f64> {
    assert_eq!(slopes.dim(), (intercepts.len(), x.n_columns()));
    let (count, width) = slopes.dim();
    let slopes = slopes.as_standard_layout();
    let slopes = slopes.as_slice().expect("a standard layout");

    let (subset, entries_per_row) = (Subset::new(x), Subset::new(x).entries_per_row());
    let step = (ENTRIES_PER_TASK / entries_per_row).max(8);
    let score_block = |buffer: &mut Vec<f64>, (block, mut out): (usize, ArrayViewMut2<'_, f64>)| {
        let rows: Vec<usize> = (block * step..).take(out.nrows()).collect();
        let out = out.as_slice_mut().expect("whole rows");
        let Matrix::Sparse(x) = x.matrix() else {
            let rows = &subset.read_rows(&rows, buffer);
            return fitwright_kernel::arch().dispatch(DenseScores {
                rows,
                slopes,
                intercepts,
                out,
            });
        };
        for (scores, row) in out.chunks_exact_mut(count.max(1)).zip(rows) {
            for (k, score) in scores.iter_mut().enumerate() {
                *score = sparse_dot(x.row(row), &slopes[k * width..][..width]) + intercepts[k];
            }
        }
    };
    let mut scores = Array2::zeros((x.n_rows(), count));
    prefer_huge_pages(scores.as_slice_mut().expect("new"));
    if x.n_rows() <= step {
        score_block(&mut Vec::new(), (0, scores.view_mut()));
    } else {
        let blocks = scores.axis_chunks_iter_mut(Axis(0), step).into_par_iter().enumerate();
        blocks.for_each_init(Vec::new, score_block);
    }
    scores
}

struct DenseScores<'a> {
    rows: &'a [&'a [f64]],
    slopes: &'a [f64],
    intercepts: &'a [f64],
    out: &'a mut [f64],
}

impl WithSimd for DenseScores<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self { rows, slopes, intercepts, out } = self;
        let rows_ahead = rows.first().map_or(0, |row| ENTRIES_AHEAD / (row.len() + 1));
        let by_row = rows.iter().zip(out.chunks_exact_mut(intercepts.len().max(1)));
        for (position, (row, scores)) in by_row.enumerate() {
            if let Some(ahead) = rows.get(position + rows_ahead).filter(|_| rows_ahead > 0) {
                prefetch_row(ahead);
            }
            for (k, (score, intercept)) in scores.iter_mut().zip(intercepts).enumerate() {
                *score = dot_with(simd, row, &slopes[k * row.len()..]) + intercept;
            }
        }
    }
}
