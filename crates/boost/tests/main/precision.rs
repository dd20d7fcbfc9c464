//! Features and targets at the edges of floating point, and missing values.

use fitwright_boost::prelude::*;
use fitwright_core::Random;
use fitwright_metrics::LogLoss;

use crate::common::*;

#[test]
fn only_the_order_of_a_feature_matters() {
    let features: [fn(f64, f64) -> f64; 7] = [
        |x, _| 1.7e9 + x,
        |x, _| 1.7e12 + x,
        |_, y| 20_270_103.0 + y,
        |x, _| x * 1e-10,
        |x, _| x * 1e-40,
        |_, y| 1.0 + (1.0 + y) * f64::EPSILON,
        |_, y| 1.6e308 + y * 1e307,
    ];
    for feature in features {
        let model = learnt_by_default(&step_as(|x, y| (feature(x, y), y)));
        let rule = model.ensemble().trees().next().unwrap().0.root().split().unwrap().rule;
        assert!(matches!(rule, fitwright_core::trees::Rule::AtMost(at) if at.is_finite()));
    }
}

#[test]
fn a_value_at_the_threshold_goes_left() {
    let model =
        plain(1, 1).learning_rate(1.0).fit(&table(2, |i| ([[0.1], [0.2]][i], i as f64))).unwrap();
    let rule = model.ensemble().trees().next().unwrap().0.root().split().unwrap().rule;
    let fitwright_core::trees::Rule::AtMost(at) = rule else { panic!("{rule:?}") };
    assert_eq!(model.predict([[at], [at.next_up()]]).unwrap().to_vec(), [0.0, 1.0]);
}

#[test]
fn predictions_follow_the_scale_and_offset_of_the_target() {
    let due = fitted(&BoostRegressor::new(), &step());
    for (scale, offset, tolerance) in
        [(1e-4, 0.0, 1e-9), (1e-9, 0.0, 1e-9), (1e30, 0.0, 1e-9), (1.0, 1e9, 1e-4)]
    {
        let data = step_as(|x, y| (x, y * scale + offset));
        let found = learnt_by_default(&data).predict(&data).unwrap();
        assert_close(&((found - offset) / scale).to_vec(), &due, tolerance);
    }
}

#[test]
fn a_missing_value_unseen_in_training_follows_the_heavier_side() {
    for (edge, due) in [(50, 1.0), (150, 0.0)] {
        let model = learnt_by_default(&table(200, |i| ([i as f64 + 1.0], f64::from(i >= edge))));
        assert_close(&[model.predict_one(&[f64::NAN]).unwrap()], &[due], 0.01);
    }
}

#[test]
fn missing_values_are_learnt_from() {
    learnt_by_default(&step_as(|_, y| (if y == 0.0 { 1.0 } else { f64::NAN }, y)));
    learnt_by_default(&table(200, |i| {
        ([if i < 150 { i as f64 } else { f64::NAN }], f64::from((50..150).contains(&i)))
    }));
}

#[test]
fn thirty_rows_are_enough_to_learn_from() {
    learnt_by_default(&step().take_rows(&(85..115).collect::<Vec<_>>()).unwrap());
}

#[test]
fn narrow_cells_agree_with_wide_ones() {
    // Repeating the rows changes no optimum, but makes them enough for narrow cells.
    let few = noisy(1500, 12, 0);
    let many = few.take_rows(&(0..15_000).map(|row| row % 1500).collect::<Vec<_>>()).unwrap();
    assert_close(&fitted(&plain(5, 3), &many)[..1500], &fitted(&plain(5, 3), &few), 1e-7);
    let booster = BoostClassifier::new().n_estimators(5).max_depth(2).min_samples_leaf(1).l2(0.0);
    let [wide, narrow] = [&few, &many].map(|data| {
        booster.fit(&labelled(data, 2)).unwrap().predict_proba(&few).unwrap().into_flat().to_vec()
    });
    assert_close(&narrow, &wide, 1e-4);
}

#[test]
fn a_huge_target_does_not_blur_the_others() {
    let data = table(20_000, |i| match i {
        0 => ([-1.0], 1e12),
        _ => ([(i % 2) as f64], (i % 2) as f64),
    });
    let found = fitted(&plain(2, 2).learning_rate(1.0), &data);
    assert_close(&found[1..], &data.y()[1..], 1e-6);
}

#[test]
fn very_light_rows_are_fitted_as_well_as_heavy_ones() {
    let data = table(20_000, |i| ([(i % 4) as f64], [0.0, 5.0, 1.0, 3.0][i % 4]));
    let weights: Vec<f64> = (0..20_000).map(|i| if i % 4 < 2 { 1e6 } else { 1.0 }).collect();
    let data = data.with_weights(weights).unwrap();
    assert_close(&fitted(&plain(2, 3).learning_rate(1.0), &data), data.y(), 1e-6);
}

#[test]
fn a_rare_class_gets_its_true_rates() {
    // One row in 10,000 is positive, except in the last tenth, where it is one in 500.
    let is_positive = |i: usize| i.is_multiple_of(if i < 90_000 { 10_000 } else { 500 });
    let data =
        labelled(&table(100_000, |i| ([f64::from(i >= 90_000)], f64::from(is_positive(i)))), 2);
    let booster = BoostClassifier::new().n_estimators(12).learning_rate(1.0).l2(0.0);
    let p = booster.fit(&data).unwrap().predict_proba([[0.0], [1.0]]).unwrap();
    assert_close(&[p[[0, 1]] / 1e-4, p[[1, 1]] / 2e-3], &[1.0, 1.0], 1e-3);
}

#[test]
fn defaults_stay_calibrated_on_noise() {
    let mut random = Random::new(0, 0);
    let mut noise =
        |n| labelled(&table(n, |_| ([(); 5].map(|()| random.normal()), random.uniform())), 2);
    let test = noise(2000);
    let losses = [(); 5]
        .map(|()| BoostClassifier::new().fit(&noise(100)).unwrap().score(&test, LogLoss).unwrap());
    let mean = losses.iter().sum::<f64>() / 5.0;
    assert!(mean < 2.0_f64.ln() + 0.025, "{losses:?}");
}
