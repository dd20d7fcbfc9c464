//! What the registry holds, from which Python makes its classes.

use std::sync::Arc;

use fitwright::core::metric::{AnyMetric, Labels, Metric, Metrics, Probabilities, Scores, Values};
use fitwright::core::registry::{Entry, Role};
use fitwright::core::spec::{Kind, SettingInfo, Value};
use fitwright::core::split::Splitter;
use fitwright::core::{AnyStep, Learns, Needs, Task};
use fitwright::experiment::Classes;
use fitwright::prelude::*;
use pyo3::prelude::*;
use serde::Serialize;

use crate::REGISTRY;
use crate::errors::{parse_spec, to_json};

#[derive(Serialize)]
struct Description {
    name: &'static str,
    type_name: &'static str,
    about: &'static str,
    role: Role,
    /// `regression` or `classification`.
    task: &'static str,
    /// What a metric measures.
    input: Option<&'static str>,
    /// The settings that have no default. They come first.
    required: Vec<&'static str>,
    settings: Vec<SettingInfo>,
    defaults: Option<Spec>,
}

/// Every entry of the registry, as JSON.
#[pyfunction]
pub(crate) fn entries() -> PyResult<String> {
    let describe = |entry: &Entry| {
        describe::<Regression>(entry, "regression")
            .or_else(|| describe::<Classes>(entry, "classification"))
    };
    to_json(&REGISTRY.entries().iter().filter_map(describe).collect::<Vec<_>>())
}

/// Nothing, if the entry is for the other task.
fn describe<T: Task>(entry: &Entry, task: &'static str) -> Option<Description> {
    let mut required = entry.arguments();
    required.retain(|argument| !matches!(argument.kind, Kind::Optional(_)));
    let least = required.iter().fold(Spec::new(entry.name()), |spec, argument| {
        spec.with(argument.name, placeholder(&argument.kind))
    });
    let defaults = match entry.role() {
        Role::Estimator if entry.builds::<AnyEstimator<T>>() => {
            REGISTRY.build::<AnyEstimator<T>>(&least).spec()
        }
        Role::Step if entry.builds::<AnyStep<T>>() => {
            REGISTRY.build(&least).and_then(|step: AnyStep<T>| step.spec())
        }
        Role::Splitter => {
            REGISTRY.build(&least).and_then(|splitter: Arc<dyn Splitter>| splitter.spec())
        }
        Role::Metric if entry.builds::<AnyMetric<T>>() => (REGISTRY.build(&least))
            .and_then(|metric: AnyMetric<T>| Ok(Metrics::<AnyModel<T>>::specs(&metric)?.remove(0))),
        _ => return None,
    };
    let inputs = [
        ("values", entry.builds::<Arc<dyn Metric<Input = Values>>>()),
        ("labels", entry.builds::<Arc<dyn Metric<Input = Labels>>>()),
        ("scores", entry.builds::<Arc<dyn Metric<Input = Scores>>>()),
        ("probabilities", entry.builds::<Arc<dyn Metric<Input = Probabilities>>>()),
    ];
    Some(Description {
        name: entry.name(),
        type_name: entry.type_name(),
        about: entry.about(),
        role: entry.role(),
        task,
        input: inputs.into_iter().find_map(|(input, is_it)| is_it.then_some(input)),
        required: required.iter().map(|argument| argument.name).collect(),
        settings: entry.settings(),
        defaults: defaults.ok().filter(|spec| spec.name() == entry.name()),
    })
}

/// Any value that lets a wrapper be built, so that its other defaults can be read.
fn placeholder(kind: &Kind) -> Value {
    match kind {
        Kind::Estimator => "baseline".into(),
        Kind::Metric => "accuracy".into(),
        Kind::Names(names) => names[0].into(),
        Kind::List(of) if **of == Kind::Estimator => ["baseline"].into(),
        _ => Value::List(Vec::new()),
    }
}

/// Whether an estimator or step takes missing values, and whether it reads the targets. Both are
/// false for a spec that cannot be built, whose error comes when it is fitted.
#[pyfunction]
pub(crate) fn needs(spec: &str) -> PyResult<(bool, bool)> {
    fn of<T: Task>(spec: &Spec) -> Result<(bool, bool)> {
        let of_step = |step: AnyStep<T>| {
            (!step.needs(Needs::NOTHING).imputing, step.learns() == Learns::Targets)
        };
        (REGISTRY.build(spec).map(|estimator: AnyEstimator<T>| (!estimator.needs().imputing, true)))
            .or_else(|_| REGISTRY.build(spec).map(of_step))
    }
    let spec = parse_spec(spec)?;
    Ok(of::<Regression>(&spec).or_else(|_| of::<Classes>(&spec)).unwrap_or_default())
}
