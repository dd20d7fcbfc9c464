//! Fitting and scoring over the partitions of a Dask collection.

use fitwright::SavedModel;
use fitwright::core::metric::{self, AnyMetric};
use fitwright::core::partitioned::Partitioned;
use fitwright::core::{AnyStep, AnyTransform, PipelineModel, Record};
use fitwright::experiment::Classes;
use fitwright::prelude::*;
use pyo3::prelude::*;

use crate::REGISTRY;
use crate::data::Targets;
use crate::errors::{exception, parse_spec};
use crate::fit::{FittedStep, ensure_spreads, holds_numbers, prepared};
use crate::member::Member;
use crate::model::Model;
use crate::share::Share;
use crate::threads::Job;

/// Refuses by name what cannot be fitted over partitions, before any of them is computed.
#[pyfunction]
pub(crate) fn check_partitioned(spec: &str, role: &str) -> PyResult<()> {
    let spec = parse_spec(spec)?;
    let checked = match role {
        "step" => REGISTRY.build::<AnyStep<Regression>>(&spec).map(|s| s.check_partitioned()),
        "regression" => {
            REGISTRY.build::<AnyEstimator<Regression>>(&spec).map(|e| e.check_partitioned())
        }
        _ => REGISTRY.build::<AnyEstimator<Classes>>(&spec).map(|e| e.check_partitioned()),
    };
    checked.map_err(exception)?.map_err(|error| {
        let remedy = match ensure_spreads(&spec, role == "classification") {
            Ok(()) => {
                "if the rows fit in memory, `fit(X.compute(), y.compute(), client=client)` \
                       spreads its work over a cluster"
            }
            Err(_) => "if the rows fit in memory, pass `X.compute()`",
        };
        exception(Error::new(error.kind(), format!("{error}; {remedy}")))
    })
}

/// Fits the estimator of a spec, together with the other workers.
#[pyfunction]
pub(crate) fn fit_partitions(
    py: Python<'_>,
    spec: &str,
    share: Share,
    job: Job,
    member: Option<Member>,
) -> PyResult<Model> {
    let (spec, member) = (parse_spec(spec)?, member.as_ref());
    Ok(Model(match share.layout.classes {
        Some(_) => SavedModel::Classifier(fit_task(py, &spec, &share, &job, member)?),
        None => SavedModel::Regressor(fit_task(py, &spec, &share, &job, member)?),
    }))
}

fn fit_task<T: Targets>(
    py: Python<'_>,
    spec: &Spec,
    share: &Share,
    job: &Job,
    member: Option<&Member>,
) -> PyResult<AnyModel<T>> {
    let (layout, schema) = (&share.layout, share.layout.schema());
    share.run(py, schema, job, member, |partitions, workers, cx| {
        let mut estimator: AnyEstimator<T> = REGISTRY.build(spec)?;
        if !schema.is_none_or(holds_numbers) || (layout.has_missing && estimator.needs().imputing) {
            estimator = prepared(estimator);
        }
        let mut model = estimator.fit_partitions(partitions, workers, cx)?;
        // The first step's schema is what remembers how the cells were written.
        if let Some(schema) = schema {
            model =
                AnyModel::new(PipelineModel::new(AnyTransform::identity(schema.clone()), model));
        }
        let mut record = Record::of_rows(&estimator, layout.n_rows);
        (record.target, record.classes_are_text) = (layout.target.clone(), layout.classes_are_text);
        Ok(AnyModel::new(record.attach(model)))
    })
}

/// Fits a step that reads no targets. It also says whether the rows were bare numbers.
#[pyfunction]
pub(crate) fn fit_step_partitions(
    py: Python<'_>,
    spec: &str,
    share: Share,
    job: Job,
    member: Option<Member>,
) -> PyResult<(FittedStep, bool)> {
    let (spec, schema) = (parse_spec(spec)?, share.layout.schema());
    let step = share.run(py, schema, &job, member.as_ref(), |partitions, workers, cx| {
        let step: AnyStep<Regression> = REGISTRY.build(&spec)?;
        let step = step.fit_partitioned(&Partitioned::new(partitions, workers, cx)?, cx)?;
        let reader = schema.cloned().map(AnyTransform::identity);
        Ok(reader
            .into_iter()
            .fold(step, |step, first| AnyTransform::new(PipelineModel::new(first, step))))
    })?;
    Ok((FittedStep(step), schema.is_none()))
}

/// A model's score by the metric of a spec, on the rows of all workers.
#[pyfunction]
pub(crate) fn score_partitions(
    py: Python<'_>,
    model: &Model,
    metric: &str,
    share: Share,
    job: Job,
    member: Option<Member>,
) -> PyResult<f64> {
    let (spec, member) = (parse_spec(metric)?, member.as_ref());
    match &model.0 {
        SavedModel::Regressor(model) => score_task(py, model, &spec, &share, &job, member),
        SavedModel::Classifier(model) => score_task(py, model, &spec, &share, &job, member),
    }
}

fn score_task<T: Targets>(
    py: Python<'_>,
    model: &AnyModel<T>,
    spec: &Spec,
    share: &Share,
    job: &Job,
    member: Option<&Member>,
) -> PyResult<f64> {
    share.run(py, Some(model.schema()), job, member, |partitions, workers, cx| {
        let metric: AnyMetric<T> = REGISTRY.build(spec)?;
        metric::score_partitions(model, &metric, partitions, workers, cx)?.swap_remove(0)
    })
}
