//! From `--model`, `--config` and `--set` to a spec.

use std::path::Path;

use clap::builder::{PossibleValue, PossibleValuesParser};
use fitwright::core::registry::{Entry, Role};
use fitwright::core::{Task, ensure};
use fitwright::experiment::Classes;
use fitwright::prelude::*;
use itertools::Itertools;

use crate::args::{FitArgs, TaskName, Tuning};

/// The names that `--model` takes, each with its line of help.
pub(crate) fn names() -> PossibleValuesParser {
    let registry = fitwright::registry();
    let is_model = |entry: &&Entry| entry.role() == Role::Estimator && entry.name() != "pipeline";
    let models = registry.entries().iter().filter(is_model).unique_by(|entry| entry.name());
    models
        .map(|entry| PossibleValue::new(entry.name()).aliases(entry.alias()).help(entry.about()))
        .into()
}

/// One model of each family, for `compare`.
pub(crate) fn families(task: TaskName) -> &'static [&'static str] {
    match task {
        TaskName::Regression => {
            &["baseline", "ols", "ridge-cv", "lasso-cv", "tree", "forest", "boost", "knn"]
        }
        TaskName::Classification => &["baseline", "logistic", "tree", "forest", "boost", "knn"],
    }
}

impl FitArgs {
    /// What to fit: the model or the file's spec with every `--set`, inside any search.
    pub(crate) fn spec(&self, tuning: Option<&Tuning>) -> Result<Spec> {
        let mut spec = match &self.config {
            Some(path) => read_spec(path).map_err(|error| error.within(path.display()))?,
            None => Spec::new(self.model.clone().unwrap_or_default()),
        };
        let given = || self.set.iter().chain(tuning.iter().flat_map(|tuning| &tuning.grid));
        let repeated = given().map(|(key, _)| key).duplicates().join("`, `");
        ensure!(repeated.is_empty(), Setting, "`{repeated}` is set more than once");
        ensure!(
            self.experiment.fold_column.is_none() || given().all(|(key, _)| key != "folds"),
            Setting("folds"),
            "give the setting `folds` or a fold column, not both"
        );
        self.set.iter().try_for_each(|(key, value)| spec.set(key, value.as_str()))?;
        if let Some(Tuning { grid, metric }) = tuning {
            let grid: Vec<_> = grid.iter().map(|(key, list)| [key.as_str(), list]).collect();
            spec = Spec::new("grid-search").with("estimator", spec).with("grid", grid);
            spec = metric.iter().fold(spec, |spec, metric| spec.with("metric", metric.as_str()));
        }
        Ok(fitwright::registry().seeded(&spec, self.experiment.seed))
    }
}

/// A JSON object starts with a brace, which no TOML document does.
fn read_spec(path: &Path) -> Result<Spec> {
    let text = std::fs::read_to_string(path)?;
    let text = text.trim_start_matches('\u{feff}');
    match text.trim_start().starts_with('{') {
        true => serde_json::from_str(text).map_err(|error| Error::wrap(ErrorKind::Format, error)),
        false => toml::from_str(text).map_err(|error| Error::wrap(ErrorKind::Format, error)),
    }
}

/// The task of a spec whose model, settings or metric suit only one.
pub(crate) fn only_task(spec: &Spec) -> Option<TaskName> {
    match (build::<Regression>(spec), build::<Classes>(spec)) {
        (Ok(_), Err(_)) => Some(TaskName::Regression),
        (Err(_), Ok(_)) => Some(TaskName::Classification),
        // The task in which a setting is at fault, and not the model's name, gives the better message.
        (Err(a), Err(b)) if a.setting().is_some() != b.setting().is_some() => {
            Some(if a.setting().is_some() {
                TaskName::Regression
            } else {
                TaskName::Classification
            })
        }
        _ => None,
    }
}

pub(crate) fn build<T: Task>(spec: &Spec) -> Result<AnyEstimator<T>> {
    fitwright::registry().build(spec)
}
