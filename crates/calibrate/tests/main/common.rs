//! A model whose outputs the tests choose.

pub(crate) use fitwright_calibrate::*;
pub(crate) use fitwright_core::prelude::*;
use fitwright_core::{Schema, Signature, most_likely};
pub(crate) use fitwright_datasets::*;
pub(crate) use fitwright_linear::prelude::*;
pub(crate) use fitwright_logistic::prelude::*;
pub(crate) use fitwright_metrics::prelude::*;
pub(crate) use fitwright_tree::prelude::*;
pub(crate) use ndarray::Array2;

pub(crate) type Classes = Classification<usize>;

pub(crate) const METHODS: [Calibration; 3] =
    [Calibration::Sigmoid, Calibration::Isotonic, Calibration::Temperature];

/// Learns nothing, and gives its features back.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Echo {
    Probabilities,
    Scores,
}

#[derive(Debug, Clone)]
pub(crate) struct EchoModel(Echo, Signature<Classes>);

impl Fit<Classes> for Echo {
    type Model = EchoModel;

    fn fit_with(&self, data: &Dataset<'_, Classes>, _: &Context<'_>) -> Result<EchoModel> {
        Ok(EchoModel(*self, data.signature()))
    }
}

impl Predict for EchoModel {
    type Task = Classes;

    fn schema(&self) -> &Schema {
        &self.1.schema
    }

    fn task(&self) -> &Classes {
        &self.1.task
    }

    fn compute(&self, x: &Features<'_>) -> Result<Vec<u32>> {
        Ok(most_likely(&x.to_array()?))
    }

    fn compute_proba(&self, x: &Features<'_>) -> Result<Array2<f64>> {
        fitwright_core::ensure!(self.0 == Echo::Probabilities, Unsupported, "it has only scores");
        x.to_array()
    }

    fn compute_scores(&self, x: &Features<'_>) -> Result<Array2<f64>> {
        x.to_array()
    }
}

impl DecisionScores for EchoModel {}
impl PredictProba for EchoModel {}

#[track_caller]
pub(crate) fn assert_refused<T>(result: Result<T>, words: &str) {
    let message = result.err().expect("an error").to_string();
    assert!(message.contains(words), "{message}");
}
