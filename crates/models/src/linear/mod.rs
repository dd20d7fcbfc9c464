//! Least squares, ridge, lasso, elastic net and quantile regression.

mod model;
mod path;
mod scores;
mod solution;

pub use model::{LinearModel, WHO};
pub use path::{LinearCvModel, LinearPath};
pub use scores::linear_scores;
pub use solution::Solution;
