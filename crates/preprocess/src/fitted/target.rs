//! Taking the predictions of a function of the target back to the target's own units.

use fitwright_core::view::{Adjustment, View, Wrapper};
use fitwright_core::{
    Features, FromPart, Load, Part, Predict, Registry, Regression, Result, Schema,
};
use serde::{Deserialize, Serialize};

use super::function::{Function, Map};

/// The function of a [`TransformedTarget`](crate::TransformedTarget).
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct TargetFunction {
    pub(crate) forward: Map,
    /// A named function knows its own.
    #[serde(skip)]
    pub(crate) inverse: Option<Map>,
}

impl TargetFunction {
    /// The function, unless it is a closure.
    fn function(&self) -> Option<Function> {
        self.forward.function()
    }

    fn undo(&self, value: f64) -> f64 {
        match (&self.inverse, self.function()) {
            (Some(inverse), _) => inverse.call(value),
            (None, function) => function.map_or(value, |function| function.named().inverse(value)),
        }
    }
}

/// A fitted [`TransformedTarget`](crate::TransformedTarget).
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct TransformedTargetModel<M> {
    pub(crate) function: TargetFunction,
    pub(crate) model: M,
}

impl<M> TransformedTargetModel<M> {
    /// The model of the transformed target.
    pub fn inner(&self) -> &M {
        &self.model
    }
}

const KIND: &str = "transformed_target";

impl<M: Predict<Task = Regression>> Predict for TransformedTargetModel<M> {
    type Task = Regression;

    fn schema(&self) -> &Schema {
        self.model.schema()
    }

    fn task(&self) -> &Regression {
        self.model.task()
    }

    fn compute(&self, x: &Features<'_>) -> Result<Vec<f64>> {
        Ok(self.model.compute(x)?.into_iter().map(|value| self.function.undo(value)).collect())
    }

    fn predict_one(&self, row: &[f64]) -> Result<f64> {
        self.model.predict_one(row).map(|value| self.function.undo(value))
    }

    fn to_part(&self) -> Result<Part> {
        Part::wrapping(KIND, &self.function.forward.savable()?, vec![self.model.to_part()?])
    }

    fn view(&self) -> View<'_> {
        let undone = Adjustment::TransformedTarget(self.function.function().map(Function::named));
        View::Wrapper(Wrapper::new(&self.model).adjusting(undone))
    }
}

impl<M: FromPart> FromPart for TransformedTargetModel<M> {
    const KIND: &'static str = KIND;

    fn from_part(part: &Part, registry: &Registry) -> Result<Self> {
        let function: TargetFunction = part.content(KIND)?;
        let [model] = part.children_exactly()?;
        Ok(Self { function, model: M::from_part(model, registry)? })
    }
}

impl<M: Load> Load for TransformedTargetModel<M> {}
