//! The pass over all rows that starts each round: losses, gradients and hessians.

use std::ops::Range;

use fitwright_core::{Result, ensure};
use fitwright_kernel::vectorized;

use crate::grow::{Cells, Format, Magnitudes, zeros};
use crate::numbers::sum_by;
use crate::objective::{BLOCK, Block, Objective};
use crate::team;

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
struct Sizes {
    g: Magnitudes,
    h: Magnitudes,
    /// The sum of the squared gradients, in steps.
    squares: f64,
}

const NO_SIZES: Sizes = Sizes { g: Magnitudes::NONE, h: Magnitudes::NONE, squares: 0.0 };

/// Rows at their present scores.
#[derive(Debug, Clone, Copy)]
pub(super) struct Pass<'a> {
    pub(super) objective: &'a Objective<'a>,
    pub(super) scores: &'a [Vec<f64>],
    pub(super) held_out: Option<&'a [bool]>,
}

impl Pass<'_> {
    pub(super) fn losses(self) -> Losses {
        self.run(&mut []).0
    }

    /// Fills the cells of each output.
    ///
    /// The right format is known only after a pass, but seldom changes from round to round. So
    /// the last one is tried, and the pass is repeated if it was not right.
    pub(super) fn fill(self, cells: &mut [Cells], may_narrow: bool) -> Result<Losses> {
        let n_rows = self.objective.n_rows;
        let (losses, mut sizes) = self.run(cells);
        let is_finite = |sizes: &Sizes| (sizes.g.total() + sizes.h.total()).is_finite();
        ensure!(
            (losses.training + losses.held_out).is_finite() && sizes.iter().all(is_finite),
            Data,
            "the loss or its derivatives are not finite; scale the targets or weights down, lower \
             learning_rate, or check that a custom loss is finite with no negative hessian"
        );
        let mut has_changed = false;
        for (cells, sizes) in cells.iter_mut().zip(&sizes) {
            let format = Format::choose(&sizes.g, &sizes.h, n_rows, may_narrow);
            has_changed |= std::mem::replace(&mut cells.format, format) != format;
        }
        if has_changed {
            sizes = self.run(cells).1;
        }
        for (cells, sizes) in cells.iter_mut().zip(&sizes) {
            cells.noise = sizes.squares / (sizes.h.total() / cells.format.h_step).max(1.0);
        }
        Ok(losses)
    }

    fn run(self, cells: &mut [Cells]) -> (Losses, Vec<Sizes>) {
        let (n_rows, n_filled) = (self.objective.n_rows, cells.len());
        let starts = (0..n_rows).step_by(TASK);
        let mut tasks: Vec<_> = starts.map(|row| (row..n_rows.min(row + TASK), vec![])).collect();
        for Cells { format, words, .. } in cells {
            if words.len() != n_rows * format.words() {
                // Freed first, so that both sizes are never held at once.
                *words = Vec::new();
                *words = zeros(n_rows * format.words());
            }
            let parts = tasks.iter_mut().zip(words.chunks_mut(TASK * format.words()));
            parts.for_each(|((_, outputs), part)| outputs.push((*format, part)));
        }
        let results = team::map(4 * n_rows * self.scores.len(), tasks, |(rows, mut outputs)| {
            vectorized(
                #[inline(always)]
                || self.task(rows, &mut outputs),
            )
        });
        let (mut losses, mut sizes) = (Losses::default(), vec![NO_SIZES; n_filled]);
        for (part, of_outputs) in results {
            losses.training += part.training;
            losses.held_out += part.held_out;
            for (all, part) in sizes.iter_mut().zip(of_outputs) {
                all.g.merge(&part.g);
                all.h.merge(&part.h);
                all.squares += part.squares;
            }
        }
        let scale = self.objective.reported_scale();
        (Losses { training: scale * losses.training, held_out: scale * losses.held_out }, sizes)
    }

    #[inline(always)]
    fn task(
        self,
        rows: Range<usize>,
        outputs: &mut [(Format, &mut [u64])],
    ) -> (Losses, Vec<Sizes>) {
        let (mut losses, mut sizes) = (Losses::default(), vec![NO_SIZES; outputs.len()]);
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
            for (((format, cells), sizes), (g, h)) in
                outputs.iter_mut().zip(&mut sizes).zip(block.gradients.iter().zip(&block.hessians))
            {
                let (g, h, per_step) = (&g[..count], &h[..count], format.g_step.recip());
                sizes.g.include(g);
                sizes.h.include(h);
                sizes.squares += sum_by(g, g, |g, _| (g * per_step) * (g * per_step));
                format.encode(g, h, &mut cells[done * format.words()..]);
            }
        }
        (losses, sizes)
    }
}

#[inline(always)]
fn weigh(values: &mut [f64], weights: &[f64]) {
    for (value, weight) in values.iter_mut().zip(weights) {
        *value *= weight;
    }
}
