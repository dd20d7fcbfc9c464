//! The wrappers, around a model so cheap that their own work shows.

use criterion::{Criterion, criterion_group, criterion_main};
use fitwright_benches::synthetic;
use fitwright_calibrate::CalibratedModel;
use fitwright_calibrate::prelude::*;
use fitwright_core::prelude::*;
use fitwright_metrics::BalancedAccuracy;
use fitwright_tree::prelude::*;

fn calibrate(criterion: &mut Criterion) {
    for n_rows in [100, 100_000] {
        let (x, y) = synthetic::logistic(n_rows, 4, 2);
        let (data, tree) = (Dataset::new(x, y).unwrap(), TreeClassifier::new().max_depth(6));
        let inner = tree.fit(&data).unwrap();
        let mut group = criterion.benchmark_group(format!("calibrate/{n_rows}"));
        for method in [Calibration::Sigmoid, Calibration::Isotonic, Calibration::Temperature] {
            let fit = || CalibratedModel::new(inner.clone(), method, &data).unwrap();
            group.bench_function(format!("{method:?}/fit"), |b| b.iter(fit));
            let model = fit();
            let predict = || model.predict_proba(&data).unwrap();
            group.bench_function(format!("{method:?}/predict"), |b| b.iter(predict));
        }
        let tuned = TunedThreshold::new(tree.clone(), BalancedAccuracy);
        group.bench_function("threshold", |b| b.iter(|| tuned.fit(&data).unwrap()));
        let conformal = Conformal::new(tree);
        group.bench_function("conformal", |b| b.iter(|| conformal.fit(&data).unwrap()));
    }
}

criterion_group!(benches, calibrate);
criterion_main!(benches);
