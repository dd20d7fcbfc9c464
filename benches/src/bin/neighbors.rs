//! Our side of `peers/families/neighbors.py`.

use fitwright_benches::{Result, Run, serve};
use fitwright_core::prelude::*;
use fitwright_neighbors::KnnClassifier;

fn main() -> Result<()> {
    serve(&[("knn", knn)])
}

fn knn(run: &Run) -> Result<()> {
    let single = run.setting("single")?;
    let read = |name| -> Result<Features<'_>> {
        Ok(if single { run.matrix::<f32>(name)?.into() } else { run.matrix::<f64>(name)?.into() })
    };
    let (x, queries, y) = (read("x")?, read("x_test")?, run.vector::<i32>("y")?);
    let estimator =
        KnnClassifier::new().n_neighbors(run.setting("k")?).distance(run.setting("distance")?);
    let found = run.time(|| estimator.fit(&Dataset::new(&x, &y)?)?.neighbors(&queries))?;
    run.write("rows", &found.rows.mapv(|row| row as i64))
}
