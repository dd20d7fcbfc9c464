//! Bad input and unfinished work.

use std::ops::ControlFlow;

use crate::common::*;

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(result: Result<T>, kind: ErrorKind, mention: &str) {
    let error = result.unwrap_err();
    assert!(error.kind() == kind && error.to_string().contains(mention), "{error:?}");
}

#[test]
fn bad_settings_are_named() {
    let settings = [
        (Ridge::new().alpha(-1.0).boxed(), "alpha must be finite and not negative, but is -1"),
        (Lasso::new().alpha(f64::NAN).boxed(), "alpha"),
        (Lasso::new().tol(0.0).boxed(), "tol"),
        (Lasso::new().max_iter(0).boxed(), "max_iter"),
        (Lasso::new().penalty_factors([1.0]).boxed(), "2 columns but 1 penalty_factors"),
        (Lasso::new().penalty_factors([1.0, -2.0]).boxed(), "number 1 is -2"),
        (ElasticNet::new().l1_ratio(1.5).boxed(), "l1_ratio"),
        (ElasticNetCv::new().l1_ratios([]).boxed(), "l1_ratios is empty"),
        (LassoCv::new().n_alphas(0).boxed(), "n_alphas"),
        (LassoCv::new().eps(2.0).boxed(), "eps"),
        (LassoCv::new().alphas([1.0]).n_alphas(5).boxed(), "a list of alphas was given too"),
        (RidgeCv::new().alphas([]).boxed(), "alphas is empty"),
        (RidgeCv::new().alphas([1.0, f64::INFINITY]).boxed(), "but is inf"),
    ];
    for (estimator, mention) in settings {
        assert_refused(estimator.fit(&small()), ErrorKind::Setting, mention);
    }
}

#[test]
fn a_missing_value_is_located_in_every_storage() {
    for (n, p, sparse) in [(50, 9, false), (50, 40, true), (10, 90, false), (10, 90, true)] {
        let (mut x, y) = generated(0, n, p, 0.1);
        let model = Ridge::new().fit(&Dataset::new(&x, &y).unwrap()).unwrap();
        x[(4, 8)] = f64::NAN;
        let data = Dataset::new(stored(&x, sparse), y).unwrap();
        for estimator in [Ols::new().boxed(), Lasso::new().boxed(), RidgeCv::new().boxed()] {
            assert_refused(estimator.fit(&data), ErrorKind::Data, "row 4 of column 8");
        }
        assert_refused(model.predict(&data), ErrorKind::Data, "row 4 of column 8");
        assert_refused(model.predict_one(&x.row(4).to_vec()), ErrorKind::Data, "column 8");
    }
}

#[test]
fn shapes_weights_and_ranges_are_checked() {
    let model = Ols::new().fit(&small()).unwrap();
    assert_refused(
        model.predict([[1.0]]),
        ErrorKind::Shape,
        "fitted on 2 columns, but the data has 1",
    );
    assert_refused(model.predict_one(&[1e308, -1e308]), ErrorKind::Data, "overflows");
    assert_refused(LinearModel::new([f64::NAN], 0.0), ErrorKind::Data, "x0");
    assert_refused(Ols::new().fit(&fitwright_datasets::hitters()), ErrorKind::Column, "`League`");
    let huge = rows(12, |i| ([1e200 * i as f64, B[i]], Y[i]));
    assert_refused(Lasso::new().fit(&huge), ErrorKind::Data, "column 0 are too large");
    let one_fold = small().with_weights((0..12).map(|i| f64::from(i % 3 == 1)).collect::<Vec<_>>());
    assert_refused(
        LassoCv::new().fit(&in_thirds(one_fold.unwrap())),
        ErrorKind::Data,
        "training rows of fold 1",
    );
}

#[test]
fn an_unconverged_fit_is_an_error_and_cannot_win() {
    let data = fitwright_datasets::diabetes();
    assert_refused(
        Lasso::new().alpha(0.01).max_iter(1).fit(&data),
        ErrorKind::Convergence,
        "max_iter",
    );
    let model = LassoCv::new().alphas([10.0, 0.01]).max_iter(1).fit(&data).unwrap();
    assert_eq!((model.alpha(), model.failures()[0].alpha), (10.0, 0.01));
    assert_refused(
        LassoCv::new().alphas([0.01]).max_iter(1).fit(&data),
        ErrorKind::Convergence,
        "max_iter",
    );
}

#[test]
fn cross_products_that_cannot_fit_are_avoided_or_refused_with_their_size() {
    // Each row has a column to itself, and one that tells its target.
    let columns: Vec<u32> = (0..8).flat_map(|row| [row % 2, 5000 * row + 9]).collect();
    let offsets: Vec<usize> = (0..=8).map(|row| 2 * row).collect();
    let x = Features::from(
        fitwright_core::SparseRows::new(200_000, offsets, columns, vec![1.0; 16]).unwrap(),
    );
    let y: Vec<f64> = (0..8).map(|row| f64::from(row % 2)).collect();
    for x in [x.to_array().unwrap().into(), x] {
        let data = Dataset::new(x, &y).unwrap();
        let estimators = [
            Ols::new().boxed(),
            Ridge::new().alpha(1e-3).boxed(),
            Lasso::new().alpha(1e-3).boxed(),
            ElasticNet::new().alpha(1e-3).boxed(),
            RidgeCv::new().n_alphas(4).folds(LeaveOneOut).boxed(),
            LassoCv::new().n_alphas(2).folds(ContiguousKFold::new(2)).boxed(),
            ElasticNetCv::new().n_alphas(2).folds(ContiguousKFold::new(2)).boxed(),
        ];
        for estimator in estimators {
            assert_near(&estimator.fit(&data).unwrap().predict(&data).unwrap().to_vec(), &y, 0.01);
        }
        let size = "200001 × 200001 would need";
        assert_refused(
            Ols::new().summary(&data, StandardErrors::Classical),
            ErrorKind::TooLarge,
            size,
        );
        assert_refused(LinearMoments::of(&data), ErrorKind::TooLarge, size);
    }
}

#[test]
fn an_observer_can_stop_cross_validation() {
    let stop = |_: &fitwright_core::Progress| ControlFlow::Break(());
    assert_refused(
        LassoCv::new().fit_with(&small(), &Context::observed_by(&stop)),
        ErrorKind::Cancelled,
        "cancelled",
    );
}
