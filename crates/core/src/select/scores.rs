//! The scores of one estimator over the folds.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::metric::MetricInfo;
use crate::text::{TextTable, brief};
use crate::{Result, bail};

/// One number for each fold.
#[derive(Debug, Clone, PartialEq)]
pub struct PerFold {
    values: Vec<f64>,
    /// The score of all rows together, where each fold tests one.
    pooled: Option<f64>,
}

impl PerFold {
    /// The numbers, in the order of the folds.
    pub fn values(&self) -> &[f64] {
        &self.values
    }

    /// Their plain mean. Where each fold tests one row, it is the score of those rows together:
    /// their weights count, and for RMSE it is the root of the mean square.
    pub fn mean(&self) -> f64 {
        self.pooled.unwrap_or_else(|| self.plain_mean())
    }

    fn plain_mean(&self) -> f64 {
        self.values.iter().sum::<f64>() / self.values.len() as f64
    }

    /// Their sample standard deviation, or 0 for a single fold.
    pub fn deviation(&self) -> f64 {
        let mean = self.plain_mean();
        let squares: f64 = self.values.iter().map(|value| (value - mean).powi(2)).sum();
        (squares / (self.values.len().max(2) - 1) as f64).sqrt()
    }

    /// The deviation over the root of the number of folds.
    pub fn standard_error(&self) -> f64 {
        self.deviation() / (self.values.len() as f64).sqrt()
    }
}

impl FromIterator<f64> for PerFold {
    fn from_iter<I: IntoIterator<Item = f64>>(values: I) -> Self {
        Self { values: values.into_iter().collect(), pooled: None }
    }
}

/// What happened in one fold.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct FoldScores {
    /// The number of training rows.
    pub n_train: usize,
    /// The number of test rows.
    pub n_test: usize,
    /// The score by each metric on the test rows.
    pub test: Vec<f64>,
    /// The score by each metric on the training rows, if those were asked for.
    pub train: Option<Vec<f64>>,
    /// The weight of the test row, if there is just one and it has a weight.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) row_weight: Option<f64>,
    /// The time to fit. A search records 0 for both times, so that equal fits save equal bytes.
    pub fit_seconds: f64,
    /// The time to predict and measure.
    pub score_seconds: f64,
}

/// The scores of one estimator in every fold, by one metric or several.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct CvScores {
    pub(super) metrics: Vec<MetricInfo>,
    pub(super) folds: Vec<FoldScores>,
}

impl CvScores {
    /// The mean test score by the first metric.
    pub fn mean(&self) -> f64 {
        self.test().mean()
    }

    /// The test scores by the first metric.
    pub fn test(&self) -> PerFold {
        self.test_at(0)
    }

    /// The training scores by the first metric, if they were asked for.
    pub fn train(&self) -> Option<PerFold> {
        self.train_at(0)
    }

    /// The test scores by the metric with this name.
    pub fn test_by(&self, metric: &str) -> Result<PerFold> {
        Ok(self.test_at(self.position(metric)?))
    }

    /// The training scores by the metric with this name.
    pub fn train_by(&self, metric: &str) -> Result<PerFold> {
        match self.train_at(self.position(metric)?) {
            Some(scores) => Ok(scores),
            None => bail!(Setting, "training scores were not kept; ask with `training_scores()`"),
        }
    }

    /// The metrics, in the order of each fold's scores.
    pub fn metrics(&self) -> &[MetricInfo] {
        &self.metrics
    }

    /// Each fold's sizes, scores and timings.
    pub fn folds(&self) -> &[FoldScores] {
        &self.folds
    }

    /// The mean time to fit a fold.
    pub fn fit_seconds(&self) -> f64 {
        self.folds.iter().map(|fold| fold.fit_seconds).collect::<PerFold>().mean()
    }

    /// A row for each metric, as it prints.
    pub fn table(&self) -> TextTable {
        let with_train = self.train().is_some();
        let header = ["metric", "mean", "deviation", "worst", "best", "training"];
        let mut table = TextTable::new(header.into_iter().take(5 + usize::from(with_train)));
        for (position, metric) in self.metrics.iter().enumerate() {
            let test = self.test_at(position);
            let order = |a: &f64, b: &f64| metric.direction.order(*a, *b);
            let values = || test.values().iter().copied();
            let numbers = [
                Some(test.mean()),
                Some(test.deviation()),
                values().max_by(order),
                values().min_by(order),
                self.train_at(position).map(|train| train.mean()),
            ];
            let cells = numbers.into_iter().flatten().map(brief);
            table.push(std::iter::once(metric.name.clone()).chain(cells));
        }
        table
    }

    pub(super) fn test_at(&self, metric: usize) -> PerFold {
        let power = if self.metrics[metric].is_root { 2.0 } else { 1.0 };
        let pooled = self.folds.iter().all(|fold| fold.n_test == 1).then(|| {
            let weight = |fold: &FoldScores| fold.row_weight.unwrap_or(1.0);
            let terms = self.folds.iter().map(|fold| weight(fold) * fold.test[metric].powf(power));
            (terms.sum::<f64>() / self.folds.iter().map(weight).sum::<f64>()).powf(1.0 / power)
        });
        PerFold { values: self.folds.iter().map(|fold| fold.test[metric]).collect(), pooled }
    }

    fn train_at(&self, metric: usize) -> Option<PerFold> {
        self.folds.iter().map(|fold| Some(fold.train.as_ref()?[metric])).collect()
    }

    fn position(&self, name: &str) -> Result<usize> {
        let names: Vec<&str> = self.metrics.iter().map(|metric| metric.name.as_str()).collect();
        match names.iter().position(|&known| known == name) {
            Some(position) => Ok(position),
            None => bail!(Setting, "there is no metric `{name}` among {names:?}"),
        }
    }

    /// Whether there is a score for every metric in every fold, as a file may not have.
    pub(super) fn is_whole(&self) -> bool {
        let n = self.metrics.len();
        let is_whole = |fold: &FoldScores| {
            fold.test.len() == n && fold.train.as_ref().is_none_or(|train| train.len() == n)
        };
        n > 0 && !self.folds.is_empty() && self.folds.iter().all(is_whole)
    }
}

impl fmt::Display for CvScores {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.table().fmt(f)
    }
}
