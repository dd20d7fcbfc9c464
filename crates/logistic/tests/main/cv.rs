//! Paths and their cross-validation.

use std::sync::Mutex;

use fitwright_metrics::{Accuracy, LogLoss};
use fitwright_preprocess::StandardScaler;

use crate::*;

#[test]
fn the_curve_is_that_of_separate_fits() {
    let data = fitwright_datasets::iris();
    let search = LogisticCv::new().cs([10.0, 0.01, 0.3]).l1_ratios([1.0, 0.0]).folds(KFold::new(3));
    let model = search.fit(&data).unwrap();
    assert_eq!(model.curve().len(), 6);
    for point in model.curve() {
        let alone = Logistic::new().c(point.c()).l1_ratio(point.l1_ratio.unwrap());
        let scores = cross_validate(&alone, &data, KFold::new(3), LogLoss).unwrap().test();
        assert_close(
            &[point.mean_error, point.standard_error],
            &[scores.mean(), scores.standard_error()],
            1e-6,
        );
        assert!(model.best().mean_error <= point.mean_error);
    }
    assert!(model.c() == 10.0 && model.is_at_grid_end());
    assert_eq!(model.path().models().map(|fit| fit.c()).collect::<Vec<_>>(), [0.01, 0.3, 10.0]);
    for fit in model.path().models().chain([model.find::<LogisticModel<String>>().unwrap().clone()])
    {
        let alone = Logistic::new().c(fit.c()).l1_ratio(model.l1_ratio()).fit(&data).unwrap();
        assert_close(&parameters(&fit), &parameters(&alone), 1e-5);
    }
}

#[test]
fn equal_scores_go_to_the_strongest_penalty() {
    let (x, y, _) = grid();
    let search = LogisticCv::new().cs([1e6, 1e4, 1e5]).metric(Accuracy);
    let model = search.fit(&Dataset::new(&x, &y).unwrap()).unwrap();
    assert!(model.curve().iter().all(|point| point.mean_error == model.best().mean_error));
    assert_eq!(model.c(), 1e4);
}

#[test]
fn the_grid_follows_the_units_of_the_data() {
    let (x, _, y) = grid();
    for (l1_ratio, power) in [(0.0, 2), (1.0, 1)] {
        let fit =
            |x| LogisticCv::new().l1_ratio(l1_ratio).fit(&Dataset::new(x, &y).unwrap()).unwrap();
        let (plain, scaled) = (fit(x.clone()), fit(&x * 1e9));
        assert!(!plain.is_at_grid_end());
        assert_relative(&[scaled.c() * 1e9_f64.powi(power)], &[plain.c()], 1e-9);
    }
}

#[test]
fn a_penalty_that_fails_is_listed_and_cannot_win() {
    let model =
        LogisticCv::new().cs([1.0, f64::INFINITY]).fit(&fitwright_datasets::iris()).unwrap();
    assert_eq!((model.c(), model.curve().len(), model.path().alphas().len()), (1.0, 1, 1));
    assert!(model.results().to_string().contains("separable"));
}

#[test]
fn preprocessing_is_learnt_inside_each_fold() {
    let (mut x, y, _) = grid();
    x[(59, 0)] = 100.0;
    let (data, search) = (Dataset::new(&x, &y).unwrap(), LogisticCv::new().cs([0.1]));
    let inside =
        StandardScaler::new().then(search.clone()).fit(&data).unwrap().last().best().mean_error;
    let pipeline = StandardScaler::new().then(Logistic::new().c(0.1));
    assert_close(
        &[inside],
        &[cross_validate(&pipeline, &data, DefaultFolds, LogLoss).unwrap().mean()],
        1e-9,
    );
    let (_, scaled) = StandardScaler::new().fit_dataset(&data, &Context::new()).unwrap();
    let leaked = search.fit(&scaled).unwrap().best().mean_error;
    assert!((inside - leaked).abs() > 0.01);
}

#[test]
fn warm_starts_save_iterations() {
    let data = fitwright_datasets::penguins_measured();
    let settings: Vec<Logistic> =
        (0..10).rev().map(|i| Logistic::new().c(1.5_f64.powi(i))).collect();
    let warm = Mutex::new(0);
    Logistic::fit_many(
        &settings.iter().collect::<Vec<_>>(),
        &data,
        &Context::new(),
        &|i, model| {
            let model = model.unwrap();
            assert_eq!(model.c(), 1.5_f64.powi(9 - i as i32));
            *warm.lock().unwrap() += model.convergence().iterations;
        },
    );
    let cold: usize = settings.iter().map(|s| s.fit(&data).unwrap().convergence().iterations).sum();
    assert!(2 * warm.into_inner().unwrap() < cold);
}

#[test]
fn folds_go_forward_where_rows_have_times() {
    let (x, y, _) = grid();
    let times: Vec<f64> = (0..60).map(|row| f64::from(row * 7 % 60)).collect();
    let data = Dataset::new(&x, &y).unwrap().with_times(times).unwrap();
    assert!(!data.folds(&DefaultFolds).unwrap()[0].trains_on_the_rest());
    let separate = cross_validate(&Logistic::new(), &data, DefaultFolds, LogLoss).unwrap();
    let together = LogisticCv::new().cs([1.0]).fit(&data).unwrap();
    assert_close(&together.best().fold_errors, separate.test().values(), 1e-9);
}

#[test]
fn every_fit_of_a_path_keeps_the_training_means() {
    let data = fitwright_datasets::iris();
    let means = data.features().to_array().unwrap().mean_axis(ndarray::Axis(0)).unwrap().to_vec();
    for model in LogisticCv::new().n_cs(2).fit(&data).unwrap().path() {
        let fitwright_core::view::View::Linear(linear) = model.view() else { panic!("not linear") };
        assert_close(linear.means.unwrap(), &means, 1e-12);
    }
}
