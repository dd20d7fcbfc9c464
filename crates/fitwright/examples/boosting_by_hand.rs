//! Gradient boosting for squared error is a loop: fit a stump to what is left, and add a little of it.

use fitwright::ndarray::{Array1, aview1};
use fitwright::prelude::*;

fn main() -> Result<()> {
    let data = fitwright::datasets::cherry_trees();
    let y = aview1(data.y());
    let mut predicted = Array1::from_elem(y.len(), y.sum() / y.len() as f64);
    for _ in 0..100 {
        let stump = TreeRegressor::new().max_depth(1).fit(&data.with_targets(&y - &predicted)?)?;
        predicted.scaled_add(0.1, &stump.predict(&data)?);
    }

    let booster = BoostRegressor::new().n_estimators(100).learning_rate(0.1).max_depth(1);
    let built_in = booster.min_samples_leaf(1).l2(0.0).fit(&data)?.score(&data, Rmse)?;
    let by_hand = rmse(y, &predicted)?;
    println!("training RMSE: {by_hand:.6} by hand, {built_in:.6} built in");
    assert!((by_hand - built_in).abs() < 1e-4);
    Ok(())
}
