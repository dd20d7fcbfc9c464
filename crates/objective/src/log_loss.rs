//! The log loss of classes: `−ln p`, where `p` is the probability given to the true class.
//!
//! Its gradient by a class's score is that class's *residual*: its probability, less 1 if it is
//! the true class. The true class's residual is computed as minus the sum of the other
//! probabilities, so it keeps its digits however sure the model is.

use fitwright_kernel::{exp, ln_1p};

use crate::Derivatives;
use crate::derivatives::bounded_exp;

/// The loss of a row of two classes, whose `score` is the log odds of the second.
#[inline(always)]
pub fn binary(is_second: bool, score: f64) -> Derivatives {
    let margin = if is_second { score } else { -score };
    let odds = bounded_exp(-margin.abs());
    let likelier = (1.0 + odds).recip();
    let (wrong, shortfall) =
        if margin < 0.0 { (likelier, -margin) } else { (odds * likelier, 0.0) };
    Derivatives {
        loss: shortfall + ln_1p(odds),
        gradient: if is_second { -wrong } else { wrong },
        hessian: odds * likelier * likelier,
    }
}

/// The losses of the first `count` of `N` rows under the softmax link. `scores` has the rows'
/// scores for each class, which are replaced by their residuals.
///
/// A row whose class has no scores is charged as if that class had the row's highest score.
#[inline(always)]
pub fn multinomial<const N: usize>(
    scores: &mut [[f64; N]],
    classes: &[u32; N],
    count: usize,
) -> [f64; N] {
    // With the true class's score picked up in the loop of exponentials, that loop gets masked
    // stores and takes four times as long.
    let (rows, mut top, mut own_score) = (0..count.min(N), [f64::MIN; N], [0.0; N]);
    for (class, scores) in (0..).zip(&*scores) {
        for i in rows.clone() {
            top[i] = if scores[i] > top[i] { scores[i] } else { top[i] };
            own_score[i] += if classes[i] == class { scores[i] } else { 0.0 };
        }
    }
    let (mut own, mut others) = ([0.0; N], [0.0; N]);
    for (class, scores) in (0..).zip(&mut *scores) {
        for i in rows.clone() {
            scores[i] = exp(scores[i] - top[i]);
            own[i] += if classes[i] == class { scores[i] } else { 0.0 };
            others[i] += if classes[i] == class { 0.0 } else { scores[i] };
        }
    }
    let (mut losses, mut share, n_classes) = ([0.0; N], [0.0; N], scores.len() as u32);
    for i in rows.clone() {
        let shortfall = (top[i] - own_score[i]) * f64::from(classes[i] < n_classes);
        losses[i] = shortfall + ln_1p(others[i] + (own[i] - 1.0));
        share[i] = 1.0 / (own[i] + others[i]);
    }
    for (class, scores) in (0..).zip(scores) {
        for i in rows.clone() {
            scores[i] = share[i] * if classes[i] == class { -others[i] } else { scores[i] };
        }
    }
    losses
}

/// Replaces one row's scores by its residuals. Two classes have one score.
#[inline(always)]
pub fn row_to_residuals(scores: &mut [f64], class: u32) {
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

/// `p·(1 − p)`, the second derivative of the loss by one score, from that score's residual.
#[inline(always)]
pub fn curvature(residual: f64) -> f64 {
    residual.abs() * (1.0 - residual.abs()).max(0.0)
}

/// The probability that a multinomial residual stands for.
#[inline(always)]
pub fn probability(residual: f64, is_true_class: bool) -> f64 {
    residual + f64::from(is_true_class)
}
