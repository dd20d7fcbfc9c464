//! The fitted blend, with the record of how it was chosen.

use fitwright_core::view::{Diagnostics, Leaderboard, View};
use fitwright_core::{
    AnyModel, Classification, DecisionScores, Features, FromPart, Label, OffsetUse, Part, Predict,
    PredictProba, Registry, Result, Schema, Spec, Task,
};
use ndarray::Array2;
use serde::{Deserialize, Serialize};

/// A fitted `AutoRegressor` or `AutoClassifier`.
#[derive(Debug, Clone)]
pub struct AutoModel<T: Task> {
    #[doc(hidden)]
    pub model: AnyModel<T>,
    #[doc(hidden)]
    pub choice: Choice,
}

/// What was tried and what was kept. It holds no clock time, so equal fits give equal files.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Choice {
    /// The members with their settings and weights.
    pub spec: Spec,
    /// Every candidate.
    pub leaderboard: Leaderboard,
    /// Whether the first booster was still improving when the time ran out.
    pub was_cut_short: bool,
    /// The first booster's importances, if no member has any.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub importances: Option<Vec<(String, f64)>>,
}

impl<T: Task> AutoModel<T> {
    /// The members with their settings and weights. On the same rows it fits the same model.
    pub fn spec(&self) -> &Spec {
        &self.choice.spec
    }

    /// Every candidate that was fitted, with its held-out loss and its weight.
    pub fn leaderboard(&self) -> &Leaderboard {
        &self.choice.leaderboard
    }
}

const KIND: &str = "auto";

impl<T: Task> Predict for AutoModel<T> {
    type Task = T;

    fn schema(&self) -> &Schema {
        self.model.schema()
    }

    fn task(&self) -> &T {
        self.model.task()
    }

    fn compute(&self, x: &Features<'_>) -> Result<Vec<T::Code>> {
        self.model.compute(x)
    }

    fn compute_proba(&self, x: &Features<'_>) -> Result<Array2<f64>> {
        self.model.compute_proba(x)
    }

    fn compute_scores(&self, x: &Features<'_>) -> Result<Array2<f64>> {
        self.model.compute_scores(x)
    }

    fn offset_use(&self) -> OffsetUse {
        self.model.offset_use()
    }

    fn view(&self) -> View<'_> {
        View::same_as(&self.model)
    }

    /// What one member chose for itself, or warns of, says little about the blend.
    fn diagnostics(&self) -> Diagnostics {
        let mut all = Diagnostics::default();
        all.importances = self.model.diagnostics().importances.or(self.choice.importances.clone());
        all.leaderboard = Some(self.leaderboard().clone());
        all.resolved = Some(self.spec().clone());
        if self.choice.was_cut_short {
            all.cautions.push("The time ran out while the first model was still improving; more seconds would help.".into());
        }
        all
    }

    fn to_part(&self) -> Result<Part> {
        Part::wrapping(KIND, &self.choice, vec![self.model.to_part()?])
    }
}

impl<L: Label> DecisionScores for AutoModel<Classification<L>> {}
impl<L: Label> PredictProba for AutoModel<Classification<L>> {}

impl<T: Task> FromPart for AutoModel<T> {
    const KIND: &'static str = KIND;

    fn from_part(part: &Part, registry: &Registry) -> Result<Self> {
        let choice = part.content(KIND)?;
        let [model] = part.children_exactly()?;
        Ok(Self { model: AnyModel::from_part(model, registry)?, choice })
    }
}
