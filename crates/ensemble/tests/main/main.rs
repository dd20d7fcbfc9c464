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
