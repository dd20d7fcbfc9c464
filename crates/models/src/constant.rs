//! Models that ignore the features.

use fitwright_core::view::View;
use fitwright_core::{
    Classification, DecisionScores, Features, Label, Part, Persist, Predict, PredictProba,
    Regression, Result, Schema, Signature, check_memory, ensure, most_likely,
};
use ndarray::{Array2, Axis, aview1};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// A model that predicts one number for every row.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(remote = "Self")]
pub struct ConstantModel {
    signature: Signature<Regression>,
    value: f64,
}

fitwright_core::validated!(ConstantModel);

impl ConstantModel {
    #[doc(hidden)]
    pub fn new(signature: Signature<Regression>, value: f64) -> Self {
        Self { signature, value }
    }

    /// The prediction.
    pub fn value(&self) -> f64 {
        self.value
    }
}

impl Predict for ConstantModel {
    type Task = Regression;

    fn schema(&self) -> &Schema {
        &self.signature.schema
    }

    fn task(&self) -> &Regression {
        &self.signature.task
    }

    fn compute(&self, x: &Features<'_>) -> Result<Vec<f64>> {
        self.schema().check_width(x.n_columns())?;
        Ok(vec![self.value; x.n_rows()])
    }

    fn view(&self) -> View<'_> {
        View::Constant(std::slice::from_ref(&self.value))
    }

    fn to_part(&self) -> Result<Part> {
        Part::of(self)
    }
}

impl Persist for ConstantModel {
    const KIND: &'static str = "constant_regressor";

    fn validate(&self) -> Result<()> {
        ensure!(self.value.is_finite(), Format, "the constant is {}", self.value);
        Ok(())
    }
}

/// A model that gives the same class probabilities for every row.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(remote = "Self")]
#[serde(bound(serialize = "", deserialize = "L: Label + DeserializeOwned"))]
pub struct ConstantClassModel<L> {
    signature: Signature<Classification<L>>,
    probabilities: Vec<f64>,
}

fitwright_core::validated!(ConstantClassModel<L: Label>);

impl<L: Label> ConstantClassModel<L> {
    #[doc(hidden)]
    pub fn new(signature: Signature<Classification<L>>, probabilities: Vec<f64>) -> Self {
        Self { signature, probabilities }
    }

    /// The probability of each class.
    pub fn probabilities(&self) -> &[f64] {
        &self.probabilities
    }

    /// The position of the likeliest class. The first wins a tie.
    #[doc(hidden)]
    pub fn winner(&self) -> u32 {
        most_likely(&aview1(&self.probabilities).insert_axis(Axis(0)).to_owned())[0]
    }
}

impl<L: Label> Predict for ConstantClassModel<L> {
    type Task = Classification<L>;

    fn schema(&self) -> &Schema {
        &self.signature.schema
    }

    fn task(&self) -> &Classification<L> {
        &self.signature.task
    }

    fn compute(&self, x: &Features<'_>) -> Result<Vec<u32>> {
        self.schema().check_width(x.n_columns())?;
        Ok(vec![self.winner(); x.n_rows()])
    }

    fn compute_proba(&self, x: &Features<'_>) -> Result<Array2<f64>> {
        self.schema().check_width(x.n_columns())?;
        let shape = [x.n_rows(), self.probabilities.len()];
        check_memory::<f64>("a matrix of probabilities", &shape)?;
        Ok(Array2::from_shape_fn(shape, |(_, class)| self.probabilities[class]))
    }

    fn view(&self) -> View<'_> {
        View::Constant(&self.probabilities)
    }

    fn to_part(&self) -> Result<Part> {
        Part::of(self)
    }
}

impl<L: Label> DecisionScores for ConstantClassModel<L> {}
impl<L: Label> PredictProba for ConstantClassModel<L> {}

impl<L: Label> Persist for ConstantClassModel<L> {
    const KIND: &'static str = "constant_classifier";

    fn validate(&self) -> Result<()> {
        let is_valid = self.probabilities.len() == self.task().n_classes()
            && self.probabilities.iter().all(|p| (0.0..=1.0).contains(p));
        ensure!(is_valid, Format, "there must be one probability for each class");
        Ok(())
    }
}
