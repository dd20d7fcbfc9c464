//! Our side of `peers/families/tree.py`.

use fitwright_benches::{Result, Run, serve};
use fitwright_core::Task;
use fitwright_core::prelude::*;
use fitwright_tree::prelude::*;
use ndarray::ArrayD;

fn main() -> Result<()> {
    serve(&[("tree", tree)])
}

fn tree(run: &Run) -> Result<()> {
    let (x, x_test) = (features(run, "x")?, features(run, "x_test")?);
    let (model, trees): (String, Option<usize>) = (run.setting("model")?, run.setting("trees")?);
    let trees = trees.unwrap_or(100);
    if run.setting::<Option<bool>>("regression")? == Some(true) {
        let y = run.vector::<f64>("target")?;
        let estimator = match model.as_str() {
            "tree" => TreeRegressor::new().boxed(),
            "forest" => ForestRegressor::new().n_estimators(trees).boxed(),
            _ => ExtraTreesRegressor::new().n_estimators(trees).boxed(),
        };
        let fit = || estimator.fit(&Dataset::new(&x, &y)?);
        time(run, fit, |model| Ok(model.predict(&x_test)?.into_dyn()))
    } else {
        let y = run.vector::<i32>("y")?;
        let estimator = match model.as_str() {
            "tree" => TreeClassifier::new().boxed(),
            "forest" => ForestClassifier::new().n_estimators(trees).boxed(),
            _ => ExtraTreesClassifier::new().n_estimators(trees).boxed(),
        };
        let fit = || estimator.fit(&Dataset::new(&x, &y)?);
        time(run, fit, |model| Ok(model.predict_proba(&x_test)?.into_dyn()))
    }
}

/// An input as the recipe stored it.
fn features(run: &Run, name: &str) -> Result<Features<'static>> {
    if run.setting::<Option<bool>>("sparse")? == Some(true) {
        return Ok(run.sparse(name)?.into());
    }
    let single = run.matrix::<f32>(name).map(Features::from);
    single.or_else(|_| run.matrix::<f64>(name).map(Features::from))
}

/// Fits and predicts, and times whichever the workload asks for.
fn time<T: Task>(
    run: &Run,
    fit: impl Fn() -> fitwright_core::Result<AnyModel<T>>,
    predict: impl Fn(&AnyModel<T>) -> fitwright_core::Result<ArrayD<f64>>,
) -> Result<()> {
    let predicted = if run.setting::<Option<String>>("time")?.as_deref() == Some("predict") {
        let model = fit()?;
        run.time(|| predict(&model))?
    } else {
        predict(&run.time(fit)?)?
    };
    run.write("predicted", &predicted)
}
