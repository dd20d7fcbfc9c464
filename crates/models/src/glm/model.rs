//! What fitting returns.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use fitwright_core::text::{TextTable, rounded};
use fitwright_core::view::{Diagnostics, StepView, View};
use fitwright_core::{
    Classification, ColumnRef, DecisionScores, Features, Label, Link, OffsetUse, Part, Persist,
    Predict, PredictProba, Regression, Result, Schema, Task, Transform, ensure,
};
use fitwright_objective::Family;
use ndarray::Array2;
use serde::{Deserialize, Serialize};

use super::{Coefficients, LinearScores};
use crate::Convergence;
use crate::penalty_path::PathModel;
use crate::steps::OneHotModel;

/// A fitted `Glm`, or for classes a `GlmClassifier`. It prints
/// as a table of its coefficients.
///
/// It predicts for an offset of 0 and an exposure of 1; [`Predict::predict_rows`] uses a dataset's
/// own. A level that had no training rows is predicted as the commonest level is, or under a
/// penalty with a coefficient of 0.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(remote = "Self")]
pub struct GlmModel<T = Regression> {
    /// What turns categories into indicator columns, if there are any.
    #[doc(hidden)]
    pub encoder: Option<Arc<OneHotModel>>,
    #[doc(hidden)]
    pub scores: LinearScores<T>,
}

fitwright_core::validated!(GlmModel<T: Task>);

impl<T: Task> GlmModel<T> {
    /// The columns that have coefficients: each number, and each level as in `region=south`.
    pub fn terms(&self) -> &Schema {
        self.scores.schema()
    }

    /// The slope of each of the [`terms`](Self::terms), on the scale of the link.
    pub fn coefficients(&self) -> &[f64] {
        &self.scores.coefficients.slopes
    }

    /// The slope of one of the [`terms`](Self::terms), by name or position.
    pub fn coefficient(&self, term: impl Into<ColumnRef>) -> Result<f64> {
        Ok(self.coefficients()[self.terms().position(term)?])
    }

    /// Each term's name and slope.
    pub fn named_coefficients(&self) -> impl Iterator<Item = (Cow<'_, str>, f64)> {
        self.coefficients().iter().enumerate().map(|(j, &slope)| (self.terms().name(j), slope))
    }

    /// The intercept, which is 0 if none was fitted.
    pub fn intercept(&self) -> f64 {
        self.scores.coefficients.intercept
    }

    /// The number of slopes that are not zero.
    pub fn n_nonzero(&self) -> usize {
        self.coefficients().iter().filter(|&&slope| slope != 0.0).count()
    }

    /// The distribution of the target.
    pub fn family(&self) -> Family {
        self.scores.family
    }

    /// How the mean relates to the linear score.
    pub fn link(&self) -> Link {
        self.scores.link
    }

    /// The strength of the penalty that it was fitted with.
    pub fn alpha(&self) -> f64 {
        self.scores.coefficients.alpha
    }

    /// The share of that penalty that is L1.
    pub fn l1_ratio(&self) -> f64 {
        self.scores.coefficients.l1_ratio
    }

    /// The objective that the fit reached, times the total weight, and how near it is to the optimum.
    pub fn convergence(&self) -> &Convergence {
        &self.scores.coefficients.convergence
    }

    /// The positions among the [`terms`](Self::terms) of those that have no finite estimate, such as
    /// a level with no events. Their coefficients are merely large.
    pub fn diverging_terms(&self) -> &[usize] {
        self.scores.coefficients.diverging.as_deref().unwrap_or_default()
    }

    fn encode<'a>(&self, x: &Features<'a>) -> Result<Features<'a>> {
        self.schema().check_width(x.n_columns())?;
        self.encoder.as_ref().map_or_else(|| Ok(x.clone()), |encoder| encoder.apply(x))
    }
}

impl<T: Task> PartialEq for GlmModel<T> {
    fn eq(&self, other: &Self) -> bool {
        let key = |model: &Self| (model.family(), model.link(), model.scores.has_intercept);
        self.encoder == other.encoder
            && key(self) == key(other)
            && (self.terms(), self.task().class_names())
                == (other.terms(), other.task().class_names())
            && self.scores.coefficients == other.scores.coefficients
    }
}

impl<T: Task> Predict for GlmModel<T> {
    type Task = T;

    fn schema(&self) -> &Schema {
        self.encoder.as_ref().map_or(self.terms(), |encoder| encoder.schema())
    }

    fn task(&self) -> &T {
        self.scores.task()
    }

    fn compute(&self, x: &Features<'_>) -> Result<Vec<T::Code>> {
        self.schema().check_width(x.n_columns())?;
        self.scores.compute(&self.encode(x)?)
    }

    fn compute_proba(&self, x: &Features<'_>) -> Result<Array2<f64>> {
        self.schema().check_width(x.n_columns())?;
        self.scores.compute_proba(&self.encode(x)?)
    }

    fn compute_scores(&self, x: &Features<'_>) -> Result<Array2<f64>> {
        self.schema().check_width(x.n_columns())?;
        self.scores.compute_scores(&self.encode(x)?)
    }

    fn offset_use(&self) -> OffsetUse {
        self.scores.offset_use()
    }

    fn view(&self) -> View<'_> {
        match &self.encoder {
            Some(encoder) => View::pipeline(&**encoder, &self.scores),
            None => self.scores.view(),
        }
    }

    fn diagnostics(&self) -> Diagnostics {
        self.scores.diagnostics()
    }

    fn to_part(&self) -> Result<Part> {
        Part::of(self)
    }
}

impl<L: Label> DecisionScores for GlmModel<Classification<L>> {}
impl<L: Label> PredictProba for GlmModel<Classification<L>> {}

impl<T: Task> Persist for GlmModel<T> {
    const KIND: &'static str = "glm";

    fn validate(&self) -> Result<()> {
        if let Some(encoder) = &self.encoder {
            encoder.validate()?;
            let encodes =
                matches!(encoder.view(), StepView::OneHot(_)) && encoder.output() == self.terms();
            ensure!(encodes, Format, "the encoding does not give the model's terms");
        }
        self.scores.validate()
    }
}

impl<T: Task> PathModel for GlmModel<T> {
    type Fit = Coefficients;
    const CV_KIND: &'static str = "glm_cv";

    fn with_fit(&self, _: f64, _: Option<f64>, fit: &Coefficients) -> Self {
        let mut model = self.clone();
        model.scores.coefficients.clone_from(fit);
        model
    }

    fn slopes_of(fit: &Coefficients) -> impl Iterator<Item = (usize, f64)> {
        fit.slopes.iter().copied().enumerate()
    }

    fn intercepts_of(fit: &Coefficients) -> &[f64] {
        std::slice::from_ref(&fit.intercept)
    }

    fn validate_fit(&self, fit: &Coefficients) -> Result<()> {
        fit.validate(self.terms().n_columns())
    }
}

impl<T: Task> fmt::Display for GlmModel<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut table = TextTable::new(["", "coefficient"]);
        table.push(["intercept".to_owned(), rounded(self.intercept())]);
        self.named_coefficients()
            .for_each(|(name, slope)| table.push([name.into_owned(), rounded(slope)]));
        table.fmt(f)
    }
}
