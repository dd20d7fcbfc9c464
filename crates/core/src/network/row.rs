//! A network for one row, with no matrix and no allocation.

use std::ops::Range;

use fitwright_kernel::vector::dot_each;
use fitwright_kernel::vectorized;

use super::{Embedding, Network, activation, mean_slope};

/// A [`Network`] that takes rows from a stack of numbers, as [`RowSteps`](crate::view::RowSteps) do.
#[derive(Debug, Clone)]
pub struct RowNetwork {
    network: Network,
    /// What [`forward`](Self::forward) leaves for the mean inputs.
    usual: Vec<f64>,
}

impl RowNetwork {
    /// The network must be [valid](Network::validate) for the rows that it will be given.
    pub fn new(network: &Network) -> Self {
        let mut this = Self { network: network.clone(), usual: Vec::new() };
        for layer in &mut this.network.layers {
            layer.weights = layer.weights.as_standard_layout().into_owned();
        }
        let mut usual = Vec::from_iter(network.mean_inputs());
        this.forward(&mut usual, 0);
        Self { usual, ..this }
    }

    /// Appends the inputs of the first layer for the `row` of the stack.
    fn embed(&self, stack: &mut Vec<f64>, row: Range<usize>) {
        for embedding in &self.network.embeddings {
            stack.extend(embedding.embed(stack[row.start + embedding.column]));
        }
    }

    /// After the inputs that run from `start` to the top, appends each layer's outputs, and for
    /// all but the last their activations.
    fn forward(&self, stack: &mut Vec<f64>, mut start: usize) {
        for (position, layer) in self.network.layers.iter().enumerate() {
            let top = stack.len();
            stack.extend(&layer.biases);
            let (below, outputs) = stack.split_at_mut(top);
            let rows =
                layer.weights.as_slice().unwrap_or_default().chunks_exact(outputs.len().max(1));
            vectorized(
                #[inline(always)]
                || {
                    for (&input, weights) in below[start..].iter().zip(rows) {
                        for (output, weight) in outputs.iter_mut().zip(weights) {
                            *output += input * weight;
                        }
                    }
                },
            );
            if position + 1 < self.network.layers.len() {
                start = stack.len();
                stack.extend_from_within(top..);
                vectorized(
                    #[inline(always)]
                    || stack[start..].iter_mut().for_each(|z| *z = activation(*z).0),
                );
            }
        }
    }

    /// Appends the scores for the `row` of the stack.
    pub fn append_scores(&self, stack: &mut Vec<f64>, row: Range<usize>) {
        let (top, Network { scale, intercepts, .. }) = (stack.len(), &self.network);
        self.embed(stack, row);
        self.forward(stack, top);
        stack.drain(top..stack.len() - intercepts.len());
        for (score, intercept) in stack[top..].iter_mut().zip(intercepts) {
            *score = *score * scale + intercept;
        }
    }

    /// Adds the [contributions](Network::add_contributions) for the `row` of the stack to its `out`,
    /// by column and score.
    pub fn add_contributions(&self, stack: &mut Vec<f64>, row: Range<usize>, out: Range<usize>) {
        let (top, Network { embeddings, layers, scale, intercepts }) = (stack.len(), &self.network);
        self.embed(stack, row);
        self.forward(stack, top);
        // Each hidden output is replaced by the activation's mean slope there.
        let mut end = Embedding::WIDTH * embeddings.len();
        for layer in &layers[..layers.len() - 1] {
            let pairs = stack[top + end..].iter_mut().zip(&self.usual[end..][..layer.biases.len()]);
            pairs.for_each(|(own, &usual)| *own = mean_slope(usual, *own));
            end += 2 * layer.biases.len();
        }
        let kept = stack.len();
        for score in 0..intercepts.len() {
            let (mut factors, mut slopes) = (kept, top + end);
            stack.extend(layers[layers.len() - 1].weights.column(score));
            for layer in layers.iter().rev().skip(1) {
                let ((n_inputs, width), next) = (layer.weights.dim(), stack.len());
                slopes -= 2 * width;
                (0..width).for_each(|at| stack[factors + at] *= stack[slopes + at]);
                stack.resize(next + n_inputs, 0.0);
                let (below, products) = stack.split_at_mut(next);
                let weights = layer.weights.as_slice().unwrap_or_default();
                for (products, rows) in products.chunks_mut(4).zip(weights.chunks(4 * width.max(1)))
                {
                    let rows: [&[f64]; 4] = std::array::from_fn(|at| {
                        rows.get(at * width..(at + 1) * width).unwrap_or_default()
                    });
                    dot_each(&below[factors..], &rows[..products.len()], products);
                }
                factors = next;
            }
            for (position, embedding) in embeddings.iter().enumerate() {
                let term = |at: usize| (stack[top + at] - self.usual[at]) * stack[factors + at];
                let inputs = Embedding::WIDTH * position..Embedding::WIDTH * (position + 1);
                let sum: f64 = inputs.map(term).sum();
                stack[out.start + embedding.column * intercepts.len() + score] += scale * sum;
            }
            stack.truncate(kept);
        }
        stack.truncate(top);
    }
}
