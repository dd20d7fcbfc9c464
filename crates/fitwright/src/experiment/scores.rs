//! A run's scores beside those of a baseline.

use std::fmt;

use fitwright_core::metric::{Evaluation, Metrics};
use fitwright_core::text::{TextTable, rounded};
use fitwright_core::{AnyModel, Dataset, ErrorKind, Result};

use super::{TableTask, TrainTest};

/// Training and test scores by the usual metrics, beside the baseline's on the test rows.
///
/// The metrics are `rmse`, `mae` and `r2`, or `accuracy`, `f1_macro`, `log_loss` and `roc_auc`.
/// A score is `None` where it is undefined, or the model cannot give what it needs.
#[derive(Debug, Clone, PartialEq)]
pub struct ScoreTable {
    metrics: Vec<String>,
    train: Vec<Option<f64>>,
    test: Option<Vec<Option<f64>>>,
    baseline: Vec<Option<f64>>,
}

impl ScoreTable {
    /// Scores the model, with a note for each of its scores that is undefined.
    pub(super) fn new<T: TableTask>(
        model: &AnyModel<T>,
        split: &TrainTest<T>,
        notes: &mut Vec<String>,
    ) -> Result<Self> {
        let metrics = T::metrics();
        let measure =
            |model: &AnyModel<T>, data: &Dataset<'_, T>, side: &str, notes: &mut Vec<String>| {
                let scores = metrics.measure_all(&mut Evaluation::new(model, data)).into_iter();
                let excuse = |score: Result<f64>| match score {
                    Ok(score) => Ok(Some(score)),
                    Err(error) if error.kind() == ErrorKind::Unsupported => Ok(None),
                    Err(error) if error.kind() == ErrorKind::Undefined => {
                        notes.push(format!("On the {side} rows, {error}."));
                        Ok(None)
                    }
                    Err(error) => Err(error.within(format_args!("scoring the {side} rows"))),
                };
                scores.map(excuse).collect::<Result<Vec<_>>>()
            };
        Ok(Self {
            metrics: metrics.describe().into_iter().map(|metric| metric.name).collect(),
            train: measure(model, split.train(), "training", notes)?,
            test: split.test().map(|test| measure(model, test, "test", notes)).transpose()?,
            baseline: measure(
                &T::baseline(split.train())?,
                split.judged(),
                "test",
                &mut Vec::new(),
            )?,
        })
    }

    /// The names of the metrics.
    pub fn metrics(&self) -> &[String] {
        &self.metrics
    }

    /// The score on the training rows.
    pub fn train(&self, metric: &str) -> Option<f64> {
        self.train[self.position(metric)?]
    }

    /// The score on the test rows.
    pub fn test(&self, metric: &str) -> Option<f64> {
        self.test.as_ref()?[self.position(metric)?]
    }

    /// The score of a model that ignores the features, on the test rows if there are any.
    pub fn baseline(&self, metric: &str) -> Option<f64> {
        self.baseline[self.position(metric)?]
    }

    fn position(&self, metric: &str) -> Option<usize> {
        self.metrics.iter().position(|name| name == metric)
    }

    /// A row for each metric, as it prints.
    pub fn table(&self) -> TextTable {
        let columns = [
            ("train", Some(&self.train)),
            ("test", self.test.as_ref()),
            ("baseline", Some(&self.baseline)),
        ];
        let columns: Vec<_> =
            columns.into_iter().filter_map(|(title, scores)| Some((title, scores?))).collect();
        let mut table =
            TextTable::new(["metric"].into_iter().chain(columns.iter().map(|column| column.0)));
        for (position, name) in self.metrics.iter().enumerate() {
            let cells =
                columns.iter().map(|(_, scores)| scores[position].map_or("-".to_owned(), rounded));
            table.push([name.clone()].into_iter().chain(cells));
        }
        table
    }
}

impl fmt::Display for ScoreTable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.table().fmt(f)
    }
}
