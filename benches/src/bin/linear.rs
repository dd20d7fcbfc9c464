//! Our side of `peers/families/linear.py`.

use fitwright_benches::{Result, Run, serve};
use fitwright_core::prelude::*;
use fitwright_linear::prelude::*;

fn main() -> Result<()> {
    serve(&[
        ("ols", ols),
        ("ridge-loo", ridge_loo),
        ("lasso-cv", lasso_cv),
        ("lasso-path", lasso_path),
    ])
}

/// Times `fit` from the arrays on, in whichever precision the recipe stored them.
fn timed<M>(
    run: &Run,
    fit: impl Fn(&Dataset<'_, Regression>) -> fitwright_core::Result<M>,
) -> Result<M> {
    let x = run
        .matrix::<f64>("x")
        .map(Features::from)
        .or_else(|_| run.matrix::<f32>("x").map(Features::from))?;
    let y = run.vector::<f64>("y")?;
    run.time(|| fit(&Dataset::new(&x, &y)?))
}

fn write_model(run: &Run, model: &LinearModel) -> Result<()> {
    run.write("slopes", model.coefficients())?;
    run.write("intercept", &[model.intercept()])
}

fn ols(run: &Run) -> Result<()> {
    write_model(run, &timed(run, |data| Ols::new().fit(data))?)
}

fn ridge_loo(run: &Run) -> Result<()> {
    let search = RidgeCv::new().alphas(run.setting::<Vec<f64>>("alphas")?).folds(LeaveOneOut);
    let model = timed(run, |data| search.fit(data))?;
    run.write("alpha", &[model.alpha()])?;
    run.write("errors", &model.curve().iter().map(|point| point.mean_error).collect::<Vec<_>>())
}

fn lasso_cv(run: &Run) -> Result<()> {
    let search = LassoCv::new().folds(ContiguousKFold::new(run.setting("folds")?));
    let model = timed(run, |data| search.fit(data))?;
    run.write("alpha", &[model.alpha()])?;
    run.write("alphas", model.path().alphas())?;
    write_model(run, model.model())
}

fn lasso_path(run: &Run) -> Result<()> {
    let alphas = Alphas::auto().eps(run.setting("eps")?);
    let (path, slopes) = timed(run, |data| {
        let path = Lasso::new().path(data, alphas.clone())?;
        path.coefficients().map(|slopes| (path, slopes))
    })?;
    run.write("alphas", path.alphas())?;
    run.write("slopes", &slopes)
}
