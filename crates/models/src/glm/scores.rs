//! The model proper: a linear score of numeric columns, and its link.

use std::sync::Arc;

use fitwright_core::text::printable;
use fitwright_core::view::{Diagnostics, Likelihood, Linear, View};
use fitwright_core::{
    Features, Link, OffsetUse, Predict, Result, Schema, Signature, Task, bail, ensure,
};
use fitwright_objective::Family;
use ndarray::{Array2, Axis, aview1};
use serde::{Deserialize, Serialize};

use crate::Convergence;
use crate::linear::linear_scores;

/// The most columns that a caution lists.
const MAX_LISTED: usize = 20;

/// What one fit found.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Coefficients {
    /// One for each column.
    pub slopes: Vec<f64>,
    /// The intercept.
    pub intercept: f64,
    /// The strength of the penalty.
    pub alpha: f64,
    /// The share of the penalty that is L1.
    pub l1_ratio: f64,
    /// How the fit ended.
    pub convergence: Convergence,
    /// If the likelihood has no maximum, the columns whose slopes go to infinity.
    pub diverging: Option<Vec<usize>>,
}

impl Coefficients {
    pub(crate) fn validate(&self, n_columns: usize) -> Result<()> {
        let fits = self.slopes.len() == n_columns
            && self.diverging.iter().flatten().all(|&j| j < n_columns);
        ensure!(fits, Format, "the coefficients are not those of {n_columns} columns");
        let are_finite = self.slopes.iter().chain([&self.intercept]).all(|value| value.is_finite());
        ensure!(are_finite, Format, "a coefficient is not finite");
        Ok(())
    }

    /// The score of each row, without any offset.
    pub fn scores(&self, x: &Features<'_>) -> Result<Array2<f64>> {
        let scores = linear_scores(x, aview1(&self.slopes).insert_axis(Axis(0)), &[self.intercept]);
        if let Some(row) = scores.iter().position(|score| !score.is_finite()) {
            x.check_finite(super::NAME)?;
            bail!(
                Data { row: row },
                "the values in row {row} are so large that its score overflows"
            );
        }
        Ok(scores)
    }
}

/// A GLM of columns that are all numbers.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct LinearScores<T> {
    /// Its columns and task.
    pub signature: Signature<T>,
    /// The distribution of the target.
    pub family: Family,
    /// How the mean relates to the score.
    pub link: Link,
    /// Whether the intercept was fitted.
    pub has_intercept: bool,
    /// Each column's weighted mean over the training rows.
    pub means: Arc<[f64]>,
    /// What the fit found.
    pub coefficients: Coefficients,
}

impl<T: Task> LinearScores<T> {
    fn has_classes(&self) -> bool {
        !self.task().class_names().is_empty()
    }

    pub(crate) fn validate(&self) -> Result<()> {
        let n_columns = self.schema().n_columns();
        self.coefficients.validate(n_columns)?;
        let has_means =
            self.means.len() == n_columns && self.means.iter().all(|mean| mean.is_finite());
        ensure!(has_means, Format, "there is not a finite mean for each column");
        let n_classes = self.task().class_names().len();
        let suits = n_classes == 0 || (n_classes == 2 && self.link.gives_probabilities());
        ensure!(suits && self.link != Link::Softmax, Format, "the link does not suit the task");
        self.schema().check_numeric(super::NAME)
    }
}

impl<T: Task> Predict for LinearScores<T> {
    type Task = T;

    fn schema(&self) -> &Schema {
        &self.signature.schema
    }

    fn task(&self) -> &T {
        &self.signature.task
    }

    fn compute(&self, x: &Features<'_>) -> Result<Vec<T::Code>> {
        let has_classes = self.has_classes();
        let predict = |(row, score): (usize, f64)| {
            let mean = self.link.prediction(score);
            ensure!(mean.is_finite(), Data { row: row }, "the prediction for row {row} overflows");
            Ok(T::code_from(if has_classes { f64::from(mean > 0.5) } else { mean }))
        };
        self.coefficients.scores(x)?.into_iter().enumerate().map(predict).collect()
    }

    fn compute_proba(&self, x: &Features<'_>) -> Result<Array2<f64>> {
        let both = |score| self.link.both_probabilities(score);
        Ok(Array2::from(self.compute_scores(x)?.into_iter().map(both).collect::<Vec<_>>()))
    }

    fn compute_scores(&self, x: &Features<'_>) -> Result<Array2<f64>> {
        ensure!(self.has_classes(), Unsupported, "this model gives no probabilities");
        self.coefficients.scores(x)
    }

    fn offset_use(&self) -> OffsetUse {
        OffsetUse::Added(self.link)
    }

    fn view(&self) -> View<'_> {
        let Coefficients { slopes, intercept, alpha, .. } = &self.coefficients;
        let likelihood =
            Likelihood { family: self.family.to_string(), has_intercept: self.has_intercept };
        let linear = Linear::new(slopes, *intercept).with_link(self.link).with_means(&*self.means);
        View::Linear(linear.with_likelihood((*alpha == 0.0).then_some(likelihood)))
    }

    fn diagnostics(&self) -> Diagnostics {
        let (mut diagnostics, fit) = (Diagnostics::default(), &self.coefficients);
        diagnostics.iterations = Some(fit.convergence.iterations);
        if fit.alpha > 0.0 {
            diagnostics.settings = vec![("alpha", fit.alpha), ("l1_ratio", fit.l1_ratio)];
        }
        if let Some(columns) = &fit.diverging {
            let name = |&j: &usize| format!("`{}`", printable(&self.schema().name(j)));
            let names: Vec<String> = columns.iter().take(MAX_LISTED).map(name).collect();
            diagnostics.cautions.push(format!(
                "No finite estimate exists for {}{}, as when a level has no events. The rows \
                 concerned are predicted at their limit; merge levels, or set alpha above 0.",
                names.join(", "),
                if columns.len() > MAX_LISTED { " and others" } else { "" }
            ));
        }
        diagnostics
    }
}
