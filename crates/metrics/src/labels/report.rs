//! The classification report.

use std::fmt;

use fitwright_core::metric::{Gives, Labels};
use fitwright_core::text::TextTable;
use fitwright_core::{Dataset, Label, Result, Sequence};
use serde::Serialize;

use super::tally::{Rate, Tally};
use super::{encode, show_weight};
use crate::{Average, Truth};

/// The scores of each class against the rest, with their means and the accuracy.
///
/// It prints as a table with three decimals, or as many as the format asks for (`{:.2}`).
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ClassificationReport {
    /// Each class that is true or predicted for some row.
    pub classes: Vec<ClassScores>,
    /// The plain means over those classes, with 0 for a score that is undefined.
    pub macro_average: ClassScores,
    /// The same means, with each class weighted by its support.
    pub weighted_average: ClassScores,
    /// The share of rows that are predicted right.
    pub accuracy: f64,
}

/// One line of a [`ClassificationReport`]. A score that is 0/0 is `None`, and prints as `-`.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ClassScores {
    /// The name of the class or of the mean.
    pub name: String,
    /// The [`precision`](crate::precision).
    pub precision: Option<f64>,
    /// The [`recall`](crate::recall).
    pub recall: Option<f64>,
    /// The [`specificity`](crate::specificity).
    pub specificity: Option<f64>,
    /// The [`f1`](crate::f1) score.
    pub f1: Option<f64>,
    /// The number, or weight, of true rows.
    pub support: f64,
}

impl ClassScores {
    /// The [`f_beta`](crate::f_beta) score that this precision and recall give.
    pub fn f_beta(&self, beta: f64) -> Option<f64> {
        let on_precision = 1.0 / (1.0 + beta * beta);
        match (self.precision, self.recall) {
            (Some(p), Some(r)) if p * r > 0.0 => {
                Some(1.0 / (on_precision / p + (1.0 - on_precision) / r))
            }
            _ => self.f1,
        }
    }

    fn new(name: &str, support: f64, score: impl Fn(Rate) -> Option<f64>) -> Self {
        let [precision, recall, specificity, f1] =
            [Rate::Precision, Rate::Recall, Rate::Specificity, Rate::F(1.0)].map(score);
        Self { name: name.to_owned(), precision, recall, specificity, f1, support }
    }
}

/// The report on the labels that occur, in ascending order.
pub fn classification_report<'a, L: Label>(
    truth: impl Truth<'a, Item = L>,
    predicted: impl Sequence<'a, Item = L>,
) -> Result<ClassificationReport> {
    ClassificationReport::from_labels(&encode(truth, predicted)?)
}

impl ClassificationReport {
    /// The report on a model's predictions for these rows.
    pub fn of<M: Gives<Labels>>(model: &M, data: &Dataset<'_, M::Task>) -> Result<Self> {
        Self::from_labels(&model.give(data)?)
    }

    /// The report on predictions that are already made.
    pub fn from_labels(labels: &Labels) -> Result<Self> {
        let tally = Tally::new(labels)?;
        let classes = (labels.classes.iter().zip(&tally.counts))
            .filter(|(_, counts)| counts.occurs())
            .map(|(name, counts)| ClassScores::new(name, counts.support(), |rate| rate.of(counts)));
        let mean = |name, average| {
            ClassScores::new(name, tally.total, |rate| tally.rate(rate, &average).ok())
        };
        Ok(Self {
            classes: classes.collect(),
            macro_average: mean("macro average", Average::Macro),
            weighted_average: mean("weighted average", Average::Weighted),
            accuracy: tally.accuracy(),
        })
    }
}

impl fmt::Display for ClassificationReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let digits = f.precision().unwrap_or(3);
        let show = |score: Option<f64>| score.map_or("-".into(), |s| format!("{s:.digits$}"));
        let line = |of: &ClassScores| {
            let scores = [of.precision, of.recall, of.specificity, of.f1].map(show);
            [of.name.clone()].into_iter().chain(scores).chain([show_weight(of.support)])
        };
        let mut table =
            TextTable::new(["class", "precision", "recall", "specificity", "f1", "support"]);
        self.classes.iter().for_each(|class| table.push(line(class)));
        table.push([""]);
        table.push(line(&self.macro_average));
        table.push(line(&self.weighted_average));
        write!(f, "{table}\n\naccuracy {:.digits$}", self.accuracy)
    }
}
