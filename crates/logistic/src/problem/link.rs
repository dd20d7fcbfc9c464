//! From scores to losses and residuals, in loops that the compiler turns into vector code.
//!
//! A residual is a probability less the class's indicator. That of the true class is minus the
//! sum of the other probabilities, so it keeps its digits however sure the model is.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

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

/// Replaces each value, of which none is positive, by its exponential.
pub(crate) fn exp_each(values: &mut [f64]) {
    struct Exp<'a>(&'a mut [f64]);

    impl WithSimd for Exp<'_> {
        type Output = ();

        #[inline(always)]
        fn with_simd<S: Simd>(self, _: S) {
            for value in self.0 {
                *value = exp_negative(*value);
            }
        }
    }

    Arch::new().dispatch(Exp(values));
}

#[inline(always)]
fn binary(scores: &mut Strip, classes: &[u32; BLOCK]) -> Strip {
    let mut losses = [0.0; BLOCK];
    for i in 0..BLOCK {
        let sign = if classes[i] == 1 { 1.0 } else { -1.0 };
        let margin = sign * scores[i];
        let small = exp_negative(-margin.abs());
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
            scores[i] = exp_negative(scores[i] - top[i]);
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

/// `eˣ` for `x ≤ 0`, to within two units in the last place, and 0 where that is subnormal.
#[inline(always)]
fn exp_negative(x: f64) -> f64 {
    // Adding this rounds to an integer, which is left in the low bits.
    const ROUND: f64 = 1.5 * (1_u64 << 52) as f64;
    // ln 2 in two parts, the first with so few bits that its multiples are exact.
    const LN_2_HIGH: f64 = 0.693_145_751_953_125;
    const LN_2_LOW: f64 = 1.428_606_820_309_417_3e-6;
    const TAYLOR: [f64; 14] = {
        let (mut terms, mut i) = ([1.0; 14], 1);
        while i < terms.len() {
            terms[i] = terms[i - 1] / i as f64;
            i += 1;
        }
        terms
    };
    let rounded = x * LOG2_E + ROUND;
    let exponent = rounded - ROUND;
    let rest = (x - exponent * LN_2_HIGH) - exponent * LN_2_LOW;
    let power = f64::from_bits(rounded.to_bits().wrapping_add(1023) << 52);
    if x < -708.0 { 0.0 } else { power * polynomial(&TAYLOR, rest) }
}

/// `ln(1 + x)` for `x ≥ 0`, by the series of `2 artanh`.
#[inline(always)]
fn ln_1p(x: f64) -> f64 {
    const TWO_52: f64 = (1_u64 << 52) as f64;
    const SERIES: [f64; 12] = {
        let (mut terms, mut i) = ([0.0; 12], 0);
        while i < terms.len() {
            terms[i] = 2.0 / (2 * i + 1) as f64;
            i += 1;
        }
        terms
    };
    // 1 + x is 2^exponent times a mantissa between √½ and √2.
    let bits = (1.0 + x).to_bits();
    let exponent = bits.wrapping_sub(FRAC_1_SQRT_2.to_bits()) >> 52;
    let mantissa = f64::from_bits(bits.wrapping_sub(exponent << 52));
    let excess = if exponent == 0 { x } else { mantissa - 1.0 };
    let ratio = excess / (2.0 + excess);
    let exponent = f64::from_bits(TWO_52.to_bits() | exponent) - TWO_52;
    exponent * LN_2 + ratio * polynomial(&SERIES, ratio * ratio)
}

/// Horner's rule on the even and the odd terms apart, which halves its latency. `N` is even.
#[inline(always)]
fn polynomial<const N: usize>(terms: &[f64; N], x: f64) -> f64 {
    let (mut even, mut odd) = (terms[N - 2], terms[N - 1]);
    for pair in (0..N / 2 - 1).rev() {
        even = even * (x * x) + terms[2 * pair];
        odd = odd * (x * x) + terms[2 * pair + 1];
    }
    even + x * odd
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn exp_and_log_agree_with_the_standard_library() {
        for step in -3000..=655 {
            let x = (f64::from(step) / 100.0).exp();
            assert!((exp_negative(-x) / (-x).exp() - 1.0).abs() < 5e-16, "exp(-{x})");
            assert!((ln_1p(x) / x.ln_1p() - 1.0).abs() < 1e-15, "ln_1p({x})");
        }
        assert_eq!([0.0, -800.0, f64::NEG_INFINITY].map(exp_negative), [1.0, 0.0, 0.0]);
        assert_eq!(ln_1p(0.0), 0.0);
    }
}
