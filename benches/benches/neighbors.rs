//! Fitting and predicting, by tree, by brute force and on sparse rows.

use criterion::{Criterion, criterion_group, criterion_main};
use fitwright_benches::synthetic;
use fitwright_core::prelude::*;
use fitwright_neighbors::prelude::*;

fn neighbors(criterion: &mut Criterion) {
    let dense = |rows, columns| Features::from(synthetic::correlated(rows, columns));
    let cases = [
        ("small", dense(100, 4)),
        ("narrow", dense(50_000, 3)),
        ("wide", dense(50_000, 28)),
        ("sparse", synthetic::sparse(20_000, 5_000, 20).0.into()),
    ];
    for (name, x) in cases {
        let data = Dataset::new(&x, x.column(0).unwrap()).unwrap();
        let queries = x.take_rows(&Vec::from_iter(0..x.n_rows().min(500))).unwrap();
        let mut row = vec![0.0; x.n_columns()];
        x.copy_row(0, &mut row);
        let model = KnnRegressor::new().fit(&data).unwrap();
        let mut group = criterion.benchmark_group(format!("neighbors/{name}"));
        group.bench_function("fit", |b| b.iter(|| KnnRegressor::new().fit(&data).unwrap()));
        group.bench_function("predict", |b| b.iter(|| model.predict(&queries).unwrap()));
        group.bench_function("predict_one", |b| b.iter(|| model.predict_one(&row).unwrap()));
    }
}

criterion_group!(benches, neighbors);
criterion_main!(benches);
