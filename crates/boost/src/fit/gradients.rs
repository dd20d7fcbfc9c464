//! The pass over all rows that starts each round: losses, gradients and hessians.

use std::ops::Range;

use fitwright_core::{Result, ensure};
use fitwright_kernel::vectorized;

use crate::grow::{Magnitudes, Quantization, QuantizedGradients, zeros};
use crate::numbers::sum_by;
use crate::objective::{BLOCK, Block, Objective};
use crate::threads;

/// The rows of one task. It is fixed, so that sums do not depend on the number of threads.
const TASK: usize = 16 * BLOCK;

/// Weighted sums of the loss.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Losses {
    pub(super) training: f64,
    pub(super) held_out: f64,
}

/// What a pass learns about the gradients and hessians of one output.
#[derive(Debug, Clone, Copy)]
struct GradientStats {
    g: Magnitudes,
    h: Magnitudes,
    /// The sum of the squared gradients, in steps.
    squares: f64,
}

const NO_STATS: GradientStats =
    GradientStats { g: Magnitudes::NONE, h: Magnitudes::NONE, squares: 0.0 };

/// Rows at their present scores.
#[derive(Debug, Clone, Copy)]
pub(super) struct GradientPass<'a> {
    pub(super) objective: &'a Objective<'a>,
    pub(super) scores: &'a [Vec<f64>],
    pub(super) held_out: Option<&'a [bool]>,
}

impl GradientPass<'_> {
    pub(super) fn losses(self) -> Losses {
        self.run(&mut []).0
    }

    /// Quantizes the gradients of each output.
    ///
    /// The right quantization is known only after a pass, but seldom changes from round to round.
    /// So the last one is tried, and the pass is repeated if it was not right.
    pub(super) fn fill(
        self,
        gradients: &mut [QuantizedGradients],
        may_narrow: bool,
    ) -> Result<Losses> {
        let n_rows = self.objective.n_rows;
        let (losses, mut stats) = self.run(gradients);
        let is_finite = |stats: &GradientStats| (stats.g.total() + stats.h.total()).is_finite();
        ensure!(
            (losses.training + losses.held_out).is_finite() && stats.iter().all(is_finite),
            Data,
            "the loss or its derivatives are not finite; scale the targets or weights down, lower \
             learning_rate, or check that a custom loss is finite with no negative hessian"
        );
        let mut has_changed = false;
        for (gradients, stats) in gradients.iter_mut().zip(&stats) {
            let quantization = Quantization::choose(&stats.g, &stats.h, n_rows, may_narrow);
            has_changed |=
                std::mem::replace(&mut gradients.quantization, quantization) != quantization;
        }
        if has_changed {
            stats = self.run(gradients).1;
        }
        for (gradients, stats) in gradients.iter_mut().zip(&stats) {
            gradients.noise =
                stats.squares / (stats.h.total() / gradients.quantization.h_step).max(1.0);
        }
        Ok(losses)
    }

    fn run(self, gradients: &mut [QuantizedGradients]) -> (Losses, Vec<GradientStats>) {
        let (n_rows, n_filled) = (self.objective.n_rows, gradients.len());
        let starts = (0..n_rows).step_by(TASK);
        let mut tasks: Vec<_> = starts.map(|row| (row..n_rows.min(row + TASK), vec![])).collect();
        for QuantizedGradients { quantization, words, .. } in gradients {
            if words.len() != n_rows * quantization.words() {
                // Freed first, so that both sizes are never held at once.
                *words = Vec::new();
                *words = zeros(n_rows * quantization.words());
            }
            let parts = tasks.iter_mut().zip(words.chunks_mut(TASK * quantization.words()));
            parts.for_each(|((_, outputs), part)| outputs.push((*quantization, part)));
        }
        let results = threads::map(4 * n_rows * self.scores.len(), tasks, |(rows, mut outputs)| {
            vectorized(
                #[inline(always)]
                || self.task(rows, &mut outputs),
            )
        });
        let (mut losses, mut stats) = (Losses::default(), vec![NO_STATS; n_filled]);
        for (part, of_outputs) in results {
            losses.training += part.training;
            losses.held_out += part.held_out;
            for (all, part) in stats.iter_mut().zip(of_outputs) {
                all.g.merge(&part.g);
                all.h.merge(&part.h);
                all.squares += part.squares;
            }
        }
        let scale = self.objective.reported_scale();
        (Losses { training: scale * losses.training, held_out: scale * losses.held_out }, stats)
    }

    #[inline(always)]
    fn task(
        self,
        rows: Range<usize>,
        outputs: &mut [(Quantization, &mut [u64])],
    ) -> (Losses, Vec<GradientStats>) {
        let (mut losses, mut stats) = (Losses::default(), vec![NO_STATS; outputs.len()]);
        let mut block = Block::new(self.scores.len());
        for start in rows.clone().step_by(BLOCK) {
            let (count, done) = (BLOCK.min(rows.end - start), start - rows.start);
            self.objective.evaluate(self.scores, start..start + count, &mut block);
            let loss = &mut block.loss[..count];
            if let Some(weights) = self.objective.weights {
                weigh(loss, &weights[start..]);
                for values in block.gradients.iter_mut().chain(&mut block.hessians) {
                    weigh(&mut values[..count], &weights[start..]);
                }
            }
            if let Some(held_out) = self.held_out {
                let mut aside = [0.0; BLOCK];
                for ((aside, loss), &is_out) in
                    aside.iter_mut().zip(&mut *loss).zip(&held_out[start..])
                {
                    (*aside, *loss) = if is_out { (*loss, 0.0) } else { (0.0, *loss) };
                }
                losses.held_out += sum_by(&aside[..count], loss, |aside, _| aside);
            }
            losses.training += sum_by(loss, loss, |loss, _| loss);
            for (((quantization, gradients), stats), (g, h)) in
                outputs.iter_mut().zip(&mut stats).zip(block.gradients.iter().zip(&block.hessians))
            {
                let (g, h, per_step) = (&g[..count], &h[..count], quantization.g_step.recip());
                stats.g.include(g);
                stats.h.include(h);
                stats.squares += sum_by(g, g, |g, _| (g * per_step) * (g * per_step));
                quantization.encode(g, h, &mut gradients[done * quantization.words()..]);
            }
        }
        (losses, stats)
    }
}

#[inline(always)]
fn weigh(values: &mut [f64], weights: &[f64]) {
    for (value, weight) in values.iter_mut().zip(weights) {
        *value *= weight;
    }
}
