//! Fitting and predicting, by tree, by brute force and on sparse rows.

use std::cell::LazyCell;

use criterion::{BenchmarkId, Criterion, Throughput, criterion_group, criterion_main};
use fitwright_benches::synthetic;
use fitwright_neighbors::prelude::*;

const QUERIES: usize = 96;

fn neighbors(criterion: &mut Criterion) {
    for (name, n_columns) in [("narrow", 3), ("wide", 28), ("sparse", 5_000)] {
        let mut group = criterion.benchmark_group(format!("neighbors/{name}"));
        for n_rows in [100, 5_000, 50_000] {
            let data = LazyCell::new(|| {
                let x: Features<'_> = match name {
                    "sparse" => synthetic::sparse(n_rows, n_columns, 20).0.into(),
                    _ => synthetic::correlated(n_rows, n_columns).into(),
                };
                Dataset::new(x, Vec::from_iter((0..n_rows).map(|row| row as f64))).unwrap()
            });
            let model = LazyCell::new(|| KnnRegressor::new().fit(&data).unwrap());
            group.throughput(Throughput::Elements(n_rows as u64));
            group.bench_function(BenchmarkId::new("fit", n_rows), |bench| {
                let data = &*data;
                bench.iter(|| KnnRegressor::new().fit(data).unwrap());
            });
            group.throughput(Throughput::Elements(QUERIES as u64));
            group.bench_function(BenchmarkId::new("predict", n_rows), |bench| {
                let (model, queries) =
                    (&*model, data.take_rows(&Vec::from_iter(0..QUERIES)).unwrap());
                bench.iter(|| model.predict(&queries).unwrap());
            });
            group.throughput(Throughput::Elements(1));
            group.bench_function(BenchmarkId::new("predict_one", n_rows), |bench| {
                let (model, mut row) = (&*model, vec![0.0; n_columns]);
                data.features().copy_row(0, &mut row);
                bench.iter(|| model.predict_one(&row).unwrap());
            });
        }
    }
}

criterion_group!(benches, neighbors);
criterion_main!(benches);
