use fitwright_core::ErrorKind::{Setting, Undefined};
use fitwright_core::metric::Values;
use fitwright_core::ndarray::array;
use fitwright_core::prelude::*;

use crate::assert_refused;
use crate::toys::{Centre, line, mse, ramp};

/// Targets 0, 3, 4 and 7 in two contiguous folds, whose means are 1.5 and 5.5.
fn halves() -> (Dataset<'static, Regression>, ContiguousKFold) {
    (ramp(4), ContiguousKFold::new(2))
}

#[test]
fn each_fold_is_scored_by_the_model_of_the_others() -> Result<()> {
    let (data, folds) = halves();
    let bias = maximize("bias", |rows: &Values| rows.predicted[0] - rows.truth[0]);
    let scores =
        CrossValidation::new(folds, (mse(), bias)).training_scores().run(&line(0.0), &data)?;
    assert_eq!(scores.test().values(), [18.25, 18.25]);
    assert_eq!(scores.test_by("bias")?.values(), [5.5, -2.5]);
    assert_eq!(scores.train_by("mse")?.values(), [2.25, 2.25]);
    assert_eq!(scores.test_by("bias")?.standard_error(), 4.0);
    assert_eq!(cross_predict(&line(0.0), &data, folds)?, array![5.5, 5.5, 1.5, 1.5]);
    Ok(())
}

#[test]
fn weights_reach_the_fit_and_the_score() -> Result<()> {
    let (data, folds) = halves();
    let data = data.with_weights([2.0, 1.0, 0.0, 1.0])?;
    let scores = cross_validate(&line(0.0), &data, folds, mse())?;
    assert_eq!(scores.test().values(), [(2.0 * 49.0 + 16.0) / 3.0, 36.0]);
    assert_eq!(cross_validate(&line(0.0), &data, LeaveOneOut, mse())?.folds().len(), 3);
    Ok(())
}

#[test]
fn a_failure_names_its_fold() {
    let (data, folds) = halves();
    assert_refused(cross_validate(&line(-1.0), &data, folds, mse()), Setting, &["fold 0", "slope"]);
    let undefined =
        minimize("odd", |rows: &Values| if rows.truth[0] > 0.0 { f64::NAN } else { 0.0 });
    assert_refused(
        cross_validate(&line(0.0), &data, folds, undefined),
        Undefined,
        &["fold 1", "odd"],
    );
    assert_refused(cross_predict(&line(0.0), &data, Holdout::new(0.5)), Setting, &["exactly once"]);
}

#[test]
fn curves_agree_with_cross_validation_at_each_point() -> Result<()> {
    let (data, folds) = (ramp(50), KFold::new(5));
    let learning = learning_curve(&line(1.0), [0.25, 1.0], &data, folds, mse())?;
    assert_eq!(learning.points().iter().map(|point| point.0).collect::<Vec<_>>(), [10, 40]);
    let plain = cross_validate(&line(1.0), &data, folds, mse())?.test();
    assert_eq!(learning.points()[1].1.test(), plain);
    assert_ne!(learning.points()[0].1.test(), plain);
    let validation = validation_curve([0.0, 1.0], line, &data, folds, mse())?;
    assert_eq!(validation.points()[1].1.test(), plain);
    assert!(validation.to_string().starts_with("value  training mse  test mse"));
    Ok(())
}

#[test]
fn a_comparison_ranks_and_pairs_unlike_estimators() -> Result<()> {
    let data = Dataset::new([[0.0], [1.0], [2.0], [3.0]], [0.0, 1.0, 2.0, 5.0])?;
    let estimators = [
        ("flat", line(0.0).boxed()),
        ("broken", line(-1.0).boxed()),
        ("centred", Centre::default().then(line(1.0)).boxed()),
    ];
    let board = compare(&estimators, &data, ContiguousKFold::new(2), mse())?;
    assert_eq!((&*board.ranked()[0].0, &*board.failures()[0].0), ("centred", "broken"));
    // The errors are 9.25 and 11.25 for the flat line, and 1 and 2 for the other.
    let difference = board.difference("flat", "centred")?;
    assert_eq!(difference.mean, 8.75);
    assert!((difference.standard_error.unwrap() - (0.5_f64 * (0.5 + 1.0)).sqrt()).abs() < 1e-15);
    assert!(board.to_string().contains("broken failed: fold 0"));
    Ok(())
}
