//! Judging and tuning estimators by cross-validation.
//!
//! Everything here fits on each fold's training rows alone, so preprocessing inside a
//! [`Pipeline`](crate::Pipeline) never sees a test row. Folds and candidates run in parallel,
//! and weights reach both the fits and the scores.

mod compare;
mod curve;
mod out_of_fold;
mod run;
mod scores;
mod search;
mod validate;

pub use compare::{Comparison, Difference, compare};
pub use curve::{Curve, learning_curve, validation_curve};
pub use out_of_fold::{cross_predict, cross_predict_proba};
pub use scores::{CvScores, FoldScores, PerFold};
pub(crate) use search::search_entries;
pub use search::{
    Candidate, Choice, Distribution, Draws, Grid, GridSearch, Halving, Integer, LogUniform,
    Members, NoMetric, RandomSearch, Search, SearchModel, SearchResults, Space, Uniform,
};
pub use validate::{CrossValidation, cross_validate};
