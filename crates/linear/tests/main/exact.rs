//! Small problems whose solutions are known from rational arithmetic.

use ndarray::{ShapeBuilder, s};

use crate::common::*;

const RIDGE: [f64; 3] = [26748. / 13487., -11245. / 13487., 35159. / 13487.];
const LASSO: [f64; 3] = [37320. / 19229., -11395. / 19229., 45726. / 19229.];

fn known_fits() -> [(AnyEstimator<Regression>, [f64; 3]); 3] {
    [
        (Ols::new().boxed(), SMALL_OLS),
        (Ridge::new().boxed(), RIDGE),
        (Lasso::new().alpha(0.5).boxed(), LASSO),
    ]
}

#[test]
fn units_never_decide_the_rank() {
    let dated = rows(24, |i| {
        (
            [1.7e9 + 2592000.0 * i as f64, (i % 2) as f64],
            5.0 + i as f64 / 4.0 + 2.0 * (i % 2) as f64,
        )
    });
    assert_relative(&fit(Ols::new(), &dated), &[1.0 / 10368000.0, 2.0, -158.966049383], 1e-11);
    assert_eq!(Ols::new().fit(&dated).unwrap().rank(), Some(2));
    let ridge = [9.702831002536e-8, 1.713002246069, -159.821848031];
    assert_relative(&fit(Ridge::new(), &dated), &ridge, 1e-11);
    let path = Ridge::new().path(&dated, [1e20, 100.0, 10.0, 1.0]).unwrap();
    assert_relative(&terms(&path.model_at(1.0).unwrap()), &ridge, 1e-9);

    let mixed = rows(24, |i| {
        let (price, rate) = (1e5 * (7 * i % 24) as f64, (5 * i % 11) as f64 / 100.0);
        ([price, rate], price / 1e5 + 100.0 * rate)
    });
    assert_relative(&fit(Ols::new(), &mixed)[..2], &[1e-5, 100.0], 1e-12);
    assert_near(&fit(Ols::new(), &mixed)[2..], &[0.0], 1e-12);
}

#[test]
fn least_squares_takes_columns_whose_squares_overflow_or_underflow() {
    let (huge, tiny) = (2.0_f64.powi(600), 2.0_f64.powi(-600));
    for (a, b) in [(huge, 1.0), (1.0, tiny), (huge, tiny)] {
        let data = rows(12, |i| ([a * i as f64, b * B[i]], Y[i]));
        assert_relative(
            &fit(Ols::new(), &data),
            &[SMALL_OLS[0] / a, SMALL_OLS[1] / b, SMALL_OLS[2]],
            1e-13,
        );
    }
}

#[test]
fn an_offset_moves_only_the_intercept() {
    for offset in [0.0, 1.7e12] {
        let data = rows(12, |i| ([offset + i as f64, B[i]], Y[i]));
        for (estimator, [a, b, intercept]) in known_fits() {
            assert_relative(&fit(estimator, &data), &[a, b, intercept - offset * a], 1e-9);
        }
    }
}

#[test]
fn dependent_columns_get_the_shortest_solution() {
    let [a, b, intercept] = SMALL_OLS;
    let repeated = rows(12, |i| ([i as f64, B[i], i as f64], Y[i]));
    assert_near(&fit(Ols::new(), &repeated), &[a / 2.0, b, a / 2.0, intercept], 1e-12);
    assert_eq!(Ols::new().fit(&repeated).unwrap().rank(), Some(2));
    let huge = rows(12, |i| ([1e15 * i as f64, B[i], 1e15 * i as f64], Y[i]));
    assert_relative(&fit(Ols::new(), &huge), &[a / 2e15, b, a / 2e15, intercept], 1e-12);

    let dummies =
        rows(6, |i| ([0, 1, 2].map(|g| f64::from(i / 2 == g)), [1., 3., 4., 6., 10., 12.][i]));
    assert_near(&fit(Ols::new(), &dummies), &[-4., -1., 5., 6.], 1e-12);

    let wide = Dataset::new([[1., 0., 2., 1.], [0., 1., 1., 3.]], [1., 8.]).unwrap();
    assert_near(&fit(Ols::new(), &wide), &[-1., 1., -1., 2., 2.], 1e-12);
    assert_near(&fit(Ridge::new(), &wide), &[-7., 7., -7., 14., 23.].map(|v| v / 9.0), 1e-12);
    assert_near(&fit(Lasso::new().alpha(0.5), &wide), &[0., 0., 0., 3., -1.5], 1e-9);
}

#[test]
fn constant_columns_get_a_slope_of_exactly_zero() {
    let model = Ols::new().fit(&Dataset::new([[0.1]; 3], [1., 2., 4.]).unwrap()).unwrap();
    assert_eq!((model.coefficients(), model.rank()), (&[0.0][..], Some(0)));
    assert_near(&[model.predict_one(&[0.2]).unwrap()], &[7.0 / 3.0], 1e-15);
    let padded = rows(12, |i| ([i as f64, B[i], 0.1, 0.0], Y[i]));
    for (estimator, [a, b, intercept]) in known_fits() {
        assert_relative(&fit(estimator, &padded), &[a, b, 0.0, 0.0, intercept], 1e-9);
    }
}

#[test]
fn weights_equal_repeated_rows() {
    let copies: Vec<usize> = (0..12).flat_map(|i| vec![i; W[i] as usize]).collect();
    for data in [small().with_weights(W).unwrap(), small().take_rows(&copies).unwrap()] {
        assert_near(
            &fit(Ols::new(), &data),
            &[2.106520151174, -1.005981304454, 1.921015022073],
            1e-11,
        );
        assert_near(
            &fit(Ridge::new(), &data),
            &[2.091361106564, -0.966217875266, 1.914368145359],
            1e-11,
        );
        assert_near(
            &fit(Lasso::new().alpha(0.5), &data),
            &[1.995776035, -0.620414774, 1.639089148],
            1e-8,
        );
        assert_near(
            &fit(ElasticNet::new().alpha(0.5), &data),
            &[1.979858542, -0.649622417, 1.806285589],
            1e-8,
        );
    }
}

#[test]
fn no_l1_is_ridge_and_no_penalty_is_least_squares() {
    let (net, expected) =
        (ElasticNet::new().alpha(0.5).l1_ratio(0.0), [1.907191754, -0.667243686, 2.705995751]);
    assert_near(&fit(net.clone(), &small()), &expected, 1e-8);
    assert_near(&fit(net.penalty_factors([1.0, 1.0]), &small()), &expected, 1e-8);
    assert_near(&fit(Lasso::new().alpha(0.0), &small()), &SMALL_OLS, 1e-14);
    // With the second slope held at zero, this is the simple regression on the first column.
    let slope = 557.0 / 286.0;
    assert_near(
        &fit(Lasso::new().alpha(0.0).positive(true), &small()),
        &[slope, 0.0, 143.0 / 12.0 - 5.5 * slope],
        1e-9,
    );
    let model = ElasticNetCv::new().l1_ratio(0.0).fit(&small()).unwrap();
    assert_eq!(
        model.curve().iter().filter(|point| (point.alpha * point.mean_error).is_normal()).count(),
        100
    );
}

#[test]
fn the_lasso_tells_nearly_equal_columns_apart() {
    let z = |i: usize| i as f64 + ((5 * i % 7) as f64 - 3.0) / 64.0;
    let lasso = || Lasso::new().alpha(0.5);
    assert_near(
        &fit(lasso(), &rows(24, |i| ([i as f64, z(i)], 2.0 * z(i)))),
        &[0., 1.989569259, 0.119946735],
        1e-8,
    );
    assert_near(
        &fit(lasso(), &rows(24, |i| ([z(i), i as f64], 2.0 * z(i)))),
        &[1.989569259, 0., 0.119946735],
        1e-8,
    );
}

#[test]
fn huge_weights_leave_ridge_exact() {
    let data = small().with_weights(W.map(|w| (w + 1.0) * 1e12)).unwrap();
    let expected = [2.061283574284, -0.958422055363, 2.196010310434];
    assert_near(&fit(Ridge::new().alpha(0.001), &data), &expected, 1e-11);
    assert_near(&fit(RidgeCv::new().alphas([0.001]).folds(LeaveOneOut), &data), &expected, 1e-11);
}

#[test]
fn a_constant_target_is_its_own_intercept() {
    let thirds = ContiguousKFold::new(3);
    for constant in [0.1, 0.0] {
        let data = rows(12, |i| ([i as f64, B[i]], constant));
        let tuned =
            [LassoCv::new().folds(thirds).boxed(), RidgeCv::new().folds(LeaveOneOut).boxed()];
        for estimator in known_fits().map(|fit| fit.0).into_iter().chain(tuned) {
            assert_eq!(fit(estimator, &data), [0.0, 0.0, constant]);
        }
    }
    let spike = LassoCv::new()
        .folds(thirds)
        .fit(&rows(12, |i| ([i as f64, B[i]], f64::from(i == 11))))
        .unwrap();
    assert_eq!(spike.curve().iter().filter(|point| point.mean_error.is_finite()).count(), 100);
}

#[test]
fn memory_layout_changes_no_bit() {
    let cell = |i: usize, j: usize| [i, 7 * i % 23][j] as f64;
    let y: Vec<f64> = (0..200).map(|i| cell(i, 0) / 20.0 + cell(i, 1) / 4.0).collect();
    let by_row = Array2::from_shape_fn((200, 2), |(i, j)| cell(i, j));
    let by_column = Array2::from_shape_fn((200, 2).f(), |(i, j)| cell(i, j));
    let backwards = Array2::from_shape_fn((200, 2), |(i, j)| cell(199 - i, j));
    let mut padded = Array2::from_elem((400, 6), -7.0);
    padded.slice_mut(s![..;2, 0..3;2]).assign(&by_row);
    padded.slice_mut(s![..;2, 5]).assign(&aview1(&y));
    for (estimator, _) in known_fits() {
        let predict = |x| {
            estimator
                .fit(&Dataset::new(x, padded.slice(s![..;2, 5])).unwrap())
                .unwrap()
                .predict(x)
                .unwrap()
        };
        for x in [by_column.view(), backwards.slice(s![..;-1, ..]), padded.slice(s![..;2, 0..3;2])]
        {
            assert_eq!(predict(x), predict(by_row.view()));
        }
    }
}

#[test]
fn a_model_from_known_coefficients_matches_columns_by_name() {
    let model = LinearModel::new([2.0, -1.0], 0.5).unwrap().with_names(["a", "b"]).unwrap();
    let swapped = Features::new([[4.0, 3.0]]).unwrap().with_names(["b", "a"]).unwrap();
    assert_eq!(model.predict(swapped).unwrap().to_vec(), [2.5]);
    assert_eq!(
        model.to_string().lines().last().unwrap().split_whitespace().collect::<Vec<_>>(),
        ["b", "-1"]
    );
}
