//! Our side of `peers/families/logistic.py`.

use fitwright_benches::{Result, Run, serve};
use fitwright_core::prelude::*;
use fitwright_logistic::prelude::*;

fn main() -> Result<()> {
    serve(&[("fit", fit), ("cv", cv)])
}

fn features(run: &Run) -> Result<Features<'static>> {
    Ok(match run.setting::<Option<String>>("storage")?.as_deref() {
        Some("sparse") => run.sparse("x")?.into(),
        Some("float32") => run.matrix::<f32>("x")?.into(),
        _ => run.matrix::<f64>("x")?.into(),
    })
}

fn fit(run: &Run) -> Result<()> {
    let (x, y) = (features(run)?, run.vector::<i32>("y")?);
    let solver = run.setting::<Option<Solver>>("solver")?.unwrap_or_default();
    let settings =
        Logistic::new().c(run.setting("c")?).l1_ratio(run.setting("l1_ratio")?).solver(solver);
    let model = run.time(|| settings.fit(&Dataset::new(&x, &y)?))?;
    run.write("slopes", model.coefficients())?;
    run.write("intercepts", model.intercepts())
}

fn cv(run: &Run) -> Result<()> {
    let (x, y) = (features(run)?, run.vector::<i32>("y")?);
    let folds: Vec<usize> = (0..y.len()).map(|row| row % 5).collect();
    let settings = LogisticCv::new().cs(run.setting::<Vec<f64>>("cs")?);
    let model = run.time(|| settings.fit(&Dataset::new(&x, &y)?.with_folds(&folds)?))?;
    run.write("loss", &[model.best().mean])
}
