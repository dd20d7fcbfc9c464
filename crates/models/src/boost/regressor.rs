//! Boosted trees for numbers.

use fitwright_core::view::{Diagnostics, View};
use fitwright_core::{
    Features, IntoFeatures, Link, OffsetUse, Part, Persist, Predict, Regression, Result, Schema,
    Signature, ensure,
};
use ndarray::{Array1, Array2};
use serde::{Deserialize, Serialize};

use super::booster::{Booster, getters};

/// A fitted `BoostRegressor`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(remote = "Self")]
pub struct BoostRegressorModel {
    #[doc(hidden)]
    pub signature: Signature<Regression>,
    #[doc(hidden)]
    pub booster: Booster,
}

fitwright_core::validated!(BoostRegressorModel);

impl BoostRegressorModel {
    getters!();

    /// The predictions after each round, for little more than the cost of the last.
    pub fn predict_by_round<'a>(
        &'a self,
        x: impl IntoFeatures<'a>,
    ) -> Result<impl Iterator<Item = Result<Array1<f64>>> + 'a> {
        let rounds = self.booster.scores_by_round(x.into_aligned(self.schema())?)?;
        Ok(rounds.map(|scores| Ok(self.predictions(scores?).into())))
    }

    fn predictions(&self, scores: Array2<f64>) -> Vec<f64> {
        let (mut predictions, _) = scores.into_raw_vec_and_offset();
        self.booster.link.apply(&mut predictions);
        predictions
    }
}

impl Predict for BoostRegressorModel {
    type Task = Regression;

    fn schema(&self) -> &Schema {
        &self.signature.schema
    }

    fn task(&self) -> &Regression {
        &self.signature.task
    }

    fn compute(&self, x: &Features<'_>) -> Result<Vec<f64>> {
        Ok(self.predictions(self.booster.ensemble.predict(x)?))
    }

    fn predict_one(&self, row: &[f64]) -> Result<f64> {
        let mut score = [0.0];
        self.booster.ensemble.predict_row(&self.schema().align_row(row)?, &mut score)?;
        self.booster.link.apply(&mut score);
        Ok(score[0])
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

impl Persist for BoostRegressorModel {
    const KIND: &'static str = "boost_regressor";

    fn validate(&self) -> Result<()> {
        ensure!(self.booster.link != Link::Softmax, Format, "a regressor has no softmax");
        self.booster.validate(self.schema(), 1)
    }
}
