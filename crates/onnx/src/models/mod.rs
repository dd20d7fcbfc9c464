//! The final models.

#[cfg(any(feature = "linear", feature = "logistic"))]
mod linear;
mod trees;

use std::any::Any;

use fitwright_boost::{BoostClassifierModel, BoostRegressorModel, Link};
use fitwright_core::{Predict, Regression, Result, Task, bail};
use fitwright_metrics::{ConstantClassModel, ConstantModel};
use fitwright_tree::{ForestModel, TreeModel};

use crate::graph::Value;
use crate::reload::Classes;
use crate::rows::Rows;

/// What a classifier gives, with a column for each class.
pub(crate) struct ByClass<'g> {
    /// The greatest is the predicted class. Scores can differ where probabilities round alike.
    pub(crate) ranking: Value<'g>,
    pub(crate) probabilities: Value<'g>,
}

impl<'g> ByClass<'g> {
    fn of_probabilities(probabilities: Value<'g>) -> Self {
        Self { ranking: probabilities, probabilities }
    }

    /// From a score for each class, or for two classes the log odds of the second.
    fn of_scores(mut scores: Value<'g>, n_scores: usize, n_classes: usize) -> Self {
        if n_scores < n_classes {
            scores = scores.graph().side_by_side(&[scores.repeat_for_rows(&[0.0]), scores]);
        }
        Self { ranking: scores, probabilities: scores.map("Softmax") }
    }
}

/// A column of predictions.
pub(crate) fn regressor<'g>(stage: &dyn Any, rows: &Rows<'g>) -> Result<Value<'g>> {
    #[cfg(feature = "linear")]
    if let Some(model) = stage.downcast_ref() {
        return linear::regressor(model, rows);
    }
    if let Some(model) = stage.downcast_ref::<BoostRegressorModel>() {
        let scores = trees::outputs(model.ensemble(), model.schema(), rows)?;
        Ok(match model.link() {
            Link::Identity => scores,
            Link::Log => scores.map("Exp"),
            // onnxruntime's `Sigmoid` loses the digits of results near 0.
            Link::Logit => (scores.map("Neg").map("Exp") + 1.0).reciprocal(),
            Link::Inverse => scores.reciprocal(),
            link @ (Link::Probit | Link::Cloglog | Link::Sqrt) => {
                bail!(Unsupported, "the link {link:?} cannot be exported")
            }
            Link::Softmax => bail!(Format, "a regressor has no softmax"),
        })
    } else if let Some(model) = stage.downcast_ref::<ConstantModel>() {
        Ok(rows.cells_for(model.schema())?.repeat_for_rows(&[model.value()]))
    } else {
        tree_or_forest::<Regression>(stage, rows)
    }
}

pub(crate) fn classifier<'g>(stage: &dyn Any, rows: &Rows<'g>) -> Result<ByClass<'g>> {
    #[cfg(feature = "logistic")]
    if let Some(model) = stage.downcast_ref() {
        return linear::classifier(model, rows);
    }
    if let Some(model) = stage.downcast_ref::<BoostClassifierModel<String>>() {
        let scores = trees::outputs(model.ensemble(), model.schema(), rows)?;
        Ok(ByClass::of_scores(scores, model.ensemble().n_outputs(), model.task().n_classes()))
    } else if let Some(model) = stage.downcast_ref::<ConstantClassModel<String>>() {
        let cells = rows.cells_for(model.schema())?;
        Ok(ByClass::of_probabilities(cells.repeat_for_rows(model.probabilities())))
    } else {
        tree_or_forest::<Classes>(stage, rows).map(ByClass::of_probabilities)
    }
}

fn tree_or_forest<'g, T: Task>(stage: &dyn Any, rows: &Rows<'g>) -> Result<Value<'g>>
where
    TreeModel<T>: Predict,
    ForestModel<T>: Predict,
{
    if let Some(model) = stage.downcast_ref::<TreeModel<T>>() {
        trees::outputs(model.ensemble(), model.schema(), rows)
    } else if let Some(model) = stage.downcast_ref::<ForestModel<T>>() {
        trees::outputs(model.ensemble(), model.schema(), rows)
    } else {
        bail!(Unsupported, "the final model has no translation")
    }
}
