//! The loss of a dataset as a function of the coefficients, with its derivatives.
//!
//! Three or more classes have an output each, and all else has one.
//! Coefficient `column · outputs + output`
//! belongs to that column of the [`Design`], so the intercepts come last.

pub(crate) mod dense;
mod design;
mod divergence;
mod hessian;
mod interleaved;
mod outliers;
mod pass;
mod penalty;
mod response;
mod row_space;
mod step_length;

use std::fmt;
use std::ops::Range;
use std::sync::OnceLock;

pub(crate) use design::Design;
pub use divergence::Divergence;
use fitwright_core::{Features, Result, SparseRows, bail, check_memory, ensure};
use fitwright_numeric::add_scaled;
use fitwright_objective::log_loss;
pub(crate) use hessian::factor;
use interleaved::Interleaved;
use ndarray::Array2;
use outliers::{ClippedProblem, Outliers};
pub(crate) use pass::{Entries, Pass, add};
pub(crate) use penalty::{Penalty, soft_threshold};
use rayon::prelude::*;
pub use response::Response;
use row_space::RowSpace;
pub(crate) use step_length::{MAX_SCORE_CHANGE, StepLength};

use crate::Wording;

/// The number of rows in a block, which the kernels work on together.
pub(crate) const BLOCK: usize = 32;
/// A number for each row of a block.
pub(crate) type BlockValues = [f64; BLOCK];

/// A value for each row, in blocks. The last block is padded with zeros.
fn in_blocks<T: Copy + Default>(values: impl ExactSizeIterator<Item = T>) -> Vec<[T; BLOCK]> {
    let mut blocks = vec![[T::default(); BLOCK]; values.len().div_ceil(BLOCK)];
    blocks.as_flattened_mut().iter_mut().zip(values).for_each(|(to, value)| *to = value);
    blocks
}

/// Rows that are ready to be fitted with any penalty.
pub struct Problem<'a> {
    pub(crate) design: Design<'a>,
    pub(crate) response: Response,
    /// The number of scores in a row.
    pub(crate) outputs: usize,
    /// Each row's weight, as a multiple of `weight_unit`. Padding has weight zero.
    weights: Vec<BlockValues>,
    /// The largest of the user's weights.
    pub(crate) weight_unit: f64,
    pub(crate) total_weight: f64,
    /// What is added to each row's score. Only a problem with one output has them.
    pub(crate) offsets: Option<Vec<BlockValues>>,
    /// The size of the terms that cancel in the loss.
    pub(crate) cancelled_size: f64,
    pub(crate) wording: Wording,
    /// The weighted sum of each column.
    pub(crate) sums: Vec<f64>,
    /// The weighted sum of squares of each column. A column without any is left at zero.
    pub(crate) squares: Vec<f64>,
    by_column: OnceLock<Result<SparseRows<'static>>>,
    interleaved: Option<Interleaved>,
    row_space: OnceLock<Option<Box<RowSpace>>>,
    outliers: OnceLock<Vec<Outliers>>,
    clipped: OnceLock<Result<Box<ClippedProblem>>>,
}

impl fmt::Debug for Problem<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Problem").finish_non_exhaustive()
    }
}

/// Coefficients, with what one pass finds out about them.
#[derive(Default)]
pub(crate) struct Iterate {
    pub(crate) coefficients: Vec<f64>,
    /// The loss, without the penalty.
    pub(crate) loss: f64,
    /// The gradient of the loss.
    pub(crate) gradient: Vec<f64>,
    /// The derivative of each row's loss by each of its scores: block by block, and within a block
    /// output by output.
    pub(crate) residuals: Vec<BlockValues>,
    /// The second derivatives, unless the targets are classes.
    curvatures: Vec<BlockValues>,
}

impl Iterate {
    pub(crate) fn objective(&self, penalty: &Penalty) -> f64 {
        self.loss + penalty.value(&self.coefficients)
    }

    /// Each coefficient's [subgradient](Penalty::subgradient).
    pub(crate) fn subgradients(&self, penalty: &Penalty) -> Vec<f64> {
        let pairs = self.coefficients.iter().zip(&self.gradient).enumerate();
        pairs.map(|(j, (&value, &gradient))| penalty.subgradient(j, value, gradient)).collect()
    }
}

impl<'a> Problem<'a> {
    /// The problem of predicting `response` from the numeric columns `x`. `offsets` are added to
    /// the scores, of which a row must then have only one.
    ///
    /// # Errors
    /// If a value is not finite or too large, or the work would not fit in memory.
    pub fn new(
        x: &Features<'a>,
        response: Response,
        weights: Option<&[f64]>,
        offsets: Option<&[f64]>,
        fit_intercept: bool,
        wording: Wording,
    ) -> Result<Self> {
        x.schema().check_numeric(wording.model)?;
        let (n_rows, outputs) = (x.n_rows(), response.outputs());
        ensure!(
            offsets.is_none() || outputs == 1,
            Unsupported,
            "an offset needs two classes, but there are {outputs}"
        );
        // SAGA keeps the residuals twice, and L-BFGS two vectors for each step in its memory.
        check_memory::<[f64; 2]>("the probabilities", &[n_rows, outputs])?;
        check_memory::<[f64; 32]>("the work on coefficients", &[x.n_columns() + 1, outputs])?;
        let unit = weights.map_or(1.0, |weights| weights.iter().copied().fold(0.0, f64::max));
        let weights = in_blocks((0..n_rows).map(|row| weights.map_or(1.0, |w| w[row] / unit)));
        let offsets = offsets.map(|offsets| {
            let rows = offsets.iter().zip(weights.as_flattened());
            in_blocks(rows.map(|(&offset, &weight)| if weight > 0.0 { offset } else { 0.0 }))
        });
        let design = Design::new(x, weights.as_flattened(), fit_intercept)?;
        let problem = Self::assemble(design, response, weights, unit, offsets, wording);
        if let Some(column) = problem.squares.iter().position(|sum| !sum.is_finite()) {
            x.check_finite(wording.model)?;
            let column = x.schema().describe(column);
            bail!(Data, "the values of {column} are too large to square; scale them down");
        }
        Ok(problem)
    }

    fn assemble(
        design: Design<'a>,
        response: Response,
        weights: Vec<BlockValues>,
        weight_unit: f64,
        offsets: Option<Vec<BlockValues>>,
        wording: Wording,
    ) -> Self {
        let outputs = response.outputs();
        let interleaved =
            design.sparse().filter(|_| outputs == 1).and_then(|x| Interleaved::new(x, &weights));
        let mut problem = Self {
            design,
            outputs,
            weight_unit,
            total_weight: weights.as_flattened().iter().sum(),
            cancelled_size: response.cancelled_size(weights.as_flattened()),
            response,
            weights,
            offsets,
            wording,
            sums: Vec::new(),
            squares: Vec::new(),
            by_column: OnceLock::new(),
            interleaved,
            row_space: OnceLock::new(),
            outliers: OnceLock::new(),
            clipped: OnceLock::new(),
        };
        (problem.sums, problem.squares) = problem.column_moments();
        problem
    }

    /// The same rows' targets, weights and offsets, with other features.
    fn with_design(&self, design: Design<'static>) -> Problem<'static> {
        let (response, weights) = (self.response.clone(), self.weights.clone());
        let offsets = self.offsets.clone();
        Problem::assemble(design, response, weights, self.weight_unit, offsets, self.wording)
    }

    /// The same rows with only the intercept's column.
    pub(crate) fn without_columns(&self) -> Problem<'static> {
        let x = Array2::<f64>::zeros((self.design.n_rows(), 0));
        self.with_design(Design::already_centred(x.into(), self.design.constant))
    }

    /// The number of scores in a row: one for each of three or more classes, and otherwise one.
    pub fn n_outputs(&self) -> usize {
        self.outputs
    }

    /// The weighted mean of each of the user's columns.
    pub fn column_means(&self) -> Vec<f64> {
        let columns = self.design.origin.iter().zip(&self.sums);
        columns.map(|(origin, sum)| origin + sum / self.total_weight).collect()
    }

    /// The sum of the user's weights.
    pub fn total_weight(&self) -> f64 {
        self.weight_unit * self.total_weight
    }

    pub(crate) fn n_coefficients(&self) -> usize {
        self.design.width() * self.outputs
    }

    /// The penalty of these settings, in the units of the weights.
    pub(crate) fn penalty(&self, strength: f64, l1_ratio: f64) -> Penalty {
        let strength = (strength / self.weight_unit).min(1e300);
        let n_slopes = self.design.n_columns() * self.outputs;
        Penalty { l1: l1_ratio * strength, l2: (1.0 - l1_ratio) * strength, n_slopes }
    }

    /// Slopes of zero, with the intercepts that are best for them or near it.
    pub(crate) fn initial_coefficients(&self) -> Vec<f64> {
        let mut coefficients = vec![0.0; self.n_coefficients()];
        if self.design.constant != 0.0 {
            let offsets = self.offsets.as_deref().map(<[_]>::as_flattened);
            let intercepts = self.response.initial_intercepts(self.weights(), offsets);
            coefficients[self.design.n_columns() * self.outputs..].copy_from_slice(&intercepts);
        }
        coefficients
    }

    /// The weight of each row.
    #[inline]
    pub(crate) fn weights(&self) -> &[f64] {
        &self.weights.as_flattened()[..self.design.n_rows()]
    }

    /// The class of each row, for the methods that only classes have.
    #[inline]
    pub(crate) fn classes(&self) -> &[u32] {
        self.response.classes().unwrap_or_default()
    }

    /// The derivative of a row's loss by one of its scores.
    #[inline]
    pub(crate) fn residual(&self, at: &Iterate, row: usize, output: usize) -> f64 {
        at.residuals[row / BLOCK * self.outputs + output][row % BLOCK]
    }

    /// The second derivative of a row's loss by one of its scores.
    #[inline]
    pub(crate) fn curvature(&self, at: &Iterate, row: usize, output: usize) -> f64 {
        match at.curvatures.as_flattened().get(row) {
            Some(&curvature) => curvature,
            None => log_loss::curvature(self.residual(at, row, output)),
        }
    }

    /// Writes a block's second derivatives for each output, each times its row's weight.
    fn weigh_curvatures(
        &self,
        at: &Iterate,
        block: usize,
        weights: &BlockValues,
        to: &mut [BlockValues],
    ) {
        for (to, residuals) in to.iter_mut().zip(&at.residuals[block * self.outputs..]) {
            let stored = at.curvatures.get(block).copied();
            let curvatures = stored.unwrap_or_else(|| residuals.map(log_loss::curvature));
            *to = std::array::from_fn(|i| weights[i] * curvatures[i]);
        }
    }

    /// The rows of a block, of which there are none beyond the last.
    pub(crate) fn rows_of(&self, block: usize) -> Range<usize> {
        block * BLOCK..self.design.n_rows().min((block + 1) * BLOCK)
    }

    /// The columns as sparse rows. The copy is made when it is first asked for.
    pub(crate) fn by_column(&self) -> Result<&SparseRows<'static>> {
        self.by_column.get_or_init(|| self.design.transposed()).as_ref().map_err(Clone::clone)
    }

    /// The iterate at these coefficients.
    pub(crate) fn iterate(&self, coefficients: Vec<f64>) -> Iterate {
        let n_blocks = self.weights.len();
        let residuals = vec![[0.0; BLOCK]; n_blocks * self.outputs];
        let n_stored = if self.response.classes().is_some() { 0 } else { n_blocks };
        let curvatures = vec![[0.0; BLOCK]; n_stored];
        let mut iterate = Iterate { coefficients, residuals, curvatures, ..Iterate::default() };
        self.evaluate(&mut iterate);
        iterate
    }

    /// Brings the rest of an iterate up to date with its coefficients, in one pass.
    pub(crate) fn evaluate(&self, at: &mut Iterate) {
        let (outputs, per_task) = (self.outputs, self.blocks_per_task());
        let pass =
            Pass { outputs, scores: Some(&at.coefficients), sums: true, entries: Entries::Plain };
        type Blocks<'b> = &'b mut [BlockValues];
        let task = |(number, (residuals, curvatures)): (usize, (Blocks<'_>, Blocks<'_>))| {
            let (first, mut loss) = (number * per_task, 0.0);
            let blocks = first..first + residuals.len() / outputs;
            let gradient = self.run(pass, blocks, &mut |block, scores| {
                if let Some(offsets) = &self.offsets {
                    add(&mut scores[0], 1.0, &offsets[block]);
                }
                let (weights, curvatures) =
                    (&self.weights[block], curvatures.get_mut(block - first));
                loss += self.response.evaluate(block, weights, scores, curvatures);
                residuals[(block - first) * outputs..][..outputs].copy_from_slice(scores);
                for factors in scores {
                    factors.iter_mut().zip(weights).for_each(|(factor, weight)| *factor *= weight);
                }
            });
            (loss, gradient)
        };
        let curvatures =
            at.curvatures.chunks_mut(per_task).chain(std::iter::repeat_with(Blocks::default));
        let tasks: Vec<_> = at.residuals.chunks_mut(per_task * outputs).zip(curvatures).collect();
        let tasks = tasks.into_par_iter().enumerate();
        let mut parts = tasks.map(task).collect::<Vec<_>>().into_iter();
        (at.loss, at.gradient) = parts.next().unwrap_or_default();
        for (loss, gradient) in parts {
            at.loss += loss;
            add_scaled(&mut at.gradient, 1.0, &gradient);
        }
    }

    /// The time of [`evaluate`](Self::evaluate). All costs are estimated from the shape alone, in
    /// units of one operation of the Gram kernel.
    pub(crate) fn pass_cost(&self) -> f64 {
        let (entries, outputs) =
            (self.design.subset().entries_per_row() as f64, self.outputs as f64);
        let per_entry = match self.design.sparse() {
            Some(_) if self.interleaved.is_some() => 60.0,
            Some(_) => 80.0 + 30.0 * outputs,
            None => 25.0 + 5.0 * outputs,
        };
        self.design.n_rows() as f64 * (entries * per_entry + 200.0 * outputs + 300.0)
    }
}
