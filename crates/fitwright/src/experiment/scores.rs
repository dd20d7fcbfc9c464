//! A run's scores beside those of a baseline.

use std::fmt;

use fitwright_core::metric::Direction;
use fitwright_core::text::{TextTable, brief};
use fitwright_core::{AnyModel, Dataset, Error, ErrorKind, Result};

use super::scorecard::Outcome;
use super::{Scorecard, TableTask, TrainTest};

/// Training and test scores by the metrics of a [`Scorecard`], beside a baseline's on the test rows.
///
/// A regressor always has `rmse`, `mae` and `r2`, and a classifier `accuracy`, `f1_macro`,
/// `log_loss` and `roc_auc`. With two classes, `average_precision`, `precision`, `recall`, `f1` and
/// `lift` (in the top tenth) are for the positive one. A score is `None` where it is undefined, or
/// the model cannot give what it needs.
#[derive(Debug, Clone, PartialEq)]
pub struct ScoreTable {
    metrics: Vec<String>,
    main: String,
    direction: Direction,
    train: Vec<Option<f64>>,
    test: Option<Vec<Option<f64>>>,
    baseline: Vec<Option<f64>>,
}

impl ScoreTable {
    /// Scores the model, with a note on each side where a score is undefined.
    pub(super) fn new<T: TableTask>(
        model: &AnyModel<T>,
        split: &TrainTest<T>,
        card: &Scorecard<T>,
        notes: &mut Vec<String>,
    ) -> Result<Self> {
        Self::of(|data, _| card.outcomes(model, data), &split.baseline(model)?, split, card, notes)
    }

    /// The same, given the `outcomes` on a side, which is told whether it is the test.
    pub(super) fn of<T: TableTask>(
        outcomes: impl Fn(&Dataset<'static, T>, bool) -> Result<Vec<Outcome>>,
        baseline: &AnyModel<T>,
        split: &TrainTest<T>,
        card: &Scorecard<T>,
        notes: &mut Vec<String>,
    ) -> Result<Self> {
        let mut measure = |data, side: &str, first_row: usize| {
            let locate = |error: Error| {
                split.in_table(error, first_row).within(format_args!("scoring the {side} rows"))
            };
            let outcomes = outcomes(data, first_row > 0).map_err(locate)?;
            // A model that flags no row has no precision, which its recall of 0 says already.
            let errors = outcomes
                .iter()
                .filter(|(key, _)| key != "precision")
                .filter_map(|(_, score)| score.as_ref().err());
            let undefined = errors.filter(|error| error.kind() == ErrorKind::Undefined);
            // Several scores are undefined for one reason, such as a class with no rows.
            let first = undefined.map(|error| split.in_table(error.clone(), first_row)).next();
            notes.extend(first.map(|error| format!("On the {side} rows, {error}.")));
            Ok::<_, Error>(outcomes)
        };
        let values = |outcomes: Vec<Outcome>| -> Vec<Option<f64>> {
            outcomes.into_iter().map(|(_, score)| score.ok()).collect()
        };
        let train = measure(split.train(), "training", 0)?;
        let test = split.test().map(|test| measure(test, "test", split.train().n_rows()));
        let mut baseline = card.outcomes(baseline, split.judged())?;
        if split.train().offsets().is_none()
            && let Some((key, model)) =
                T::special_baseline(split.train(), &split.options, card.own.as_ref())?
        {
            let special = baseline.iter_mut().zip(card.outcomes(&model, split.judged())?);
            special
                .filter(|(usual, _)| usual.0 == key)
                .for_each(|(usual, special)| *usual = special);
        }
        let mut baseline = values(baseline);
        baseline.resize(train.len(), None);
        Ok(Self {
            metrics: train.iter().map(|(key, _)| key.clone()).collect(),
            main: card.main.clone(),
            direction: card.direction(),
            train: values(train),
            test: test.transpose()?.map(values),
            baseline,
        })
    }

    /// The names of the metrics.
    pub fn metrics(&self) -> &[String] {
        &self.metrics
    }

    /// The metric to judge the model by: the first that was named, the cost, or that of its loss.
    pub fn main_metric(&self) -> &str {
        &self.main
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

    /// The main score against the baseline's, as a sentence.
    pub(super) fn verdict(&self) -> Option<String> {
        let (score, side) = match self.test {
            Some(_) => (self.test(&self.main)?, "test"),
            None => (self.train(&self.main)?, "training"),
        };
        let opening = format!("{} {} on the {side} rows", self.main, brief(score));
        let Some(baseline) = self.baseline(&self.main) else { return Some(opening + ".") };
        let how = match self.direction.order(score, baseline) {
            order if order.is_ge() => "no better than".to_owned(),
            _ if self.direction == Direction::Minimize && score >= 0.0 => {
                format!("{:.1}% less than", 100.0 * (1.0 - score / baseline))
            }
            _ => "against".to_owned(),
        };
        Some(format!(
            "{opening}, {how} {} for a baseline that ignores the features.",
            brief(baseline)
        ))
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
                columns.iter().map(|(_, scores)| scores[position].map_or("-".to_owned(), brief));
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
