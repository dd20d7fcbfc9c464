//! A step followed by another step or an estimator.

mod model;

#[cfg(feature = "fit")]
mod estimator;
#[cfg(feature = "fit")]
mod refit;

#[cfg(feature = "fit")]
pub use estimator::Pipeline;
pub use model::PipelineModel;
