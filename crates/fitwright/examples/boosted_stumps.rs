//! How many stumps to boost: a grid inside a pipeline, and the error round by round.

use fitwright::prelude::*;

fn main() -> Result<()> {
    let (train, test) = fitwright::datasets::hitters().split(Holdout::new(0.3))?;
    let stumps = |rounds| {
        let booster = BoostRegressor::new().n_estimators(rounds).max_depth(1).learning_rate(0.03);
        OneHot::new().then(StandardScaler::new()).then(booster)
    };
    // The search grows 1,000 rounds once in each fold, and scores the shorter runs on the way.
    let search = GridSearch::new([100, 500, 1000], stumps).names(["rounds"]).metric(Rmse);
    println!("{}\n", search.folds(KFold::new(10)).evaluate(&train)?);

    let model = stumps(1000).fit(&train)?;
    let errors = |rows: &Dataset<Regression>| -> Result<Vec<f64>> {
        let x = model.first().transform(rows)?;
        model.last().predict_by_round(&x)?.map(|predicted| rmse(rows.y(), predicted?)).collect()
    };
    let (training, held_out) = (errors(&train)?, errors(&test)?);
    for round in (100..=1000).step_by(100) {
        println!(
            "round {round:4}: training {:.1}, test {:.1}",
            training[round - 1],
            held_out[round - 1]
        );
    }
    assert!(
        training.is_sorted_by(|earlier, later| earlier >= later) && held_out[999] > training[999]
    );
    Ok(())
}
