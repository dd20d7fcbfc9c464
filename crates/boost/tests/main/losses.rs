//! The regression losses.

use fitwright_boost::prelude::*;
use fitwright_boost::{CustomLoss, Derivatives, Link};

use crate::common::*;

/// Two groups of five rows.
fn groups() -> Numbers {
    let y = [1.0, 2.0, 3.0, 4.0, 40.0, 110.0, 120.0, 130.0, 140.0, 500.0];
    table(10, |i| ([(i / 5) as f64], y[i]))
}

#[test]
fn each_loss_reaches_its_own_centre() {
    for (loss, due) in [
        (Loss::Squared, [10.0, 200.0]),
        (Loss::Poisson, [10.0, 200.0]),
        (Loss::Gamma, [10.0, 200.0]),
        (Loss::Absolute, [3.0, 130.0]),
        (Loss::Quantile(0.3), [2.0, 120.0]),
        (Loss::Huber(1.0), [3.0, 130.0]),
    ] {
        let model = plain(80, 1).learning_rate(0.5).loss(loss).fit(&groups()).unwrap();
        assert_close(&model.predict([[0.0], [1.0]]).unwrap().to_vec(), &due, 1e-6);
        assert_close(&[model.predict_one(&[1.0]).unwrap()], &due[1..], 1e-6);
    }
}

#[test]
fn the_history_holds_the_documented_loss() {
    type Formula = fn(f64, f64) -> f64;
    let formulas: [(Loss, Formula); 6] = [
        (Loss::Squared, |y, p| (y - p).powi(2)),
        (Loss::Absolute, |y, p| (y - p).abs()),
        (Loss::Huber(5.0), |y, p| ((y - p).powi(2) - ((y - p).abs() - 5.0).max(0.0).powi(2)) / 2.0),
        (Loss::Quantile(0.3), |y, p| (0.3 * (y - p)).max(0.7 * (p - y))),
        (Loss::Poisson, |y, p| y * (y / p).ln() - y + p),
        (Loss::Gamma, |y, p| (p / y).ln() + y / p - 1.0),
    ];
    for (loss, formula) in formulas {
        let (data, model) = (groups(), plain(3, 1).loss(loss).fit(&groups()).unwrap());
        let mean_loss = |p: Result<ndarray::Array1<f64>>| {
            data.y().iter().zip(p.unwrap()).map(|(&y, p)| formula(y, p)).sum::<f64>() / 10.0
        };
        let due: Vec<f64> = model.predict_by_round(&data).unwrap().map(mean_loss).collect();
        assert_close(&model.history().training()[1..], &due, 1e-8);
    }
}

#[test]
fn a_quantile_model_covers_its_share_of_new_rows() {
    let (train, test) = (noisy(2000, 50, 0), noisy(2000, 50, 1));
    let booster = BoostRegressor::new().n_estimators(60).max_leaves(8).loss(Loss::Quantile(0.9));
    let upper = booster.fit(&train).unwrap().predict(&test).unwrap();
    let covered = test.y().iter().zip(upper).filter(|&(&y, upper)| y <= upper).count();
    assert_close(&[covered as f64 / 2000.0], &[0.9], 0.03);
}

#[derive(Debug)]
struct Counts {
    curvature: f64,
}

impl CustomLoss for Counts {
    fn at(&self, target: f64, score: f64) -> Derivatives {
        let mean = score.exp();
        Derivatives {
            loss: mean - target * score,
            gradient: mean - target,
            hessian: self.curvature * mean,
        }
    }

    fn link(&self) -> Link {
        Link::Log
    }
}

#[test]
fn a_custom_loss_matches_the_built_in_one() {
    let custom = fitted(&plain(10, 2).loss(Loss::custom(Counts { curvature: 1.0 })), &groups());
    assert_close(&custom, &fitted(&plain(10, 2).loss(Loss::Poisson), &groups()), 1e-5);
}

#[test]
fn losses_refuse_what_they_cannot_use() {
    let fit = |loss, data: Numbers| plain(1, 1).loss(loss).fit(&data);
    assert_refused(fit(Loss::Poisson, step_as(|x, y| (x, -y))), ErrorKind::Data, "row 100");
    assert_refused(fit(Loss::Gamma, step()), ErrorKind::Data, "row 0");
    assert_refused(fit(Loss::Huber(0.0), step()), ErrorKind::Setting, "Huber");
    assert_refused(fit(Loss::Quantile(90.0), step()), ErrorKind::Setting, "90");
    assert_refused(
        fit(Loss::custom(Counts { curvature: -1.0 }), step()),
        ErrorKind::Data,
        "hessian",
    );
    assert_refused(fit(Loss::Squared, step_as(|x, y| (x, y * 1e200))), ErrorKind::Data, "scale");
}

#[test]
fn counts_that_are_all_zero_predict_zero() {
    let data = step_as(|x, _| (x, 0.0));
    assert_close(&fitted(&BoostRegressor::new().loss(Loss::Poisson), &data), data.y(), 1e-12);
}

/// The steps are LightGBM 4.7's with `learning_rate` 1 and `lambda_l2` 10, and scikit-learn's with
/// `learning_rate` 0.1. The manual says how to convert each.
#[test]
fn the_manual_s_conversions_give_the_peers_steps() -> Result<()> {
    let (counts, factor) = (step_as(|x, y| (f64::from(x >= 100.0), 1.0 + 2.0 * y)), 0.7_f64.exp());
    let counts = counts.take_rows(&Vec::from_iter(50..150))?;
    let booster = plain(1, 1).loss(Loss::Poisson).learning_rate(1.0 / factor).l2(10.0 / factor);
    let step = (booster.fit(&counts)?.predict_one(&[1.0])? / 2.0).ln();
    assert_close(&[step], &[0.236_546_12], 1e-7);

    let x = Vec::from_iter((0..120).map(|row| [f64::from(row / 40)]));
    let classes = Dataset::new(x, Vec::from_iter((0..120).map(|row| row / 40)))?;
    let booster = BoostClassifier::new().n_estimators(1).l2(0.0).learning_rate(0.1 * 1.5);
    let shares = booster.fit(&classes)?.predict_proba([[0.0]])?;
    assert_close(&[(shares[[0, 0]] / shares[[0, 1]]).ln()], &[0.45], 1e-7);
    Ok(())
}

#[test]
fn the_tweedie_loss_finds_the_mean_of_amounts_that_are_mostly_zero() -> Result<()> {
    let data = table(200, |i| {
        ([(i % 2) as f64], if i % 10 < 2 { 50.0 + 100.0 * (i % 2) as f64 } else { 0.0 })
    });
    let booster = plain(60, 1).learning_rate(0.5).loss(Loss::Tweedie(1.5));
    let model = booster.fit(&data)?;
    assert_close(&model.predict([[0.0], [1.0]])?.to_vec(), &[10.0, 30.0], 1e-6);
    let deviance = fitwright_metrics::Deviance(fitwright_metrics::Family::Tweedie(1.5));
    assert_close(&[2.0 * model.history().training()[60]], &[model.score(&data, deviance)?], 1e-9);
    assert_eq!(booster.own_metric(), Some(Spec::of(&deviance)?));
    Ok(())
}

#[test]
fn a_monotone_classifier_follows_the_positive_class() -> Result<()> {
    let data = labelled(&step(), 2);
    let booster = BoostClassifier::new().n_estimators(5).monotone(0, Monotone::Increasing);
    for (positive, may_split) in [("1", true), ("0", false)] {
        let model = booster.fit(&data.clone().with_positive(positive)?)?;
        assert_eq!(model.split_counts()[0] > 0, may_split);
    }
    Ok(())
}
