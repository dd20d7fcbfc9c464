//! The wrappers, around a model so cheap that their own work shows.

use criterion::{BenchmarkId, Criterion, Throughput, criterion_group, criterion_main};
use fitwright_benches::synthetic;
use fitwright_calibrate::CalibratedModel;
use fitwright_calibrate::prelude::*;
use fitwright_logistic::prelude::*;
use fitwright_metrics::BalancedAccuracy;

fn calibrate(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("calibrate");
    for n_rows in [100, 3_000, 50_000] {
        let (x, y) = synthetic::logistic(n_rows, 4, 2);
        let data = Dataset::new(x, y).unwrap();
        let inner = Logistic::new().fit(&data).unwrap();
        let id = |name: &str| BenchmarkId::new(name, n_rows);
        group.throughput(Throughput::Elements(n_rows as u64));
        for method in [Calibration::Sigmoid, Calibration::Isotonic, Calibration::Temperature] {
            let fit = || CalibratedModel::new(inner.clone(), method, &data).unwrap();
            group.bench_function(id(&format!("{method:?}/fit")), |bench| bench.iter(fit));
            group.bench_function(id(&format!("{method:?}/predict")), |bench| {
                let model = fit();
                bench.iter(|| model.predict_proba(&data).unwrap());
            });
        }
        let tuned = TunedThreshold::new(Logistic::new(), BalancedAccuracy);
        group.bench_function(id("threshold/fit"), |bench| bench.iter(|| tuned.fit(&data).unwrap()));
        let fit = || Conformal::new(Logistic::new()).fit(&data).unwrap();
        group.bench_function(id("conformal/fit"), |bench| bench.iter(fit));
        group.bench_function(id("conformal/predict"), |bench| {
            let model = fit();
            bench.iter(|| model.predict_sets(&data).unwrap());
        });
    }
}

criterion_group!(benches, calibrate);
criterion_main!(benches);
