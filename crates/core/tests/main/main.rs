//! Tests of the core crate, on toy estimators whose results can be worked out by hand.

mod align;
mod dataset;
mod dependent_rows;
mod output;
mod persist;
mod search;
mod select;
mod split;
mod toys;

use fitwright_core::{ErrorKind, Result};

/// Asserts that `result` is an error of this kind whose message holds every one of `words`.
#[track_caller]
fn assert_refused<T>(result: Result<T>, kind: ErrorKind, words: &[&str]) {
    let Err(error) = result else { panic!("expected an error with {words:?}") };
    assert_eq!(error.kind(), kind, "{error}");
    assert!(words.iter().all(|word| error.to_string().contains(word)), "{error}");
}
