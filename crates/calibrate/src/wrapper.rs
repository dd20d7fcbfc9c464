//! What the three wrappers have in common.

use fitwright_core::{Result, Task, ensure};

pub(crate) fn check_classes(task: &impl Task, what: &str) -> Result<()> {
    let classes = task.class_names();
    ensure!(classes.len() >= 2, Data, "{what} needs two classes or more, but has {classes:?}");
    Ok(())
}

/// The methods of `Fit`, for settings with the fields `estimator` and `splitter`, a `check` of the
/// other settings, and a `wrap` that makes the model.
macro_rules! fit_methods {
    ($task:ty) => {
        fn fit_with(&self, data: &Dataset<'_, $task>, cx: &Context<'_>) -> Result<Self::Model> {
            self.check(data)?;
            let (fitted, held_out) = cross_fit(&self.estimator, &self.splitter, None, data, cx)?;
            self.wrap(fitted.into_parts().1, &held_out, data)
        }

        fn own_metric(&self) -> Option<fitwright_core::Spec> {
            self.estimator.own_metric()
        }

        fn needs(&self) -> fitwright_core::Needs {
            self.estimator.needs()
        }

        fn refits(&self, learns: fitwright_core::Learns) -> bool {
            learns != fitwright_core::Learns::Nothing
        }

        fn fit_prepared(
            &self,
            prepare: &dyn fitwright_core::Prepare<$task>,
            data: &Dataset<'_, $task>,
            cx: &Context<'_>,
        ) -> Result<$crate::held_out::Prepared<Self::Model>> {
            self.check(data)?;
            let (fitted, held_out) =
                cross_fit(&self.estimator, &self.splitter, Some(prepare), data, cx)?;
            let (step, model) = fitted.into_parts();
            Ok(fitwright_core::PipelineModel::new(step, self.wrap(model, &held_out, data)?))
        }
    };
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

pub(crate) use {fit_methods, predict_methods, same_probabilities};
