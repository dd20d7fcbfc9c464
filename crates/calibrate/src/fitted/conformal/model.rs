//! A model with its conformal bound.

use fitwright_core::view::{View, Wrapper};
use fitwright_core::{
    Code, DecisionScores, Features, FromPart, Load, Part, Predict, PredictProba, Registry, Result,
    Value,
};
use serde::{Deserialize, Serialize};

use super::bound::Conformity;
use crate::fitted::wrapper::{predict_methods, same_probabilities};

/// A fitted [`Conformal`](crate::Conformal). It predicts as the model inside does.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ConformalModel<M> {
    model: M,
    conformity: Conformity,
}

impl<M: Predict> ConformalModel<M> {
    pub(crate) fn around(model: M, conformity: Conformity) -> Self {
        Self { model, conformity }
    }

    /// The model that predicts.
    pub fn inner(&self) -> &M {
        &self.model
    }

    /// The coverage and the bound that gives it.
    pub fn conformity(&self) -> &Conformity {
        &self.conformity
    }
}

const KIND: &str = "conformal";

impl<M: Predict> Predict for ConformalModel<M> {
    predict_methods!(conformity);
    same_probabilities!();

    fn compute(&self, x: &Features<'_>) -> Result<Vec<Code<M>>> {
        self.model.compute(x)
    }

    fn predict_one(&self, row: &[f64]) -> Result<Value<M>> {
        self.model.predict_one(row)
    }

    fn view(&self) -> View<'_> {
        View::Wrapper(Wrapper::new(&self.model).holding(&self.conformity))
    }
}

impl<M: DecisionScores> DecisionScores for ConformalModel<M> {}
impl<M: PredictProba> PredictProba for ConformalModel<M> {}

impl<M: Predict + FromPart> FromPart for ConformalModel<M> {
    const KIND: &'static str = KIND;

    fn from_part(part: &Part, registry: &Registry) -> Result<Self> {
        let conformity: Conformity = part.content(KIND)?;
        conformity.validate()?;
        Ok(Self::around(M::from_part(&part.children_exactly::<1>()?[0], registry)?, conformity))
    }
}

impl<M: Predict + Load> Load for ConformalModel<M> {}
