//! Our side of `peers/families/inspect.py`.

use fitwright_benches::{Result, Run, serve};
use fitwright_boost::BoostClassifierModel;
use fitwright_boost::prelude::*;
use fitwright_inspect::prelude::*;
use fitwright_metrics::LogLoss;

fn main() -> Result<()> {
    serve(&[("tree-shap", tree_shap), ("permutation", permutation), ("dependence", dependence)])
}

fn fitted(run: &Run) -> Result<BoostClassifierModel<i32>> {
    let data = Dataset::new(run.matrix::<f32>("x")?, run.vector::<i32>("y")?)?;
    let booster = BoostClassifier::new().learning_rate(0.1).l2(0.0).min_samples_leaf(20);
    let booster =
        booster.n_estimators(run.setting("rounds")?).max_leaves(run.setting::<usize>("leaves")?);
    Ok(booster.fit(&data)?)
}

fn permutation(run: &Run) -> Result<()> {
    let (model, x, y) = (fitted(run)?, run.matrix::<f32>("x_test")?, run.vector::<i32>("y_test")?);
    let found =
        run.time(|| PermutationImportance::new(LogLoss).of(&model, &Dataset::new(&x, &y)?))?;
    run.write("found", &found.means())
}

fn dependence(run: &Run) -> Result<()> {
    let (model, x) = (fitted(run)?, run.matrix::<f32>("x_test")?);
    let sweep = PartialDependence::new(run.setting::<usize>("column")?);
    run.write("found", &run.time(|| sweep.of_features(&model, &x))?.curves[1].mean)
}

fn tree_shap(run: &Run) -> Result<()> {
    let (model, x) = (fitted(run)?, run.matrix::<f32>("x_test")?);
    let shap = run.time(|| shap_values(&model, &x))?;
    let trees = model.ensemble().trees();
    let leaves: usize = trees.map(|(tree, _)| tree.n_nodes().div_ceil(2)).sum();
    run.write("leaves", &[leaves as f64])?;
    run.write("raw", &model.decision_scores(&x)?)?;
    run.write("totals", &shap.totals())
}
