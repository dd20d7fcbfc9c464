use fitwright::datasets::{cherry_trees, diabetes, iris};
use fitwright::ndarray::array;
use fitwright::prelude::*;

use crate::{W, assert_close, assert_refused, twelve_rows};

fn in_three_folds(last: f64) -> Result<Dataset<'static, Regression>> {
    let folds: Vec<usize> = (0..12).map(|row| row % 3).collect();
    twelve_rows(last).select(["a", "b", "y"])?.regression("y")?.with_folds(folds)
}

fn ridge(alpha: f64) -> Ridge {
    Ridge::new().alpha(alpha)
}

#[test]
fn a_candidate_that_fails_cannot_win() -> Result<()> {
    let data = in_three_folds(11.0)?;
    let results = GridSearch::new([-1.0, 1000.0, 1.0], ridge).metric(Mse).evaluate(&data)?;
    let means: Vec<f64> =
        results.ranked().iter().flat_map(|c| &c.outcome).map(|s| s.mean()).collect();
    assert_close(&means, &[4.140706028501, 43.940550943100], 1e-10);
    assert_eq!((results.winner().position, results.ranked()[2].position), (2, 0));

    let undefined = GridSearch::new([1000.0, 1.0], ridge).metric(R2).folds(LeaveOneOut);
    assert_refused(undefined.fit(&data), &["no winner", "undefined"]);
    Ok(())
}

#[test]
fn weights_reach_the_scorer_by_every_route() -> Result<()> {
    let data = in_three_folds(11.0)?.with_weights(W)?;
    let centred = |alpha| StandardScaler::new().scale(false).then(ridge(alpha));
    for scores in [
        cross_validate(&ridge(1.0), &data, PredefinedFolds, Mse)?,
        GridSearch::new([1.0], ridge).metric(Mse).evaluate(&data)?.scores().clone(),
        GridSearch::new([1.0], centred).metric(Mse).evaluate(&data)?.scores().clone(),
    ] {
        assert_close(
            scores.test().values(),
            &[5.369337664425, 4.994444347912, 7.346308316340],
            1e-10,
        );
        assert_close(&[scores.mean()], &[5.903363442892], 1e-10);
    }
    Ok(())
}

#[test]
fn a_scaler_in_a_pipeline_never_sees_the_test_rows() -> Result<()> {
    let pipeline = StandardScaler::new().then(Lasso::new().alpha(1.0));
    let scores = cross_validate(&pipeline, &in_three_folds(100.0)?, PredefinedFolds, Mse)?;
    assert_close(scores.test().values(), &[75.295237452, 44.627617511, 5053.625358561], 1e-4);
    Ok(())
}

#[test]
fn a_class_absent_from_a_fold_keeps_its_column() -> Result<()> {
    let (data, folds) =
        (Dataset::new([[0.0]; 8], [0, 1, 2, 2, 0, 0, 2, 2])?, ContiguousKFold::new(2));
    let proba = cross_predict_proba(&TreeClassifier::new(), &data, folds)?;
    assert!((0..4).all(|row| proba.row(row) == array![0.5, 0.0, 0.5]));
    assert!((4..8).all(|row| proba.row(row) == array![0.25, 0.25, 0.5]));
    let losses = cross_validate(&TreeClassifier::new(), &data, folds, LogLoss)?.test();
    assert!(losses.values()[0] > 5.0);
    assert_close(&losses.values()[1..], &[1.039720770840], 1e-11);
    Ok(())
}

#[test]
fn classes_are_matched_by_name_when_scoring() -> Result<()> {
    let train = Dataset::new([[0.0], [1.0], [2.0]], ["ash", "elm", "oak"])?;
    let model = TreeClassifier::new().fit(&train)?;
    assert_eq!(model.score(&Dataset::new([[2.0], [1.0]], ["oak", "elm"])?, Accuracy)?, 1.0);
    assert_eq!(model.score(&Dataset::new([[2.0], [0.0]], ["oak", "alder"])?, Accuracy)?, 0.5);
    Ok(())
}

#[test]
fn cherry_volumes_are_better_predicted_through_logarithms() -> Result<()> {
    let trees = cherry_trees();
    let logs = Function::Log.then(TransformedTarget::new(Function::Log, Ols::new()));
    let plain = rmse(trees.y(), cross_predict(&Ols::new(), &trees, LeaveOneOut)?)?;
    let logged = cross_validate(&logs, &trees, LeaveOneOut, Mse)?.mean().sqrt();
    assert_close(&[plain, logged], &[4.261200, 2.642726], 1e-6);
    assert_close(
        logs.fit(&trees)?.find::<LinearModel>().unwrap().coefficients(),
        &[1.982650, 1.117123],
        1e-6,
    );
    Ok(())
}

#[test]
fn a_boxed_model_keeps_its_probabilities() -> Result<()> {
    let (data, pipeline) = (iris(), StandardScaler::new().then(Logistic::new()));
    let typed = cross_validate(&pipeline, &data, StratifiedKFold::new(5), LogLoss)?;
    let boxed = cross_validate(&pipeline.boxed(), &data, StratifiedKFold::new(5), LogLoss)?;
    assert!(typed.mean() < 0.2 && typed.test() == boxed.test());
    Ok(())
}

#[test]
fn a_search_gives_the_same_bits_on_any_number_of_threads() -> Result<()> {
    let search = GridSearch::new(iproduct!(1..=2, [0.3, 1.0, 3.0]), |(degree, alpha)| {
        Polynomial::new(degree).then(StandardScaler::new()).then(Lasso::new().alpha(alpha))
    });
    let (search, data) = (search.metric(Rmse), diabetes());
    let on = |threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        let best = pool.install(|| search.fit(&data))?;
        Ok::<_, Error>((best.results().scores().test(), best.predict(&data)?))
    };
    assert!(on(1)? == on(2)? && on(1)? == on(4)?);
    Ok(())
}

#[test]
fn wrappers_pass_the_conformance_kit() {
    let pipeline = |alpha| OneHot::new().then(Imputer::mean()).then(ridge(alpha));
    fitwright_check::regressor(pipeline(0.1)).assert();
    fitwright_check::regressor(pipeline(0.1).boxed()).registry(fitwright::registry()).assert();
    fitwright_check::regressor(GridSearch::new([0.1, 1000.0], pipeline).metric(Rmse)).assert();
    let search = GridSearch::new([1e-4, 1.0], |c| Logistic::new().c(c)).metric(LogLoss);
    fitwright_check::classifier(search).tolerance(1e-4).assert();
}
