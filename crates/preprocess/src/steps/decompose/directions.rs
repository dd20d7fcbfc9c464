//! The leading eigenvectors of `Xᵀ W X`, which are the right singular vectors of `X`.

use fitwright_core::{Context, Features, Random, Result, check_memory, ensure};
use fitwright_numeric::{Moments, Subset, add_scaled, dot, gram, product, symmetric_eigen};
use ndarray::{Array2, Axis};
use rayon::prelude::*;

use super::gram::{LANES, gram_times};
use crate::fitted::matrix::weight;
use crate::steps::statistics::{moments, summaries};

/// Up to this many columns, the whole eigenproblem is solved.
const MOST_EXACT: usize = 1000;
/// The vectors that are iterated beyond those wanted, at the least.
const OVERSAMPLING: usize = 8;

/// What to find.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Decomposition {
    pub(crate) n_components: usize,
    pub(crate) center: bool,
    pub(crate) n_iterations: usize,
    pub(crate) seed: u64,
}

/// What was found.
pub(crate) struct Directions {
    /// Zeros, unless the columns are centred.
    pub(crate) means: Vec<f64>,
    /// A row for each component, whose largest entry is positive. Beyond the rank, rows are zero.
    pub(crate) components: Array2<f64>,
    /// The weighted mean square of the rows along each component.
    pub(crate) variances: Vec<f64>,
}

impl Decomposition {
    /// Decomposes finite numbers that have at least as many columns as components.
    pub(crate) fn of(
        &self,
        x: &Features<'_>,
        weights: Option<&[f64]>,
        cx: &Context<'_>,
    ) -> Result<Directions> {
        let mut means = vec![0.0; x.n_columns()];
        let n_vectors = (self.n_components + OVERSAMPLING).next_multiple_of(LANES);
        let (products, basis) = if x.n_columns() <= MOST_EXACT.max(2 * n_vectors) {
            check_memory::<[f64; 4]>("a covariance matrix", &[x.n_columns(), x.n_columns()])?;
            match self.center {
                true => {
                    let moments = Moments::of(&Subset { weights, ..Subset::new(x) });
                    means = moments.means();
                    (moments.products, None)
                }
                false => (gram(x, weights), None),
            }
        } else {
            check_memory::<[f64; 4]>("a set of singular vectors", &[x.n_columns(), n_vectors])?;
            if self.center {
                let moments = moments(x, weights, &summaries(x, weights, "Pca")?);
                means = moments.iter().map(|&(mean, _)| mean).collect();
            }
            let (products, basis) = self.subspace(x, &means, weights, n_vectors, cx)?;
            (products, Some(basis))
        };
        ensure!(products.iter().all(|p| p.is_finite()), Data, "the squares of the values overflow");
        let (values, vectors) = symmetric_eigen(products.view(), cx)?;
        let leading: Vec<usize> = (0..values.len()).rev().take(self.n_components).collect();
        let vectors = vectors.select(Axis(1), &leading).reversed_axes();
        let mut components =
            basis.map_or(vectors.clone(), |basis| product(vectors.view(), basis.view()));

        let total: f64 = (0..x.n_rows()).map(|row| weight(weights, row)).sum();
        let rounding = values[leading[0]] * f64::EPSILON * values.len() as f64;
        let mut variances = Vec::new();
        for (mut component, &at) in components.outer_iter_mut().zip(&leading) {
            let largest = component.fold(0.0, |a: f64, &b| if b.abs() > a.abs() { b } else { a });
            let is_real = values[at] > rounding;
            component *= if is_real { largest.signum() } else { 0.0 };
            variances.push(if is_real { values[at] / total } else { 0.0 });
        }
        Ok(Directions { means, components, variances })
    }

    /// Randomized subspace iteration (Halko, Martinsson and Tropp, 2011). It gives `Xᵀ W X` in
    /// the coordinates of an orthonormal basis, and that basis as rows.
    fn subspace(
        &self,
        x: &Features<'_>,
        means: &[f64],
        weights: Option<&[f64]>,
        n_vectors: usize,
        cx: &Context<'_>,
    ) -> Result<(Array2<f64>, Array2<f64>)> {
        let (width, means) = (x.n_columns(), self.center.then_some(means));
        let multiply = |basis: &Array2<f64>| {
            let mut products = Array2::zeros(basis.dim());
            let blocks = products.axis_chunks_iter_mut(Axis(0), LANES).into_par_iter();
            blocks.zip(basis.axis_chunks_iter(Axis(0), LANES)).for_each(|(mut to, from)| {
                let vectors: Vec<_> =
                    (0..width).map(|at| std::array::from_fn(|lane| from[[lane, at]])).collect();
                let block = gram_times(x, means, |row| [weight(weights, row); LANES], &vectors);
                to.indexed_iter_mut().for_each(|((lane, at), to)| *to = block[at][lane]);
            });
            cx.check().map(|()| products)
        };
        let mut random = Random::new(self.seed, 0);
        let mut basis = Array2::from_shape_simple_fn((n_vectors, width), || random.uniform() - 0.5);
        for _ in 0..self.n_iterations {
            basis = multiply(&basis)?;
            orthonormalize(basis.as_slice_mut().unwrap_or_default(), width);
        }
        Ok((product(basis.view(), multiply(&basis)?.t()), basis))
    }
}

/// Modified Gram–Schmidt on rows of this `width`. A row that depends on earlier ones becomes zero.
fn orthonormalize(rows: &mut [f64], width: usize) {
    for start in (0..rows.len()).step_by(width) {
        let (earlier, row) = rows[..start + width].split_at_mut(start);
        let (first_length, mut length) = (dot(row, row).sqrt(), f64::INFINITY);
        // A pass that removes nearly all of the row leaves rounding errors, which a second removes.
        for _ in 0..2 {
            earlier.chunks_exact(width).for_each(|unit| add_scaled(row, -dot(row, unit), unit));
            length = dot(row, row).sqrt();
            if length > 1e-3 * first_length {
                break;
            }
        }
        let factor = if length > 1e-13 * first_length { length.recip() } else { 0.0 };
        row.iter_mut().for_each(|value| *value *= factor);
    }
}
