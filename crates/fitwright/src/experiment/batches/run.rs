//! The result of an experiment in batches.

use std::fmt;
use std::path::Path;

use fitwright_core::text::printable;
use fitwright_core::{Predict, Result};
use serde::{Serialize, Serializer};
use serde_json::Value;

use crate::SavedModel;
use crate::experiment::summary::{MOST_TERMS, settings_phrase};
use crate::experiment::{Coefficients, ScoreTable};

/// What [`fit_in_batches`](crate::experiment::ExperimentOptions::fit_in_batches) gives. It prints
/// and serialises as a [`Run`](crate::experiment::Run) does, with the task, the notes, the scores,
/// the settings that were chosen and any coefficients.
#[derive(Debug, Clone)]
pub struct BatchRun {
    pub(super) model: SavedModel,
    pub(super) headline: String,
    pub(super) notes: Vec<String>,
    pub(super) scores: ScoreTable,
    pub(super) settings: Vec<(&'static str, f64)>,
    pub(super) coefficients: Coefficients,
    pub(super) json: Value,
}

impl BatchRun {
    /// The fitted model.
    pub fn model(&self) -> &SavedModel {
        &self.model
    }

    /// Its scores.
    pub fn scores(&self) -> &ScoreTable {
        &self.scores
    }

    /// Its coefficients, if it is linear.
    pub fn coefficients(&self) -> &Coefficients {
        &self.coefficients
    }

    /// Saves the model.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        match &self.model {
            SavedModel::Regressor(model) => model.save(path),
            SavedModel::Classifier(model) => model.save(path),
        }
    }
}

impl fmt::Display for BatchRun {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&printable(&self.headline))?;
        self.notes.iter().try_for_each(|note| write!(f, "\n{}", printable(note)))?;
        let sections = [
            Some(self.scores.to_string()),
            settings_phrase(&self.settings),
            self.coefficients
                .intercept()
                .map(|_| self.coefficients.largest(MOST_TERMS).to_string()),
        ];
        sections.iter().flatten().try_for_each(|section| write!(f, "\n\n{section}"))
    }
}

impl Serialize for BatchRun {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.json.serialize(serializer)
    }
}
