//! Moments of sparse rows, from their stored values alone.
//!
//! Centring after the sum cancels only in a column that is mostly filled. Such columns, and the
//! target, are centred row by row; the others stay sparse.

use std::ops::Range;

use fitwright_core::SparseRows;
use ndarray::Array2;

use super::{Moments, add_outer, from_lower};
use crate::{Subset, add_scaled, reduce_ranges};

/// Whether scattering each row's products beats the dense kernel.
pub(super) fn is_cheaper(x: &SparseRows<'_>) -> bool {
    x.values().len() < x.n_rows().saturating_mul(x.n_columns()) / 6
}

pub(super) fn moments(subset: &Subset<'_>, x: &SparseRows<'_>) -> Moments {
    let n_columns = subset.n_columns();
    let width = n_columns + usize::from(subset.y.is_some());
    let rows = subset.present(0..subset.n_rows());
    if rows.is_empty() {
        return Moments::empty(width);
    }
    let places = places(subset);
    let choose = |row: usize, entries: &mut [(usize, f64)]| {
        let count = choose_entries(x.row(row), &places, entries);
        if let Some(y) = subset.y {
            entries[count] = (n_columns, y[row]);
        }
        count + usize::from(subset.y.is_some())
    };

    // Each mean is measured from the column's first stored value, so a constant is its own mean.
    let (mut filled, mut weight) = (vec![0.0; width], 0.0);
    let (mut first, mut sums) = (vec![0.0; width], vec![0.0; width]);
    let mut entries = vec![(0, 0.0); width + 1];
    for &row in &rows {
        let w = subset.weight(row);
        weight += w;
        let count = choose(row, &mut entries);
        for &(at, value) in &entries[..count] {
            if filled[at] == 0.0 {
                first[at] = value;
            }
            filled[at] += w;
            sums[at] += w * (value - first[at]);
        }
    }
    let full: Vec<usize> = (0..width).filter(|&at| filled[at] > weight / 2.0).collect();
    let mut origin = vec![0.0; width];
    full.iter().for_each(|&at| origin[at] = first[at] * (filled[at] / weight) + sums[at] / weight);

    // The last row of `totals` holds the sums of the columns.
    let piece = |positions: Range<usize>| {
        let (mut totals, mut shifted) = (vec![0.0; (width + 1) * width], Vec::new());
        let mut entries = vec![(0, 0.0); width + 1];
        for &row in &rows[positions] {
            let count = choose(row, &mut entries);
            shifted.clear();
            let mut full = full.iter().copied().peekable();
            for &(at, value) in &entries[..count] {
                while let Some(gap) = full.next_if(|&gap| gap <= at) {
                    shifted.extend((gap < at).then(|| (gap, -origin[gap])));
                }
                shifted.push((at, value - origin[at]));
            }
            shifted.extend(full.map(|gap| (gap, -origin[gap])));
            for (k, &(i, value)) in shifted.iter().enumerate() {
                let weighted = subset.weight(row) * value;
                totals[width * width + i] += weighted;
                let line = &mut totals[i * width..][..width];
                shifted[..=k].iter().for_each(|&(j, other)| line[j] += weighted * other);
            }
        }
        totals
    };
    let mut totals = sum_pieces(subset, rows.len(), width, &piece);
    let offset: Vec<f64> = totals[width * width..].iter().map(|sum| sum / weight).collect();
    totals.truncate(width * width);
    let mut products = from_lower(totals, width);
    add_outer(&mut products, -weight, &offset);
    Moments { n_rows: rows.len(), weight, origin, offset, products }
}

/// `Σ w x xᵀ`, where `x` is the subset's columns and then `constant`.
pub(super) fn gram(subset: &Subset<'_>, x: &SparseRows<'_>, constant: f64) -> Array2<f64> {
    let (last, places) = (subset.n_columns(), places(subset));
    let width = last + 1;
    let piece = |positions: Range<usize>| {
        let (mut lower, mut entries) = (vec![0.0; width * width], vec![(0, 0.0); width + 1]);
        for row in positions.map(|position| subset.row(position)) {
            let weight = subset.weight(row);
            if weight == 0.0 {
                continue;
            }
            let count = choose_entries(x.row(row), &places, &mut entries);
            entries[count] = (last, constant);
            // Two lines of the triangle at a time share the reading of each entry.
            let (first, pairs) = entries[..=count].as_rchunks::<2>();
            if let &[(i, value)] = first {
                lower[i * width + i] += weight * value * value;
            }
            for (number, &[(i, a), (j, b)]) in pairs.iter().enumerate() {
                let (above, below) = lower.split_at_mut(j * width);
                let (of_i, of_j) = (&mut above[i * width..][..width], &mut below[..width]);
                let (weighted_a, weighted_b) = (weight * a, weight * b);
                for &(k, other) in &entries[..=first.len() + 2 * number] {
                    of_i[k] += weighted_a * other;
                    of_j[k] += weighted_b * other;
                }
                of_j[j] += weighted_b * b;
            }
        }
        lower
    };
    from_lower(sum_pieces(subset, subset.n_rows(), width, &piece), width)
}

/// For each column of the matrix, its position among the chosen ones, or `usize::MAX`.
fn places(subset: &Subset<'_>) -> Vec<usize> {
    let mut places = vec![usize::MAX; subset.x.n_columns()];
    (0..subset.n_columns()).for_each(|at| places[subset.columns.map_or(at, |c| c[at])] = at);
    places
}

/// Writes a row's chosen entries and counts them, without a branch, which would be mispredicted.
#[inline(always)]
fn choose_entries(
    (columns, values): (&[u32], &[f64]),
    places: &[usize],
    entries: &mut [(usize, f64)],
) -> usize {
    let mut count = 0;
    for (&column, &value) in columns.iter().zip(values) {
        let at = places[column as usize];
        entries[count] = (at, value);
        count += usize::from(at != usize::MAX);
    }
    count
}

/// The sum of the matrices that `piece` makes of runs of the rows.
fn sum_pieces(
    subset: &Subset<'_>,
    n_rows: usize,
    width: usize,
    piece: &(impl Fn(Range<usize>) -> Vec<f64> + Sync),
) -> Vec<f64> {
    // A piece must cost more than both scheduling it and merging its matrix.
    let least_entries = (width * width).max(1 << 17);
    let leaf = (n_rows / 48).max(4096).max(least_entries / subset.entries_per_row());
    reduce_ranges(0..n_rows, leaf, piece, &|mut left: Vec<f64>, right| {
        add_scaled(&mut left, 1.0, &right);
        left
    })
}
