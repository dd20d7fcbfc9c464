//! The model that an import gives.

use fitwright_core::trees::Ensemble;
use fitwright_core::view::View;
use fitwright_core::{
    Classification, DecisionScores, Features, Label, Link, Part, Persist, Predict, PredictProba,
    Regression, Result, Schema, Signature, Task, ensure,
};
use ndarray::Array2;
use serde::{Deserialize, Serialize};

/// Boosted trees that another library fitted. [`Predict::find`] reaches it in an
/// `Imported` model.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(remote = "Self")]
pub struct ImportedModel<T> {
    signature: Signature<T>,
    ensemble: Ensemble,
    link: Link,
    origin: String,
    /// The columns that the file shows to have had missing values, in ascending order.
    #[serde(default)]
    incomplete: Vec<usize>,
}

fitwright_core::validated!(ImportedModel<T: Task>);

impl<T: Task> ImportedModel<T> {
    #[doc(hidden)]
    pub fn new(
        signature: Signature<T>,
        ensemble: Ensemble,
        link: Link,
        origin: String,
        incomplete: Vec<usize>,
    ) -> Result<Self> {
        let model = Self { signature, ensemble, link, origin, incomplete };
        model.check().map(|()| model)
    }

    /// The library and its objective, as in `LightGBM binary`.
    pub fn origin(&self) -> &str {
        &self.origin
    }

    /// The positions of the columns that had missing values in training, as far as the splits on
    /// them show.
    pub fn incomplete_columns(&self) -> &[usize] {
        &self.incomplete
    }

    /// The trees, with their nodes.
    pub fn ensemble(&self) -> &Ensemble {
        &self.ensemble
    }

    fn check(&self) -> Result<()> {
        let (n_classes, link) = (self.signature.task.class_names().len(), self.link);
        let suits = if n_classes == 0 {
            link != Link::Softmax
        } else {
            link == Link::for_classes(n_classes)
        };
        ensure!(suits, Format, "the link {link:?} does not suit {n_classes} classes");
        let n_scores = if link == Link::Softmax { n_classes } else { 1 };
        self.ensemble.validate(&self.signature.schema, n_scores)
    }
}

impl Predict for ImportedModel<Regression> {
    type Task = Regression;

    fn schema(&self) -> &Schema {
        &self.signature.schema
    }

    fn task(&self) -> &Regression {
        &Regression
    }

    fn compute(&self, x: &Features<'_>) -> Result<Vec<f64>> {
        let (mut scores, _) = self.ensemble.predict(x)?.into_raw_vec_and_offset();
        self.link.apply(&mut scores);
        Ok(scores)
    }

    fn predict_one(&self, row: &[f64]) -> Result<f64> {
        let mut score = [0.0];
        self.ensemble.predict_row(&self.schema().align_row(row)?, &mut score)?;
        Ok(self.link.prediction(score[0]))
    }

    fn view(&self) -> View<'_> {
        View::Trees { ensemble: &self.ensemble, link: self.link }
    }

    fn to_part(&self) -> Result<Part> {
        Part::streamed(self)
    }
}

impl<L: Label> Predict for ImportedModel<Classification<L>> {
    type Task = Classification<L>;

    fn schema(&self) -> &Schema {
        &self.signature.schema
    }

    fn task(&self) -> &Classification<L> {
        &self.signature.task
    }

    fn compute(&self, x: &Features<'_>) -> Result<Vec<u32>> {
        Ok(self.link.likeliest_of_rows(&self.compute_scores(x)?))
    }

    fn compute_proba(&self, x: &Features<'_>) -> Result<Array2<f64>> {
        Ok(self.link.probabilities(self.compute_scores(x)?))
    }

    fn compute_scores(&self, x: &Features<'_>) -> Result<Array2<f64>> {
        self.ensemble.predict(x)
    }

    fn predict_one(&self, row: &[f64]) -> Result<L> {
        let row = self.schema().align_row(row)?;
        self.task()
            .decode_one(self.ensemble.with_outputs(&row, |scores| self.link.likeliest(scores))?)
    }

    fn view(&self) -> View<'_> {
        View::Trees { ensemble: &self.ensemble, link: self.link }
    }

    fn to_part(&self) -> Result<Part> {
        Part::streamed(self)
    }
}

impl<L: Label> DecisionScores for ImportedModel<Classification<L>> {}
impl<L: Label> PredictProba for ImportedModel<Classification<L>> {}

impl Persist for ImportedModel<Regression> {
    const KIND: &'static str = "imported_regressor";

    fn validate(&self) -> Result<()> {
        self.check()
    }
}

impl<L: Label> Persist for ImportedModel<Classification<L>> {
    const KIND: &'static str = "imported_classifier";

    fn validate(&self) -> Result<()> {
        self.check()
    }
}
