//! Which rows choose the number of rounds.

use fitwright_boost::prelude::*;
use fitwright_core::Random;
use fitwright_metrics::Mse;
use fitwright_preprocess::TargetEncoder;

use crate::common::*;

/// The mean held-out loss after `rounds`, from a fit of its own on each fold.
fn plain_loss<E: Fit<Regression>>(
    estimator: &E,
    data: &Numbers,
    folds: &[fitwright_core::split::Fold],
) -> Result<f64> {
    let (mut sum, mut count) = (0.0, 0.0);
    for fold in folds {
        let (train, test) = data.take_fold(fold)?;
        sum += estimator.fit(&train)?.score(&test, Mse)? * test.n_rows() as f64;
        count += test.n_rows() as f64;
    }
    Ok(sum / count)
}

#[test]
fn every_one_of_the_data_s_own_folds_is_used() -> Result<()> {
    let data = noisy(600, 4, 0).with_folds(Vec::from_iter((0..600).map(|row| row % 15)))?;
    let model = plain(5, 2).early_stopping(5).fit(&data)?;
    let due = plain_loss(&plain(5, 2), &data, &data.folds(&PredefinedFolds)?)?;
    assert_close(&model.history().validation()[5..], &[due], 1e-9);
    Ok(())
}

#[test]
fn with_times_each_fold_learns_only_from_earlier_rows() -> Result<()> {
    let times = Vec::from_iter((0..700).map(|row| f64::from(row * 37 % 700)));
    let data = noisy(700, 4, 0);
    let drifting = Vec::from_iter(data.y().iter().zip(&times).map(|(y, time)| y + time / 500.0));
    let data = data.with_targets(drifting)?.with_times(times)?;
    let model = plain(5, 2).early_stopping(5).fit(&data)?;
    let due = plain_loss(&plain(5, 2), &data, &data.folds(&KFold::new(6))?[3..])?;
    assert_close(&model.history().validation()[5..], &[due], 1e-9);
    assert_eq!(model.ensemble().tree(0).root().rows(), 700);
    Ok(())
}

#[test]
fn copies_of_the_rows_do_not_lengthen_the_fit() -> Result<()> {
    let once = noisy(200, 1_000_000, 0);
    let thrice = once.take_rows(&Vec::from_iter((0..600).map(|row| row % 200)))?;
    let rounds = |data: &Numbers| plain(300, 5).early_stopping(10).fit(data).map(|m| m.n_rounds());
    assert!(rounds(&thrice)? < 2 * rounds(&once)?);
    assert!(rounds(&thrice.splitting_copies())? > 4 * rounds(&once)?);
    Ok(())
}

#[test]
fn an_encoder_of_the_targets_is_refitted_in_each_fold() -> Result<()> {
    let data = noisy(300, 30, 0).with_categories([2])?;
    let stopping = plain(5, 2).early_stopping(5);
    let fixed = TargetEncoder::new().then(plain(5, 2));
    let model = TargetEncoder::new().then(stopping.clone()).fit(&data)?;
    let due = plain_loss(&fixed, &data, &data.folds(&KFold::new(6))?)?;
    assert_close(&model.last().history().validation()[5..], &[due], 1e-9);
    let model = TargetEncoder::new().then(stopping.validation_fraction(0.3)).fit(&data)?;
    let due = plain_loss(&fixed, &data, &data.folds(&Holdout::new(0.3))?)?;
    assert_close(&model.last().history().validation()[5..], &[due], 1e-9);
    Ok(())
}

#[test]
fn a_weak_signal_gets_about_the_same_rounds_from_every_seed() -> Result<()> {
    let mut random = Random::new(0, 0);
    let data = table(20_000, |_| {
        let x = [random.below(20) as f64, random.below(6) as f64, random.below(4) as f64];
        (x, f64::from(random.uniform() < 0.07 * (0.025 * x[0] - 0.06 * x[1]).exp()))
    });
    let booster = BoostRegressor::new().loss(Loss::Poisson);
    let rounds = (0..5).map(|seed| Ok(booster.clone().seed(seed).fit(&data)?.n_rounds()));
    let rounds = rounds.collect::<Result<Vec<_>>>()?;
    assert!(rounds.iter().all(|&a| rounds.iter().all(|&b| a < 2 * b)), "{rounds:?}");
    Ok(())
}
