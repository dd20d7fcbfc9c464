//! Growing trees and forests, and predicting with them.

use criterion::{Criterion, criterion_group, criterion_main};
use fitwright_benches::synthetic;
use fitwright_core::prelude::*;
use fitwright_tree::{ExtraTreesClassifier, ForestClassifier, ForestRegressor, TreeClassifier};

fn fit(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("fit");
    group.sample_size(10);
    let entropy = TreeClassifier::new().criterion(fitwright_tree::Criterion::Entropy);
    let estimators = [
        ("tree", TreeClassifier::new().boxed()),
        ("entropy", entropy.boxed()),
        ("forest", ForestClassifier::new().n_estimators(20).boxed()),
        ("out-of-bag", ForestClassifier::new().n_estimators(20).oob_score(true).boxed()),
        ("extra", ExtraTreesClassifier::new().n_estimators(20).boxed()),
    ];
    let (small, large) = (synthetic::trees(100, 28), synthetic::trees(20_000, 28));
    let sparse = synthetic::sparse(5_000, 10_000, 40);
    let inputs = [
        ("100", Dataset::new(small.0, small.1).unwrap()),
        ("20000", Dataset::new(large.0, large.1).unwrap()),
        ("sparse", Dataset::new(sparse.0, sparse.1).unwrap()),
    ];
    for (input, data) in &inputs {
        for (name, estimator) in &estimators {
            let name = format!("{name}/{input}");
            group.bench_function(name, |bench| bench.iter(|| estimator.fit(data).unwrap()));
        }
    }
}

fn predict(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("predict");
    let (x, y) = synthetic::trees(20_000, 28);
    let data = Dataset::new(&x, y.into_iter().map(f64::from).collect::<Vec<_>>()).unwrap();
    let rows = x.mapv(f64::from);
    for (name, max_leaves) in [("63-leaves", Some(63)), ("deep", None)] {
        let forest = ForestRegressor::new().max_features(5).max_leaves(max_leaves);
        let model = forest.fit(&data).unwrap();
        group.bench_function(format!("{name}/batch"), |bench| {
            bench.iter(|| model.predict(&x).unwrap());
        });
        // Always the same row would let the processor learn its path.
        let mut rows = rows.as_slice().unwrap().chunks(28).cycle();
        group.bench_function(format!("{name}/one-row"), |bench| {
            bench.iter(|| model.predict_one(rows.next().unwrap()).unwrap());
        });
    }
}

criterion_group!(benches, fit, predict);
criterion_main!(benches);
