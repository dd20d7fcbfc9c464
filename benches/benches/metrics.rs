//! Metrics on few rows and on many.

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use fitwright_benches::synthetic;
use fitwright_metrics::*;

fn metrics(criterion: &mut Criterion) {
    for rows in [100, 10_000, 500_000] {
        let (x, y) = synthetic::logistic(rows, 2, 2);
        let (truth, p) = (x.column(0).to_vec(), x.column(1).mapv(|z| 1.0 / (1.0 + (-z).exp())));
        let labels = p.mapv(|p| u32::from(p > 0.5));
        let mut group = criterion.benchmark_group(format!("metrics/{rows}"));
        group.throughput(Throughput::Elements(rows as u64));
        let mut time = |name: &str, metric: &dyn Fn() -> fitwright_core::Result<f64>| {
            group.bench_function(name, |bencher| bencher.iter(|| metric().unwrap()));
        };
        time("r2", &|| r2(&truth, &p));
        time("accuracy", &|| accuracy(&y, &labels));
        time("f1_macro", &|| f1(&y, &labels, Average::Macro));
        time("log_loss", &|| binary_log_loss(&y, &p, 1));
        time("roc_auc", &|| roc_auc(&y, &p, 1));
        time("roc_auc_weighted", &|| roc_auc(weighted(&y, &p), &truth, 1));
        time("average_precision", &|| average_precision(&y, &p, 1));
    }
}

criterion_group!(benches, metrics);
criterion_main!(benches);
