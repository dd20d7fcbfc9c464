//! Our side of `peers/families/tree.py`.

use fitwright_benches::{Result, Run, serve};
use fitwright_core::Task;
use fitwright_tree::prelude::*;
use ndarray::ArrayD;

/// The rows that are predicted one at a time.
const SINGLE_ROWS: usize = 100;

fn main() -> Result<()> {
    serve(&[("tree", tree)])
}

fn tree(run: &Run) -> Result<()> {
    let (x, x_test) = (run.features("x")?, run.features("x_test")?);
    let (model, trees): (String, Option<usize>) = (run.setting("model")?, run.setting("trees")?);
    let trees = trees.unwrap_or(100);
    if run.setting::<Option<bool>>("regression")? == Some(true) {
        let y = run.vector::<f64>("target")?;
        let estimator = match model.as_str() {
            "tree" => TreeRegressor::new().boxed(),
            "forest" => ForestRegressor::new().n_estimators(trees).boxed(),
            _ => ExtraTreesRegressor::new().n_estimators(trees).boxed(),
        };
        time(
            run,
            &estimator,
            || Dataset::new(&x, &y),
            &x_test,
            |model| Ok(model.predict(&x_test)?.into_dyn()),
        )
    } else {
        let y = run.vector::<i32>("y")?;
        let criterion = run.setting::<Option<_>>("criterion")?.unwrap_or(Criterion::Gini);
        let estimator = match model.as_str() {
            "tree" => TreeClassifier::new().criterion(criterion).boxed(),
            "forest" => ForestClassifier::new().n_estimators(trees).boxed(),
            _ => ExtraTreesClassifier::new().n_estimators(trees).boxed(),
        };
        time(
            run,
            &estimator,
            || Dataset::new(&x, &y),
            &x_test,
            |model| Ok(model.predict_proba(&x_test)?.into_dyn()),
        )
    }
}

/// Fits and predicts, and times whichever the workload asks for.
fn time<'a, T: Task>(
    run: &Run,
    estimator: &AnyEstimator<T>,
    data: impl Fn() -> fitwright_core::Result<Dataset<'a, T>>,
    x_test: &Features<'_>,
    predict: impl Fn(&AnyModel<T>) -> fitwright_core::Result<ArrayD<f64>>,
) -> Result<()> {
    let weights = run.vector::<f64>("weights").ok();
    let are_categories = run.setting::<Option<bool>>("categories")? == Some(true);
    let fit = || {
        let mut data = data()?;
        if are_categories {
            data = data.with_categories(0..x_test.n_columns())?;
        }
        match &weights {
            Some(weights) => estimator.fit(&data.with_weights(weights.to_vec())?),
            None => estimator.fit(&data),
        }
    };
    let predicted = match run.setting::<Option<String>>("time")?.as_deref() {
        Some("predict") => {
            let model = fit()?;
            run.time(|| predict(&model))?
        }
        Some("predict_one") => {
            let (model, rows) = (fit()?, x_test.to_array()?);
            let rows = Vec::from_iter(rows.outer_iter().take(SINGLE_ROWS).map(|row| row.to_vec()));
            let singly: Vec<_> =
                run.time(|| rows.iter().map(|row| model.predict_one(row)).collect())?;
            anyhow::ensure!(model.predict(&rows)?.to_vec() == singly, "one row is not as many");
            predict(&model)?
        }
        _ => predict(&run.time(fit)?)?,
    };
    run.write("predicted", &predicted)
}
