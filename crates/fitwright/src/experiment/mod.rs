//! From a table to a held-out report in one call.

mod any_task;
mod assessment;
mod batches;
mod budget;
mod coefficients;
mod columns;
mod decisions;
mod defaults;
mod design;
mod details;
mod explanation;
mod fit;
mod identifiers;
mod inference;
mod json;
mod leaderboard;
mod leaks;
mod options;
mod predictor;
mod rating;
mod report;
mod run;
mod scorecard;
mod scores;
mod split;
mod summary;
mod task;
mod time;

use std::marker::PhantomData;

pub use any_task::AnyRun;
pub use assessment::Assessment;
pub use batches::BatchRun;
pub use coefficients::{Coefficients, Term};
pub use details::GainImportances;
pub use explanation::Explanation;
use fitwright_core::metric::Metrics;
use fitwright_core::select::Comparison;
use fitwright_core::{AnyModel, Context, Fit, Regression, Result};
use fitwright_table::Table;
pub use leaderboard::Leaderboard;
pub use options::{ExperimentOptions, TaskKind};
pub use predictor::Predictor;
pub use run::{Run, predictions};
pub use scorecard::Scorecard;
pub use scores::ScoreTable;
pub use split::TrainTest;
pub use task::{Classes, TableTask};

/// A table, the column to predict, and how to hold rows out.
///
/// [`fit`](Self::fit) splits the rows, prepares the columns as the estimator
/// [needs](Fit::needs), fits, and scores. Everything is learnt from training rows alone, and
/// inside each fold where the estimator cross-validates.
///
/// ```
/// use fitwright::prelude::*;
///
/// let table = Table::read_csv("../datasets/data/penguins.csv")?;
/// let run = Experiment::regression(&table, "body_mass_g").drop(["year"]).fit(LassoCv::new())?;
/// println!("{}\n{}", run.scores(), run.coefficients());
/// assert!(run.scores().test("r2").unwrap() > 0.8);
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Experiment<'a, T> {
    table: &'a Table,
    options: ExperimentOptions,
    task: PhantomData<T>,
}

impl<'a> Experiment<'a, Regression> {
    /// Predicts the numbers in `target`.
    pub fn regression(table: &'a Table, target: &str) -> Self {
        Self::new(table, target)
    }
}

impl<'a> Experiment<'a, Classes> {
    /// Predicts the labels in `target`, as text.
    pub fn classification(table: &'a Table, target: &str) -> Self {
        Self::new(table, target)
    }
}

impl<'a, T: TableTask> Experiment<'a, T> {
    /// Predicts `target`, for code that is generic over the task.
    pub fn new(table: &'a Table, target: &str) -> Self {
        Self::with_options(table, ExperimentOptions::new(target))
    }

    /// An experiment whose options are given as one value, such as those of an earlier run.
    pub fn with_options(table: &'a Table, options: ExperimentOptions) -> Self {
        Self { table, options, task: PhantomData }
    }

    /// The options so far.
    pub fn options(&self) -> &ExperimentOptions {
        &self.options
    }

    /// Fits any estimator, pipeline or search on the training rows, and scores it.
    pub fn fit(&self, estimator: impl Fit<T>) -> Result<Run<T>> {
        self.fit_with(&estimator, &Context::new())
    }

    /// [`fit`](Self::fit), reporting progress to `cx`.
    pub fn fit_with(&self, estimator: &impl Fit<T>, cx: &Context<'_>) -> Result<Run<T>> {
        self.split()?.run(estimator, &crate::registry::BUILT_IN, cx)
    }

    /// Ranks named estimators by cross-validation on the training rows, each prepared as it
    /// needs. The test rows stay unseen, to judge the one that is chosen.
    pub fn compare<E: Fit<T>>(
        &self,
        estimators: &[(impl AsRef<str>, E)],
        metrics: impl Metrics<AnyModel<T>>,
    ) -> Result<Comparison> {
        self.split()?.compare_with(estimators, metrics, &Context::new())
    }
}
