//! Our side of `peers/families/logistic.py`.

use fitwright_benches::{Result, Run, serve};
use fitwright_logistic::prelude::*;

fn main() -> Result<()> {
    serve(&[("fit", fit), ("cv", cv), ("predict", predict)])
}

fn fit(run: &Run) -> Result<()> {
    let (x, y) = (run.features("x")?, run.vector::<i32>("y")?);
    let solver = run.setting::<Option<Solver>>("solver")?.unwrap_or_default();
    let settings =
        Logistic::new().c(run.setting("c")?).l1_ratio(run.setting("l1_ratio")?).solver(solver);
    let weights = run.vector::<f64>("weights").ok();
    let model = run.time(|| match &weights {
        Some(weights) => settings.fit(&Dataset::new(&x, &y)?.with_weights(weights)?),
        None => settings.fit(&Dataset::new(&x, &y)?),
    })?;
    run.write("slopes", model.coefficients())?;
    run.write("intercepts", model.intercepts())
}

fn cv(run: &Run) -> Result<()> {
    let (x, y) = (run.features("x")?, run.vector::<i32>("y")?);
    let folds: Vec<usize> = (0..y.len()).map(|row| row % 5).collect();
    let settings = LogisticCv::new().cs(run.setting::<Vec<f64>>("cs")?);
    let model = run.time(|| settings.fit(&Dataset::new(&x, &y)?.with_folds(&folds)?))?;
    run.write("loss", &[model.best().mean_error])
}

fn predict(run: &Run) -> Result<()> {
    let (x, y) = (run.matrix::<f64>("x")?, run.vector::<i32>("y")?);
    let model = Logistic::new().tol(1e-14).fit(&Dataset::new(&x, &y)?)?;
    if !run.setting::<bool>("one_by_one")? {
        return run.write("predictions", &run.time(|| model.predict_proba(&x))?);
    }
    let rows: Vec<Vec<f64>> = x.outer_iter().map(|row| row.to_vec()).collect();
    let labels: Vec<i32> = run.time(|| rows.iter().map(|row| model.predict_one(row)).collect())?;
    run.write("predictions", &labels)
}
