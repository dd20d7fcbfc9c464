//! The rules that every estimator keeps.

use std::sync::Mutex;

use fitwright_check::{Check, regressor};

use crate::common::*;

#[test]
fn every_estimator_passes_the_kit() {
    regressor(Ols::new()).assert();
    regressor(Ridge::new().standardize(true)).assert();
    regressor(Lasso::new().alpha(0.01)).assert();
    regressor(ElasticNet::new().alpha(0.01)).assert();
    regressor(RidgeCv::new()).assert();
    regressor(LassoCv::new().alphas([0.01])).assert();
    let reason = "copies of a row are held out apart, which moves the chosen alpha";
    regressor(RidgeCv::new().alphas([0.1]).folds(LeaveOneOut)).assert();
    regressor(ElasticNetCv::new()).exempt(Check::RepeatedRows, reason).assert();
}

#[test]
fn large_fits_have_the_same_bits_on_any_number_of_threads() {
    for (n, p, sparse) in [(15_000, 40, false), (9_000, 40, true), (80, 4_000, false)] {
        let (x, y) = generated(0, n, p, if sparse { 0.1 } else { 1.0 });
        let data = Dataset::new(stored(&x, sparse), y).unwrap().with_weights(uneven(n)).unwrap();
        let fit_all = || {
            let lasso = LassoCv::new().n_alphas(10).eps(0.05).fit(&data).unwrap();
            let ridge = RidgeCv::new().n_alphas(10).folds(LeaveOneOut).fit(&data).unwrap();
            (Ols::new().fit(&data).unwrap(), lasso, ridge)
        };
        let on = |threads| {
            rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(fit_all)
        };
        let alone = on(1);
        assert!(on(2) == alone && on(4) == alone);
    }
}

fn assert_shared_fits_equal_single_ones<E: Fit<Regression, Model = LinearModel>>(all: &[E]) {
    let (data, seen) = (fitwright_datasets::diabetes(), Mutex::new(Vec::new()));
    E::fit_many(&all.iter().collect::<Vec<_>>(), &data, &Context::new(), &|i, model| {
        seen.lock().unwrap().push((i, model))
    });
    let mut seen = seen.into_inner().unwrap();
    seen.sort_by_key(|(i, _)| *i);
    assert!(seen.iter().map(|(i, _)| *i).eq(0..all.len()));
    for ((_, shared), estimator) in seen.into_iter().zip(all) {
        match estimator.fit(&data) {
            Ok(single) => assert_near(&terms(&shared.unwrap()), &terms(&single), 1e-6),
            Err(error) => assert_eq!(shared.unwrap_err().to_string(), error.to_string()),
        }
    }
}

#[test]
fn fitting_many_settings_equals_fitting_each() {
    let grid = || {
        [0.01, 1.0, -1.0, 0.0, 0.1, 1.0]
            .into_iter()
            .flat_map(|alpha| [(alpha, true), (alpha, false)])
    };
    let ridges: Vec<_> =
        grid().map(|(alpha, scale)| Ridge::new().alpha(alpha).standardize(scale)).collect();
    assert_shared_fits_equal_single_ones(&ridges);
    let net = |(alpha, scale)| {
        [0.0, 0.5, 1.0]
            .map(|l1_ratio| ElasticNet::new().alpha(alpha).l1_ratio(l1_ratio).standardize(scale))
    };
    assert_shared_fits_equal_single_ones(&grid().flat_map(net).collect::<Vec<_>>());
}
