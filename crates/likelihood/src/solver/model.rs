//! The quadratic model of the loss, from which every step and every estimate of the gap comes.

use fitwright_core::Result;

use crate::problem::Iterate;

/// The factor by which an approximate Hessian is allowed to understate the gap.
pub(super) const SAFETY_FACTOR: f64 = 100.0;
/// The same, for a model that knows nothing of how the columns are correlated.
pub(super) const DIAGONAL_SAFETY_FACTOR: f64 = 1e10;

/// The step to the minimum of a quadratic model.
pub(super) struct Step {
    pub(super) direction: Vec<f64>,
    /// The objective's derivative along the direction. It is negative.
    pub(super) slope: f64,
    /// How far the objective is above its minimum: the model's decrease, times a safety factor.
    pub(super) gap: f64,
    /// Whether it is an exact Newton step, which is worth taking even after convergence.
    pub(super) exact: bool,
}

/// A quadratic model of the loss.
pub(super) trait QuadraticModel {
    /// The next step. A gap within `target` ends the fit, so the model verifies such a one.
    fn propose(&mut self, at: &Iterate, target: f64) -> Result<Step>;

    /// The secant update, from a step that was made and the change in the loss's gradient.
    fn update(&mut self, moved: Vec<f64>, change: Vec<f64>);

    /// Discards the Hessian, after other work of this `cost` has moved the iterate.
    fn reset(&mut self, cost: f64);
}
