//! A model file's content, for whichever task it is.

use std::path::Path;

use fitwright::core::{FromPart, Part, Task};
use fitwright::prelude::*;
use fitwright::preprocess::MissingMarkers;

pub(super) enum Saved {
    Regressor(AnyRegressor),
    Classifier(AnyClassifier),
}

impl Saved {
    pub(super) fn load(path: &Path) -> Result<Self> {
        let part = Part::read(path)?;
        let regressor = AnyRegressor::from_part(&part, &fitwright::registry());
        let loaded = regressor.map(Self::Regressor).or_else(|as_regressor| {
            let registry = fitwright::registry();
            let both = format!("as a regressor: {as_regressor}; as a classifier");
            AnyClassifier::from_part(&part, &registry)
                .map(Self::Classifier)
                .map_err(|e| e.within(both))
        });
        loaded.map_err(|error| error.within(path.display()))
    }
}

/// The markers of missing values that the model's training table was read with.
pub(super) fn markers<T: Task>(model: &AnyModel<T>) -> &[String] {
    model.find().map(MissingMarkers::markers).unwrap_or_default()
}
