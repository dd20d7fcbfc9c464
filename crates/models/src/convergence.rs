//! How an iterative fit ended.

use serde::{Deserialize, Serialize};

/// How a fit ended.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Convergence {
    /// The summed, weighted loss plus the penalty.
    pub objective: f64,
    /// The estimated distance from the optimum, as a share of the objective.
    pub gap: f64,
    /// The number of steps, or for saga of epochs.
    pub iterations: usize,
    /// Whether the gap is within `tol`. Only a fixed budget gives a model for which it is not.
    pub converged: bool,
}
