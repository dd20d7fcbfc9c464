//! Reading some rows and columns of any feature matrix, a block at a time.

use std::ops::Range;

use crate::{Features, Float, Matrix};
use fitwright_kernel::vectorized;
use ndarray::{ArrayView2, s};

/// Some rows and columns of a feature matrix, with their weights and targets. Nothing is copied.
///
/// `weights` and `y` are indexed by the rows of `x`, whichever `rows` are chosen.
#[derive(Debug, Clone, Copy)]
pub struct Subset<'a> {
    /// The whole matrix.
    pub x: &'a Features<'a>,
    /// A target, which counts as one more column after the others.
    pub y: Option<&'a [f64]>,
    /// Weights, none negative. A row of weight zero is absent.
    pub weights: Option<&'a [f64]>,
    /// The chosen rows, or all.
    pub rows: Option<&'a [usize]>,
    /// The chosen columns in ascending order, or all.
    pub columns: Option<&'a [usize]>,
}

impl<'a> Subset<'a> {
    /// All of `x`, with no target and no weights.
    pub fn new(x: &'a Features<'a>) -> Self {
        Self { x, y: None, weights: None, rows: None, columns: None }
    }

    /// The number of chosen rows.
    pub fn n_rows(&self) -> usize {
        self.rows.map_or_else(|| self.x.n_rows(), <[usize]>::len)
    }

    /// The number of chosen columns, without the target.
    pub fn n_columns(&self) -> usize {
        self.columns.map_or_else(|| self.x.n_columns(), <[usize]>::len)
    }

    /// How many values reading one row takes on average, and at least 1.
    pub fn entries_per_row(&self) -> usize {
        match self.x.matrix() {
            Matrix::Sparse(x) => x.values().len() / x.n_rows().max(1) + 1,
            _ => self.n_columns().max(1),
        }
    }

    /// The row of `x` at this position among the chosen rows.
    #[inline]
    pub fn row(&self, position: usize) -> usize {
        self.rows.map_or(position, |rows| rows[position])
    }

    /// The weight of a row of `x`.
    #[inline]
    pub fn weight(&self, row: usize) -> f64 {
        self.weights.map_or(1.0, |weights| weights[row])
    }

    fn rows_at(&self, positions: Range<usize>) -> Vec<usize> {
        match self.rows {
            Some(rows) => rows[positions].to_vec(),
            None => positions.collect(),
        }
    }

    /// The rows of `x` at these positions that have any weight.
    pub fn present(&self, positions: Range<usize>) -> Vec<usize> {
        let mut rows = self.rows_at(positions);
        if let Some(weights) = self.weights {
            rows.retain(|&row| weights[row] > 0.0);
        }
        rows
    }

    /// The chosen rows at these positions, as a row-major matrix. It is the caller's own memory
    /// where that has this form, and otherwise a copy in `buffer`.
    pub fn block<'b>(
        &'b self,
        positions: Range<usize>,
        buffer: &'b mut Vec<f64>,
    ) -> ArrayView2<'b, f64> {
        if let (Matrix::F64(x), None, None) = (self.x.matrix(), self.rows, self.columns)
            && x.is_standard_layout()
        {
            return x.slice_move(s![positions, ..]);
        }
        let rows = self.rows_at(positions);
        self.copy_rows(&rows, buffer);
        ArrayView2::from_shape((rows.len(), self.n_columns()), buffer).expect("sized by the copy")
    }

    /// The chosen columns of these rows of `x`, copied into `buffer` only if they must be.
    pub fn read_rows<'b>(&'b self, rows: &[usize], buffer: &'b mut Vec<f64>) -> Vec<&'b [f64]> {
        self.borrow_rows(rows).unwrap_or_else(|| {
            self.copy_rows(rows, buffer);
            let (width, entries) = (self.n_columns(), &**buffer);
            (0..rows.len()).map(|k| &entries[k * width..][..width]).collect()
        })
    }

    /// These rows of `x` where they lie, if they need no conversion.
    pub fn borrow_rows(&self, rows: &[usize]) -> Option<Vec<&[f64]>> {
        let Matrix::F64(x) = self.x.matrix() else { return None };
        let (entries, width) = (x.to_slice()?, x.ncols());
        let run = self.column_run()?;
        Some(rows.iter().map(|&row| &entries[row * width..][run.clone()]).collect())
    }

    /// The runs of memory that hold these rows of `x`, where they are few enough to fetch ahead.
    pub fn memory_of(&self, rows: &[usize]) -> Vec<&[u8]> {
        let runs = match self.x.matrix() {
            Matrix::F32(x) => self.runs_of(x, rows),
            Matrix::F64(x) => self.runs_of(x, rows),
            Matrix::Sparse(_) => None,
        };
        runs.unwrap_or_default()
    }

    fn runs_of<'x, F: bytemuck::Pod>(
        &self,
        x: ArrayView2<'x, F>,
        rows: &[usize],
    ) -> Option<Vec<&'x [u8]>> {
        let bytes = bytemuck::cast_slice::<F, u8>;
        let (columns, span) = (self.column_run()?, *rows.first()?..rows.last()? + 1);
        if let Some(entries) = x.to_slice() {
            if span.len() == rows.len() && columns.len() == x.ncols() {
                let block = &entries[span.start * x.ncols()..span.end * x.ncols()];
                return Some(block.chunks(256).map(bytes).collect());
            }
            let row = |&row: &usize| bytes(&entries[row * x.ncols()..][columns.clone()]);
            return Some(rows.iter().map(row).collect());
        }
        let entries = x.reversed_axes().to_slice()?;
        let column = |column: usize| bytes(&entries[column * x.nrows()..][span.clone()]);
        (1..=8 * rows.len()).contains(&span.len()).then(|| columns.map(column).collect())
    }

    /// The chosen columns, if they are neighbours.
    fn column_run(&self) -> Option<Range<usize>> {
        match self.columns {
            None => Some(0..self.x.n_columns()),
            Some([]) => Some(0..0),
            Some(columns) => {
                let run = columns[0]..columns[columns.len() - 1] + 1;
                (run.len() == columns.len()).then_some(run)
            }
        }
    }

    /// Fills `buffer` with the chosen columns of these rows of `x`, row after row.
    pub fn copy_rows(&self, rows: &[usize], buffer: &mut Vec<f64>) {
        let width = self.n_columns();
        buffer.resize(rows.len() * width, 0.0);
        if buffer.is_empty() {
            return;
        }
        match self.x.matrix() {
            Matrix::F32(x) => self.copy_dense(x, rows, buffer),
            Matrix::F64(x) => self.copy_dense(x, rows, buffer),
            Matrix::Sparse(x) => {
                buffer.fill(0.0);
                for (to, &row) in buffer.chunks_exact_mut(width).zip(rows) {
                    let (stored, values) = x.row(row);
                    for (&column, &value) in stored.iter().zip(values) {
                        let column = column as usize;
                        let at = self.columns.map_or(Ok(column), |c| c.binary_search(&column));
                        if let Ok(at) = at {
                            to[at] = value;
                        }
                    }
                }
            }
        }
    }

    fn copy_dense<F: Float>(&self, x: ArrayView2<'_, F>, rows: &[usize], buffer: &mut [f64]) {
        let width = self.n_columns();
        let column = |at: usize| self.columns.map_or(at, |columns| columns[at]);
        if let Some(entries) = x.to_slice() {
            let run = self.column_run();
            vectorized(
                #[inline(always)]
                || {
                    for (to, &row) in buffer.chunks_exact_mut(width).zip(rows) {
                        let from = &entries[row * x.ncols()..][..x.ncols()];
                        match run.clone() {
                            Some(run) => widen(&from[run], to),
                            None => (0..width).for_each(|at| to[at] = from[column(at)].into()),
                        }
                    }
                },
            );
        } else if let Some(entries) = x.reversed_axes().to_slice() {
            // Eight columns at a time, so that each write fills a cache line.
            let line = |at: usize| &entries[column(at.min(width - 1)) * x.nrows()..][..x.nrows()];
            for first in (0..width).step_by(8) {
                let lines: [&[F]; 8] = std::array::from_fn(|k| line(first + k));
                for (to, &row) in buffer.chunks_exact_mut(width).zip(rows) {
                    match to[first..].first_chunk_mut::<8>() {
                        Some(to) => (0..8).for_each(|k| to[k] = lines[k][row].into()),
                        None => {
                            (first..width).for_each(|at| to[at] = lines[at - first][row].into())
                        }
                    }
                }
            }
        } else {
            for (to, &row) in buffer.chunks_exact_mut(width).zip(rows) {
                (0..width).for_each(|at| to[at] = x[(row, column(at))].into());
            }
        }
    }
}

#[inline(always)]
fn widen<F: Float>(from: &[F], to: &mut [f64]) {
    for (to, &from) in to.iter_mut().zip(from) {
        *to = from.into();
    }
}
