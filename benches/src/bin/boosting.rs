//! Our side of `peers/families/boosting.py`.

use fitwright_benches::{Result, Run, serve};
use fitwright_boost::prelude::*;
use fitwright_core::prelude::*;
use fitwright_metrics::{LogLoss, Rmse};

fn main() -> Result<()> {
    serve(&[("fit", fit), ("predict", predict), ("search", search)])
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

fn is_set(run: &Run, name: &str) -> Result<bool> {
    Ok(run.setting::<Option<bool>>(name)?.unwrap_or(false))
}

fn features(run: &Run, name: &str) -> Result<Features<'static>> {
    if is_set(run, "sparse")? {
        return Ok(run.sparse(name)?.into());
    }
    let categories = run.setting::<Option<Vec<usize>>>("categories")?.unwrap_or_default();
    Ok(Features::from(run.matrix::<f32>(name)?).with_categories(categories)?)
}

fn fit(run: &Run) -> Result<()> {
    let (x, x_test) = (features(run, "x")?, features(run, "x_test")?);
    let (rounds, leaves) = (run.setting("rounds")?, run.setting("leaves")?);
    if is_set(run, "regression")? {
        let booster = like_peers!(BoostRegressor, run).n_estimators(rounds).max_leaves(leaves);
        let y = run.vector::<f64>("y")?;
        let model = run.time(|| booster.fit(&Dataset::new(&x, &y)?))?;
        run.write("predicted", &model.predict(x_test)?)
    } else {
        let booster = like_peers!(BoostClassifier, run).n_estimators(rounds).max_leaves(leaves);
        let y = run.vector::<i32>("y")?;
        let model = run.time(|| booster.fit(&Dataset::new(&x, &y)?))?;
        run.write("predicted", &model.predict_proba(x_test)?)
    }
}

fn predict(run: &Run) -> Result<()> {
    let (x, x_test, y) = (features(run, "x")?, features(run, "x_test")?, run.vector::<i32>("y")?);
    let (rounds, leaves) = (run.setting("rounds")?, run.setting("leaves")?);
    let booster = like_peers!(BoostClassifier, run).n_estimators(rounds).max_leaves(leaves);
    let model = booster.fit(&Dataset::new(&x, &y)?)?;
    run.write("predicted", &run.time(|| model.predict_proba(&x_test))?)
}

fn search(run: &Run) -> Result<()> {
    let (rounds, leaves): (Vec<usize>, Vec<usize>) =
        (run.setting("rounds")?, run.setting("leaves")?);
    let grid: Vec<_> = leaves.iter().flat_map(|&l| rounds.iter().map(move |&r| (r, l))).collect();
    let n_folds: usize = run.setting("folds")?;
    let folds = |n_rows| (0..n_rows).map(|row| row % n_folds).collect::<Vec<_>>();
    let results = if is_set(run, "regression")? {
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
