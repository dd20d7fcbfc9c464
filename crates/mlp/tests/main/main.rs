//! What a network learns, how it stops, and what it says of its columns.

use fitwright_check::{Check, classifier, regressor};
use fitwright_core::Random;
use fitwright_core::ndarray::{Array1, Array2};
use fitwright_inspect::prelude::*;
use fitwright_mlp::prelude::*;

const COUNTS_ROWS: &str = "batches and knots count rows";

#[test]
fn the_regressor_conforms() {
    let network = MlpRegressor::new().width(8).depth(2).epochs(12).learning_rate(0.03);
    regressor(network).exempt(Check::RepeatedRows, COUNTS_ROWS).assert();
}

#[test]
fn the_classifier_conforms() {
    classifier(MlpClassifier::new().width(8).depth(2).epochs(12).learning_rate(0.03))
        .exempt(Check::RepeatedRows, COUNTS_ROWS)
        .exempt(Check::RenamedLabels, "the first weights are drawn class by class")
        .assert();
}

/// A product in awkward units, an effect of a category, one of being missing, and an idle column.
fn rows(count: usize, noise: f64, seed: u64) -> Dataset<'static, Regression> {
    let mut random = Random::new(seed, 0);
    let (mut x, mut y) = (Array2::zeros((count, 5)), Vec::new());
    for mut row in x.outer_iter_mut() {
        let (a, b, level) = (random.normal(), random.normal(), random.below(3) as f64);
        let gap = if random.uniform() < 0.3 { f64::NAN } else { random.uniform() };
        row.assign(&Array1::from(vec![1e9 + a, 1e-9 * b, level, gap, random.normal()]));
        y.push(
            1e6 + a * b
                + f64::from(level == 1.0)
                + f64::from(gap.is_nan())
                + noise * random.normal(),
        );
    }
    Dataset::new(x, y).unwrap().with_categories([2]).unwrap()
}

#[test]
fn it_learns_in_any_units_and_explains_by_column() -> Result<()> {
    let (train, test) = (rows(1500, 0.0, 1), rows(300, 0.0, 2));
    let model = MlpRegressor::new().width(32).epochs(20).dropout(0.0).fit(&train)?;
    let predicted = model.predict(&test)?;
    let error = (&predicted - Array1::from(test.targets())).pow2().mean().unwrap();
    assert!(error < 0.1, "{error}");

    for shap in [shap_values(&model, &test)?, shap_values_against(&model, &test, &test)?] {
        let totals = shap.totals();
        assert!(totals.iter().zip(&predicted).all(|(sum, due)| (sum - due).abs() < 1e-8));
        // An effect of 1 in a third of the rows is 4/9 from its mean, on average.
        let sizes = shap.importances();
        assert!((sizes[2] - 4.0 / 9.0).abs() < 0.1 && sizes[4] < 0.05, "{sizes:?}");
    }
    let importances = model.diagnostics().importances.unwrap();
    assert!(importances[0].1 > 0.1 && importances[4].1 < 0.01, "{importances:?}");
    Ok(())
}

#[test]
fn it_keeps_the_epoch_with_the_least_held_out_loss() -> Result<()> {
    let (train, held_out) = (rows(200, 3.0, 1), rows(200, 3.0, 2));
    let model = MlpRegressor::new().width(16).fit(&train.with_validation(&held_out)?)?;
    let losses = model.diagnostics().history.unwrap().validation;
    let least = losses.iter().copied().fold(f64::INFINITY, f64::min);
    assert!(losses.len() < 60 && losses[model.n_epochs()] == least);
    let errors = model.predict(&held_out)? - Array1::from(held_out.targets());
    assert!((errors.pow2().mean().unwrap() / least - 1.0).abs() < 1e-4);
    Ok(())
}

#[test]
fn bad_settings_are_refused_by_name() {
    let (data, network) = (rows(20, 0.0, 1), MlpRegressor::new());
    for (network, name) in [
        (network.width(0), "width"),
        (network.knots(1), "knots"),
        (network.dropout(1.0), "dropout"),
        (network.learning_rate(f64::NAN), "learning_rate"),
    ] {
        assert_eq!(network.fit(&data).unwrap_err().setting(), Some(name));
    }
    assert_eq!(network.width(usize::MAX).fit(&data).unwrap_err().kind(), ErrorKind::TooLarge);
}
