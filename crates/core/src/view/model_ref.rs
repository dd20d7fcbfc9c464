//! A reference to a model of any type and task.

use std::any::Any;
use std::fmt;

use ndarray::Array2;

use super::{Diagnostics, StepRef, View, short_name};
use crate::{ErrorKind, Features, Predict, Result, Schema, Task, ensure};

/// A reference to a model of any type and task, as a [`View`] holds it.
#[derive(Clone, Copy)]
pub struct ModelRef<'m>(&'m dyn Erased);

trait Erased: Any + Send + Sync {
    fn name(&self) -> &'static str;
    fn schema(&self) -> &Schema;
    fn class_names(&self) -> &[String];
    fn view(&self) -> View<'_>;
    fn diagnostics(&self) -> Diagnostics;
    fn outputs(&self, x: &Features<'_>) -> Result<Array2<f64>>;
}

impl<M: Predict> Erased for M {
    fn name(&self) -> &'static str {
        short_name::<M>()
    }

    fn schema(&self) -> &Schema {
        Predict::schema(self)
    }

    fn class_names(&self) -> &[String] {
        self.task().class_names()
    }

    fn view(&self) -> View<'_> {
        Predict::view(self)
    }

    fn diagnostics(&self) -> Diagnostics {
        Predict::diagnostics(self)
    }

    fn outputs(&self, x: &Features<'_>) -> Result<Array2<f64>> {
        let n_classes = self.task().class_names().len();
        if n_classes > 0 {
            match self.compute_proba(x) {
                Err(error) if error.kind() == ErrorKind::Unsupported => {}
                outcome => return outcome,
            }
        }
        let codes = self.compute(x)?;
        let (numbers, classes) = (M::Task::as_numbers(&codes), M::Task::as_classes(&codes));
        Ok(Array2::from_shape_fn((codes.len(), n_classes.max(1)), |(row, class)| match numbers {
            Some(numbers) => numbers[row],
            None => f64::from(classes.is_some_and(|classes| classes[row] == class as u32)),
        }))
    }
}

impl<'m> ModelRef<'m> {
    /// Refers to a model, or to the model inside it if it is a box.
    pub fn new(model: &'m impl Predict) -> Self {
        model.unboxed()
    }

    pub(crate) fn exactly(model: &'m impl Predict) -> Self {
        Self(model)
    }

    /// The name of the model's type, for messages.
    pub fn name(self) -> &'static str {
        self.0.name()
    }

    /// [`Predict::schema`].
    pub fn schema(self) -> &'m Schema {
        self.0.schema()
    }

    /// The name of each class; empty for regression.
    pub fn class_names(self) -> &'m [String] {
        self.0.class_names()
    }

    /// [`Predict::view`].
    pub fn view(self) -> View<'m> {
        self.0.view()
    }

    /// [`Predict::diagnostics`].
    pub fn diagnostics(self) -> Diagnostics {
        self.0.diagnostics()
    }

    /// For each aligned row the prediction, the probabilities, or failing those 1 for the class
    /// predicted and 0 for the others.
    pub fn outputs(self, x: &Features<'_>) -> Result<Array2<f64>> {
        let values = self.0.outputs(x)?;
        let (given, due) = (values.dim(), (x.n_rows(), self.class_names().len().max(1)));
        ensure!(given == due, Shape, "the model's output has shape {given:?}, not {due:?}");
        Ok(values)
    }

    /// This model, and then each one inside it through pipelines and wrappers. A blend is not
    /// opened, since no one member speaks for it.
    pub fn layers(self) -> impl Iterator<Item = Self> {
        std::iter::successors(Some(self), |model| match model.view() {
            View::Pipeline { model, .. } => Some(model),
            View::Wrapper(wrapper) => Some(wrapper.inner),
            _ => None,
        })
    }

    /// The last of the [`layers`](Self::layers).
    pub fn final_model(self) -> Self {
        self.layers().last().unwrap_or(self)
    }

    /// The steps before the [final model](Self::final_model), in the order they are applied.
    pub fn steps(self) -> Vec<StepRef<'m>> {
        let steps = self.layers().flat_map(|model| match model.view() {
            View::Pipeline { step, .. } => step.steps(),
            _ => Vec::new(),
        });
        steps.collect()
    }

    /// What the [final model](Self::final_model) is given for these aligned features.
    pub fn final_input<'a>(self, x: &Features<'a>) -> Result<Features<'a>> {
        self.layers().try_fold(x.clone(), |x, model| match model.view() {
            View::Pipeline { step, model } => model.schema().align(&step.apply(&x)?),
            _ => Ok(x),
        })
    }

    /// [`Predict::find`].
    pub fn find<S: Any>(self) -> Option<&'m S> {
        let in_layer = |model: Self| {
            (model.0 as &dyn Any).downcast_ref().or_else(|| match model.view() {
                View::Wrapper(wrapper) => wrapper.held?.downcast_ref(),
                _ => None,
            })
        };
        (self.layers().find_map(in_layer))
            .or_else(|| self.steps().into_iter().rev().find_map(StepRef::downcast_ref))
    }
}

impl fmt::Debug for ModelRef<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
