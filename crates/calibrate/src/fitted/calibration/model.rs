//! A classifier with its calibration.

use fitwright_core::view::{View, Wrapper};
use fitwright_core::{
    Classification, DecisionScores, Features, FromPart, Label, Load, Part, Predict, PredictProba,
    Registry, Result, Task, most_likely,
};
use ndarray::Array2;
use serde::{Deserialize, Serialize};

use super::calibrator::Calibrator;
use crate::fitted::wrapper::predict_methods;

/// A fitted [`Calibrated`](crate::Calibrated). It predicts the class of highest calibrated
/// probability.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct CalibratedModel<M> {
    pub(crate) model: M,
    pub(crate) calibrator: Calibrator,
}

impl<M> CalibratedModel<M> {
    /// The model before calibration.
    pub fn inner(&self) -> &M {
        &self.model
    }

    /// The fitted map.
    pub fn calibrator(&self) -> &Calibrator {
        &self.calibrator
    }
}

const KIND: &str = "calibrated";

impl<L: Label, M: Predict<Task = Classification<L>>> Predict for CalibratedModel<M> {
    predict_methods!(calibrator);

    fn compute(&self, x: &Features<'_>) -> Result<Vec<u32>> {
        Ok(most_likely(&self.compute_proba(x)?))
    }

    fn compute_proba(&self, x: &Features<'_>) -> Result<Array2<f64>> {
        Ok(self.calibrator.apply(self.calibrator.reads().read(&self.model, x)?))
    }

    fn view(&self) -> View<'_> {
        let wrapper = Wrapper::new(&self.model).holding(&self.calibrator);
        View::Wrapper(wrapper.adjusting(self.calibrator.adjustment()))
    }
}

impl<L: Label, M: Predict<Task = Classification<L>>> DecisionScores for CalibratedModel<M> {}
impl<L: Label, M: Predict<Task = Classification<L>>> PredictProba for CalibratedModel<M> {}

impl<M: Predict + FromPart> FromPart for CalibratedModel<M> {
    const KIND: &'static str = KIND;

    fn from_part(part: &Part, registry: &Registry) -> Result<Self> {
        let (calibrator, [model]): (Calibrator, _) =
            (part.content(KIND)?, part.children_exactly()?);
        let model = M::from_part(model, registry)?;
        calibrator.validate(model.task().class_names().len())?;
        Ok(Self { model, calibrator })
    }
}

impl<M: Predict + Load> Load for CalibratedModel<M> {}
