//! Our side of `peers/families/boosting.py`.

use fitwright_benches::{Result, Run, serve};
use fitwright_boost::prelude::*;
use fitwright_metrics::{LogLoss, Rmse};

fn main() -> Result<()> {
    serve(&[("fit", fit), ("predict", predict), ("predict-one", predict_one), ("search", search)])
}

/// Gives either estimator the settings that the peers have.
macro_rules! like_peers {
    ($estimator:ty, $run:expr) => {
        <$estimator>::new()
            .learning_rate($run.setting("rate")?)
            .l2($run.setting("l2")?)
            .min_samples_leaf(20)
    };
}

/// The same, with the workload's number of leaves and these rounds.
macro_rules! sized {
    ($estimator:ty, $run:expr, $rounds:expr) => {
        like_peers!($estimator, $run)
            .n_estimators($rounds)
            .max_leaves($run.setting::<usize>("leaves")?)
    };
}

fn is_set(run: &Run, name: &str) -> Result<bool> {
    Ok(run.setting::<Option<bool>>(name)?.unwrap_or(false))
}

fn features(run: &Run, name: &str) -> Result<Features<'static>> {
    let x = run.features(name)?;
    Ok(x.with_categories(run.setting::<Option<Vec<usize>>>("categories")?.unwrap_or_default())?)
}

/// Times the fit of either estimator, with its own defaults unless the workload has `rounds`.
macro_rules! time_fit {
    ($estimator:ty, $label:ty, $run:expr $(, $setter:ident($value:expr))?) => {{
        let booster = match $run.setting("rounds")? {
            Some(rounds) => sized!($estimator, $run, rounds),
            None => <$estimator>::new(),
        }$(.$setter($value))?;
        let (x, y) = (features($run, "x")?, $run.vector::<$label>("y")?);
        let weights = is_set($run, "weighted")?.then(|| $run.vector::<f64>("w")).transpose()?;
        $run.time(|| match (Dataset::new(&x, &y)?, &weights) {
            (data, Some(weights)) => booster.fit(&data.with_weights(weights)?),
            (data, None) => booster.fit(&data),
        })?
    }};
}

fn fit(run: &Run) -> Result<()> {
    let x_test = features(run, "x_test")?;
    let loss = match run.setting::<Option<String>>("loss")?.as_deref() {
        None => {
            let model = time_fit!(BoostClassifier, i32, run);
            return run.write("predicted", &model.predict_proba(x_test)?);
        }
        Some("l2") => Loss::Squared,
        Some("l1") => Loss::Absolute,
        Some("huber") => Loss::Huber(run.setting("alpha")?),
        Some("quantile") => Loss::Quantile(run.setting("alpha")?),
        Some("poisson") => Loss::Poisson,
        Some("gamma") => Loss::Gamma,
        Some(other) => anyhow::bail!("there is no loss `{other}`"),
    };
    run.write("predicted", &time_fit!(BoostRegressor, f64, run, loss(loss)).predict(x_test)?)
}

fn predict(run: &Run) -> Result<()> {
    let (data, x) =
        (Dataset::new(features(run, "x")?, run.vector::<i32>("y")?)?, features(run, "x_test")?);
    let model = sized!(BoostClassifier, run, run.setting("rounds")?).fit(&data)?;
    run.write("predicted", &run.time(|| model.predict_proba(&x))?)
}

fn predict_one(run: &Run) -> Result<()> {
    let (data, x) =
        (Dataset::new(features(run, "x")?, run.vector::<f64>("y")?)?, run.matrix::<f64>("x_test")?);
    let model = sized!(BoostRegressor, run, run.setting("rounds")?).fit(&data)?;
    let rows = x.as_slice().unwrap_or_default().chunks(x.ncols());
    let predicted: Vec<f64> =
        run.time(|| rows.clone().map(|row| model.predict_one(row)).collect())?;
    run.write("predicted", &predicted)
}

fn search(run: &Run) -> Result<()> {
    let (rounds, leaves): (Vec<usize>, Vec<usize>) =
        (run.setting("rounds")?, run.setting("leaves")?);
    let grid: Vec<_> = leaves.iter().flat_map(|&l| rounds.iter().map(move |&r| (r, l))).collect();
    let n_folds: usize = run.setting("folds")?;
    let folds = |n_rows| (0..n_rows).map(|row| row % n_folds).collect::<Vec<_>>();
    let results = if run.setting::<Option<String>>("loss")?.is_some() {
        let (x, y) = (run.matrix::<f64>("x")?, run.vector::<f64>("y")?);
        let booster = like_peers!(BoostRegressor, run);
        let search = GridSearch::new(grid, |(r, l)| booster.clone().n_estimators(r).max_leaves(l));
        let search = search.metric(Rmse);
        run.time(|| search.evaluate(&Dataset::new(&x, &y)?.with_folds(folds(y.len()))?))?
    } else {
        let (x, y) = (run.matrix::<f32>("x")?, run.vector::<i32>("y")?);
        let booster = like_peers!(BoostClassifier, run);
        let search = GridSearch::new(grid, |(r, l)| booster.clone().n_estimators(r).max_leaves(l));
        let search = search.metric(LogLoss);
        run.time(|| search.evaluate(&Dataset::new(&x, &y)?.with_folds(folds(y.len()))?))?
    };
    run.write("losses", &[results.scores().mean()])
}
