//! The forward and backward passes of a batch through the dense layers.

use faer::linalg::matmul::matmul;
use faer::{Accum, MatMut, MatRef, Par};
use fitwright_core::Random;
use fitwright_core::network::{Layer, SingleLayer, activation};
use fitwright_kernel::vectorized;
use ndarray::Array2;

use crate::optimize::Parameters;

/// A dense layer in training.
#[derive(Debug, Clone)]
pub(crate) struct Dense {
    pub(crate) n_inputs: usize,
    pub(crate) n_outputs: usize,
    pub(crate) weights: Parameters,
    pub(crate) biases: Parameters,
    /// A row for each row of the batch. The backward pass replaces them by their gradient.
    pub(crate) inputs: Vec<f32>,
    /// The slope of the activation that made each input.
    slopes: Vec<f32>,
}

/// The hidden units that one batch leaves out.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Dropout {
    pub(crate) share: f32,
    pub(crate) key: u32,
}

impl Dropout {
    /// 0 for a unit that is left out, and otherwise what makes up for those.
    #[inline(always)]
    fn factor(self, unit: u32) -> f32 {
        let bits = self.key.wrapping_add(unit).wrapping_mul(0x9E37_79B9);
        let bits = (bits ^ bits >> 15).wrapping_mul(0x85EB_CA6B);
        let bits = (bits ^ bits >> 13).wrapping_mul(0xC2B2_AE35);
        let is_out = ((bits >> 8) as i32 as f32) < self.share * (1 << 24) as f32;
        if is_out { 0.0 } else { (1.0 - self.share).recip() }
    }
}

impl Dense {
    /// A layer whose outputs start out `gain` times as large as its inputs.
    pub(crate) fn new(n_inputs: usize, n_outputs: usize, gain: f64, random: &mut Random) -> Self {
        let bound = gain * (3.0 / n_inputs as f64).sqrt();
        let weight = |_| (bound * (2.0 * random.uniform() - 1.0)) as f32;
        let weights = Parameters::new((0..n_inputs * n_outputs).map(weight).collect());
        let biases = Parameters::new(vec![0.0; n_outputs]);
        Self { n_inputs, n_outputs, weights, biases, inputs: Vec::new(), slopes: Vec::new() }
    }

    /// The layer with its averaged parameters, for the first `n_inputs`.
    pub(crate) fn fitted(&self, n_inputs: usize) -> Layer {
        let weight = |(input, output)| self.weights.average[input * self.n_outputs + output];
        let weights = Array2::from_shape_fn((n_inputs, self.n_outputs), weight);
        SingleLayer { weights, biases: self.biases.average.clone().into() }.into()
    }
}

/// Takes the first layer's inputs through all layers, into `values`. With `dropout` the pass is one
/// of training, and without it uses the averaged parameters.
pub(crate) fn forward(layers: &mut [Dense], dropout: Option<Dropout>, values: &mut Vec<f32>) {
    let n_rows = layers[0].inputs.len() / layers[0].n_inputs;
    for (depth, layer) in layers.iter_mut().enumerate() {
        let (weights, biases) = match dropout {
            Some(_) => (&layer.weights.values, &layer.biases.values),
            None => (&layer.weights.average, &layer.biases.average),
        };
        if depth > 0 {
            let Dropout { share, key } = dropout.unwrap_or(Dropout { share: 0.0, key: 0 });
            let dropout = Dropout { share, key: key.rotate_left(depth as u32) };
            layer.inputs.resize(values.len(), 0.0);
            layer.slopes.resize(values.len(), 0.0);
            activate(values, dropout, &mut layer.inputs, &mut layer.slopes);
        }
        values.clear();
        (0..n_rows).for_each(|_| values.extend_from_slice(biases));
        let (inputs, weights) =
            (view(&layer.inputs, layer.n_inputs), view(weights, layer.n_outputs));
        let transposed = view_mut(values, layer.n_outputs).transpose_mut();
        matmul(transposed, Accum::Add, weights.transpose(), inputs.transpose(), 1.0, Par::Seq);
    }
}

fn activate(values: &[f32], dropout: Dropout, outputs: &mut [f32], slopes: &mut [f32]) {
    vectorized(
        #[inline(always)]
        move || {
            let units = values.iter().zip(outputs).zip(slopes).enumerate();
            for (unit, ((&z, output), output_slope)) in units {
                let ((value, slope), factor) = (activation(z), dropout.factor(unit as u32));
                (*output, *output_slope) = (factor * value, factor * slope);
            }
        },
    );
}

/// From the gradient of the last layer's outputs, finds that of every parameter, and leaves that of
/// the first layer's inputs in their place.
pub(crate) fn backward(layers: &mut [Dense], of_scores: &[f32]) {
    let mut of_outputs = of_scores;
    for layer in layers.iter_mut().rev() {
        let (n_inputs, n_outputs) = (layer.n_inputs, layer.n_outputs);
        let Dense { weights, biases, inputs, slopes, .. } = layer;
        let gradient = view(of_outputs, n_outputs);
        product(
            view_mut(&mut weights.gradient, n_outputs),
            view(inputs, n_inputs).transpose(),
            gradient,
        );
        product(view_mut(inputs, n_inputs), gradient, view(&weights.values, n_outputs).transpose());
        vectorized(
            #[inline(always)]
            || {
                biases.gradient.fill(0.0);
                for row in of_outputs.chunks_exact(n_outputs) {
                    biases.gradient.iter_mut().zip(row).for_each(|(sum, term)| *sum += term);
                }
                inputs.iter_mut().zip(&*slopes).for_each(|(gradient, slope)| *gradient *= slope);
            },
        );
        of_outputs = inputs;
    }
}

pub(crate) fn product(to: MatMut<'_, f32>, a: MatRef<'_, f32>, b: MatRef<'_, f32>) {
    matmul(to, Accum::Replace, a, b, 1.0, Par::Seq);
}

pub(crate) fn view(values: &[f32], width: usize) -> MatRef<'_, f32> {
    MatRef::from_row_major_slice(values, values.len() / width, width)
}

pub(crate) fn view_mut(values: &mut [f32], width: usize) -> MatMut<'_, f32> {
    MatMut::from_row_major_slice_mut(values, values.len() / width, width)
}
