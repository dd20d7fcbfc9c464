//! The result of comparing specs on a table.

use std::fmt;

use fitwright_core::Spec;
use fitwright_core::select::Comparison;
use fitwright_core::text::printable;

use super::{TableTask, TrainTest, json};

/// Estimators ranked on the training rows of a table. It prints as a short report, and serialises
/// to the object that `fitwright compare --json` prints.
#[derive(Debug, Clone)]
pub struct Leaderboard {
    comparison: Comparison,
    winner: Spec,
    opening: Vec<String>,
    pub(super) about: serde_json::Value,
}

impl Leaderboard {
    pub(super) fn new<T: TableTask>(
        comparison: Comparison,
        split: &TrainTest<T>,
        specs: Vec<Spec>,
    ) -> Self {
        let (best, scores) = &comparison.ranked()[0];
        let winner = specs.into_iter().find(|spec| spec.to_string() == *best);
        let order = split.time().map(|time| format!(", going forward by `{time}`"));
        let headline = format!(
            "Task: {}, cross-validated in {} folds of the {} training rows{}.",
            split.task_phrase(),
            scores.folds().len(),
            split.train().n_rows(),
            order.unwrap_or_default()
        );
        Self {
            winner: winner.unwrap_or_else(|| Spec::new(best)),
            opening: [&[headline], split.notes()].concat(),
            about: json::about(split),
            comparison,
        }
    }

    /// The scores of each estimator.
    pub fn comparison(&self) -> &Comparison {
        &self.comparison
    }

    /// The best estimator, to [fit](super::ExperimentOptions::fit) and test.
    pub fn winner(&self) -> &Spec {
        &self.winner
    }
}

impl fmt::Display for Leaderboard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.opening.iter().try_for_each(|line| writeln!(f, "{}", printable(line)))?;
        write!(f, "\n{}", self.comparison)
    }
}
