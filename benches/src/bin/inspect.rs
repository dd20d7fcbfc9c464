//! Our side of `peers/families/inspect.py`.

use fitwright_benches::{Result, Run, serve};
use fitwright_boost::prelude::*;
use fitwright_core::prelude::*;
use fitwright_inspect::prelude::*;

fn main() -> Result<()> {
    serve(&[("tree-shap", tree_shap)])
}

fn tree_shap(run: &Run) -> Result<()> {
    let data = Dataset::new(run.matrix::<f32>("x")?, run.vector::<i32>("y")?)?;
    let booster = BoostClassifier::new().learning_rate(0.1).l2(0.0).min_samples_leaf(20);
    let booster = booster.n_estimators(run.setting("rounds")?).max_leaves(run.setting("leaves")?);
    let (model, x) = (booster.fit(&data)?, run.matrix::<f32>("x_test")?);
    let shap = run.time(|| shap_values(&model, &x))?;
    let trees = model.ensemble().trees();
    let leaves: usize = trees.map(|(tree, _)| tree.n_nodes().div_ceil(2)).sum();
    run.write("leaves", &[leaves as f64])?;
    run.write("raw", &model.decision_scores(&x)?)?;
    run.write("totals", &shap.totals())
}
