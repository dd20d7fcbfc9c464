//! Moments of sparse rows, from their stored values alone.
//!
//! Centring after the sum cancels only in a column that is mostly filled. Such columns, and the
//! target, are centred row by row; the others stay sparse.

use std::ops::Range;

use fitwright_core::SparseRows;

use super::{Moments, add_outer, from_lower};
use crate::{Sample, add_scaled, reduce_ranges};

/// Whether scattering each row's products beats the dense kernel.
pub(super) fn is_cheaper(x: &SparseRows<'_>) -> bool {
    x.values().len() < x.n_rows().saturating_mul(x.n_columns()) / 6
}

pub(super) fn moments(sample: &Sample<'_>, x: &SparseRows<'_>) -> Moments {
    let n_columns = sample.n_columns();
    let width = n_columns + usize::from(sample.y.is_some());
    let rows = sample.present(0..sample.n_rows());
    if rows.is_empty() {
        return Moments::empty(width);
    }
    let mut places = vec![None; x.n_columns()];
    (0..n_columns).for_each(|at| places[sample.columns.map_or(at, |c| c[at])] = Some(at));
    let cells = |row: usize| {
        let (stored, values) = x.row(row);
        let chosen = stored.iter().zip(values);
        let chosen = chosen.filter_map(|(&column, &value)| Some((places[column as usize]?, value)));
        chosen.chain(sample.y.map(|y| (n_columns, y[row])))
    };

    // Each mean is measured from the column's first stored value, so a constant is its own mean.
    let (mut filled, mut weight) = (vec![0.0; width], 0.0);
    let (mut first, mut sums) = (vec![0.0; width], vec![0.0; width]);
    for &row in &rows {
        let w = sample.weight(row);
        weight += w;
        for (at, value) in cells(row) {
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
        for &row in &rows[positions] {
            shifted.clear();
            let mut full = full.iter().copied().peekable();
            for (at, value) in cells(row) {
                while let Some(gap) = full.next_if(|&gap| gap <= at) {
                    shifted.extend((gap < at).then(|| (gap, -origin[gap])));
                }
                shifted.push((at, value - origin[at]));
            }
            shifted.extend(full.map(|gap| (gap, -origin[gap])));
            for (k, &(i, value)) in shifted.iter().enumerate() {
                let weighted = sample.weight(row) * value;
                totals[width * width + i] += weighted;
                let line = &mut totals[i * width..][..width];
                shifted[..=k].iter().for_each(|&(j, other)| line[j] += weighted * other);
            }
        }
        totals
    };
    let leaf = (rows.len() / 12).max(4096).max(width * width / sample.cells_per_row());
    let totals = reduce_ranges(0..rows.len(), leaf, &piece, &|mut left: Vec<f64>, right| {
        add_scaled(&mut left, 1.0, &right);
        left
    });
    let offset: Vec<f64> = totals[width * width..].iter().map(|sum| sum / weight).collect();
    let mut products = from_lower(&totals, width, width);
    add_outer(&mut products, -weight, &offset);
    Moments { n_rows: rows.len(), weight, origin, offset, products }
}
