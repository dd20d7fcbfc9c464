//! Fitting estimators and steps, and making folds.

use std::sync::Arc;

use fitwright::SavedModel;
use fitwright::core::partitioned::Workers;
use fitwright::core::split::Splitter;
use fitwright::core::view::StepRef;
use fitwright::core::{AnyStep, AnyTransform, FeatureKind, FromPart, Part, Record, Schema};
use fitwright::experiment::Classes;
use fitwright::prelude::*;
use numpy::{IntoPyArray, PyArray1};
use pyo3::prelude::*;

use crate::REGISTRY;
use crate::data::{Data, Parts, Targets};
use crate::errors::{exception, parse_spec};
use crate::input::Input;
use crate::member::{Member, run_as};
use crate::model::Model;
use crate::output::{Output, output};
use crate::threads::{Job, Unwatched};

/// Above this many values, a record has no hash: the pass would show beside a least-squares fit.
const MAX_HASHED: usize = 1 << 22;

/// Fits the estimator of a spec. A `member` shares the work with others that have the same rows.
#[pyfunction]
pub(crate) fn fit(
    py: Python<'_>,
    spec: &str,
    data: Data<'_>,
    validation: Option<Data<'_>>,
    job: Job,
    member: Option<Member>,
) -> PyResult<Model> {
    let (spec, parts) = (parse_spec(spec)?, data.parts()?);
    let validation = validation.as_ref().map(Data::parts).transpose()?;
    let (target, classes_are_text) = (data.target.clone(), data.classes_are_text);
    let describe = |mut record: Record| {
        (record.target, record.classes_are_text) = (target, classes_are_text);
        record
    };
    let work = |workers: Workers<'_>, cx: &Context<'_>| {
        let rows = (parts, validation);
        match rows.0.codes {
            Some(_) => fit_task(&spec, rows, describe, workers, cx).map(SavedModel::Classifier),
            None => fit_task(&spec, rows, describe, workers, cx).map(SavedModel::Regressor),
        }
    };
    let saved = match &member {
        Some(member) => run_as(py, Some(member), &job, &job.own_pool()?, work),
        None => job.run(py, |cx| work(Workers::ALONE, cx)),
    };
    saved.map(Model)
}

/// Refuses by name an estimator that has no work to spread over a cluster.
#[pyfunction]
pub(crate) fn check_spreads(spec: &str, classifies: bool) -> PyResult<()> {
    ensure_spreads(&parse_spec(spec)?, classifies).map_err(exception)
}

pub(crate) fn ensure_spreads(spec: &Spec, classifies: bool) -> Result<()> {
    match classifies {
        true => REGISTRY.build::<AnyEstimator<Classes>>(spec)?.check_spreads(),
        false => REGISTRY.build::<AnyEstimator<Regression>>(spec)?.check_spreads(),
    }
}

pub(crate) fn holds_numbers(schema: &Schema) -> bool {
    let mut kinds = (0..schema.n_columns()).map(|column| schema.kind(column));
    kinds.all(|kind| matches!(kind, FeatureKind::Number | FeatureKind::Boolean))
}

/// A frame's columns are prepared as in an experiment, but never rescaled: a penalty then means
/// what it means on an array.
pub(crate) fn prepared<T: Targets>(estimator: AnyEstimator<T>) -> AnyEstimator<T> {
    Prepared::new(estimator).scale(false).boxed()
}

fn fit_task<'a, T: Targets>(
    spec: &Spec,
    (parts, validation): (Parts<'a>, Option<Parts<'a>>),
    describe: impl FnOnce(Record) -> Record,
    workers: Workers<'_>,
    cx: &Context<'_>,
) -> Result<AnyModel<T>> {
    let mut estimator: AnyEstimator<T> = REGISTRY.build(spec)?;
    let mut data: Dataset<'_, T> = parts.dataset(None)?;
    if let Some(validation) = validation {
        let validation =
            validation.dataset(Some(data.schema())).map_err(|e| e.within("validation rows"))?;
        data = data.with_validation(&validation)?;
    }
    let x = data.features();
    let fit = |estimator: &AnyEstimator<T>| match workers.is_alone() {
        true => estimator.fit_with(&data, cx),
        false => estimator.fit_spread(&data, workers, cx),
    };
    // Missing values are looked for only once the estimator objects, to spare a pass over the rows.
    let as_given = holds_numbers(x.schema()).then(|| fit(&estimator));
    let needs_steps = |error: &Error| {
        error.kind() == ErrorKind::Data && x.schema().names().is_some() && x.has_missing()
    };
    let model = match as_given.filter(|fitted| !fitted.as_ref().is_err_and(needs_steps)) {
        Some(fitted) => fitted?,
        None => {
            estimator = prepared(estimator);
            fit(&estimator)?
        }
    };
    let is_small = data.n_rows().saturating_mul(data.n_columns()) <= MAX_HASHED;
    let record =
        if is_small { Record::new(&estimator, &data) } else { Record::unhashed(&estimator, &data) };
    Ok(AnyModel::new(describe(record).attach(model)))
}

/// Fits the step of a spec. With `transform`, it also gives the training rows for the next step.
#[pyfunction]
pub(crate) fn fit_step(
    py: Python<'_>,
    spec: &str,
    data: Data<'_>,
    transform: bool,
    job: Job,
) -> PyResult<(FittedStep, Option<Output>)> {
    fn fit_task<T: Targets>(
        spec: &Spec,
        parts: Parts<'_>,
        transform: bool,
        cx: &Context<'_>,
    ) -> Result<(AnyTransform, Option<Features<'static>>)> {
        let (step, data): (AnyStep<T>, _) = (REGISTRY.build(spec)?, parts.dataset(None)?);
        match transform {
            true => step.fit_transform(&data, cx).map(|(fitted, x)| (fitted, Some(x.into_owned()))),
            false => Ok((step.fit_with(&data, cx)?, None)),
        }
    }
    let (spec, parts) = (parse_spec(spec)?, data.parts()?);
    let (fitted, x) = job.run(py, |cx| match parts.codes {
        Some(_) => fit_task::<Classes>(&spec, parts, transform, cx),
        None => fit_task::<Regression>(&spec, parts, transform, cx),
    })?;
    Ok((FittedStep(fitted), x.map(|x| output(py, x)).transpose()?))
}

/// A fitted preprocessing step.
#[pyclass(frozen, module = "fitwright._fitwright")]
pub(crate) struct FittedStep(pub(crate) AnyTransform);

#[pymethods]
impl FittedStep {
    #[new]
    fn from_bytes(py: Python<'_>, bytes: &[u8], job: Job) -> PyResult<Self> {
        job.run(py, |_| AnyTransform::from_part(&Part::from_bytes(bytes)?, &REGISTRY)).map(Self)
    }

    fn __getnewargs__(&self) -> PyResult<(Vec<u8>, Unwatched)> {
        Ok((self.0.to_part().and_then(|part| part.to_bytes()).map_err(exception)?, (None, None)))
    }

    fn transform(&self, py: Python<'_>, x: Input<'_>, job: Job) -> PyResult<Output> {
        let x = x.rows()?;
        output(py, job.run_sized(py, x.size(), |_| Ok(self.0.transform(x)?.into_owned()))?)
    }

    /// The names of the input columns, if they have any, and their number.
    fn inputs(&self) -> (Option<Vec<String>>, usize) {
        (self.0.schema().names().map(<[_]>::to_vec), self.0.schema().n_columns())
    }

    fn outputs(&self, py: Python<'_>, job: Job) -> PyResult<Vec<String>> {
        let schema = job.run(py, |_| StepRef::new(&self.0).output())?;
        Ok((0..schema.n_columns()).map(|column| schema.name(column).into_owned()).collect())
    }
}

type Positions<'py> = Bound<'py, PyArray1<usize>>;

/// The training and test rows of each fold that the splitter of a spec makes.
#[pyfunction]
pub(crate) fn folds<'py>(
    py: Python<'py>,
    spec: &str,
    data: Data<'_>,
    job: Job,
) -> PyResult<Vec<(Positions<'py>, Positions<'py>)>> {
    let (spec, parts) = (parse_spec(spec)?, data.parts()?);
    let folds = job.run(py, |_| {
        let splitter: Arc<dyn Splitter> = REGISTRY.build(&spec)?;
        match parts.codes {
            Some(_) => parts.dataset::<Classes>(None)?.folds(&splitter),
            None => parts.dataset::<Regression>(None)?.folds(&splitter),
        }
    })?;
    Ok(folds
        .iter()
        .map(|fold| (fold.train().into_pyarray(py), fold.test().to_vec().into_pyarray(py)))
        .collect())
}
