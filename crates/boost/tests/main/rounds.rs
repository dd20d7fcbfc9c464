//! Early stopping, continuing, watching, and sharing rounds in a search.

use std::ops::ControlFlow;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use fitwright_boost::prelude::*;
use fitwright_core::Progress;
use fitwright_metrics::{LogLoss, Mse};
use fitwright_preprocess::StandardScaler;

use crate::common::*;

pub(crate) fn overshooting() -> (BoostRegressor, Numbers) {
    let data = step().with_validation(&step_as(|x, y| (x, 0.25 + y / 2.0))).unwrap();
    (BoostRegressor::new().learning_rate(0.1).l2(0.0).early_stopping(5), data)
}

#[test]
fn early_stopping_keeps_the_best_round() {
    let (booster, data) = overshooting();
    let model = booster.fit(&data).unwrap();
    assert_eq!(model.n_rounds(), 7);
    let due: Vec<f64> = (0..=12).map(|k| (0.25 - 0.5 * 0.9_f64.powi(k)).powi(2)).collect();
    assert_close(model.history().validation(), &due, 1e-12);
    assert_close(&[model.predict_one(&[199.0]).unwrap()], &[0.760_851_55], 1e-9);
}

#[test]
fn validation_rows_pass_through_a_pipeline() {
    let (booster, data) = overshooting();
    assert_eq!(StandardScaler::new().then(booster).fit(&data).unwrap().last().n_rounds(), 7);
}

#[test]
fn validation_losses_are_those_of_the_model() {
    let (train, held_out) = (labelled(&noisy(300, 30, 0), 3), labelled(&noisy(200, 40, 1), 3));
    let held_out =
        held_out.with_weights((0..200).map(|i| f64::from(i % 3)).collect::<Vec<_>>()).unwrap();
    let model = BoostClassifier::new()
        .n_estimators(500)
        .fit(&train.with_validation(&held_out).unwrap())
        .unwrap();
    let least = model.history().validation().iter().copied().fold(f64::MAX, f64::min);
    assert_close(&[model.score(&held_out, LogLoss).unwrap()], &[least], 1e-9);
    assert!(model.n_rounds() < 100);
}

#[test]
fn no_tree_learns_from_the_hold_out() {
    let data = noisy(500, 8, 0);
    let (train, test) = data.split(Holdout::new(0.2).seed(3)).unwrap();
    let booster = plain(300, 2).early_stopping(5).seed(3);
    let own = booster.clone().validation_fraction(0.2).fit(&data).unwrap();
    let given = booster.fit(&train.with_validation(&test).unwrap()).unwrap();
    assert_close(own.history().validation(), given.history().validation(), 1e-9);
    assert_close(
        &[own.score(&test, Mse).unwrap()],
        &[own.history().validation()[own.n_rounds()]],
        1e-9,
    );
}

#[test]
fn folds_choose_the_rounds_and_all_rows_are_then_fitted() {
    let model = plain(2000, 4).early_stopping(10).fit(&noisy(300, 30, 0)).unwrap();
    assert!((10..200).contains(&model.n_rounds()));
    assert!(model.ensemble().trees().all(|(tree, _)| tree.root().rows() == 300));
}

#[test]
fn folds_keep_groups_whole() {
    // Each group has its own noise, which only a fold that saw the group could predict.
    let noise = noisy(40, 2, 0);
    let data = table(400, |i| ([(i / 10 * 17 % 40) as f64], (1e4 * noise.y()[i / 10]).sin()));
    let grouped = data.clone().with_groups((0..400).map(|i| i / 10).collect::<Vec<_>>()).unwrap();
    let rounds = |data| plain(200, 4).early_stopping(10).fit(data).unwrap().n_rounds();
    assert!(rounds(&grouped) < 10 && rounds(&data) > 100);
}

#[test]
fn continuing_equals_one_longer_run() {
    let (data, cx) = (noisy(300, 30, 0), Context::new());
    let booster = |rounds| plain(rounds, 3).subsample(0.7).max_features(0.5);
    let (short, long) = (booster(4).fit(&data).unwrap(), booster(10).fit(&data).unwrap());
    assert_eq!(booster(6).fit_more(&short, &data, &cx).unwrap(), long);
    assert_eq!(long.truncated(4), short);
    let positive = step_as(|x, y| (x, y + 1.0));
    let model = plain(1, 1).fit(&positive).unwrap();
    assert_refused(
        plain(1, 1).loss(Loss::Gamma).fit_more(&model, &positive, &cx),
        ErrorKind::Setting,
        "link",
    );
}

#[test]
fn a_classifier_continues_on_rows_that_lack_a_class() {
    let (data, booster) = (labelled(&noisy(300, 30, 0), 3), BoostClassifier::new().n_estimators(5));
    let rows: Vec<usize> = (0..300).filter(|&row| data.y()[row] != 0).collect();
    let part = data.take_rows(&rows).unwrap();
    let relabelled = part.with_targets(part.targets()).unwrap();
    let first = booster.fit(&data).unwrap();
    let more = booster.fit_more(&first, &relabelled, &Context::new()).unwrap();
    assert_eq!((more.n_rounds(), more.classes()), (10, &[0, 1, 2][..]));
    assert!(more.score(&part, LogLoss).unwrap() < first.score(&part, LogLoss).unwrap());
    let staged: Vec<_> = more.predict_proba_by_round(&data).unwrap().map(Result::unwrap).collect();
    assert_eq!(staged[4], first.predict_proba(&data).unwrap());
    let labels = more.predict_by_round(&data).unwrap().last().unwrap();
    assert_eq!(labels.unwrap(), more.predict(&data).unwrap());
    let narrow = booster.fit(&part).unwrap();
    assert_refused(booster.fit_more(&narrow, &data, &Context::new()), ErrorKind::Data, "class");
}

#[test]
fn many_settings_share_the_longest_run() {
    let data = noisy(200, 30, 0);
    let all = [
        plain(5, 2),
        plain(20, 2),
        plain(7, 3),
        plain(0, 2),
        plain(10, 2),
        plain(3, 2).max_bins(4),
    ];
    let (rounds, models) = (AtomicUsize::new(0), Mutex::new(vec![None; all.len()]));
    let count = |_: &Progress| {
        rounds.fetch_add(1, Ordering::Relaxed);
        ControlFlow::Continue(())
    };
    let keep = |at: usize, model: Result<_>| models.lock().unwrap()[at] = Some(model.ok());
    BoostRegressor::fit_many(&all.each_ref(), &data, &Context::observed_by(&count), &keep);
    assert_eq!(rounds.into_inner(), 20 + 7 + 3);
    assert_eq!(models.into_inner().unwrap(), all.map(|booster| Some(booster.fit(&data).ok())));
}

#[test]
fn an_observer_can_cancel() {
    let stop =
        |p: &Progress| if p.done < 10 { ControlFlow::Continue(()) } else { ControlFlow::Break(()) };
    for booster in
        [plain(1000, 2), BoostRegressor::new(), BoostRegressor::new().validation_fraction(0.2)]
    {
        let result = booster.fit_with(&smooth(), &Context::observed_by(&stop));
        assert_refused(result, ErrorKind::Cancelled, "cancelled");
    }
}
