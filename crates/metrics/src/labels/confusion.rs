//! The confusion matrix.

use std::fmt;
use std::iter::once;

use fitwright_core::metric::{Gives, Labels};
use fitwright_core::text::TextTable;
use fitwright_core::{Dataset, Label, Result, Sequence, check_memory};
use ndarray::Array2;
use serde::Serialize;

use super::{checked_rows, encode, show_weight};
use crate::Truth;

/// The most classes that print as a grid.
const WIDEST: usize = 100;

/// How much weight of each true class (the rows) went to each predicted class (the columns).
///
/// It prints as a grid, or with over 100 classes as a list of the pairs that occur.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct ConfusionMatrix {
    classes: Vec<String>,
    counts: Array2<f64>,
}

/// The confusion matrix of the labels that occur, in ascending order.
///
/// ```
/// let matrix = fitwright_metrics::confusion_matrix(["y", "y", "n"], ["y", "n", "n"])?;
/// assert_eq!(matrix.to_string(), "\
/// true \\ predicted  n  y
/// n                 1  0
/// y                 1  1");
/// # Ok::<(), fitwright_core::Error>(())
/// ```
pub fn confusion_matrix<'a, L: Label>(
    truth: impl Truth<'a, Item = L>,
    predicted: impl Sequence<'a, Item = L>,
) -> Result<ConfusionMatrix> {
    ConfusionMatrix::from_labels(&encode(truth, predicted)?)
}

impl ConfusionMatrix {
    /// The matrix of a model's predictions for these rows.
    pub fn of<M: Gives<Labels>>(model: &M, data: &Dataset<'_, M::Task>) -> Result<Self> {
        Self::from_labels(&model.give(data)?)
    }

    /// The matrix of predictions that are already made.
    pub fn from_labels(labels: &Labels) -> Result<Self> {
        let (rows, n_classes) = (checked_rows(labels)?, labels.classes.len());
        check_memory::<f64>("a confusion matrix", &[n_classes, n_classes])?;
        let mut counts = Array2::zeros((n_classes, n_classes));
        for (row, (&truth, &predicted)) in labels.truth.iter().zip(&labels.predicted).enumerate() {
            counts[[truth as usize, predicted as usize]] += rows.weight(row);
        }
        Ok(Self { classes: labels.classes.clone(), counts })
    }

    /// The names of the classes, in the order of both the rows and the columns.
    pub fn classes(&self) -> &[String] {
        &self.classes
    }

    /// The number of rows, or their weight, at `[true class, predicted class]`.
    pub fn counts(&self) -> &Array2<f64> {
        &self.counts
    }
}

impl fmt::Display for ConfusionMatrix {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.classes.len() > WIDEST {
            let mut table = TextTable::new(["true", "predicted", "rows"]);
            for (truth, counts) in self.classes.iter().zip(self.counts.outer_iter()) {
                for (predicted, &count) in self.classes.iter().zip(counts).filter(|c| *c.1 > 0.0) {
                    table.push([truth, predicted, &show_weight(count)]);
                }
            }
            return table.fmt(f);
        }
        let corner = "true \\ predicted".to_owned();
        let mut table = TextTable::new(once(&corner).chain(&self.classes));
        for (class, counts) in self.classes.iter().zip(self.counts.outer_iter()) {
            table.push(once(class.clone()).chain(counts.iter().map(|&count| show_weight(count))));
        }
        table.fmt(f)
    }
}
