//! A fitted forest.

use fitwright_core::{IntoFeatures, Result, Signature, Task, ensure};
use ndarray::Array2;
use serde::{Deserialize, Serialize};

use super::model::model;
use fitwright_core::trees::Ensemble;

/// A fitted random forest, or fitted extra trees.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(remote = "Self")]
pub struct ForestModel<T> {
    signature: Signature<T>,
    ensemble: Ensemble,
    out_of_bag: Option<OutOfBag>,
}

fitwright_core::validated!(ForestModel<T: Task>);

model!(ForestModel, "forest_regressor", "forest_classifier");

impl<T: Task> ForestModel<T> {
    #[doc(hidden)]
    pub fn new(signature: Signature<T>, ensemble: Ensemble, out_of_bag: Option<OutOfBag>) -> Self {
        Self { signature, ensemble, out_of_bag }
    }

    fn check(&self) -> Result<()> {
        ensure!(self.ensemble.n_trees() > 0, Shape, "the forest has no trees");
        let fits = self.out_of_bag.as_ref().is_none_or(|out_of_bag| {
            out_of_bag.predictions().dim() == (out_of_bag.rows().len(), self.ensemble.n_outputs())
        });
        ensure!(fits, Shape, "the out-of-bag predictions do not match their rows");
        Ok(())
    }

    /// The out-of-bag predictions and score, if `oob_score` asked for them.
    pub fn out_of_bag(&self) -> Option<&OutOfBag> {
        self.out_of_bag.as_ref()
    }

    /// For each row, the [position](fitwright_core::trees::Node::index) of the leaf it reaches in each tree.
    pub fn leaf_indices<'x>(&self, x: impl IntoFeatures<'x>) -> Result<Array2<usize>> {
        self.ensemble.leaf_indices(&x.into_aligned(&self.signature.schema)?)
    }
}

/// The predictions for training rows by the trees whose samples left them out.
///
/// A row that every tree drew has no such prediction, and nor has one without weight. Both are
/// left out of the predictions and the score.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct OutOfBag {
    rows: Vec<usize>,
    predictions: Array2<f64>,
    score: Option<f64>,
}

impl OutOfBag {
    #[doc(hidden)]
    pub fn new(rows: Vec<usize>, predictions: Array2<f64>, score: Option<f64>) -> Self {
        Self { rows, predictions, score }
    }

    /// The training rows that have a prediction, in ascending order.
    pub fn rows(&self) -> &[usize] {
        &self.rows
    }

    /// For each of the [`rows`](Self::rows): the one predicted number, or the probability of
    /// each class.
    pub fn predictions(&self) -> &Array2<f64> {
        &self.predictions
    }

    /// R² or accuracy over the [`rows`](Self::rows), with their row weights. It is `None` if
    /// there are no such rows, or if R² is undefined because their targets are all equal.
    pub fn score(&self) -> Option<f64> {
        self.score
    }
}
