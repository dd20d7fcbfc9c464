//! Loading any composition of built-in parts.

use std::path::Path;

use crate::registry::BUILT_IN;
use fitwright_core::{AnyClassifier, AnyRegressor, FromPart, Label, Part, Registry, Result};
use serde::de::DeserializeOwned;

use crate::Info;

/// Loading a model without spelling its type.
pub trait LoadAny: Sized {
    /// Reads a model file that holds any composition of this crate's steps and models.
    ///
    /// # Errors
    /// If the file cannot be read, is damaged, is from a newer version, or is for another task.
    fn load(path: impl AsRef<Path>) -> Result<Self>;

    /// Reads the bytes of such a file, as from `include_bytes!` or a download.
    fn from_bytes(bytes: &[u8]) -> Result<Self>;
}

impl LoadAny for AnyRegressor {
    fn load(path: impl AsRef<Path>) -> Result<Self> {
        BUILT_IN.load(path)
    }

    fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Self::from_part(&Part::from_bytes(bytes)?, &BUILT_IN)
    }
}

impl<L: Label + DeserializeOwned> LoadAny for AnyClassifier<L> {
    fn load(path: impl AsRef<Path>) -> Result<Self> {
        crate::registry_for::<L>().load(path)
    }

    fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Self::from_part(&Part::from_bytes(bytes)?, &crate::registry_for::<L>())
    }
}

/// The model in a file, for whichever task it is.
#[derive(Debug, Clone)]
pub enum SavedModel {
    /// A model of numbers.
    Regressor(AnyRegressor),
    /// A model of classes.
    Classifier(AnyClassifier),
}

impl SavedModel {
    /// The model, made ready to score single requests.
    #[cfg(feature = "serve")]
    pub fn scorer(&self) -> fitwright_serve::Scorer {
        match self {
            Self::Regressor(model) => fitwright_serve::Scorer::new(model),
            Self::Classifier(model) => fitwright_serve::Scorer::new(model),
        }
    }

    /// What the model says of itself.
    pub fn info(&self) -> Info {
        match self {
            Self::Regressor(model) => Info::of(model),
            Self::Classifier(model) => Info::of(model),
        }
    }
}

impl FromPart for SavedModel {
    const KIND: &'static str = "any model";

    fn from_part(part: &Part, registry: &Registry) -> Result<Self> {
        registry.read_either(part, Self::Regressor, Self::Classifier)
    }
}

impl LoadAny for SavedModel {
    fn load(path: impl AsRef<Path>) -> Result<Self> {
        BUILT_IN.load(path)
    }

    fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Self::from_part(&Part::from_bytes(bytes)?, &BUILT_IN)
    }
}
