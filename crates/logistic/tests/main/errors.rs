//! Fits that have no answer, and settings that make no sense.

use std::ops::ControlFlow;

use fitwright_core::Progress;

use crate::*;

#[test]
fn separable_classes_need_a_penalty() {
    let (x, two, three) = grid();
    let split: Vec<u32> = x.rows().into_iter().map(|row| u32::from(row[0] > row[1])).collect();
    // A level that only one class has separates those rows and no others.
    let mut rare = Array2::from_shape_fn((60, 3), |(i, j)| x.get((i, j)).copied().unwrap_or(0.0));
    rare[(0, 2)] = 1.0;
    // So does a boundary with rows of both classes on it.
    let tied = Array2::from_shape_fn((60, 2), |(i, j)| {
        x[(i, 0)] + f64::from(j == 0 && i < 9 && two[i] == 1)
    });
    // An outlier in another column does not hide it.
    let mut far = rare.clone();
    far[(2, 0)] = 1e15;
    let result = Logistic::unpenalized().fit(&Dataset::new(&far, &two).unwrap());
    assert_error(result, ErrorKind::Convergence, "separable");
    let iris = fitwright_datasets::iris();
    let iris = (iris.features().to_array().unwrap(), iris.y().to_vec());
    for (x, y) in [(&x, &split), (&rare, &two), (&rare, &three), (&tied, &two), (&iris.0, &iris.1)]
    {
        let data = Dataset::new(x, y).unwrap();
        for solver in SOLVERS {
            let result = Logistic::unpenalized().solver(solver).fit(&data);
            assert_error(result.clone(), ErrorKind::Convergence, "separable");
            assert_error(result, ErrorKind::Convergence, "add a penalty");
        }
        for l1_ratio in [0.0, 1.0] {
            assert!(
                Logistic::new()
                    .c(1e8)
                    .l1_ratio(l1_ratio)
                    .fit(&data)
                    .unwrap()
                    .convergence()
                    .converged
            );
        }
    }
}

#[test]
fn classes_that_barely_overlap_are_not_separable() {
    let x = Array2::from_shape_fn((2000, 1), |(i, _)| i as f64);
    let y: Vec<bool> = (0..2000).map(|i| i == 999 || i > 1000).collect();
    let model = Logistic::unpenalized().fit(&Dataset::new(&x, y).unwrap()).unwrap();
    // The data is symmetric about 999.5.
    assert_close(&[model.decision_scores([[999.5]]).unwrap()[(0, 0)]], &[0.0], 1e-6);
}

#[test]
fn a_missed_optimum_is_an_error_unless_the_budget_was_accepted() {
    let data = fitwright_datasets::penguins_measured();
    for solver in SOLVERS {
        let short = Logistic::new().solver(solver).max_iter(2);
        assert_error(short.fit(&data), ErrorKind::Convergence, "raise max_iter");
        let ended = *short.accept_unconverged(true).fit(&data).unwrap().convergence();
        assert!(!ended.converged && ended.gap > 1e-3 && ended.iterations == 2, "{ended:?}");
    }
}

#[test]
fn a_fit_that_ends_on_a_long_step_does_not_blame_its_gap() {
    let (mut x, y, _) = grid();
    x.column_mut(1).indexed_iter_mut().for_each(|(row, cell)| *cell = f64::from(row == 0));
    let result = Logistic::new().c(1e15).max_iter(25).fit(&Dataset::new(&x, &y).unwrap());
    assert_error(result, ErrorKind::Convergence, "a step still changes some log odds");
}

#[test]
fn a_looser_tolerance_stops_sooner() {
    let data = fitwright_datasets::iris();
    for solver in SOLVERS {
        let iterations = |tol| {
            Logistic::new().solver(solver).tol(tol).fit(&data).unwrap().convergence().iterations
        };
        assert!(iterations(1e-4) < iterations(1e-14), "{solver:?}");
    }
}

#[test]
fn bad_settings_are_named() {
    let (data, new) = (fitwright_datasets::iris(), Logistic::new);
    for (settings, words) in [
        (new().c(0.0), "c must"),
        (new().c(f64::NAN), "c must"),
        (new().l1_ratio(1.5), "l1_ratio must"),
        (new().tol(0.0), "tol must"),
        (new().max_iter(0), "max_iter must"),
        (new().l1_ratio(0.5).solver(Solver::Lbfgs), "lbfgs"),
    ] {
        assert_error(settings.fit(&data), ErrorKind::Setting, words);
    }
    let new = LogisticCv::new;
    for (settings, words) in [
        (new().cs([]), "cs is empty"),
        (new().cs([1.0, -1.0]), "c must"),
        (new().n_cs(0), "n_cs must"),
        (new().l1_ratios([]), "l1_ratios is empty"),
        (new().l1_ratio(-1.0), "l1_ratio must"),
    ] {
        assert_error(settings.fit(&data), ErrorKind::Setting, words);
    }
}

#[test]
fn bad_values_are_named() {
    let (x, y, _) = grid();
    let fit = |x: &Array2<f64>| Logistic::new().fit(&Dataset::new(x, &y).unwrap());
    let with = |value| {
        let mut x = x.clone();
        x[(7, 1)] = value;
        x
    };
    assert_error(fit(&with(f64::NAN)), ErrorKind::Data, "row 7 of column 1");
    assert_error(fit(&with(1e200)), ErrorKind::Data, "column 1 are too large");
    let model = fit(&x).unwrap();
    assert_error(model.predict_proba(with(f64::INFINITY)), ErrorKind::Data, "row 7 of column 1");
    assert_error(model.predict_one(&[f64::NAN, 0.0]), ErrorKind::Data, "missing");
    assert_error(model.predict_one(&[f64::MAX, 0.0]), ErrorKind::Data, "overflows");
    let one_class = Dataset::new(&x, ["a"; 60]).unwrap();
    assert_error(Logistic::new().fit(&one_class), ErrorKind::Data, "only one class, `a`");
}

#[test]
fn a_hessian_that_cannot_fit_is_avoided_or_refused_with_its_size() {
    // Each row has a column to itself, and one that tells its class.
    let columns: Vec<u32> = (0..40).flat_map(|row| [row % 2, 5000 * row + 9]).collect();
    let offsets: Vec<usize> = (0..=40).map(|row| 2 * row).collect();
    let x = SparseRows::new(200_000, offsets, columns, vec![1.0; 80]).unwrap();
    let y: Vec<u32> = (0..40).map(|row| row % 2).collect();
    let data = Dataset::new(x, &y).unwrap();
    let estimators = [
        Logistic::new().boxed(),
        Logistic::new().solver(Solver::Saga).boxed(),
        Logistic::new().l1_ratio(1.0).solver(Solver::Newton).boxed(),
        LogisticCv::new().n_cs(2).folds(KFold::new(2)).boxed(),
    ];
    for estimator in estimators {
        assert_eq!(estimator.fit(&data).unwrap().predict(&data).unwrap().to_vec(), y);
    }
    let size = "200001 × 200001 would need";
    assert_error(Logistic::new().solver(Solver::Newton).fit(&data), ErrorKind::TooLarge, size);
    assert_error(Logistic::unpenalized().summary(&data), ErrorKind::TooLarge, size);
}

#[test]
fn a_continuous_target_is_refused_with_its_count() {
    let x = Array2::from_shape_fn((5000, 1), |(row, _)| row as f64);
    let data = Dataset::new(x, (0..5000).map(|row| row * 3 / 4).collect::<Vec<u32>>()).unwrap();
    for estimator in [Logistic::new().boxed(), LogisticCv::new().boxed()] {
        assert_error(estimator.fit(&data), ErrorKind::Data, "3750 classes in 5000 rows");
    }
}

#[test]
fn an_observer_can_stop_a_fit() {
    let stop =
        |p: &Progress| if p.done < 2 { ControlFlow::Continue(()) } else { ControlFlow::Break(()) };
    let data = fitwright_datasets::iris();
    for estimator in [Logistic::new().boxed(), LogisticCv::new().boxed()] {
        assert_error(
            estimator.fit_with(&data, &Context::observed_by(&stop)),
            ErrorKind::Cancelled,
            "",
        );
    }
}
