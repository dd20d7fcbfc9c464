//! Requests too large for any memory.

use fitwright_boost::prelude::*;
use fitwright_core::SparseRows;

use crate::common::*;

#[track_caller]
fn assert_too_large<T>(result: Result<T>, size: &str) {
    let error = result.err().expect("it was accepted");
    assert!(error.kind() == ErrorKind::TooLarge && error.to_string().contains(size), "{error}");
}

#[test]
fn what_cannot_fit_is_refused_with_its_size() -> Result<()> {
    let empty = |n_rows: usize| SparseRows::new(500_000, vec![0; n_rows + 1], vec![], vec![]);
    let data = Dataset::new(empty(2)?, [0.0, 1.0])?;
    let model = BoostRegressor::new().n_estimators(1).fit(&data)?;
    assert_too_large(shap_values(&model, empty(1_000_000)?), "1000000 × 500000");

    let shuffles = PermutationImportance::new(Mse).repeats(1_000_000_000_000);
    assert_too_large(shuffles.of(&model, &data), "1000000000000 × 2");

    let sweep = PartialDependence::new(0).grid((0..1_000_000).map(f64::from));
    let found = sweep.individual(usize::MAX).of_features(&model, empty(1_000_000)?);
    assert_too_large(found, "1000000 × 1000000");
    Ok(())
}
