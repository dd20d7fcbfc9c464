//! Folds, pipelines, searches and model files, around estimators that cost little themselves.

use criterion::{BenchmarkId, Criterion, Throughput, criterion_group, criterion_main};
use fitwright::core::{FromPart, Part};
use fitwright::prelude::*;
use fitwright_benches::synthetic;

fn wrappers(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("core");
    let scaled_ridge = |alpha| StandardScaler::new().then(Ridge::new().alpha(alpha));
    let search = GridSearch::new([0.1, 1.0, 10.0], scaled_ridge).metric(Rmse);
    let (pipeline, registry) = (scaled_ridge(1.0), fitwright::registry());
    for rows in [100, 20_000] {
        let (x, y) = synthetic::linear(rows, 20);
        let data = Dataset::new(x, y).unwrap();
        let (model, stored) =
            (pipeline.fit(&data).unwrap(), KnnRegressor::new().fit(&data).unwrap());
        let bytes = stored.to_part().unwrap().to_bytes().unwrap();
        let jobs: [(&str, &dyn Fn() -> Result<()>); 7] = [
            ("split", &|| data.split(Holdout::new(0.25)).map(drop)),
            ("fit", &|| pipeline.fit(&data).map(drop)),
            ("predict", &|| model.predict(&data).map(drop)),
            ("cross-validate", &|| cross_validate(&pipeline, &data, KFold::new(5), Rmse).map(drop)),
            ("search", &|| search.fit(&data).map(drop)),
            ("save", &|| stored.to_part()?.to_bytes().map(drop)),
            ("load", &|| AnyRegressor::from_part(&Part::from_bytes(&bytes)?, &registry).map(drop)),
        ];
        group.throughput(Throughput::Elements(rows as u64));
        for (name, job) in jobs {
            group.bench_function(BenchmarkId::new(name, rows), |bench| {
                bench.iter(|| job().unwrap())
            });
        }
    }
}

criterion_group!(benches, wrappers);
criterion_main!(benches);
