//! Boosted trees for classes.

use fitwright_core::view::{Diagnostics, View};
use fitwright_core::{
    Classification, DecisionScores, Features, IntoFeatures, Label, Link, OffsetUse, Part, Persist,
    Predict, PredictProba, Result, Schema, Signature, Task, ensure,
};
use ndarray::{Array1, Array2};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::booster::{Booster, getters};

/// A fitted `BoostClassifier`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(remote = "Self")]
#[serde(bound(serialize = "", deserialize = "L: Label + DeserializeOwned"))]
pub struct BoostClassifierModel<L> {
    #[doc(hidden)]
    pub signature: Signature<Classification<L>>,
    #[doc(hidden)]
    pub booster: Booster,
}

fitwright_core::validated!(BoostClassifierModel<L: Label>);

impl<L: Label> BoostClassifierModel<L> {
    getters!();

    /// The predicted classes after each round, for little more than the cost of the last.
    pub fn predict_by_round<'a>(
        &'a self,
        x: impl IntoFeatures<'a>,
    ) -> Result<impl Iterator<Item = Result<Array1<L>>> + 'a> {
        let rounds = self.booster.scores_by_round(x.into_aligned(self.schema())?)?;
        Ok(rounds
            .map(|scores| Ok(self.task().decode(self.link().likeliest_of_rows(&scores?))?.into())))
    }

    /// The probabilities after each round.
    pub fn predict_proba_by_round<'a>(
        &'a self,
        x: impl IntoFeatures<'a>,
    ) -> Result<impl Iterator<Item = Result<Array2<f64>>> + 'a> {
        let rounds = self.booster.scores_by_round(x.into_aligned(self.schema())?)?;
        Ok(rounds.map(|scores| Ok(self.link().probabilities(scores?))))
    }
}

impl<L: Label> Predict for BoostClassifierModel<L> {
    type Task = Classification<L>;

    fn schema(&self) -> &Schema {
        &self.signature.schema
    }

    fn task(&self) -> &Classification<L> {
        &self.signature.task
    }

    fn compute(&self, x: &Features<'_>) -> Result<Vec<u32>> {
        Ok(self.link().likeliest_of_rows(&self.compute_scores(x)?))
    }

    fn compute_proba(&self, x: &Features<'_>) -> Result<Array2<f64>> {
        Ok(self.link().probabilities(self.compute_scores(x)?))
    }

    fn compute_scores(&self, x: &Features<'_>) -> Result<Array2<f64>> {
        self.booster.ensemble.predict(x)
    }

    fn predict_one(&self, row: &[f64]) -> Result<L> {
        let row = self.schema().align_row(row)?;
        self.task().decode_one(self.ensemble().with_outputs(&row, |s| self.link().likeliest(s))?)
    }

    fn offset_use(&self) -> OffsetUse {
        self.booster.offset_use()
    }

    fn view(&self) -> View<'_> {
        self.booster.view()
    }

    fn diagnostics(&self) -> Diagnostics {
        self.booster.diagnostics(Diagnostics::from_view(self))
    }

    fn to_part(&self) -> Result<Part> {
        Part::streamed(self)
    }
}

impl<L: Label> DecisionScores for BoostClassifierModel<L> {}
impl<L: Label> PredictProba for BoostClassifierModel<L> {}

impl<L: Label> Persist for BoostClassifierModel<L> {
    const KIND: &'static str = "boost_classifier";

    fn validate(&self) -> Result<()> {
        let n_classes = self.task().n_classes();
        let (link, n_outputs) =
            if n_classes == 2 { (Link::Logit, 1) } else { (Link::Softmax, n_classes) };
        ensure!(self.link() == link, Format, "{n_classes} classes need the link {link:?}");
        self.booster.validate(self.schema(), n_outputs)
    }
}
