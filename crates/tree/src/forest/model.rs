//! A fitted forest.

use fitwright_core::{IntoFeatures, Result, Signature, Task, ensure};
use ndarray::Array2;
use serde::{Deserialize, Serialize};

use super::OutOfBag;
use crate::Ensemble;
use crate::fit::Fitted;
use crate::model::model;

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
    pub(crate) fn new(Fitted { signature, ensemble, out_of_bag }: Fitted<T>) -> Self {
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

    /// For each row, the [position](crate::Node::index) of the leaf it reaches in each tree.
    pub fn leaf_indices<'x>(&self, x: impl IntoFeatures<'x>) -> Result<Array2<usize>> {
        self.ensemble.leaf_indices(&x.into_aligned(&self.signature.schema)?)
    }
}
