//! Fits along a grid of penalties, and the one that cross-validation chose.

mod model;
mod path;
mod results;

use std::fmt::Debug;

use fitwright_core::{Part, Persist, Predict, Result};
pub use model::CvModel;
pub use path::{FailedAlpha, PenaltyPath};
pub use results::{CvPoint, CvResults, GridEnd, PenaltyName, squared_error};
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
