//! Our side of `peers/families/linear.py`.

use anyhow::bail;
use fitwright_benches::{Result, Run, serve};
use fitwright_linear::prelude::*;

fn main() -> Result<()> {
    serve(&[
        ("fit", fit),
        ("ridge-cv", ridge_cv),
        ("lasso-cv", lasso_cv),
        ("lasso-path", lasso_path),
        ("quantile", quantile),
        ("predict", predict),
    ])
}

/// Times `fit` from the arrays on, in whichever form the recipe stored them.
fn timed<M>(
    run: &Run,
    fit: impl Fn(&Dataset<'_, Regression>) -> fitwright_core::Result<M>,
) -> Result<M> {
    let x = run.features("x")?;
    let (y, weights) = (
        run.vector::<f64>(&run.setting::<Option<String>>("target")?.unwrap_or("y".into()))?,
        run.vector::<f64>("weights").ok(),
    );
    run.time(|| match &weights {
        Some(weights) => fit(&Dataset::new(&x, &y)?.with_weights(weights)?),
        None => fit(&Dataset::new(&x, &y)?),
    })
}

fn write_model(run: &Run, model: &LinearModel) -> Result<()> {
    run.write("slopes", model.coefficients())?;
    run.write("intercept", &[model.intercept()])
}

fn fit(run: &Run) -> Result<()> {
    let (alpha, l1_ratio) = (run.setting("alpha")?, run.setting("l1_ratio")?);
    let model = match run.setting::<String>("model")?.as_str() {
        "LinearRegression" => timed(run, |data| Ols::new().fit(data)),
        "Ridge" => timed(run, |data| Ridge::new().alpha(alpha).fit(data)),
        "Lasso" => timed(run, |data| Lasso::new().alpha(alpha).fit(data)),
        "ElasticNet" => {
            timed(run, |data| ElasticNet::new().alpha(alpha).l1_ratio(l1_ratio).fit(data))
        }
        other => bail!("there is no model `{other}`"),
    };
    write_model(run, &model?)
}

fn ridge_cv(run: &Run) -> Result<()> {
    let search = RidgeCv::new().alphas(run.setting::<Vec<f64>>("alphas")?);
    let search = match run.setting("folds")? {
        Some(count) => search.folds(ContiguousKFold::new(count)),
        None => search.folds(LeaveOneOut),
    };
    let model = timed(run, |data| search.fit(data))?;
    run.write("alpha", &[model.alpha()])?;
    run.write("errors", &model.curve().iter().map(|point| point.mean_error).collect::<Vec<_>>())
}

fn lasso_cv(run: &Run) -> Result<()> {
    let folds = ContiguousKFold::new(run.setting("folds")?);
    let search = ElasticNetCv::new().l1_ratio(run.setting("l1_ratio")?).folds(folds);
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

fn quantile(run: &Run) -> Result<()> {
    let estimator = QuantileRegressor::new().quantile(run.setting("quantile")?);
    write_model(run, &timed(run, |data| estimator.fit(data))?)
}

fn predict(run: &Run) -> Result<()> {
    let (x, y) = (run.matrix::<f64>("x")?, run.vector::<f64>("y")?);
    let model = Ols::new().fit(&Dataset::new(&x, &y)?)?;
    let predictions = match run.setting("one_by_one")? {
        true => {
            let rows: Vec<Vec<f64>> = x.outer_iter().map(|row| row.to_vec()).collect();
            run.time(|| rows.iter().map(|row| model.predict_one(row)).collect())?
        }
        false => run.time(|| model.predict(&x))?,
    };
    run.write("predictions", &predictions)
}
