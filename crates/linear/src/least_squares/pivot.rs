//! Triangular factors that reveal the rank.

use std::ops::Range;

use fitwright_core::{Result, bail, check_memory};
use fitwright_numeric::{Cholesky, Subset, add_scaled, dot, reduce_ranges};
use ndarray::{Array2, Axis, concatenate};
use rayon::prelude::*;

use crate::problem::Problem;

/// A column depends on others if they leave less than this share of its length unexplained.
pub(super) const DEPENDENT: f64 = 1e-11;

/// A factor `R` of some columns and a target.
pub(super) struct Pivoted {
    /// The independent columns. Taken in this order, they make `rows` upper triangular.
    pub(super) order: Vec<usize>,
    /// Each row of `R` over all columns as they came, with the target last.
    pub(super) rows: Vec<Vec<f64>>,
}

/// The position of the largest value, if that exceeds 1. The first wins a tie.
fn next_pivot(merits: impl Iterator<Item = f64>) -> Option<usize> {
    let better = |best: (Option<usize>, f64), (k, merit)| {
        if merit > best.1 { (Some(k), merit) } else { best }
    };
    merits.enumerate().fold((None, 1.0), better).0
}

/// Pivoted Cholesky of a matrix with a unit diagonal, until no pivot exceeds `floor`.
pub(super) fn cholesky(products: &Array2<f64>, target: &[f64], floor: f64) -> Pivoted {
    let (mut order, mut rows) = (Vec::new(), Vec::<Vec<f64>>::new());
    let mut left = vec![1.0; target.len()];
    while let Some(pivot) = next_pivot(left.iter().map(|left| left / floor)) {
        let mut row: Vec<f64> =
            products.row(pivot).iter().copied().chain([target[pivot]]).collect();
        for above in rows.iter().filter(|above| above[pivot] != 0.0) {
            add_scaled(&mut row, -above[pivot], above);
        }
        let root = left[pivot].sqrt();
        row.iter_mut().for_each(|entry| *entry /= root);
        left.iter_mut().zip(&row).for_each(|(left, entry)| *left -= entry * entry);
        (row[pivot], left[pivot]) = (root, 0.0);
        order.push(pivot);
        rows.push(row);
    }
    Pivoted { order, rows }
}

/// Pivoted modified Gram–Schmidt on the rows of `vectors`, of which the last is the target, until
/// what is left of each is within its floor. Its `R` is as accurate as Householder's (Björck).
pub(super) fn gram_schmidt(mut vectors: Array2<f64>, floors: &[f64]) -> Pivoted {
    let (mut order, mut rows) = (Vec::new(), Vec::new());
    let (count, height) = vectors.dim();
    let entries = vectors.as_slice_mut().expect("row-major");
    let mut left = vec![1.0; count];
    while let Some(pivot) = next_pivot(left.iter().zip(floors).map(|(left, floor)| left / floor)) {
        let length = std::mem::take(&mut left[pivot]);
        let unit: Vec<f64> =
            entries[pivot * height..][..height].iter().map(|v| v / length).collect();
        let mut row = vec![0.0; count];
        let work = entries.par_chunks_exact_mut(height).zip(&mut left).zip(&mut row).enumerate();
        work.with_min_len((1 << 16) / height + 1).for_each(|(k, ((vector, left), entry))| {
            if *left > 0.0 || k == count - 1 {
                *entry = dot(&unit, vector);
                add_scaled(vector, -*entry, &unit);
                *left = dot(vector, vector).sqrt();
            }
        });
        row[pivot] = length;
        order.push(pivot);
        rows.push(row);
    }
    Pivoted { order, rows }
}

/// A matrix, no taller than it is wide, whose columns have the cross-products of the centred and
/// weighted columns and target. Blocks of rows are reduced to triangles, and those to one.
pub(super) fn root(problem: &Problem<'_>) -> Result<Array2<f64>> {
    let Some(subset) = &problem.subset else {
        bail!(Convergence, "the moments are too badly conditioned to solve; fit on the rows");
    };
    root_of_rows(problem, subset)
}

/// The [`root`] of some of a problem's rows.
pub(crate) fn root_of_rows(problem: &Problem<'_>, subset: &Subset<'_>) -> Result<Array2<f64>> {
    let width = problem.n_columns() + 1;
    check_memory::<f64>(
        "the work of a QR factorisation",
        &[4 * width.min(subset.n_rows()), width],
    )?;
    let piece = |positions: Range<usize>| {
        let (rows, mut block) = problem.centred_rows(subset, positions);
        for (mut values, &row) in block.outer_iter_mut().zip(&rows) {
            values *= subset.weight(row).sqrt();
        }
        reduce(block)
    };
    let root = reduce_ranges(0..subset.n_rows(), (4 * width).max(1024), &piece, &stack_roots);
    if !root.iter().all(|entry| entry.is_finite()) {
        problem.check_range()?;
    }
    Ok(root)
}

/// The root of the rows of both.
pub(crate) fn stack_roots(a: Array2<f64>, b: Array2<f64>) -> Array2<f64> {
    reduce(concatenate![Axis(0), a, b])
}

fn reduce(rows: Array2<f64>) -> Array2<f64> {
    match rows.nrows() > rows.ncols() {
        true => Cholesky::of_rows(rows.view()).upper().clone(),
        false => rows,
    }
}
