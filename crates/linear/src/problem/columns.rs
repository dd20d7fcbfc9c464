//! Wide data, column by column, so that a solver reads only the columns that it needs.
//!
//! Each row is multiplied by the root of its weight. A sparse column stays sparse, and a dense one
//! may be read in place: its centred value is what is stored less `mean · roots`. Residuals are
//! orthogonal to `roots`, so that term drops out of a column's product with them.

use fitwright_core::{Context, Result, check_memory};
use fitwright_numeric::{Subset, add_scaled, dot, dot_each, gram, sparse_dot, write_product};
use ndarray::{Array2, ArrayView2, Axis};
use rayon::prelude::*;

use super::store::{ColumnSummary, RowWeights, Store};
use super::{ColumnStats, in_batches};

/// Columns that one task multiplies by a matrix.
const STRIP: usize = 256;
/// Multiplications that are worth handing to another thread.
const TASK: usize = 1 << 17;

pub(crate) struct Columns<'a> {
    store: Store<'a>,
    /// The multiple of `roots` by which each stored column exceeds the centred one.
    pub(crate) stored_means: Vec<f64>,
    n_columns: usize,
    pub(crate) y: Vec<f64>,
    /// The square root of each present row's weight.
    pub(crate) roots: Vec<f64>,
}

impl<'a> Columns<'a> {
    /// The subset's columns, centred if `centre`, and their spread about their means.
    pub(super) fn new(subset: &Subset<'a>, centre: bool) -> Result<(Self, ColumnStats)> {
        let rows = subset.present(0..subset.n_rows());
        let row_weights =
            RowWeights::new(rows.iter().map(|&row| subset.weight(row)).collect(), centre);
        let (store, mut summaries) = Store::new(subset, &rows, &row_weights)?;
        let mut y: Vec<f64> = rows.iter().map(|&row| subset.y.map_or(0.0, |y| y[row])).collect();
        summaries.push(row_weights.apply(&mut y, &mut Vec::new()));
        let each = |part: fn(&ColumnSummary) -> f64| summaries.iter().map(part).collect();
        let (origin, offset, squares) =
            (each(|s| s.origin), each(|s| s.offset), each(|s| s.squares));
        let stored_means = each(|s| s.stored_mean);
        let stats =
            ColumnStats { n_rows: rows.len(), weight: row_weights.total, origin, offset, squares };
        Ok((
            Self {
                store,
                stored_means,
                n_columns: subset.n_columns(),
                y,
                roots: row_weights.roots,
            },
            stats,
        ))
    }

    pub(crate) fn n_rows(&self) -> usize {
        self.y.len()
    }

    pub(crate) fn is_sparse(&self) -> bool {
        matches!(self.store, Store::Sparse(_))
    }

    /// The product of what is stored of a column with `v`.
    #[inline]
    pub(crate) fn stored_dot(&self, j: usize, v: &[f64]) -> f64 {
        match &self.store {
            Store::Dense(entries) => dot(&entries[j * v.len()..][..v.len()], v),
            Store::Sparse(x) => sparse_dot(x.row(j), v),
        }
    }

    /// Adds a multiple of what is stored of a column to `v`.
    #[inline]
    pub(crate) fn add_stored(&self, v: &mut [f64], scale: f64, j: usize) {
        match &self.store {
            Store::Dense(entries) => add_scaled(v, scale, &entries[j * v.len()..][..v.len()]),
            Store::Sparse(x) => {
                let (rows, values) = x.row(j);
                rows.iter().zip(values).for_each(|(&row, value)| v[row as usize] += scale * value);
            }
        }
    }

    /// The sum of these multiples of the centred columns.
    pub(crate) fn combine(&self, slopes: impl Iterator<Item = (usize, f64)>) -> Vec<f64> {
        let (mut sum, mut mean) = (vec![0.0; self.n_rows()], 0.0);
        for (j, slope) in slopes {
            self.add_stored(&mut sum, slope, j);
            mean += slope * self.stored_means[j];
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
            Store::Sparse(x) => 8 + 8 * x.values().len() / self.n_columns,
        };
        let (width, mut products) = (vectors.len().max(1), Array2::zeros((count, vectors.len())));
        let step = (TASK / (length * width)).max(1);
        let fill = |(task, out): (usize, &mut [f64])| {
            for (at, out) in (task * step..).zip(out.chunks_exact_mut(width)) {
                let j = chosen.map_or(at, |chosen| chosen[at]);
                match &self.store {
                    Store::Dense(entries) => dot_each(&entries[j * n..][..n], vectors, out),
                    Store::Sparse(_) => {
                        out.iter_mut()
                            .zip(vectors)
                            .for_each(|(out, v)| *out = self.stored_dot(j, v));
                    }
                }
            }
        };
        let entries = products.as_slice_mut().expect("row-major");
        if count <= 2 * step {
            fill((0, entries));
        } else {
            entries.par_chunks_mut(step * width).enumerate().for_each(fill);
        }
        products
    }

    /// For each of the `chosen` columns, a row of its products with the `others`.
    pub(crate) fn products(&self, chosen: &[usize], others: &[usize]) -> Array2<f64> {
        let centred: Vec<_> =
            others.iter().map(|&j| self.combine([(j, 1.0)].into_iter())).collect();
        self.times_each(Some(chosen), &centred.iter().map(Vec::as_slice).collect::<Vec<_>>())
    }

    /// For each column, a row of its products with the centred columns of `matrix`.
    pub(crate) fn times_matrix(&self, matrix: &Array2<f64>) -> Array2<f64> {
        let Store::Dense(entries) = &self.store else {
            let vectors: Vec<_> = matrix.columns().into_iter().map(|v| v.to_vec()).collect();
            return self.times_each(None, &vectors.iter().map(Vec::as_slice).collect::<Vec<_>>());
        };
        let (n, step) = (self.n_rows(), STRIP);
        let mut products = Array2::zeros((self.n_columns, matrix.ncols()));
        let tasks = products.axis_chunks_iter_mut(Axis(0), step).into_par_iter();
        tasks.zip(entries.par_chunks(step * n)).for_each(|(to, entries)| {
            let columns = ArrayView2::from_shape((to.nrows(), n), entries).expect("whole columns");
            write_product(to, columns, matrix.view());
        });
        products
    }

    /// `Σ weights[j] · c cᵀ` over the columns `c` as they are stored.
    pub(crate) fn stored_kernel(&self, weights: &[f64], cx: &Context<'_>) -> Result<Array2<f64>> {
        let n = self.n_rows();
        check_memory::<[f64; 4]>("the work on the rows' products", &[n; 2])?;
        let entries = match &self.store {
            Store::Dense(entries) => entries,
            Store::Sparse(x) => return Ok(gram(&x.clone().into(), Some(weights))),
        };
        let mut sum: Option<Array2<f64>> = None;
        in_batches("columns", self.n_columns, n * n, cx, |columns| {
            let batch = &entries[columns.start * n..columns.end * n];
            let batch = ArrayView2::from_shape((columns.len(), n), batch).expect("whole columns");
            let more = gram(&batch.into(), Some(&weights[columns]));
            sum = Some(match sum.take() {
                Some(sum) => sum + more,
                None => more,
            });
        })?;
        Ok(sum.expect("there is always a batch"))
    }
}
