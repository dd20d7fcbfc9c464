//! From `--model`, `--config` and `--set` to a spec.

use std::path::Path;

use clap::builder::{PossibleValue, PossibleValuesParser};
use fitwright::core::ensure;
use fitwright::core::registry::{Entry, Role};
use fitwright::core::spec::Value;
use fitwright::prelude::*;
use itertools::Itertools;

use crate::args::FitArgs;

/// The names that `--model` takes, each with its line of help.
pub(crate) fn names() -> PossibleValuesParser {
    let registry = fitwright::registry();
    let is_model = |entry: &&Entry| entry.role() == Role::Estimator && entry.name() != "pipeline";
    let models = registry.entries().iter().filter(is_model).unique_by(|entry| entry.name());
    models
        .map(|entry| PossibleValue::new(entry.name()).aliases(entry.alias()).help(entry.about()))
        .into()
}

impl FitArgs {
    /// What to fit: the model or the file's spec with every `--set`, inside any search. Beside
    /// it are the options of the experiment, if the file has any.
    pub(crate) fn spec(&self, grid: Option<&[(String, String)]>) -> Result<(Spec, Option<Value>)> {
        let mut spec = match &self.config {
            Some(path) => read_spec(path).map_err(|error| error.within(path.display()))?,
            None => {
                let is_named = self.model.is_some() || grid.is_none();
                ensure!(is_named, Setting("model"), "name the model to search with --model");
                let design = &self.experiment;
                let has_design =
                    [&design.exposure, &design.offset, &design.formula].iter().any(|o| o.is_some());
                ensure!(
                    self.model.is_some() || !has_design,
                    Setting("model"),
                    "with --exposure, --offset or --formula, name the model, as in --model glm"
                );
                let usual = if self.batches { "boost" } else { "auto" };
                Spec::new(self.model.as_deref().unwrap_or(usual))
            }
        };
        let options = spec.remove("experiment");
        let given = || self.set.iter().chain(grid.unwrap_or_default());
        let repeated = given().map(|(key, _)| key).duplicates().join("`, `");
        ensure!(repeated.is_empty(), Setting, "`{repeated}` is set more than once");
        ensure!(
            self.experiment.fold_column.is_none() || given().all(|(key, _)| key != "folds"),
            Setting("folds"),
            "give the setting `folds` or a fold column, not both"
        );
        self.set.iter().try_for_each(|(key, value)| spec.set(key, value.as_str()))?;
        if let Some(seconds) = self.seconds {
            let name = spec.model_name();
            ensure!(
                name == "auto",
                Setting("seconds"),
                "--seconds is the budget of auto; {name} has none"
            );
            ensure!(
                given().all(|(key, _)| key != "seconds"),
                Setting("seconds"),
                "`seconds` is set more than once"
            );
            spec.set("seconds", seconds)?;
        }
        if let Some(grid) = grid {
            let grid: Vec<_> = grid.iter().map(|(key, list)| [key.as_str(), list]).collect();
            spec = Spec::new("grid-search").with("estimator", spec).with("grid", grid);
        }
        Ok((spec, options))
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
