//! SHAP values of linear models, pipelines and wrappers.

use fitwright_calibrate::prelude::*;
use fitwright_core::Schema;
use fitwright_neighbors::prelude::*;

use crate::common::*;

#[test]
fn a_linear_value_is_the_slope_times_the_distance_from_the_mean() -> Result<()> {
    let data = additive(50);
    let (model, a) = (encoded_ols().fit(&data)?, data.features().column("a")?);
    let shap = shap_values(&model, &data)?;
    assert_eq!(shap.names(), ["a", "b", "noise", "kind=y", "kind=z"]);
    let due = (ndarray::aview1(&a).to_owned() - a.iter().sum::<f64>() / 50.0) * 3.0;
    assert_close(shap.values().index_axis(Axis(1), 0), &due);
    assert_close(&shap.totals(), data.y());
    assert!(shap.to_string().lines().nth(1).unwrap().starts_with("a "));

    let one = data.take_rows(&[0])?;
    assert_close(shap_values(&model, &one)?.values(), shap.values().index_axis(Axis(0), 0));
    let background = data.take_rows(&[1, 2])?.with_weights([3.0, 1.0])?;
    let value = shap_values_against(&model, &one, &background)?.values()[[0, 0, 0]];
    assert_close(&[value], &[3.0 * (a[0] - 0.75 * a[1] - 0.25 * a[2])]);
    Ok(())
}

#[test]
fn linear_models_are_measured_from_their_weighted_training_rows() -> Result<()> {
    let weights = |n_rows| Vec::from_iter((0..n_rows).map(|row| f64::from(row % 3)));
    let (numbers, classes) =
        (diabetes().with_weights(weights(442))?, iris().with_weights(weights(150))?);
    for estimator in [Ols::new().boxed(), LassoCv::new().n_alphas(5).boxed()] {
        let (model, one) = (estimator.fit(&numbers)?, numbers.take_rows(&[7])?);
        assert_close(
            shap_values(&model, &one)?.values(),
            shap_values_against(&model, &one, &numbers)?.values(),
        );
    }
    let (model, one) = (Logistic::new().fit(&classes)?, classes.take_rows(&[7])?);
    assert_close(
        shap_values(&model, &one)?.values(),
        shap_values_against(&model, &one, &classes)?.values(),
    );
    Ok(())
}

#[test]
fn sparse_rows_have_the_linear_values_of_dense_ones() -> Result<()> {
    let [dense, sparse] = dense_and_sparse();
    let model = RidgeCv::new().fit(&dense)?;
    assert_close(shap_values(&model, &sparse)?.values(), shap_values(&model, &dense)?.values());
    Ok(())
}

#[test]
fn classifiers_add_up_to_their_scores_through_any_nesting() -> Result<()> {
    let three = penguins();
    let two =
        three.with_targets(Vec::from_iter(three.y().iter().map(|&c| (c == 0).to_string())))?;
    for (data, outputs, scale) in [(three, 3, "softmax score"), (two, 1, "log-odds")] {
        let steps = OneHot::new().then(Imputer::mean()).then(StandardScaler::new());
        let search = GridSearch::new([0.1, 1.0], |c| Logistic::new().c(c)).metric(LogLoss);
        let booster = BoostClassifier::new().n_estimators(10);
        for estimator in [Fit::boxed(steps.then(search)), Conformal::new(booster).boxed()] {
            let model = estimator.fit(&data)?;
            let shap = shap_values(&model, &data)?;
            assert_close(&shap.totals(), &model.decision_scores(&data)?);
            assert_eq!(shap.scale(), scale);
            assert_eq!(shap.outputs(), &data.classes()[data.classes().len() - outputs..]);
        }
    }
    Ok(())
}

#[test]
fn an_adjusted_output_is_explained_before_the_adjustment() -> Result<()> {
    let data = diabetes();
    let logged = TransformedTarget::new(Function::Log, Ols::new()).fit(&data)?;
    let shap = shap_values(&logged, &data)?;
    assert_eq!(shap.scale(), "prediction of the transformed target");
    assert_close(&shap.totals().exp(), &logged.predict(&data)?);

    let counts = BoostRegressor::new().loss(Loss::Poisson).n_estimators(5).fit(&data)?;
    let shap = shap_values(&counts, &data)?;
    assert_eq!(shap.scale(), "log prediction");
    assert_close(&shap.totals().exp(), &counts.predict(&data)?);

    let data = iris();
    let calibrated = Calibrated::new(TreeClassifier::new()).fit(&data)?;
    let model = ThresholdModel::new(calibrated, data.classes()[0].clone(), 0.3)?;
    let shap = shap_values(&model, &data)?;
    assert_eq!(shap.scale(), "probability before calibration");
    assert_close(&shap.totals(), &model.inner().inner().predict_proba(&data)?);
    Ok(())
}

/// A wrapper that changes the output, and offers no view.
#[derive(Clone)]
struct Doubled(AnyRegressor);

impl Predict for Doubled {
    type Task = Regression;

    fn schema(&self) -> &Schema {
        self.0.schema()
    }

    fn task(&self) -> &Regression {
        &Regression
    }

    fn compute(&self, x: &Features<'_>) -> Result<Vec<f64>> {
        Ok(self.0.compute(x)?.into_iter().map(|value| 2.0 * value).collect())
    }
}

#[test]
fn what_cannot_add_up_is_refused_by_name() -> Result<()> {
    let data = diabetes();
    let neighbors = Fit::boxed(StandardScaler::new().then(KnnRegressor::new())).fit(&data)?;
    assert_refused(shap_values(&neighbors, &data), "`KnnRegressorModel`");
    let linear = Ols::new().boxed().fit(&data)?;
    assert_refused(shap_values(&linear, Array2::from_elem((2, 10), f64::NAN)), "missing value");
    assert_refused(shap_values(&Doubled(linear), &data), "`Doubled`");
    Ok(())
}
