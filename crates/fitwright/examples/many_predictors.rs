//! With 38 predictors and few rows, a penalty beats least squares; with more rows the gap closes.

use fitwright::core::text::{TextTable, rounded};
use fitwright::datasets::LinearValues;
use fitwright::prelude::*;

fn main() -> Result<()> {
    const SAMPLES: u64 = 10;
    let models = [
        ("mean", MeanBaseline::new().boxed()),
        ("ols", Ols::new().boxed()),
        ("ridge", StandardScaler::new().then(RidgeCv::new()).boxed()),
        ("lasso", StandardScaler::new().then(LassoCv::new()).boxed()),
    ];
    let mut table = TextTable::new(["rows", "model", "test rmse", "zero coefficients"]);
    for rows in [60, 150] {
        let mut errors = Vec::new();
        for (name, estimator) in &models {
            let (mut error, mut zeros) = (0.0, 0.0);
            for seed in 0..SAMPLES {
                let data =
                    LinearValues::new(rows + 1000, 38).informative(6).seed(seed).generate()?;
                let (train, test) = data.split(Holdout::new(1000.0 / data.n_rows() as f64))?;
                let model = estimator.fit(&train)?;
                error += model.score(&test, Rmse)? / SAMPLES as f64;
                zeros +=
                    (38 - model.find().map_or(0, LinearModel::n_nonzero)) as f64 / SAMPLES as f64;
            }
            table.push([rows.to_string(), name.to_string(), rounded(error), format!("{zeros:.1}")]);
            errors.push(error);
        }
        assert!(errors[3] < errors[1] && errors[1] < errors[0]);
    }
    println!("{table}");
    Ok(())
}
