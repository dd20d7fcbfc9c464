//! The sums over rows that second derivatives are made of.

use std::ops::Range;

use fitwright_core::{Features, map_bounded};
use fitwright_numeric::{Moments, Subset, gram, reduce_ranges, sparse_gram};
use fitwright_objective::log_loss::{curvature, probability};
use ndarray::{Array1, Array2, Axis, s};
use rayon::prelude::*;

use super::{BLOCK, BlockValues, Design, Entries, Iterate, Pass, Rows, add};

/// Rows whose products with the probabilities are held at a time.
const CHUNK: usize = 768;
/// The least cost of a Hessian at which its classes are worth a task each.
const MIN_SHARED_COST: f64 = 2e7;

impl Rows<'_> {
    pub(crate) fn hessian_diagonal(&self, at: &Iterate) -> Vec<f64> {
        self.curvature_sums(at, Entries::Squared)
    }

    /// For each coefficient, the sum of its column's `entries` times the weighted curvatures.
    pub(super) fn curvature_sums(&self, at: &Iterate, entries: Entries) -> Vec<f64> {
        let pass = Pass { outputs: self.outputs, scores: None, sums: true, entries };
        self.run_in_parallel(pass, &|block, to| {
            self.write_curvatures(at, block, &self.weights[block], to)
        })
    }

    /// The exact Hessian of these coefficients, which ascend.
    pub(super) fn hessian(&self, at: &Iterate, set: &[usize]) -> Array2<f64> {
        if self.outputs == 1 {
            return self.weighted_gram(set, &|block| self.weighted_curvatures(at, block, 0));
        }
        let mut hessian = -self.probability_gram(at, set);
        // Within a class p − p² would cancel, so those blocks are summed from p (1 − p).
        let within = |output| {
            let (positions, columns): (Vec<usize>, Vec<usize>) = (set.iter().enumerate())
                .filter(|(_, j)| *j % self.outputs == output)
                .map(|(position, j)| (position, j / self.outputs))
                .unzip();
            let block =
                self.weighted_gram(&columns, &|block| self.weighted_curvatures(at, block, output));
            (positions, block)
        };
        let blocks: Vec<_> = match self.shape().hessian_cost(set.len()) < MIN_SHARED_COST {
            true => (0..self.outputs).map(within).collect(),
            false => map_bounded(self.outputs, within),
        };
        for (positions, block) in blocks {
            for ((a, b), &entry) in block.indexed_iter() {
                hessian[(positions[a], positions[b])] = entry;
            }
        }
        hessian
    }

    /// The Hessian of coefficients for the columns of `design · basis`, estimated from one block of
    /// rows in every `step`.
    pub(super) fn sampled_hessian(
        &self,
        at: &Iterate,
        basis: &Array2<f64>,
        step: usize,
    ) -> Array2<f64> {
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
        let sample = Rows::assemble(
            Design::already_centred(x.into(), 0.0),
            self.response.sampled(step),
            blocks.map(|block| self.weights[block]).collect(),
            None,
        );
        let residuals = at.residuals.chunks(self.outputs).step_by(step).flatten().copied();
        let at = Iterate { residuals: residuals.collect(), ..Iterate::default() };
        let all: Vec<usize> = (0..size * self.outputs).collect();
        sample.hessian(&at, &all) * step as f64
    }

    /// The Gram matrix of these columns under the classes' mean curvature in each row.
    pub(super) fn pooled_gram(&self, at: &Iterate, columns: &[usize]) -> Array2<f64> {
        let share = (self.outputs as f64).recip();
        self.weighted_gram(columns, &|block| {
            let mut means = [0.0; BLOCK];
            (0..self.outputs)
                .for_each(|k| add(&mut means, share, &self.weighted_curvatures(at, block, k)));
            means
        })
    }

    /// Each output's total curvature.
    pub(super) fn total_curvatures(&self, at: &Iterate) -> Vec<f64> {
        let of_blocks = |blocks: Range<usize>| {
            // A sum for each place in a block, so that the additions are vector code.
            let mut totals = vec![[f64::MIN_POSITIVE; BLOCK]; self.outputs];
            let residuals = at.residuals[blocks.start * self.outputs..].chunks_exact(self.outputs);
            for (by_output, weights) in residuals.zip(&self.weights[blocks]) {
                for (totals, per_row) in totals.iter_mut().zip(by_output) {
                    (0..BLOCK).for_each(|i| totals[i] += weights[i] * curvature(per_row[i]));
                }
            }
            Array1::from_iter(totals.iter().map(|totals| totals.iter().sum::<f64>()))
        };
        let leaf = (1 << 16) / (BLOCK * self.outputs);
        reduce_ranges(0..self.weights.len(), leaf, &of_blocks, &|sum, more| sum + more).to_vec()
    }

    /// Those of these ascending columns that are stored, which all but the intercept's are.
    fn stored<'c>(&self, columns: &'c [usize]) -> &'c [usize] {
        columns.strip_suffix(&[self.design.n_columns()]).unwrap_or(columns)
    }

    /// `Σ w · x xᵀ` over these columns of the design, given the weights `w` of each block.
    fn weighted_gram(
        &self,
        columns: &[usize],
        of_block: &(dyn Fn(usize) -> BlockValues + Sync),
    ) -> Array2<f64> {
        let blocks = (0..self.weights.len()).into_par_iter().with_min_len(1 << 10);
        let blocks: Vec<BlockValues> = blocks.map(of_block).collect();
        let weights = &blocks.as_flattened()[..self.design.n_rows()];
        let stored = self.stored(columns);
        let subset =
            Subset { weights: Some(weights), columns: Some(stored), ..self.design.subset() };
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
        let columns = columns_of(set, self.outputs);
        let (stored, entries) = (self.stored(&columns), places(set, &columns, self.outputs));
        let subset =
            Subset { columns: Some(stored), weights: Some(self.weights()), ..self.design.subset() };
        let shifts = Vec::from_iter(stored.iter().map(|&column| self.design.shift(column)));
        let (weights, classes) = (self.weights(), self.classes());
        let chunk = |positions| {
            let (rows, mut buffer) = (subset.present(positions), Vec::new());
            let mut products = vec![0.0; rows.len() * set.len()];
            let mut centred = vec![self.design.constant; columns.len()];
            let mut factors = vec![0.0; self.outputs];
            let sources = rows.iter().zip(subset.read_rows(&rows, &mut buffer));
            for (to, (&row, values)) in products.chunks_mut(set.len().max(1)).zip(sources) {
                for ((centred, value), shift) in centred.iter_mut().zip(values).zip(&shifts) {
                    *centred = value - shift;
                }
                let (root, class) = (weights[row].sqrt(), classes[row] as usize);
                let residuals = &at.residuals[row / BLOCK * self.outputs..];
                for (k, (factor, residuals)) in factors.iter_mut().zip(residuals).enumerate() {
                    *factor = root * probability(residuals[row % BLOCK], class == k);
                }
                to.iter_mut().zip(&entries).for_each(|(to, &(j, k))| *to = centred[j] * factors[k]);
            }
            let products = Array2::from_shape_vec((rows.len(), set.len()), products);
            gram(&Features::from(products.expect("sized above")), None)
        };
        let leaf = CHUNK.max(set.len());
        reduce_ranges(0..self.design.n_rows(), leaf, &chunk, &|sum, more| sum + more)
    }
}

/// The distinct columns of these coefficients.
pub(crate) fn columns_of(set: &[usize], outputs: usize) -> Vec<usize> {
    let mut columns: Vec<usize> = set.iter().map(|j| j / outputs).collect();
    columns.dedup();
    columns
}

/// For each coefficient, the position of its column in `columns`, and its output.
pub(super) fn places(set: &[usize], columns: &[usize], outputs: usize) -> Vec<(usize, usize)> {
    let position = |j: usize| columns.partition_point(|&column| column < j / outputs);
    set.iter().map(|&j| (position(j), j % outputs)).collect()
}
