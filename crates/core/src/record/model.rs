//! A model with its record.

use super::Record;
use crate::predict::predicts_as_model;
use crate::view::{View, Wrapper};
use crate::{DecisionScores, FromPart, Load, Part, Predict, PredictProba, Registry, Result};

/// A model and the [`Record`] of how it was made. It predicts as that model does.
#[derive(Debug, Clone, PartialEq)]
pub struct RecordedModel<M> {
    pub(super) model: M,
    pub(super) record: Record,
}

impl<M> RecordedModel<M> {
    /// The model.
    pub fn model(&self) -> &M {
        &self.model
    }

    /// How it was made.
    pub fn record(&self) -> &Record {
        &self.record
    }
}

impl<M: Predict> Predict for RecordedModel<M> {
    predicts_as_model!(M);

    fn to_part(&self) -> Result<Part> {
        Part::wrapping(KIND, &self.record, vec![self.model.to_part()?])
    }

    fn view(&self) -> View<'_> {
        View::Wrapper(Wrapper::new(&self.model).holding(&self.record))
    }
}

impl<M: DecisionScores> DecisionScores for RecordedModel<M> {}
impl<M: PredictProba> PredictProba for RecordedModel<M> {}

const KIND: &str = "record";

impl<M: FromPart> FromPart for RecordedModel<M> {
    const KIND: &'static str = KIND;

    fn from_part(part: &Part, registry: &Registry) -> Result<Self> {
        let record = part.content(KIND)?;
        let [model] = part.children_exactly()?;
        Ok(Self { model: M::from_part(model, registry)?, record })
    }
}

impl<M: Load> Load for RecordedModel<M> {}
