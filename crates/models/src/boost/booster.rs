//! What both kinds of model hold.

use fitwright_core::trees::{Combine, Ensemble};
use fitwright_core::view::{Diagnostics, LossHistory, View};
use fitwright_core::{Features, Link, OffsetUse, Result, Schema, ensure};
use ndarray::Array2;
use serde::{Deserialize, Serialize};

/// The weighted mean loss before the first round and after each, so that `training()[k]` belongs
/// to `k` rounds. After early stopping the curves go on beyond the round that was kept.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct History {
    #[doc(hidden)]
    pub training: Vec<f64>,
    #[doc(hidden)]
    pub validation: Vec<f64>,
}

impl History {
    /// The loss on the rows that the trees learnt from.
    pub fn training(&self) -> &[f64] {
        &self.training
    }

    /// The loss on the validation rows, hold-out or folds that chose the number of rounds. It is
    /// empty if there were none.
    pub fn validation(&self) -> &[f64] {
        &self.validation
    }

    /// Replaces all from round `rounds` on by `later`, which starts there.
    #[doc(hidden)]
    pub fn continue_with(&mut self, later: &Self, rounds: usize) {
        let curves =
            [(&mut self.training, &later.training), (&mut self.validation, &later.validation)];
        for (curve, later) in curves {
            if curve.len() >= rounds && !later.is_empty() {
                curve.truncate(rounds);
                curve.extend(later);
            } else {
                curve.clear();
            }
        }
    }
}

/// Boosted trees, without their columns and classes.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Booster {
    /// The trees.
    pub ensemble: Ensemble,
    /// How their scores become predictions.
    pub link: Link,
    /// It is 0 if there was only one class to learn.
    pub trees_per_round: usize,
    /// The losses round by round.
    pub history: History,
}

impl Booster {
    /// The number of rounds.
    pub fn n_rounds(&self) -> usize {
        self.ensemble.n_trees().checked_div(self.trees_per_round).unwrap_or(0)
    }

    /// The first `rounds` alone.
    pub fn truncated(&self, rounds: usize) -> Self {
        let rounds = rounds.min(self.n_rounds());
        let cut = |curve: &[f64]| curve.iter().copied().take(rounds + 1).collect();
        let History { training, validation } = &self.history;
        Self {
            ensemble: self.ensemble.truncated(rounds * self.trees_per_round),
            history: History { training: cut(training), validation: cut(validation) },
            ..*self
        }
    }

    /// The scores of the rows after each round.
    pub(crate) fn scores_by_round<'a>(
        &'a self,
        x: Features<'a>,
    ) -> Result<impl Iterator<Item = Result<Array2<f64>>> + 'a> {
        let mut scores = self.ensemble.predict_range(&x, 0..0)?;
        Ok((0..self.n_rounds()).map(move |round| {
            let trees = round * self.trees_per_round..(round + 1) * self.trees_per_round;
            self.ensemble.accumulate(&x, trees, scores.as_slice_mut().unwrap_or_default())?;
            Ok(scores.clone())
        }))
    }

    pub(crate) fn offset_use(&self) -> OffsetUse {
        if self.link == Link::Softmax { OffsetUse::Refused } else { OffsetUse::Added(self.link) }
    }

    pub(crate) fn view(&self) -> View<'_> {
        View::Trees { ensemble: &self.ensemble, link: self.link }
    }

    /// Adds the rounds and their losses to what the view says.
    pub(crate) fn diagnostics(&self, mut diagnostics: Diagnostics) -> Diagnostics {
        let (History { training, validation, .. }, kept) = (self.history.clone(), self.n_rounds());
        diagnostics.settings.push(("n_estimators", kept as f64));
        diagnostics.history =
            (!training.is_empty()).then_some(LossHistory { training, validation, kept });
        diagnostics
    }

    pub(crate) fn validate(&self, schema: &Schema, n_outputs: usize) -> Result<()> {
        let (n_trees, per_round) = (self.ensemble.n_trees(), self.trees_per_round);
        let are_rounds = per_round <= n_outputs && n_trees == self.n_rounds() * per_round;
        ensure!(are_rounds, Format, "{n_trees} trees do not make rounds of {per_round}");
        ensure!(self.ensemble.combine() == Combine::Sum, Format, "boosted trees must be added up");
        self.ensemble.validate(schema, n_outputs)
    }
}

/// The methods of a model with the fields `signature` and `booster`.
macro_rules! getters {
    () => {
        /// The number of rounds that the model kept.
        pub fn n_rounds(&self) -> usize {
            self.booster.n_rounds()
        }

        /// The losses round by round.
        pub fn history(&self) -> &$crate::boost::History {
            &self.booster.history
        }

        /// The model of only the first `rounds`, which shares its trees with this one.
        #[must_use]
        pub fn truncated(&self, rounds: usize) -> Self {
            Self { signature: self.signature.clone(), booster: self.booster.truncated(rounds) }
        }

        /// Each column's share of the gain of all splits.
        pub fn importances(&self) -> Vec<f64> {
            self.booster.ensemble.importances()
        }

        /// The number of splits on each column.
        pub fn split_counts(&self) -> Vec<usize> {
            self.booster.ensemble.split_counts()
        }

        /// The trees, whose values already include the learning rate.
        pub fn ensemble(&self) -> &fitwright_core::trees::Ensemble {
            &self.booster.ensemble
        }

        /// The score of each output before any tree.
        pub fn starting_scores(&self) -> &[f64] {
            self.booster.ensemble.base()
        }

        /// How the ensemble's scores become predictions.
        pub fn link(&self) -> fitwright_core::Link {
            self.booster.link
        }
    };
}

pub(crate) use getters;
