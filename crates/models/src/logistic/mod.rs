//! Logistic regression.

mod model;
mod path;

pub use model::{Fitted, LogisticModel};
pub use path::LogisticCvModel;

/// What messages call this estimator.
pub const NAME: &str = "logistic regression";
