//! Least squares, ridge and lasso on small, tall, wide and sparse data. Throughput is in rows.

use criterion::{BenchmarkId, Criterion, Throughput, criterion_group, criterion_main};
use fitwright_benches::synthetic;
use fitwright_linear::prelude::*;

fn dense(rows: usize, columns: usize) -> Dataset<'static, Regression> {
    let (x, y) = synthetic::linear(rows, columns);
    Dataset::new(x, y).unwrap()
}

fn sparse(rows: usize, columns: usize) -> Dataset<'static, Regression> {
    let (x, classes) = synthetic::sparse(rows, columns, 20);
    Dataset::new(x, classes.into_iter().map(f64::from).collect::<Vec<_>>()).unwrap()
}

fn fit(criterion: &mut Criterion) {
    let shapes = [
        ("100x10", dense(100, 10)),
        ("2000x50", dense(2_000, 50)),
        ("20000x50", dense(20_000, 50)),
        ("50x1000", dense(50, 1_000)),
        ("sparse-5000x100", sparse(5_000, 100)),
    ];
    let estimators = [
        ("ols", Ols::new().boxed()),
        ("ridge", Ridge::new().boxed()),
        ("lasso", Lasso::new().alpha(0.01).boxed()),
        ("ridge-cv", RidgeCv::new().n_alphas(20).boxed()),
        ("ridge-loo", RidgeCv::new().n_alphas(20).folds(LeaveOneOut).boxed()),
        ("lasso-cv", LassoCv::new().n_alphas(20).eps(0.02).boxed()),
        ("elastic-net-cv", ElasticNetCv::new().n_alphas(20).eps(0.02).boxed()),
    ];
    let mut group = criterion.benchmark_group("linear/fit");
    group.sample_size(10);
    let unfactored = ("sparse-4000x4000", sparse(4_000, 4_000));
    let all = shapes.iter().map(|shape| (shape, &estimators[..]));
    for ((shape, data), estimators) in all.chain([(&unfactored, &estimators[1..3])]) {
        group.throughput(Throughput::Elements(data.n_rows() as u64));
        for (name, estimator) in estimators {
            group.bench_function(BenchmarkId::new(*name, shape), |b| {
                b.iter(|| estimator.fit(data).unwrap())
            });
        }
    }
}

fn predict(criterion: &mut Criterion) {
    let (model, row) = (Ols::new().fit(&dense(1_000, 50)).unwrap(), [0.5; 50]);
    let mut group = criterion.benchmark_group("linear/predict");
    group.throughput(Throughput::Elements(1));
    group.bench_function("one-row", |b| {
        b.iter(|| model.predict_one(std::hint::black_box(&row)).unwrap())
    });
    for rows in [100, 20_000] {
        let x = synthetic::correlated(rows, 50);
        group.throughput(Throughput::Elements(rows as u64));
        group.bench_function(BenchmarkId::new("batch", rows), |b| {
            b.iter(|| model.predict(&x).unwrap())
        });
    }
}

criterion_group!(benches, fit, predict);
criterion_main!(benches);
