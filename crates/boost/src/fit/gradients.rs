//! The pass over all rows that starts each round: losses, gradients and hessians.

use std::ops::Range;

use fitwright_core::{Result, ensure};
use fitwright_kernel::vectorized;

use crate::grow::{BinnedMatrix, Magnitudes, Quantization, QuantizedGradients, zeros};
use crate::objective::{BLOCK, Block, Objective, Role};
use crate::reproducible_sum::ReproducibleSum;
use crate::threads;

/// The rows of one task.
const TASK: usize = 16 * BLOCK;

/// Weighted sums of the loss.
#[derive(Debug, Clone, Copy)]
pub(super) struct Losses {
    pub(super) training: f64,
    pub(super) held_out: f64,
}

/// Which sums a pass takes over the gradients of one output. Each costs time, and narrow sums of
/// columns of numbers need neither.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
struct Wanted {
    /// The total sizes of the gradients and the hessians, from which wide sums get their steps.
    totals: bool,
    /// The squared gradients and the hessians, which give the noise of splits on categories.
    squares: bool,
}

/// What a pass learns about the gradients and hessians of one output.
#[derive(Debug, Clone, Copy)]
struct GradientStats {
    g: Magnitudes,
    h: Magnitudes,
    /// The sums of `|g|`, of `h` and of `g²` in steps, as far as they are [`Wanted`].
    sums: [ReproducibleSum; 3],
}

/// All that a pass adds up.
#[derive(Debug)]
struct PassTotals {
    /// Of the training and of the held-out rows.
    losses: [ReproducibleSum; 2],
    outputs: Vec<GradientStats>,
}

impl PassTotals {
    fn new(n_outputs: usize) -> Self {
        let none =
            GradientStats { g: Magnitudes::NONE, h: Magnitudes::NONE, sums: Default::default() };
        Self { losses: Default::default(), outputs: vec![none; n_outputs] }
    }

    fn merge(mut self, other: Self) -> Self {
        self.losses.iter_mut().zip(&other.losses).for_each(|(own, other)| own.merge(other));
        for (own, other) in self.outputs.iter_mut().zip(&other.outputs) {
            own.g.merge(&other.g);
            own.h.merge(&other.h);
            own.sums.iter_mut().zip(&other.sums).for_each(|(own, other)| own.merge(other));
        }
        self
    }

    fn to_words(&self) -> Vec<u64> {
        let mut words = self.losses.map(ReproducibleSum::to_words).concat();
        for GradientStats { g, h, sums } in &self.outputs {
            words.extend([g.to_words(), h.to_words()].concat());
            words.extend(sums.map(ReproducibleSum::to_words).concat());
        }
        words
    }

    fn from_words(words: &[u64]) -> Self {
        const SUM: usize = ReproducibleSum::WORDS;
        let output = |words: &[u64]| GradientStats {
            g: Magnitudes::from_words(words),
            h: Magnitudes::from_words(&words[4..]),
            sums: [0, 1, 2].map(|at| ReproducibleSum::from_words(&words[8 + at * SUM..])),
        };
        Self {
            losses: [0, 1].map(|at| ReproducibleSum::from_words(&words[at * SUM..])),
            outputs: words[2 * SUM..].chunks(8 + 3 * SUM).map(output).collect(),
        }
    }
}

/// Rows at their present scores.
#[derive(Debug, Clone, Copy)]
pub(super) struct GradientPass<'a> {
    pub(super) objective: &'a Objective<'a>,
    pub(super) scores: &'a [Vec<f64>],
    pub(super) roles: Option<&'a [Role]>,
}

impl GradientPass<'_> {
    pub(super) fn losses(self) -> Result<Losses> {
        self.run(&mut [], &[]).map(|totals| self.losses_of(&totals))
    }

    fn losses_of(self, totals: &PassTotals) -> Losses {
        let [training, held_out] =
            totals.losses.map(|sum| sum.value() * self.objective.reported_scale());
        Losses { training, held_out }
    }

    /// Quantizes the gradients of each output.
    ///
    /// The right quantization is known only after a pass, but seldom changes from round to round.
    /// So the last one is tried, and the pass is repeated if it was not right.
    pub(super) fn fill(
        self,
        gradients: &mut [QuantizedGradients],
        matrix: &BinnedMatrix<'_>,
        may_narrow: bool,
    ) -> Result<Losses> {
        let (n_rows, squares) = (matrix.rows.n_all, matrix.has_categories);
        let wanted = |of: &QuantizedGradients| Wanted {
            totals: !may_narrow || of.quantization.words() == 2,
            squares,
        };
        let mut wanted: Vec<Wanted> = gradients.iter().map(wanted).collect();
        loop {
            let (totals, mut is_right) = (self.run(gradients, &wanted)?, true);
            let losses = self.losses_of(&totals);
            let is_finite = |GradientStats { g, h, sums }: &GradientStats| {
                [g.greatest(), h.greatest(), sums[0].value() + sums[1].value()]
                    .iter()
                    .all(|size| size.is_finite())
            };
            ensure!(
                (losses.training + losses.held_out).is_finite()
                    && totals.outputs.iter().all(is_finite),
                Data,
                "the loss or its derivatives are not finite; scale the targets or weights down, \
                 lower learning_rate, or check that a custom loss is finite with no negative hessian"
            );
            for ((of, wanted), stats) in gradients.iter_mut().zip(&mut wanted).zip(&totals.outputs)
            {
                let [g_total, h_total, squares] = stats.sums.map(|sum| sum.value());
                let narrow = may_narrow.then(|| Quantization::narrow(&stats.g, &stats.h, n_rows));
                let right = match narrow.flatten() {
                    Some(narrow) => narrow,
                    None if wanted.totals => {
                        Quantization::wide([g_total, h_total], &stats.h, n_rows)
                    }
                    None => {
                        (wanted.totals, is_right) = (true, false);
                        continue;
                    }
                };
                is_right &= std::mem::replace(&mut of.quantization, right) == right;
                of.noise = squares / (h_total / right.h_step).max(1.0);
            }
            if is_right {
                return Ok(losses);
            }
        }
    }

    fn run(self, gradients: &mut [QuantizedGradients], wanted: &[Wanted]) -> Result<PassTotals> {
        let Objective { n_own, workers, .. } = *self.objective;
        let starts = (0..n_own).step_by(TASK);
        let mut tasks: Vec<_> = starts.map(|row| (row..n_own.min(row + TASK), vec![])).collect();
        for QuantizedGradients { quantization, words, .. } in gradients {
            if words.len() != n_own * quantization.words() {
                // Freed first, so that both sizes are never held at once.
                *words = Vec::new();
                *words = zeros(n_own * quantization.words());
            }
            let parts = tasks.iter_mut().zip(words.chunks_mut(TASK * quantization.words()));
            parts.for_each(|((_, outputs), part)| outputs.push((*quantization, part)));
        }
        let parts = threads::map(4 * n_own * self.scores.len(), tasks, |(rows, mut outputs)| {
            vectorized(
                #[inline(always)]
                || self.task(rows, &mut outputs, wanted),
            )
        });
        let own = parts.into_iter().fold(PassTotals::new(wanted.len()), PassTotals::merge);
        if workers.is_alone() {
            return Ok(own);
        }
        let words = own.to_words();
        let all = workers.gather_numbers(&words)?;
        let all = all.chunks(words.len()).map(PassTotals::from_words);
        Ok(all.fold(PassTotals::new(wanted.len()), PassTotals::merge))
    }

    #[inline(always)]
    fn task(
        self,
        rows: Range<usize>,
        outputs: &mut [(Quantization, &mut [u64])],
        wanted: &[Wanted],
    ) -> PassTotals {
        let (mut totals, mut block) =
            (PassTotals::new(outputs.len()), Block::new(self.scores.len()));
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
            if let Some(roles) = self.roles {
                let mut held_out = [0.0; BLOCK];
                for ((held_out, loss), &role) in
                    held_out.iter_mut().zip(&mut *loss).zip(&roles[start..])
                {
                    *held_out = if role == Role::HeldOut { *loss } else { 0.0 };
                    *loss = if role == Role::Training { *loss } else { 0.0 };
                }
                totals.losses[1].add_block(&held_out[..count]);
            }
            totals.losses[0].add_block(loss);
            for (at, (quantization, words)) in outputs.iter_mut().enumerate() {
                let (g, h) = (&block.gradients[at][..count], &block.hessians[at][..count]);
                totals.outputs[at].include(g, h, quantization.g_step, wanted[at]);
                quantization.encode(g, h, &mut words[done * quantization.words()..]);
            }
        }
        totals
    }
}

impl GradientStats {
    #[inline(always)]
    fn include(&mut self, g: &[f64], h: &[f64], g_step: f64, wanted: Wanted) {
        self.g.include::<false>(g);
        self.h.include::<true>(h);
        if wanted.totals {
            self.sums[0].add_bounded(g, self.g.greatest(), |g| g.abs());
        }
        if wanted.totals || wanted.squares {
            match self.h.common() {
                Some(_) => self.sums[1].add_copies(h[0], h.len()),
                None => self.sums[1].add_bounded(h, self.h.greatest(), |h| h),
            }
        }
        if wanted.squares {
            let per_step = g_step.recip();
            let square = |g: f64| (g * per_step) * (g * per_step);
            self.sums[2].add_bounded(g, square(self.g.greatest()), square);
        }
    }
}

#[inline(always)]
fn weigh(values: &mut [f64], weights: &[f64]) {
    for (value, weight) in values.iter_mut().zip(weights) {
        *value *= weight;
    }
}
