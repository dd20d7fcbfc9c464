//! Moments of sparse rows, from their stored values alone.
//!
//! Centring after the sum cancels only in a column that is mostly filled. Such columns, and the
//! target, are centred row by row; the others stay sparse.

use std::ops::Range;

use fitwright_core::SparseRows;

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
    let mut places = vec![usize::MAX; x.n_columns()];
    (0..n_columns).for_each(|at| places[subset.columns.map_or(at, |c| c[at])] = at);
    // Writes a row's chosen cells and counts them, without a branch, which would be mispredicted.
    let choose = |row: usize, cells: &mut [(usize, f64)]| {
        let ((stored, values), mut count) = (x.row(row), 0);
        for (&column, &value) in stored.iter().zip(values) {
            let at = places[column as usize];
            cells[count] = (at, value);
            count += usize::from(at != usize::MAX);
        }
        if let Some(y) = subset.y {
            cells[count] = (n_columns, y[row]);
        }
        count + usize::from(subset.y.is_some())
    };

    // Each mean is measured from the column's first stored value, so a constant is its own mean.
    let (mut filled, mut weight) = (vec![0.0; width], 0.0);
    let (mut first, mut sums) = (vec![0.0; width], vec![0.0; width]);
    let mut cells = vec![(0, 0.0); width + 1];
    for &row in &rows {
        let w = subset.weight(row);
        weight += w;
        let count = choose(row, &mut cells);
        for &(at, value) in &cells[..count] {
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
        let mut cells = vec![(0, 0.0); width + 1];
        for &row in &rows[positions] {
            let count = choose(row, &mut cells);
            shifted.clear();
            let mut full = full.iter().copied().peekable();
            for &(at, value) in &cells[..count] {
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
    // A piece must outweigh both its hand-over to a thread and the merging of its matrix.
    let least_cells = (width * width).max(1 << 17);
    let leaf = (rows.len() / 48).max(4096).max(least_cells / subset.cells_per_row());
    let mut totals = reduce_ranges(0..rows.len(), leaf, &piece, &|mut left: Vec<f64>, right| {
        add_scaled(&mut left, 1.0, &right);
        left
    });
    let offset: Vec<f64> = totals[width * width..].iter().map(|sum| sum / weight).collect();
    totals.truncate(width * width);
    let mut products = from_lower(totals, width);
    add_outer(&mut products, -weight, &offset);
    Moments { n_rows: rows.len(), weight, origin, offset, products }
}
