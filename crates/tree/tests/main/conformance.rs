use fitwright_check::{Check, classifier, regressor};
use fitwright_tree::prelude::*;

const DRAWS_ROWS: &str = "a bootstrap sample draws rows, whatever their weight";

#[test]
fn trees_conform() {
    regressor(TreeRegressor::new()).assert();
    regressor(TreeRegressor::new().criterion(Criterion::AbsoluteError)).assert();
    classifier(TreeClassifier::new()).assert();
    classifier(TreeClassifier::new().criterion(Criterion::Entropy)).assert();
}

#[test]
fn forests_conform() {
    let forest = ForestRegressor::new().n_estimators(10).oob_score(true);
    regressor(forest).exempt(Check::RepeatedRows, DRAWS_ROWS).assert();
    let forest = ForestClassifier::new().n_estimators(10).oob_score(true);
    classifier(forest).exempt(Check::RepeatedRows, DRAWS_ROWS).assert();
}

#[test]
fn extra_trees_conform() {
    regressor(ExtraTreesRegressor::new().n_estimators(10)).assert();
    classifier(ExtraTreesClassifier::new().n_estimators(10)).assert();
}
