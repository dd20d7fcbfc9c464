use std::fmt;
use std::sync::Arc;

use ndarray::Array2;

use crate::view::{Diagnostics, ModelRef, View};
use crate::{
    Classification, DecisionScores, Features, FromPart, Label, Part, Predict, PredictProba,
    Registry, Regression, Result, Schema, Task,
};

/// Any model for task `T`. Asking it for something that the model inside lacks, such as
/// probabilities, is an error at run time.
#[derive(Clone)]
pub struct AnyModel<T: Task>(Arc<dyn Erased<T>>);

/// Any regression model.
pub type AnyRegressor = AnyModel<Regression>;

/// Any classification model with labels of type `L`.
pub type AnyClassifier<L = String> = AnyModel<Classification<L>>;

/// Gives the dyn-compatible trait, its blanket `impl` and each kind of box the same list of methods.
macro_rules! forward {
    ($(fn $method:ident(&self $(, $arg:ident: $type:ty)*) -> $output:ty;)*) => {
        trait Erased<T: Task>: Send + Sync {
            $(fn $method(&self $(, $arg: $type)*) -> $output;)*
        }

        impl<T: Task, M: Predict<Task = T>> Erased<T> for M {
            $(fn $method(&self $(, $arg: $type)*) -> $output {
                Predict::$method(self $(, $arg)*)
            })*
        }

        impl<T: Task> Predict for AnyModel<T> {
            type Task = T;

            $(fn $method(&self $(, $arg: $type)*) -> $output {
                Erased::$method(&*self.0 $(, $arg)*)
            })*
        }

        impl<T: Task, M: Predict<Task = T>> Predict for Box<M> {
            type Task = T;

            $(fn $method(&self $(, $arg: $type)*) -> $output {
                Predict::$method(&**self $(, $arg)*)
            })*
        }

        impl<T: Task, M: Predict<Task = T>> Predict for Arc<M> {
            type Task = T;

            $(fn $method(&self $(, $arg: $type)*) -> $output {
                Predict::$method(&**self $(, $arg)*)
            })*
        }
    };
}

forward! {
    fn schema(&self) -> &Schema;
    fn task(&self) -> &T;
    fn compute(&self, x: &Features<'_>) -> Result<Vec<T::Code>>;
    fn compute_proba(&self, x: &Features<'_>) -> Result<Array2<f64>>;
    fn compute_scores(&self, x: &Features<'_>) -> Result<Array2<f64>>;
    fn predict_one(&self, row: &[f64]) -> Result<T::Value>;
    fn offset_use(&self) -> crate::OffsetUse;
    fn to_part(&self) -> Result<Part>;
    fn view(&self) -> View<'_>;
    fn diagnostics(&self) -> Diagnostics;
    fn unboxed(&self) -> ModelRef<'_>;
}

impl<T: Task> AnyModel<T> {
    /// Hides the type of a model. [`Predict::find`] gets it back.
    pub fn new(model: impl Predict<Task = T>) -> Self {
        Self(Arc::new(model))
    }
}

impl<M: DecisionScores> DecisionScores for Box<M> {}
impl<M: DecisionScores> DecisionScores for Arc<M> {}
impl<M: PredictProba> PredictProba for Box<M> {}
impl<M: PredictProba> PredictProba for Arc<M> {}
impl<L: Label> DecisionScores for AnyClassifier<L> {}
impl<L: Label> PredictProba for AnyClassifier<L> {}

impl<T: Task> FromPart for AnyModel<T> {
    const KIND: &'static str = "any model";

    fn from_part(part: &Part, registry: &Registry) -> Result<Self> {
        registry.read(part)
    }
}

impl<T: Task> fmt::Debug for AnyModel<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("AnyModel").field("task", Predict::task(self)).finish_non_exhaustive()
    }
}
