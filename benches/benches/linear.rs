//! Least squares, ridge and lasso on tall, small, wide and sparse data.

use criterion::{Criterion, criterion_group, criterion_main};
use fitwright_benches::synthetic;
use fitwright_core::prelude::*;
use fitwright_linear::prelude::*;

fn dense(rows: usize, columns: usize) -> Dataset<'static, Regression> {
    let (x, y) = synthetic::linear(rows, columns);
    Dataset::new(x, y).unwrap()
}

fn sparse(rows: usize, columns: usize) -> Dataset<'static, Regression> {
    let (x, classes) = synthetic::sparse(rows, columns, 40);
    Dataset::new(x, classes.into_iter().map(f64::from).collect::<Vec<_>>()).unwrap()
}

fn fitting(criterion: &mut Criterion) {
    let shapes = [
        ("100x10", dense(100, 10)),
        ("50000x100", dense(50_000, 100)),
        ("200x5000", dense(200, 5_000)),
        ("sparse 50000x500", sparse(50_000, 500)),
    ];
    for (shape, data) in &shapes {
        let mut group = criterion.benchmark_group(*shape);
        group.sample_size(10);
        let estimators = [
            ("ols", Ols::new().boxed()),
            ("ridge", Ridge::new().boxed()),
            ("ridge-cv", RidgeCv::new().boxed()),
            ("ridge-loo", RidgeCv::new().folds(LeaveOneOut).boxed()),
            ("lasso-cv", LassoCv::new().boxed()),
            ("elastic-net-cv", ElasticNetCv::new().boxed()),
        ];
        for (name, estimator) in estimators {
            group.bench_function(name, |b| b.iter(|| estimator.fit(data).unwrap()));
        }
    }
    let data = sparse(20_000, 20_000);
    let mut group = criterion.benchmark_group("sparse 20000x20000");
    group.sample_size(10);
    group.bench_function("ridge", |b| b.iter(|| Ridge::new().fit(&data).unwrap()));
    let path = || Lasso::new().path(&data, Alphas::auto().eps(0.01)).unwrap();
    group.bench_function("lasso-path", |b| b.iter(path));
}

fn predicting(criterion: &mut Criterion) {
    let data = dense(50_000, 100);
    let (model, row) = (Ols::new().fit(&data).unwrap(), [0.5; 100]);
    criterion.bench_function("predict/50000x100", |b| b.iter(|| model.predict(&data).unwrap()));
    criterion.bench_function("predict/one row", |b| {
        b.iter(|| model.predict_one(std::hint::black_box(&row)).unwrap());
    });
}

criterion_group!(benches, fitting, predicting);
criterion_main!(benches);
