//! Calibrated probabilities.

use fitwright_boost::prelude::*;
use fitwright_core::{Random, most_likely};
use serde::Deserialize;

use crate::common::*;

#[derive(Deserialize)]
struct Case {
    method: Calibration,
    logits: Vec<Vec<f64>>,
    truth: Vec<usize>,
    weights: Vec<f64>,
    calibrated: Vec<Vec<f64>>,
    curve: [Vec<f64>; 2],
}

fn gap<'a>(a: impl IntoIterator<Item = &'a f64>, b: impl IntoIterator<Item = &'a f64>) -> f64 {
    a.into_iter().zip(b).map(|(a, b)| (a - b).abs()).max_by(f64::total_cmp).unwrap()
}

#[test]
fn maps_and_curves_agree_with_scikit_learn() -> Result<()> {
    let cases: Vec<Case> = serde_json::from_str(include_str!("../data/scikit_learn.json")).unwrap();
    for case in cases {
        let mut given = Features::new(&case.logits)?.to_array()?.exp();
        given.rows_mut().into_iter().for_each(|mut row| row /= row.sum());
        let data = Dataset::new(&given, &case.truth)?;
        let echo = Echo::Probabilities.fit(&data)?;
        let curve = Reliability::new().class(1).of(&echo, &data)?;
        assert!(gap(&curve.predicted, &case.curve[0]) < 1e-12);
        assert!(gap(&curve.observed, &case.curve[1]) < 1e-12);

        let model = CalibratedModel::new(echo, case.method, &data.with_weights(&case.weights)?)?;
        let found = gap(&model.predict_proba(&given)?, case.calibrated.iter().flatten());
        // Isotonic and temperature maps each keep one row's worth of doubt, which theirs do not.
        let allowed = if case.method == Calibration::Sigmoid { 1e-5 } else { 0.015 };
        assert!(found < allowed, "{:?}: {found}", case.method);
    }
    Ok(())
}

#[test]
fn every_method_mends_an_overconfident_booster() -> Result<()> {
    for n_classes in [2, 3] {
        let data = LinearClasses::new(8000, 5).classes(n_classes).separation(1.5).generate()?;
        let (train, test) = data.split(Holdout::new(0.75))?;
        let booster = BoostClassifier::new().n_estimators(60).learning_rate(0.5).max_leaves(31);
        let booster = booster.min_samples_leaf(5).l2(0.1);
        let raw = booster.fit(&train)?;
        let (error, loss) =
            (Reliability::new().of(&raw, &test)?.error(), raw.score(&test, LogLoss)?);
        assert!(error > 0.1, "{error}");
        for method in METHODS {
            let model = Calibrated::new(booster.clone()).method(method).fit(&train)?;
            let mended = Reliability::new().of(&model, &test)?.error();
            let mended_loss = model.score(&test, LogLoss)?;
            println!("{n_classes} {method:?}: {error} to {mended}, {loss} to {mended_loss}");
            assert!(mended < error / 3.0 && mended_loss < 0.8 * loss);
        }
    }
    Ok(())
}

#[test]
fn a_known_temperature_is_recovered_from_scores_in_any_units() -> Result<()> {
    let mut random = Random::new(0, 0);
    let logits = Array2::from_shape_simple_fn((20_000, 3), || 2.0 * random.normal());
    let truth = most_likely(&logits.mapv(|z| z - (-random.uniform().ln()).ln()));
    let truth: Vec<usize> = truth.into_iter().map(|class| class as usize).collect();
    for due in [1e-6, 3.0, 1e9] {
        let data = Dataset::new(&logits * due, &truth)?;
        let model = Calibrated::new(Echo::Scores).method(Calibration::Temperature).fit(&data)?;
        let found = model.calibrator().temperature().unwrap();
        assert!((found / due - 1.0).abs() < 0.03, "{found}");
        assert_eq!(model.predict(&data)?, model.inner().predict(&data)?);
    }
    Ok(())
}

#[test]
fn a_model_that_memorises_noise_is_not_believed() -> Result<()> {
    let mut random = Random::new(1, 0);
    let x = Array2::from_shape_simple_fn((1000, 3), || random.normal());
    let data = Dataset::new(x, Vec::from_iter((0..1000).map(|_| random.below(2))))?;
    for method in METHODS {
        let proba = Calibrated::new(TreeClassifier::new()).method(method).fit(&data)?;
        assert!(proba.predict_proba(&data)?.iter().all(|p| (p - 0.5).abs() < 0.07), "{method:?}");
    }
    Ok(())
}

#[test]
fn a_model_without_mistakes_is_sure_but_not_certain() -> Result<()> {
    let truth = Vec::from_iter((0..100_usize).map(|row| row % 2));
    let data = Dataset::new(Vec::from_iter(truth.iter().map(|&c| [c as f64])), truth)?;
    for method in METHODS {
        let model = Calibrated::new(TreeClassifier::new()).method(method).fit(&data)?;
        let sure = model.predict_proba([[1.0]])?[[0, 1]];
        assert!((0.97..0.999).contains(&sure), "{method:?}: {sure}");
    }
    Ok(())
}

#[test]
fn a_weight_of_k_is_k_copies() -> Result<()> {
    let data = LinearClasses::new(200, 3).classes(3).generate()?;
    let rows = Vec::from_iter((0..200).flat_map(|row| std::iter::repeat_n(row, row % 4)));
    let weighted = data.clone().with_weights(Vec::from_iter((0..200).map(|r| f64::from(r % 4))))?;
    let (inner, repeated) = (Logistic::new().c(0.01).fit(&data)?, data.take_rows(&rows)?);
    for method in METHODS {
        let proba = |rows| CalibratedModel::new(inner.clone(), method, rows)?.predict_proba(&data);
        assert!(gap(&proba(&weighted)?, &proba(&repeated)?) < 1e-9);
    }
    let error = |rows| Reliability::new().of(&inner, rows).map(|curve| curve.error());
    assert!((error(&weighted)? - error(&repeated)?).abs() < 1e-12);
    Ok(())
}
