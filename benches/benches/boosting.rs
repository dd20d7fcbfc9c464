//! Fitting boosted trees, and predicting with them.

use criterion::{Criterion, criterion_group, criterion_main};
use fitwright_benches::synthetic;
use fitwright_boost::prelude::*;
use fitwright_core::prelude::*;

fn shapes(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("shapes");
    group.sample_size(10);
    let dense = |(x, y)| Dataset::new(x, y).unwrap();
    let (sparse, classes) =
        (synthetic::sparse(20_000, 10_000, 40), synthetic::logistic(10_000, 30, 10));
    let inputs = [
        ("100", dense(synthetic::trees(100, 28))),
        ("100000", dense(synthetic::trees(100_000, 28))),
        ("wide", dense(synthetic::trees(2_000, 1_000))),
        ("sparse", Dataset::new(sparse.0, sparse.1).unwrap()),
        ("ten-classes", Dataset::new(classes.0, classes.1).unwrap()),
    ];
    let booster = BoostClassifier::new().n_estimators(20);
    for (name, data) in &inputs {
        group.bench_function(*name, |bench| bench.iter(|| booster.fit(data).unwrap()));
    }
    let small = &inputs[0].1;
    group.bench_function("100-defaults", |bench| {
        bench.iter(|| BoostClassifier::new().fit(small).unwrap())
    });
}

fn settings(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("settings");
    group.sample_size(10);
    let (x, y) = synthetic::linear(50_000, 20);
    let data = Dataset::new(&x, &y).unwrap();
    let weighted = data.clone().with_weights(y.mapv(|y| 1e-3 + y.abs())).unwrap();
    let booster = || BoostRegressor::new().n_estimators(20);
    for (name, booster, data) in [
        ("squared", booster(), &data),
        ("weighted", booster(), &weighted),
        ("quantile", booster().loss(Loss::Quantile(0.9)), &data),
        ("sampled", booster().subsample(0.5).max_features(0.5), &data),
        ("monotone", booster().monotone(0, Monotone::Increasing), &data),
        ("1000-bins", booster().max_bins(1000), &data),
    ] {
        group.bench_function(name, |bench| bench.iter(|| booster.fit(data).unwrap()));
    }
}

fn predict(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("predict");
    let (x, y) = synthetic::trees(20_000, 28);
    let booster = BoostClassifier::new().n_estimators(100).max_leaves(63);
    let model = booster.fit(&Dataset::new(&x, y).unwrap()).unwrap();
    let row: Vec<f64> = x.row(0).iter().map(|&value| value.into()).collect();
    group.bench_function("batch", |bench| bench.iter(|| model.predict_proba(&x).unwrap()));
    group.bench_function("one-row", |bench| bench.iter(|| model.predict_one(&row).unwrap()));
}

criterion_group!(benches, shapes, settings, predict);
criterion_main!(benches);
