//! Our side of `peers/families/neighbors.py`.

use fitwright_benches::{Result, Run, serve};
use fitwright_core::Value;
use fitwright_neighbors::prelude::*;

fn main() -> Result<()> {
    serve(&[("search", search), ("vote", vote)])
}

fn search(run: &Run) -> Result<()> {
    let (x, queries, y) = (run.features("x")?, run.features("x_test")?, run.vector::<i32>("y")?);
    let estimator =
        KnnClassifier::new().n_neighbors(run.setting("k")?).distance(run.setting("distance")?);
    let found = run.time(|| estimator.fit(&Dataset::new(&x, &y)?)?.neighbors(&queries))?;
    run.write("rows", &found.rows.mapv(|row| row as i64))
}

fn vote(run: &Run) -> Result<()> {
    let (x, k, weights) = (run.features("x")?, run.setting("k")?, NeighborWeights::Distance);
    if run.setting("regression")? {
        let data = Dataset::new(x, run.vector::<f64>("target")?)?;
        let model = KnnRegressor::new().n_neighbors(k).weights(weights).fit(&data)?;
        run.write("predicted", &predict(run, &model)?)
    } else {
        let data = Dataset::new(x, run.vector::<i32>("y")?)?;
        let model = KnnClassifier::new().n_neighbors(k).weights(weights).fit(&data)?;
        run.write("predicted", &predict(run, &model)?)
    }
}

fn predict<M: Predict>(run: &Run, model: &M) -> Result<Vec<Value<M>>> {
    let queries = run.matrix::<f64>("x_test")?;
    if run.setting("singly")? {
        let rows = Vec::from_iter(queries.outer_iter().map(|row| row.to_vec()));
        return run.time(|| rows.iter().map(|row| model.predict_one(row)).collect());
    }
    Ok(run.time(|| model.predict(&queries))?.to_vec())
}
