//! A cross-validated search, which reads the clock and asks for threads, on a platform with neither.

use fitwright_boost::prelude::*;
use fitwright_metrics::Rmse;

/// What the best booster predicts on the high side of a step from 0 to 10.
#[unsafe(no_mangle)]
pub extern "C" fn search() -> f64 {
    let predicted = || {
        let x: Vec<[f64; 1]> = (0..200).map(|row| [f64::from(row)]).collect();
        let y: Vec<f64> = x.iter().map(|&[x]| if x < 100.0 { 0.0 } else { 10.0 }).collect();
        let booster = |rounds| BoostRegressor::new().learning_rate(0.5).n_estimators(rounds);
        let search = GridSearch::new([1, 30], booster).metric(Rmse);
        search.fit(&Dataset::new(&x, &y)?)?.predict_one(&[150.0])
    };
    predicted().unwrap_or(f64::NAN)
}
