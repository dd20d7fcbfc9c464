//! Fits held against the optimality conditions, computed the plain way, and against each other.

use fitwright_core::Random;
use ndarray::{Array1, Axis};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::*;

type Labelled = Dataset<'static, Classification<u32>>;

/// Columns that are each zero but for a share `density`, and classes that depend on the first few.
pub(crate) fn sample(
    n: usize,
    p: usize,
    classes: usize,
    density: f64,
    seed: u64,
) -> (Array2<f64>, Vec<u32>) {
    let mut random = Random::new(seed, 0);
    let mut cell = || if random.uniform() < density { random.normal() + 0.5 } else { 0.0 };
    let x = Array2::from_shape_simple_fn((n, p), &mut cell);
    let slope = |(j, _)| {
        if j < 5 + p / 10 {
            random.normal() / (1.0 + p as f64 * density / 20.0).sqrt()
        } else {
            0.0
        }
    };
    let scores = x.dot(&Array2::from_shape_fn((p, classes), slope));
    let mut y = fitwright_core::most_likely(&scores.mapv(|score| score + random.normal()));
    y.iter_mut().zip(0..classes as u32).for_each(|(y, class)| *y = class);
    (x, y)
}

/// The objective, and the largest share of it that moving one coefficient would gain.
fn judge(model: &LogisticModel<u32>, data: &Labelled, intercept: bool) -> (f64, f64) {
    let (mut x, slopes) = (data.features().to_array().unwrap(), model.coefficients());
    let (l1, l2) = (model.l1_ratio() / model.c(), (1.0 - model.l1_ratio()) / model.c());
    let logs = model.predict_log_proba(data).unwrap();
    let weights = Array1::from_shape_fn(data.n_rows(), |row| data.weight(row));
    let loss = -data
        .y()
        .iter()
        .enumerate()
        .map(|(row, &y)| weights[row] * logs[(row, y as usize)])
        .sum::<f64>();
    let objective = loss + slopes.iter().map(|b| l1 * b.abs() + l2 * b * b / 2.0).sum::<f64>();
    if intercept {
        x -= &x.mean_axis(Axis(0)).unwrap();
    }
    let mut worst = 0.0_f64;
    for (slopes, class) in slopes.rows().into_iter().zip(logs.ncols() - slopes.nrows()..) {
        let p = logs.column(class).exp();
        let is_class = Array1::from_iter(data.y().iter().map(|&y| f64::from(y as usize == class)));
        let (residuals, bends) = (&weights * (&p - is_class), &weights * &p * (1.0 - &p));
        if intercept {
            worst = worst.max(residuals.sum().powi(2) / bends.sum());
        }
        for (column, &b) in x.columns().into_iter().zip(slopes) {
            let gradient = column.dot(&residuals) + l2 * b;
            let violation =
                if b == 0.0 { (gradient.abs() - l1).max(0.0) } else { gradient + l1.copysign(b) };
            worst = worst.max(violation.powi(2) / (column.pow2().dot(&bends) + l2));
        }
    }
    (objective, worst / 2.0 / objective)
}

#[track_caller]
fn assert_optimal(
    settings: &Logistic,
    solvers: impl Iterator<Item = Solver>,
    data: &Labelled,
    intercept: bool,
) {
    let mut objectives = Vec::new();
    for solver in solvers {
        let model = settings.clone().solver(solver).fit_intercept(intercept).fit(data).unwrap();
        let (objective, gain) = judge(&model, data, intercept);
        assert!(gain < 2e-8, "{solver:?} leaves {gain:e} to gain");
        assert_relative(&[model.convergence().objective], &[objective], 1e-8);
        objectives.push(objective);
    }
    assert_relative(&objectives, &vec![objectives[0]; objectives.len()], 3e-8);
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 100,
        rng_seed: RngSeed::Fixed(0),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn all_solvers_reach_the_one_optimum(
        (n, p, classes) in (10..120_usize, 1..20_usize, 2..8_usize),
        (is_sparse, intercept, weighted, unscaled) in any::<(bool, bool, bool, bool)>(),
        l1_ratio in prop::sample::select(&[0.0, 0.3, 1.0]),
        log_c in -2.0..0.7,
        seed in 0..1000_u64,
    ) {
        let (mut x, y) = sample(n, p, classes, if is_sparse { 0.3 } else { 1.0 }, seed);
        if unscaled {
            let offset = if intercept { 1e6 } else { 0.0 };
            x.column_mut(0).mapv_inplace(|value| 1e-3 * value);
            x.column_mut(p - 1).mapv_inplace(|value| 30.0 * value + offset);
        }
        let x: Features<'_> = if is_sparse { sparse(&x).into() } else { x.into() };
        let weight = |row: usize| if weighted { [1.0, 0.1, 20.0, 3.0][row % 4] * f64::from(row != 9) } else { 1.0 };
        let data = Dataset::new(x, y).unwrap().with_weights((0..n).map(weight).collect::<Vec<_>>()).unwrap();
        let settings = Logistic::new().c(10_f64.powf(log_c)).l1_ratio(l1_ratio);
        assert_optimal(&settings, solvers_for(l1_ratio), &data, intercept);
    }
}

/// Shapes on which the default solver goes each of its ways: tall, wide, and large and sparse.
fn large_shapes() -> impl Iterator<Item = Labelled> {
    let shapes = [
        (3000, 40, 6, 1.0),
        (6000, 50, 4, 1.0),
        (4000, 60, 2, 1.0),
        (50, 1500, 3, 1.0),
        (2000, 4000, 2, 0.005),
        (1500, 1200, 3, 0.01),
    ];
    shapes.into_iter().map(|(n, p, classes, density)| {
        let (x, y) = sample(n, p, classes, density, 1);
        let x: Features<'_> = if density < 1.0 { sparse(&x).into() } else { x.into() };
        Dataset::new(x, y).unwrap()
    })
}

#[test]
fn approximate_hessians_and_coordinate_descent_reach_the_optimum() {
    for data in large_shapes() {
        for l1_ratio in [0.0, 0.5, 1.0] {
            let is_wide = data.n_columns() > 10 * data.n_rows();
            let solvers =
                [Solver::Auto, Solver::Saga].into_iter().take(if is_wide { 1 } else { 2 });
            assert_optimal(&Logistic::new().l1_ratio(l1_ratio), solvers, &data, true);
        }
    }
}

#[test]
fn many_rows_of_several_classes_take_few_steps() {
    let (x, y) = sample(16_000, 40, 5, 1.0, 4);
    let data = Dataset::new(x, y).unwrap();
    let settings = Logistic::new().max_iter(12);
    assert_optimal(&settings, [Solver::Lbfgs, Solver::Newton].into_iter(), &data, true);
}

/// The Hessian that is sampled reads the first 32 rows of every 256.
#[test]
fn sampled_rows_that_are_unlike_the_rest_do_not_move_the_optimum() {
    let is_sampled = |row: usize| row % 256 < 32;
    for case in 0..20 {
        let (mut x, mut y) = sample(4000, 30, 4, if case % 10 == 0 { 0.3 } else { 1.0 }, case);
        let (mut weights, mut c) = (vec![1.0; y.len()], 1.0);
        for (row, mut cells) in x.rows_mut().into_iter().enumerate() {
            match case % 10 {
                1 if is_sampled(row) => weights[row] = 0.0,
                2 if is_sampled(row) => weights[row] = 1e4,
                3 if is_sampled(row) => cells.fill(0.0),
                4 if row == 7 => cells[0] = 1e9,
                5 if row != 100 => y[row] %= 3,
                5 => y[row] = 3,
                6 => (cells[1], cells[2]) = (cells[0], 5.0),
                7 => (cells[0], c) = (cells[0] + 10.0 * f64::from(y[row]), 1e4),
                8 => c = f64::INFINITY,
                9 => c = 1e-9,
                _ => {}
            }
        }
        let x: Features<'_> = if case % 10 == 0 { sparse(&x).into() } else { x.into() };
        let data = Dataset::new(x, y).unwrap().with_weights(weights).unwrap();
        let solvers = [Solver::Auto, Solver::Lbfgs, Solver::Newton].into_iter();
        assert_optimal(&Logistic::new().c(c), solvers, &data, case < 10);
    }
}

#[test]
fn large_fits_have_the_same_bits_on_any_number_of_threads() {
    for (data, l1_ratio) in large_shapes().zip([1.0, 0.0, 0.0, 1.0, 0.0, 1.0]) {
        let [one, three] = [1, 3].map(|threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| Logistic::new().l1_ratio(l1_ratio).fit(&data).unwrap())
        });
        assert_eq!(one, three);
    }
}

#[test]
fn saga_needs_few_epochs_where_rows_are_many() {
    for case in 0..24 {
        let [is_sparse, is_binary, intercept] = [1, 2, 4].map(|bit| case & bit != 0);
        let (x, y) = sample(1000, 12, if is_binary { 2 } else { 4 }, 0.4, case);
        let x: Features<'_> = if is_sparse { sparse(&x).into() } else { x.into() };
        let weights: Vec<f64> = (0..1000).map(|row| f64::from(row % 4)).collect();
        let data = Dataset::new(x, y).unwrap().with_weights(weights).unwrap();
        let settings = Logistic::new().c(0.1).l1_ratio((case / 8) as f64 / 2.0).max_iter(40);
        assert_optimal(&settings, [Solver::Auto, Solver::Saga].into_iter(), &data, intercept);
    }
}

#[test]
fn saga_ends_on_nearly_separable_classes_under_a_faint_penalty() {
    let data = fitwright_datasets::iris();
    for l1_ratio in [0.0, 1.0] {
        let [auto, saga] = [Solver::Auto, Solver::Saga].map(|solver| {
            let model = Logistic::new().c(1e9).l1_ratio(l1_ratio).solver(solver).fit(&data);
            model.unwrap().convergence().objective
        });
        assert_relative(&[saga], &[auto], 2e-8);
    }
}

#[test]
fn a_signal_in_the_difference_of_two_timestamps_is_found() {
    for (n, p) in [(200, 2), (3000, 300)] {
        let (mut x, y) = sample(n, p, 2, 1.0, 2);
        let mut random = Random::new(3, 0);
        for (mut row, &class) in x.rows_mut().into_iter().zip(&y) {
            row[1] = (1e7 * random.uniform()).round();
            row[0] = (60.0 * (2.0 * f64::from(class) + random.normal())).round();
        }
        let duration = Dataset::new(x.clone(), &y).unwrap();
        x.rows_mut()
            .into_iter()
            .for_each(|mut row| (row[0], row[1]) = (1.7e9 + row[1] + row[0], 1.7e9 + row[1]));
        let ends = Dataset::new(x, &y).unwrap();
        for l1_ratio in [0.0, 1.0] {
            let objective = |data| {
                Logistic::new().l1_ratio(l1_ratio).fit(data).unwrap().convergence().objective
            };
            // The second slope is all that the penalty adds.
            assert_relative(&[objective(&ends)], &[objective(&duration)], 1e-3);
        }
    }
}

#[test]
fn a_far_outlier_on_the_right_side_changes_nothing() {
    let (x, two, three) = grid();
    for (y, last) in [(&two, 1), (&three, 2)] {
        let outlier = y.iter().position(|&class| class == last).unwrap();
        let others: Vec<usize> = (0..60).filter(|&row| row != outlier).collect();
        let without = Dataset::new(&x, y).unwrap().take_rows(&others).unwrap();
        for settings in [Logistic::new(), Logistic::new().l1_ratio(1.0), Logistic::unpenalized()] {
            let expected = parameters(&settings.fit(&without).unwrap());
            for sentinel in [9999.0, 999_999_999.0, 1e12, 1e15, f64::from(f32::MAX), 1e100] {
                let mut x = x.clone();
                x[(outlier, 0)] = sentinel;
                let model = settings.fit(&Dataset::new(&x, y).unwrap());
                let model = model.unwrap_or_else(|e| panic!("{settings:?} {last} {sentinel}: {e}"));
                assert_close(&parameters(&model), &expected, 1e-6);
            }
        }
    }
}

#[test]
fn a_far_outlier_on_the_wrong_side_cancels_its_column() {
    let (x, y, _) = grid();
    let others: Vec<usize> = (0..60).filter(|&row| row != 2).collect();
    let without = Dataset::new(x.select(Axis(1), &[1]), &y).unwrap().take_rows(&others).unwrap();
    let expected = parameters(&Logistic::unpenalized().fit(&without).unwrap());
    for sentinel in [-1e9, -1e15, f64::from(f32::MIN)] {
        let mut x = x.clone();
        x[(2, 0)] = sentinel;
        let model = Logistic::unpenalized().fit(&Dataset::new(&x, &y).unwrap()).unwrap();
        assert_close(&parameters(&model), &[0.0, expected[0], expected[1]], 1e-6);
    }
}

#[test]
fn wide_data_reaches_the_optimum_whatever_its_rows_and_units() {
    for (n_classes, scale, intercept) in [(2, 1.0, true), (4, 1.0, false), (3, 1e7, true)] {
        let (mut x, y) = sample(40, 300, n_classes, 1.0, 5);
        x.column_mut(7).mapv_inplace(|value| scale * (value + 100.0));
        let repeated = x.row(0).to_owned();
        x.row_mut(1).assign(&repeated);
        let weights: Vec<f64> = (0..40).map(|row| f64::from((row + 1) % 5)).collect();
        let data = Dataset::new(&x, &y).unwrap().with_weights(weights).unwrap();
        let settings = Logistic::new().fit_intercept(intercept);
        let [auto, newton] = [Solver::Auto, Solver::Newton]
            .map(|solver| settings.clone().solver(solver).fit(&data).unwrap());
        assert_relative(&[auto.convergence().objective], &[newton.convergence().objective], 1e-8);
        // An intercept holds a slope times a column's offset of 1e9, so the scores stand in for it.
        let [auto, newton] = [auto, newton].map(|model| {
            let scores = model.decision_scores(&x).unwrap();
            model.coefficients().iter().chain(&scores).copied().collect::<Vec<_>>()
        });
        assert_close(&auto, &newton, 1e-3);
    }
}

#[test]
fn repeated_and_constant_columns_need_no_penalty() {
    let (x, two, three) = grid();
    let wider = ndarray::concatenate![Axis(1), x, x, Array2::from_elem((60, 1), 0.1)];
    for (y, solver) in [&two, &three].into_iter().flat_map(|y| SOLVERS.map(|s| (y, s))) {
        let fit =
            |x| Logistic::unpenalized().solver(solver).fit(&Dataset::new(x, y).unwrap()).unwrap();
        let (plain, model) = (fit(&x), fit(&wider));
        assert_relative(&[model.convergence().objective], &[plain.convergence().objective], 1e-8);
        assert!(model.coefficient(4).unwrap().iter().all(|&slope| slope == 0.0));
    }
}

#[test]
fn the_scale_of_the_weights_trades_against_c() {
    let (x, _, y) = grid();
    let data = Dataset::new(&x, &y).unwrap();
    let expected = parameters(&Logistic::new().fit(&data).unwrap());
    for scale in [1e-200, 1e200] {
        let model =
            Logistic::new().c(1.0 / scale).fit(&data.clone().with_weights([scale; 60]).unwrap());
        assert_close(&parameters(&model.unwrap()), &expected, 1e-10);
    }
}
