//! A fitted model, for either task.

use std::path::PathBuf;

use fitwright::SavedModel;
use fitwright::core::view::{Adjustment, ModelRef, StepView, View};
use fitwright::core::{FromPart, IntoFeatures, Link, Part, Record, ensure};
use fitwright::inspect::Explainer;
use fitwright::ndarray::Array2;
use fitwright::prelude::*;
use numpy::{IntoPyArray, PyArray2, PyArray3, ToPyArray};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;

use crate::REGISTRY;
use crate::data::Data;
use crate::errors::{exception, to_json};
use crate::input::Input;
use crate::threads::{Job, Unwatched};

type Matrix<'py> = Bound<'py, PyArray2<f64>>;

/// The same expression for a regressor and for a classifier.
macro_rules! either {
    ($saved:expr, $model:ident => $expression:expr) => {
        match $saved {
            SavedModel::Regressor($model) => $expression,
            SavedModel::Classifier($model) => $expression,
        }
    };
}

/// A fitted model. It pickles as its model file, which is checked as it is read.
#[pyclass(frozen, module = "fitwright._fitwright")]
pub(crate) struct Model(pub(crate) SavedModel);

impl Model {
    fn any(&self) -> ModelRef<'_> {
        either!(&self.0, model => ModelRef::new(model))
    }

    fn classifier(&self) -> Result<&AnyClassifier> {
        match &self.0 {
            SavedModel::Classifier(model) => Ok(model),
            SavedModel::Regressor(_) => {
                Err(Error::new(ErrorKind::Unsupported, "this model is a regressor"))
            }
        }
    }

    /// Whether no wrapper changes what the final model gives.
    fn is_unadjusted(&self) -> bool {
        self.any().layers().all(
            |layer| !matches!(layer.view(), View::Wrapper(w) if w.adjustment != Adjustment::None),
        )
    }

    /// Runs something on the rows of `x`, once they are aligned to the model.
    fn on<R: Send>(
        &self,
        py: Python<'_>,
        x: &Input<'_>,
        job: &Job,
        work: impl FnOnce(&Features<'_>, &Context<'_>) -> Result<R> + Send,
    ) -> PyResult<R> {
        let x = x.rows()?;
        job.run_sized(py, x.size(), |cx| work(&x.into_aligned(self.any().schema())?, cx))
    }
}

/// Computes a block of rows at a time, so that a long prediction hears Ctrl-C.
fn by_block<R>(
    x: &Features<'_>,
    cx: &Context<'_>,
    compute: impl Fn(&Features<'_>) -> Result<R>,
) -> Result<Vec<R>> {
    const ROWS: usize = 1 << 16;
    if x.n_rows() <= ROWS {
        return Ok(vec![compute(x)?]);
    }
    let block = |start: usize| {
        cx.check()?;
        compute(&x.slice_rows(start..x.n_rows().min(start + ROWS))?)
            .map_err(|error| error.renumbered(|row| Some(start + row)))
    };
    (0..x.n_rows()).step_by(ROWS).map(block).collect()
}

fn stacked(blocks: Vec<Array2<f64>>) -> Result<Array2<f64>> {
    let mut blocks = blocks.into_iter();
    let mut all = blocks.next().unwrap_or_default();
    blocks
        .try_for_each(|block| all.append(ndarray::Axis(0), block.view()))
        .map_err(Error::other)?;
    Ok(all)
}

#[pymethods]
impl Model {
    #[new]
    fn from_bytes(py: Python<'_>, bytes: &[u8], job: Job) -> PyResult<Self> {
        job.run(py, |_| SavedModel::from_part(&Part::from_bytes(bytes)?, &REGISTRY)).map(Self)
    }

    #[staticmethod]
    fn load(py: Python<'_>, path: PathBuf, job: Job) -> PyResult<Self> {
        job.run(py, |_| REGISTRY.load(path)).map(Self)
    }

    fn __getnewargs__(&self) -> PyResult<(Vec<u8>, Unwatched)> {
        let bytes = either!(&self.0, model => model.to_part()).and_then(|part| part.to_bytes());
        Ok((bytes.map_err(exception)?, (None, None)))
    }

    fn save(&self, py: Python<'_>, path: PathBuf, job: Job) -> PyResult<()> {
        job.run(py, |_| either!(&self.0, model => model.save(path)))
    }

    fn to_onnx(&self, py: Python<'_>, job: Job) -> PyResult<Vec<u8>> {
        job.run(py, |_| either!(&self.0, model => model.to_onnx()))
    }

    fn save_onnx(&self, py: Python<'_>, path: PathBuf, job: Job) -> PyResult<()> {
        job.run(py, |_| either!(&self.0, model => model.save_onnx(path)))
    }

    /// Numbers, or positions in the classes.
    fn predict(&self, py: Python<'_>, x: Input<'_>, job: Job) -> PyResult<Py<PyAny>> {
        either!(&self.0, model => {
            let codes = self.on(py, &x, &job, |x, cx| Ok(by_block(x, cx, |x| model.compute(x))?.concat()))?;
            codes.into_pyarray(py).into_py_any(py)
        })
    }

    /// A regressor's predictions for rows that have offsets or an exposure.
    fn predict_rows(&self, py: Python<'_>, data: Data<'_>, job: Job) -> PyResult<Py<PyAny>> {
        let parts = data.parts()?;
        let predicted = job.run(py, |_| match &self.0 {
            SavedModel::Regressor(model) => {
                model.predict_rows(&parts.dataset(Some(model.schema()))?)
            }
            SavedModel::Classifier(_) => {
                Err(Error::new(ErrorKind::Unsupported, "only a regressor predicts with offsets"))
            }
        });
        predicted?.into_pyarray(py).into_py_any(py)
    }

    fn probabilities<'py>(&self, py: Python<'py>, x: Input<'_>, job: Job) -> PyResult<Matrix<'py>> {
        let compute = |x: &Features<'_>| self.classifier()?.compute_proba(x);
        Ok(self.on(py, &x, &job, |x, cx| stacked(by_block(x, cx, compute)?))?.into_pyarray(py))
    }

    fn scores<'py>(&self, py: Python<'py>, x: Input<'_>, job: Job) -> PyResult<Matrix<'py>> {
        let compute = |x: &Features<'_>| self.classifier()?.compute_scores(x);
        Ok(self.on(py, &x, &job, |x, cx| stacked(by_block(x, cx, compute)?))?.into_pyarray(py))
    }

    /// Whether the scores are log odds that decide the class, as scikit-learn expects of them.
    fn has_log_odds(&self) -> bool {
        let link = match self.any().final_model().view() {
            View::Linear(linear) => linear.link,
            View::Trees { link, .. } => link,
            _ => return false,
        };
        matches!(link, Link::Logit | Link::Softmax)
            && self.classifier().is_ok()
            && self.is_unadjusted()
    }

    /// A lower and an upper bound for each row.
    fn intervals<'py>(&self, py: Python<'py>, x: Input<'_>, job: Job) -> PyResult<Matrix<'py>> {
        let intervals = self.on(py, &x, &job, |x, _| match &self.0 {
            SavedModel::Regressor(model) => model.predict_intervals(x),
            SavedModel::Classifier(_) => {
                Err(Error::new(ErrorKind::Unsupported, "a classifier gives sets, not intervals"))
            }
        })?;
        Ok(Array2::from(intervals.iter().map(|i| [i.lower, i.upper]).collect::<Vec<_>>())
            .into_pyarray(py))
    }

    fn sets(&self, py: Python<'_>, x: Input<'_>, job: Job) -> PyResult<Vec<Vec<String>>> {
        self.on(py, &x, &job, |x, _| self.classifier()?.predict_sets(x))
    }

    /// The values by row, input column and output; each output's base; and the rows as numbers.
    fn shap<'py>(
        &self,
        py: Python<'py>,
        x: Input<'_>,
        job: Job,
    ) -> PyResult<(Bound<'py, PyArray3<f64>>, Vec<f64>, Matrix<'py>)> {
        let x = x.rows()?;
        let (shap, rows) = job.run(py, |cx| {
            let x = x.into_aligned(self.any().schema())?;
            ensure!(x.n_rows() > 0, Shape, "the data has 0 rows");
            Ok((
                either!(&self.0, model => Explainer::new(model))?.values_with(&x, cx)?,
                x.to_array()?,
            ))
        })?;
        Ok((shap.values().to_pyarray(py), shap.base().to_vec(), rows.into_pyarray(py)))
    }

    /// The slopes and intercepts of a linear model, and the names of its columns. There are none
    /// if a step rescales the columns, since they would pass for slopes in the original units.
    fn coefficients<'py>(&self, py: Python<'py>) -> Option<(Matrix<'py>, Vec<f64>, Vec<String>)> {
        let last = self.any().final_model();
        let View::Linear(linear) = last.view() else { return None };
        let rescales =
            self.any().steps().iter().any(|step| matches!(step.view(), StepView::Affine { .. }));
        let names =
            (0..last.schema().n_columns()).map(|column| last.schema().name(column).into_owned());
        (!rescales)
            .then(|| (linear.slopes.to_pyarray(py), linear.intercepts.to_vec(), names.collect()))
    }

    /// The names of the input columns, if they have any, and their number.
    fn inputs(&self) -> (Option<Vec<String>>, usize) {
        let schema = self.any().schema();
        (schema.names().map(<[_]>::to_vec), schema.n_columns())
    }

    /// Whether every input column is a bare number, with no conventions to read it by.
    fn takes_bare_numbers(&self) -> bool {
        let schema = self.any().schema();
        schema.categories().len() == 0
            && (0..schema.n_columns()).all(|column| schema.input(column).is_none())
    }

    fn classes_are_text(&self) -> bool {
        self.any().find::<Record>().is_some_and(|record| record.classes_are_text)
    }

    fn info(&self) -> PyResult<String> {
        to_json(&self.0.info())
    }

    fn diagnostics(&self, py: Python<'_>, job: Job) -> PyResult<String> {
        to_json(&job.run(py, |_| Ok(self.any().diagnostics()))?)
    }
}
