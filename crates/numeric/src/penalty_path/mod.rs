//! Fits along a grid of penalties, and choosing among them by cross-validation.
//!
//! Ridge, the lasso, the elastic net, logistic regression and generalized linear models all use
//! this one driver, [`PathSearch`], and return its one result, [`CvModel`]. Each supplies a
//! [`PathProblem`] that fits a grid, and a [`PathModel`] that says how its fits are stored.

mod search;

use fitwright_core::{Result, ensure};
pub use fitwright_models::penalty_path::*;
pub use search::{FoldScores, PathProblem, PathSearch};

/// Refuses a strength that is negative or not finite.
pub fn check_alpha(alpha: f64) -> Result<()> {
    let is_valid = (0.0..f64::INFINITY).contains(&alpha);
    ensure!(is_valid, Setting("alpha"), "alpha must be finite and not negative, but is {alpha}");
    Ok(())
}

/// These values from the largest down, without repeats.
pub fn descending(mut values: Vec<f64>) -> Vec<f64> {
    values.sort_by(|a, b| b.total_cmp(a));
    values.dedup();
    values
}

/// `count` numbers in equal ratios, from `first` to `first · ratio`.
pub fn log_spaced(first: f64, ratio: f64, count: usize) -> Vec<f64> {
    (0..count).map(|k| first * ratio.powf(k as f64 / (count.max(2) - 1) as f64)).collect()
}
