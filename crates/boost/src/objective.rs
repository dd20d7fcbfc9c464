//! A loss joined to the targets and weights of some rows.

use std::ops::Range;

use fitwright_core::{Result, Sample, ensure};
use fitwright_objective::{DerivativesMut, Link, Loss, Minimizer, log_loss};

/// The rows that are evaluated together.
pub(crate) const BLOCK: usize = 256;
/// The score of what never happens: its exponential is 0, even after trees have moved the others.
const NEVER: f64 = -1e4;

#[derive(Debug, Clone)]
enum Targets<'a> {
    Numbers(&'a Loss, &'a [f64]),
    /// The class of each row, and the number of classes.
    Classes(&'a [u32], usize),
}

#[derive(Debug, Clone)]
pub(crate) struct Objective<'a> {
    targets: Targets<'a>,
    pub(crate) weights: Option<&'a [f64]>,
    pub(crate) total_weight: f64,
    pub(crate) n_rows: usize,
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
    pub(crate) fn of_numbers(loss: &'a Loss, y: &'a [f64], weights: Option<&'a [f64]>) -> Self {
        Self::new(Targets::Numbers(loss, y), y.len(), weights, vec![0])
    }

    pub(crate) fn of_classes(y: &'a [u32], n_classes: usize, weights: Option<&'a [f64]>) -> Self {
        let mut is_present = vec![false; n_classes];
        y.iter().for_each(|&class| is_present[class as usize] = true);
        let outputs = outputs_for(n_classes, |class| is_present[class]);
        Self::new(Targets::Classes(y, n_classes), y.len(), weights, outputs)
    }

    fn new(
        targets: Targets<'a>,
        n_rows: usize,
        weights: Option<&'a [f64]>,
        outputs: Vec<usize>,
    ) -> Self {
        let total_weight = weights.map_or(n_rows as f64, |weights| weights.iter().sum());
        Self { targets, weights, total_weight, n_rows, outputs }
    }

    /// Takes over the outputs of a model with this link and these starting scores.
    pub(crate) fn continue_from(&mut self, link: Link, start: &[f64]) -> Result<()> {
        let own = self.link();
        ensure!(link == own, Setting, "the model has the link {link:?}, but the loss has {own:?}");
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
        match self.targets {
            Targets::Numbers(loss, _) => loss.link(),
            Targets::Classes(_, 2) => Link::Logit,
            Targets::Classes(..) => Link::Softmax,
        }
    }

    #[inline]
    pub(crate) fn weight(&self, row: usize) -> f64 {
        self.weights.map_or(1.0, |weights| weights[row])
    }

    /// The best constant score of every output, from the rows that are not `held_out`.
    ///
    /// Classes start from all rows, since a rare one may lie wholly among those held out.
    pub(crate) fn start(&self, held_out: Option<&[bool]>) -> Vec<f64> {
        let log = |amount: f64| amount.ln().max(NEVER);
        let (loss, y) = match self.targets {
            Targets::Numbers(loss, y) => (loss, y),
            Targets::Classes(y, n_classes) => {
                let mut totals = vec![0.0; n_classes];
                y.iter().enumerate().for_each(|(row, &c)| totals[c as usize] += self.weight(row));
                let logs = totals.iter().map(|total| log(total / self.total_weight));
                return match logs.collect::<Vec<_>>() {
                    logs if n_classes == 2 => vec![logs[1] - logs[0]],
                    logs => logs,
                };
            }
        };
        let rows = (0..y.len()).filter(|&row| !held_out.is_some_and(|held_out| held_out[row]));
        let weighted = rows.map(|row| (y[row], self.weight(row)));
        vec![match loss.minimizer() {
            Minimizer::Mean if loss.link() == Link::Log => log(mean(weighted)),
            Minimizer::Mean => loss.link().score_of(mean(weighted)),
            Minimizer::Newton => lowest_point(loss, weighted),
            Minimizer::Quantile(_) | Minimizer::ClippedMean(_) => {
                self.robust_centre(loss, weighted)
            }
        }]
    }

    /// What a history multiplies the loss by, so that the squared loss reads as the squared error.
    pub(crate) fn reported_scale(&self) -> f64 {
        if matches!(self.targets, Targets::Numbers(Loss::Squared, _)) { 2.0 } else { 1.0 }
    }

    /// Whether a leaf's value comes from [`refit`](Self::refit), as the loss has no useful hessian.
    pub(crate) fn refits_leaves(&self) -> bool {
        let Targets::Numbers(loss, _) = self.targets else { return false };
        matches!(loss.minimizer(), Minimizer::Quantile(_) | Minimizer::ClippedMean(_))
    }

    /// The best step for these rows.
    pub(crate) fn refit(&self, rows: &[usize], scores: &[f64]) -> f64 {
        let Targets::Numbers(loss, y) = self.targets else { return 0.0 };
        let residuals = rows.iter().map(|&row| (y[row] - scores[row], self.weight(row)));
        self.robust_centre(loss, residuals)
    }

    /// A quantile, or for the Huber loss one step from the median (Friedman, 2001).
    fn robust_centre(
        &self,
        loss: &Loss,
        weighted: impl Iterator<Item = (f64, f64)> + Clone,
    ) -> f64 {
        let weights = self.weights.map(|_| weighted.clone().map(|pair| pair.1).collect::<Vec<_>>());
        let mut sample =
            Sample::new(weighted.clone().map(|pair| pair.0).collect(), weights.as_deref());
        let share = if let Minimizer::Quantile(share) = loss.minimizer() { share } else { 0.5 };
        let centre = sample.divider(share).unwrap_or(0.0);
        let Minimizer::ClippedMean(delta) = loss.minimizer() else { return centre };
        centre
            + mean(weighted.map(|(value, weight)| ((value - centre).clamp(-delta, delta), weight)))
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

/// The weighted mean, taken about the first value so that equal values give exactly that value.
fn mean(weighted: impl Iterator<Item = (f64, f64)> + Clone) -> f64 {
    let origin = weighted.clone().next().map_or(0.0, |(value, _)| value);
    let total: f64 = weighted.clone().map(|(_, weight)| weight).sum();
    origin + weighted.map(|(value, weight)| (value - origin) * (weight / total)).sum::<f64>()
}

/// The constant score with the least loss, by Newton's method.
fn lowest_point(loss: &Loss, weighted: impl Iterator<Item = (f64, f64)> + Clone) -> f64 {
    let at = |score: f64| {
        let rows = weighted.clone().map(|(y, weight)| (loss.at(y, score), weight));
        rows.fold([0.0; 3], |[loss, g, h], (at, w)| {
            [loss + w * at.loss, g + w * at.gradient, h + w * at.hessian]
        })
    };
    let mut score = if loss.link() == Link::Identity { mean(weighted.clone()) } else { 0.0 };
    let (limit, mut here, mut damping) = (longest_step(loss.link()), at(score), 1.0);
    for _ in 0..60 {
        let next = score - damping * (here[1] / here[2]).clamp(-limit, limit);
        if next == score || !next.is_finite() {
            break;
        }
        match at(next) {
            there if there[0] < here[0] => (score, here, damping) = (next, there, 1.0),
            _ => damping /= 8.0,
        }
    }
    score
}
