//! Mapping each cell by its column's setting, as vector code.

use std::mem::MaybeUninit;

use fitwright_core::{Features, Float, Matrix, Result, SparseRows, check_memory};
use fitwright_kernel::{prefer_huge_pages, prefetch, vectorized};
use ndarray::ArrayView2;
use rayon::prelude::*;

use super::CELLS_PER_TASK;
use super::build::{cells_per_task, shaped};

/// The most cells that are mapped in one run.
const RUN: usize = 256;

/// A matrix that was made cell by cell.
pub(crate) struct Mapped<'a> {
    pub(crate) features: Features<'a>,
    pub(crate) has_infinite: bool,
}

/// The matrix whose cells are `map(setting of the column, cell)`, in the storage and precision of
/// `x`. Only the stored cells of a sparse matrix are mapped.
pub(crate) fn map_cells<'a, S: Copy + Sync>(
    x: &Features<'a>,
    settings: &[S],
    map: impl Fn(&S, f64) -> f64 + Sync,
) -> Result<Mapped<'a>> {
    match x.matrix() {
        Matrix::F32(cells) => map_dense(
            cells,
            settings,
            #[inline(always)]
            |setting, cell| map(setting, cell.into()) as f32,
        ),
        Matrix::F64(cells) => map_dense(cells, settings, map),
        Matrix::Sparse(cells) => map_sparse(x, cells, settings, map),
    }
}

/// [`map_cells`] for the `cells` of a sparse `x`. A single setting serves for all columns.
pub(crate) fn map_sparse<'a, S: Copy + Sync>(
    x: &Features<'a>,
    cells: &SparseRows<'_>,
    settings: &[S],
    map: impl Fn(&S, f64) -> f64 + Sync,
) -> Result<Mapped<'a>> {
    let flat = match settings {
        [_] => Flat::Columns(cells.values(), cells.values().len(), settings),
        _ => Flat::Sparse(cells.values(), cells.columns(), settings),
    };
    let (values, has_infinite) = map_flat(&flat, &map);
    Ok(Mapped { features: x.with_sparse_values(values)?, has_infinite })
}

/// [`map_cells`] for a dense matrix, to any precision. Column-major input stays so.
pub(crate) fn map_dense<F: Float, G: Float, S: Copy + Sync>(
    x: ArrayView2<'_, F>,
    settings: &[S],
    map: impl Fn(&S, F) -> G + Sync,
) -> Result<Mapped<'static>> {
    let (n_rows, n_columns) = x.dim();
    if x.len() > CELLS_PER_TASK {
        check_memory::<G>("a dense matrix", &[n_rows, n_columns])?;
    }
    let (matrix, has_infinite) = match x.t().to_slice().filter(|_| n_rows > 1) {
        Some(cells) => {
            let (mapped, any) = map_flat(&Flat::Columns(cells, n_rows, settings), &map);
            (shaped((n_columns, n_rows), mapped)?.reversed_axes(), any)
        }
        None => {
            let repeated = settings.repeat((RUN / n_columns.max(1) + 2).min(n_rows));
            let (mapped, any) = map_flat(&Flat::Rows(x, &repeated), &map);
            (shaped((n_rows, n_columns), mapped)?, any)
        }
    };
    Ok(Mapped { features: matrix.into(), has_infinite })
}

/// Cells in the order in which they are written, and where their settings are.
enum Flat<'a, F, S> {
    /// A matrix in any layout, and the settings of several rows.
    Rows(ArrayView2<'a, F>, &'a [S]),
    /// Columns of this length, one after another.
    Columns(&'a [F], usize, &'a [S]),
    /// Stored cells, and the column of each.
    Sparse(&'a [F], &'a [u32], &'a [S]),
}

/// Room for a run's cells and settings, where they are not side by side already.
struct Scratch<F, S> {
    cells: Vec<F>,
    settings: Vec<S>,
    column: Option<usize>,
}

impl<F: Float, S: Copy> Flat<'_, F, S> {
    fn len(&self) -> usize {
        match self {
            Self::Rows(x, _) => x.len(),
            Self::Columns(cells, ..) | Self::Sparse(cells, ..) => cells.len(),
        }
    }

    /// The cells from `first` on, at least one and at most `most`, and a setting for each.
    fn run<'s>(
        &'s self,
        first: usize,
        most: usize,
        scratch: &'s mut Scratch<F, S>,
    ) -> (&'s [F], &'s [S]) {
        match *self {
            Self::Rows(ref x, repeated) => {
                let (row, column) = (first / x.ncols(), first % x.ncols());
                if let Some(cells) = x.as_slice() {
                    return (&cells[first..first + most], &repeated[column..]);
                }
                let (mut at, cells) = ([row, column], &mut scratch.cells);
                cells.clear();
                cells.resize_with(most, || {
                    let cell = x[at];
                    at = if at[1] + 1 < x.ncols() { [at[0], at[1] + 1] } else { [at[0] + 1, 0] };
                    cell
                });
                (cells, &repeated[column..])
            }
            Self::Columns(cells, n_rows, settings) => {
                let column = first / n_rows;
                if scratch.column.replace(column) != Some(column) {
                    scratch.settings.clear();
                    scratch.settings.resize(RUN.min(n_rows), settings[column]);
                }
                (&cells[first..(first + most).min((column + 1) * n_rows)], &scratch.settings)
            }
            Self::Sparse(cells, columns, settings) => {
                let columns = columns[first..first + most].iter();
                scratch.settings.clear();
                scratch.settings.extend(columns.map(|&column| settings[column as usize]));
                (&cells[first..first + most], &scratch.settings)
            }
        }
    }
}

/// The mapped cells, and whether any is infinite. Their memory is not cleared first, which one
/// thread would do alone and would take as long as the mapping.
#[allow(unsafe_code)]
fn map_flat<F: Float, G: Float, S: Copy + Sync>(
    flat: &Flat<'_, F, S>,
    map: &(impl Fn(&S, F) -> G + Sync),
) -> (Vec<G>, bool) {
    let (mut mapped, length) = (Vec::with_capacity(flat.len()), cells_per_task(flat.len()));
    let room = &mut mapped.spare_capacity_mut()[..flat.len()];
    prefer_huge_pages(room);
    let task = |(task, out): (usize, &mut [MaybeUninit<G>])| {
        let mut scratch = Scratch { cells: Vec::new(), settings: Vec::new(), column: None };
        let (mut done, mut has_infinite) = (0, false);
        while done < out.len() {
            let most = RUN.min(out.len() - done);
            let (cells, settings) = flat.run(task * length + done, most, &mut scratch);
            let (out, settings) = (&mut out[done..][..cells.len()], &settings[..cells.len()]);
            // The processor's own look-ahead stops at the end of each page.
            for at in (2 * RUN..2 * RUN + cells.len()).step_by(64 / size_of::<F>()) {
                prefetch(cells.as_ptr().wrapping_add(at));
                prefetch(out.as_ptr().wrapping_add(at));
            }
            has_infinite |= vectorized(
                #[inline(always)]
                || map_run(cells, settings, out, map),
            );
            done += cells.len();
        }
        has_infinite
    };
    let has_infinite =
        room.par_chunks_mut(length).enumerate().map(task).reduce(|| false, |a, b| a | b);
    // SAFETY: the tasks cover the first `flat.len()` places. Each has gone through its own in runs
    // with no gap, and `map_run` writes every place, being given three slices of one length.
    unsafe { mapped.set_len(flat.len()) };
    (mapped, has_infinite)
}

#[inline(always)]
fn map_run<F: Float, G: Float, S>(
    cells: &[F],
    settings: &[S],
    out: &mut [MaybeUninit<G>],
    map: &impl Fn(&S, F) -> G,
) -> bool {
    let mut n_infinite = 0_u32;
    for ((to, &from), setting) in out.iter_mut().zip(cells).zip(settings) {
        let cell = *to.write(map(setting, from));
        n_infinite +=
            u32::from(cell == G::from_f64(f64::INFINITY) || cell == G::from_f64(f64::NEG_INFINITY));
    }
    n_infinite > 0
}
