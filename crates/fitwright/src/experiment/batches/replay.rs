//! Scoring predictions whose rows are no longer in memory.

use fitwright_core::ndarray::Array2;
use fitwright_core::{Features, Predict, Regression, Result, Schema, most_likely};

use crate::experiment::Classes;

/// The model whose features are another model's outputs, and which gives them back.
#[derive(Debug, Clone)]
pub(super) struct Replay<T> {
    schema: Schema,
    task: T,
}

impl<T: Clone> Replay<T> {
    pub(super) fn new(outputs: &Features<'_>, task: &T) -> Self {
        Self { schema: outputs.schema().clone(), task: task.clone() }
    }
}

impl Predict for Replay<Regression> {
    type Task = Regression;

    fn schema(&self) -> &Schema {
        &self.schema
    }

    fn task(&self) -> &Regression {
        &self.task
    }

    fn compute(&self, x: &Features<'_>) -> Result<Vec<f64>> {
        x.column(0)
    }
}

impl Predict for Replay<Classes> {
    type Task = Classes;

    fn schema(&self) -> &Schema {
        &self.schema
    }

    fn task(&self) -> &Classes {
        &self.task
    }

    fn compute(&self, x: &Features<'_>) -> Result<Vec<u32>> {
        Ok(most_likely(&x.to_array()?))
    }

    fn compute_proba(&self, x: &Features<'_>) -> Result<Array2<f64>> {
        x.to_array()
    }
}
