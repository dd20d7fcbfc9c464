//! The regressor.

use std::sync::Arc;

use fitwright_core::{
    Context, Dataset, Each, Features, Fit, IntoFeatures, Part, Persist, Predict, Regression,
    Result, Schema, Signature, Spec, ensure,
};
use serde::{Deserialize, Serialize};

use crate::Neighbors;
use crate::settings::Settings;
use crate::voters::Voters;

/// Predicts the weighted mean target of the nearest training rows.
///
/// A row's weight multiplies its vote, and a row of weight zero is nobody's neighbour. Distances
/// mix the columns, so scale them first.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct KnnRegressor {
    pub(crate) settings: Settings,
}

impl KnnRegressor {
    /// The estimator with five equal neighbours by Euclidean distance.
    pub fn new() -> Self {
        Self::default()
    }
}

fitwright_core::settings! {
    impl KnnRegressor as "knn", "Nearest neighbours", with [neighbor_settings],
        search [n_neighbors: [1, 3, 5, 9, 15, 25, 50], weights: "uniform,distance"] {}
}

impl Fit<Regression> for KnnRegressor {
    type Model = KnnRegressorModel;

    fn fit_with(&self, data: &Dataset<'_, Regression>, cx: &Context<'_>) -> Result<Self::Model> {
        cx.check()?;
        Ok(KnnRegressorModel::new(Voters::new(self.settings, data)?, data))
    }

    /// Settings with one distance share an index, and find the neighbours of the same rows once.
    fn fit_many(
        all: &[&Self],
        data: &Dataset<'_, Regression>,
        cx: &Context<'_>,
        each: &Each<'_, Self::Model>,
    ) {
        let settings: Vec<Settings> = all.iter().map(|estimator| estimator.settings).collect();
        Voters::gather(&settings, data, cx, |at, voters| {
            each(at, voters.map(|voters| KnnRegressorModel::new(voters, data)));
        });
    }

    fn spec(&self) -> Result<Spec> {
        Spec::of(self)
    }
}

/// A fitted [`KnnRegressor`]. It holds the training rows, and so does its file.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(remote = "Self")]
pub struct KnnRegressorModel {
    signature: Signature<Regression>,
    voters: Voters,
    targets: Arc<[f64]>,
}

fitwright_core::validated!(KnnRegressorModel);

impl KnnRegressorModel {
    fn new(voters: Voters, data: &Dataset<'_, Regression>) -> Self {
        Self { signature: data.signature(), voters, targets: data.y().into() }
    }

    /// The training rows that vote for each row of `x`.
    pub fn neighbors<'x>(&self, x: impl IntoFeatures<'x>) -> Result<Neighbors> {
        self.voters.neighbors(&x.into_aligned(self.schema())?)
    }
}

impl Predict for KnnRegressorModel {
    type Task = Regression;

    fn schema(&self) -> &Schema {
        &self.signature.schema
    }

    fn task(&self) -> &Regression {
        &self.signature.task
    }

    fn compute(&self, x: &Features<'_>) -> Result<Vec<f64>> {
        self.schema().check_width(x.n_columns())?;
        Ok(self.voters.vote(x, 1, &|row| (0, self.targets[row]))?.into_raw_vec_and_offset().0)
    }

    fn to_part(&self) -> Result<Part> {
        Part::of(self)
    }
}

impl Persist for KnnRegressorModel {
    const KIND: &'static str = "knn_regressor";

    fn validate(&self) -> Result<()> {
        ensure!(self.targets.iter().all(|y| y.is_finite()), Format, "a target is not finite");
        self.voters.validate(self.schema(), self.targets.len())
    }
}
