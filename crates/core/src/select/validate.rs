//! Cross-validation of one estimator.

use super::CvScores;
use super::run::Run;
use crate::metric::Metrics;
use crate::split::Splitter;
use crate::{Context, Dataset, Fit, Result, Task};

/// Fits the estimator on each fold's training rows, and scores it on the fold's test rows.
///
/// [`CrossValidation`] can also keep training scores and report progress.
///
/// # Errors
/// If a fit fails or a score is undefined, with the number of the fold.
pub fn cross_validate<T: Task, E: Fit<T>>(
    estimator: &E,
    data: &Dataset<'_, T>,
    splitter: impl Splitter,
    metrics: impl Metrics<E::Model>,
) -> Result<CvScores> {
    CrossValidation::new(splitter, metrics).run(estimator, data)
}

/// A splitter and metrics, to judge estimators by.
///
/// Its methods are the functions of this module, with two options more.
#[derive(Debug, Clone)]
pub struct CrossValidation<'a, S, M> {
    splitter: S,
    pub(super) metrics: M,
    training_scores: bool,
    cx: Option<&'a Context<'a>>,
}

impl<'a, S: Splitter, M> CrossValidation<'a, S, M> {
    /// These folds, and one metric or a tuple of them.
    pub fn new(splitter: S, metrics: M) -> Self {
        Self { splitter, metrics, training_scores: false, cx: None }
    }

    /// Also scores each model on its own training rows.
    #[must_use]
    pub fn training_scores(self) -> Self {
        Self { training_scores: true, ..self }
    }

    /// Reports progress to `cx`, which can also cancel the work.
    #[must_use]
    pub fn context(self, cx: &'a Context<'a>) -> Self {
        Self { cx: Some(cx), ..self }
    }

    /// See [`cross_validate`].
    pub fn run<T: Task, E: Fit<T>>(&self, estimator: &E, data: &Dataset<'_, T>) -> Result<CvScores>
    where
        M: Metrics<E::Model>,
    {
        self.on(data, |run| run.score_one(estimator, &self.metrics))
    }

    pub(super) fn on<T: Task, R>(
        &self,
        data: &Dataset<'_, T>,
        work: impl FnOnce(&mut Run<'_, T>) -> Result<R>,
    ) -> Result<R> {
        let unwatched = Context::new();
        let mut run = Run::new(data, &self.splitter, self.cx.unwrap_or(&unwatched))?;
        run.training_scores = self.training_scores;
        work(&mut run)
    }
}
