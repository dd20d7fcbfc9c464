//! What the models of the wrappers have in common.

use fitwright_core::{Result, Task, ensure};

pub(crate) fn check_classes(task: &impl Task, what: &str) -> Result<()> {
    let classes = task.class_names();
    ensure!(classes.len() >= 2, Data, "{what} needs two classes or more, but has {classes:?}");
    Ok(())
}

/// Methods of `Predict`, for a wrapper with the field `model` and one more to save.
macro_rules! predict_methods {
    ($content:ident) => {
        type Task = M::Task;

        fn schema(&self) -> &fitwright_core::Schema {
            self.model.schema()
        }

        fn task(&self) -> &M::Task {
            self.model.task()
        }

        fn to_part(&self) -> Result<Part> {
            Part::wrapping(KIND, &self.$content, vec![self.model.to_part()?])
        }
    };
}

/// Methods of `Predict`, for a wrapper that leaves probabilities and scores as they are.
macro_rules! same_probabilities {
    () => {
        fn compute_proba(&self, x: &Features<'_>) -> Result<ndarray::Array2<f64>> {
            self.model.compute_proba(x)
        }

        fn compute_scores(&self, x: &Features<'_>) -> Result<ndarray::Array2<f64>> {
            self.model.compute_scores(x)
        }
    };
}

pub(crate) use {predict_methods, same_probabilities};
