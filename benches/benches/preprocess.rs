//! Fitting each kind of step and transforming rows with it.

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use fitwright_benches::synthetic;
use fitwright_preprocess::prelude::*;

fn steps(criterion: &mut Criterion) {
    for rows in [100, 20_000] {
        let (x, y) = synthetic::linear(rows, 20);
        let numbers = Dataset::new(&x, &y).unwrap();
        let holed = Dataset::new(x.mapv(|v| if v > 1.5 { f64::NAN } else { v }), &y).unwrap();
        let codes = Dataset::new(x.round(), &y).unwrap().with_categories(0..20).unwrap();
        let sparse = Dataset::new(synthetic::sparse(rows, 5_000, 20).0, &y).unwrap();
        let cases = [
            ("standard_scaler", StandardScaler::new().boxed(), &numbers),
            ("standard_scaler_sparse", StandardScaler::new().boxed(), &sparse),
            ("robust_scaler", RobustScaler::new().boxed(), &numbers),
            ("imputer", Imputer::mean().indicators(true).boxed(), &holed),
            ("polynomial", Polynomial::new(2).boxed(), &numbers),
            ("asinh", Function::Asinh.boxed(), &numbers),
            ("one_hot", OneHot::new().boxed(), &codes),
            ("target_encoder", TargetEncoder::new().boxed(), &codes),
        ];
        let mut group = criterion.benchmark_group(format!("preprocess/{rows}"));
        group.throughput(Throughput::Elements(rows as u64));
        for (name, step, data) in cases {
            let fit = || step.fit(data).unwrap();
            group.bench_function(format!("{name}/fit"), |bencher| bencher.iter(fit));
            group.bench_function(format!("{name}/transform"), |bencher| {
                let fitted = fit();
                bencher.iter(|| fitted.transform(data).unwrap());
            });
        }
    }
}

criterion_group!(benches, steps);
criterion_main!(benches);
