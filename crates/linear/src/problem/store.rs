//! Laying the features out column by column, with each row multiplied by the root of its weight.

use std::borrow::Cow;

use fitwright_core::{Matrix, Result, SparseRows, check_memory};
use fitwright_kernel::prefer_huge_pages;
use fitwright_numeric::{Subset, dot};
use rayon::prelude::*;

/// Columns that one task copies.
const STRIP: usize = 64;
/// A column whose mean is within this many deviations of zero loses little to being centred late.
const NEAR_ZERO: f64 = 4.0;

pub(super) enum Store<'a> {
    /// One column after another.
    Dense(Cow<'a, [f64]>),
    /// A row for each column.
    Sparse(SparseRows<'static>),
}

/// What is known of one column.
#[derive(Clone, Copy, Default)]
pub(super) struct Summary {
    pub(super) origin: f64,
    pub(super) offset: f64,
    /// The sum of squares about the mean.
    pub(super) squares: f64,
    /// The part of the mean that is still to be subtracted from what is stored.
    pub(super) stored_mean: f64,
}

pub(super) struct Weighing {
    weights: Vec<f64>,
    pub(super) roots: Vec<f64>,
    pub(super) total: f64,
    heaviest: usize,
    is_uniform: bool,
    centre: bool,
}

impl Weighing {
    pub(super) fn new(weights: Vec<f64>, centre: bool) -> Self {
        Self {
            roots: weights.iter().map(|weight| weight.sqrt()).collect(),
            total: weights.iter().sum(),
            heaviest: (0..weights.len())
                .fold(0, |a, b| if weights[b] > weights[a] { b } else { a }),
            is_uniform: weights.iter().all(|&weight| weight == 1.0),
            weights,
            centre,
        }
    }

    /// Centres and weighs a whole column in place.
    pub(super) fn apply(&self, column: &mut [f64], scratch: &mut Vec<f64>) -> Summary {
        let origin = column[self.heaviest];
        scratch.clear();
        scratch.extend(column.iter().map(|value| value - origin));
        let offset = dot(scratch, &self.weights) / self.total;
        scratch
            .iter_mut()
            .zip(&self.roots)
            .for_each(|(value, root)| *value = (*value - offset) * root);
        if self.centre {
            column.copy_from_slice(scratch);
        } else {
            column.iter_mut().zip(&self.roots).for_each(|(value, root)| *value *= root);
        }
        Summary { origin, offset, squares: dot(scratch, scratch), stored_mean: 0.0 }
    }

    /// A column that is stored with its mean in it, from its weighted sum and sum of squares.
    fn uncentred(&self, sum: f64, squares: f64) -> Summary {
        let mean = sum / self.total;
        let stored_mean = if self.centre { mean } else { 0.0 };
        Summary { origin: 0.0, offset: mean, squares: squares - sum * mean, stored_mean }
    }
}

impl<'a> Store<'a> {
    /// These `rows` of the subset, with a summary of each column.
    pub(super) fn new(
        subset: &Subset<'a>,
        rows: &[usize],
        weighing: &Weighing,
    ) -> Result<(Self, Vec<Summary>)> {
        let is_whole = rows.len() == subset.x.n_rows();
        match subset.x.matrix() {
            Matrix::Sparse(x) if is_whole => copy_sparse(x, weighing),
            Matrix::Sparse(_) => {
                let taken = subset.x.take_rows(rows)?;
                let Matrix::Sparse(x) = taken.matrix() else {
                    unreachable!("rows keep their storage")
                };
                copy_sparse(x, weighing)
            }
            Matrix::F64(x) if is_whole && weighing.is_uniform => {
                let borrowed =
                    x.reversed_axes().to_slice().and_then(|cells| borrow(cells, weighing));
                borrowed.map_or_else(|| copy_dense(subset, rows, weighing), Ok)
            }
            _ => copy_dense(subset, rows, weighing),
        }
    }
}

/// The caller's own columns, if none needs to be centred beforehand.
fn borrow<'a>(cells: &'a [f64], weighing: &Weighing) -> Option<(Store<'a>, Vec<Summary>)> {
    let summarise = |column: &[f64]| {
        let summary = weighing.uncentred(dot(column, &weighing.weights), dot(column, column));
        let deviation = (summary.squares / weighing.total).sqrt();
        let is_near =
            (1e-100..1e100).contains(&deviation) && summary.offset.abs() <= NEAR_ZERO * deviation;
        (is_near || column.iter().all(|&value| value == 0.0)).then_some(summary)
    };
    let columns = cells.par_chunks(weighing.weights.len()).with_min_len(STRIP);
    Some((Store::Dense(cells.into()), columns.map(summarise).collect::<Option<_>>()?))
}

fn copy_dense(
    subset: &Subset<'_>,
    rows: &[usize],
    weighing: &Weighing,
) -> Result<(Store<'static>, Vec<Summary>)> {
    let (n, p) = (rows.len(), subset.n_columns());
    check_memory::<f64>("a copy of the columns", &[n, p])?;
    let (mut cells, mut summaries) = (vec![0.0; n * p], vec![Summary::default(); p]);
    prefer_huge_pages(&mut cells);
    let strips = cells.par_chunks_mut(STRIP * n).zip(summaries.par_chunks_mut(STRIP)).enumerate();
    strips.for_each_init(Vec::new, |buffer, (strip, (cells, summaries))| {
        let columns: Vec<usize> = (strip * STRIP..).take(summaries.len()).collect();
        let strip = Subset { columns: Some(&columns), ..*subset };
        // Eight rows at a time, so that each column's write fills a cache line.
        for (group, rows) in strip.read_rows(rows, buffer).chunks(8).enumerate() {
            for (j, column) in cells.chunks_exact_mut(n).enumerate() {
                column[group * 8..].iter_mut().zip(rows).for_each(|(cell, row)| *cell = row[j]);
            }
        }
        let mut scratch = Vec::new();
        for (column, summary) in cells.chunks_exact_mut(n).zip(summaries) {
            *summary = weighing.apply(column, &mut scratch);
        }
    });
    Ok((Store::Dense(cells.into()), summaries))
}

fn copy_sparse(x: &SparseRows<'_>, weighing: &Weighing) -> Result<(Store<'static>, Vec<Summary>)> {
    let (n, p, by_column) = (x.n_rows(), x.n_columns(), x.transposed());
    let cells = |j: usize| {
        let (rows, values) = by_column.row(j);
        rows.iter().map(|&row| row as usize).zip(values.iter().copied())
    };
    // In a mostly filled column the mean can dwarf the spread, so it is subtracted outright.
    let summarise = |j: usize| {
        let [filled, sum, squares] =
            cells(j).fold([0.0; 3], |[filled, sum, squares], (row, value)| {
                let weight = weighing.weights[row];
                [filled + weight, sum + weight * value, squares + weight * value * value]
            });
        (filled <= weighing.total / 2.0).then(|| weighing.uncentred(sum, squares))
    };
    let mut summaries: Vec<_> = (0..p).into_par_iter().with_min_len(STRIP).map(summarise).collect();
    let n_filled = summaries.iter().filter(|summary| summary.is_none()).count();
    if n_filled == 0 && weighing.is_uniform {
        return Ok((Store::Sparse(by_column), summaries.into_iter().flatten().collect()));
    }
    let most = x.values().len() + n_filled * n / 2;
    let (mut offsets, mut rows, mut values) =
        (vec![0], Vec::with_capacity(most), Vec::with_capacity(most));
    for (j, summary) in summaries.iter_mut().enumerate() {
        if summary.is_none() {
            let mut whole = vec![0.0; n];
            cells(j).for_each(|(row, value)| whole[row] = value);
            *summary = Some(weighing.apply(&mut whole, &mut Vec::new()));
            rows.extend(0..n as u32);
            values.extend(whole);
        } else {
            rows.extend_from_slice(by_column.row(j).0);
            values.extend(cells(j).map(|(row, value)| value * weighing.roots[row]));
        }
        offsets.push(values.len());
    }
    let store = Store::Sparse(SparseRows::new(n, offsets, rows, values)?);
    Ok((store, summaries.into_iter().flatten().collect()))
}
