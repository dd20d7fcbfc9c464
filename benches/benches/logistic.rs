//! Logistic regression through each solver, on small and large input. Throughput is in rows.

use criterion::{BenchmarkId, Criterion, Throughput, criterion_group, criterion_main};
use fitwright_benches::synthetic;
use fitwright_logistic::prelude::*;

fn dense(rows: usize, columns: usize, classes: usize) -> Dataset<'static, Classification<u32>> {
    let (x, y) = synthetic::logistic(rows, columns, classes);
    Dataset::new(x, y).unwrap()
}

fn fit(criterion: &mut Criterion) {
    let (x, y) = synthetic::sparse(4_000, 4_000, 20);
    let shapes = [
        ("100x10", dense(100, 10, 2)),
        ("2000x30", dense(2_000, 30, 2)),
        ("20000x30", dense(20_000, 30, 2)),
        ("2000x30-5-classes", dense(2_000, 30, 5)),
        ("50x1000", dense(50, 1_000, 2)),
        ("sparse-4000x4000", Dataset::new(x, y).unwrap()),
    ];
    let estimators = [
        ("l2", Logistic::new().boxed()),
        ("l1", Logistic::new().c(0.2).l1_ratio(1.0).boxed()),
        ("l2-saga", Logistic::new().c(0.01).solver(Solver::Saga).boxed()),
        ("l2-cv", LogisticCv::new().n_cs(5).boxed()),
        ("l1-cv", LogisticCv::new().n_cs(5).l1_ratio(1.0).boxed()),
    ];
    let mut group = criterion.benchmark_group("logistic/fit");
    group.sample_size(10);
    for (position, (shape, data)) in shapes.iter().enumerate() {
        group.throughput(Throughput::Elements(data.n_rows() as u64));
        // A search is thirty fits, so only the two smallest shapes get them.
        for (name, estimator) in &estimators[..if position < 2 { 5 } else { 3 }] {
            group.bench_function(BenchmarkId::new(*name, shape), |b| {
                b.iter(|| estimator.fit(data).unwrap())
            });
        }
    }
}

fn predict(criterion: &mut Criterion) {
    let (model, row) = (Logistic::new().fit(&dense(1_000, 50, 5)).unwrap(), [0.5; 50]);
    let mut group = criterion.benchmark_group("logistic/predict");
    group.throughput(Throughput::Elements(1));
    group.bench_function("one-row", |b| {
        b.iter(|| model.predict_one(std::hint::black_box(&row)).unwrap())
    });
    for rows in [100, 20_000] {
        let x = synthetic::correlated(rows, 50);
        group.throughput(Throughput::Elements(rows as u64));
        group.bench_function(BenchmarkId::new("labels", rows), |b| {
            b.iter(|| model.predict(&x).unwrap())
        });
        group.bench_function(BenchmarkId::new("probabilities", rows), |b| {
            b.iter(|| model.predict_proba(&x).unwrap())
        });
    }
}

criterion_group!(benches, fit, predict);
criterion_main!(benches);
