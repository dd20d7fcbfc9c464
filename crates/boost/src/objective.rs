//! A loss joined to the targets and weights of some rows.

use std::ops::Range;

use fitwright_core::partitioned::Workers;
use fitwright_core::{Result, ensure};
use fitwright_objective::{Derivatives, DerivativesMut, Link, Loss, Minimizer, log_loss};

use crate::reproducible_sum::ReproducibleSum;
use crate::statistics::{Lists, Weighted};

/// The rows that are evaluated together.
pub(crate) const BLOCK: usize = 256;
/// The score of what never happens: its exponential is 0, even after trees have moved the others.
const NEVER: f64 = -1e4;

#[derive(Debug, Clone, Copy)]
pub(crate) enum Targets<'a> {
    Numbers(&'a Loss, &'a [f64]),
    /// The class of each row, and the number of classes.
    Classes(&'a [u32], usize),
}

impl Targets<'_> {
    pub(crate) fn link(self) -> Link {
        match self {
            Self::Numbers(loss, _) => loss.link(),
            Self::Classes(_, n_classes) => Link::for_classes(n_classes),
        }
    }
}

/// What a row is to one run of rounds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    Training,
    HeldOut,
    /// It is later in time than the held-out rows.
    Unused,
}

#[derive(Debug, Clone)]
pub(crate) struct Objective<'a> {
    targets: Targets<'a>,
    pub(crate) weights: Option<&'a [f64]>,
    /// What is added to each row's score, besides the trees.
    pub(crate) offsets: Option<&'a [f64]>,
    pub(crate) workers: Workers<'a>,
    /// The rows of this worker.
    pub(crate) n_own: usize,
    /// The weight of the rows of all workers.
    pub(crate) total_weight: f64,
    /// The weight of each class among them.
    class_totals: Vec<f64>,
    /// The outputs that get a tree in each round. A class with no rows gets none.
    pub(crate) outputs: Vec<usize>,
}

/// The loss of each row of a block, and its gradients and hessians for each output.
#[derive(Debug)]
pub(crate) struct Block {
    pub(crate) loss: [f64; BLOCK],
    pub(crate) gradients: Vec<[f64; BLOCK]>,
    pub(crate) hessians: Vec<[f64; BLOCK]>,
}

impl Block {
    pub(crate) fn new(n_outputs: usize) -> Self {
        let zeros = vec![[0.0; BLOCK]; n_outputs];
        Self { loss: [0.0; BLOCK], gradients: zeros.clone(), hessians: zeros }
    }

    #[inline(always)]
    fn first_output(&mut self) -> DerivativesMut<'_> {
        let Self { loss, gradients, hessians } = self;
        DerivativesMut { losses: loss, gradients: &mut gradients[0], hessians: &mut hessians[0] }
    }
}

/// The most that one tree may move a score. Under an exponential link a Newton step grows
/// without bound as the hessian vanishes, far beyond where its parabola holds.
pub(crate) fn longest_step(link: Link) -> f64 {
    if link == Link::Identity { f64::INFINITY } else { 2.0 }
}

impl<'a> Objective<'a> {
    /// Every row must have some weight.
    pub(crate) fn new(
        targets: Targets<'a>,
        weights: Option<&'a [f64]>,
        offsets: Option<&'a [f64]>,
        workers: Workers<'a>,
    ) -> Result<Self> {
        ensure!(
            offsets.is_none() || targets.link() != Link::Softmax,
            Unsupported,
            "an offset is added to one score, so a classifier that takes it must have two classes"
        );
        let (n_own, class_totals, outputs) = match targets {
            Targets::Numbers(_, y) => (y.len(), Vec::new(), vec![0]),
            Targets::Classes(y, n_classes) => {
                let totals = totals_by(workers, y.iter().map(|&c| c as usize), n_classes, weights)?;
                let outputs = outputs_for(n_classes, |class| totals[class] > 0.0);
                (y.len(), totals, outputs)
            }
        };
        let total_weight = match targets {
            Targets::Numbers(..) => {
                totals_by(workers, std::iter::repeat_n(0, n_own), 1, weights)?[0]
            }
            Targets::Classes(..) => class_totals.iter().sum(),
        };
        Ok(Self { targets, weights, offsets, workers, n_own, total_weight, class_totals, outputs })
    }

    /// Takes over the outputs of a model with this link and these starting scores.
    pub(crate) fn continue_from(&mut self, link: Link, start: &[f64]) -> Result<()> {
        let own = self.link();
        ensure!(
            link == own,
            Setting("loss"),
            "the model has the link {link:?}, but the loss has {own:?}"
        );
        let Targets::Classes(y, n_classes) = self.targets else { return Ok(()) };
        let scores = if n_classes == 2 { &[-start[0], start[0]] } else { start };
        let is_known = |class: usize| scores[class] > NEVER;
        ensure!(
            y.iter().all(|&class| is_known(class as usize)),
            Data,
            "the model was fitted with no rows of a class that has rows here; fit a new model"
        );
        self.outputs = outputs_for(n_classes, is_known);
        Ok(())
    }

    pub(crate) fn link(&self) -> Link {
        self.targets.link()
    }

    #[inline]
    pub(crate) fn weight(&self, row: usize) -> f64 {
        self.weights.map_or(1.0, |weights| weights[row])
    }

    #[inline]
    fn offset(&self, row: usize) -> f64 {
        self.offsets.map_or(0.0, |offsets| offsets[row])
    }

    /// A value for each of these rows, with its weight.
    fn weighted(&self, rows: &[usize], value: impl Fn(usize) -> f64) -> Weighted {
        let weights = self.weights.map(|all| rows.iter().map(|&row| all[row]).collect());
        Weighted { values: rows.iter().map(|&row| value(row)).collect(), weights }
    }

    /// The best constant score of every output, from the rows whose role is training.
    ///
    /// Classes start from all rows, since a rare one may lie wholly among those held out.
    pub(crate) fn start(&self, roles: Option<&[Role]>) -> Result<Vec<f64>> {
        let log = |amount: f64| amount.ln().max(NEVER);
        let (loss, y) = match self.targets {
            Targets::Numbers(loss, y) => (loss, y),
            Targets::Classes(y, _) => {
                let logs = self.class_totals.iter().map(|total| log(total / self.total_weight));
                let logs: Vec<f64> = logs.collect();
                let [first, second] = logs[..] else { return Ok(logs) };
                if self.offsets.is_none() || self.outputs.is_empty() {
                    return Ok(vec![second - first]);
                }
                let at = |row: usize, score: f64| log_loss::binary(y[row] == 1, score);
                return Ok(vec![self.newton_minimum(at, 0..y.len(), second - first)?]);
            }
        };
        let mut rows = Vec::from_iter(0..y.len());
        roles.inspect(|roles| rows.retain(|&row| roles[row] == Role::Training));
        let mean = |list: Weighted| Lists::new(self.workers, vec![list])?.precise_mean();
        let mean_target = || mean(self.weighted(&rows, |row| y[row]));
        let residual = |row: usize| y[row] - self.offset(row);
        let newton = |guess: f64| {
            self.newton_minimum(|row, score| loss.at(y[row], score), rows.iter().copied(), guess)
        };
        Ok(vec![match (loss.minimizer(), loss.link(), self.offsets) {
            (Minimizer::Quantile(_) | Minimizer::ClippedMean(_), ..) => {
                self.best_steps(vec![self.weighted(&rows, residual)])?[0]
            }
            (Minimizer::Mean, Link::Identity, _) => mean(self.weighted(&rows, residual))?,
            (Minimizer::Mean, link, None) => link.score_of(mean_target()?).max(NEVER),
            (Minimizer::Mean, link, Some(offsets)) => {
                let exposure = mean(self.weighted(&rows, |row| link.prediction(offsets[row])))?;
                match link.score_of(mean_target()? / exposure) {
                    guess if guess > NEVER => newton(guess)?,
                    _ => NEVER,
                }
            }
            (Minimizer::Newton, Link::Identity, _) => {
                newton(mean(self.weighted(&rows, residual))?)?
            }
            (Minimizer::Newton, ..) => newton(0.0)?,
        }])
    }

    /// The constant score with the least loss on these rows, by Newton's method from a `guess`.
    fn newton_minimum(
        &self,
        loss_of_row: impl Fn(usize, f64) -> Derivatives,
        rows: impl Iterator<Item = usize> + Clone,
        guess: f64,
    ) -> Result<f64> {
        let at = |score: f64| {
            let terms = rows.clone().map(|row| {
                let at = loss_of_row(row, score + self.offset(row));
                [at.loss, at.gradient, at.hessian].map(|term| term * self.weight(row))
            });
            ReproducibleSum::across(self.workers, &ReproducibleSum::of(terms))
        };
        let limit = longest_step(self.link());
        let (mut score, mut here, mut damping) = (guess, at(guess)?, 1.0);
        for _ in 0..60 {
            let next = score - damping * (here[1] / here[2]).clamp(-limit, limit);
            if next == score || !next.is_finite() {
                break;
            }
            match at(next)? {
                there if there[0] < here[0] => (score, here, damping) = (next, there, 1.0),
                _ => damping /= 8.0,
            }
        }
        Ok(score)
    }

    /// What a history multiplies the loss by, so that the squared loss reads as the squared error.
    pub(crate) fn reported_scale(&self) -> f64 {
        if matches!(self.targets, Targets::Numbers(Loss::Squared, _)) { 2.0 } else { 1.0 }
    }

    /// Whether a leaf's value comes from its residuals, as the loss has no useful hessian.
    pub(crate) fn refits_leaves(&self) -> bool {
        let Targets::Numbers(loss, _) = self.targets else { return false };
        matches!(loss.minimizer(), Minimizer::Quantile(_) | Minimizer::ClippedMean(_))
    }

    /// The targets of these rows less their scores.
    pub(crate) fn residuals(&self, rows: &[usize], scores: &[f64]) -> Weighted {
        let Targets::Numbers(_, y) = self.targets else { return Weighted::default() };
        self.weighted(rows, |row| y[row] - scores[row])
    }

    /// For a loss that [refits leaves](Self::refits_leaves), the best step for each list of residuals.
    pub(crate) fn best_steps(&self, residuals: Vec<Weighted>) -> Result<Vec<f64>> {
        let no_steps = vec![0.0; residuals.len()];
        let Targets::Numbers(loss, _) = self.targets else { return Ok(no_steps) };
        let residuals = Lists::new(self.workers, residuals)?;
        match loss.minimizer() {
            Minimizer::Quantile(share) => residuals.quantiles(share),
            Minimizer::ClippedMean(distance) => {
                let medians = residuals.quantiles(0.5)?;
                let clipped =
                    |median: f64, value: f64| (value - median).max(-distance).min(distance);
                let means = residuals.means(&medians, clipped)?;
                Ok(medians.iter().zip(means).map(|(median, mean)| median + mean).collect())
            }
            Minimizer::Mean | Minimizer::Newton => Ok(no_steps),
        }
    }

    /// Evaluates at most [`BLOCK`] rows, without their weights. `scores` has a list an output.
    #[inline(always)]
    pub(crate) fn evaluate(&self, scores: &[Vec<f64>], rows: Range<usize>, block: &mut Block) {
        let first = &scores[0][rows.clone()];
        match self.targets {
            Targets::Numbers(loss, y) => loss.evaluate(&y[rows], first, block.first_output()),
            Targets::Classes(y, 2) => block.first_output().fill(
                &y[rows],
                first,
                #[inline(always)]
                |class, score| log_loss::binary(class == 1, score),
            ),
            Targets::Classes(y, n_classes) => {
                let mut positions = [0; BLOCK];
                positions[..rows.len()].copy_from_slice(&y[rows.clone()]);
                if self.outputs.len() < n_classes {
                    for class in &mut positions[..rows.len()] {
                        let position = self.outputs.binary_search(&(*class as usize));
                        *class = position.map_or(u32::MAX, |position| position as u32);
                    }
                }
                softmax(&positions, scores, rows, block);
            }
        }
    }
}

/// `positions` has the place of each row's class among the outputs.
#[inline(always)]
fn softmax(positions: &[u32; BLOCK], scores: &[Vec<f64>], rows: Range<usize>, block: &mut Block) {
    for (copy, scores) in block.gradients.iter_mut().zip(scores) {
        copy[..rows.len()].copy_from_slice(&scores[rows.clone()]);
    }
    block.loss = log_loss::multinomial(&mut block.gradients, positions, rows.len());
    // Friedman's factor: every class moves at once, but only k − 1 directions matter.
    let factor = scores.len() as f64 / (scores.len() - 1) as f64;
    for (hessians, gradients) in block.hessians.iter_mut().zip(&block.gradients) {
        for (hessian, &residual) in hessians.iter_mut().zip(&gradients[..rows.len()]) {
            *hessian = factor * log_loss::curvature(residual);
        }
    }
}

fn outputs_for(n_classes: usize, is_present: impl Fn(usize) -> bool) -> Vec<usize> {
    match (0..n_classes).filter(|&class| is_present(class)).collect::<Vec<_>>() {
        present if present.len() < 2 => Vec::new(),
        _ if n_classes == 2 => vec![0],
        present => present,
    }
}

/// The weight of the rows of each of `n_kinds`, on all workers together.
pub(crate) fn totals_by(
    workers: Workers<'_>,
    kinds: impl Iterator<Item = usize>,
    n_kinds: usize,
    weights: Option<&[f64]>,
) -> Result<Vec<f64>> {
    let Some(weights) = weights else {
        let mut counts = vec![0; n_kinds];
        kinds.for_each(|kind| counts[kind] += 1);
        workers.sum(&mut counts)?;
        return Ok(counts.into_iter().map(|count| count as f64).collect());
    };
    let mut of_kinds = vec![Vec::new(); n_kinds];
    kinds.zip(weights).for_each(|(kind, &weight)| of_kinds[kind].push(weight));
    let sums: Vec<_> = of_kinds.iter().map(|weights| ReproducibleSum::of_slice(weights)).collect();
    ReproducibleSum::across(workers, &sums)
}
