//! Optima found by Newton's method in 60-digit arithmetic, by hand, or by scikit-learn.

use fitwright_metrics::{Accuracy, LogLoss};
use fitwright_preprocess::StandardScaler;

use crate::*;

fn both_storages(x: &Array2<f64>) -> [Features<'static>; 2] {
    [x.clone().into(), sparse(x).into()]
}

#[test]
fn an_offset_changes_only_the_intercept() {
    for offset in [0.0, 2000.0, 1e5, 1.7e9] {
        let (mut x, y, _) = grid();
        x.column_mut(0).mapv_inplace(|u| u + offset);
        for (x, solver) in both_storages(&x).iter().flat_map(|x| SOLVERS.map(|s| (x, s))) {
            let data = Dataset::new(x, &y).unwrap();
            let model = Logistic::new().solver(solver).fit(&data).unwrap();
            let mut fitted = parameters(&model);
            fitted[2] += offset * fitted[0];
            assert_close(&fitted, &[1.429037195, -0.487095769, 0.073911100], 1e-4);
            assert_close(&[model.score(&data, LogLoss).unwrap()], &[0.378092], 1e-5);
            assert_close(&[model.score(&data, Accuracy).unwrap()], &[0.85], 1e-12);
        }
    }
}

#[test]
fn a_column_in_huge_units_converges() {
    let (mut x, y, _) = grid();
    x.column_mut(1).mapv_inplace(|v| v * 1e5);
    for (x, solver) in both_storages(&x).iter().flat_map(|x| SOLVERS.map(|s| (x, s))) {
        let model = Logistic::new().solver(solver).fit(&Dataset::new(x, &y).unwrap()).unwrap();
        assert_relative(&parameters(&model), &[1.445445473, -5.604131866e-6, 0.077315729], 1e-3);
    }
}

#[test]
fn saga_allows_for_weights() {
    let (x, y, _) = grid();
    let check = |weight: fn(u32) -> u32, expected: [f64; 3]| {
        let weights: Vec<f64> = (0..60).map(weight).map(f64::from).collect();
        for (x, seed) in both_storages(&x).iter().flat_map(|x| (0..4).map(move |seed| (x, seed))) {
            let data = Dataset::new(x, &y).unwrap().with_weights(&weights).unwrap();
            let model = Logistic::new().solver(Solver::Saga).seed(seed).fit(&data).unwrap();
            assert_close(&parameters(&model), &expected, 1e-3);
        }
    };
    check(|i| if i % 10 == 0 { 50 } else { 1 }, [3.044762085, -1.090958843, 2.362039871]);
    check(|_| 100, [1.640190776, -0.626459015, 0.100017482]);
    check(|i| 1 + i % 4, [1.465879627, -0.632525566, 0.124234636]);
}

#[test]
fn the_seed_decides_sagas_order() {
    let (x, y, _) = grid();
    let data = Dataset::new(&x, &y).unwrap();
    let fit = |seed| Logistic::new().solver(Solver::Saga).seed(seed).fit(&data).unwrap();
    assert_eq!(fit(1), fit(1));
    assert_ne!(fit(1), fit(2));
}

#[test]
fn the_intercept_is_fitted_while_the_slopes_are_zero() {
    let (x, ..) = grid();
    let data = Dataset::new(&x, (0..60).map(|i| i % 10 == 0).collect::<Vec<_>>()).unwrap();
    let saga = Logistic::new().l1_ratio(1.0).solver(Solver::Saga);
    for seed in 0..4 {
        let saga = saga.clone().seed(seed);
        let model = saga.clone().c(0.01).fit(&data).unwrap();
        assert_eq!(model.n_nonzero(), 0);
        assert_close(model.intercepts(), &[(1.0_f64 / 9.0).ln()], 1e-6);
        assert_close(&model.predict_proba(&x).unwrap().column(1).to_vec(), &[0.1; 60], 1e-6);
    }
}

#[test]
fn an_l1_path_starts_where_the_first_slope_leaves_zero() {
    let (mut x, y, _) = grid();
    x.column_mut(0).mapv_inplace(|u| u + 3.0);
    let data = Dataset::new(&x, &y).unwrap();
    let top = LogisticCv::new().l1_ratio(1.0).fit(&data).unwrap().path().models().next().unwrap();
    assert_relative(&[top.c().recip()], &[30.125], 1e-12);
    assert_eq!(top.n_nonzero(), 0);
    assert_close(top.intercepts(), &[(29.0_f64 / 31.0).ln()], 1e-12);
    for solver in solvers_for(1.0) {
        let below = Logistic::new().l1_ratio(1.0).c(1.0 / 30.0).solver(solver).fit(&data).unwrap();
        assert!(below.coefficient(0).unwrap()[0] > 0.0);
    }
}

#[test]
fn probabilities_follow_the_sorted_labels() {
    let (x, two, three) = grid();
    let slopes = [-1.003914988, 0.382549021, 0.303413965, 0.231993498, 0.700501024, -0.614542520];
    let expected = [&slopes[..], &[-0.289755747, 0.351358203, -0.061602456]].concat();
    for solver in SOLVERS {
        let model = Logistic::new().solver(solver).fit(&Dataset::new(&x, &three).unwrap());
        assert_close(&parameters(&model.unwrap()), &expected, 1e-4);
    }

    fn check<L: Label>(x: &Array2<f64>, y: Vec<L>, classes: &[L], expected: &[f64]) {
        let model = Logistic::new().fit(&Dataset::new(x, y).unwrap()).unwrap();
        assert_eq!(model.classes(), classes);
        assert_close(&model.predict_proba([[1.0, 0.0]]).unwrap().row(0).to_vec(), expected, 1e-8);
    }
    let renamed = [0.470201564, 0.462796698, 0.067001738];
    let fruit = three.iter().map(|&k| ["pear", "apple", "fig"][k as usize]).collect();
    check(&x, fruit, &["apple", "fig", "pear"], &renamed);
    check(&x, three.iter().map(|&k| [10, -1, 2][k as usize]).collect(), &[-1, 2, 10], &renamed);
    for first in [0, 1] {
        let mut rows: Vec<usize> = (0..60).collect();
        rows.sort_by_key(|&row| two[row] != first);
        let y = rows.iter().map(|&row| ["no", "yes"][two[row] as usize]).collect();
        check(&x.select(ndarray::Axis(0), &rows), y, &["no", "yes"], &[0.181986208, 0.818013792]);
    }
}

#[test]
fn extreme_scores_give_exact_probabilities() {
    let (x, _, y) = grid();
    let model = Logistic::new().fit(&Dataset::new(&x, &y).unwrap()).unwrap();
    let far = [[10_000.0, 0.0], [-10_000.0, 0.0]];
    assert_eq!(model.predict_proba(far).unwrap(), ndarray::array![[0., 0., 1.], [1., 0., 0.]]);
    let logs = model.predict_log_proba(far).unwrap().row(0).to_vec();
    assert_close(&logs, &[-17044.39, -3970.46, 0.0], 0.01);
    let near = model.predict_log_proba(&x).unwrap().exp() - model.predict_proba(&x).unwrap();
    assert!(near.iter().all(|difference| difference.abs() < 1e-14));
}

#[test]
fn balancing_counts_the_weights() {
    let data =
        Dataset::new([[0.0]; 4], [0, 0, 0, 1]).unwrap().with_weights([1., 1., 1., 9.]).unwrap();
    let model = Logistic::new().class_weight(ClassWeight::Balanced).fit(&data).unwrap();
    assert_close(&model.predict_proba([[0.0]]).unwrap().row(0).to_vec(), &[0.5, 0.5], 1e-12);
}

#[test]
fn a_class_without_weight_is_as_good_as_absent() {
    let (x, _, y) = grid();
    let weights: Vec<f64> = y.iter().map(|&class| f64::from(class != 1)).collect();
    let data = Dataset::new(&x, &y).unwrap().with_weights(weights).unwrap();
    let rest = data.present_rows().unwrap();
    let rest = Dataset::new(&rest, rest.targets()).unwrap();
    for class_weight in [ClassWeight::Uniform, ClassWeight::Balanced] {
        let settings = Logistic::new().class_weight(class_weight);
        let three = settings.fit(&data).unwrap().predict_proba(&x).unwrap();
        let two = settings.fit(&rest).unwrap().predict_proba(&x).unwrap();
        assert_eq!(three.column(1).to_vec(), [0.0; 60]);
        assert_close(&three.column(2).to_vec(), &two.column(1).to_vec(), 1e-9);
    }
}

#[test]
fn every_penalty_means_what_it_does_in_scikit_learn() {
    let data = fitwright_datasets::penguins_measured();
    for stored in references()["fits"].as_array().unwrap() {
        let l1_ratio = stored["l1_ratio"].as_f64().unwrap();
        let expected = [numbers(&stored["slopes"]), numbers(&stored["intercepts"])].concat();
        for solver in solvers_for(l1_ratio) {
            let settings = (Logistic::new().c(0.1).l1_ratio(l1_ratio).solver(solver).tol(1e-14))
                .fit_intercept(stored["fit_intercept"] == true)
                .class_weight(ClassWeight::Balanced);
            let model = StandardScaler::new().then(settings).fit(&data).unwrap();
            assert_close(&parameters(model.last()), &expected, 1e-6);
        }
    }
}
