//! Drawing pictures and exporting to ONNX.

use criterion::{BenchmarkId, Criterion, Throughput, criterion_group, criterion_main};
use fitwright::prelude::*;
use fitwright_benches::synthetic;

fn plot(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("plot");
    for rows in [100, 100_000] {
        let (x, y) = synthetic::linear(rows, 1);
        let (truth, predicted) = (y.to_vec(), x.column(0).to_vec());
        group.throughput(Throughput::Elements(rows as u64));
        group.bench_function(BenchmarkId::new("residuals", rows), |bench| {
            bench.iter(|| fitwright::plot::residuals(&truth, &predicted).unwrap());
        });
    }
}

fn onnx(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("onnx");
    let (x, y) = synthetic::linear(2_000, 10);
    let data = Dataset::new(x, y).unwrap();
    for trees in [10, 300] {
        let model = BoostRegressor::new().n_estimators(trees).fit(&data).unwrap();
        group.throughput(Throughput::Elements(trees as u64));
        group.bench_function(BenchmarkId::new("booster", trees), |bench| {
            bench.iter(|| model.to_onnx().unwrap());
        });
    }
}

criterion_group!(benches, plot, onnx);
criterion_main!(benches);
