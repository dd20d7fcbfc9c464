//! SHAP values, permutation importance and partial dependence.

use criterion::{Criterion, criterion_group, criterion_main};
use fitwright_benches::synthetic;
use fitwright_boost::prelude::*;
use fitwright_core::prelude::*;
use fitwright_inspect::prelude::*;
use fitwright_metrics::LogLoss;
use fitwright_tree::prelude::*;

fn inspect(criterion: &mut Criterion) {
    let (x, y) = synthetic::trees(20_000, 28);
    let data = Dataset::new(x, y).unwrap();
    let booster = BoostClassifier::new().n_estimators(100).max_leaves(63).boxed();
    let forest = ForestClassifier::new().n_estimators(10).boxed();
    for (name, estimator) in [("booster", booster), ("forest", forest)] {
        let model = estimator.fit(&data).unwrap();
        let mut group = criterion.benchmark_group(format!("inspect/{name}"));
        let first = |n_rows| data.take_rows(&Vec::from_iter(0..n_rows)).unwrap();
        for rows in [1, 100, 1000].map(first) {
            let name = format!("shap/{}", rows.n_rows());
            group.bench_function(name, |b| b.iter(|| shap_values(&model, &rows).unwrap()));
        }
        let rows = first(2000);
        let (shuffles, sweep) = (PermutationImportance::new(LogLoss), PartialDependence::new(2));
        group.bench_function("permutation", |b| b.iter(|| shuffles.of(&model, &rows).unwrap()));
        group.bench_function("dependence", |b| b.iter(|| sweep.of(&model, &rows).unwrap()));
    }
}

criterion_group!(benches, inspect);
criterion_main!(benches);
