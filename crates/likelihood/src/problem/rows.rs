//! Rows that are in one memory: all of a problem's, or one partition of them.

use std::ops::Range;
use std::sync::OnceLock;

use fitwright_core::{Result, SparseRows, check_memory};
use fitwright_kernel::vectorized;
use fitwright_numeric::add_scaled;
use fitwright_objective::log_loss;
use rayon::prelude::*;

use super::{
    BLOCK, BlockValues, Design, Entries, Interleaved, Iterate, Pass, Response, Shape, Storage, add,
    in_blocks,
};
use crate::Observations;

/// Rows in the form that the kernels read.
pub(crate) struct Rows<'a> {
    pub(crate) design: Design<'a>,
    pub(super) response: Response,
    /// The number of scores in a row.
    pub(crate) outputs: usize,
    /// Each row's weight, as a multiple of the problem's unit. Padding has weight zero.
    pub(super) weights: Vec<BlockValues>,
    pub(crate) offsets: Option<Vec<BlockValues>>,
    pub(super) interleaved: Option<Interleaved>,
    by_column: OnceLock<Result<SparseRows<'static>>>,
}

impl<'a> Rows<'a> {
    /// The `given` rows with these `weights`, in the coordinates of the `design`.
    pub(super) fn new(
        given: Observations<'_, '_>,
        weights: Vec<BlockValues>,
        design: Design<'a>,
    ) -> Result<Self> {
        // SAGA keeps the residuals twice.
        let outputs = given.response.distribution().outputs();
        check_memory::<[f64; 2]>("the probabilities", &[design.n_rows(), outputs])?;
        let offsets = given.offsets.map(|offsets| {
            let rows = offsets.iter().zip(weights.as_flattened());
            in_blocks(rows.map(|(&offset, &weight)| if weight > 0.0 { offset } else { 0.0 }))
        });
        Ok(Self::assemble(design, given.response, weights, offsets))
    }

    pub(super) fn assemble(
        design: Design<'a>,
        response: Response,
        weights: Vec<BlockValues>,
        offsets: Option<Vec<BlockValues>>,
    ) -> Self {
        let (outputs, by_column) = (response.distribution().outputs(), OnceLock::new());
        Self { design, response, outputs, weights, offsets, interleaved: None, by_column }
    }

    /// The same targets, weights and offsets, with other features.
    pub(super) fn with_design(&self, design: Design<'static>) -> Rows<'static> {
        Rows::assemble(design, self.response.clone(), self.weights.clone(), self.offsets.clone())
    }

    /// The same rows with any copy that pays only over many passes.
    pub(super) fn for_many_passes(mut self) -> Self {
        let sparse = self.design.sparse().filter(|_| self.outputs == 1);
        self.interleaved = sparse.and_then(|x| Interleaved::new(x, &self.weights));
        self
    }

    pub(crate) fn shape(&self) -> Shape {
        let storage = match self.design.sparse() {
            Some(_) if self.interleaved.is_some() => Storage::Interleaved,
            Some(_) => Storage::Sparse,
            None => Storage::Dense,
        };
        Shape {
            n_rows: self.design.n_rows(),
            entries_per_row: self.design.subset().entries_per_row(),
            outputs: self.outputs,
            storage,
            is_partitioned: false,
        }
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

    /// A block's second derivatives by one of the scores, each times its row's weight.
    pub(super) fn weighted_curvatures(
        &self,
        at: &Iterate,
        block: usize,
        output: usize,
    ) -> BlockValues {
        self.curvatures_times(self.weights[block], at, block, output)
    }

    /// Writes a block's second derivatives for each output, each times one of these `weights`.
    pub(super) fn write_curvatures(
        &self,
        at: &Iterate,
        block: usize,
        weights: &BlockValues,
        to: &mut [BlockValues],
    ) {
        for (output, to) in to.iter_mut().enumerate() {
            *to = self.curvatures_times(*weights, at, block, output);
        }
    }

    #[inline]
    fn curvatures_times(
        &self,
        mut products: BlockValues,
        at: &Iterate,
        block: usize,
        output: usize,
    ) -> BlockValues {
        match at.curvatures.get(block) {
            Some(stored) => (0..BLOCK).for_each(|i| products[i] *= stored[i]),
            None => {
                let residuals = &at.residuals[block * self.outputs + output];
                (0..BLOCK).for_each(|i| products[i] *= log_loss::curvature(residuals[i]));
            }
        }
        products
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
                keep_and_weigh(scores, weights, &mut residuals[(block - first) * outputs..]);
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
        at.is_separated = self.is_completely_separated(at);
    }
}

/// Copies a block's `residuals` to where they are `kept`, and multiplies them by the weights.
fn keep_and_weigh(residuals: &mut [BlockValues], weights: &BlockValues, kept: &mut [BlockValues]) {
    vectorized(
        #[inline(always)]
        || {
            let weights = *weights;
            for (residuals, kept) in residuals.iter_mut().zip(kept) {
                *kept = *residuals;
                for at in 0..BLOCK {
                    residuals[at] *= weights[at];
                }
            }
        },
    );
}
