//! Category columns.

use fitwright_boost::prelude::*;
use fitwright_core::Random;
use fitwright_metrics::Rmse;

use crate::common::*;

fn batch(names: &[&str]) -> Features<'static> {
    let codes: Vec<[f64; 1]> = (0..names.len()).map(|code| [code as f64]).collect();
    Features::new(codes).unwrap().with_levels(0, names.iter().copied()).unwrap()
}

#[test]
fn levels_are_matched_by_name_and_unseen_ones_are_alike() {
    let data = table(300, |i| ([(i % 3) as f64], 10.0 + 10.0 * (i % 3) as f64));
    let model = learnt_by_default(&data.with_levels(0, ["ash", "elm", "oak"]).unwrap());
    assert_close(&model.predict(batch(&["oak", "elm"])).unwrap().to_vec(), &[30.0, 20.0], 0.01);
    let unseen = model.predict(batch(&["alder", "birch", "fir", "yew"])).unwrap();
    assert!(unseen.iter().all(|&p| p == unseen[0] && (9.9..30.1).contains(&p)), "{unseen}");
}

#[test]
fn one_split_parts_any_two_sets_of_levels() {
    let level = |i: usize| if i % 7 == 6 { f64::NAN } else { (i % 7) as f64 };
    let data = table(70, |i| ([level(i)], f64::from([1, 4, 6].contains(&(i % 7)))));
    let data = data.with_categories([0]).unwrap();
    let model = plain(1, 1).learning_rate(1.0).fit(&data).unwrap();
    assert_close(&model.predict(&data).unwrap().to_vec(), data.y(), 1e-12);
    assert_close(&[model.predict_one(&[99.0]).unwrap()], &[0.0], 1e-12);
}

/// A number that matters, and 1,000 levels whose effects have this size.
fn with_many_levels(effect: f64, seed: u64) -> Numbers {
    let mut random = Random::new(seed, 0);
    let data = table(6000, |_| {
        let (x, level) = (random.uniform(), random.below(1000) as f64);
        ([x, level], 2.0 * x + effect * level.sin() + random.normal())
    });
    data.with_categories([1]).unwrap()
}

#[test]
fn a_column_that_names_each_row_is_never_split() {
    let data = table(100, |i| ([i as f64], (i as f64).sin())).with_categories([0]).unwrap();
    assert_eq!(plain(5, 3).fit(&data).unwrap().split_counts(), [0]);
}

#[test]
fn a_thousand_levels_of_noise_are_not_fitted() {
    let (train, test) = (with_many_levels(0.0, 0), with_many_levels(0.0, 1));
    let booster = BoostRegressor::new().n_estimators(40).max_leaves(8);
    let rmse = |booster: BoostRegressor| booster.fit(&train).unwrap().score(&test, Rmse).unwrap();
    let (guarded, unguarded) = (rmse(booster.clone()), rmse(booster.category_penalty(0.0)));
    assert!(guarded < 1.03 && unguarded > guarded + 0.03, "{guarded} {unguarded}");
}

#[test]
fn a_thousand_levels_that_matter_are_learnt() {
    let (train, test) = (with_many_levels(3.0, 0), with_many_levels(3.0, 1));
    let model = BoostRegressor::new().n_estimators(60).max_leaves(8).fit(&train).unwrap();
    // Knowing nothing of the levels gives 2.35, and their plain means about 1.15.
    assert!(model.score(&test, Rmse).unwrap() < 1.25);
    let mse = model.score(&train, Rmse).unwrap().powi(2);
    assert_close(&[mse], &model.history().training()[60..], 1e-9);
}
