//! Wide data, column by column, so that a solver reads only the columns that it needs.
//!
//! Each row is multiplied by the root of its weight. A sparse column stays sparse: its centred
//! value is what is stored less `mean · roots`. Residuals are orthogonal to `roots`, so that term
//! drops out of a column's product with them.

use fitwright_core::{Features, Matrix, Result, SparseRows, check_memory};
use fitwright_numeric::{Subset, add_scaled, dot, dot_each, gram, sparse_dot};
use ndarray::{Array2, ArrayView2};
use rayon::prelude::*;

use super::Spread;

/// Columns that one task copies.
const STRIP: usize = 64;
/// Multiplications that are worth handing to another thread.
const TASK: usize = 1 << 17;

enum Store {
    /// One column after another.
    Dense(Vec<f64>),
    /// A row for each column, and the part of its mean that has not been subtracted.
    Sparse(SparseRows<'static>, Vec<f64>),
}

pub(crate) struct Columns {
    store: Store,
    n_columns: usize,
    pub(crate) y: Vec<f64>,
    /// The square root of each present row's weight.
    pub(crate) roots: Vec<f64>,
}

/// A column's origin, offset, and sum of squares about its mean.
type Summary = [f64; 3];

struct Weighing {
    weights: Vec<f64>,
    roots: Vec<f64>,
    total: f64,
    heaviest: usize,
    centre: bool,
}

impl Weighing {
    /// Centres and weighs a whole column in place.
    fn apply(&self, column: &mut [f64], scratch: &mut Vec<f64>) -> Summary {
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
        [origin, offset, dot(scratch, scratch)]
    }
}

impl Columns {
    /// The subset's columns, centred if `centre`, and their spread about their means.
    pub(super) fn new(subset: &Subset<'_>, centre: bool) -> Result<(Self, Spread)> {
        let rows = subset.present(0..subset.n_rows());
        let weights: Vec<f64> = rows.iter().map(|&row| subset.weight(row)).collect();
        let weighing = Weighing {
            roots: weights.iter().map(|weight| weight.sqrt()).collect(),
            total: weights.iter().sum(),
            heaviest: (0..rows.len()).fold(0, |a, b| if weights[b] > weights[a] { b } else { a }),
            weights,
            centre,
        };
        let (store, mut summaries) = match subset.x.is_sparse() {
            true if rows.len() == subset.x.n_rows() => copy_sparse(subset.x, &weighing)?,
            true => copy_sparse(&subset.x.take_rows(&rows)?, &weighing)?,
            false => copy_dense(subset, &rows, &weighing)?,
        };
        let mut y: Vec<f64> = rows.iter().map(|&row| subset.y.map_or(0.0, |y| y[row])).collect();
        summaries.push(weighing.apply(&mut y, &mut Vec::new()));
        let [origin, offset, squares] = [0, 1, 2].map(|k| summaries.iter().map(|s| s[k]).collect());
        let spread = Spread { n_rows: rows.len(), weight: weighing.total, origin, offset, squares };
        Ok((Self { store, n_columns: subset.n_columns(), y, roots: weighing.roots }, spread))
    }

    pub(crate) fn n_rows(&self) -> usize {
        self.y.len()
    }

    pub(crate) fn is_sparse(&self) -> bool {
        matches!(self.store, Store::Sparse(..))
    }

    /// The product of what is stored of a column with `v`.
    #[inline]
    pub(crate) fn stored_dot(&self, j: usize, v: &[f64]) -> f64 {
        match &self.store {
            Store::Dense(cells) => dot(&cells[j * v.len()..][..v.len()], v),
            Store::Sparse(x, _) => sparse_dot(x.row(j), v),
        }
    }

    /// Adds a multiple of what is stored of a column to `v`.
    #[inline]
    pub(crate) fn add_stored(&self, v: &mut [f64], scale: f64, j: usize) {
        match &self.store {
            Store::Dense(cells) => add_scaled(v, scale, &cells[j * v.len()..][..v.len()]),
            Store::Sparse(x, _) => {
                let (rows, values) = x.row(j);
                rows.iter().zip(values).for_each(|(&row, value)| v[row as usize] += scale * value);
            }
        }
    }

    /// The multiple of `roots` by which the stored column exceeds the centred one.
    #[inline]
    pub(crate) fn stored_mean(&self, j: usize) -> f64 {
        match &self.store {
            Store::Dense(_) => 0.0,
            Store::Sparse(_, means) => means[j],
        }
    }

    /// The sum of these multiples of the centred columns.
    pub(crate) fn combine(&self, slopes: impl Iterator<Item = (usize, f64)>) -> Vec<f64> {
        let (mut sum, mut mean) = (vec![0.0; self.n_rows()], 0.0);
        for (j, slope) in slopes {
            self.add_stored(&mut sum, slope, j);
            mean += slope * self.stored_mean(j);
        }
        add_scaled(&mut sum, -mean, &self.roots);
        sum
    }

    pub(crate) fn residuals(&self, slopes: impl Iterator<Item = (usize, f64)>) -> Vec<f64> {
        let mut residuals = self.combine(slopes);
        residuals.iter_mut().zip(&self.y).for_each(|(fitted, y)| *fitted = y - *fitted);
        residuals
    }

    /// Every column's product with a centred vector.
    pub(crate) fn times(&self, v: &[f64]) -> Vec<f64> {
        self.times_each(None, &[v]).into_raw_vec_and_offset().0
    }

    /// For each of the `chosen` columns, or of all, a row of its products with centred vectors.
    pub(crate) fn times_each(&self, chosen: Option<&[usize]>, vectors: &[&[f64]]) -> Array2<f64> {
        let (count, n) = (chosen.map_or(self.n_columns, <[usize]>::len), self.n_rows());
        let length = match &self.store {
            Store::Dense(_) => n,
            Store::Sparse(x, _) => 8 + 8 * x.values().len() / self.n_columns,
        };
        let (width, mut products) = (vectors.len().max(1), Array2::zeros((count, vectors.len())));
        let step = (TASK / (length * width)).max(1);
        let fill = |(task, out): (usize, &mut [f64])| {
            for (at, out) in (task * step..).zip(out.chunks_exact_mut(width)) {
                let j = chosen.map_or(at, |chosen| chosen[at]);
                match &self.store {
                    Store::Dense(cells) => dot_each(&cells[j * n..][..n], vectors, out),
                    Store::Sparse(..) => {
                        out.iter_mut()
                            .zip(vectors)
                            .for_each(|(out, v)| *out = self.stored_dot(j, v));
                    }
                }
            }
        };
        let cells = products.as_slice_mut().expect("row-major");
        if count <= 2 * step {
            fill((0, cells));
        } else {
            cells.par_chunks_mut(step * width).enumerate().for_each(fill);
        }
        products
    }

    /// `Σ weights[j] · c cᵀ` over the columns `c` as they are stored.
    pub(crate) fn stored_kernel(&self, weights: &[f64]) -> Result<Array2<f64>> {
        check_memory::<f64>("a matrix of the rows' products", &[self.n_rows(); 2])?;
        let transposed: Features<'_> = match &self.store {
            Store::Dense(cells) => {
                let shape = (self.n_columns, self.n_rows());
                ArrayView2::from_shape(shape, cells).expect("whole columns").into()
            }
            Store::Sparse(x, _) => x.clone().into(),
        };
        Ok(gram(&transposed, Some(weights)))
    }
}

fn copy_dense(
    subset: &Subset<'_>,
    rows: &[usize],
    weighing: &Weighing,
) -> Result<(Store, Vec<Summary>)> {
    let (n, p) = (rows.len(), subset.n_columns());
    check_memory::<f64>("a copy of the columns", &[n, p])?;
    let (mut cells, mut summaries) = (vec![0.0; n * p], vec![[0.0; 3]; p]);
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
    Ok((Store::Dense(cells), summaries))
}

fn copy_sparse(x: &Features<'_>, weighing: &Weighing) -> Result<(Store, Vec<Summary>)> {
    let Matrix::Sparse(x) = x.matrix() else { unreachable!("the caller has checked") };
    let (n, by_column) = (x.n_rows(), x.transposed());
    let (mut offsets, mut rows, mut values) = (vec![0], Vec::new(), Vec::new());
    let (mut means, mut summaries) = (Vec::new(), Vec::new());
    for (stored, column) in (0..x.n_columns()).map(|j| by_column.row(j)) {
        let cells = || stored.iter().map(|&row| row as usize).zip(column.iter().copied());
        let filled: f64 = cells().map(|(row, _)| weighing.weights[row]).sum();
        // In a mostly filled column the mean can dwarf the spread, so it is subtracted outright.
        if filled > weighing.total / 2.0 {
            let mut whole = vec![0.0; n];
            cells().for_each(|(row, value)| whole[row] = value);
            summaries.push(weighing.apply(&mut whole, &mut Vec::new()));
            means.push(0.0);
            rows.extend(0..n as u32);
            values.extend(whole);
        } else {
            let first = values.len();
            rows.extend_from_slice(stored);
            values.extend(cells().map(|(row, value)| value * weighing.roots[row]));
            let sum: f64 = cells().map(|(row, value)| value * weighing.weights[row]).sum();
            let mean = sum / weighing.total;
            summaries.push([0.0, mean, dot(&values[first..], &values[first..]) - sum * mean]);
            means.push(if weighing.centre { mean } else { 0.0 });
        }
        offsets.push(values.len());
    }
    Ok((Store::Sparse(SparseRows::new(n, offsets, rows, values)?, means), summaries))
}
