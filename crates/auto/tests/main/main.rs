//! What `auto` promises: its spec refits it, it stops when told, and it respects the rows.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicUsize, Ordering};

use fitwright_auto::AutoModel;
use fitwright_auto::prelude::*;
use fitwright_boost::BoostRegressor;
use fitwright_core::ndarray::{Array1, Array2};
use fitwright_core::prelude::*;
use fitwright_core::{FromPart, Random, Registry};

fn registry() -> Registry {
    let crates = [
        fitwright_auto::register::<String>,
        fitwright_boost::register::<String>,
        fitwright_ensemble::register::<String>,
        fitwright_linear::register,
        fitwright_logistic::register::<String>,
        fitwright_metrics::register::<String>,
        fitwright_mlp::register::<String>,
        fitwright_preprocess::register::<String>,
    ];
    crates.iter().fold(Registry::new(), |registry, register| register(registry))
}

/// A line, a step and noise.
fn rows(count: usize, seed: u64) -> Dataset<'static, Regression> {
    let mut random = Random::new(seed, 0);
    let x = Array2::from_shape_simple_fn((count, 3), || random.normal());
    let y = x.outer_iter().map(|x| x[0] + f64::from(x[1] > 0.0) + random.normal());
    let y: Vec<f64> = y.collect();
    Dataset::new(x, y).unwrap()
}

fn unhurried() -> AutoRegressor {
    AutoRegressor::new().seconds(f64::INFINITY)
}

#[track_caller]
fn assert_refits(model: &AutoModel<Regression>, data: &Dataset<'_, Regression>) {
    let refitted = registry().build::<AnyEstimator<Regression>>(model.spec()).unwrap().fit(data);
    assert_eq!(refitted.unwrap().predict(data).unwrap(), model.predict(data).unwrap());
}

fn rmse(model: &impl Predict<Task = Regression>, data: &Dataset<'_, Regression>) -> f64 {
    (model.predict(data).unwrap() - Array1::from(data.targets())).pow2().mean().unwrap().sqrt()
}

#[test]
fn the_spec_refits_the_same_bits_and_the_file_holds_no_time() -> Result<()> {
    let (data, auto) = (rows(1200, 1), unhurried().max_candidates(3));
    let model = auto.fit(&data)?;
    assert!(model.leaderboard().entries.iter().filter(|entry| entry.weight > 0.0).count() > 1);
    assert_refits(&model, &data);
    assert_eq!(auto.fit(&data)?.to_part()?, model.to_part()?);
    let loaded = AutoModel::<Regression>::from_part(&model.to_part()?, &registry())?;
    assert_eq!((loaded.spec(), loaded.predict(&data)?), (model.spec(), model.predict(&data)?));
    Ok(())
}

#[test]
fn with_no_time_the_first_booster_keeps_its_first_round() -> Result<()> {
    let data = rows(1200, 1);
    let model = AutoRegressor::new().seconds(1e-9).fit(&data)?;
    assert_eq!((model.leaderboard().entries.len(), model.diagnostics().cautions.len()), (1, 1));
    assert_refits(&model, &data);
    Ok(())
}

#[test]
fn cancelling_keeps_what_is_done() -> Result<()> {
    let (data, calls) = (rows(1200, 1), AtomicUsize::new(0));
    let after = |stop: bool| if stop { ControlFlow::Break(()) } else { ControlFlow::Continue(()) };
    let early = |_: &Progress| after(calls.fetch_add(1, Ordering::Relaxed) == 20);
    let model = unhurried().fit_with(&data, &Context::observed_by(&early))?;
    assert!(model.spec().to_string().contains("n_estimators=20,"), "{}", model.spec());
    assert_refits(&model, &data);

    let later = |progress: &Progress| after(progress.done == 2);
    let model = unhurried().fit_with(&data, &Context::observed_by(&later))?;
    assert_eq!(model.leaderboard().entries.len(), 2);
    let at_once = |_: &Progress| after(true);
    let error = unhurried().fit_with(&data, &Context::observed_by(&at_once)).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Cancelled);
    Ok(())
}

#[test]
fn few_rows_do_no_worse_than_the_default_booster() -> Result<()> {
    let (new, mut ratio) = (rows(2000, 0), 1.0);
    for (seed, count) in [(1, 8), (2, 50), (3, 50)] {
        let data = rows(count, seed);
        let model = unhurried().fit(&data)?;
        assert_refits(&model, &data);
        ratio *= rmse(&model, &new) / rmse(&BoostRegressor::new().fit(&data)?, &new);
    }
    assert!(ratio < 1.0, "{ratio}");
    Ok(())
}

#[test]
fn groups_keep_the_held_out_loss_honest() -> Result<()> {
    // Each group has its own target, which its features give away but no other group shares.
    let mut random = Random::new(1, 0);
    let effects: Vec<[f64; 2]> = (0..100).map(|_| [random.normal(), random.normal()]).collect();
    let groups: Vec<usize> = (0..1200).map(|row| row % 100).collect();
    let x: Vec<[f64; 2]> = groups.iter().map(|&g| [effects[g][0], random.normal()]).collect();
    let data = Dataset::new(&x, groups.iter().map(|&g| effects[g][1]).collect::<Vec<_>>())?;
    assert!(
        unhurried().max_candidates(1).fit(&data.with_groups(groups)?)?.leaderboard().loss > 0.8
    );
    Ok(())
}

#[test]
fn with_times_the_members_learn_from_the_latest_rows() -> Result<()> {
    let data = rows(1200, 1);
    let times: Vec<f64> = (0..1200).map(f64::from).collect();
    let data = data.with_times(times)?;
    let model = unhurried().max_candidates(3).fit(&data)?;
    assert!(!model.spec().to_string().contains("bagged"), "{}", model.spec());
    let entries = &model.leaderboard().entries;
    assert!(entries.iter().any(|entry| entry.name == "boost" && entry.weight >= 0.5));
    assert_refits(&model, &data);
    Ok(())
}

#[test]
fn rows_of_no_weight_change_nothing() -> Result<()> {
    let (data, weights) =
        (rows(1200, 1), (0..1200).map(|row| f64::from(row % 3)).collect::<Vec<_>>());
    let spoilt =
        data.y().iter().zip(&weights).map(|(&y, &weight)| if weight > 0.0 { y } else { 99.0 });
    let spoilt = data.with_targets(spoilt.collect::<Vec<_>>())?;
    let fit = |data: &Dataset<'static, Regression>| {
        unhurried()
            .max_candidates(2)
            .fit(&data.clone().with_weights(weights.clone())?)?
            .predict(data)
    };
    assert_eq!(fit(&data)?, fit(&spoilt)?);
    Ok(())
}

#[test]
fn a_classifier_takes_a_raw_table() -> Result<()> {
    let (train, test) = fitwright_datasets::penguins().split(Holdout::new(0.7))?;
    let model = AutoClassifier::new().seconds(f64::INFINITY).fit(&train)?;
    let right = model.predict(&test)?.iter().zip(test.targets()).filter(|(a, b)| *a == b).count();
    assert!(right as f64 > 0.95 * test.n_rows() as f64);
    assert_eq!(model.leaderboard().entries.len(), 3);
    let error = AutoClassifier::new().seconds(0.0).fit(&train).unwrap_err();
    assert_eq!(error.setting(), Some("seconds"));
    Ok(())
}

#[test]
fn with_an_exposure_the_model_predicts_a_rate() -> Result<()> {
    // Counts of events in up to 40 trials, at a rate of 0.1 or 0.3. The trials follow the other column.
    let mut random = Random::new(1, 0);
    let x: Vec<[f64; 2]> =
        (0..800).map(|_| [random.below(2), random.below(4)].map(|n| n as f64)).collect();
    let trials: Vec<f64> = x.iter().map(|x| 10.0 * (1.0 + x[1])).collect();
    let count = |(x, &n): (&[f64; 2], &f64)| {
        (0..n as usize).filter(|_| random.uniform() < 0.1 + 0.2 * x[0]).count() as f64
    };
    let counts: Vec<f64> = x.iter().zip(&trials).map(count).collect();
    let data = Dataset::new(&x, counts)?.with_exposure(trials)?;
    let model = unhurried().max_candidates(2).fit(&data)?;
    let rates = model.predict([[0.0, 0.0], [0.0, 3.0], [1.0, 0.0], [1.0, 3.0]])?;
    assert!(rates.iter().zip([0.1, 0.1, 0.3, 0.3]).all(|(a, b)| (a - b).abs() < 0.03), "{rates}");
    let board = model.leaderboard();
    assert!(board.metric == "deviance" && (0.7..1.1).contains(&board.loss), "{board}");
    assert_refits(&model, &data);
    Ok(())
}

#[test]
fn offsets_are_added_for_numbers_and_for_two_classes() -> Result<()> {
    let (data, mut random) = (rows(600, 1), Random::new(2, 0));
    let offsets: Vec<f64> = (0..600).map(|_| 20.0 * random.normal()).collect();
    let y: Vec<f64> = data.y().iter().zip(&offsets).map(|(y, offset)| y + offset).collect();
    let numbers = data.with_targets(y.clone())?.with_offsets(offsets.clone())?;
    let model = unhurried().max_candidates(2).fit(&numbers)?;
    assert!(model.leaderboard().loss < 1.2 && rmse(&model, &rows(500, 2)) < 1.2);

    let classes: Vec<bool> = y.iter().map(|&y| y > 0.0).collect();
    let data = data.with_targets(classes.clone())?.with_offsets(offsets)?;
    let model = AutoClassifier::new().seconds(f64::INFINITY).max_candidates(2).fit(&data)?;
    let right = model.predict_rows(&data)?.iter().zip(&classes).filter(|(a, b)| a == b).count();
    assert!(model.leaderboard().loss < 0.1 && right > 570, "{}", model.leaderboard());
    Ok(())
}

#[test]
fn it_stops_when_more_candidates_would_not_help() -> Result<()> {
    let data = rows(400, 1).with_targets(vec![1.0; 400])?;
    assert_eq!(unhurried().fit(&data)?.leaderboard().entries.len(), 5);
    Ok(())
}

#[test]
fn each_fold_derives_its_own_columns_and_the_spec_refits_them() -> Result<()> {
    let (data, mut random) = (rows(600, 1), Random::new(2, 0));
    let things = ["lamp", "kettle", "fan"];
    let broke: Vec<usize> = (0..600).map(|_| random.below(2)).collect();
    let review = |row: usize| {
        let verdict = ["works well", "broke at once"][broke[row]];
        format!("order {row}: the {} {verdict}", things[row % 3])
    };
    let mut x = data.features().to_array()?;
    x.column_mut(2).assign(&Array1::range(0.0, 600.0, 1.0));
    let y = x.outer_iter().zip(&broke).map(|(x, &broke)| x[0] * x[1] - 3.0 * broke as f64);
    let y: Vec<f64> = y.map(|y| y + 0.3 * random.normal()).collect();
    let data = Dataset::new(x, y)?.with_levels(2, (0..600).map(review))?;

    let model = unhurried().max_candidates(4).fit(&data)?;
    assert!(model.spec().to_string().starts_with("bagged"), "{}", model.spec());
    assert_refits(&model, &data);
    let loaded = AutoModel::<Regression>::from_part(&model.to_part()?, &registry())?;
    let new = Features::new([[0.0, 0.0, 0.0], [0.0, 0.0, 1.0]])?
        .with_levels(2, ["order 700: my fan works well", "order 700: my fan broke at once"])?;
    let predicted = loaded.predict(&new)?;
    assert!((predicted[0] - predicted[1] - 3.0).abs() < 0.5, "{predicted}");
    Ok(())
}

#[test]
fn a_steep_line_goes_to_a_linear_model_and_the_importances_show_it() -> Result<()> {
    let data = rows(500, 1);
    let y = data.features().column(0)?.into_iter().zip(data.y()).map(|(x, y)| 100.0 * x + y);
    let data = data.with_targets(y.collect::<Vec<_>>())?;
    let model = unhurried().max_candidates(4).fit(&data)?;
    let best = &model.leaderboard().entries[0];
    assert_eq!((&best.name[..], best.weight), ("boost after linear", 1.0));
    assert!(model.leaderboard().loss < 1.1, "{}", model.leaderboard());
    assert!(model.diagnostics().importances.unwrap()[0].1 > 0.9);
    assert_refits(&model, &data);
    Ok(())
}

#[test]
fn predictions_do_not_fall_short_of_the_targets() -> Result<()> {
    let (data, new) = (rows(500, 1), rows(20_000, 2));
    let model = unhurried().max_candidates(2).fit(&data)?;
    assert!(model.spec().to_string().contains("mean-baseline"), "{}", model.spec());
    assert_refits(&model, &data);
    let predicted = model.predict(&new)?;
    let centred = &predicted - predicted.sum() / 20_000.0;
    let slope = centred.dot(&Array1::from(new.targets())) / centred.dot(&centred);
    assert!((slope - 1.0).abs() < 0.05, "{slope}");
    Ok(())
}
