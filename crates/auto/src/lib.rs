//! The best model that a given time allows, from a raw table.
//!
//! [`AutoRegressor`] and [`AutoClassifier`] prepare the columns, work through a portfolio of
//! estimators, and blend those that help.
//!
//! ```
//! use fitwright_auto::prelude::*;
//! use fitwright_core::prelude::*;
//!
//! let model = AutoClassifier::new().max_candidates(2).fit(&fitwright_datasets::penguins())?;
//! println!("{}", model.leaderboard());
//! # Ok::<(), Error>(())
//! ```

mod assemble;
mod candidate;
mod clock;
mod derived;
mod estimator;
mod interrupt;
mod portfolio;
mod search;

pub use estimator::{AutoClassifier, AutoRegressor};
use fitwright_core::{Label, Registry};
pub use fitwright_models::ensemble::AutoModel;
pub use interrupt::Interruption;

/// The two estimators.
pub mod prelude {
    pub use crate::{AutoClassifier, AutoRegressor};
}

/// Adds the two estimators, for classes of type `L`. Their members come from the crates for
/// preprocessing, ensembles, boosting, networks, and linear and logistic models, which a registry
/// needs too in order to load a model.
#[must_use]
pub fn register<L: Label>(registry: Registry) -> Registry {
    registry.regressor::<AutoRegressor>().classifier::<AutoClassifier, L>()
}
