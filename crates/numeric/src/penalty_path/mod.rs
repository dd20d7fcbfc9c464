//! Fits along a grid of penalties, and choosing among them by cross-validation.
//!
//! Ridge, the lasso, the elastic net, logistic regression and generalized linear models all use
//! this one driver, [`PathSearch`], and return its one result, [`CvModel`]. Each supplies a
//! [`PathProblem`] that fits a grid, and a [`PathModel`] that says how its fits are stored.

mod model;
mod path;
mod results;
mod search;

use std::fmt::Debug;

use fitwright_core::{Part, Persist, Predict, Result, ensure};
pub use model::CvModel;
pub use path::{FailedAlpha, PenaltyPath};
pub use results::{CvPoint, CvResults, GridEnd, PenaltyName};
pub use search::{FoldScores, PathProblem, PathSearch};
use serde::Serialize;
use serde::de::DeserializeOwned;

/// Strengths of a penalty in descending order, with an elastic net's `l1_ratio`.
#[derive(Debug, Clone)]
pub struct Grid {
    /// The share of the penalty that is L1, unless the estimator has no such setting.
    pub l1_ratio: Option<f64>,
    /// The strengths.
    pub alphas: Vec<f64>,
}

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

/// The outcome at each penalty of a grid. One may fail while the others stand.
pub type Fits<M> = Vec<Result<<M as PathModel>::Fit>>;

/// A model that can be one of a [`PenaltyPath`].
pub trait PathModel: Predict + Persist + Debug + PartialEq {
    /// What differs between the models of a path, in a compact form.
    type Fit: Debug + Clone + PartialEq + Serialize + DeserializeOwned + Send + Sync;
    /// The tag of its [`CvModel`] in a model file.
    const CV_KIND: &'static str;

    /// The model of another fit to the same rows.
    fn with_fit(&self, alpha: f64, l1_ratio: Option<f64>, fit: &Self::Fit) -> Self;

    /// The slopes that a fit stores, with their positions. Any others are zero.
    fn slopes_of(fit: &Self::Fit) -> impl Iterator<Item = (usize, f64)>;

    /// A fit's intercepts.
    fn intercepts_of(fit: &Self::Fit) -> &[f64];

    /// Checks that a fit from a file is one for this model's columns.
    fn validate_fit(&self, fit: &Self::Fit) -> Result<()>;

    /// Reads a [`CvModel`] that was saved in a layout of this family's own, if the part is one.
    fn from_earlier_layout(_: &Part) -> Option<Result<CvModel<Self>>>
    where
        Self: DeserializeOwned,
    {
        None
    }
}
