//! Logistic regression through each solver, on small and large input.

use criterion::{Criterion, criterion_group, criterion_main};
use fitwright_benches::synthetic;
use fitwright_core::prelude::*;
use fitwright_logistic::prelude::*;

type Labelled = Dataset<'static, Classification<u32>>;

fn dense(rows: usize, columns: usize, classes: usize) -> Labelled {
    let (x, y) = synthetic::logistic(rows, columns, classes);
    Dataset::new(x, y).unwrap()
}

fn fit(criterion: &mut Criterion) {
    let (x, y) = synthetic::sparse(20_000, 10_000, 40);
    let sets = [
        ("100x10", dense(100, 10, 2)),
        ("100000x50", dense(100_000, 50, 2)),
        ("10000x100-5-classes", dense(10_000, 100, 5)),
        ("200x5000", dense(200, 5000, 2)),
        ("sparse", Dataset::new(x, y).unwrap()),
    ];
    let (l2, l1) = (Logistic::new(), Logistic::new().c(0.2).l1_ratio(1.0));
    let settings = [("l2", l2.clone()), ("l1", l1), ("l2-saga", l2.c(0.01).solver(Solver::Saga))];
    let mut group = criterion.benchmark_group("logistic/fit");
    group.sample_size(10);
    for (shape, data) in &sets {
        for (name, settings) in &settings {
            group.bench_function(format!("{name}/{shape}"), |b| {
                b.iter(|| settings.fit(data).unwrap())
            });
        }
    }
    let data = dense(2000, 50, 3);
    for (name, l1_ratio) in [("l2", 0.0), ("l1", 1.0)] {
        let search = LogisticCv::new().l1_ratio(l1_ratio);
        group.bench_function(format!("cv-{name}/2000x50"), |b| {
            b.iter(|| search.fit(&data).unwrap())
        });
    }
}

fn predict(criterion: &mut Criterion) {
    let data = dense(100_000, 50, 5);
    let (model, row) = (Logistic::new().fit(&data).unwrap(), [0.5; 50]);
    let mut group = criterion.benchmark_group("logistic/predict");
    group.bench_function("labels", |b| b.iter(|| model.predict(&data).unwrap()));
    group.bench_function("probabilities", |b| b.iter(|| model.predict_proba(&data).unwrap()));
    group.bench_function("one-row", |b| b.iter(|| model.predict_one(&row).unwrap()));
}

criterion_group!(benches, fit, predict);
criterion_main!(benches);
