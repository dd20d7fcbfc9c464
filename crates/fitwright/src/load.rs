//! Loading any composition of built-in parts.

use std::path::Path;

use fitwright_core::{
    AnyClassifier, AnyRegressor, Classification, Label, Loader, Regression, Result,
};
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
        regressor_loader().load(path)
    }
}

impl<L: Label + DeserializeOwned> LoadAny for AnyClassifier<L> {
    fn load(path: impl AsRef<Path>) -> Result<Self> {
        classifier_loader::<L>().load(path)
    }
}

/// The loader that knows every built-in step and regressor, to which you can add your own.
pub fn regressor_loader() -> Loader {
    with_steps(&[
        Loader::wrappers::<Regression>,
        fitwright_metrics::register_regressors,
        fitwright_preprocess::register_regressors,
        #[cfg(feature = "boost")]
        fitwright_boost::register_regressors,
        #[cfg(feature = "calibrate")]
        fitwright_calibrate::register_regressors,
        #[cfg(feature = "linear")]
        fitwright_linear::register_regressors,
        #[cfg(feature = "neighbors")]
        fitwright_neighbors::register_regressors,
        #[cfg(feature = "tree")]
        fitwright_tree::register_regressors,
    ])
}

/// The loader that knows every built-in step and classifier, to which you can add your own.
pub fn classifier_loader<L: Label + DeserializeOwned>() -> Loader {
    with_steps(&[
        Loader::wrappers::<Classification<L>>,
        fitwright_metrics::register_classifiers::<L>,
        #[cfg(feature = "boost")]
        fitwright_boost::register_classifiers::<L>,
        #[cfg(feature = "calibrate")]
        fitwright_calibrate::register_classifiers::<L>,
        #[cfg(feature = "logistic")]
        fitwright_logistic::register_classifiers::<L>,
        #[cfg(feature = "neighbors")]
        fitwright_neighbors::register_classifiers::<L>,
        #[cfg(feature = "tree")]
        fitwright_tree::register_classifiers::<L>,
    ])
}

fn with_steps(models: &[fn(Loader) -> Loader]) -> Loader {
    let steps = fitwright_preprocess::register_steps(Loader::new());
    models.iter().fold(steps, |loader, register| register(loader))
}
