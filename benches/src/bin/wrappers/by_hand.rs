//! What `Experiment` and the command do to the table of flights, step by step.

use fitwright::core::metric::{Evaluation, Metrics};
use fitwright::experiment::predictions;
use fitwright::prelude::*;

pub(crate) const TARGET: &str = "arr_delay";
pub(crate) const ROUNDS: usize = 100;

pub(crate) fn booster() -> BoostRegressor {
    BoostRegressor::new().n_estimators(ROUNDS).learning_rate(0.1).max_leaves(31)
}

/// Splits, prepares, fits, scores both sides and a baseline, and gives the test RMSE.
pub(crate) fn fit(table: &Table, model: &str) -> Result<f64> {
    let (data, side) = (table.drop(["side"])?.regression(TARGET)?, table.column("side")?.text()?);
    let rows = |name| {
        let named = side.iter().enumerate().filter(|&(_, side)| side == Some(name));
        data.take_rows(&named.map(|(row, _)| row).collect::<Vec<_>>())
    };
    let (train, test) = (rows("train")?, rows("test")?);
    let model = if model == "ridge" {
        ridge(&train)?
    } else {
        Crosses::new().then(booster()).boxed().fit(&train)?
    };
    let score = |model: &AnyRegressor, data| {
        (Rmse, Mae, R2).measure_all(&mut Evaluation::new(model, data)).remove(0)
    };
    score(&MeanBaseline::new().boxed().fit(&train)?, &test)?;
    score(&model, &train).and(score(&model, &test))
}

/// The model, and the means and deviations that its standardized coefficients take.
fn ridge(train: &Dataset<'_, Regression>) -> Result<AnyRegressor> {
    let steps = Imputer::mean().then(StandardScaler::new()).then(OneHot::new());
    let model = steps.then(Ridge::new()).boxed().fit(train)?;
    let given = Dataset::new(model.final_input(train.features())?, train.y())?;
    StandardScaler::new().fit(&given)?;
    Imputer::mean().fit(&given)?;
    Ok(model)
}

/// The twin of the command, in a process of its own: `predict`, or the name of a model to fit.
pub(crate) fn command(job: &str) -> Result<()> {
    let table = Table::read_csv("input.csv")?;
    if job == "predict" {
        return predictions(&AnyRegressor::load("model.fw")?, &table, false)?
            .write_csv("output.csv");
    }
    println!("{}", serde_json::json!({ "scores": { "test": { "rmse": fit(&table, job)? } } }));
    Ok(())
}
