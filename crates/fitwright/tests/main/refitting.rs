//! Steps in front of an estimator that holds rows out for itself are refitted without those rows.

use std::sync::{Arc, Mutex};

use fitwright::prelude::*;
use fitwright_core::{AnyTransform, Learns, Random};

use crate::assert_close;

/// A target that depends on one number, beside categories of pure noise.
fn noisy_categories() -> Result<Dataset<'static, Regression>> {
    let mut random = Random::new(1, 0);
    let x = ndarray::Array2::from_shape_fn((120, 6), |_| random.below(30) as f64);
    let y: Vec<f64> = x.column(0).iter().map(|x| x + random.below(20) as f64).collect();
    Dataset::new(x, y)?.with_categories(1..6)
}

/// Notes how many rows it is fitted on.
#[derive(Clone)]
struct Spy(Learns, Arc<Mutex<Vec<usize>>>);

impl Spy {
    fn rows_seen(learns: Learns, fit: impl FnOnce(Self) -> Result<()>) -> Result<Vec<usize>> {
        let spy = Self(learns, Arc::default());
        fit(spy.clone())?;
        let mut seen = spy.1.lock().unwrap().clone();
        seen.sort_unstable();
        Ok(seen)
    }
}

impl Step for Spy {
    type Fitted = AnyTransform;

    fn learns(&self) -> Learns {
        self.0
    }
}

impl<T: fitwright_core::Task> FitTransform<T> for Spy {
    fn fit_with(&self, data: &Dataset<'_, T>, _: &Context<'_>) -> Result<AnyTransform> {
        self.1.lock().unwrap().push(data.n_rows());
        Ok(AnyTransform::identity(data.schema().clone()))
    }
}

#[test]
fn a_target_encoder_is_cross_validated_with_the_lasso() -> Result<()> {
    let data = noisy_categories()?;
    let plain = TargetEncoder::new().then(Lasso::new().alpha(0.1));
    let due = cross_validate(&plain, &data, DefaultFolds, Mse)?.mean();
    let lasso = LassoCv::new().alphas([0.1]);

    let typed = TargetEncoder::new().then(lasso.clone());
    assert_close(&[typed.fit(&data)?.last().best().mean_error], &[due], 1e-6);
    let nested = Imputer::mean().then(typed.clone()).fit(&data)?;
    assert_close(&[nested.last().last().best().mean_error], &[due], 1e-6);
    Fit::fit_many(&[&typed, &typed], &data, &Context::new(), &|_, model| {
        assert_close(&[model.unwrap().last().best().mean_error], &[due], 1e-6);
    });
    let boxed = TargetEncoder::new().boxed().then(lasso.boxed()).fit(&data)?;
    let model = boxed.find::<fitwright::linear::LinearCvModel>().unwrap();
    assert_close(&[model.best().mean_error], &[due], 1e-6);
    Ok(())
}

#[test]
fn steps_are_refitted_only_where_that_can_matter() -> Result<()> {
    let data = noisy_categories()?;
    let data = data.map_features(data.features().take_columns(&[0])?, |x| Ok(x.clone()))?;
    let seen = |learns, estimator: AnyEstimator<Regression>| {
        Spy::rows_seen(learns, |spy| spy.then(estimator).fit(&data).map(drop))
    };
    let in_folds = [96, 96, 96, 96, 96, 120];
    let search = || GridSearch::new([0.1, 1.0], |alpha| Ridge::new().alpha(alpha)).metric(Mse);
    assert_eq!(seen(Learns::Targets, Ridge::new().boxed())?, [120]);
    assert_eq!(seen(Learns::Nothing, search().boxed())?, [120]);
    assert_eq!(seen(Learns::Standardization, LassoCv::new().boxed())?, [120]);
    assert_eq!(seen(Learns::Features, LassoCv::new().boxed())?, in_folds);
    assert_eq!(seen(Learns::Targets, search().boxed())?, in_folds);
    assert_eq!(seen(Learns::Targets, Conformal::new(Ridge::new()).boxed())?, [90]);
    let logged = TransformedTarget::new(Function::Asinh, LassoCv::new());
    assert_eq!(seen(Learns::Targets, logged.boxed())?, in_folds);
    // Five outer folds and the refit, each with five inner folds and its own refit.
    let nested = GridSearch::new([10], |count| LassoCv::new().n_alphas(count)).metric(Mse);
    assert_eq!(seen(Learns::Targets, nested.boxed())?.len(), 6 * 6);
    Ok(())
}

#[test]
fn an_experiment_refits_the_steps_of_a_pipeline() -> Result<()> {
    let table = crate::twelve_rows(11.0);
    let experiment = Experiment::regression(&table, "y").fold_column("fold").test_size(0.0);
    let fit = |spy: Spy| experiment.fit(spy.then(LassoCv::new())).map(drop);
    assert_eq!(Spy::rows_seen(Learns::Targets, fit)?, [8, 8, 8, 12]);
    Ok(())
}

#[test]
fn a_level_of_one_row_does_not_stop_the_folds() -> Result<()> {
    let steps = Imputer::mean().then(OneHot::new().drop_first(true));
    assert!(steps.then(RidgeCv::new()).fit(&noisy_categories()?)?.last().alpha() > 0.0);
    Ok(())
}

#[test]
fn an_unpenalized_fit_compares_levels_with_the_first() -> Result<()> {
    let region = ["east", "east", "south", "south", "south", "west", "west"];
    let y = Column::from_numbers("y", [1.0, 3.0, 5.0, 6.0, 7.0, 0.0, 2.0]);
    let table = Table::new([Column::from_text("region", region), y])?;
    let run = Experiment::regression(&table, "y").test_size(0.0).fit(Ols::new())?;
    let slopes: Vec<f64> =
        run.coefficients().slopes().iter().map(|term| term.original[0]).collect();
    assert_close(&slopes, &[6.0 - 2.0, 1.0 - 2.0], 1e-12);
    let new = Table::new([Column::from_text("region", ["east", "north"])])?;
    assert_close(&run.model().predict(&new)?.to_vec(), &[2.0, 6.0], 1e-12);
    Ok(())
}

#[test]
fn a_linear_model_sees_where_values_were_missing() -> Result<()> {
    let x = Column::from_numbers("x", [1.0, 2.0, 3.0, f64::NAN, f64::NAN, 4.0]);
    let y = [1.0, 2.0, 3.0, 50.0, 50.0, 4.0];
    let table = Table::new([x, Column::from_numbers("y", y)])?;
    let run = Experiment::regression(&table, "y").test_size(0.0).fit(Ols::new())?;
    assert_close(&run.model().predict(&table)?.to_vec(), &y, 1e-9);
    Ok(())
}
