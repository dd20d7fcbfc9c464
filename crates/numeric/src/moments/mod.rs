//! Weighted means and cross-products of columns, in one pass and without a copy of the data.

mod dense;
mod sparse;

use fitwright_core::{Features, Matrix};
use ndarray::Array2;
use serde::{Deserialize, Serialize};

use crate::{Subset, add_scaled, reduce_ranges};

/// The total weight, the means and the centred cross-products of some rows.
///
/// A column that is constant has cross-products of exactly zero, also after merging. Nothing is
/// ever subtracted from a sum, so neither an offset nor an outlier elsewhere costs digits.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Moments {
    /// The number of rows with any weight.
    pub n_rows: usize,
    /// Their total weight.
    pub weight: f64,
    /// A point among the rows. The mean is kept in two parts, `origin + offset`, because one
    /// number cannot hold the mean of a column like `1.7e12 + i` closely enough to centre it.
    pub origin: Vec<f64>,
    /// The mean less the origin.
    pub offset: Vec<f64>,
    /// The symmetric, row-major matrix `Σ w (x − mean)(x − mean)ᵀ`.
    pub products: Array2<f64>,
}

impl Moments {
    /// The moments of no rows.
    pub fn empty(width: usize) -> Self {
        let (origin, offset) = (vec![0.0; width], vec![0.0; width]);
        Self { n_rows: 0, weight: 0.0, origin, offset, products: Array2::zeros((width, width)) }
    }

    /// The moments of the subset's columns, followed by its target if it has one.
    ///
    /// A value that is not finite makes its column's moments so. The caller checks that a square
    /// matrix of this width fits in memory.
    pub fn of(subset: &Subset<'_>) -> Self {
        match subset.x.matrix() {
            Matrix::Sparse(x) if sparse::is_cheaper(x) => sparse::moments(subset, x),
            _ => in_pieces(subset, true),
        }
    }

    /// The number of columns.
    pub fn width(&self) -> usize {
        self.origin.len()
    }

    /// The weighted mean of each column.
    pub fn means(&self) -> Vec<f64> {
        self.origin.iter().zip(&self.offset).map(|(origin, offset)| origin + offset).collect()
    }

    /// Takes in the rows of `other` (Chan, Golub and LeVeque's update).
    pub fn merge(&mut self, other: &Self) {
        assert_eq!(self.width(), other.width());
        if other.n_rows == 0 {
            return;
        }
        if self.n_rows == 0 {
            return self.clone_from(other);
        }
        let between: Vec<f64> = (0..self.width())
            .map(|j| (other.origin[j] - self.origin[j]) + (other.offset[j] - self.offset[j]))
            .collect();
        let total = self.weight + other.weight;
        self.products += &other.products;
        add_outer(&mut self.products, self.weight * (other.weight / total), &between);
        // The heavier side's origin is the nearer to the joint mean.
        if other.weight > self.weight {
            self.origin.clone_from(&other.origin);
            self.offset.clone_from(&other.offset);
            add_scaled(&mut self.offset, -self.weight / total, &between);
        } else {
            add_scaled(&mut self.offset, other.weight / total, &between);
        }
        (self.n_rows, self.weight) = (self.n_rows + other.n_rows, total);
    }

    /// The same rows with their cross-products taken about zero, `Σ w x xᵀ`, and means of zero.
    /// The result must not be merged.
    #[must_use]
    pub fn about_zero(mut self) -> Self {
        let means = self.means();
        add_outer(&mut self.products, self.weight, &means);
        self.origin.fill(0.0);
        self.offset.fill(0.0);
        self
    }
}

/// The uncentred Gram matrix `Σ w x xᵀ`, for weights that are not negative.
pub fn gram(x: &Features<'_>, weights: Option<&[f64]>) -> Array2<f64> {
    let subset = Subset { weights, ..Subset::new(x) };
    match x.is_sparse() {
        true => Moments::of(&subset).about_zero().products,
        false => in_pieces(&subset, false).products,
    }
}

/// The uncentred Gram matrix of the subset's columns and then a column of `constant`, if they are
/// sparse enough for that to be cheaper than their [`Moments`].
pub fn sparse_gram(subset: &Subset<'_>, constant: f64) -> Option<Array2<f64>> {
    match subset.x.matrix() {
        Matrix::Sparse(x) if sparse::is_cheaper(x) => Some(sparse::gram(subset, x, constant)),
        _ => None,
    }
}

fn in_pieces(subset: &Subset<'_>, centre: bool) -> Moments {
    let (n_rows, width) = (subset.n_rows(), subset.n_columns() + 8);
    // A piece must outweigh both its hand-over to a thread and the merging of its matrix.
    let leaf = (n_rows / 48).max(2048).max(16 * width).max((1 << 22) / (width * width));
    let piece = |positions| dense::moments(subset, &subset.present(positions), centre);
    reduce_ranges(0..n_rows, leaf, &piece, &merged)
}

fn merged(mut left: Moments, right: Moments) -> Moments {
    left.merge(&right);
    left
}

/// Adds `scale · v vᵀ`, keeping the matrix exactly symmetric.
fn add_outer(to: &mut Array2<f64>, scale: f64, v: &[f64]) {
    let root: Vec<f64> = v.iter().map(|v| v * scale.abs().sqrt()).collect();
    let rows = to.as_slice_mut().expect("row-major").chunks_exact_mut(v.len().max(1));
    for (row, &first) in rows.zip(&root) {
        let first = first * scale.signum();
        row.iter_mut().zip(&root).for_each(|(entry, second)| *entry += first * second);
    }
}

/// The symmetric matrix that has the lower triangle of this row-major one.
fn from_lower(mut full: Vec<f64>, width: usize) -> Array2<f64> {
    const TILE: usize = 16;
    for first in (0..width).step_by(TILE) {
        let last = (first + TILE).min(width);
        for j in 0..last {
            (first.max(j)..last).for_each(|i| full[j * width + i] = full[i * width + j]);
        }
    }
    Array2::from_shape_vec((width, width), full).expect("a square")
}
