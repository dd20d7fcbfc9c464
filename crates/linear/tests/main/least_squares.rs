//! Each route to least squares and ridge, against the normal equations.

use crate::common::*;

/// Checks `Xᵀ W r = alpha·b`, relative to the lengths of each column and the target.
#[track_caller]
fn assert_stationary(x: &Array2<f64>, data: &Data, model: &LinearModel, alpha: f64) {
    let w: Array1<f64> = (0..data.n_rows()).map(|i| data.weight(i)).collect();
    let (y, b) = (aview1(data.y()), aview1(model.coefficients()));
    let weighted = (&y - &model.predict(data).unwrap()) * &w;
    let length = |v: ndarray::ArrayView1<'_, f64>| (&v * &v).dot(&w).sqrt();
    for (j, column) in x.columns().into_iter().enumerate() {
        let error = (column.dot(&weighted) - alpha * b[j]).abs();
        assert!(error <= 1e-9 * length(column) * length(y), "column {j} is off by {error:e}");
    }
    assert!(model.intercept() == 0.0 || weighted.sum().abs() <= 1e-9 * length(y) * w.sum().sqrt());
}

#[test]
fn every_shape_meets_the_normal_equations() {
    for (n, p, filled) in
        [(300, 20, 1.0), (300, 90, 0.1), (30, 50, 1.0), (40, 150, 1.0), (40, 150, 0.1)]
    {
        let (x, y) = generated(1, n, p, filled);
        for (sparse, intercept) in [(false, true), (false, false), (true, true), (true, false)] {
            let data = Dataset::new(stored(&x, sparse), y.clone())
                .unwrap()
                .with_weights(uneven(n))
                .unwrap();
            let ridge = Ridge::new().fit_intercept(intercept);
            let path = ridge.path(&data, [100.0, 10.0, 1.0, 1e-3, 1e-9, 0.0]).unwrap();
            assert_eq!(path.alphas().len(), 6);
            for (&alpha, on_path) in path.alphas().iter().zip(path.models()) {
                assert_stationary(&x, &data, &on_path, alpha);
                assert_stationary(
                    &x,
                    &data,
                    &ridge.clone().alpha(alpha).fit(&data).unwrap(),
                    alpha,
                );
            }
            let rank = Ols::new().fit_intercept(intercept).fit(&data).unwrap().rank();
            assert_eq!(rank, Some(p.min(n - n / 4 - usize::from(intercept))));
        }
    }
}

#[test]
fn wide_least_squares_is_the_limit_of_ridge_even_with_repeated_rows() {
    let (x, y) = generated(2, 30, 100, 1.0);
    let data = Dataset::new(x, y).unwrap();
    let limit = fit(Ridge::new().alpha(1e-7), &data);
    assert_near(&fit(Ols::new(), &data), &limit, 1e-7);
    let repeated = data.take_rows(&(0..40).map(|i| i % 30).collect::<Vec<_>>()).unwrap();
    assert_near(&fit(Ols::new(), &repeated), &limit, 1e-7);
    assert_eq!(Ols::new().fit(&repeated).unwrap().rank(), Some(29));
}

#[test]
fn one_huge_column_does_not_drown_a_wide_problem() {
    let (mut x, y) = generated(3, 30, 100, 1.0);
    x.column_mut(7).mapv_inplace(|value| value * 1e9);
    let data = Dataset::new(x.clone(), y).unwrap();
    assert_stationary(&x, &data, &Ridge::new().fit(&data).unwrap(), 1.0);
    let model = Ols::new().fit(&data).unwrap();
    assert_eq!(model.rank(), Some(29));
    assert_stationary(&x, &data, &model, 0.0);
}

#[test]
fn many_rows_of_a_bad_polynomial_are_fitted_exactly() {
    // Every value is an integer below 2⁵³, so the exact solution is all ones.
    let data = rows(40_000, |i| {
        let powers: [f64; 6] = std::array::from_fn(|k| ((60 + i % 41) as f64).powi(k as i32 + 1));
        (powers, 1.0 + powers.iter().sum::<f64>())
    });
    assert_near(&fit(Ols::new(), &data), &[1.0; 7], 1e-12);
}

#[test]
fn sparse_data_too_large_to_factor_is_solved_iteratively() {
    // Row i holds 2 in column i and 1 in the next, around a ring.
    const N: usize = 3100;
    let mut matrix = fitwright_core::sprs::TriMat::new((N, N));
    (0..N).for_each(|i| {
        [(i, 2.0), ((i + 1) % N, 1.0)].into_iter().for_each(|(j, v)| matrix.add_triplet(i, j, v))
    });
    let y: Vec<f64> = (0..N).map(|i| (i as f64).sin() + 5.0).collect();
    let data = Dataset::new(matrix.to_csr::<usize>(), y.clone()).unwrap();
    let path = Ridge::new().path(&data, [1e6, 50.0, 5.0, 0.01, 0.0]).unwrap();
    assert_eq!(path.alphas().len(), 5);
    let single = [0.0, 0.5].map(|alpha| Ridge::new().alpha(alpha).fit(&data).unwrap());
    for model in path.models().chain(single) {
        let alpha = model.alpha().unwrap();
        let r = &aview1(&y) - &model.predict(&data).unwrap();
        let pulls: Vec<f64> = (0..N)
            .map(|j| 2.0 * r[j] + r[(j + N - 1) % N] - alpha * model.coefficients()[j])
            .collect();
        assert_near(&pulls, &[0.0; N], 1e-6);
        assert_near(&[r.sum()], &[0.0], 1e-9);
        assert_eq!(model.rank(), None);
    }
}

#[test]
fn nearly_collinear_sparse_columns_keep_their_digits() {
    // Small integers throughout, so the target is exact. Columns 0 and 1 differ in the fifth digit.
    let (n, p) = (600, 60);
    let mut x = Array2::zeros((n, p));
    for (i, mut row) in x.outer_iter_mut().enumerate() {
        row[2 + i % (p - 2)] = (1 + i % 7) as f64;
        if i % 3 == 0 {
            row[0] = 1e4 * (1 + i % 5) as f64;
            row[1] = row[0] + (i % 4) as f64;
        }
    }
    let slopes: Vec<f64> = (1..=p).map(|j| j as f64).collect();
    let y = x.dot(&aview1(&slopes)) + 3.0;
    let data = Dataset::new(stored(&x, true), y).unwrap().with_weights(uneven(n)).unwrap();
    let model = Ols::new().fit(&data).unwrap();
    assert_near(model.coefficients(), &slopes, 1e-12);
}
