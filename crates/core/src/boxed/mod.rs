//! Estimators, models and steps whose types are chosen at run time.
//!
//! The public traits have generic methods, so each box goes through a private trait that is
//! dyn-compatible and implemented for everything that implements the public one.

#[cfg(feature = "fit")]
mod estimator;
mod model;
#[cfg(feature = "fit")]
mod step;
mod transform;

#[cfg(feature = "fit")]
pub use estimator::AnyEstimator;
pub use model::{AnyClassifier, AnyModel, AnyRegressor};
#[cfg(feature = "fit")]
pub use step::AnyStep;
pub use transform::AnyTransform;
pub(crate) use transform::Identity;
