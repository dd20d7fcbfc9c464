//! Generalized linear models.

mod model;
mod scores;

pub use model::GlmModel;
pub use scores::{Coefficients, LinearScores};

/// What messages call these estimators.
pub const NAME: &str = "a GLM";
