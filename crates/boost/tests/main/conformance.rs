//! The checks that every estimator must pass.

use fitwright_boost::prelude::*;
use fitwright_check::{Check, classifier, regressor};

const COUNTS_ROWS: &str = "folds, the default leaf size and the category penalty count rows";

#[test]
fn default_regressor_conforms() {
    regressor(BoostRegressor::new()).exempt(Check::RepeatedRows, COUNTS_ROWS).assert();
}

#[test]
fn default_classifier_conforms() {
    classifier(BoostClassifier::new())
        .exempt(Check::RepeatedRows, COUNTS_ROWS)
        .exempt(Check::RenamedLabels, "random folds and columns are drawn class by class")
        .assert();
}

#[test]
fn regressors_with_fixed_rounds_conform() {
    for loss in [Loss::Squared, Loss::Huber(1.0)] {
        let booster = BoostRegressor::new().n_estimators(40).max_depth(3).min_samples_leaf(1);
        regressor(booster.category_penalty(0.0).loss(loss)).assert();
    }
}

#[test]
fn classifier_with_fixed_rounds_conforms() {
    let booster = BoostClassifier::new().n_estimators(20).max_depth(3).min_samples_leaf(1);
    classifier(booster.category_penalty(0.0)).assert();
}
