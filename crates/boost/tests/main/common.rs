//! Small tables, and ways to compare predictions.

use fitwright_boost::{BoostRegressor, BoostRegressorModel};
use fitwright_core::Random;
use fitwright_core::prelude::*;
use fitwright_metrics::R2;
use ndarray::Array2;

pub(crate) type Numbers = Dataset<'static, Regression>;

pub(crate) fn table<const P: usize>(
    n_rows: usize,
    row: impl FnMut(usize) -> ([f64; P], f64),
) -> Numbers {
    let (x, y): (Vec<_>, Vec<_>) = (0..n_rows).map(row).unzip();
    Dataset::new(x, y).unwrap()
}

/// 200 rows whose target steps from 0 to 1 halfway, after `map(position, target)`.
pub(crate) fn step_as(map: impl Fn(f64, f64) -> (f64, f64)) -> Numbers {
    table(200, |i| {
        let (x, y) = map(i as f64, f64::from(i >= 100));
        ([x], y)
    })
}

pub(crate) fn step() -> Numbers {
    step_as(|x, y| (x, y))
}

pub(crate) fn smooth() -> Numbers {
    table(200, |i| {
        let (a, b) = (i as f64, (7 * i % 23) as f64);
        ([a, b], a / 20.0 + b / 4.0)
    })
}

/// Three columns of `distinct` values each, and a noisy target that bends in two of them.
pub(crate) fn noisy(n_rows: usize, distinct: usize, seed: u64) -> Numbers {
    let mut random = Random::new(seed, 0);
    table(n_rows, |_| {
        let x: [f64; 3] = [(); 3].map(|()| random.below(distinct) as f64 / distinct as f64);
        (x, (6.0 * x[0]).sin() + 2.0 * x[0] * x[1] + 0.3 * random.normal())
    })
}

/// The same rows, labelled by which whole number their target is nearest, within `0..n_classes`.
pub(crate) fn labelled(data: &Numbers, n_classes: u32) -> Dataset<'static, Classification<u32>> {
    let classes: Vec<u32> =
        data.y().iter().map(|y| (y.round() as u32).min(n_classes - 1)).collect();
    data.with_targets(classes).unwrap()
}

/// The algorithm as textbooks give it.
pub(crate) fn plain(rounds: usize, depth: usize) -> BoostRegressor {
    BoostRegressor::new().n_estimators(rounds).max_depth(depth).min_samples_leaf(1).l2(0.0)
}

pub(crate) fn fitted(booster: &BoostRegressor, data: &Dataset<'_, Regression>) -> Vec<f64> {
    booster.fit(data).unwrap().predict(data).unwrap().to_vec()
}

pub(crate) fn array(data: &Numbers) -> Array2<f64> {
    data.features().to_array().unwrap()
}

#[track_caller]
pub(crate) fn learnt_by_default(data: &Numbers) -> BoostRegressorModel {
    let model = BoostRegressor::new().fit(data).unwrap();
    let r2 = model.score(data, R2).unwrap();
    assert!(r2 >= 0.98, "R² is {r2}");
    model
}

#[track_caller]
pub(crate) fn assert_close(found: &[f64], due: &[f64], tolerance: f64) {
    assert_eq!(found.len(), due.len());
    for (row, (found, due)) in found.iter().zip(due).enumerate() {
        assert!((found - due).abs() <= tolerance, "row {row} has {found}, not {due}");
    }
}

#[track_caller]
pub(crate) fn assert_refused<M>(result: Result<M>, kind: ErrorKind, words: &str) {
    let error = result.err().expect("it was accepted");
    assert!(error.kind() == kind && error.to_string().contains(words), "{error:?}");
}
