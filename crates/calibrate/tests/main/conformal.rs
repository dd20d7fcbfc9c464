//! Intervals and sets.

use fitwright_preprocess::prelude::*;

use crate::common::*;

const TRIALS: u64 = 400;

fn mean_over_trials(trial: impl Fn(u64) -> Result<f64>) -> Result<f64> {
    Ok((0..TRIALS).map(trial).sum::<Result<f64>>()? / TRIALS as f64)
}

fn coverage_of(estimator: &impl Fit<Regression>) -> Result<f64> {
    mean_over_trials(|seed| {
        let (train, test) = Friedman::new(152).seed(seed).generate()?.split(Holdout::new(0.5))?;
        let intervals = estimator.fit(&train)?.predict_intervals(&test)?;
        Ok(intervals.iter().zip(test.y()).filter(|(i, y)| i.contains(**y)).count() as f64 / 76.0)
    })
}

/// With 19 held-out rows, one rank more or less would move the coverage by 0.05.
#[test]
fn intervals_cover_at_the_stated_rate_however_poor_the_model() -> Result<()> {
    for coverage in [0.5, 0.9] {
        let overfitted = coverage_of(&Conformal::new(TreeRegressor::new()).coverage(coverage))?;
        let misspecified = coverage_of(&Conformal::new(Ols::new()).coverage(coverage))?;
        println!("{coverage}: {overfitted}, {misspecified}");
        assert!((overfitted - coverage).abs() < 0.02 && (misspecified - coverage).abs() < 0.02);
    }
    let cross_fitted = coverage_of(&Conformal::new(TreeRegressor::new()).folds(KFold::new(5)))?;
    assert!((0.89..0.94).contains(&cross_fitted), "{cross_fitted}");
    Ok(())
}

#[test]
fn sets_cover_at_the_stated_rate_and_are_never_empty() -> Result<()> {
    let coverage = mean_over_trials(|seed| {
        let data = LinearClasses::new(152, 3).classes(4).separation(1.0).seed(seed).generate()?;
        let (train, test) = data.split(Holdout::new(0.5).unstratified())?;
        let model = Conformal::new(Logistic::new()).fit(&train)?;
        let sets = model.predict_sets(&test)?;
        assert!(sets.iter().zip(model.predict(&test)?).all(|(set, class)| set[0] == class));
        Ok(sets.iter().zip(test.targets()).filter(|(s, y)| s.contains(y)).count() as f64 / 76.0)
    })?;
    println!("{coverage}");
    assert!((coverage - 0.9).abs() < 0.02);
    Ok(())
}

#[test]
fn the_bound_is_the_error_of_the_right_rank() -> Result<()> {
    let zero = MeanBaseline::new().fit(&Dataset::new([[0.0]], [0.0])?)?;
    let data =
        Dataset::new(Array2::<f64>::zeros((99, 1)), Vec::from_iter((1..100).map(f64::from)))?;
    let bound = |coverage, data: &Dataset<'_, Regression>| {
        ConformalModel::new(zero.clone(), coverage, data).map(|model| model.conformity().bound())
    };
    for (coverage, due) in [(0.55, 55.0), (0.551, 56.0), (0.99, 99.0)] {
        assert_eq!(bound(coverage, &data)?, due);
        assert_eq!(bound(coverage, &data.clone().with_weights([0.1; 99])?)?, due);
    }
    let tilted = Vec::from_iter((1..100).map(|error| if error <= 50 { 3.0 } else { 1.0 }));
    assert_eq!(bound(0.5, &data.clone().with_weights(tilted)?)?, 34.0);
    assert_refused(bound(0.995, &data), "needs 199 held-out rows");
    assert_refused(bound(90.0, &data), "between 0 and 1, but is 90");
    Ok(())
}

#[test]
fn intervals_are_found_inside_pipelines_but_not_under_a_changed_output() -> Result<()> {
    let data = diabetes();
    let plain = Conformal::new(Ols::new()).fit(&data)?.predict_intervals(&data)?;
    let boxed = Fit::boxed(StandardScaler::new().then(Conformal::new(Ols::new()))).fit(&data)?;
    assert!((boxed.predict_intervals(&data)?[0].upper - plain[0].upper).abs() < 1e-6);

    let outside = Conformal::new(TransformedTarget::new(Function::Log, Ols::new())).fit(&data)?;
    assert!(outside.conformity().bound() > 50.0 && outside.predict_intervals(&data).is_ok());
    let inside = TransformedTarget::new(Function::Log, Conformal::new(Ols::new())).fit(&data)?;
    assert_refused(inside.predict_intervals(&data), "outside any wrapper");
    assert_refused(Ols::new().fit(&data)?.predict_intervals(&data), "`Conformal`");
    Ok(())
}
