//! Metrics of predictions that Python already has.

use std::sync::Arc;

use fitwright::core::metric::{Labels, Metric, Probabilities, Scores, Values};
use fitwright::prelude::*;
use numpy::{PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;

use crate::REGISTRY;
use crate::errors::parse_spec;
use crate::threads::Job;

/// The metric of a spec. `input` says which of the four kinds `truth` and `predicted` make.
#[pyfunction]
pub(crate) fn measure(
    spec: &str,
    input: &str,
    arrays: (Bound<'_, PyAny>, Bound<'_, PyAny>),
    classes: Vec<String>,
    weights: Option<PyReadonlyArray1<'_, f64>>,
    job: Job,
) -> PyResult<f64> {
    fn list<V: numpy::Element + Copy>(values: &Bound<'_, PyAny>) -> PyResult<Vec<V>> {
        Ok(values.extract::<PyReadonlyArray1<'_, V>>()?.as_array().to_vec())
    }
    fn run<I: Sync + 'static>(py: Python<'_>, spec: &Spec, job: &Job, input: I) -> PyResult<f64> {
        job.run(py, |_| REGISTRY.build::<Arc<dyn Metric<Input = I>>>(spec)?.measure(&input))
    }
    let (truth, predicted) = arrays;
    let (py, spec) = (truth.py(), parse_spec(spec)?);
    let weights = weights.map(|weights| weights.as_array().to_vec());
    let by_class =
        || PyResult::Ok(predicted.extract::<PyReadonlyArray2<'_, f64>>()?.as_array().to_owned());
    match input {
        "values" => run(
            py,
            &spec,
            &job,
            Values { truth: list(&truth)?, predicted: list(&predicted)?, weights, exposure: None },
        ),
        "labels" => run(
            py,
            &spec,
            &job,
            Labels { classes, truth: list(&truth)?, predicted: list(&predicted)?, weights },
        ),
        "scores" => run(
            py,
            &spec,
            &job,
            Scores { classes, truth: list(&truth)?, scores: by_class()?, weights },
        ),
        _ => run(
            py,
            &spec,
            &job,
            Probabilities { classes, truth: list(&truth)?, probabilities: by_class()?, weights },
        ),
    }
}
