//! Second derivatives of the loss: exact, as a Kronecker product, or the diagonal alone.

use fitwright_core::{Features, Result, bail, check_memory};
use fitwright_numeric::{Cholesky, Moments, Subset, gram, reduce_ranges, sparse_gram};
use ndarray::{Array2, Axis, s};
use rayon::prelude::*;

use super::{BLOCK, Design, Entries, Iterate, Pass, Problem};
use fitwright_objective::log_loss::{curvature, probability};

/// Rows whose products with the probabilities are held at a time.
const CHUNK: usize = 768;

impl Problem<'_> {
    pub(crate) fn hessian_diagonal(&self, at: &Iterate) -> Vec<f64> {
        self.sum_squares(self.outputs, &|block, to| {
            self.weigh_curvatures(at, block, &self.weights[block], to)
        })
    }

    /// The exact Hessian of these coefficients, which ascend.
    pub(crate) fn hessian(&self, at: &Iterate, set: &[usize]) -> Result<Array2<f64>> {
        check_hessian(set.len())?;
        if self.outputs == 1 {
            return Ok(self.weighted_gram(set, &|row| self.curvature(at, row, 0)));
        }
        let mut hessian = -self.probability_gram(at, set);
        // Within a class p − p² would cancel, so those blocks are summed from p (1 − p).
        for output in 0..self.outputs {
            let (positions, columns): (Vec<usize>, Vec<usize>) = (set.iter().enumerate())
                .filter(|(_, j)| *j % self.outputs == output)
                .map(|(position, j)| (position, j / self.outputs))
                .unzip();
            let block =
                self.weighted_gram(&columns, &|row| curvature(self.residual(at, row, output)));
            for ((a, b), &entry) in block.indexed_iter() {
                hessian[(positions[a], positions[b])] = entry;
            }
        }
        Ok(hessian)
    }

    /// The Hessian of coefficients for the columns of `design · basis`, estimated from one block of
    /// rows in every `step`.
    pub(crate) fn sampled_hessian(
        &self,
        at: &Iterate,
        basis: &Array2<f64>,
        step: usize,
    ) -> Result<Array2<f64>> {
        let (blocks, size) = ((0..self.weights.len()).step_by(step), basis.ncols());
        let pass =
            Pass { outputs: size, scores: basis.as_slice(), sums: false, entries: Entries::Plain };
        let mut x = Array2::zeros((blocks.len() * BLOCK, size));
        let parts = x.axis_chunks_iter_mut(Axis(0), BLOCK).into_par_iter().enumerate();
        parts.for_each(|(number, mut to)| {
            self.run(pass, number * step..number * step + 1, &mut |_, by_output| {
                to.assign(&ndarray::aview2(by_output).t());
            });
        });
        let sample = Problem::assemble(
            Design::already_centred(x.into(), 0.0),
            self.response.sampled(step),
            blocks.map(|block| self.weights[block]).collect(),
            self.weight_unit,
            None,
            self.wording,
        );
        let residuals = at.residuals.chunks(self.outputs).step_by(step).flatten().copied();
        let at = Iterate { residuals: residuals.collect(), ..Iterate::default() };
        let all: Vec<usize> = (0..size * self.outputs).collect();
        Ok(sample.hessian(&at, &all)? * step as f64)
    }

    /// The Gram matrix of these columns under the classes' mean curvature in each row.
    pub(crate) fn pooled_gram(&self, at: &Iterate, columns: &[usize]) -> Array2<f64> {
        let total =
            |row| (0..self.outputs).map(|k| curvature(self.residual(at, row, k))).sum::<f64>();
        self.weighted_gram(columns, &|row| total(row) / self.outputs as f64)
    }

    /// Each output's total curvature, as a multiple of the mean over the outputs; and that mean.
    pub(crate) fn output_shares(&self, at: &Iterate) -> (Vec<f64>, f64) {
        let mut totals = vec![f64::MIN_POSITIVE; self.outputs];
        for (by_output, weights) in at.residuals.chunks_exact(self.outputs).zip(&self.weights) {
            for (total, per_row) in totals.iter_mut().zip(by_output) {
                *total += per_row.iter().zip(weights).map(|(&r, w)| w * curvature(r)).sum::<f64>();
            }
        }
        let mean = totals.iter().sum::<f64>() / self.outputs as f64;
        (totals.iter().map(|total| (total / mean).max(1e-12)).collect(), mean)
    }

    /// The Hessian of these coefficients if every row had the same probabilities: a matrix over
    /// the classes times the [pooled Gram matrix](Self::pooled_gram). It is for several outputs.
    pub(crate) fn kronecker_hessian(&self, at: &Iterate, set: &[usize]) -> Array2<f64> {
        let columns = self.columns_of(set);
        let gram = self.pooled_gram(at, &columns);
        let (shares, _) = self.output_shares(at);
        // With q in proportion to the shares, diag(q) − q qᵀ is scaled to a mean diagonal of 1.
        let q: Vec<f64> = shares.iter().map(|share| share / self.outputs as f64).collect();
        let scale = self.outputs as f64 / q.iter().map(|q| q * (1.0 - q)).sum::<f64>();
        let entries = self.places(set, &columns);
        Array2::from_shape_fn((set.len(), set.len()), |(a, b)| {
            let ((i, k), (j, l)) = (entries[a], entries[b]);
            scale * q[k] * (f64::from(k == l) - q[l]) * gram[(i, j)]
        })
    }

    /// The distinct columns of these coefficients.
    pub(crate) fn columns_of(&self, set: &[usize]) -> Vec<usize> {
        let mut columns: Vec<usize> = set.iter().map(|j| j / self.outputs).collect();
        columns.dedup();
        columns
    }

    /// For each coefficient, the position of its column in `columns`, and its output.
    fn places(&self, set: &[usize], columns: &[usize]) -> Vec<(usize, usize)> {
        let position = |j: usize| columns.partition_point(|&column| column < j / self.outputs);
        set.iter().map(|&j| (position(j), j % self.outputs)).collect()
    }

    /// Those of these ascending columns that are stored, which all but the intercept's are.
    fn stored<'c>(&self, columns: &'c [usize]) -> &'c [usize] {
        columns.strip_suffix(&[self.design.n_columns()]).unwrap_or(columns)
    }

    /// `Σ weight · factor · x xᵀ` over these columns of the design.
    fn weighted_gram(&self, columns: &[usize], factor: &dyn Fn(usize) -> f64) -> Array2<f64> {
        let weights: Vec<f64> =
            (self.weights().iter().enumerate()).map(|(row, w)| w * factor(row)).collect();
        let stored = self.stored(columns);
        let subset =
            Subset { weights: Some(&weights), columns: Some(stored), ..self.design.subset() };
        if let Some(gram) = sparse_gram(&subset, self.design.constant) {
            return gram.slice(s![..columns.len(), ..columns.len()]).to_owned();
        }
        let moments = match stored {
            [] => Moments { weight: weights.iter().sum(), ..Moments::empty(0) },
            _ => Moments::of(&subset),
        };
        let mean = |(a, &column): (usize, &usize)| {
            (moments.origin[a] - self.design.shift(column)) + moments.offset[a]
        };
        let means: Vec<f64> =
            stored.iter().enumerate().map(mean).chain([self.design.constant]).collect();
        let mut gram = Array2::zeros((columns.len(), columns.len()));
        for (mut row, &of_row) in gram.rows_mut().into_iter().zip(&means) {
            let entries = row.as_slice_mut().expect("row-major").iter_mut().zip(&means);
            entries.for_each(|(entry, mean)| *entry = moments.weight * (of_row * mean));
        }
        gram.slice_mut(s![..stored.len(), ..stored.len()]).scaled_add(1.0, &moments.products);
        gram
    }

    /// The Gram matrix of each coefficient's column times its class's probability.
    fn probability_gram(&self, at: &Iterate, set: &[usize]) -> Array2<f64> {
        let columns = self.columns_of(set);
        let (stored, entries) = (self.stored(&columns), self.places(set, &columns));
        let subset =
            Subset { columns: Some(stored), weights: Some(self.weights()), ..self.design.subset() };
        let chunk = |positions| {
            let (rows, mut buffer) = (subset.present(positions), Vec::new());
            let mut products = Array2::zeros((rows.len(), set.len()));
            let mut centred = vec![self.design.constant; columns.len()];
            let mut factors = vec![0.0; self.outputs];
            let sources = rows.iter().zip(subset.read_rows(&rows, &mut buffer));
            for (mut to, (&row, values)) in products.axis_iter_mut(Axis(0)).zip(sources) {
                for ((centred, value), &column) in centred.iter_mut().zip(values).zip(stored) {
                    *centred = value - self.design.shift(column);
                }
                let root = self.weights()[row].sqrt();
                for (k, factor) in factors.iter_mut().enumerate() {
                    let is_true_class = self.classes()[row] as usize == k;
                    *factor = root * probability(self.residual(at, row, k), is_true_class);
                }
                to.iter_mut().zip(&entries).for_each(|(to, &(j, k))| *to = centred[j] * factors[k]);
            }
            gram(&Features::from(products), None)
        };
        let leaf = CHUNK.max(set.len());
        reduce_ranges(0..self.design.n_rows(), leaf, &chunk, &|sum, more| sum + more)
    }

    /// The time of a Gram matrix of so many columns, in the units of [`pass_cost`](Self::pass_cost).
    pub(crate) fn gram_cost(&self, n_columns: usize) -> f64 {
        let (size, entries) = (n_columns as f64, self.design.subset().entries_per_row() as f64);
        let mut per_row = size * (size + 40.0);
        if self.design.sparse().is_some() {
            per_row = per_row.min(30.0 * entries * entries) + 100.0 * entries;
        }
        self.design.n_rows() as f64 * (per_row + 300.0) + 300.0 * size * size
    }

    /// The time of [`hessian`](Self::hessian) for so many coefficients.
    pub(crate) fn hessian_cost(&self, size: usize) -> f64 {
        let within = self.outputs as f64 * self.gram_cost(size.div_ceil(self.outputs));
        let between = self.design.n_rows() as f64 * size as f64 * (1.3 * size as f64 + 200.0);
        within + if self.outputs > 1 { between } else { 0.0 }
    }
}

/// Refuses a Hessian of so many coefficients, unless it fits in memory with its working copies.
fn check_hessian(size: usize) -> Result<()> {
    check_memory::<[f64; 4]>("the work on a Hessian", &[size, size])
}

/// Factors a Hessian, raising its diagonal as little as dependent columns need.
pub(crate) fn factor(mut hessian: Array2<f64>) -> Result<Cholesky> {
    let diagonal = hessian.diag().mapv(|entry| if entry > 0.0 { entry } else { 1.0 });
    for damping in [1e-14, 1e-12, 1e-9, 1e-6] {
        hessian.diag_mut().assign(&(&diagonal * (1.0 + damping)));
        if let Some(factor) = Cholesky::new(hessian.clone()) {
            return Ok(factor);
        }
    }
    bail!(Convergence, "the Hessian overflowed; scale the columns down")
}
