//! The kernels against plain loops.

use fitwright_core::{Features, Random, SparseRows};
use fitwright_numeric::*;
use ndarray::{Array1, Array2, Axis, ShapeBuilder, s};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn normal(seed: u64, n: usize, p: usize) -> Array2<f64> {
    let mut random = Random::new(seed, 0);
    Array2::from_shape_fn((n, p), |_| random.normal())
}

fn sparse(x: &Array2<f64>) -> SparseRows<'static> {
    let (mut offsets, mut columns, mut values) = (vec![0], Vec::new(), Vec::new());
    for row in x.rows() {
        for (column, &value) in row.indexed_iter().filter(|cell| *cell.1 != 0.0) {
            columns.push(column as u32);
            values.push(value);
        }
        offsets.push(values.len());
    }
    SparseRows::new(x.ncols(), offsets, columns, values).unwrap()
}

/// The same values in every storage. They must be exact in single precision.
fn layouts(x: &Array2<f64>) -> Vec<Features<'static>> {
    let by_column = Array2::from_shape_fn(x.dim().f(), |at| x[at]);
    let mut backwards = Array2::from_shape_fn(x.dim(), |(i, j)| x[(x.nrows() - 1 - i, j)]);
    backwards.invert_axis(Axis(0));
    let single = x.mapv(|value| value as f32);
    vec![x.clone().into(), by_column.into(), backwards.into(), single.into(), sparse(x).into()]
}

#[track_caller]
fn assert_close(actual: &Array2<f64>, expected: &Array2<f64>, tolerance: f64) {
    assert_eq!(actual.dim(), expected.dim());
    let scale = expected.iter().fold(1.0, |largest, value| value.abs().max(largest));
    for (a, e) in actual.iter().zip(expected) {
        assert!((a - e).abs() <= tolerance * scale, "{a} is not {e}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 40, rng_seed: RngSeed::Fixed(0), failure_persistence: None, ..Default::default()
    })]

    #[test]
    fn moments_and_scores_match_plain_sums_in_every_layout(
        seed: u64, n in 4..400_usize, p in 1..40_usize, cut in 0.0..3.0,
    ) {
        let mut x = normal(seed, n, p).mapv(|v| if v.abs() < cut { 0.0 } else { f64::from(v as f32) });
        x.column_mut(0).mapv_inplace(|v| f64::from(v as f32 + 64.0));
        let y = normal(!seed, n, 1).column(0).to_vec();
        let weights: Vec<f64> = (0..n).map(|i| ((i + 1) % 4) as f64).collect();
        let rows: Vec<usize> = (0..n).filter(|i| i % 5 != 1).collect();
        let columns: Vec<usize> = (0..p).filter(|j| j % 7 != 3).collect();

        let mut table = x.select(Axis(1), &columns);
        table.push_column(ndarray::aview1(&y)).unwrap();
        let table = table.select(Axis(0), &rows);
        let w: Array1<f64> = rows.iter().map(|&row| weights[row]).collect();
        let centred = &table - w.dot(&table) / w.sum();
        let expected = (&centred.t() * &w).dot(&centred);
        let slopes = normal(seed, 3, p);
        for features in layouts(&x) {
            let (rows, columns) = (Some(&rows[..]), Some(&columns[..]));
            let subset = Subset { x: &features, y: Some(&y), weights: Some(&weights), rows, columns };
            assert_close(&Moments::of(&subset).products, &expected, 1e-13);
            let uncentred = (&x.t() * &ndarray::aview1(&weights)).dot(&x);
            assert_close(&gram(&features, Some(&weights)), &uncentred, 1e-13);
            let scores = linear_scores(&features, slopes.view(), &[1.0; 3]);
            assert_close(&scores, &(x.dot(&slopes.t()) + 1.0), 1e-13);
        }
    }

    #[test]
    fn a_penalised_quadratic_meets_its_optimality_conditions(
        seed: u64, n in 2..40_usize, p in 1..60_usize, positive: bool, ridge in prop_oneof![Just(0.0), Just(0.1)],
    ) {
        let x = normal(seed, n, p) * 0.05 + normal(!seed, n, 1);
        let (q, c) = (x.t().dot(&x), x.t().dot(&normal(seed ^ 1, n, 1).column(0)).to_vec());
        let (mut quadratic, mut b) = (Quadratic::new(q.view(), &c), vec![0.0; p]);
        for l1 in [1.0, 0.1, 1e-4] {
            let penalty = Penalty { l1: &vec![l1; p], l2: &vec![ridge * l1; p], positive };
            prop_assert!(quadratic.minimize(&penalty, &vec![1e-10; p], &mut b, 1000));
            let pulls = ndarray::aview1(&c).to_owned() - q.dot(&ndarray::aview1(&b));
            for (&b, &pull) in b.iter().zip(&pulls) {
                prop_assert!(b >= 0.0 || !positive);
                match b {
                    0.0 => prop_assert!(pull <= l1 + 1e-9 && (positive || pull >= -l1 - 1e-9)),
                    _ => prop_assert!((pull - l1 * (b.signum() + ridge * b)).abs() < 1e-9),
                }
            }
        }
    }
}

#[test]
fn moments_of_many_columns_match_plain_sums_with_the_same_bits_on_any_threads() {
    let x = normal(2, 700, 403) + 5.0;
    let weights = normal(3, 700, 1).column(0).mapv(|v| v.max(0.0) + f64::from(v < -0.5));
    let centred = &x - weights.dot(&x) / weights.sum();
    let features = Features::from(x);
    let subset = Subset { weights: weights.as_slice(), ..Subset::new(&features) };
    let [one, three] = [1, 3].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| Moments::of(&subset))
    });
    assert_close(&one.products, &product((&centred.t() * &weights).view(), centred.view()), 1e-13);
    assert_eq!(one, three);
}

#[test]
fn merged_moments_keep_offset_and_constant_columns_exact() {
    let cell = |(i, j): (usize, usize)| [1.7e12 + (i % 7) as f64, 0.1, 0.0][j.min(2)];
    for features in layouts(&Array2::from_shape_fn((70_000, 20), cell)).into_iter().step_by(4) {
        let (first, second): (Vec<usize>, Vec<usize>) = (0..70_000).partition(|i| i % 3 == 1);
        let mut moments = Moments::of(&Subset { rows: Some(&first), ..Subset::new(&features) });
        moments.merge(&Moments::of(&Subset { rows: Some(&second), ..Subset::new(&features) }));
        assert!((moments.products[(0, 0)] / 280_000.0 - 1.0).abs() < 1e-12);
        assert_eq!(moments.products.row(1).to_vec(), [0.0; 20]);
        assert_eq!(moments.means()[..2], [1.7e12 + 3.0, 0.1]);
    }
}

#[test]
fn factorisations_rebuild_their_matrix() {
    let mut x = normal(1, 200, 70);
    let a = x.t().dot(&x);
    for factor in [Cholesky::new(a.clone()).unwrap(), Cholesky::of_rows(x.view())] {
        assert_close(&factor.upper().t().dot(factor.upper()), &a, 1e-13);
        assert_close(&factor.inverse().dot(&a), &Array2::eye(70), 1e-12);
        let mut b = a.column(3).to_vec();
        factor.solve(&mut b);
        assert!(b.iter().enumerate().all(|(j, b)| (b - f64::from(j == 3)).abs() < 1e-12));
    }
    let (values, vectors) = symmetric_eigen(a.view(), &fitwright_core::Context::new()).unwrap();
    assert!(values.is_sorted());
    assert_close(&(&vectors * &Array1::from(values)).dot(&vectors.t()), &a, 1e-13);
    assert!(Cholesky::new(-&a).is_none());

    let copy = x.column(2).to_owned();
    x.column_mut(5).assign(&copy);
    x.column_mut(40).fill(0.0);
    for x in [x.view(), x.slice(s![..30, ..])] {
        let factor = Cholesky::of_rows(x);
        assert_close(&factor.upper().t().dot(factor.upper()), &x.t().dot(&x), 1e-13);
        assert!(factor.smallest_eigenvalue() < 1e-20);
    }
}

#[test]
fn large_factorisations_have_the_same_bits_on_any_threads() {
    // Each is just large enough to be divided. The largest eigendecomposition can be interrupted.
    let noise = normal(0, 1400, 1400);
    let a = &noise + &noise.t() + 200.0 * Array2::<f64>::eye(1400);
    let on = |threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        let eigenvectors = |order: usize| {
            symmetric_eigen(a.slice(s![..order, ..order]), &fitwright_core::Context::new())
                .unwrap()
                .1
        };
        pool.install(|| {
            let factor = Cholesky::new(a.clone()).unwrap();
            let of_rows = Cholesky::of_rows(noise.slice(s![.., ..600])).upper().clone();
            [
                factor.upper().clone(),
                factor.inverse_upper(),
                of_rows,
                eigenvectors(450),
                eigenvectors(600),
            ]
        })
    };
    let (alone, shared) = (on(1), on(4));
    assert_eq!([0, 1, 2, 3, 4].map(|at| alone[at] == shared[at]), [true; 5]);
    assert_close(&product(shared[0].t(), shared[0].view()), &a, 1e-10);
    assert_close(&product(shared[0].view(), shared[1].view()), &Array2::eye(1400), 1e-10);
}

#[test]
fn critical_values_match_closed_forms() {
    let near = |a: f64, b: f64| assert!((a / b - 1.0).abs() < 1e-9, "{a} is not {b}");
    let critical = |reference: Reference| reference.critical_value(0.95).unwrap();
    let z = 1.959963984540054;
    near(critical(Reference::Normal), z);
    near(critical(Reference::StudentT(1.0)), (0.475 * std::f64::consts::PI).tan());
    near(critical(Reference::StudentT(2.0)), 0.95 * (2.0_f64 / (1.0 - 0.95 * 0.95)).sqrt());
    near(critical(Reference::StudentT(5e5)), z + (z * z * z + z) / 2e6);
    near(f_test(3.0, 2.0, 10.0), 1.6_f64.powi(-5));
    near(f_test(0.5, 2.0, 10.0), 1.1_f64.powi(-5));
    assert_eq!([0.0, f64::INFINITY].map(|f| f_test(f, 3.0, 7.0)), [1.0, 0.0]);
    assert!(Reference::Normal.critical_value(95.0).is_err());
}
