//! Growing trees and forests, and predicting with them.

use std::cell::LazyCell;

use criterion::{BenchmarkId, Criterion, Throughput, criterion_group, criterion_main};
use fitwright_benches::synthetic;
use fitwright_core::prelude::*;
use fitwright_tree::{ExtraTreesClassifier, ForestClassifier, TreeClassifier};

type Data = Dataset<'static, Classification<u32>>;

/// A name, a number of rows, and what makes them.
type Input = (&'static str, usize, fn(usize) -> Data);

const INPUTS: [Input; 4] = [
    ("100", 100, dense),
    ("2000", 2_000, dense),
    ("12000", 12_000, dense),
    ("sparse", 1_000, sparse),
];

fn dense(n_rows: usize) -> Data {
    let (x, y) = synthetic::trees(n_rows, 28);
    Dataset::new(x, y).unwrap()
}

fn sparse(n_rows: usize) -> Data {
    let (x, y) = synthetic::sparse(n_rows, 2_000, 20);
    Dataset::new(x, y).unwrap()
}

fn fit(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("fit");
    group.sample_size(10);
    let entropy = TreeClassifier::new().criterion(fitwright_tree::Criterion::Entropy);
    let estimators = [
        ("tree", TreeClassifier::new().boxed()),
        ("entropy", entropy.boxed()),
        ("forest", ForestClassifier::new().n_estimators(8).boxed()),
        ("out-of-bag", ForestClassifier::new().n_estimators(8).oob_score(true).boxed()),
        ("extra", ExtraTreesClassifier::new().n_estimators(8).boxed()),
    ];
    for (input, n_rows, make) in INPUTS {
        let data = LazyCell::new(|| make(n_rows));
        group.throughput(Throughput::Elements(n_rows as u64));
        for (name, estimator) in &estimators {
            group.bench_function(BenchmarkId::new(*name, input), |bench| {
                let data = &*data;
                bench.iter(|| estimator.fit(data).unwrap());
            });
        }
    }
}

fn predict(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("predict");
    for (input, n_rows, make) in INPUTS {
        let data = LazyCell::new(|| make(n_rows));
        for (name, max_leaves) in [("63-leaves", Some(63)), ("deep", None)] {
            let forest = ForestClassifier::new().n_estimators(16).max_leaves(max_leaves);
            let model = LazyCell::new(|| forest.fit(&data).unwrap());
            group.throughput(Throughput::Elements(n_rows as u64));
            group.bench_function(BenchmarkId::new(name, input), |bench| {
                let model = &*model;
                bench.iter(|| model.predict_proba(&*data).unwrap());
            });
            group.throughput(Throughput::Elements(1));
            group.bench_function(BenchmarkId::new(format!("{name}-one-row"), input), |bench| {
                let (model, x) = (&*model, data.features().to_array().unwrap());
                // Always the same row would let the processor learn its path.
                let mut rows = x.as_slice().unwrap().chunks(x.ncols()).cycle();
                bench.iter(|| model.predict_one(rows.next().unwrap()).unwrap());
            });
        }
    }
}

criterion_group!(benches, fit, predict);
criterion_main!(benches);
