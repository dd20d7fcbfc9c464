//! What every wrapper does as an estimator.

use std::ops::ControlFlow;
use std::sync::Mutex;

use fitwright_check::{Check, classifier, regressor};
use fitwright_core::{AnyTransform, FromPart, Learns, Needs, Prepare, Registry};
use fitwright_preprocess::prelude::*;

use crate::common::*;

const COPIES: &str = "copies of a row fall into different folds";

#[test]
fn calibration_passes_the_kit() {
    for method in METHODS {
        let calibrated = Calibrated::new(Logistic::new()).method(method);
        classifier(calibrated).exempt(Check::RepeatedRows, COPIES).assert();
    }
}

#[test]
fn a_tuned_threshold_passes_the_kit() {
    let costs = Costs::new().cost("elm", "ash", 3.0);
    classifier(TunedThreshold::new(Logistic::new(), costs).positive("elm"))
        .exempt(Check::Probabilities, "the class predicted need not be the likeliest")
        .assert();
}

#[test]
fn conformal_prediction_passes_the_kit() {
    // The kit's uneven weights leave its few held-out rows worth too little to promise 90%.
    regressor(Conformal::new(TreeRegressor::new()).coverage(0.7))
        .exempt(Check::RepeatedRows, COPIES)
        .assert();
    regressor(Conformal::new(Ols::new()).folds(DefaultFolds)).assert();
    classifier(Conformal::new(Logistic::new()).coverage(0.7))
        .exempt(Check::RepeatedRows, COPIES)
        .assert();
}

#[test]
fn nested_wrappers_load_without_their_types() -> Result<()> {
    let data = penguins();
    let calibrated = Calibrated::new(TreeClassifier::new());
    let tuned = TunedThreshold::new(calibrated, BalancedAccuracy).positive("Chinstrap");
    let model = Conformal::new(tuned).coverage(0.98).fit(&data)?;
    let registry = fitwright_tree::register::<String>(Registry::new());
    let registry = fitwright_calibrate::register::<String>(registry);
    let loaded = AnyClassifier::<String>::from_part(&model.to_part()?, &registry)?;
    assert_eq!(loaded.predict(&data)?, model.predict(&data)?);
    assert_eq!(loaded.predict_sets(&data)?, model.predict_sets(&data)?);
    assert_eq!(loaded.find(), Some(model.inner().threshold()));
    Ok(())
}

fn wrappers<E>(inner: E) -> Vec<AnyEstimator<Classes>>
where
    E: Fit<Classes, Model: DecisionScores> + Clone + std::fmt::Debug + 'static,
{
    let mut all =
        METHODS.map(|method| Calibrated::new(inner.clone()).method(method).boxed()).to_vec();
    all.push(TunedThreshold::new(inner.clone(), Accuracy).positive(0_usize).boxed());
    all.push(Conformal::new(inner).boxed());
    all
}

fn a_class_a_row(n_rows: usize) -> Result<Dataset<'static, Classes>> {
    Dataset::new(
        Array2::from_shape_fn((n_rows, 1), |(row, _)| row as f64),
        Vec::from_iter(0..n_rows),
    )
}

#[test]
fn a_class_for_every_row_works_where_it_fits() -> Result<()> {
    let data = a_class_a_row(150)?;
    for estimator in wrappers(TreeClassifier::new()) {
        let proba = estimator.fit(&data)?.predict_proba(&data)?;
        assert!(proba.outer_iter().all(|row| (row.sum() - 1.0).abs() < 1e-12));
    }
    Ok(())
}

#[test]
fn a_class_for_every_row_is_refused_before_any_fit_where_it_does_not() -> Result<()> {
    let data = a_class_a_row(500_000)?;
    let never = |_: &Progress| -> ControlFlow<()> { panic!("a model was fitted") };
    for estimator in wrappers(Echo::Probabilities) {
        assert_refused(estimator.fit_with(&data, &Context::observed_by(&never)), "× 500000 would");
    }
    Ok(())
}

#[test]
fn a_class_without_weight_gets_no_probability() -> Result<()> {
    let data = LinearClasses::new(300, 3).classes(3).generate()?;
    let weights = Vec::from_iter(data.y().iter().map(|&class| f64::from(class != 1)));
    let data = data.with_weights(weights)?;
    for method in METHODS {
        let model =
            Calibrated::new(TreeClassifier::new().max_depth(2)).method(method).fit(&data)?;
        let proba = model.predict_proba(&data)?;
        assert!(proba.outer_iter().all(|p| p[1] == 0.0 && (p[0] + p[2] - 1.0).abs() < 1e-12));
        assert!(model.score(&data, Accuracy)? > 0.7, "{method:?}");
    }
    Ok(())
}

/// Notes how many rows each step is fitted on.
#[derive(Default)]
struct Counting(Mutex<Vec<usize>>);

impl Prepare<Classes> for Counting {
    fn learns(&self, _: Needs) -> Learns {
        Learns::Features
    }

    fn fit<'a>(
        &self,
        _: Needs,
        data: &Dataset<'a, Classes>,
        cx: &Context<'_>,
    ) -> Result<(AnyTransform, Dataset<'a, Classes>)> {
        self.0.lock().unwrap().push(data.n_rows());
        FitTransform::boxed(StandardScaler::new()).fit_dataset(data, cx)
    }
}

#[test]
fn preprocessing_is_learnt_inside_each_fold() -> Result<()> {
    let (data, inner) = (Moons::new(100).generate()?, Logistic::new());
    let cases = [
        (Calibrated::new(inner.clone()).boxed(), vec![100, 80, 80, 80, 80, 80]),
        (TunedThreshold::new(inner.clone(), Accuracy).boxed(), vec![100, 80, 80, 80, 80, 80]),
        (Conformal::new(inner).boxed(), vec![75]),
    ];
    for (estimator, due) in cases {
        let counting = Counting::default();
        let model = estimator.fit_prepared(&counting, &data, &Context::new())?;
        assert_eq!(*counting.0.lock().unwrap(), due);
        assert!(model.score(&data, Accuracy)? > 0.75);
    }
    Ok(())
}

#[test]
fn an_observer_can_stop_the_folds() {
    let stop = |progress: &Progress| match (progress.stage, progress.done) {
        ("fits", 2) => ControlFlow::Break(()),
        _ => ControlFlow::Continue(()),
    };
    let fit = Calibrated::new(Logistic::new()).fit_with(&iris(), &Context::observed_by(&stop));
    assert_eq!(fit.unwrap_err().kind(), ErrorKind::Cancelled);
}
