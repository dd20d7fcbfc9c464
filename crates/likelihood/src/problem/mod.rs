//! The loss of a dataset as a function of the coefficients, with its derivatives.
//!
//! Three or more classes have an output each, and all else has one. Coefficient
//! `column · outputs + output` belongs to that column of the [`Design`], so the intercepts come last.
//!
//! [`Rows`] computes sums over rows in one memory. A [`Problem`] adds those up over its [`Source`].

mod cost;
mod curvature;
pub(crate) mod dense;
mod design;
mod distribution;
mod divergence;
mod hessian;
mod interleaved;
mod narrow;
mod outlier_search;
mod outliers;
mod pass;
mod penalty;
mod response;
mod row_space;
mod rows;
mod source;
mod step_length;

use std::cell::OnceCell;
use std::fmt;
use std::rc::Rc;
use std::sync::Arc;

pub(crate) use cost::{Shape, Storage};
pub(crate) use curvature::columns_of;
pub(crate) use design::Design;
pub use distribution::Distribution;
use distribution::TargetSums;
pub use divergence::Divergence;
use fitwright_core::{Dataset, Result, Schema, Task, bail, check_memory, ensure};
pub(crate) use hessian::factor;
use interleaved::Interleaved;
use outlier_search::Outliers;
use outliers::ClippedProblem;
pub(crate) use pass::{Entries, Pass, add};
pub(crate) use penalty::{Penalty, soft_threshold};
pub use response::Response;
use row_space::RowSpace;
pub(crate) use rows::Rows;
use source::{Partitions, Source, VisitPartition};
pub(crate) use step_length::{MAX_SCORE_CHANGE, StepLength};

use crate::{Data, Observations, Wording};

/// The number of rows in a block, which the kernels work on together.
pub(crate) const BLOCK: usize = 32;
/// A number for each row of a block.
pub(crate) type BlockValues = [f64; BLOCK];

/// A value for each row, in blocks. The last block is padded with zeros.
pub(crate) fn in_blocks<T: Copy + Default>(
    values: impl ExactSizeIterator<Item = T>,
) -> Vec<[T; BLOCK]> {
    let mut blocks = vec![[T::default(); BLOCK]; values.len().div_ceil(BLOCK)];
    blocks.as_flattened_mut().iter_mut().zip(values).for_each(|(to, value)| *to = value);
    blocks
}

/// Rows that are ready to be fitted with any penalty.
pub struct Problem<'a> {
    source: Source<'a>,
    pub(crate) shape: Shape,
    pub(crate) schema: Schema,
    pub(crate) distribution: Distribution,
    /// The number of scores in a row.
    pub(crate) outputs: usize,
    /// What is subtracted from each of the user's columns.
    pub(crate) origin: Vec<f64>,
    /// The value in the intercept's column: 1, or 0 for no intercept.
    pub(crate) constant: f64,
    /// The largest of the user's weights. All sums are in multiples of it.
    pub(crate) weight_unit: f64,
    pub(crate) targets: TargetSums,
    /// The size of the terms that cancel in the loss.
    pub(crate) cancelled_size: f64,
    pub(crate) wording: Wording,
    /// The weighted sum of squares of each column. A column without any is left at zero.
    pub(crate) squares: Vec<f64>,
    means: Arc<[f64]>,
    outliers: Vec<Outliers>,
    row_space: OnceCell<Option<Box<RowSpace>>>,
    clipped: OnceCell<Result<Box<ClippedProblem>>>,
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
    /// Whether the targets are classes, and every row's own class is the most probable.
    pub(crate) is_separated: bool,
    /// The derivative of each row's loss by each of its scores: block by block, and within a block
    /// output by output. It is empty if the rows are in partitions.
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
    /// The problem of predicting targets of this `distribution` from numeric columns. `observe`
    /// gives those targets for the whole dataset, or for each partition in each pass.
    ///
    /// # Errors
    /// If a value is not finite or too large, or the work would not fit in memory.
    pub fn new<T: Task>(
        data: &Data<'a, T>,
        distribution: Distribution,
        observe: impl for<'r, 'd> Fn(&'r Dataset<'d, T>) -> Result<Observations<'r, 'd>> + 'a,
        fit_intercept: bool,
        wording: Wording,
    ) -> Result<Self> {
        let schema = data.signature().schema;
        schema.check_numeric(wording.model)?;
        let (n_columns, outputs) = (schema.n_columns(), distribution.outputs());
        // L-BFGS keeps two vectors for each step in its memory.
        check_memory::<[f64; 32]>("the work on coefficients", &[n_columns + 1, outputs])?;
        match *data {
            Data::Whole(data) => {
                let given = observe(data)?;
                let unit = given.largest_weight();
                let weights = given.weights_in(unit);
                let origin = match fit_intercept {
                    true => design::origin(given.x, weights.as_flattened()),
                    false => vec![0.0; n_columns],
                };
                let design = Design::new(given.x, origin, f64::from(fit_intercept))?;
                Self::of_rows(Rows::new(given, weights, design)?, schema, unit, wording)
            }
            Data::Partitioned(data, cx) => {
                let each = Rc::new(move |visit: &mut VisitPartition<'_>| {
                    data.for_each(cx, |_, partition| visit(observe(partition)?))
                });
                let size = (n_columns, outputs);
                let partitions = Partitions::survey(each, data.workers(), size, fit_intercept)?;
                let unit = partitions.weight_unit;
                Self::assemble(Source::Partitioned(partitions), schema, distribution, unit, wording)
            }
        }
    }

    fn of_rows(rows: Rows<'a>, schema: Schema, unit: f64, wording: Wording) -> Result<Self> {
        let distribution = rows.response.distribution();
        let source = Source::Whole(Box::new(rows.for_many_passes()));
        Self::assemble(source, schema, distribution, unit, wording)
    }

    fn assemble(
        source: Source<'a>,
        schema: Schema,
        distribution: Distribution,
        weight_unit: f64,
        wording: Wording,
    ) -> Result<Self> {
        let (shape, origin, constant) = match &source {
            Source::Whole(rows) => (rows.shape(), rows.design.origin.clone(), rows.design.constant),
            Source::Partitioned(all) => (all.shape, all.origin.clone(), all.constant),
        };
        let (mut own, mut squares) = (TargetSums::default(), vec![0.0; 2 * origin.len() + 1]);
        source.for_each(|rows| {
            own.add(&TargetSums::of(rows));
            let moments = rows.column_moments();
            if moments.iter().any(|sum| !sum.is_finite()) {
                rows.design.subset().x.check_finite(wording.model)?;
            }
            add(&mut squares, 1.0, &moments);
            Ok(())
        })?;
        let mut targets = TargetSums::default();
        source.workers().gather(own)?.iter().for_each(|theirs| targets.add(theirs));
        source.workers().sum_f64(&mut squares)?;
        let sums = squares.split_off(origin.len() + 1);
        if let Some(column) = squares.iter().position(|sum| !sum.is_finite()) {
            let column = schema.describe(column);
            bail!(Data, "the values of {column} are too large to square; scale them down");
        }
        ensure!(
            targets.has_every_class(distribution),
            Data,
            "the weights of one class vanish beside the largest weight, {weight_unit}"
        );
        let mut problem = Self {
            means: origin.iter().zip(&sums).map(|(at, sum)| at + sum / targets.weight).collect(),
            cancelled_size: targets.cancelled_size(distribution),
            source,
            shape,
            schema,
            distribution,
            outputs: distribution.outputs(),
            origin,
            constant,
            weight_unit,
            targets,
            wording,
            squares,
            outliers: Vec::new(),
            row_space: OnceCell::new(),
            clipped: OnceCell::new(),
        };
        problem.outliers = problem.find_outliers()?;
        Ok(problem)
    }

    /// The problem of these rows' targets, weights and offsets, with other features.
    fn with_design(&self, rows: &Rows<'_>, design: Design<'static>) -> Result<Problem<'static>> {
        let schema = Schema::new(design.n_columns());
        Problem::of_rows(rows.with_design(design), schema, self.weight_unit, self.wording)
    }

    /// The same rows with only the intercept's column.
    pub(crate) fn without_columns(&self) -> Result<Problem<'a>> {
        let source = match &self.source {
            Source::Whole(rows) => {
                let design = Design::without_columns(self.shape.n_rows, self.constant);
                Source::Whole(Box::new(rows.with_design(design)))
            }
            Source::Partitioned(all) => {
                let mut all = all.clone();
                all.origin.clear();
                Source::Partitioned(all)
            }
        };
        Self::assemble(source, Schema::new(0), self.distribution, self.weight_unit, self.wording)
    }

    /// The rows, for the methods that need them all in one memory.
    pub(crate) fn in_memory(&self) -> Option<&Rows<'a>> {
        match &self.source {
            Source::Whole(rows) => Some(rows),
            Source::Partitioned(_) => None,
        }
    }

    /// The number of scores in a row: one for each of three or more classes, and otherwise one.
    pub fn n_outputs(&self) -> usize {
        self.outputs
    }

    /// The number of rows that have weight.
    pub fn n_present_rows(&self) -> usize {
        self.targets.n_rows
    }

    /// The weighted mean of each of the user's columns.
    pub fn column_means(&self) -> &Arc<[f64]> {
        &self.means
    }

    /// The weighted mean of the targets, if they are numbers.
    pub fn target_mean(&self) -> f64 {
        self.targets.mean()
    }

    /// The sum of the user's weights.
    pub fn total_weight(&self) -> f64 {
        self.weight_unit * self.targets.weight
    }

    /// The number of the user's columns, which is also the position of the intercept's.
    pub(crate) fn n_columns(&self) -> usize {
        self.origin.len()
    }

    /// The number of columns with the intercept's.
    pub(crate) fn width(&self) -> usize {
        self.origin.len() + 1
    }

    pub(crate) fn n_coefficients(&self) -> usize {
        self.width() * self.outputs
    }

    /// The penalty of these settings, in the units of the weights.
    pub(crate) fn penalty(&self, strength: f64, l1_ratio: f64) -> Penalty {
        let strength = (strength / self.weight_unit).min(1e300);
        let n_slopes = self.n_columns() * self.outputs;
        Penalty { l1: l1_ratio * strength, l2: (1.0 - l1_ratio) * strength, n_slopes }
    }

    /// Slopes of zero, with the intercepts that are best for them or near it.
    pub(crate) fn initial_coefficients(&self) -> Vec<f64> {
        let mut coefficients = vec![0.0; self.n_coefficients()];
        if self.constant != 0.0 {
            let intercepts = self.targets.initial_intercepts(self.distribution);
            coefficients[self.n_columns() * self.outputs..].copy_from_slice(&intercepts);
        }
        coefficients
    }

    /// The iterate at these coefficients.
    pub(crate) fn iterate(&self, coefficients: Vec<f64>) -> Result<Iterate> {
        if let Some(rows) = self.in_memory() {
            return Ok(rows.iterate(coefficients));
        }
        let mut at = Iterate { coefficients, ..Iterate::default() };
        self.evaluate(&mut at).map(|()| at)
    }

    /// Brings the rest of an iterate up to date with its coefficients, in one pass.
    pub(crate) fn evaluate(&self, at: &mut Iterate) -> Result<()> {
        if let Some(rows) = self.in_memory() {
            rows.evaluate(at);
            return Ok(());
        }
        let size = self.n_coefficients();
        at.gradient = self.source.sum_at(at, size + 2, |_, part| {
            Ok([&part.gradient[..], &[part.loss, f64::from(!part.is_separated)]].concat())
        })?;
        (at.loss, at.is_separated) = (at.gradient[size], at.gradient[size + 1] == 0.0);
        at.gradient.truncate(size);
        Ok(())
    }
}
