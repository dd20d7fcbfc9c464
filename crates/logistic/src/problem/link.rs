//! From scores to losses and residuals, in loops that the compiler turns into vector code.
//!
//! A residual is a probability less the class's indicator. That of the true class is minus the
//! sum of the other probabilities, so it keeps its digits however sure the model is.

use fitwright_kernel::{exp, ln_1p};
use pulp::{Arch, Simd, WithSimd};

use super::{BLOCK, Strip};

/// Replaces a block's scores, one strip for each output, by residuals. Gives the weighted loss.
pub(super) fn to_residuals(scores: &mut [Strip], classes: &[u32; BLOCK], weights: &Strip) -> f64 {
    // A closure this large would be compiled apart from the dispatch, without its instructions.
    struct Link<'a>(&'a mut [Strip], &'a [u32; BLOCK], &'a Strip);

    impl WithSimd for Link<'_> {
        type Output = f64;

        #[inline(always)]
        fn with_simd<S: Simd>(self, _: S) -> f64 {
            let losses = match self.0 {
                [scores] => binary(scores, self.1),
                scores => multinomial(scores, self.1),
            };
            let mut sums = [0.0; 8];
            for (losses, weights) in losses.chunks_exact(8).zip(self.2.chunks_exact(8)) {
                (0..8).for_each(|i| sums[i] += losses[i] * weights[i]);
            }
            sums.iter().sum()
        }
    }

    Arch::new().dispatch(Link(scores, classes, weights))
}

#[inline(always)]
fn binary(scores: &mut Strip, classes: &[u32; BLOCK]) -> Strip {
    let mut losses = [0.0; BLOCK];
    for i in 0..BLOCK {
        let sign = if classes[i] == 1 { 1.0 } else { -1.0 };
        let margin = sign * scores[i];
        let small = exp(-margin.abs());
        losses[i] = ln_1p(small) - if margin > 0.0 { 0.0 } else { margin };
        scores[i] = -sign * if margin > 0.0 { small } else { 1.0 } / (1.0 + small);
    }
    losses
}

#[inline(always)]
fn multinomial(scores: &mut [Strip], classes: &[u32; BLOCK]) -> Strip {
    let (mut top, mut own_score) = (scores[0], [0.0; BLOCK]);
    for (class, scores) in (0..).zip(&*scores) {
        for i in 0..BLOCK {
            top[i] = if scores[i] > top[i] { scores[i] } else { top[i] };
            own_score[i] += if classes[i] == class { scores[i] } else { 0.0 };
        }
    }
    let (mut own, mut others) = ([0.0; BLOCK], [0.0; BLOCK]);
    for (class, scores) in (0..).zip(&mut *scores) {
        for i in 0..BLOCK {
            scores[i] = exp(scores[i] - top[i]);
            own[i] += if classes[i] == class { scores[i] } else { 0.0 };
            others[i] += if classes[i] == class { 0.0 } else { scores[i] };
        }
    }
    let (mut losses, mut share) = ([0.0; BLOCK], [0.0; BLOCK]);
    for i in 0..BLOCK {
        losses[i] = ln_1p(others[i] + (own[i] - 1.0)) + (top[i] - own_score[i]);
        share[i] = 1.0 / (own[i] + others[i]);
    }
    for (class, scores) in (0..).zip(scores) {
        for i in 0..BLOCK {
            scores[i] = share[i] * if classes[i] == class { -others[i] } else { scores[i] };
        }
    }
    losses
}

/// Replaces one row's scores by its residuals.
#[inline(always)]
pub(crate) fn row_to_residuals(scores: &mut [f64], class: u32) {
    if let [score] = scores {
        let sign = if class == 1 { 1.0 } else { -1.0 };
        *score = -sign / (1.0 + (sign * *score).exp());
        return;
    }
    let top = scores.iter().copied().fold(f64::MIN, f64::max);
    scores.iter_mut().for_each(|score| *score = (*score - top).exp());
    let own = std::mem::take(&mut scores[class as usize]);
    let others: f64 = scores.iter().sum();
    scores[class as usize] = -others;
    let share = (own + others).recip();
    scores.iter_mut().for_each(|score| *score *= share);
}

/// `p (1 − p)`, the second derivative of the loss by one score, from that score's residual.
#[inline(always)]
pub(crate) fn curvature(residual: f64) -> f64 {
    residual.abs() * (1.0 - residual.abs()).max(0.0)
}

/// The probability that a multinomial residual stands for.
#[inline(always)]
pub(crate) fn probability(residual: f64, is_true_class: bool) -> f64 {
    residual + f64::from(is_true_class)
}
