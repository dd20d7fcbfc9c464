//! Judging and tuning estimators by cross-validation.
//!
//! Everything here fits on each fold's training rows alone, so preprocessing inside a
//! [`Pipeline`](crate::Pipeline) never sees a test row. Folds and candidates run in parallel,
//! and weights reach both the fits and the scores.

// What a fitted search keeps.
mod scores;
mod search_model;
mod search_results;

#[cfg(feature = "fit")]
mod compare;
#[cfg(feature = "fit")]
mod curve;
#[cfg(feature = "fit")]
mod out_of_fold;
#[cfg(feature = "fit")]
mod run;
#[cfg(feature = "fit")]
mod search;
#[cfg(feature = "fit")]
mod validate;

pub use scores::{CvScores, FoldScores, PerFold};
#[cfg(feature = "fit")]
pub(crate) use search::search_entries;
pub use search_model::SearchModel;
pub use search_results::{Candidate, SearchResults};

#[cfg(feature = "fit")]
pub use self::{
    compare::{Comparison, Difference, compare},
    curve::{Curve, learning_curve, validation_curve},
    out_of_fold::{cross_predict, cross_predict_proba},
    search::{
        Choice, Distribution, Draws, Grid, GridSearch, Halving, Integer, LogUniform, Members,
        NoMetric, RandomSearch, Search, Space, Uniform,
    },
    validate::{CrossValidation, cross_validate},
};
