use fitwright_tree::prelude::*;

use crate::common::{assert_refused, classes, mixed};

#[test]
fn a_setting_out_of_range_is_named_with_its_value() -> Result<()> {
    let (data, forest) = (mixed(20, 3, 0)?, ForestRegressor::new);
    for (estimator, words) in [
        (forest().criterion(Criterion::Gini), ["criterion", "Gini"]),
        (forest().max_depth(0), ["max_depth", "0"]),
        (forest().max_leaves(1), ["max_leaves", "is 1"]),
        (forest().min_samples_split(1), ["min_samples_split", "is 1"]),
        (forest().min_samples_leaf(0), ["min_samples_leaf", "0"]),
        (forest().min_samples_leaf(1.5), ["min_samples_leaf", "1.5"]),
        (forest().min_impurity_decrease(-1.0), ["min_impurity_decrease", "-1"]),
        (forest().ccp_alpha(f64::NAN), ["ccp_alpha", "NaN"]),
        (forest().max_features(6), ["max_features", "6"]),
        (forest().max_features(0.0), ["max_features", "0"]),
        (forest().n_estimators(0), ["n_estimators", "0"]),
        (forest().max_samples(21), ["max_samples", "21"]),
        (forest().max_samples(5).bootstrap(false), ["max_samples", "bootstrap"]),
        (forest().oob_score(true).bootstrap(false), ["oob_score", "bootstrap"]),
    ] {
        assert_refused(estimator.fit(&data), ErrorKind::Setting, &words);
    }
    let tree = TreeClassifier::new().criterion(Criterion::SquaredError);
    assert_refused(tree.fit(&classes(&data, 2)?), ErrorKind::Setting, &["Gini or Entropy"]);
    let endless = forest().n_estimators(usize::MAX).fit(&data);
    assert_refused(endless, ErrorKind::TooLarge, &["n_estimators"]);
    assert_eq!(TreeRegressor::new().min_samples_leaf(usize::MAX).fit(&data)?.tree().n_nodes(), 1);
    Ok(())
}
