//! Each setting does what it says, or is refused.

use fitwright_boost::prelude::*;

use crate::common::*;

#[test]
fn every_setting_changes_the_predictions() {
    let base = || BoostRegressor::new().n_estimators(10).min_samples_leaf(2);
    let changed = [
        base(),
        base().n_estimators(11),
        base().learning_rate(0.2),
        base().max_depth(2),
        base().max_leaves(5),
        base().min_samples_leaf(30),
        base().l1(5.0),
        base().l2(5.0),
        base().min_gain(20.0),
        base().subsample(0.5),
        base().subsample(0.5).seed(1),
        base().max_features(0.5),
        base().random_thresholds(true),
        base().max_bins(6),
        base().monotone(0, Monotone::Decreasing),
        base().validation_fraction(0.3),
    ];
    let all: Vec<_> = changed.iter().map(|booster| fitted(booster, &smooth())).collect();
    for (at, one) in all.iter().enumerate() {
        let differs = |other: &Vec<f64>| one.iter().zip(other).any(|(a, b)| (a - b).abs() > 1e-6);
        assert!(all[..at].iter().all(differs), "{:?}", changed[at]);
    }
}

#[test]
fn trees_keep_to_their_limits() {
    let booster = BoostRegressor::new().n_estimators(5).max_depth(4).max_leaves(11);
    let model = booster.min_samples_leaf(25).min_gain(0.4).fit(&noisy(1000, 100, 0)).unwrap();
    for (tree, _) in model.ensemble().trees() {
        assert_eq!((tree.depth(), tree.n_leaves()), (4, 11));
        assert!(tree.nodes().all(|n| n.rows() >= 25 && n.split().is_none_or(|s| s.gain > 0.4)));
    }
}

#[test]
fn a_sample_has_its_share_of_the_rows() {
    let model = plain(10, 1).subsample(0.3).fit(&noisy(2000, 10, 0)).unwrap();
    assert!(model.ensemble().trees().all(|(tree, _)| (520..680).contains(&tree.root().rows())));
}

#[test]
fn monotone_constraints_hold_everywhere() {
    let data = noisy(600, 30, 0);
    for loss in [Loss::Squared, Loss::Quantile(0.3)] {
        let booster = plain(25, 5).loss(loss).monotone(0, Monotone::Decreasing);
        let model = booster.monotone(1, Monotone::Increasing).fit(&data).unwrap();
        let at = |a: u32, b: u32, c| {
            model.predict_one(&[f64::from(a) / 30.0, f64::from(b) / 30.0, c]).unwrap()
        };
        for (a, b, c) in (0..1800).map(|i| (i % 30, i / 30 % 30, 0.2 + f64::from(i / 900) / 2.0)) {
            assert!(at(a + 1, b, c) <= at(a, b, c) && at(a, b + 1, c) >= at(a, b, c));
        }
        assert!(at(5, 25, 0.5) > at(25, 5, 0.5) + 0.5);
    }
}

#[test]
fn missing_values_are_free_of_monotone_constraints() {
    for sign in [1.0, -1.0] {
        // The rows of the first split's right side have none in the second column's first bin.
        let rows = [([0.0, 0.0], -90.0), ([1.0, 1.0], 0.0), ([1.0, f64::NAN], sign)];
        let data = table(30, |i| rows[i % 3]);
        let booster = plain(3, 2).learning_rate(1.0).monotone(1, Monotone::Increasing);
        assert_close(&fitted(&booster, &data), data.y(), 1e-9);
    }
}

#[test]
fn settings_out_of_range_are_named() {
    let new = BoostRegressor::new;
    let data = smooth().with_categories([1]).unwrap();
    for (booster, name) in [
        (new().n_estimators(0), "n_estimators"),
        (new().learning_rate(f64::NAN), "learning_rate"),
        (new().max_depth(0), "max_depth"),
        (new().max_leaves(1), "max_leaves"),
        (new().min_samples_leaf(0), "min_samples_leaf"),
        (new().l1(-1.0), "l1"),
        (new().l2(f64::INFINITY), "l2"),
        (new().min_gain(-1.0), "min_gain"),
        (new().subsample(0.0), "subsample"),
        (new().max_features(2.0), "max_features"),
        (new().category_penalty(-1.0), "category_penalty"),
        (new().max_bins(1), "max_bins"),
        (new().early_stopping(0), "early_stopping"),
        (new().validation_fraction(1.0), "validation_fraction"),
        (new().monotone(1, Monotone::Increasing), "monotone"),
    ] {
        assert_refused(booster.fit(&data), ErrorKind::Setting, name);
    }
    let both = new().validation_fraction(0.2).fit(&step().with_validation(&step()).unwrap());
    assert_refused(both, ErrorKind::Setting, "validation rows");
    let three =
        BoostClassifier::new().monotone(0, Monotone::Increasing).fit(&labelled(&smooth(), 3));
    assert_refused(three, ErrorKind::Setting, "two classes");
}
