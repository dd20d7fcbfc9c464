//! Mapping each element by its column's setting, as vector code.

use std::mem::MaybeUninit;

use fitwright_core::{Features, Float, Matrix, Result, SparseRows, check_memory};
use fitwright_kernel::{prefer_huge_pages, prefetch, vectorized};
use ndarray::ArrayView2;
use rayon::prelude::*;

use super::shaped;
use super::{ELEMENTS_PER_TASK, elements_per_task};

/// The most elements that are mapped in one run.
const RUN: usize = 256;

/// A matrix that was made element by element.
pub(crate) struct Mapped<'a> {
    pub(crate) features: Features<'a>,
    pub(crate) has_infinite: bool,
}

/// The matrix whose elements are `map(setting of the column, element)`, in the storage and precision of
/// `x`. Only the stored elements of a sparse matrix are mapped.
pub(crate) fn map_elements<'a, S: Copy + Sync>(
    x: &Features<'a>,
    settings: &[S],
    map: impl Fn(&S, f64) -> f64 + Sync,
) -> Result<Mapped<'a>> {
    match x.matrix() {
        Matrix::F32(elements) => map_dense(
            elements,
            settings,
            #[inline(always)]
            |setting, element| map(setting, element.into()) as f32,
        ),
        Matrix::F64(elements) => map_dense(elements, settings, map),
        Matrix::Sparse(elements) => map_sparse(x, elements, settings, map),
    }
}

/// [`map_elements`] for the `elements` of a sparse `x`. A single setting serves for all columns.
pub(crate) fn map_sparse<'a, S: Copy + Sync>(
    x: &Features<'a>,
    elements: &SparseRows<'_>,
    settings: &[S],
    map: impl Fn(&S, f64) -> f64 + Sync,
) -> Result<Mapped<'a>> {
    let flat = match settings {
        [_] => Flat::Columns(elements.values(), elements.values().len(), settings),
        _ => Flat::Sparse(elements.values(), elements.columns(), settings),
    };
    let (values, has_infinite) = map_flat(&flat, &map);
    Ok(Mapped { features: x.with_sparse_values(values)?, has_infinite })
}

/// [`map_elements`] for a dense matrix, to any precision. Column-major input stays so.
pub(crate) fn map_dense<F: Float, G: Float, S: Copy + Sync>(
    x: ArrayView2<'_, F>,
    settings: &[S],
    map: impl Fn(&S, F) -> G + Sync,
) -> Result<Mapped<'static>> {
    let (n_rows, n_columns) = x.dim();
    if x.len() > ELEMENTS_PER_TASK {
        check_memory::<G>("a dense matrix", &[n_rows, n_columns])?;
    }
    let (matrix, has_infinite) = match x.t().to_slice().filter(|_| n_rows > 1) {
        Some(elements) => {
            let (mapped, any) = map_flat(&Flat::Columns(elements, n_rows, settings), &map);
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

/// Elements in the order in which they are written, and where their settings are.
enum Flat<'a, F, S> {
    /// A matrix in any layout, and the settings of several rows.
    Rows(ArrayView2<'a, F>, &'a [S]),
    /// Columns of this length, one after another.
    Columns(&'a [F], usize, &'a [S]),
    /// Stored elements, and the column of each.
    Sparse(&'a [F], &'a [u32], &'a [S]),
}

/// Room for a run's elements and settings, where they are not side by side already.
struct Scratch<F, S> {
    elements: Vec<F>,
    settings: Vec<S>,
    column: Option<usize>,
}

impl<F: Float, S: Copy> Flat<'_, F, S> {
    fn len(&self) -> usize {
        match self {
            Self::Rows(x, _) => x.len(),
            Self::Columns(elements, ..) | Self::Sparse(elements, ..) => elements.len(),
        }
    }

    /// The elements from `first` on, at least one and at most `most`, and a setting for each.
    fn run<'s>(
        &'s self,
        first: usize,
        most: usize,
        scratch: &'s mut Scratch<F, S>,
    ) -> (&'s [F], &'s [S]) {
        match *self {
            Self::Rows(ref x, repeated) => {
                let (row, column) = (first / x.ncols(), first % x.ncols());
                if let Some(elements) = x.as_slice() {
                    return (&elements[first..first + most], &repeated[column..]);
                }
                let (mut at, elements) = ([row, column], &mut scratch.elements);
                elements.clear();
                elements.resize_with(most, || {
                    let element = x[at];
                    at = if at[1] + 1 < x.ncols() { [at[0], at[1] + 1] } else { [at[0] + 1, 0] };
                    element
                });
                (elements, &repeated[column..])
            }
            Self::Columns(elements, n_rows, settings) => {
                let column = first / n_rows;
                if scratch.column.replace(column) != Some(column) {
                    scratch.settings.clear();
                    scratch.settings.resize(RUN.min(n_rows), settings[column]);
                }
                (&elements[first..(first + most).min((column + 1) * n_rows)], &scratch.settings)
            }
            Self::Sparse(elements, columns, settings) => {
                let columns = columns[first..first + most].iter();
                scratch.settings.clear();
                scratch.settings.extend(columns.map(|&column| settings[column as usize]));
                (&elements[first..first + most], &scratch.settings)
            }
        }
    }
}

/// The mapped elements, and whether any is infinite. Their memory is not cleared first, which one
/// thread would do alone and would take as long as the mapping.
#[allow(unsafe_code)]
fn map_flat<F: Float, G: Float, S: Copy + Sync>(
    flat: &Flat<'_, F, S>,
    map: &(impl Fn(&S, F) -> G + Sync),
) -> (Vec<G>, bool) {
    let (mut mapped, length) = (Vec::with_capacity(flat.len()), elements_per_task(flat.len()));
    let room = &mut mapped.spare_capacity_mut()[..flat.len()];
    prefer_huge_pages(room);
    let task = |(task, out): (usize, &mut [MaybeUninit<G>])| {
        let mut scratch = Scratch { elements: Vec::new(), settings: Vec::new(), column: None };
        let (mut done, mut has_infinite) = (0, false);
        while done < out.len() {
            let most = RUN.min(out.len() - done);
            let (elements, settings) = flat.run(task * length + done, most, &mut scratch);
            let (out, settings) = (&mut out[done..][..elements.len()], &settings[..elements.len()]);
            // The processor's own look-ahead stops at the end of each page.
            for at in (2 * RUN..2 * RUN + elements.len()).step_by(64 / size_of::<F>()) {
                prefetch(elements.as_ptr().wrapping_add(at));
                prefetch(out.as_ptr().wrapping_add(at));
            }
            has_infinite |= vectorized(
                #[inline(always)]
                || map_run(elements, settings, out, map),
            );
            done += elements.len();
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
    elements: &[F],
    settings: &[S],
    out: &mut [MaybeUninit<G>],
    map: &impl Fn(&S, F) -> G,
) -> bool {
    let mut n_infinite = 0_u32;
    for ((to, &from), setting) in out.iter_mut().zip(elements).zip(settings) {
        let element = *to.write(map(setting, from));
        n_infinite += u32::from(
            element == G::from_f64(f64::INFINITY) || element == G::from_f64(f64::NEG_INFINITY),
        );
    }
    n_infinite > 0
}
