//! Estimators, models and steps whose types are chosen at run time.
//!
//! The public traits have generic methods, so each box goes through a private trait that is
//! dyn-compatible and implemented for everything that implements the public one.

mod estimator;
mod model;
mod step;
mod transform;

pub use estimator::AnyEstimator;
pub use model::{AnyClassifier, AnyModel, AnyRegressor};
pub use step::AnyStep;
pub use transform::AnyTransform;
pub(crate) use transform::Identity;
