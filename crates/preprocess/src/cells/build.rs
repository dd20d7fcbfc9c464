//! Making a new matrix from an old one.

use std::ops::Range;

use fitwright_core::{Error, ErrorKind, Features, Float, Matrix, Result, SparseRows, check_memory};
use fitwright_kernel::{prefer_huge_pages, vectorized};
use ndarray::{Array2, ArrayView2, s};
use rayon::prelude::*;

use super::CELLS_PER_TASK;

/// Short rows are mapped several at a time, in runs of about this many cells.
const RUN: usize = 256;

/// The matrix whose cells are `map(setting of the column, cell)`, in the storage and precision of
/// `x`. Only the stored cells of a sparse matrix are mapped.
pub(crate) fn map_cells<'a, S: Copy + Sync>(
    x: &Features<'a>,
    settings: &[S],
    map: impl Fn(&S, f64) -> f64 + Sync,
) -> Result<Features<'a>> {
    match x.matrix() {
        Matrix::F32(x) => map_dense::<_, f32, _>(x, settings, map),
        Matrix::F64(x) => map_dense::<_, f64, _>(x, settings, map),
        Matrix::Sparse(x) => {
            let values = filled(x.values().len(), 1, |cells, out: &mut [f64]| {
                let stored = x.columns()[cells.clone()].iter().zip(&x.values()[cells]);
                for (to, (&column, &value)) in out.iter_mut().zip(stored) {
                    *to = map(&settings[column as usize], value);
                }
                Ok(())
            })?;
            let pattern = (x.offsets().to_vec(), x.columns().to_vec());
            Ok(SparseRows::new(x.n_columns(), pattern.0, pattern.1, values)?.into())
        }
    }
}

/// [`map_cells`] for a dense matrix, to any precision. Column-major input stays so.
pub(crate) fn map_dense<F: Float, G: Float, S: Copy + Sync>(
    x: ArrayView2<'_, F>,
    settings: &[S],
    map: impl Fn(&S, f64) -> f64 + Sync,
) -> Result<Features<'static>> {
    let (n_rows, n_columns) = x.dim();
    if let Some(cells) = x.t().to_slice() {
        let mapped = filled(n_columns, n_rows, |columns, out: &mut [G]| {
            for (column, out) in columns.zip(out.chunks_exact_mut(n_rows)) {
                let same = vec![settings[column]; RUN.min(n_rows)];
                map_runs(&cells[column * n_rows..], &same, out, &map);
            }
            Ok(())
        })?;
        return Ok(shaped((n_columns, n_rows), mapped)?.reversed_axes().into());
    }
    let repeated = settings.repeat((RUN / n_columns.max(1)).min(n_rows).max(1));
    let mapped = filled(n_rows, n_columns, |rows, out: &mut [G]| {
        let rows = x.slice(s![rows, ..]);
        map_runs(rows.as_standard_layout().as_slice().unwrap_or_default(), &repeated, out, &map);
        Ok(())
    })?;
    Ok(shaped((n_rows, n_columns), mapped)?.into())
}

/// Fills `out` from `cells`, going round `settings`.
fn map_runs<F: Float, G: Float, S>(
    cells: &[F],
    settings: &[S],
    out: &mut [G],
    map: &impl Fn(&S, f64) -> f64,
) {
    vectorized(
        #[inline(always)]
        || {
            for (out, cells) in out.chunks_mut(settings.len()).zip(cells.chunks(settings.len())) {
                for ((to, &from), setting) in out.iter_mut().zip(cells).zip(settings) {
                    *to = G::from_f64(map(setting, from.into()));
                }
            }
        },
    );
}

/// A row-major matrix in which `write(state, row, cells)` fills each row, starting from zeros.
/// Each task has its own `state()`.
pub(crate) fn dense_rows<S>(
    (n_rows, width): (usize, usize),
    single: bool,
    state: impl Fn() -> S + Sync,
    write: impl Fn(&mut S, usize, &mut [f64]) -> Result<()> + Sync,
) -> Result<Features<'static>> {
    if !single {
        let cells = filled(n_rows, width, |rows, out: &mut [f64]| {
            let mut state = state();
            rows.zip(out.chunks_exact_mut(width))
                .try_for_each(|(row, out)| write(&mut state, row, out))
        })?;
        return Ok(shaped((n_rows, width), cells)?.into());
    }
    let cells = filled(n_rows, width, |rows, out: &mut [f32]| {
        let (mut state, mut wide) = (state(), vec![0.0; width]);
        rows.zip(out.chunks_exact_mut(width)).try_for_each(|(row, out)| {
            write(&mut state, row, &mut wide)?;
            out.iter_mut().zip(&mut wide).for_each(|(to, from)| *to = std::mem::take(from) as f32);
            Ok(())
        })
    })?;
    Ok(shaped((n_rows, width), cells)?.into())
}

/// `n_lines` lines of `length` cells, of which `fill(lines, cells)` writes a run at a time. If
/// several runs fail, the error is that of the first.
fn filled<G: Float>(
    n_lines: usize,
    length: usize,
    fill: impl Fn(Range<usize>, &mut [G]) -> Result<()> + Sync,
) -> Result<Vec<G>> {
    if n_lines.saturating_mul(length) > CELLS_PER_TASK {
        check_memory::<G>("a dense matrix", &[n_lines, length])?;
    }
    let mut cells = vec![G::default(); n_lines * length];
    prefer_huge_pages(&mut cells);
    // Large tasks keep two threads from faulting on one huge page.
    let lines = (cells.len() / 32).clamp(CELLS_PER_TASK, 1 << 20).div_ceil(length.max(1));
    let failure = (cells.par_chunks_mut(lines * length.max(1)).enumerate())
        .find_map_first(|(at, out)| fill(at * lines..at * lines + out.len() / length, out).err());
    failure.map_or(Ok(cells), Err)
}

fn shaped<G>(shape: (usize, usize), cells: Vec<G>) -> Result<Array2<G>> {
    Array2::from_shape_vec(shape, cells).map_err(|error| Error::wrap(ErrorKind::Shape, error))
}

/// The stored cells of a run of sparse rows.
#[derive(Default)]
pub(crate) struct SparseBuilder {
    ends: Vec<usize>,
    columns: Vec<u32>,
    values: Vec<f64>,
}

impl SparseBuilder {
    /// Adds a cell to the current row, unless it is 0. Columns must ascend.
    #[inline]
    pub(crate) fn push(&mut self, column: usize, value: f64) {
        if value != 0.0 {
            self.columns.push(column as u32);
            self.values.push(value);
        }
    }
}

/// A sparse matrix to which `write(state, row, builder)` adds each row, with at most `stored`
/// cells in all. Each task has its own `state()`.
pub(crate) fn sparse_rows<S>(
    (n_rows, width): (usize, usize),
    stored: usize,
    state: impl Fn() -> S + Sync,
    write: impl Fn(&mut S, usize, &mut SparseBuilder) -> Result<()> + Sync,
) -> Result<Features<'static>> {
    check_memory::<(f64, u32)>("a list of sparse cells", &[stored])?;
    let per_row = stored.div_ceil(n_rows.max(1)).max(1);
    let length = CELLS_PER_TASK.div_ceil(per_row);
    let build = |at: usize| {
        let (mut state, mut run) = (state(), SparseBuilder::default());
        for row in at * length..n_rows.min((at + 1) * length) {
            write(&mut state, row, &mut run)?;
            run.ends.push(run.values.len());
        }
        Ok(run)
    };
    let mut offsets = vec![0];
    let (mut columns, mut values) = (Vec::with_capacity(stored), Vec::with_capacity(stored));
    prefer_huge_pages(columns.spare_capacity_mut());
    prefer_huge_pages(values.spare_capacity_mut());
    // A few runs at a time, so that the matrix is never held twice.
    let (n_runs, at_once) = (n_rows.div_ceil(length), 4 * rayon::current_num_threads());
    for first in (0..n_runs).step_by(at_once) {
        let runs = (first..n_runs.min(first + at_once)).into_par_iter().map(build);
        for run in runs.collect::<Vec<Result<SparseBuilder>>>() {
            let run = run?;
            offsets.extend(run.ends.iter().map(|end| values.len() + end));
            columns.extend(run.columns);
            values.extend(run.values);
        }
    }
    Ok(SparseRows::new(width, offsets, columns, values)?.into())
}
