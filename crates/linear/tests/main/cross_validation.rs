//! Choosing a penalty, against exact fold errors and plain refits.

use fitwright_core::split::Splitter;
use fitwright_linear::GridEnd;
use fitwright_metrics::prelude::*;
use fitwright_preprocess::prelude::*;

use crate::common::*;

fn fold_errors(estimator: &impl Fit<Regression>, data: &Data, folds: impl Splitter) -> Vec<f64> {
    cross_validate(estimator, data, folds, Mse).unwrap().test().values().to_vec()
}

#[test]
fn the_grid_starts_where_the_first_slope_enters() {
    for (data, top) in [(small(), 557.0 / 24.0), (small().with_weights(W).unwrap(), 247.0 / 11.0)] {
        let lasso = LassoCv::new().fit(&data).unwrap();
        let alphas = lasso.path().alphas();
        assert_relative(&[alphas[0], alphas[99]], &[top, top / 1000.0], 1e-12);
        assert_eq!(
            lasso.path().models().take(2).map(|model| model.n_nonzero()).collect::<Vec<_>>(),
            [0, 1]
        );
        let net = ElasticNetCv::new().l1_ratio(0.25).n_alphas(3).eps(0.01).fit(&data).unwrap();
        assert_relative(net.path().alphas(), &[4.0 * top, 0.4 * top, 0.04 * top], 1e-12);
    }
}

#[test]
fn weights_reach_the_held_out_errors() {
    let data = in_thirds(small().with_weights(W).unwrap());
    let model = LassoCv::new().alphas([0.125, 2.0, 0.5]).fit(&data).unwrap();
    let errors: Vec<f64> =
        model.curve().iter().flat_map(|point| point.fold_errors.clone()).collect();
    let expected = [
        [1.446091771, 3.115394782, 8.935331505],
        [4.207506125, 4.713802501, 8.023879309],
        [5.296605812, 5.089631832, 7.835667689],
    ];
    assert_near(&errors, expected.as_flattened(), 1e-8);
    assert_eq!((model.alpha(), model.grid_end()), (2.0, Some(GridEnd::Largest)));

    let expected = [5.369337664425, 4.994444347912, 7.346308316340];
    assert_near(
        &RidgeCv::new().alphas([1.0]).fit(&data).unwrap().best().fold_errors,
        &expected,
        1e-11,
    );
    assert_near(&fold_errors(&Ridge::new(), &data, DefaultFolds), &expected, 1e-11);
    let search = GridSearch::new([1.0], |alpha| Ridge::new().alpha(alpha)).metric(Mse);
    assert_near(search.evaluate(&data).unwrap().scores().test().values(), &expected, 1e-11);
    let piped =
        GridSearch::new([1.0], |alpha| Imputer::mean().then(Ridge::new().alpha(alpha))).metric(Mse);
    assert_near(piped.evaluate(&data).unwrap().scores().test().values(), &expected, 1e-11);
}

#[test]
fn units_scale_the_choice_and_nothing_else() {
    let choose = |x_unit: f64, y_unit: f64| {
        let data = rows(12, |i| ([x_unit * i as f64, x_unit * B[i]], y_unit * Y[i]));
        let model = LassoCv::new().folds(ContiguousKFold::new(3)).fit(&data).unwrap();
        let slope = |j: usize| model.coefficients()[j] * x_unit / y_unit;
        [model.alpha() / x_unit / y_unit, slope(0), slope(1)]
    };
    assert!(!choose(1.0, 1.0).contains(&0.0));
    for (x_power, y_power) in [(0, -30), (0, -60), (-30, -30), (0, 60)] {
        assert_eq!(choose(2.0_f64.powi(x_power), 2.0_f64.powi(y_power)), choose(1.0, 1.0));
    }
}

#[test]
fn leave_one_out_is_exact() {
    let model = RidgeCv::new().alphas([0.1, 1.0, 10.0]).folds(LeaveOneOut).fit(&small()).unwrap();
    let errors: Vec<f64> = model.curve().iter().map(|point| point.mean_error).collect();
    assert_near(&errors, &[4.017368917930, 3.922130909831, 4.011636020691], 1e-11);
    assert_eq!((model.alpha(), model.grid_end()), (1.0, None));
}

#[test]
fn leave_one_out_equals_refitting_on_awkward_data() {
    for (n, p, unit) in [(30, 6, 1.0), (30, 6, 1e9), (12, 20, 1.0), (16, 80, 1.0), (8, 70, 1e9)] {
        let (mut x, y) = generated(4, n, p, 1.0);
        x.column_mut(0).mapv_inplace(|value| value * unit);
        // A level that only one row has gives that row a leverage near 1.
        x.column_mut(5).indexed_iter_mut().for_each(|(i, value)| *value = f64::from(i == 2));
        let data = Dataset::new(x, y).unwrap().with_weights(uneven(n)).unwrap();
        for (intercept, standardize) in [(true, false), (false, false), (true, true)] {
            let search = RidgeCv::new().alphas([50.0, 5.0, 0.5, 1e-9]).folds(LeaveOneOut);
            for point in
                search.fit_intercept(intercept).standardize(standardize).fit(&data).unwrap().curve()
            {
                let ridge = Ridge::new()
                    .alpha(point.alpha)
                    .fit_intercept(intercept)
                    .standardize(standardize);
                let misses = cross_predict(&ridge, &data, LeaveOneOut).unwrap() - aview1(data.y());
                let w = Array1::from(uneven(n));
                assert_relative(&[point.mean_error], &[misses.pow2().dot(&w) / w.sum()], 1e-7);
            }
        }
    }
}

#[test]
fn scaled_leave_one_out_on_many_rows_equals_the_closed_form() {
    // So many folds share moments with their neighbours.
    let n = 24_000;
    let ((x, y), w) = (generated(5, n, 1, 1.0), uneven(n));
    let data = Dataset::new(x.clone(), y.clone()).unwrap().with_weights(w.clone()).unwrap();
    let model = RidgeCv::new().alphas([500.0]).standardize(true).folds(LeaveOneOut).fit(&data);

    let terms = |i: usize| {
        w[i] * ndarray::arr1(&[1.0, x[(i, 0)], y[i], x[(i, 0)].powi(2), x[(i, 0)] * y[i]])
    };
    let all = (0..n).fold(Array1::<f64>::zeros(5), |sum, i| sum + terms(i));
    let error = |i: usize| {
        let rest = &all - terms(i);
        let mean = &rest / rest[0];
        let (variance, covariance) = (mean[3] - mean[1] * mean[1], mean[4] - mean[1] * mean[2]);
        let slope = covariance / variance / (1.0 + 500.0 / rest[0]);
        w[i] * (y[i] - mean[2] - slope * (x[(i, 0)] - mean[1])).powi(2)
    };
    let expected = (0..n).map(error).sum::<f64>() / all[0];
    assert_relative(&[model.unwrap().best().mean_error], &[expected], 1e-10);
}

#[test]
fn every_splitter_gives_the_errors_of_plain_refits() {
    for (n, p, sparse) in [(200, 8, false), (200, 30, true), (40, 100, false), (40, 100, true)] {
        let (x, y) = generated(9, n, p, if sparse { 0.1 } else { 1.0 });
        let data = Dataset::new(stored(&x, sparse), y).unwrap().with_weights(uneven(n)).unwrap();
        let (k_fold, repeated) = (KFold::new(5), KFold::new(3).repeats(2));
        for splitter in [&k_fold as &dyn Splitter, &repeated, &TimeSeriesSplit::new(3)] {
            let folds = data.folds(splitter).unwrap();
            let search =
                ElasticNetCv::new().l1_ratios([0.9, 0.5]).n_alphas(3).eps(0.02).standardize(true);
            let model = search.folds(folds.clone()).fit(&data).unwrap();
            let net = |alpha, l1_ratio: Option<f64>| {
                ElasticNet::new().alpha(alpha).l1_ratio(l1_ratio.unwrap()).standardize(true)
            };
            for point in model.curve() {
                assert_relative(
                    &point.fold_errors,
                    &fold_errors(&net(point.alpha, point.l1_ratio), &data, splitter),
                    1e-5,
                );
                assert!(model.best().mean_error <= point.mean_error);
            }
            assert_near(
                &terms(model.model()),
                &fit(net(model.alpha(), model.l1_ratio()), &data),
                1e-5,
            );
            for point in RidgeCv::new().n_alphas(5).folds(folds).fit(&data).unwrap().curve() {
                assert_relative(
                    &point.fold_errors,
                    &fold_errors(&Ridge::new().alpha(point.alpha), &data, splitter),
                    1e-7,
                );
            }
        }
    }
}

#[test]
fn tiny_held_out_errors_keep_their_digits() {
    let (x, _) = generated(10, 300, 3, 1.0);
    let data = Dataset::new(x.clone(), x.sum_axis(Axis(1))).unwrap();
    let model = RidgeCv::new().alphas([1e-6]).fit(&data).unwrap();
    assert_relative(
        &model.best().fold_errors,
        &fold_errors(&Ridge::new().alpha(1e-6), &data, DefaultFolds),
        1e-4,
    );
}

#[test]
fn the_one_standard_error_rule_prefers_a_larger_penalty() {
    let data = fitwright_datasets::diabetes();
    let model = LassoCv::new().fit(&data).unwrap();
    let scores =
        cross_validate(&Lasso::new().alpha(model.alpha()), &data, DefaultFolds, Mse).unwrap();
    let bound = scores.mean() + scores.test().standard_error();
    let first_within = model.curve().iter().find(|point| point.mean_error <= bound).unwrap();
    assert_eq!(model.one_standard_error_alpha(), first_within.alpha);
    assert!(first_within.alpha > model.alpha());
    assert_eq!(LassoCv::new().eps(0.5).fit(&data).unwrap().grid_end(), Some(GridEnd::Smallest));
}

#[test]
fn scaling_is_learnt_inside_each_fold() {
    let data = in_thirds(rows(12, |i| ([if i == 11 { 100.0 } else { i as f64 }, B[i]], Y[i])));
    let expected = [75.295237452, 44.627617511, 5053.625358561];
    let (search, pipeline) =
        (LassoCv::new().alphas([1.0]), StandardScaler::new().then(Lasso::new()));
    assert_relative(&fold_errors(&pipeline, &data, DefaultFolds), &expected, 1e-9);
    assert_relative(
        &search.clone().standardize(true).fit(&data).unwrap().best().fold_errors,
        &expected,
        1e-9,
    );
    for steps in
        [StandardScaler::new().boxed(), Imputer::mean().then(StandardScaler::new()).boxed()]
    {
        let model = steps.then(search.clone()).fit(&data).unwrap();
        assert_relative(
            &model.find::<LinearCvModel>().unwrap().best().fold_errors,
            &expected,
            1e-9,
        );
        let plain = pipeline.fit(&data).unwrap().predict(&data).unwrap();
        assert_relative(&model.predict(&data).unwrap().to_vec(), &plain.to_vec(), 1e-9);
    }
}
