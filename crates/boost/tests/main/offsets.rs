//! Known terms in the score of each row.

use fitwright_boost::prelude::*;
use fitwright_core::Random;
use fitwright_metrics::{LogLoss, PoissonDeviance};

use crate::common::*;

fn uniform(count: usize, seed: u64) -> Vec<f64> {
    let mut random = Random::new(seed, 0);
    (0..count).map(|_| 0.1 + random.uniform()).collect()
}

#[test]
fn an_offset_is_the_same_as_subtracting_it_from_the_target() -> Result<()> {
    let (data, offsets) = (noisy(300, 8, 0), uniform(300, 1));
    let shifted =
        data.with_targets(Vec::from_iter(data.y().iter().zip(&offsets).map(|(y, o)| y - o)))?;
    for loss in [Loss::Squared, Loss::Huber(0.5)] {
        let booster = plain(10, 2).loss(loss);
        let model = booster.fit(&data.clone().with_offsets(&offsets)?)?;
        assert_close(
            &model.predict(&data)?.to_vec(),
            &booster.fit(&shifted)?.predict(&data)?.to_vec(),
            1e-9,
        );
    }
    Ok(())
}

/// With a power `p`, a total over an exposure `e` has the deviance of its rate with weight `e^(2−p)`.
#[test]
fn an_exposure_is_the_same_as_a_weighted_rate() -> Result<()> {
    let (data, exposure) = (noisy(300, 8, 0), uniform(300, 1));
    let rates = Vec::from_iter(data.y().iter().map(|y| y.max(0.0)));
    let totals =
        data.with_targets(Vec::from_iter(rates.iter().zip(&exposure).map(|(y, e)| y * e)))?;
    let totals = totals.with_exposure(&exposure)?;
    for (loss, power) in [(Loss::Poisson, 1.0), (Loss::Tweedie(1.6), 1.6)] {
        let weights = Vec::from_iter(exposure.iter().map(|e| e.powf(2.0 - power)));
        let booster = plain(10, 2).loss(loss);
        let due = booster.fit(&data.with_targets(rates.clone())?.with_weights(weights)?)?;
        assert_close(
            &booster.fit(&totals)?.predict(&data)?.to_vec(),
            &due.predict(&data)?.to_vec(),
            1e-6,
        );
    }
    let model = plain(5, 2).loss(Loss::Poisson).fit(&totals.clone().with_validation(&totals)?)?;
    assert_close(
        &[2.0 * model.history().validation()[5]],
        &[model.score(&totals, PoissonDeviance)?],
        1e-9,
    );
    assert_refused(plain(1, 1).fit(&totals), ErrorKind::Unsupported, "log link");
    Ok(())
}

#[test]
fn two_classes_take_an_offset_and_more_refuse_it() -> Result<()> {
    let (numbers, booster) = (noisy(300, 8, 0), BoostClassifier::new().n_estimators(5));
    let data = labelled(&numbers, 2).with_offsets(uniform(300, 1))?;
    let model = booster.fit(&data)?;
    assert_close(&[model.history().training()[5]], &[model.score(&data, LogLoss)?], 1e-9);
    // At the best constant score, the probabilities add up to the rows of the class.
    let chance = |offset: &f64| 1.0 / (1.0 + (-model.starting_scores()[0] - offset).exp());
    let expected: f64 = data.offsets().unwrap().iter().map(chance).sum();
    assert_close(&[expected], &[data.class_totals()[1]], 1e-5);
    let three = labelled(&numbers, 3).with_offsets(uniform(300, 1))?;
    assert_refused(booster.fit(&three), ErrorKind::Unsupported, "two classes");
    Ok(())
}
