//! Making a new matrix a row at a time.

use std::ops::Range;

use fitwright_core::{Error, ErrorKind, Features, Float, Result, SparseRows, check_memory};
use fitwright_kernel::zeros;
use ndarray::Array2;
use rayon::prelude::*;

use super::ELEMENTS_PER_TASK;

/// A row-major matrix in which `write(state, row, elements)` fills each row, starting from zeros.
/// Each task has its own `state()`.
pub fn dense_rows<S>(
    (n_rows, width): (usize, usize),
    single: bool,
    state: impl Fn() -> S + Sync,
    write: impl Fn(&mut S, usize, &mut [f64]) -> Result<()> + Sync,
) -> Result<Features<'static>> {
    if !single {
        let elements = filled(n_rows, width, |rows, out: &mut [f64]| {
            let mut state = state();
            rows.zip(out.chunks_exact_mut(width))
                .try_for_each(|(row, out)| write(&mut state, row, out))
        })?;
        return Ok(shaped((n_rows, width), elements)?.into());
    }
    let elements = filled(n_rows, width, |rows, out: &mut [f32]| {
        let (mut state, mut wide) = (state(), vec![0.0; width]);
        rows.zip(out.chunks_exact_mut(width)).try_for_each(|(row, out)| {
            write(&mut state, row, &mut wide)?;
            out.iter_mut().zip(&mut wide).for_each(|(to, from)| *to = std::mem::take(from) as f32);
            Ok(())
        })
    })?;
    Ok(shaped((n_rows, width), elements)?.into())
}

/// `n_lines` lines of `length` elements, of which `fill(lines, elements)` writes a run at a time. If
/// several runs fail, the error is that of the first.
fn filled<G: Float>(
    n_lines: usize,
    length: usize,
    fill: impl Fn(Range<usize>, &mut [G]) -> Result<()> + Sync,
) -> Result<Vec<G>> {
    if n_lines.saturating_mul(length) > ELEMENTS_PER_TASK {
        check_memory::<G>("a dense matrix", &[n_lines, length])?;
    }
    let mut elements = zeros::<G>(n_lines * length);
    let lines = elements_per_task(elements.len()).div_ceil(length.max(1));
    let failure = (elements.par_chunks_mut(lines * length.max(1)).enumerate())
        .find_map_first(|(at, out)| fill(at * lines..at * lines + out.len() / length, out).err());
    failure.map_or(Ok(elements), Err)
}

/// Large tasks keep two threads from faulting on one huge page.
pub fn elements_per_task(n_elements: usize) -> usize {
    (n_elements / (16 * rayon::current_num_threads())).clamp(ELEMENTS_PER_TASK, 1 << 20)
}

/// The matrix of these elements, row after row.
pub fn shaped<G>(shape: (usize, usize), elements: Vec<G>) -> Result<Array2<G>> {
    Array2::from_shape_vec(shape, elements).map_err(|error| Error::wrap(ErrorKind::Shape, error))
}

/// The room for the stored elements of a run of sparse rows.
#[derive(Debug)]
pub struct SparseBuilder<'a> {
    columns: &'a mut [u32],
    values: &'a mut [f64],
    stored: usize,
}

impl SparseBuilder<'_> {
    /// Adds an element to the current row, unless it is 0. Columns must ascend.
    #[inline]
    pub fn push(&mut self, column: usize, value: f64) {
        (self.columns[self.stored], self.values[self.stored]) = (column as u32, value);
        self.stored += usize::from(value != 0.0);
    }
}

/// A sparse matrix to which `write(state, row, builder)` adds each row, pushing at most `room(row)`
/// elements. Each task has its own `state()`.
pub fn sparse_rows<S>(
    (n_rows, width): (usize, usize),
    room: impl Fn(usize) -> usize + Sync + Send,
    state: impl Fn() -> S + Sync,
    write: impl Fn(&mut S, usize, &mut SparseBuilder<'_>) -> Result<()> + Sync,
) -> Result<Features<'static>> {
    // Each row's room, then its end within its run, and then its end.
    let mut ends: Vec<usize> =
        (0..n_rows).into_par_iter().with_min_len(1 << 12).map(room).collect();
    let total = ends.iter().fold(0_usize, |total, &room| total.saturating_add(room));
    check_memory::<(f64, u32)>("a list of sparse elements", &[total])?;
    let (mut columns, mut values) = (zeros(total), zeros(total));

    let length = elements_per_task(total).div_ceil(total.div_ceil(n_rows.max(1)).max(1));
    let rooms: Vec<usize> = ends.chunks(length).map(|rooms| rooms.iter().sum()).collect();
    let mut rest = (&mut columns[..], &mut values[..]);
    let builder = |&room: &usize| {
        let (columns, values) = (rest.0.split_off_mut(..room)?, rest.1.split_off_mut(..room)?);
        Some(SparseBuilder { columns, values, stored: 0 })
    };
    let builders: Vec<_> = rooms.iter().filter_map(builder).collect();
    let build = |(run, (mut builder, ends)): (usize, (SparseBuilder<'_>, &mut [usize]))| {
        let mut state = state();
        (run * length..).zip(ends).try_for_each(|(row, end)| {
            write(&mut state, row, &mut builder).map(|()| *end = builder.stored)
        })
    };
    let runs = builders.into_par_iter().zip(ends.par_chunks_mut(length)).enumerate();
    runs.find_map_first(|run| build(run).err()).map_or(Ok(()), Err)?;

    // Each run moves up to the one before, if that left some of its room.
    let (mut from, mut to) = (0, 0);
    for (ends, room) in ends.chunks_mut(length).zip(rooms) {
        let stored = ends[ends.len() - 1];
        if from > to {
            columns.copy_within(from..from + stored, to);
            values.copy_within(from..from + stored, to);
        }
        ends.iter_mut().for_each(|end| *end += to);
        (from, to) = (from + room, to + stored);
    }
    ends.insert(0, 0);
    columns.truncate(to);
    values.truncate(to);
    columns.shrink_to_fit();
    values.shrink_to_fit();
    Ok(SparseRows::new(width, ends, columns, values)?.into())
}
