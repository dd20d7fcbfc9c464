//! A fitted neural network, and its predictions.
//!
//! Each column is looked up in one or more [`Embedding`]s. Their outputs stand side by side, and
//! pass through the [`Layer`]s with the [`activation`] between them.

mod row;

use fitwright_kernel::vectorized;
use ndarray::{Array1, Array2, ArrayView2, ArrayViewMut3, Axis, NdFloat, aview1};
use rayon::prelude::*;
#[doc(hidden)]
pub use row::RowNetwork;
use serde::{Deserialize, Serialize};

use crate::{Features, Result, Schema, check_memory, ensure};

/// The rows that go through the layers together.
const ROWS_PER_TASK: usize = 256;

/// What an [`Embedding`] makes of one cell.
pub type Embedded = [f32; Embedding::WIDTH];

/// A few learnt numbers for each level of a category, or a few piecewise linear curves of a number.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Embedding {
    /// The column that it reads.
    pub column: usize,
    /// Where the curves bend, in ascending order. They are flat beyond the ends. A category has none.
    pub knots: Vec<f64>,
    /// A row for each knot, and one for a missing value. Or a row for each level, one for a missing
    /// value and one for any new level.
    pub table: Vec<Embedded>,
    /// The mean output for the training rows, which explanations are measured from.
    pub mean: Embedded,
}

impl Embedding {
    /// The number of outputs.
    pub const WIDTH: usize = 4;

    /// The row of the table for a cell, and how far the cell is on the way to the next row.
    #[inline]
    pub fn locate(&self, cell: f64) -> (usize, f64) {
        let (knots, last) = (&self.knots, self.table.len() - 1);
        if knots.is_empty() {
            return match cell as usize {
                _ if cell.is_nan() => (last - 1, 0.0),
                level if level < last - 1 => (level, 0.0),
                _ => (last, 0.0),
            };
        }
        match knots.partition_point(|&knot| knot <= cell) {
            _ if cell.is_nan() => (last, 0.0),
            0 => (0, 0.0),
            above if above == knots.len() => (above - 1, 0.0),
            above => {
                // Halves, since the difference of two finite numbers may overflow.
                let (low, high) = (knots[above - 1] / 2.0, knots[above] / 2.0);
                (above - 1, (cell / 2.0 - low) / (high - low).max(f64::MIN_POSITIVE))
            }
        }
    }

    /// The outputs for a cell.
    #[inline]
    fn embed(&self, cell: f64) -> [f64; Self::WIDTH] {
        let (row, share) = self.locate(cell);
        let (low, high) = (self.table[row], self.table[row + usize::from(share > 0.0)]);
        let (low, high) = (low.map(f64::from), high.map(f64::from));
        std::array::from_fn(|at| low[at] + share * (high[at] - low[at]))
    }
}

/// The map `x · weights + biases`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(from = "SingleLayer", into = "SingleLayer")]
pub struct Layer {
    weights: Array2<f64>,
    biases: Array1<f64>,
}

/// A [`Layer`] as it is trained and saved.
#[derive(Debug, Serialize, Deserialize)]
pub struct SingleLayer {
    /// A row for each input, and a column for each output.
    pub weights: Array2<f32>,
    /// One for each output.
    pub biases: Array1<f32>,
}

impl From<SingleLayer> for Layer {
    fn from(SingleLayer { weights, biases }: SingleLayer) -> Self {
        Self { weights: weights.mapv(f64::from), biases: biases.mapv(f64::from) }
    }
}

impl From<Layer> for SingleLayer {
    fn from(Layer { weights, biases }: Layer) -> Self {
        Self { weights: weights.mapv(|w| w as f32), biases: biases.mapv(|b| b as f32) }
    }
}

impl Layer {
    /// A row for each input, and a column for each output.
    pub fn weights(&self) -> &Array2<f64> {
        &self.weights
    }

    /// One for each output.
    pub fn biases(&self) -> &Array1<f64> {
        &self.biases
    }

    /// A row of outputs for each row of `inputs`.
    fn apply(&self, inputs: ArrayView2<'_, f64>) -> Array2<f64> {
        inputs.dot(&self.weights) + &self.biases
    }
}

/// `z·(1 + z/√(1 + z²))/2`, and its slope. It has the shape of GELU, and needs no exponential.
#[inline(always)]
pub fn activation<F: NdFloat>(z: F) -> (F, F) {
    let (half, inverse) = ((F::one() + F::one()).recip(), (F::one() + z * z).sqrt().recip());
    let gate = half + half * z * inverse;
    (z * gate, gate + half * z * inverse * inverse * inverse)
}

/// The mean slope of the [`activation`] between two points.
fn mean_slope(from: f64, to: f64) -> f64 {
    // Between points that nearly coincide, the quotient would be rounding error.
    match (to - from).abs() < 1e-5 {
        true => activation(from.midpoint(to)).1,
        false => (activation(to).0 - activation(from).0) / (to - from),
    }
}

/// A multilayer perceptron on embedded columns. Its parameters have single precision, and its
/// predictions double.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Network {
    /// The inputs of the first layer, in order.
    pub embeddings: Vec<Embedding>,
    /// The last has an output for each score.
    pub layers: Vec<Layer>,
    /// The factor on the last layer's outputs.
    pub scale: f64,
    /// What is then added to each. It is −∞ for a class that is never predicted.
    pub intercepts: Vec<f64>,
}

impl Network {
    /// The inputs of the first layer, for these rows of `x`.
    fn embed(&self, x: &Features<'_>, rows: std::ops::Range<usize>) -> Array2<f64> {
        let mut inputs = Array2::zeros((rows.len(), Embedding::WIDTH * self.embeddings.len()));
        let mut cells = vec![0.0; x.n_columns()];
        for (row, inputs) in rows.zip(inputs.outer_iter_mut()) {
            x.copy_row(row, &mut cells);
            let (inputs, _) = inputs.into_slice().unwrap_or_default().as_chunks_mut();
            for (input, embedding) in inputs.iter_mut().zip(&self.embeddings) {
                *input = embedding.embed(cells[embedding.column]);
            }
        }
        inputs
    }

    /// The [mean](Embedding::mean) inputs of the first layer, as one row.
    fn mean_inputs(&self) -> Array2<f64> {
        let means = self.embeddings.iter().flat_map(|embedding| embedding.mean.map(f64::from));
        Array1::from_iter(means).insert_axis(Axis(0))
    }

    /// Measures explanations from these rows instead, each with its `weight`.
    pub fn centre_on(&mut self, x: &Features<'_>, weight: impl Fn(usize) -> f64) {
        let total: f64 = (0..x.n_rows()).map(&weight).sum();
        let mut means = vec![[0.0; Embedding::WIDTH]; self.embeddings.len()];
        let mut cells = vec![0.0; x.n_columns()];
        for row in 0..x.n_rows() {
            x.copy_row(row, &mut cells);
            let share = weight(row) / total;
            for (mean, embedding) in means.iter_mut().zip(&self.embeddings) {
                let outputs = embedding.embed(cells[embedding.column]);
                *mean = std::array::from_fn(|at| mean[at] + share * outputs[at]);
            }
        }
        for (embedding, mean) in self.embeddings.iter_mut().zip(means) {
            embedding.mean = mean.map(|mean| mean as f32);
        }
    }

    /// The scores for the mean inputs, to which a row's [contributions](Self::add_contributions) add.
    pub fn base(&self) -> Vec<f64> {
        self.scores_of(self.mean_inputs().view()).into_iter().collect()
    }

    /// Divides each score's distance from the [base](Self::base) among the columns, and adds the
    /// shares to `out` by row, column and score.
    ///
    /// This is the rescale rule of DeepLIFT (Shrikumar, Greenside and Kundaje, 2017): the chain
    /// rule, with each activation's mean slope between the base and the row in place of its slope.
    pub fn add_contributions(&self, x: &Features<'_>, mut out: ArrayViewMut3<'_, f64>) {
        let blocks = out.axis_chunks_iter_mut(Axis(0), ROWS_PER_TASK).into_par_iter();
        blocks.enumerate().for_each(|(block, mut out)| {
            let first = block * ROWS_PER_TASK;
            let (mut own, mut usual) =
                (self.embed(x, first..first + out.dim().0), self.mean_inputs());
            let (distances, mut slopes) = (&own - &usual, Vec::new());
            for layer in &self.layers[..self.layers.len() - 1] {
                (own, usual) = (layer.apply(own.view()), layer.apply(usual.view()));
                let pairs = ndarray::Zip::from(&own).and_broadcast(&usual);
                slopes.push(pairs.map_collect(|&own, &usual| mean_slope(usual, own)));
                (own, usual) = (own.mapv(|z| activation(z).0), usual.mapv(|z| activation(z).0));
            }
            for (score, mut out) in out.axis_iter_mut(Axis(2)).enumerate() {
                let last = self.layers[slopes.len()].weights.column(score);
                let mut factors = last.insert_axis(Axis(0)).to_owned();
                for (layer, slopes) in self.layers.iter().zip(&slopes).rev() {
                    factors = (slopes * &factors).dot(&layer.weights.t());
                }
                let terms = &distances * &factors;
                let by_embedding = terms.axis_chunks_iter(Axis(1), Embedding::WIDTH);
                for (embedding, terms) in self.embeddings.iter().zip(by_embedding) {
                    let sums = terms.sum_axis(Axis(1));
                    out.column_mut(embedding.column).scaled_add(self.scale, &sums);
                }
            }
        });
    }

    /// The scores for some inputs of the first layer.
    fn scores_of(&self, inputs: ArrayView2<'_, f64>) -> Array2<f64> {
        let mut outputs = self.layers[0].apply(inputs);
        for layer in &self.layers[1..] {
            let values = outputs.as_slice_memory_order_mut().unwrap_or_default();
            vectorized(
                #[inline(always)]
                || values.iter_mut().for_each(|z| *z = activation(*z).0),
            );
            outputs = layer.apply(outputs.view());
        }
        outputs * self.scale + aview1(&self.intercepts)
    }

    /// A row of scores for each row of `x`, which has the columns that the network was fitted on.
    pub fn scores(&self, x: &Features<'_>) -> Result<Array2<f64>> {
        let shape = [x.n_rows(), self.intercepts.len()];
        check_memory::<f64>("a table of scores", &shape)?;
        let mut scores = Array2::zeros(shape);
        let blocks = scores.axis_chunks_iter_mut(Axis(0), ROWS_PER_TASK).into_par_iter();
        blocks.enumerate().for_each(|(block, mut scores)| {
            let rows = block * ROWS_PER_TASK..block * ROWS_PER_TASK + scores.nrows();
            scores.assign(&self.scores_of(self.embed(x, rows).view()));
        });
        Ok(scores)
    }

    /// Checks that it takes these columns and gives so many scores, so that it cannot panic.
    pub fn validate(&self, schema: &Schema, n_scores: usize) -> Result<()> {
        for Embedding { column, knots, table, mean } in &self.embeddings {
            ensure!(*column < schema.n_columns(), Format, "there is no column {column} to embed");
            let is_whole = match schema.levels(*column) {
                Some(levels) => knots.is_empty() && table.len() == levels.len() + 2,
                None => !knots.is_empty() && table.len() == knots.len() + 1,
            };
            let is_finite = knots.iter().all(|knot| knot.is_finite())
                && table.iter().chain([mean]).flatten().all(|value| value.is_finite());
            ensure!(
                is_whole && is_finite && knots.is_sorted_by(|a, b| a < b),
                Format,
                "the embedding of column {column} is damaged"
            );
        }
        let mut width = Embedding::WIDTH * self.embeddings.len();
        for Layer { weights, biases } in &self.layers {
            let is_finite = weights.iter().chain(biases).all(|value| value.is_finite());
            ensure!(is_finite, Format, "a weight is not finite");
            ensure!(
                weights.dim() == (width, biases.len()),
                Format,
                "the layers do not fit together"
            );
            width = biases.len();
        }
        ensure!(
            !self.layers.is_empty() && width == n_scores && self.intercepts.len() == n_scores,
            Format,
            "the network must give {n_scores} scores"
        );
        let is_sound = self.intercepts.iter().all(|&own| own < f64::INFINITY)
            && (n_scores == 1 || self.intercepts.iter().any(|own| own.is_finite()));
        ensure!(is_sound && self.scale.is_finite(), Format, "the scores are not finite");
        Ok(())
    }
}
