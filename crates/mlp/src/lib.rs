//! Small neural networks for tables: multilayer perceptrons on embedded columns.
//!
//! ```
//! use fitwright_mlp::prelude::*;
//!
//! let penguins = fitwright_datasets::penguins();
//! let model = MlpClassifier::new().epochs(5).fit(&penguins)?;
//! assert_eq!(model.predict(&penguins)?[0], "Adelie");
//! # Ok::<(), Error>(())
//! ```

mod embed;
mod estimator;
mod layers;
mod loss;
mod optimize;
mod train;

pub use estimator::{MlpClassifier, MlpRegressor};
use fitwright_core::{Label, Registry};
pub use fitwright_models::mlp::MlpModel;
use serde::de::DeserializeOwned;

/// The two estimators, and the core's prelude.
pub mod prelude {
    pub use fitwright_core::prelude::*;

    pub use crate::{MlpClassifier, MlpRegressor};
}

/// Adds this crate's estimators and models, with labels of type `L` for classifiers.
#[must_use]
pub fn register<L: Label + DeserializeOwned>(registry: Registry) -> Registry {
    registry.regressor::<MlpRegressor>().classifier::<MlpClassifier, L>()
}
