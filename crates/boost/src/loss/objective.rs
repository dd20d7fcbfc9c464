//! A loss joined to the targets and weights of some rows.

use std::ops::Range;

use fitwright_core::{Result, Sample, ensure};
use fitwright_kernel::{exp, ln};

use super::{CustomLoss, Link, Loss};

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
    pub(crate) slopes: Vec<[[f64; BLOCK]; 2]>,
}

impl Block {
    pub(crate) fn new(n_outputs: usize) -> Self {
        Self { loss: [0.0; BLOCK], slopes: vec![[[0.0; BLOCK]; 2]; n_outputs] }
    }

    /// Fills in the loss, gradient and hessian that `at` gives for each target and score. A named
    /// function must come in an inlined closure: by itself it is called through a scalar shim.
    #[inline(always)]
    fn fill<Y: Copy>(&mut self, y: &[Y], scores: &[f64], at: impl Fn(Y, f64) -> (f64, f64, f64)) {
        let [g, h] = &mut self.slopes[0];
        for (((loss, g), h), (&y, &score)) in
            self.loss.iter_mut().zip(g).zip(h).zip(y.iter().zip(scores))
        {
            (*loss, *g, *h) = at(y, score);
        }
    }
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
        let cells = rows.map(|row| (y[row], self.weight(row)));
        vec![match loss {
            Loss::Squared => mean(cells),
            Loss::Poisson | Loss::Gamma => log(mean(cells)),
            Loss::Custom(loss) => lowest_point(&**loss, cells),
            _ => self.robust_centre(loss, cells),
        }]
    }

    /// Whether a leaf's value comes from [`refit`](Self::refit), as the loss has no useful hessian.
    pub(crate) fn refits_leaves(&self) -> bool {
        use Loss::{Absolute, Huber, Quantile};
        matches!(self.targets, Targets::Numbers(Absolute | Huber(_) | Quantile(_), _))
    }

    /// The best step for these rows.
    pub(crate) fn refit(&self, rows: &[usize], scores: &[f64]) -> f64 {
        let Targets::Numbers(loss, y) = self.targets else { return 0.0 };
        let residuals = rows.iter().map(|&row| (y[row] - scores[row], self.weight(row)));
        self.robust_centre(loss, residuals)
    }

    /// A quantile, or for the Huber loss one step from the median (Friedman, 2001).
    fn robust_centre(&self, loss: &Loss, cells: impl Iterator<Item = (f64, f64)> + Clone) -> f64 {
        let weights = self.weights.map(|_| cells.clone().map(|cell| cell.1).collect::<Vec<_>>());
        let mut sample =
            Sample::new(cells.clone().map(|cell| cell.0).collect(), weights.as_deref());
        let share = if let Loss::Quantile(share) = *loss { share } else { 0.5 };
        let centre = sample.divider(share).unwrap_or(0.0);
        let Loss::Huber(delta) = *loss else { return centre };
        centre + mean(cells.map(|(value, weight)| ((value - centre).clamp(-delta, delta), weight)))
    }

    /// Evaluates at most [`BLOCK`] rows, without their weights. `scores` has a list for each output.
    #[inline(always)]
    #[allow(clippy::redundant_closure)]
    pub(crate) fn evaluate(&self, scores: &[Vec<f64>], rows: Range<usize>, block: &mut Block) {
        let first = &scores[0][rows.clone()];
        let (loss, y) = match self.targets {
            Targets::Numbers(loss, y) => (loss, &y[rows]),
            Targets::Classes(y, 2) => {
                return block.fill(
                    &y[rows],
                    first,
                    #[inline(always)]
                    |y, score| logistic(y, score),
                );
            }
            Targets::Classes(y, _) => return self.softmax(&y[rows.clone()], scores, rows, block),
        };
        let sign = |error: f64| f64::from(u8::from(error > 0.0)) - f64::from(u8::from(error < 0.0));
        match *loss {
            Loss::Squared => block.fill(y, first, |y, p| ((p - y) * (p - y), p - y, 1.0)),
            Loss::Absolute => block.fill(y, first, |y, p| ((p - y).abs(), sign(p - y), 1.0)),
            Loss::Huber(delta) => block.fill(y, first, |y, p| {
                let slope = (p - y).max(-delta).min(delta);
                (slope * (p - y - slope / 2.0), slope, 1.0)
            }),
            Loss::Quantile(q) => block.fill(y, first, |y, p| {
                let slope = sign(p - y) * if p > y { 1.0 - q } else { q };
                (slope * (p - y), slope, 1.0)
            }),
            Loss::Poisson => block.fill(
                y,
                first,
                #[inline(always)]
                |y, score| poisson(y, score),
            ),
            Loss::Gamma => block.fill(
                y,
                first,
                #[inline(always)]
                |y, score| gamma(y, score),
            ),
            Loss::Custom(ref loss) => block.fill(y, first, |y, score| {
                let at = loss.at(y, score);
                (at.loss, at.gradient, if at.hessian >= 0.0 { at.hessian } else { f64::NAN })
            }),
        }
    }

    #[inline(always)]
    fn softmax(&self, y: &[u32], scores: &[Vec<f64>], rows: Range<usize>, block: &mut Block) {
        let (mut top, mut total) = ([f64::MIN; BLOCK], [0.0; BLOCK]);
        for scores in scores {
            for (top, &score) in top.iter_mut().zip(&scores[rows.clone()]) {
                *top = if score > *top { score } else { *top };
            }
        }
        // A validation row of a class that training lacked adds no term for its own score.
        block.loss.fill(0.0);
        for (([g, _], scores), &class) in block.slopes.iter_mut().zip(scores).zip(&self.outputs) {
            for (row, (&score, &y)) in scores[rows.clone()].iter().zip(y).enumerate().take(BLOCK) {
                g[row] = bounded_exp(score - top[row]);
                total[row] += g[row];
                block.loss[row] += if y == class as u32 { top[row] - score } else { 0.0 };
            }
        }
        for (loss, total) in block.loss.iter_mut().zip(&mut total[..y.len()]) {
            (*loss, *total) = (*loss + ln(*total), total.recip());
        }
        // Friedman's factor: every class moves at once, but only k − 1 directions matter.
        let factor = scores.len() as f64 / (scores.len() - 1) as f64;
        for ([g, h], &class) in block.slopes.iter_mut().zip(&self.outputs) {
            for (((g, h), &y), share) in g.iter_mut().zip(h).zip(y).zip(&total) {
                let p = *g * share;
                (*g, *h) = (if y == class as u32 { p - 1.0 } else { p }, factor * p * (1.0 - p));
            }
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

#[inline(always)]
fn logistic(class: u32, score: f64) -> (f64, f64, f64) {
    let margin = if class == 1 { score } else { -score };
    let odds = bounded_exp(-margin.abs());
    let likelier = (1.0 + odds).recip();
    let (wrong, shortfall) =
        if margin < 0.0 { (likelier, -margin) } else { (odds * likelier, 0.0) };
    let gradient = if class == 1 { -wrong } else { wrong };
    (shortfall + ln(1.0 + odds), gradient, odds * likelier * likelier)
}

/// `eˣ`, kept from 0 and infinity so that no curvature is either.
#[inline(always)]
fn bounded_exp(x: f64) -> f64 {
    exp(x.clamp(-700.0, 700.0))
}

#[inline(always)]
fn poisson(y: f64, score: f64) -> (f64, f64, f64) {
    let mean = bounded_exp(score);
    (y * (ln(y + f64::MIN_POSITIVE) - score) + mean - y, mean - y, mean)
}

#[inline(always)]
fn gamma(y: f64, score: f64) -> (f64, f64, f64) {
    let ratio = y * bounded_exp(-score);
    (score - ln(y + f64::MIN_POSITIVE) + ratio - 1.0, 1.0 - ratio, ratio)
}

/// The weighted mean, taken about the first value so that equal values give exactly that value.
fn mean(cells: impl Iterator<Item = (f64, f64)> + Clone) -> f64 {
    let origin = cells.clone().next().map_or(0.0, |(value, _)| value);
    let total: f64 = cells.clone().map(|(_, weight)| weight).sum();
    origin + cells.map(|(value, weight)| (value - origin) * (weight / total)).sum::<f64>()
}

/// The constant score with the least loss, by Newton's method.
fn lowest_point(loss: &dyn CustomLoss, cells: impl Iterator<Item = (f64, f64)> + Clone) -> f64 {
    let at = |score: f64| {
        let rows = cells.clone().map(|(y, weight)| (loss.at(y, score), weight));
        rows.fold([0.0; 3], |[loss, g, h], (at, w)| {
            [loss + w * at.loss, g + w * at.gradient, h + w * at.hessian]
        })
    };
    let mut score = if loss.link() == Link::Identity { mean(cells.clone()) } else { 0.0 };
    let (limit, mut here, mut damping) = (super::longest_step(loss.link()), at(score), 1.0);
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
