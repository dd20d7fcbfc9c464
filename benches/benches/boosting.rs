//! Fitting boosted trees, and predicting with them. Throughput is in rows.

use std::cell::LazyCell;

use criterion::{BenchmarkId, Criterion, Throughput, criterion_group, criterion_main};
use fitwright_benches::synthetic;
use fitwright_boost::prelude::*;
use ndarray::s;

type Classes = Dataset<'static, Classification<u32>>;
/// Makes a data set of so many rows.
type Make = fn(usize) -> Classes;

fn trees(rows: usize, columns: usize) -> Classes {
    let (x, y) = synthetic::trees(rows, columns);
    Dataset::new(x, y).unwrap()
}

fn fit(criterion: &mut Criterion) {
    let sparse = |rows| {
        let (x, y) = synthetic::sparse(rows, 10_000, 40);
        Dataset::new(x, y).unwrap()
    };
    let ten_classes = |rows| {
        let (x, y) = synthetic::logistic(rows, 20, 10);
        Dataset::new(x, y).unwrap()
    };
    let shapes: [(_, &[usize], Make); 4] = [
        ("tall", &[100, 5_000, 50_000], |rows| trees(rows, 28)),
        ("wide", &[500], |rows| trees(rows, 300)),
        ("sparse", &[5_000], sparse),
        ("ten-classes", &[1_000], ten_classes),
    ];
    let mut group = criterion.benchmark_group("boosting/fit");
    group.sample_size(10);
    let booster = BoostClassifier::new().n_estimators(10);
    for (name, sizes, make) in shapes {
        for &rows in sizes {
            let data = LazyCell::new(|| make(rows));
            group.throughput(Throughput::Elements(rows as u64));
            group.bench_function(BenchmarkId::new(name, rows), |bench| {
                let data = &*data;
                bench.iter(|| booster.fit(data).unwrap());
            });
        }
    }
    let (booster, data) = (BoostClassifier::new(), trees(100, 15));
    group.throughput(Throughput::Elements(100));
    group.bench_function("defaults/100", |bench| bench.iter(|| booster.fit(&data).unwrap()));
}

fn settings(criterion: &mut Criterion) {
    const ROWS: usize = 20_000;
    let mut group = criterion.benchmark_group("boosting/settings");
    group.sample_size(10).throughput(Throughput::Elements(ROWS as u64));
    let (x, y) = synthetic::linear(ROWS, 20);
    let data = Dataset::new(&x, &y).unwrap();
    let weighted = data.clone().with_weights(y.mapv(|y| 1e-3 + y.abs())).unwrap();
    let booster = || BoostRegressor::new().n_estimators(10);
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
    let mut group = criterion.benchmark_group("boosting/predict");
    let booster = BoostClassifier::new().n_estimators(50).max_leaves(63);
    let model = LazyCell::new(|| booster.fit(&trees(3_000, 28)).unwrap());
    let (x, _) = synthetic::trees(20_000, 28);
    for rows in [100, 2_000, 20_000] {
        group.throughput(Throughput::Elements(rows as u64));
        group.bench_function(BenchmarkId::new("batch", rows), |bench| {
            let (model, x) = (&*model, x.slice(s![..rows, ..]));
            bench.iter(|| model.predict_proba(x).unwrap());
        });
    }
    let row: Vec<f64> = x.row(0).iter().map(|&value| value.into()).collect();
    group.throughput(Throughput::Elements(1)).bench_function("one-row", |bench| {
        let model = &*model;
        bench.iter(|| model.predict_one(&row).unwrap());
    });
}

criterion_group!(benches, fit, settings, predict);
criterion_main!(benches);
