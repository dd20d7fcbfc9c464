//! SHAP values, permutation importance and partial dependence. Throughput is in rows.

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use fitwright_benches::synthetic;
use fitwright_boost::prelude::*;
use fitwright_inspect::prelude::*;
use fitwright_metrics::LogLoss;
use fitwright_tree::prelude::*;

fn inspect(criterion: &mut Criterion) {
    let (x, y) = synthetic::trees(2_000, 28);
    let data = Dataset::new(x, y).unwrap();
    let booster = BoostClassifier::new().n_estimators(30).boxed();
    let forest = ForestClassifier::new().n_estimators(5).boxed();
    for (name, estimator) in [("booster", booster), ("forest", forest)] {
        let model = estimator.fit(&data).unwrap();
        let mut group = criterion.benchmark_group(format!("inspect/{name}"));
        let first = |n_rows| data.take_rows(&Vec::from_iter(0..n_rows)).unwrap();
        // One row's reasons should cost at most three times a row of the batch.
        let (explainer, batch) = (Explainer::new(&model).unwrap(), first(1000));
        let row = batch.features().to_array().unwrap().row(0).to_vec();
        group.throughput(Throughput::Elements(1));
        group.bench_function("reasons/1", |b| b.iter(|| explainer.reasons_one(&row, 3).unwrap()));
        group.throughput(Throughput::Elements(1000));
        group.bench_function("reasons/1000", |b| b.iter(|| explainer.reasons(&batch, 3).unwrap()));
        let (shuffles, sweep) = (PermutationImportance::new(LogLoss), PartialDependence::new(2));
        for rows in [1, 100, 1000].map(first) {
            let count = rows.n_rows();
            group.throughput(Throughput::Elements(count as u64));
            group.bench_function(format!("shap/{count}"), |b| {
                b.iter(|| shap_values(&model, &rows).unwrap())
            });
            if count > 1 {
                group.bench_function(format!("permutation/{count}"), |b| {
                    b.iter(|| shuffles.of(&model, &rows).unwrap())
                });
                group.bench_function(format!("dependence/{count}"), |b| {
                    b.iter(|| sweep.of(&model, &rows).unwrap())
                });
            }
        }
    }
}

criterion_group!(benches, inspect);
criterion_main!(benches);
