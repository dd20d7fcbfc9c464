//! The metrics against stored scikit-learn values, exact fractions and plain slow versions.

mod baselines;
mod labels;
mod partitions;
mod ranking;
mod references;
mod values;

use fitwright_core::{ErrorKind, Result};

#[track_caller]
fn assert_near(score: Result<f64>, due: f64) {
    let score = score.unwrap();
    assert!((score - due).abs() <= 1e-12 * due.abs().max(1.0), "{score} is not {due}");
}

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(result: Result<T>, kind: ErrorKind, words: &str) {
    let error = result.unwrap_err();
    assert!(error.kind() == kind && error.to_string().contains(words), "{error:?}");
}
