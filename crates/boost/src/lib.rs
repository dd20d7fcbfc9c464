//! Gradient-boosted trees: [`BoostRegressor`] and [`BoostClassifier`].
//!
//! They take missing values, categories and sparse features as they are, and need no scaling.
//! With no settings they choose their own number of rounds. The same seed gives the same bits on
//! any number of threads.
//!
//! ```
//! use fitwright_boost::prelude::*;
//!
//! let x: Vec<[f64; 2]> = (0..400).map(|i| [f64::from(i % 20), f64::from(i / 20)]).collect();
//! let y: Vec<bool> = x.iter().map(|[a, b]| a * b > 50.0).collect();
//! let model = BoostClassifier::new().fit(&Dataset::new(&x, &y)?)?;
//! assert_eq!(model.predict([[15.0, 15.0], [15.0, 1.0]])?.to_vec(), [true, false]);
//! # Ok::<(), Error>(())
//! ```

mod bins;
mod classifier;
mod fit;
mod grow;
mod keyed_random;
mod objective;
mod own_rows;
mod regressor;
mod reproducible_sum;
mod settings;
mod statistics;
mod threads;

use fitwright_core::{Label, Registry};
use serde::de::DeserializeOwned;

pub use classifier::BoostClassifier;
pub use fitwright_models::boost::{BoostClassifierModel, BoostRegressorModel, History};
pub use fitwright_objective::{CustomLoss, Derivatives, Link, Loss};
pub use regressor::BoostRegressor;
pub use settings::Monotone;

/// The names that a program needs to fit boosted trees.
pub mod prelude {
    pub use fitwright_core::prelude::*;

    pub use crate::{BoostClassifier, BoostRegressor, Loss, Monotone};
}

/// Adds this crate's estimators and models, with labels of type `L` for classifiers.
#[must_use]
pub fn register<L: Label + DeserializeOwned>(registry: Registry) -> Registry {
    registry.regressor::<BoostRegressor>().classifier::<BoostClassifier, L>()
}
