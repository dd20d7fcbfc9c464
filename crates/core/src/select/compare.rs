//! Unlike estimators on the same folds.

use std::fmt;

use super::{CrossValidation, CvScores, PerFold};
use crate::metric::Metrics;
use crate::split::Splitter;
use crate::text::{TextTable, brief};
use crate::{Dataset, Fit, Result, Task, bail};

/// Cross-validates named estimators on the same folds, and ranks them by the first metric.
/// [Box](Fit::boxed) them if their types differ.
///
/// # Errors
/// If all of them fail. One that fails alone is listed among the [failures](Comparison::failures).
pub fn compare<T: Task, E: Fit<T>>(
    estimators: &[(impl AsRef<str>, E)],
    data: &Dataset<'_, T>,
    splitter: impl Splitter,
    metrics: impl Metrics<E::Model>,
) -> Result<Comparison> {
    CrossValidation::new(splitter, metrics).compare(estimators, data)
}

impl<S: Splitter, M> CrossValidation<'_, S, M> {
    /// See [`compare`].
    pub fn compare<T: Task, E: Fit<T>>(
        &self,
        estimators: &[(impl AsRef<str>, E)],
        data: &Dataset<'_, T>,
    ) -> Result<Comparison>
    where
        M: Metrics<E::Model>,
    {
        let (mut ranked, mut failures) = (Vec::new(), Vec::new());
        self.on(data, |run| {
            // One at a time, so that each timing is that estimator's own.
            for (name, estimator) in estimators {
                let name = name.as_ref().to_owned();
                match run.score(&[estimator], &self.metrics)?.swap_remove(0) {
                    Ok(scores) => ranked.push((name, scores)),
                    Err(error) => failures.push((name, error)),
                }
            }
            Ok(())
        })?;
        match (ranked.is_empty(), failures.first()) {
            (true, Some((name, error))) => {
                return Err(error.clone().within(format_args!("every estimator failed; {name}")));
            }
            (true, None) => bail!(Setting, "there are no estimators to compare"),
            (false, _) => {}
        }
        ranked.sort_by(|(_, a), (_, b)| a.metrics()[0].direction.order(a.mean(), b.mean()));
        Ok(Comparison { ranked, failures })
    }
}

/// The mean difference between two estimators' scores on the same folds.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Difference {
    /// The first's score minus the second's.
    pub mean: f64,
    /// Its standard error. Folds share training rows, so the variance of the differences is
    /// scaled by 1/k + test rows / training rows (Nadeau and Bengio, 2003), not by 1/k. It is
    /// `None` with a single fold.
    pub standard_error: Option<f64>,
}

impl Difference {
    fn between(a: &CvScores, b: &CvScores) -> Self {
        let pairs = a.folds().iter().zip(b.folds());
        let differences: PerFold = pairs.map(|(a, b)| a.test[0] - b.test[0]).collect();
        let overlap: PerFold =
            a.folds().iter().map(|f| f.n_test as f64 / f.n_train as f64).collect();
        let k = a.folds().len();
        let error = differences.deviation() * (1.0 / k as f64 + overlap.mean()).sqrt();
        Self { mean: a.mean() - b.mean(), standard_error: (k > 1).then_some(error) }
    }
}

/// A leaderboard, as [`compare`] makes it.
#[derive(Debug, Clone)]
pub struct Comparison {
    ranked: Vec<(String, CvScores)>,
    failures: Vec<(String, crate::Error)>,
}

impl Comparison {
    /// The name and scores of each estimator that did not fail, best first. There is at least one.
    pub fn ranked(&self) -> &[(String, CvScores)] {
        &self.ranked
    }

    /// The name and error of each estimator that failed.
    pub fn failures(&self) -> &[(String, crate::Error)] {
        &self.failures
    }

    /// The same with other words for each failure, such as a line of a file in place of a row.
    #[must_use]
    pub fn map_failures(self, reword: impl Fn(crate::Error) -> crate::Error) -> Self {
        let failures = self.failures.into_iter().map(|(name, error)| (name, reword(error)));
        Self { failures: failures.collect(), ..self }
    }

    /// The scores of the estimator with this name.
    pub fn scores(&self, name: &str) -> Result<&CvScores> {
        if let Some((_, error)) = self.failures.iter().find(|(failed, _)| failed == name) {
            return Err(error.clone().within(name));
        }
        match self.ranked.iter().find(|(known, _)| known == name) {
            Some((_, scores)) => Ok(scores),
            None => bail!(Setting, "no estimator called `{name}` was compared"),
        }
    }

    /// The paired difference `a − b` by the first metric.
    pub fn difference(&self, a: &str, b: &str) -> Result<Difference> {
        Ok(Difference::between(self.scores(a)?, self.scores(b)?))
    }

    /// A row for each estimator, as it prints.
    pub fn table(&self) -> TextTable {
        let best = &self.ranked[0].1;
        let metrics = best.metrics().iter().map(|metric| metric.name.as_str());
        let tail = ["minus best", "standard error", "fit seconds"];
        let mut table = TextTable::new(["model"].into_iter().chain(metrics).chain(tail));
        for (rank, (name, scores)) in self.ranked.iter().enumerate() {
            let mut row = vec![name.clone()];
            row.extend((0..best.metrics().len()).map(|m| brief(scores.test_at(m).mean())));
            let gap = (rank > 0).then(|| Difference::between(scores, best));
            let gap = [gap.map(|gap| gap.mean), gap.and_then(|gap| gap.standard_error)];
            row.extend(gap.map(|number| number.map(brief).unwrap_or_default()));
            row.push(format!("{:.3}", scores.fit_seconds()));
            table.push(row);
        }
        table
    }
}

impl fmt::Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.table().fmt(f)?;
        self.failures.iter().try_for_each(|(name, error)| write!(f, "\n{name} failed: {error}"))
    }
}
