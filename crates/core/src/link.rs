//! Link functions: how a model's raw scores relate to its predictions.

use std::f64::consts::{FRAC_1_SQRT_2, TAU};

use ndarray::Array2;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

/// How the raw scores of a linear model, or of a sum of trees, become predictions.
///
/// As in generalized linear models, a link is named for the function from a prediction to its
/// score. [`apply`](Self::apply) goes the other way.
// Every match over links is exhaustive, so the compiler lists what a new one must be taught to.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Link {
    /// The score is the prediction.
    Identity,
    /// The prediction is `exp(score)`.
    Log,
    /// The prediction, or the probability of the second class, is `1 / (1 + exp(−score))`.
    Logit,
    /// The probabilities are in proportion to `exp(score)` of each class.
    Softmax,
    /// The prediction is the chance that a standard normal variable is below the score.
    Probit,
    /// The complementary log-log link: the prediction is `1 − exp(−exp(score))`.
    Cloglog,
    /// The prediction is `1 / score`.
    Inverse,
    /// The prediction is `score²`.
    Sqrt,
}

impl Link {
    /// The link of a classifier that has one score for two classes, and otherwise one a class.
    pub fn for_classes(n_classes: usize) -> Self {
        if n_classes == 2 { Self::Logit } else { Self::Softmax }
    }

    /// Whether every prediction lies from 0 to 1.
    #[inline]
    pub fn gives_probabilities(self) -> bool {
        match self {
            Self::Logit | Self::Softmax | Self::Probit | Self::Cloglog => true,
            Self::Identity | Self::Log | Self::Inverse | Self::Sqrt => false,
        }
    }

    /// Turns the scores of one row into its predictions.
    #[inline]
    pub fn apply(self, scores: &mut [f64]) {
        if self == Self::Softmax {
            let top = scores.iter().copied().fold(f64::NEG_INFINITY, f64::max);
            scores.iter_mut().for_each(|score| *score = (*score - top).exp());
            let total: f64 = scores.iter().sum();
            scores.iter_mut().for_each(|score| *score /= total);
        } else if self != Self::Identity {
            scores.iter_mut().for_each(|score| *score = self.prediction(*score));
        }
    }

    /// The class that one row's scores favour. The first wins a tie.
    #[inline]
    pub fn likeliest(self, scores: &[f64]) -> u32 {
        if self == Self::Logit {
            return u32::from(scores[0] > 0.0);
        }
        (1..scores.len()).fold(0, |best, at| if scores[at] > scores[best] { at } else { best })
            as u32
    }

    /// [`likeliest`](Self::likeliest) for each row of scores in row-major order.
    pub fn likeliest_of_rows(self, scores: &Array2<f64>) -> Vec<u32> {
        let rows = scores.as_slice().unwrap_or_default().chunks(scores.ncols());
        rows.map(|scores| self.likeliest(scores)).collect()
    }

    /// Each class's probability, from scores in row-major order: one a class under the softmax, and
    /// otherwise the log-odds of the second.
    pub fn probabilities(self, mut scores: Array2<f64>) -> Array2<f64> {
        const ROWS_PER_TASK: usize = 4096;
        if self == Self::Softmax {
            let n_classes = scores.ncols();
            let rows = scores.as_slice_mut().unwrap_or_default().par_chunks_mut(n_classes);
            rows.with_min_len(ROWS_PER_TASK).for_each(|row| self.apply(row));
            return scores;
        }
        // Both come from the smaller odds, so that a probability near 0 keeps its digits.
        let pair = |&score: &f64| {
            let odds = (-score.abs()).exp();
            let likelier = 1.0 / (1.0 + odds);
            if score > 0.0 { [odds * likelier, likelier] } else { [likelier, odds * likelier] }
        };
        let scores = scores.as_slice().unwrap_or_default().par_iter();
        scores.with_min_len(ROWS_PER_TASK).map(pair).collect::<Vec<_>>().into()
    }

    /// The prediction for one score. Under the softmax it is not yet divided by the row's total.
    #[inline]
    pub fn prediction(self, score: f64) -> f64 {
        match self {
            Self::Identity => score,
            Self::Log | Self::Softmax => score.exp(),
            Self::Logit => 1.0 / (1.0 + (-score).exp()),
            Self::Probit => 0.5 * libm::erfc(-score * FRAC_1_SQRT_2),
            Self::Cloglog => -(-score.exp()).exp_m1(),
            Self::Inverse => score.recip(),
            Self::Sqrt => score * score,
        }
    }

    /// The probabilities of two classes, from the score of the second. Each keeps its digits where
    /// the other is all but certain.
    #[inline]
    pub fn both_probabilities(self, score: f64) -> [f64; 2] {
        let second = self.prediction(score);
        match self {
            Self::Logit | Self::Probit => [self.prediction(-score), second],
            Self::Cloglog => [(-score.exp()).exp(), second],
            Self::Identity | Self::Log | Self::Softmax | Self::Inverse | Self::Sqrt => {
                [1.0 - second, second]
            }
        }
    }

    /// The derivative of the [`prediction`](Self::prediction) by the score.
    #[inline]
    pub fn slope(self, score: f64) -> f64 {
        match self {
            Self::Identity => 1.0,
            Self::Log | Self::Softmax => score.exp(),
            Self::Logit => self.prediction(score) * self.prediction(-score),
            Self::Probit => (-0.5 * score * score).exp() / TAU.sqrt(),
            Self::Cloglog => (score - score.exp()).exp(),
            Self::Inverse => -(score * score).recip(),
            Self::Sqrt => 2.0 * score,
        }
    }

    /// A score that gives this prediction or probability.
    #[inline]
    pub fn score_of(self, prediction: f64) -> f64 {
        match self {
            Self::Identity => prediction,
            Self::Log | Self::Softmax => prediction.ln(),
            Self::Logit => prediction.ln() - (-prediction).ln_1p(),
            Self::Probit => normal_quantile(prediction),
            Self::Cloglog => (-(-prediction).ln_1p()).ln(),
            Self::Inverse => prediction.recip(),
            Self::Sqrt => prediction.sqrt(),
        }
    }
}

/// The inverse of the normal distribution function, by Newton's method on its logarithm. That is
/// concave, so steps from a start below the answer rise to it.
fn normal_quantile(probability: f64) -> f64 {
    if probability > 0.5 {
        return -normal_quantile(1.0 - probability);
    }
    let mut score = -(-2.0 * probability.ln()).sqrt();
    if score.is_finite() {
        for _ in 0..8 {
            let reached = Link::Probit.prediction(score);
            score -= (reached / probability).ln() * reached / Link::Probit.slope(score);
        }
    }
    score
}
