//! A pass over dense rows of a few columns.
//!
//! Such a row hardly fills a vector, and summing across one costs more than its products. So a
//! block is held column by column, and each row takes one lane.

use std::ops::Range;

use fitwright_core::{Float, Matrix};
use fitwright_kernel::prefetch_row;
use ndarray::ArrayView2;
use pulp::{Simd, WithSimd};

use super::dense::{DensePass, Vectors};
use super::{BLOCK, BlockValues};

/// The most columns for which this is the quicker pass.
pub(super) const MOST_NARROW: usize = 12;

/// The same work as a [`DensePass`].
pub(super) struct NarrowPass<'a, 'v>(pub(super) DensePass<'a, 'v>);

impl WithSimd for NarrowPass<'_, '_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let DensePass { source, pass, blocks, visit, sums, plain_sums } = self.0;
        let (design, length) = (&source.design, BLOCK / S::F64_LANES);
        let x = design.subset().x.matrix();
        let mut block = Vectors::<S>::zeros(design.width() * length);
        let (mut totals, mut plain) =
            (Vectors::<S>::zeros(sums.len()), Vectors::<S>::zeros(plain_sums.len()));
        let mut scores = vec![[0.0; BLOCK]; pass.outputs];
        for number in blocks {
            let weights = &source.weights[number];
            let (columns, _) = bytemuck::cast_slice_mut::<_, f64>(&mut block).as_chunks_mut();
            match x {
                Matrix::F32(x) => transpose(x, source.rows_of(number), columns),
                Matrix::F64(x) => transpose(x, source.rows_of(number), columns),
                Matrix::Sparse(_) => unreachable!("sparse rows have passes of their own"),
            }
            centre(columns, &design.origin, design.constant, weights);
            for (column, total) in columns.iter().zip(&mut *plain) {
                *total = add_products(simd, *total, column, weights);
            }
            if pass.is_squared() {
                for entry in columns.as_flattened_mut() {
                    *entry *= *entry;
                }
            }
            if let Some(coefficients) = pass.scores {
                for (output, scores) in scores.iter_mut().enumerate() {
                    *scores = combine(simd, columns, &coefficients[output..], pass.outputs);
                }
            }
            visit(number, &mut scores);
            for (column, totals) in columns.iter().zip(totals.chunks_exact_mut(pass.outputs)) {
                for (total, factors) in totals.iter_mut().zip(&scores) {
                    *total = add_products(simd, *total, column, factors);
                }
            }
        }
        for (sum, &total) in sums.iter_mut().zip(&*totals).chain(plain_sums.iter_mut().zip(&*plain))
        {
            *sum = simd.reduce_sum_f64s(total);
        }
    }
}

#[inline(always)]
fn transpose<F: Float>(x: ArrayView2<'_, F>, rows: Range<usize>, columns: &mut [BlockValues]) {
    let (ahead, length) = ((rows.start + 2 * BLOCK) * x.ncols(), BLOCK * x.ncols());
    if let Some(next) = x.to_slice().and_then(|entries| entries.get(ahead..ahead + length)) {
        prefetch_row(next);
    }
    for (column, to) in columns[..x.ncols()].iter_mut().enumerate() {
        for (to, row) in to.iter_mut().zip(rows.clone()) {
            *to = x[[row, column]].into();
        }
    }
}

/// Subtracts the origin, writes the intercept's column, and makes rows without weight zeros.
#[inline(always)]
fn centre(columns: &mut [BlockValues], origin: &[f64], constant: f64, weights: &BlockValues) {
    let weights = *weights;
    for (column, &origin) in columns.iter_mut().zip(origin) {
        for at in 0..BLOCK {
            column[at] = if weights[at] == 0.0 { 0.0 } else { column[at] - origin };
        }
    }
    for (entry, weight) in columns[origin.len()].iter_mut().zip(weights) {
        *entry = if weight == 0.0 { 0.0 } else { constant };
    }
}

/// The sum of the columns, each times its coefficient. Those are `stride` apart.
#[inline(always)]
fn combine<S: Simd>(
    simd: S,
    columns: &[BlockValues],
    coefficients: &[f64],
    stride: usize,
) -> BlockValues {
    let mut sums = [0.0; BLOCK];
    for (at, column) in columns.iter().enumerate() {
        let coefficient = simd.splat_f64s(coefficients[at * stride]);
        for (sum, &entry) in
            S::as_mut_simd_f64s(&mut sums).0.iter_mut().zip(S::as_simd_f64s(column).0)
        {
            *sum = simd.mul_add_e_f64s(coefficient, entry, *sum);
        }
    }
    sums
}

#[inline(always)]
fn add_products<S: Simd>(simd: S, mut sum: S::f64s, a: &BlockValues, b: &BlockValues) -> S::f64s {
    for (&a, &b) in S::as_simd_f64s(a).0.iter().zip(S::as_simd_f64s(b).0) {
        sum = simd.mul_add_e_f64s(a, b, sum);
    }
    sum
}
