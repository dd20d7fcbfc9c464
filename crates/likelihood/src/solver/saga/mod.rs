//! SAGA (Defazio, Bach and Lacoste-Julien, 2014), with five changes for real data.
//!
//! - Each column has its own step length, so units do not matter.
//! - A row that is heavy, long or near the boundary is drawn several times (importance sampling).
//!   The step length then follows the mean row, not the worst.
//! - An epoch takes each draw once, so a row's change stands only for the draws still to come. The
//!   mean gradient holds the others already, and counting them twice would halve the progress.
//! - The pass that measures each epoch also recomputes the table of residuals. An epoch that raises
//!   the objective is undone, and the steps are shortened.
//! - Where the objective still falls along an epoch's move, the next starts further along it.

mod dense;
mod sparse;

use fitwright_core::{Random, Result, bail};
use fitwright_kernel::{prefetch, prefetch_row};
use fitwright_numeric::dot;

use super::model::SAFETY_FACTOR;
use crate::problem::{BLOCK, BlockValues, Entries, Iterate, Pass, Penalty, Problem, Rows};
use fitwright_objective::log_loss::{curvature, row_to_residuals};

/// The furthest that an epoch starts ahead, as a multiple of the last move.
const MAX_MOMENTUM: f64 = 30.0;
/// Problems that take more epochs than this get at least Nesterov's momentum.
const PLAIN_EPOCHS: usize = 40;

pub(super) struct Saga<'a> {
    rows: &'a Rows<'a>,
    penalty: &'a Penalty,
    random: Random,
    /// The inverse of each column's curvature at the start, or 0 for a column without any.
    preconditioner: Vec<f64>,
    /// Each row's weight times its squared length under that preconditioner.
    lengths: Vec<f64>,
    /// The share of the full step length in use.
    step_scale: f64,
    /// The ratio of the true gap to its [diagonal estimate](Self::diagonal_gap).
    gap_ratio: f64,
    epochs: usize,
    /// The coefficients before the last epoch, and how many epochs in a row have had momentum.
    previous: Vec<f64>,
    momentum_epochs: f64,
    /// The multiple of the last move by which the next epoch starts ahead.
    momentum: f64,
}

/// The draws of one epoch, and what its steps share.
struct Epoch<'a> {
    rows: &'a Rows<'a>,
    penalty: &'a Penalty,
    order: Vec<usize>,
    /// One over the number of each row's draws.
    shares: Vec<f64>,
    /// The draws that are still to come.
    draws_left: f64,

    /// The step length of each column.
    steps: Vec<f64>,
    /// Each row's residuals when it was last drawn, row after row in the point's own memory.
    table: Vec<BlockValues>,
    weights: &'a [f64],
}

impl Epoch<'_> {
    /// Starts to fetch what a step needs of a row, besides its entries.
    #[inline(always)]
    fn prefetch(&self, row: usize) {
        let outputs = self.rows.outputs;
        prefetch_row(&self.table.as_flattened()[row * outputs..][..outputs]);
        prefetch(&self.shares[row]);
        prefetch(&self.weights[row]);
        prefetch(&self.rows.classes()[row]);
    }

    /// Replaces a row's scores by the weighted change in its residuals since it was last drawn,
    /// and gives the number of rows that this change stands for.
    #[inline(always)]
    fn draw(&mut self, row: usize, scores: &mut [f64]) -> f64 {
        if let Some(offsets) = &self.rows.offsets {
            scores[0] += offsets.as_flattened()[row];
        }
        row_to_residuals(scores, self.rows.classes()[row]);
        let weight = self.weights[row];
        for (old, new) in self.table.as_flattened_mut()[row * scores.len()..].iter_mut().zip(scores)
        {
            (*old, *new) = (*new, weight * (*new - *old));
        }
        self.draws_left -= 1.0;
        1.0 + self.draws_left * self.shares[row]
    }
}

impl<'a> Saga<'a> {
    pub(super) fn new(
        whole: &'a Problem<'a>,
        penalty: &'a Penalty,
        at: &Iterate,
        seed: u64,
    ) -> Result<Self> {
        let Some(rows) = whole.in_memory() else {
            bail!(Unsupported, "the solver saga needs all rows in one memory; use the solver auto");
        };
        let outputs = rows.outputs;
        let diagonal = rows.hessian_diagonal(at);
        let inverse = |(column, entries): (usize, &[f64])| {
            let mean = entries.iter().sum::<f64>() / outputs as f64;
            Some((mean + penalty.on(column * outputs).1).recip()).filter(|v| v.is_finite())
        };
        let by_column = diagonal.chunks_exact(outputs).enumerate();
        let preconditioner: Vec<f64> =
            by_column.map(|column| inverse(column).unwrap_or(0.0)).collect();
        let pass = Pass {
            outputs: 1,
            scores: Some(&preconditioner),
            sums: false,
            entries: Entries::Squared,
        };
        let mut lengths = Vec::new();
        let blocks = 0..rows.design.n_rows().div_ceil(BLOCK);
        rows.run(pass, blocks, &mut |_, by_output| lengths.extend(by_output[0]));
        let lengths = lengths.iter().zip(rows.weights()).map(|(length, w)| length * w).collect();
        let random = Random::new(seed, 0);
        Ok(Self {
            rows,
            penalty,
            random,
            preconditioner,
            lengths,
            step_scale: 1.0,
            gap_ratio: SAFETY_FACTOR,
            epochs: 0,
            previous: Vec::new(),
            momentum_epochs: 0.0,
            momentum: 0.0,
        })
    }

    pub(super) fn epoch_cost(&self) -> f64 {
        8.0 * self.rows.shape().pass_cost()
    }

    /// The decrease that a diagonal Hessian predicts.
    fn diagonal_gap(&self, at: &Iterate) -> f64 {
        let subgradients = at.subgradients(self.penalty);
        let by_column = subgradients.chunks_exact(self.rows.outputs).zip(&self.preconditioner);
        by_column
            .map(|(v, preconditioner)| 0.5 * preconditioner * v.iter().map(|v| v * v).sum::<f64>())
            .sum()
    }

    /// Whether the costlier test of convergence has a chance.
    pub(super) fn may_have_converged(&self, at: &Iterate, target: f64) -> bool {
        self.gap_ratio * self.diagonal_gap(at) <= target
    }

    /// Takes note that the convergence test failed with this gap.
    pub(super) fn record_gap(&mut self, at: &Iterate, gap: f64) {
        self.gap_ratio = 2.0 * self.gap_ratio.max(gap / self.diagonal_gap(at));
    }

    pub(super) fn epoch(&mut self, at: &mut Iterate) {
        let (rows, penalty) = (self.rows, self.penalty);
        let (before, start) = (at.objective(penalty), at.coefficients.clone());
        let (subgradients, momentum) =
            (at.subgradients(penalty), std::mem::take(&mut self.momentum));
        for (value, previous) in at.coefficients.iter_mut().zip(&self.previous) {
            *value += momentum * (*value - previous);
        }
        self.epochs += 1;
        let mut epoch = self.plan_epoch(at);
        match rows.design.sparse() {
            Some(x) => sparse::run(&mut epoch, x, at),
            None => dense::run(&mut epoch, at),
        }
        at.residuals = epoch.table;
        penalty.centre_classes(&mut at.coefficients, rows.outputs, false);
        rows.evaluate(at);
        if at.objective(penalty) <= before * (1.0 + 1e-12) {
            self.step_scale = (1.1 * self.step_scale).min(1.0);
            // The gradient shows an overshoot that is too small to show in the objective.
            let moved: Vec<f64> =
                at.coefficients.iter().zip(&start).map(|(to, from)| to - from).collect();
            let (first, slope) =
                (dot(&moved, &subgradients), dot(&moved, &at.subgradients(penalty)));
            let keeps_momentum = self.epochs >= PLAIN_EPOCHS && slope <= 0.0;
            self.momentum_epochs = if keeps_momentum { self.momentum_epochs + 1.0 } else { 0.0 };
            // The secant through the two slopes says where the objective is lowest.
            let secant = if first < slope { slope / (first - slope) } else { 0.0 };
            self.momentum =
                secant.min(MAX_MOMENTUM).max(self.momentum_epochs / (self.momentum_epochs + 3.0));
            self.previous = start;
        } else {
            // After many epochs with momentum, it is the momentum that overshot.
            self.step_scale /= if self.momentum_epochs < 10.0 { 2.0 } else { 1.0 };
            self.momentum_epochs = 0.0;
            at.coefficients = start;
            rows.evaluate(at);
        }
    }

    /// Takes the point's residuals, which the epoch's end must give back and evaluate afresh.
    fn plan_epoch(&mut self, at: &mut Iterate) -> Epoch<'_> {
        let (rows, outputs) = (self.rows, self.rows.outputs);
        let n_rows = rows.design.n_rows();
        let (mut table, mut by_output) =
            (std::mem::take(&mut at.residuals), vec![[0.0; BLOCK]; outputs]);
        for block in table.chunks_exact_mut(outputs) {
            by_output.copy_from_slice(block);
            for (row, to) in block.as_flattened_mut().chunks_exact_mut(outputs).enumerate() {
                to.iter_mut().zip(&by_output).for_each(|(to, per_row)| *to = per_row[row]);
            }
        }

        // A softmax's curvature in any direction is at most twice its largest along one score.
        let softmax_factor = if outputs > 1 { 2.0 } else { 1.0 };
        let max_curvature =
            |residuals: &[f64]| residuals.iter().map(|&r| curvature(r)).fold(0.0, f64::max);
        let curvatures = table.as_flattened().chunks_exact(outputs).map(max_curvature);
        let mut smoothness: Vec<f64> =
            curvatures.zip(&self.lengths).map(|(b, l)| softmax_factor * b * l).collect();
        // A row that is flat now may not be by the end of the epoch.
        let typical = smoothness.iter().sum::<f64>() / self.lengths.iter().sum::<f64>();
        smoothness
            .iter_mut()
            .zip(&self.lengths)
            .for_each(|(d, length)| *d = d.max(typical * length));
        let n_present = rows.weights().iter().filter(|&&weight| weight > 0.0).count();
        let per_draw = 2.0 * smoothness.iter().sum::<f64>() / n_present as f64;

        let (mut order, mut shares) = (Vec::with_capacity(n_rows + n_rows / 4), smoothness);
        for (row, share) in
            shares.iter_mut().enumerate().filter(|(row, _)| self.lengths[*row] > 0.0)
        {
            let draws = ((*share / per_draw).ceil() as usize).clamp(1, n_rows);
            order.extend(std::iter::repeat_n(row, draws));
            *share = (draws as f64).recip();
        }
        self.random.shuffle(&mut order);
        let draws_left = order.len() as f64;
        // Once every row is flat, only the penalty limits the step.
        let step = self.step_scale / (order.len() as f64 * per_draw).max(1e-12);
        let steps =
            self.preconditioner.iter().map(|preconditioner| step * preconditioner).collect();
        Epoch {
            rows,
            penalty: self.penalty,
            order,
            shares,
            draws_left,
            steps,
            table,
            weights: rows.weights(),
        }
    }
}
