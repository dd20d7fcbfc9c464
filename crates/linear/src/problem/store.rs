//! Laying the features out column by column, with each row multiplied by the root of its weight.

use std::borrow::Cow;

use fitwright_core::{Matrix, Result, SparseRows, check_memory};
use fitwright_kernel::zeros;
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
pub(super) struct ColumnSummary {
    pub(super) origin: f64,
    pub(super) offset: f64,
    /// The sum of squares about the mean.
    pub(super) squares: f64,
    /// The part of the mean that is still to be subtracted from what is stored.
    pub(super) stored_mean: f64,
}

pub(super) struct RowWeights {
    weights: Vec<f64>,
    pub(super) roots: Vec<f64>,
    pub(super) total: f64,
    heaviest: usize,
    is_uniform: bool,
    centre: bool,
}

impl RowWeights {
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
    pub(super) fn apply(&self, column: &mut [f64], scratch: &mut Vec<f64>) -> ColumnSummary {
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
        ColumnSummary { origin, offset, squares: dot(scratch, scratch), stored_mean: 0.0 }
    }

    /// A column that is stored with its mean in it, from its weighted sum and sum of squares.
    fn uncentred(&self, sum: f64, squares: f64) -> ColumnSummary {
        let mean = sum / self.total;
        let stored_mean = if self.centre { mean } else { 0.0 };
        ColumnSummary { origin: 0.0, offset: mean, squares: squares - sum * mean, stored_mean }
    }
}

impl<'a> Store<'a> {
    /// These `rows` of the subset, with a summary of each column.
    pub(super) fn new(
        subset: &Subset<'a>,
        rows: &[usize],
        row_weights: &RowWeights,
    ) -> Result<(Self, Vec<ColumnSummary>)> {
        let is_whole = rows.len() == subset.x.n_rows();
        match subset.x.matrix() {
            Matrix::Sparse(x) if is_whole => copy_sparse(x, row_weights),
            Matrix::Sparse(_) => {
                let taken = subset.x.take_rows(rows)?;
                let Matrix::Sparse(x) = taken.matrix() else {
                    unreachable!("rows keep their storage")
                };
                copy_sparse(x, row_weights)
            }
            Matrix::F64(x) if is_whole && row_weights.is_uniform => {
                let borrowed =
                    x.reversed_axes().to_slice().and_then(|entries| borrow(entries, row_weights));
                borrowed.map_or_else(|| copy_dense(subset, rows, row_weights), Ok)
            }
            _ => copy_dense(subset, rows, row_weights),
        }
    }
}

/// The caller's own columns, if none needs to be centred beforehand.
fn borrow<'a>(
    entries: &'a [f64],
    row_weights: &RowWeights,
) -> Option<(Store<'a>, Vec<ColumnSummary>)> {
    let summarise = |column: &[f64]| {
        let summary = row_weights.uncentred(dot(column, &row_weights.weights), dot(column, column));
        let deviation = (summary.squares / row_weights.total).sqrt();
        let is_near =
            (1e-100..1e100).contains(&deviation) && summary.offset.abs() <= NEAR_ZERO * deviation;
        (is_near || column.iter().all(|&value| value == 0.0)).then_some(summary)
    };
    let columns = entries.par_chunks(row_weights.weights.len()).with_min_len(STRIP);
    Some((Store::Dense(entries.into()), columns.map(summarise).collect::<Option<_>>()?))
}

fn copy_dense(
    subset: &Subset<'_>,
    rows: &[usize],
    row_weights: &RowWeights,
) -> Result<(Store<'static>, Vec<ColumnSummary>)> {
    let (n, p) = (rows.len(), subset.n_columns());
    check_memory::<f64>("a copy of the columns", &[n, p])?;
    let (mut entries, mut summaries) = (zeros::<f64>(n * p), vec![ColumnSummary::default(); p]);
    let strips = entries.par_chunks_mut(STRIP * n).zip(summaries.par_chunks_mut(STRIP)).enumerate();
    strips.for_each_init(Vec::new, |buffer, (strip, (entries, summaries))| {
        let columns: Vec<usize> = (strip * STRIP..).take(summaries.len()).collect();
        let strip = Subset { columns: Some(&columns), ..*subset };
        // Eight rows at a time, so that each column's write fills a cache line.
        for (group, rows) in strip.read_rows(rows, buffer).chunks(8).enumerate() {
            for (j, column) in entries.chunks_exact_mut(n).enumerate() {
                column[group * 8..].iter_mut().zip(rows).for_each(|(entry, row)| *entry = row[j]);
            }
        }
        let mut scratch = Vec::new();
        for (column, summary) in entries.chunks_exact_mut(n).zip(summaries) {
            *summary = row_weights.apply(column, &mut scratch);
        }
    });
    Ok((Store::Dense(entries.into()), summaries))
}

fn copy_sparse(
    x: &SparseRows<'_>,
    row_weights: &RowWeights,
) -> Result<(Store<'static>, Vec<ColumnSummary>)> {
    let (n, p, by_column) = (x.n_rows(), x.n_columns(), x.transposed());
    let entries = |j: usize| {
        let (rows, values) = by_column.row(j);
        rows.iter().map(|&row| row as usize).zip(values.iter().copied())
    };
    // In a mostly filled column the mean can dwarf the spread, so it is subtracted outright.
    let summarise = |j: usize| {
        let [filled, sum, squares] =
            entries(j).fold([0.0; 3], |[filled, sum, squares], (row, value)| {
                let weight = row_weights.weights[row];
                [filled + weight, sum + weight * value, squares + weight * value * value]
            });
        (filled <= row_weights.total / 2.0).then(|| row_weights.uncentred(sum, squares))
    };
    let mut summaries: Vec<_> = (0..p).into_par_iter().with_min_len(STRIP).map(summarise).collect();
    let n_filled = summaries.iter().filter(|summary| summary.is_none()).count();
    if n_filled == 0 && row_weights.is_uniform {
        return Ok((Store::Sparse(by_column), summaries.into_iter().flatten().collect()));
    }
    let most = x.values().len() + n_filled * n / 2;
    let (mut offsets, mut rows, mut values) =
        (vec![0], Vec::with_capacity(most), Vec::with_capacity(most));
    for (j, summary) in summaries.iter_mut().enumerate() {
        if summary.is_none() {
            let mut whole = vec![0.0; n];
            entries(j).for_each(|(row, value)| whole[row] = value);
            *summary = Some(row_weights.apply(&mut whole, &mut Vec::new()));
            rows.extend(0..n as u32);
            values.extend(whole);
        } else {
            rows.extend_from_slice(by_column.row(j).0);
            values.extend(entries(j).map(|(row, value)| value * row_weights.roots[row]));
        }
        offsets.push(values.len());
    }
    let store = Store::Sparse(SparseRows::new(n, offsets, rows, values)?);
    Ok((store, summaries.into_iter().flatten().collect()))
}
