use std::ops::ControlFlow;
use std::sync::Mutex;

use fitwright_core::ErrorKind::{Cancelled, Setting};
use fitwright_core::metric::Values;
use fitwright_core::prelude::*;
use fitwright_core::select::{Distribution, SearchResults};
use fitwright_core::{Progress, Random};

use crate::assert_refused;
use crate::toys::{Centre, CentreModel, Line, LineModel, line, mse, ramp};

fn positions(results: &SearchResults) -> Vec<usize> {
    results.ranked().iter().map(|candidate| candidate.position).collect()
}

#[test]
fn the_direction_of_the_metric_picks_the_winner() -> Result<()> {
    let (data, search) = (ramp(30), GridSearch::new([0.0, 2.0, -1.0, 3.0], line));
    let best = search.clone().metric(mse()).fit(&data)?;
    assert_eq!(positions(best.results()), [1, 3, 0, 2]);
    assert_eq!(*best.model(), line(2.0).fit(&data)?);
    assert!(best.results().to_string().contains("-1.0 failed: fold 0: slope"));
    let steepest =
        search.metric(maximize("rise", |rows: &Values| rows.predicted[1] - rows.predicted[0]));
    assert_eq!(steepest.params(steepest.evaluate(&data)?.winner())?, 3.0);
    Ok(())
}

#[test]
fn a_search_with_no_score_has_no_winner() {
    let search =
        |slopes: &[f64]| GridSearch::new(slopes.to_vec(), line).metric(mse()).fit(&ramp(30));
    assert_refused(search(&[-1.0, -2.0]), Setting, &["no winner", "-1.0", "slope"]);
    assert_refused(search(&[]), Setting, &["no candidates"]);
}

#[test]
fn candidates_share_steps_and_batches_even_when_boxed() -> Result<()> {
    let (step, shared) = (Centre::default(), Line::default());
    let (fits, batches) = (step.fits.clone(), shared.batches.clone());
    let build = move |slope| step.clone().boxed().then(Line { slope, ..shared.clone() }).boxed();
    GridSearch::new([0.0, 1.0, 2.0], build)
        .metric(mse())
        .folds(KFold::new(4))
        .evaluate(&ramp(20))?;
    assert_eq!((fits.get(), batches.get()), (4, 4));
    Ok(())
}

#[test]
fn named_parameters_get_their_own_columns() -> Result<()> {
    let search =
        GridSearch::new([(2.0, "a, (b", Some((1, 2)))], |(slope, _, _)| line(slope)).metric(mse());
    let results = search.clone().names(["slope", "text", "pair"]).evaluate(&ramp(10))?;
    assert_eq!(results.winner().params, ["2.0", "a, (b", "Some((1, 2))"]);
    assert_eq!(results.table().header()[..5], ["rank", "slope", "text", "pair", "mse"]);
    assert_refused(
        search.describe(["slope", "text"], |_| vec![String::new(); 3]).evaluate(&ramp(10)),
        Setting,
        &["names 2", "has 3"],
    );
    Ok(())
}

#[test]
fn the_one_standard_error_rule_takes_the_simplest_close_candidate() -> Result<()> {
    // The slope shows in each fold's score, which is 3 − slope + (0 or 1): a standard error of 0.5.
    let metric = minimize("m", |rows: &Values| {
        3.0 - (rows.predicted[1] - rows.predicted[0]) + f64::from(rows.truth[0] > 0.0)
    });
    let search =
        GridSearch::new([2.25, 2.75, 3.0, 2.5], line).metric(metric).folds(ContiguousKFold::new(2));
    assert_eq!(search.fit(&ramp(4))?.model().slope, 3.0);
    assert_eq!(search.one_standard_error(|&slope| slope).fit(&ramp(4))?.model().slope, 2.5);
    Ok(())
}

#[test]
fn halving_tries_few_candidates_on_all_rows() -> Result<()> {
    let slopes = (0..27).map(|i| f64::from(i) / 5.0);
    let search = GridSearch::new(slopes, line).metric(mse()).halving(Halving::new().min_rows(10));
    let results = search.evaluate(&ramp(225))?;
    let judged_on = |rows: usize| {
        results
            .ranked()
            .iter()
            .flat_map(|c| &c.outcome)
            .filter(|s| s.folds()[0].n_train == rows)
            .count()
    };
    assert_eq!([20, 60, 180].map(judged_on), [18, 6, 3]);
    assert_eq!(search.params(results.winner())?, 2.0);
    Ok(())
}

#[test]
fn random_candidates_are_seeded_distinct_and_in_range() -> Result<()> {
    let params = |seed| -> Result<Vec<(f64, usize)>> {
        let space = (LogUniform(0.01..=100.0), Integer(2..=3));
        let search =
            RandomSearch::new(space, 40, |(slope, _)| line(slope)).seed(seed).metric(mse());
        search.evaluate(&ramp(10))?.ranked().iter().map(|c| search.params(c)).collect()
    };
    let drawn = params(1)?;
    assert!(drawn.len() == 40 && drawn == params(1)? && drawn != params(2)?);
    assert!(drawn.iter().all(|(a, b)| (0.01..=100.0).contains(a) && (2..=3).contains(b)));
    assert!((10..=30).contains(&drawn.iter().filter(|(slope, _)| *slope < 1.0).count()));
    assert!([2, 3].iter().all(|n| drawn.iter().any(|(_, b)| b == n)));

    let few = RandomSearch::new(Choice::of([1.0, 2.0]), 10, line).metric(mse());
    assert_eq!(few.evaluate(&ramp(10))?.ranked().len(), 2);
    assert_refused(LogUniform(0.0..=1.0).draw(&mut Random::new(0, 0)), Setting, &["positive"]);
    assert_refused(Uniform(1.0..=0.0).draw(&mut Random::new(0, 0)), Setting, &["empty"]);
    Ok(())
}

#[test]
fn a_search_nests_in_cross_validation_with_the_same_bits_on_any_threads() -> Result<()> {
    let search =
        GridSearch::new([1.9, 2.0, 2.1], |slope| Centre::default().then(line(slope))).metric(mse());
    let on = |threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| cross_validate(&search, &ramp(60), KFold::new(3), mse()).map(|s| s.test()))
    };
    assert!(on(1)? == on(2)? && on(1)? == on(4)?);
    assert!((on(1)?.mean() - 0.25).abs() < 0.05);
    Ok(())
}

#[test]
fn progress_is_counted_and_can_cancel() -> Result<()> {
    let search = GridSearch::new([0.0, 1.0, 2.0], line).metric(mse());
    let seen = Mutex::new(Vec::new());
    let watch = |progress: &Progress| {
        seen.lock().unwrap().push((progress.done, progress.total));
        ControlFlow::Continue(())
    };
    search.fit_with(&ramp(20), &Context::observed_by(&watch))?;
    assert_eq!(seen.into_inner().unwrap().into_iter().max(), Some((15, Some(15))));
    let stop = |_: &Progress| ControlFlow::Break(());
    assert_refused(search.fit_with(&ramp(20), &Context::observed_by(&stop)), Cancelled, &[]);
    Ok(())
}

#[test]
fn preparation_is_learnt_inside_each_fold() -> Result<()> {
    let (centre, search) = (Centre::default(), GridSearch::new([0.0, 2.0], line).metric(mse()));
    let model = search.fit_prepared(&centre.clone().boxed(), &ramp(20), &Context::new())?;
    assert_eq!(centre.fits.get(), 5 + 1);
    assert_eq!(model.find::<CentreModel>().unwrap().mean, 9.5);
    assert_eq!(model.find::<LineModel>().unwrap().slope, 2.0);
    let plain = cross_validate(&line(2.0), &ramp(20), DefaultFolds, mse())?.mean();
    assert!((model.find::<SearchResults>().unwrap().scores().mean() - plain).abs() < 1e-12);
    Ok(())
}
