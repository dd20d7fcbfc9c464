//! Quantile regression, against a search of every line that could be the best.

use fitwright_core::Random;
use fitwright_metrics::prelude::*;

use crate::common::*;

#[test]
fn the_fit_is_the_best_of_all_lines_through_two_rows() -> Result<()> {
    for (seed, quantile) in (0..).zip([0.02, 0.25, 0.5, 0.9]) {
        let mut random = Random::new(seed, 0);
        let x: Vec<[f64; 1]> = (0..41).map(|_| [1e6 + 50.0 * random.uniform()]).collect();
        let y: Vec<f64> =
            x.iter().map(|[x]| 3.0 * x + random.normal() / random.uniform()).collect();
        let data = Dataset::new(&x, &y)?.with_weights(uneven(41))?;
        let mut best = (f64::INFINITY, 0.0);
        for (a, b) in (0..41).flat_map(|a| (0..a).map(move |b| (a, b))) {
            let slope = (y[a] - y[b]) / (x[a][0] - x[b][0]);
            let loss = LinearModel::new([slope], y[a] - slope * x[a][0])?
                .score(&data, PinballLoss(quantile))?;
            best = if loss < best.0 { (loss, slope) } else { best };
        }
        let model = QuantileRegressor::new().quantile(quantile).fit(&data)?;
        assert_relative(
            &[model.score(&data, PinballLoss(quantile))?, model.coefficients()[0]],
            &[best.0, best.1],
            1e-7,
        );
    }
    Ok(())
}

#[test]
fn indicators_give_each_levels_own_quantile_despite_ties_outliers_and_repeated_columns()
-> Result<()> {
    let x =
        ndarray::Array2::from_shape_fn((77, 8), |(row, column)| f64::from(row % 7 == column % 7));
    let mut y: Vec<f64> = (0..77).map(|row| f64::from((row % 7) * 10 + (row / 7).max(5))).collect();
    y[76] = 1e15;
    for sparse in [false, true] {
        let data = Dataset::new(stored(&x, sparse), &y)?;
        for (quantile, within) in [(0.3, 5.0), (0.7, 7.0)] {
            let predicted =
                QuantileRegressor::new().quantile(quantile).fit(&data)?.predict(&data)?.to_vec();
            assert_near(
                &predicted[..7],
                &[0.0, 10.0, 20.0, 30.0, 40.0, 50.0, 60.0].map(|base| base + within),
                1e-7,
            );
        }
    }
    Ok(())
}

#[test]
fn it_conforms_and_refuses_a_quantile_at_either_end() {
    fitwright_check::regressor(QuantileRegressor::new().quantile(0.47)).assert();
    for quantile in [0.0, 1.0, f64::NAN] {
        let error =
            QuantileRegressor::new().quantile(quantile).fit(&fitwright_datasets::diabetes());
        assert_eq!(error.unwrap_err().setting(), Some("quantile"));
    }
}
