//! The loss of a dataset as a function of the coefficients, with its derivatives.
//!
//! Two classes have one output, and more have one each. Coefficient `column · outputs + output`
//! belongs to that column of the [`Design`], so the intercepts come last.

pub(crate) mod dense;
mod design;
mod hessian;
mod interleaved;
pub(crate) mod link;
mod outliers;
mod pass;
mod penalty;
mod reach;
mod row_space;

use std::ops::Range;
use std::sync::OnceLock;

pub(crate) use design::Design;
use fitwright_core::{Features, Result, SparseRows, bail, check_memory, ensure};
use fitwright_numeric::add_scaled;
pub(crate) use hessian::{check_hessian, factor};
use interleaved::Interleaved;
use outliers::{Outliers, Tempered};
pub(crate) use pass::{Pass, add};
pub(crate) use penalty::{Penalty, shrink};
use rayon::prelude::*;
pub(crate) use reach::{Reach, TRUSTED_REACH};
use row_space::RowSpace;

/// Rows that are worked on together.
pub(crate) const BLOCK: usize = 32;
/// A number for each row of a block.
pub(crate) type Strip = [f64; BLOCK];

pub(crate) struct Problem<'a> {
    pub(crate) design: Design<'a>,
    pub(crate) outputs: usize,
    /// Each row's class among those that have weight, by block.
    classes: Vec<[u32; BLOCK]>,
    /// Each row's weight by block, in units of the largest. Padding has weight zero.
    weights: Vec<Strip>,
    /// The largest of the user's weights.
    pub(crate) unit: f64,
    /// The weight of each class.
    totals: Vec<f64>,
    /// The weighted sum of squares of each column. A column without any is left at zero.
    pub(crate) squares: Vec<f64>,
    by_column: OnceLock<Result<SparseRows<'static>>>,
    interleaved: Option<Interleaved>,
    row_space: OnceLock<Option<Box<RowSpace>>>,
    outliers: OnceLock<Vec<Outliers>>,
    tempered: OnceLock<Result<Box<Tempered>>>,
}

/// Coefficients, with what one pass finds out about them.
#[derive(Default)]
pub(crate) struct Point {
    pub(crate) coefficients: Vec<f64>,
    /// The loss, without the penalty.
    pub(crate) loss: f64,
    /// The gradient of the loss.
    pub(crate) gradient: Vec<f64>,
    /// For each block, a strip for each output.
    pub(crate) residuals: Vec<Strip>,
}

impl Point {
    pub(crate) fn objective(&self, penalty: &Penalty) -> f64 {
        self.loss + penalty.value(&self.coefficients)
    }

    /// Each coefficient's [violation](Penalty::violation).
    pub(crate) fn violations(&self, penalty: &Penalty) -> Vec<f64> {
        let pairs = self.coefficients.iter().zip(&self.gradient).enumerate();
        pairs.map(|(j, (&value, &gradient))| penalty.violation(j, value, gradient)).collect()
    }
}

fn outputs_for(n_classes: usize) -> usize {
    if n_classes == 2 { 1 } else { n_classes }
}

impl<'a> Problem<'a> {
    /// `codes` renumbers the classes of `y`, so that each number from 0 to at least 1 has weight.
    pub(crate) fn new(
        x: &Features<'a>,
        y: &[u32],
        codes: &[u32],
        row_weights: Option<&[f64]>,
        intercept: bool,
    ) -> Result<Self> {
        x.schema().check_numeric(crate::NAME)?;
        let n_classes = codes.iter().max().map_or(0, |&last| last as usize + 1);
        let outputs = outputs_for(n_classes);
        // Saga keeps the probabilities twice, and L-BFGS two vectors for each step in its memory.
        check_memory::<[f64; 2]>("the probabilities", &[x.n_rows(), outputs])?;
        check_memory::<[f64; 32]>("the work on coefficients", &[x.n_columns() + 1, outputs])?;
        let n_blocks = x.n_rows().div_ceil(BLOCK);
        let (mut classes, mut weights) = (vec![[0; BLOCK]; n_blocks], vec![[0.0; BLOCK]; n_blocks]);
        let unit = row_weights.map_or(1.0, |weights| weights.iter().copied().fold(0.0, f64::max));
        let mut totals = vec![0.0; n_classes];
        for (row, &class) in y.iter().enumerate() {
            let (class, weight) =
                (codes[class as usize], row_weights.map_or(1.0, |w| w[row] / unit));
            classes.as_flattened_mut()[row] = class;
            weights.as_flattened_mut()[row] = weight;
            totals[class as usize] += weight;
        }
        let design = Design::new(x, weights.as_flattened(), intercept)?;
        let problem = Self::assemble(design, classes, weights, unit, totals);
        if let Some(column) = problem.squares.iter().position(|sum| !sum.is_finite()) {
            x.check_finite(crate::NAME)?;
            let column = x.schema().describe(column);
            bail!(Data, "the values of {column} are too large to square; scale them down");
        }
        ensure!(
            problem.totals.iter().all(|&total| total > 0.0),
            Data,
            "the weights of one class vanish beside the largest weight, {unit}"
        );
        Ok(problem)
    }

    fn assemble(
        design: Design<'a>,
        classes: Vec<[u32; BLOCK]>,
        weights: Vec<Strip>,
        unit: f64,
        totals: Vec<f64>,
    ) -> Self {
        let outputs = outputs_for(totals.len());
        let interleaved =
            design.sparse().filter(|_| outputs == 1).and_then(|x| Interleaved::new(x, &weights));

        let mut problem = Self {
            design,
            outputs,
            classes,
            weights,
            unit,
            totals,
            squares: Vec::new(),
            by_column: OnceLock::new(),
            interleaved,
            row_space: OnceLock::new(),
            outliers: OnceLock::new(),
            tempered: OnceLock::new(),
        };
        problem.squares = problem.sum_squares(1, &|block, to| to[0] = problem.weights[block]);
        problem
    }

    /// The same rows' classes and weights, with other features.
    fn with_design(&self, design: Design<'static>) -> Problem<'static> {
        let (classes, weights) = (self.classes.clone(), self.weights.clone());
        Problem::assemble(design, classes, weights, self.unit, self.totals.clone())
    }

    pub(crate) fn n_coefficients(&self) -> usize {
        self.design.width() * self.outputs
    }

    /// The penalty of these settings, in the units of the weights.
    pub(crate) fn penalty(&self, c: f64, l1_ratio: f64) -> Penalty {
        let strength = (c * self.unit).recip().min(1e300);
        let n_slopes = self.design.n_columns() * self.outputs;
        Penalty { l1: l1_ratio * strength, l2: (1.0 - l1_ratio) * strength, n_slopes }
    }

    /// The optimum among the coefficients that have no slopes.
    pub(crate) fn null_coefficients(&self) -> Vec<f64> {
        let mut coefficients = vec![0.0; self.design.n_columns() * self.outputs];
        let logs =
            self.totals.iter().map(|total| self.design.constant * (total / self.totals[0]).ln());
        coefficients.extend(logs.skip(usize::from(self.outputs == 1)));
        coefficients
    }

    pub(crate) fn total_weight(&self) -> f64 {
        self.totals.iter().sum()
    }

    /// The weighted sum of each column.
    pub(crate) fn column_sums(&self) -> Vec<f64> {
        let pass = Pass { outputs: 1, scores: None, sums: true, squares: false };
        self.run(pass, 0..self.weights.len(), &mut |block, to| to[0] = self.weights[block])
    }

    /// The weight of each row.
    #[inline]
    pub(crate) fn weights(&self) -> &[f64] {
        &self.weights.as_flattened()[..self.design.n_rows()]
    }

    /// The class of each row.
    #[inline]
    pub(crate) fn classes(&self) -> &[u32] {
        self.classes.as_flattened()
    }

    #[inline]
    pub(crate) fn residual(&self, at: &Point, row: usize, output: usize) -> f64 {
        at.residuals[row / BLOCK * self.outputs + output][row % BLOCK]
    }

    /// The rows of a block, of which there are none beyond the last.
    pub(crate) fn rows_of(&self, block: usize) -> Range<usize> {
        block * BLOCK..self.design.n_rows().min((block + 1) * BLOCK)
    }

    /// The columns as sparse rows. The copy is made when it is first asked for.
    pub(crate) fn by_column(&self) -> Result<&SparseRows<'static>> {
        self.by_column.get_or_init(|| self.design.transposed()).as_ref().map_err(Clone::clone)
    }

    pub(crate) fn point(&self, coefficients: Vec<f64>) -> Point {
        let residuals = vec![[0.0; BLOCK]; self.weights.len() * self.outputs];
        let mut point = Point { coefficients, residuals, ..Point::default() };
        self.evaluate(&mut point);
        point
    }

    /// Brings the rest of a point up to date with its coefficients.
    pub(crate) fn evaluate(&self, at: &mut Point) {
        let (outputs, per_task) = (self.outputs, self.blocks_per_task());
        let pass = Pass { outputs, scores: Some(&at.coefficients), sums: true, squares: false };
        let task = |(number, residuals): (usize, &mut [Strip])| {
            let (first, mut loss) = (number * per_task, 0.0);
            let blocks = first..first + residuals.len() / outputs;
            let gradient = self.run(pass, blocks, &mut |block, strips| {
                let weights = &self.weights[block];
                loss += link::to_residuals(strips, &self.classes[block], weights);
                residuals[(block - first) * outputs..][..outputs].copy_from_slice(strips);
                for strip in strips {
                    strip.iter_mut().zip(weights).for_each(|(factor, weight)| *factor *= weight);
                }
            });
            (loss, gradient)
        };
        let tasks = at.residuals.par_chunks_mut(per_task * outputs).enumerate();
        let mut parts = tasks.map(task).collect::<Vec<_>>().into_iter();
        (at.loss, at.gradient) = parts.next().unwrap_or_default();
        for (loss, gradient) in parts {
            at.loss += loss;
            add_scaled(&mut at.gradient, 1.0, &gradient);
        }
    }

    /// Whether every row's own class has the better part of the probability.
    pub(crate) fn separates(&self, at: &Point) -> bool {
        let is_right = |row| (0..self.outputs).all(|k| self.residual(at, row, k).abs() < 0.499);
        self.weights().iter().enumerate().all(|(row, &weight)| weight == 0.0 || is_right(row))
    }

    /// The time of [`evaluate`](Self::evaluate). All costs are estimated from the shape alone, in
    /// units of one operation of the Gram kernel.
    pub(crate) fn pass_cost(&self) -> f64 {
        let (cells, outputs) = (self.design.subset().cells_per_row() as f64, self.outputs as f64);
        let per_cell = match self.design.sparse() {
            Some(_) if self.interleaved.is_some() => 60.0,
            Some(_) => 80.0 + 30.0 * outputs,
            None => 25.0 + 5.0 * outputs,
        };
        self.design.n_rows() as f64 * (cells * per_cell + 200.0 * outputs + 300.0)
    }
}
