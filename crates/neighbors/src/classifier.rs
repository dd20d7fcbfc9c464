//! The classifier.

use std::sync::Arc;

use fitwright_core::{
    ClassWeight, Classification, Context, Dataset, DecisionScores, Each, Features, Fit,
    IntoFeatures, Label, Part, Persist, Predict, PredictProba, Result, Schema, Signature, Spec,
    Task, group_alike,
};
use ndarray::Array2;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::Neighbors;
use crate::settings::Settings;
use crate::voters::Voters;

/// Predicts the class with the most votes among the nearest training rows. Its probabilities are
/// the shares of the vote, and the first class wins a tie.
///
/// A row's weight multiplies its vote, and a row of weight zero is nobody's neighbour. Distances
/// mix the columns, so scale them first.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct KnnClassifier {
    pub(crate) settings: Settings,
    class_weight: ClassWeight,
}

impl KnnClassifier {
    /// The estimator with five equal neighbours by Euclidean distance.
    pub fn new() -> Self {
        Self::default()
    }
}

fitwright_core::settings! {
    impl KnnClassifier as "knn", "Nearest neighbours", with [neighbor_settings],
        search [n_neighbors: [1, 3, 5, 9, 15, 25, 50], weights: "uniform,distance"] {
        /// What the votes for each class are multiplied by.
        class_weight: ClassWeight => class_weight;
    }
}

impl<L: Label> Fit<Classification<L>> for KnnClassifier {
    type Model = KnnClassifierModel<L>;

    fn fit_with(
        &self,
        data: &Dataset<'_, Classification<L>>,
        cx: &Context<'_>,
    ) -> Result<Self::Model> {
        cx.check()?;
        let data = self.class_weight.apply(data)?;
        Ok(KnnClassifierModel::new(Voters::new(self.settings, &data)?, &data))
    }

    /// Settings with one distance and class weight share an index, and find the neighbours of the
    /// same rows once.
    fn fit_many(
        all: &[&Self],
        data: &Dataset<'_, Classification<L>>,
        cx: &Context<'_>,
        each: &Each<'_, Self::Model>,
    ) {
        for group in group_alike(all, |a, b| a.class_weight == b.class_weight) {
            let settings: Vec<Settings> = group.iter().map(|&at| all[at].settings).collect();
            match all[group[0]].class_weight.apply(data) {
                Ok(data) => Voters::gather(&settings, &data, cx, |at, voters| {
                    each(group[at], voters.map(|voters| KnnClassifierModel::new(voters, &data)));
                }),
                Err(error) => group.iter().for_each(|&at| each(at, Err(error.clone()))),
            }
        }
    }

    fn spec(&self) -> Result<Spec> {
        Spec::of(self)
    }
}

/// A fitted [`KnnClassifier`]. It holds the training rows, and so does its file.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(remote = "Self")]
#[serde(bound(serialize = "", deserialize = "L: Label + DeserializeOwned"))]
pub struct KnnClassifierModel<L> {
    signature: Signature<Classification<L>>,
    voters: Voters,
    codes: Arc<[u32]>,
}

fitwright_core::validated!(KnnClassifierModel<L: Label>);

impl<L: Label> KnnClassifierModel<L> {
    fn new(voters: Voters, data: &Dataset<'_, Classification<L>>) -> Self {
        Self { signature: data.signature(), voters, codes: data.y().into() }
    }

    /// The training rows that vote for each row of `x`.
    pub fn neighbors<'x>(&self, x: impl IntoFeatures<'x>) -> Result<Neighbors> {
        self.voters.neighbors(&x.into_aligned(self.schema())?)
    }
}

impl<L: Label> Predict for KnnClassifierModel<L> {
    type Task = Classification<L>;

    fn schema(&self) -> &Schema {
        &self.signature.schema
    }

    fn task(&self) -> &Classification<L> {
        &self.signature.task
    }

    fn compute(&self, x: &Features<'_>) -> Result<Vec<u32>> {
        self.schema().check_width(x.n_columns())?;
        self.voters.elect(x, &self.codes)
    }

    fn compute_proba(&self, x: &Features<'_>) -> Result<Array2<f64>> {
        self.schema().check_width(x.n_columns())?;
        self.voters.vote(x, self.task().n_classes(), &|row| (self.codes[row] as usize, 1.0))
    }

    fn to_part(&self) -> Result<Part> {
        Part::of(self)
    }
}

impl<L: Label> DecisionScores for KnnClassifierModel<L> {}
impl<L: Label> PredictProba for KnnClassifierModel<L> {}

impl<L: Label> Persist for KnnClassifierModel<L> {
    const KIND: &'static str = "knn_classifier";

    fn validate(&self) -> Result<()> {
        self.task().decode_one(self.codes.iter().copied().max().unwrap_or(0))?;
        self.voters.validate(self.schema(), self.codes.len())
    }
}
