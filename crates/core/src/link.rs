//! Link functions: how a model's raw scores relate to its predictions.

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
}

impl Link {
    /// The link of a classifier that has one score for two classes, and otherwise one a class.
    pub fn for_classes(n_classes: usize) -> Self {
        if n_classes == 2 { Self::Logit } else { Self::Softmax }
    }

    /// Turns the scores of one row into its predictions.
    #[inline]
    pub fn apply(self, scores: &mut [f64]) {
        match self {
            Self::Identity => {}
            Self::Log => scores.iter_mut().for_each(|score| *score = score.exp()),
            Self::Logit => scores.iter_mut().for_each(|s| *s = 1.0 / (1.0 + (-*s).exp())),
            Self::Softmax => {
                let top = scores.iter().copied().fold(f64::NEG_INFINITY, f64::max);
                scores.iter_mut().for_each(|score| *score = (*score - top).exp());
                let total: f64 = scores.iter().sum();
                scores.iter_mut().for_each(|score| *score /= total);
            }
        }
    }

    /// A score that gives this prediction or probability.
    #[inline]
    pub fn score_of(self, prediction: f64) -> f64 {
        match self {
            Self::Identity => prediction,
            Self::Log | Self::Softmax => prediction.ln(),
            Self::Logit => prediction.ln() - (-prediction).ln_1p(),
        }
    }
}
