//! Loading any composition of built-in parts.

use std::path::Path;

use fitwright_core::{AnyClassifier, AnyRegressor, Label, Result};
use serde::de::DeserializeOwned;

/// Loading a model without spelling its type.
pub trait LoadAny: Sized {
    /// Reads a model file that holds any composition of this crate's steps and models.
    ///
    /// # Errors
    /// If the file cannot be read, is damaged, is from a newer version, or is for another task.
    fn load(path: impl AsRef<Path>) -> Result<Self>;
}

impl LoadAny for AnyRegressor {
    fn load(path: impl AsRef<Path>) -> Result<Self> {
        crate::registry().load(path)
    }
}

impl<L: Label + DeserializeOwned> LoadAny for AnyClassifier<L> {
    fn load(path: impl AsRef<Path>) -> Result<Self> {
        crate::registry_for::<L>().load(path)
    }
}
