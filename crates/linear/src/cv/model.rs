//! What a cross-validated fit returns.

use std::fmt;

use fitwright_core::text::rounded;
use fitwright_core::view::{CoefficientPaths, Diagnostics, TuningCurve, View};
use fitwright_core::{Features, Part, Persist, Predict, Regression, Result, Schema, ensure};
use serde::{Deserialize, Serialize};

use crate::{FailedAlpha, LinearModel, LinearPath};

/// How well one candidate did on held-out rows.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct CvPoint {
    /// The penalty.
    pub alpha: f64,
    /// The `l1_ratio` of a lasso or elastic net.
    pub l1_ratio: Option<f64>,
    /// The plain mean of the folds' errors. Where each fold is one row, it is weighted as they are.
    pub mean_error: f64,
    /// The standard error of that mean.
    pub standard_error: f64,
    /// Each fold's weighted mean squared error. It is empty where each fold is one row.
    pub fold_errors: Vec<f64>,
}

impl CvPoint {
    pub(super) fn new(
        alpha: f64,
        l1_ratio: Option<f64>,
        errors: Vec<f64>,
        weights: &[f64],
        keep: bool,
    ) -> Self {
        let total: f64 = weights.iter().sum();
        let shares = || errors.iter().zip(weights).map(|(error, weight)| (error, weight / total));
        let mean_error: f64 = shares().map(|(error, share)| error * share).sum();
        let spread = shares()
            .fold(0.0, |sum: f64, (error, share)| sum.hypot((error - mean_error) * share.sqrt()));
        let standard_error = spread / ((errors.len().max(2) - 1) as f64).sqrt();
        Self {
            alpha,
            l1_ratio,
            mean_error,
            standard_error,
            fold_errors: if keep { errors } else { Vec::new() },
        }
    }
}

/// An end of a grid of penalties. If the best one lies there, a better one may lie beyond.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum GridEnd {
    /// The strongest penalty that was tried.
    Largest,
    /// The weakest penalty that was tried.
    Smallest,
}

impl fmt::Display for GridEnd {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Largest => "the chosen alpha is the largest that was tried",
            Self::Smallest => {
                "the chosen alpha is the smallest that was tried; a smaller one may do better"
            }
        })
    }
}

/// The model at the penalty with the least held-out error, fitted on all rows, and how it was
/// chosen. Among equal errors the largest penalty wins.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct LinearCvModel {
    pub(super) model: LinearModel,
    pub(super) path: LinearPath,
    pub(super) curve: Vec<CvPoint>,
    pub(super) best: usize,
    pub(super) failures: Vec<FailedAlpha>,
}

impl LinearCvModel {
    /// The chosen model.
    pub fn model(&self) -> &LinearModel {
        &self.model
    }

    /// The chosen model's slopes.
    pub fn coefficients(&self) -> &[f64] {
        self.model.coefficients()
    }

    /// The chosen model's intercept.
    pub fn intercept(&self) -> f64 {
        self.model.intercept()
    }

    /// The chosen penalty.
    pub fn alpha(&self) -> f64 {
        self.best().alpha
    }

    /// The chosen `l1_ratio` of a lasso or elastic net.
    pub fn l1_ratio(&self) -> Option<f64> {
        self.best().l1_ratio
    }

    /// The chosen candidate's errors.
    pub fn best(&self) -> &CvPoint {
        &self.curve[self.best]
    }

    /// The largest penalty, at the chosen `l1_ratio`, whose error is within one standard error of
    /// the best. [`LinearPath::model_at`] gives its model.
    pub fn one_standard_error_alpha(&self) -> f64 {
        let bound = self.best().mean_error + self.best().standard_error;
        self.rivals().find(|point| point.mean_error <= bound).unwrap_or(self.best()).alpha
    }

    /// The end of the grid at which the chosen penalty lies, if it does and is not 0.
    pub fn grid_end(&self) -> Option<GridEnd> {
        let larger = self.rivals().any(|point| point.alpha > self.alpha());
        let smaller = self.rivals().any(|point| point.alpha < self.alpha());
        match (larger, smaller) {
            (false, true) => Some(GridEnd::Largest),
            (true, false) if self.alpha() > 0.0 => Some(GridEnd::Smallest),
            _ => None,
        }
    }

    fn rivals(&self) -> impl Iterator<Item = &CvPoint> {
        self.curve.iter().filter(|point| point.l1_ratio == self.l1_ratio())
    }

    /// Every candidate's errors: for each `l1_ratio` in turn, from the largest penalty down.
    pub fn curve(&self) -> &[CvPoint] {
        &self.curve
    }

    /// The fits on all rows at every penalty, for the chosen `l1_ratio`.
    pub fn path(&self) -> &LinearPath {
        &self.path
    }

    /// The candidates that failed in some fold.
    pub fn failures(&self) -> &[FailedAlpha] {
        &self.failures
    }
}

impl Predict for LinearCvModel {
    type Task = Regression;

    fn schema(&self) -> &Schema {
        self.model.schema()
    }

    fn task(&self) -> &Regression {
        &Regression
    }

    fn compute(&self, x: &Features<'_>) -> Result<Vec<f64>> {
        self.model.compute(x)
    }

    fn predict_one(&self, row: &[f64]) -> Result<f64> {
        self.model.predict_one(row)
    }

    fn to_part(&self) -> Result<Part> {
        Part::of(self)
    }

    fn view(&self) -> View<'_> {
        View::same_as(&self.model)
    }

    fn diagnostics(&self) -> Diagnostics {
        let (mut diagnostics, chosen) = (self.model.diagnostics(), self.alpha());
        let (values, means, standard_errors) =
            self.rivals().map(|p| (p.alpha, p.mean_error, p.standard_error)).collect();
        let (setting, metric) = ("alpha", "mse".to_owned());
        diagnostics.curves.push(TuningCurve {
            setting,
            values,
            metric,
            means,
            standard_errors,
            chosen,
        });
        diagnostics.paths = self.path.coefficients().ok().map(|coefficients| CoefficientPaths {
            setting,
            values: self.path.alphas().to_vec(),
            names: self.model.named_coefficients().map(|(name, _)| name.into_owned()).collect(),
            coefficients,
            chosen,
        });
        diagnostics
            .cautions
            .extend(self.grid_end().map(|end| format!("At the end of the grid: {end}.")));
        diagnostics
    }
}

impl Persist for LinearCvModel {
    const KIND: &'static str = "linear_cv";

    fn validate(&self) -> Result<()> {
        ensure!(self.best < self.curve.len(), Format, "the chosen candidate is not on the curve");
        self.model.validate()?;
        self.path.validate(self.model.schema())
    }
}

impl fmt::Display for LinearCvModel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let best = self.best();
        write!(f, "alpha {}", rounded(best.alpha))?;
        if let Some(l1_ratio) = best.l1_ratio {
            write!(f, ", l1_ratio {l1_ratio}")?;
        }
        writeln!(
            f,
            ": held-out MSE {} ± {}",
            rounded(best.mean_error),
            rounded(best.standard_error)
        )?;
        if let Some(end) = self.grid_end() {
            writeln!(f, "{end}")?;
        }
        if let Some(first) = self.failures.first() {
            writeln!(f, "{} candidates failed; the first: {}", self.failures.len(), first.reason)?;
        }
        write!(f, "\n{}", self.model)
    }
}
