//! Exact k-nearest-neighbour classification and regression.
//!
//! ```
//! use fitwright_neighbors::prelude::*;
//!
//! let data = Dataset::new([[0.0], [1.0], [5.0]], [10.0, 20.0, 90.0])?;
//! let model = KnnRegressor::new().n_neighbors(2).fit(&data)?;
//! assert_eq!(model.predict_one(&[0.2])?, 15.0);
//! # Ok::<(), Error>(())
//! ```
//!
//! The neighbours are those that a plain loop in `f64` finds, whichever way they are searched for.
//! Rows that tie for the last places share them, so the order of the rows does not matter.

mod classifier;
mod index;
mod regressor;
mod settings;
mod ties;
mod voters;

pub use classifier::{KnnClassifier, KnnClassifierModel};
use fitwright_core::{Label, Registry};
pub use regressor::{KnnRegressor, KnnRegressorModel};
use serde::de::DeserializeOwned;
pub use settings::{Distance, NeighborSearch, NeighborWeights};
pub use voters::Neighbors;

/// The estimators and their settings.
pub mod prelude {
    pub use fitwright_core::prelude::*;

    pub use crate::{Distance, KnnClassifier, KnnRegressor, NeighborSearch, NeighborWeights};
}

/// Adds this crate's estimators and models, with labels of type `L` for classifiers.
#[must_use]
pub fn register<L: Label + DeserializeOwned>(registry: Registry) -> Registry {
    registry.regressor::<KnnRegressor>().classifier::<KnnClassifier, L>()
}
