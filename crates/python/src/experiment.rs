//! Experiments on a table or a file.

use std::path::PathBuf;

use fitwright::SavedModel;
use fitwright::core::spec::{Configure, Construct, Setting};
use fitwright::experiment::{AnyRun, ExperimentOptions};
use fitwright::prelude::*;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;

use crate::REGISTRY;
use crate::errors::{exception, parse_spec, to_json};
use crate::input::Input;
use crate::model::Model;
use crate::output::{Output, output};
use crate::threads::Job;

/// The options' names, kinds and documentation, and their defaults, as JSON.
#[pyfunction]
pub(crate) fn experiment_options() -> PyResult<String> {
    let settings = ExperimentOptions::settings();
    let defaults = Spec::of(&ExperimentOptions::default()).map_err(exception)?;
    to_json(&(settings.iter().map(Setting::info).collect::<Vec<_>>(), defaults))
}

/// A table, and the options of experiments on it.
#[pyclass(frozen, module = "fitwright._fitwright")]
pub(crate) struct Experiment {
    table: Table,
    options: ExperimentOptions,
}

#[pymethods]
impl Experiment {
    /// `data` is a path, or the rows of a data frame.
    #[new]
    fn new(py: Python<'_>, data: &Bound<'_, PyAny>, options: &str, job: Job) -> PyResult<Self> {
        let spec = parse_spec(options)?;
        let options = ExperimentOptions::from_spec(&spec, &REGISTRY).map_err(exception)?;
        let markers: Vec<String> =
            spec.argument("missing_markers", &REGISTRY).map_err(exception)?;
        let reading = ReadOptions::new().missing(markers);
        let table = match data.extract::<PathBuf>() {
            Ok(path) => job.run(py, |_| reading.read(path)),
            Err(_) => match data.extract()? {
                Input::Arrow(batches, _) => job.run(py, |_| reading.read_arrow(&batches)),
                _ => Err(PyTypeError::new_err(
                    "an experiment needs a path, or a table with named columns",
                )),
            },
        };
        Ok(Self { table: table?, options })
    }

    fn fit(&self, py: Python<'_>, spec: &str, job: Job) -> PyResult<Run> {
        let spec = parse_spec(spec)?;
        job.run(py, |cx| self.options.fit(&self.table, &spec, &REGISTRY, cx)).map(Run)
    }

    /// The leaderboard as text and as JSON.
    fn compare(&self, py: Python<'_>, specs: Vec<String>, job: Job) -> PyResult<(String, String)> {
        let specs = specs.iter().map(|spec| parse_spec(spec)).collect::<PyResult<Vec<_>>>()?;
        let board = job.run(py, |cx| self.options.compare(&self.table, &specs, &REGISTRY, cx))?;
        Ok((board.to_string(), to_json(&board)?))
    }
}

/// A fitted and scored experiment.
#[pyclass(frozen, module = "fitwright._fitwright")]
pub(crate) struct Run(AnyRun);

#[pymethods]
impl Run {
    fn model(&self) -> Model {
        Model(match &self.0 {
            AnyRun::Regression(run) => SavedModel::Regressor(run.model().clone()),
            AnyRun::Classification(run) => SavedModel::Classifier(run.model().clone()),
        })
    }

    fn text(&self, py: Python<'_>, job: Job) -> PyResult<String> {
        job.run(py, |_| Ok(self.0.to_string()))
    }

    fn json(&self, py: Python<'_>, job: Job) -> PyResult<String> {
        job.run(py, |_| serde_json::to_string(&self.0).map_err(Error::other))
    }

    fn report(&self, py: Python<'_>, job: Job) -> PyResult<String> {
        job.run(py, |cx| Ok(self.0.report_with(cx)?.to_string()))
    }

    fn save_report(&self, py: Python<'_>, path: PathBuf, job: Job) -> PyResult<()> {
        job.run(py, |cx| self.0.report_with(cx)?.save(path))
    }

    /// The names of the columns, and their values.
    fn predictions(&self, py: Python<'_>, job: Job) -> PyResult<(Vec<String>, Output)> {
        let x = job.run(py, |_| Features::new(&self.0.predictions()?))?;
        Ok((x.schema().names().unwrap_or_default().to_vec(), output(py, x)?))
    }
}
