//! What fitting a search returns.

use serde::{Deserialize, Serialize};

use super::SearchResults;
use crate::predict::predicts_as_model;
use crate::view::{Diagnostics, View, Wrapper};
use crate::{DecisionScores, FromPart, Load, Part, Predict, PredictProba, Registry, Result};

/// The winner of a search, refitted on all rows, with the results that chose it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SearchModel<M> {
    pub(super) model: M,
    pub(super) results: SearchResults,
}

impl<M> SearchModel<M> {
    /// The refitted winner.
    pub fn model(&self) -> &M {
        &self.model
    }

    /// Every candidate, ranked. `find::<SearchResults>()` reaches them through any wrapper.
    pub fn results(&self) -> &SearchResults {
        &self.results
    }
}

impl<M: Predict> Predict for SearchModel<M> {
    predicts_as_model!(M);

    fn to_part(&self) -> Result<Part> {
        Part::wrapping(KIND, &self.results, vec![self.model.to_part()?])
    }

    fn view(&self) -> View<'_> {
        View::Wrapper(Wrapper::new(&self.model).holding(&self.results))
    }

    fn diagnostics(&self) -> Diagnostics {
        Diagnostics { search: Some(self.results.clone()), ..self.model.diagnostics() }
    }
}

impl<M: DecisionScores> DecisionScores for SearchModel<M> {}
impl<M: PredictProba> PredictProba for SearchModel<M> {}

const KIND: &str = "search";

impl<M: FromPart> FromPart for SearchModel<M> {
    const KIND: &'static str = KIND;

    fn from_part(part: &Part, registry: &Registry) -> Result<Self> {
        let results = part.content(KIND)?;
        let [model] = part.children_exactly()?;
        Ok(Self { model: M::from_part(model, registry)?, results })
    }
}

impl<M: Load> Load for SearchModel<M> {}
