//! The estimators against the same sums done by hand, and the conformance kit.

use fitwright_check::{Check, classifier, regressor};
use fitwright_core::ndarray::{Array1, Axis, stack};
use fitwright_core::prelude::*;
use fitwright_core::{Registry, Spec};
use fitwright_datasets::{diabetes, iris};
use fitwright_ensemble::Selection;
use fitwright_ensemble::prelude::*;
use fitwright_linear::prelude::*;
use fitwright_logistic::prelude::*;
use fitwright_preprocess::TargetEncoder;
use fitwright_tree::prelude::*;

#[track_caller]
fn assert_close(values: &Array1<f64>, due: &Array1<f64>) {
    assert!((values - due).iter().all(|gap| gap.abs() < 1e-8), "{values} is not {due}");
}

fn registry() -> Registry {
    let registry = fitwright_tree::register::<String>(fitwright_linear::register(Registry::new()));
    fitwright_ensemble::register::<String>(registry)
}

#[test]
fn a_bag_is_the_mean_of_its_last_folds() -> Result<()> {
    let (data, tree) = (diabetes(), TreeRegressor::new().max_depth(3));
    let mut due = Array1::zeros(data.n_rows());
    for fold in &data.folds(&KFold::new(4))?[1..] {
        due += &(tree.fit(&data.take_fold(fold)?.0)?.predict(&data)? / 3.0);
    }
    let bag = Bagged::new(tree).folds(KFold::new(4)).max_folds(3);
    assert_close(&bag.fit(&data)?.predict(&data)?, &due);
    Ok(())
}

#[test]
fn with_times_a_bag_learns_from_the_latest_rows_unless_its_folds_are_given() -> Result<()> {
    let times: Vec<f64> = (0..120).map(f64::from).collect();
    let x: Vec<[f64; 1]> = times.iter().map(|&time| [time]).collect();
    let data = Dataset::new(&x, times.clone())?.with_times(times)?;
    let bag = Bagged::new(TreeRegressor::new());
    assert!(bag.fit(&data)?.predict_one(&[119.0])? > 115.0);
    assert!(bag.folds(KFold::new(5)).fit(&data)?.predict_one(&[119.0])? < 100.0);
    Ok(())
}

#[test]
fn timid_predictions_are_stretched_but_stay_within_the_targets() -> Result<()> {
    let stretch = |y: Vec<f64>, predict: &dyn Fn(usize) -> f64| -> Result<f64> {
        let rows = Vec::from_iter(0..y.len());
        let mut selection = Selection::new(&Dataset::new(vec![[0.0]; y.len()], y)?, &rows);
        selection.add(rows.into_iter().map(predict).collect())?;
        Ok(selection.stretch(&[3.0]))
    };
    let sign = |row: usize| [-1.0, 1.0][row % 2];
    // Noise that is at right angles to the signal leaves the slope as it is.
    let y =
        |noise: f64| Vec::from_iter((0..400).map(|row| 7.0 + sign(row) + noise * sign(row / 2)));
    assert!((stretch(y(0.0), &|row| 7.0 + 0.8 * sign(row))? - 1.25).abs() < 1e-12);
    assert_eq!(stretch(y(0.0), &|row| 7.0 + 1.1 * sign(row))?, 1.0);
    assert_eq!(stretch(y(1.0), &|_| 7.0)?, 1.0);
    // The slope's standard error is 1.6 / 0.8 / √400, which is as large as the usual stretch.
    assert!((stretch(y(1.6), &|row| 7.0 + 0.8 * sign(row))? - 1.125).abs() < 1e-12);

    // Half of the rows are predicted to be 0, the least target, so there is no room to move them.
    let counts = Vec::from_iter((0..400).map(|row| [0.0, 0.0, 0.0, 8.0][row % 4]));
    assert_eq!(stretch(counts, &|row| [0.0, 0.0, 2.0, 4.0][row % 4])?, 1.0);
    Ok(())
}

#[test]
fn only_a_blend_of_regressors_takes_a_negative_weight() -> Result<()> {
    let (data, members) = (diabetes(), [Ridge::new(), Ridge::new().alpha(1e3)]);
    let due =
        members[0].fit(&data)?.predict(&data)? * 1.5 - members[1].fit(&data)?.predict(&data)? * 0.5;
    let blend = |weights: [f64; 2]| Blend::new(members.clone()).weights(weights).fit(&data);
    assert_close(&blend([3.0, -1.0])?.predict(&data)?, &due);
    let of_classes = Blend::new([Logistic::new(), Logistic::new()]).weights([3.0, -1.0]);
    for error in [blend([1.0, -3.0]).unwrap_err(), of_classes.fit(&iris()).unwrap_err()] {
        assert_eq!(error.setting(), Some("weights"));
    }
    Ok(())
}

#[test]
fn selection_finds_the_mixture_that_cancels_the_errors() -> Result<()> {
    let data = Dataset::new([[0.0]; 3], [1.0, 2.0, 9.0])?.with_weights([1.0, 3.0, 0.0])?;
    let mut selection = Selection::new(&data, &[0, 1, 2]);
    assert_eq!(selection.add(vec![2.0, 3.0, 0.0])?, 1.0);
    assert_eq!(selection.add(vec![-2.0, -1.0, 0.0])?, 9.0);
    assert_eq!(selection.add(vec![5.0, -6.0, 0.0])?, 52.0);
    assert_eq!(selection.choose(20, 3), (vec![3, 1, 0], 0.0));
    assert_eq!(selection.choose(20, 1), (vec![1, 0, 0], 1.0));
    assert!(selection.add(vec![f64::NAN, 0.0, 0.0]).is_err());
    Ok(())
}

#[test]
fn a_blend_weighs_by_held_out_rows_and_not_by_memory() -> Result<()> {
    let (data, tree) = (diabetes(), TreeRegressor::new());
    let model = Blend::new([Ols::new().boxed(), tree.clone().boxed()]).fit(&data)?;
    let (linear, grown) = (
        cross_predict(&Ols::new(), &data, DefaultFolds)?,
        cross_predict(&tree, &data, DefaultFolds)?,
    );
    let (gap, rest) = (&linear - &grown, Array1::from(data.targets()) - &grown);
    let share = model.weights()[0];
    assert!((share - gap.dot(&rest) / gap.dot(&gap)).abs() < 0.03, "{share}");
    let due = Ols::new().fit(&data)?.predict(&data)? * share
        + tree.fit(&data)?.predict(&data)? * (1.0 - share);
    assert_close(&model.predict(&data)?, &due);
    Ok(())
}

#[test]
fn a_stack_learns_from_out_of_fold_predictions_with_its_steps_refitted() -> Result<()> {
    let data = diabetes().with_categories([0])?;
    let members = [Ridge::new().alpha(1e5), Ridge::new()];
    let held_out = |ridge: &Ridge| {
        cross_predict(&TargetEncoder::new().then(ridge.clone()), &data, DefaultFolds)
    };
    let x =
        stack(Axis(1), &[held_out(&members[0])?.view(), held_out(&members[1])?.view()]).unwrap();
    let due = Ols::new().fit(&Dataset::new(x, data.y())?)?;
    let model = TargetEncoder::new().then(Stack::new(members, Ols::new())).fit(&data)?;
    assert_close(
        &model.last().last().coefficients().to_vec().into(),
        &due.coefficients().to_vec().into(),
    );
    Ok(())
}

#[test]
fn a_model_of_residuals_adds_what_the_first_leaves() -> Result<()> {
    let (data, tree) = (diabetes(), TreeRegressor::new().max_depth(3));
    let line = Ols::new().fit(&data)?.predict(&data)?;
    let left = data.with_targets((Array1::from(data.targets()) - &line).to_vec())?;
    let due = tree.fit(&left)?.predict(&data)? + line;
    let spec = Residual::new(Ols::new(), tree).spec()?;
    let built: AnyEstimator<Regression> = registry().build(&spec)?;
    assert_close(&built.fit(&data)?.predict(&data)?, &due);
    let error = built.fit(&data.clone().with_offsets(data.y())?).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Unsupported);
    Ok(())
}

#[test]
fn a_blend_of_classifiers_is_the_mean_of_their_probabilities() -> Result<()> {
    let (data, members) = (iris(), [Logistic::new().c(0.01), Logistic::new()]);
    let due = members[0].fit(&data)?.predict_proba(&data)? * 0.75
        + members[1].fit(&data)?.predict_proba(&data)? * 0.25;
    let proba = Blend::new(members).weights([3.0, 1.0]).fit(&data)?.predict_proba(&data)?;
    assert_close(&proba.flatten().to_owned(), &due.flatten().to_owned());
    Ok(())
}

#[test]
fn a_spec_builds_the_same_estimator() -> Result<()> {
    let bag = Bagged::new(TreeRegressor::new().max_depth(2)).max_folds(2);
    let stack = Stack::new([Blend::new([bag.boxed(), Ridge::new().boxed()])], Ols::new());
    let built: AnyEstimator<Regression> = registry().build(&stack.spec()?)?;
    assert_eq!(
        built.fit(&diabetes())?.predict(&diabetes())?,
        stack.fit(&diabetes())?.predict(&diabetes())?
    );
    let empty = Spec::new("blend").with("estimators", Vec::<Spec>::new());
    let error = registry().build::<AnyEstimator<Regression>>(&empty)?.fit(&diabetes()).unwrap_err();
    assert_eq!(error.setting(), Some("estimators"));
    Ok(())
}

#[test]
fn all_pass_the_conformance_kit() {
    const FOLDS: &str = "folds count rows, not weights";
    let ridges = || [Ridge::new(), Ridge::new().alpha(100.0)];
    let logistics = || [Logistic::new(), Logistic::new().c(0.01)];
    regressor(Bagged::new(Ridge::new())).exempt(Check::RepeatedRows, FOLDS).assert();
    regressor(Blend::new(ridges()).weights([2.0, 1.0])).assert();
    regressor(Stack::new(ridges(), Ridge::new())).exempt(Check::RepeatedRows, FOLDS).assert();
    regressor(Residual::new(Ridge::new().alpha(100.0), Ridge::new())).assert();
    classifier(Blend::new(logistics())).assert();
    classifier(Stack::new(logistics(), Logistic::new()))
        .exempt(Check::RepeatedRows, FOLDS)
        .assert();
}
