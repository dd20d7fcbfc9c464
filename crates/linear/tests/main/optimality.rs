//! Lasso and elastic net against their optimality conditions, checked with plain arithmetic.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::common::*;

#[derive(Debug, Clone, Copy)]
struct Options {
    l1_ratio: f64,
    sparse: bool,
    intercept: bool,
    standardize: bool,
    positive: bool,
    factors: bool,
}

const PLAIN: Options = Options {
    l1_ratio: 1.0,
    sparse: false,
    intercept: true,
    standardize: false,
    positive: false,
    factors: false,
};

/// Checks a whole path, and a cold fit at its smallest penalty.
fn assert_optimal(x: &Array2<f64>, y: &[f64], alphas: Alphas, options: Options) {
    let (w, y) = (Array1::from(uneven(y.len())), aview1(y));
    let data = Dataset::new(stored(x, options.sparse), y).unwrap().with_weights(&w).unwrap();
    let w = &w / w.sum();
    let factors: Vec<f64> = (0..x.ncols())
        .map(|j| {
            if !options.factors {
                1.0
            } else if j == 2 {
                0.0
            } else {
                0.5 + (j % 3) as f64
            }
        })
        .collect();
    let net = ElasticNet::new()
        .l1_ratio(options.l1_ratio)
        .fit_intercept(options.intercept)
        .standardize(options.standardize)
        .positive(options.positive)
        .penalty_factors(factors.clone());
    let deviations = w.dot(&(x - w.dot(x)).pow2()).sqrt();
    let scales = deviations
        .mapv(|deviation| if options.standardize && deviation > 0.0 { deviation } else { 1.0 });
    let (lengths, null_loss) = (w.dot(&x.pow2()).sqrt(), w.dot(&y.pow2()) / 2.0);

    let path = net.path(&data, alphas).unwrap();
    assert_eq!(path.failures(), []);
    let top = path.models().next().unwrap();
    assert!(
        options.l1_ratio == 0.0
            || top.coefficients().iter().zip(&factors).all(|(b, f)| b * f == 0.0)
    );
    let cold = net.alpha(*path.alphas().last().unwrap()).fit(&data).unwrap();
    for model in path.models().chain([cold]) {
        let alpha = model.alpha().unwrap();
        let residuals = (&y - x.dot(&aview1(model.coefficients())) - model.intercept()) * &w;
        assert!(if options.intercept {
            residuals.sum().abs() < 1e-9
        } else {
            model.intercept() == 0.0
        });
        assert!(model.duality_gap().unwrap() <= 1e-6 * null_loss, "{:?}", model.duality_gap());
        for (j, (&b, pull)) in model.coefficients().iter().zip(residuals.dot(x)).enumerate() {
            let l1 = alpha * factors[j] * options.l1_ratio * scales[j];
            let l2 = alpha * factors[j] * (1.0 - options.l1_ratio) * scales[j] * scales[j];
            let violation = match b {
                0.0 if options.positive => pull - l1,
                0.0 => pull.abs() - l1,
                _ => (pull - l2 * b - l1 * b.signum()).abs(),
            };
            assert!(b >= 0.0 || !options.positive);
            assert!(
                violation <= 1e-7 * l1 + 1e-9 * lengths[j] * null_loss.sqrt(),
                "{violation:e} in {j} at {alpha}"
            );
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 100, rng_seed: RngSeed::Fixed(0), failure_persistence: None, max_shrink_iters: 0, ..Default::default()
    })]

    #[test]
    fn generated_problems_reach_their_optimum(
        seed: u64,
        n in 5..90_usize,
        p in 1..140_usize,
        filled in prop_oneof![Just(1.0), Just(0.1)],
        l1_ratio in prop_oneof![Just(1.0), Just(1.0), Just(0.5), Just(0.02), Just(0.0)],
        [sparse, intercept, standardize, positive, factors]: [bool; 5],
    ) {
        let (x, y) = generated(seed, n, p, filled);
        let options = Options { l1_ratio, sparse, intercept, standardize, positive, factors };
        assert_optimal(&x, &y, Alphas::auto().count(12), options);
    }
}

#[test]
fn screening_misses_nothing_among_many_columns() {
    for (sparse, filled, l1_ratio) in [(false, 1.0, 1.0), (false, 1.0, 0.1), (true, 0.05, 1.0)] {
        let (x, y) = generated(5, 80, 4000, filled);
        assert_optimal(&x, &y, Alphas::auto().count(30), Options { sparse, l1_ratio, ..PLAIN });
    }
}

#[test]
fn a_single_fit_on_many_columns_is_screened_to_the_same_optimum() {
    let (x, y) = generated(4, 700, 520, 1.0);
    assert_optimal(&x, &y, Alphas::auto().count(3), PLAIN);
}

#[test]
fn nearly_equal_and_repeated_columns_still_reach_the_optimum() {
    for (n, p, sparse) in [(200, 60, false), (40, 200, false), (40, 200, true)] {
        let (x, y) = generated(6, n, p, 1.0);
        let x = Array2::from_shape_fn((n, p), |(i, j)| x[(i, j % 4)] + 1e-3 * x[(i, j / 8 * 8)]);
        assert_optimal(&x, &y, Alphas::auto().count(10).eps(1e-6), Options { sparse, ..PLAIN });
    }
}

#[test]
fn the_duality_gap_bounds_the_distance_to_the_minimum() {
    let (x, y) = generated(7, 60, 300, 0.2);
    let data = Dataset::new(stored(&x, true), y).unwrap();
    for l1_ratio in [1.0, 0.5] {
        let objective = |model: &LinearModel| {
            let b = aview1(model.coefficients());
            let loss = (model.predict(&data).unwrap() - aview1(data.y())).pow2().sum() / 120.0;
            loss + 0.1 * (l1_ratio * b.abs().sum() + (1.0 - l1_ratio) * b.dot(&b) / 2.0)
        };
        let net = ElasticNet::new().alpha(0.1).l1_ratio(l1_ratio);
        let (exact, rough) = (net.fit(&data).unwrap(), net.tol(0.5).fit(&data).unwrap());
        let excess = objective(&rough) - objective(&exact);
        assert!(
            excess > 1e-6 && excess <= rough.duality_gap().unwrap(),
            "{excess} {:?}",
            rough.duality_gap()
        );
    }
}

#[test]
fn wide_columns_that_are_read_in_place_give_the_fits_of_a_copy() {
    let (mut x, y) = generated(6, 30, 90, 1.0);
    x.column_mut(7).fill(0.0);
    let by_column = x.t().as_standard_layout().into_owned().reversed_axes();
    let [copied, in_place] = [x, by_column].map(|x| Dataset::new(x, y.clone()).unwrap());
    for intercept in [true, false] {
        for estimator in [
            Ols::new().fit_intercept(intercept).boxed(),
            RidgeCv::new().folds(LeaveOneOut).fit_intercept(intercept).boxed(),
            ElasticNet::new()
                .alpha(0.05)
                .tol(1e-12)
                .standardize(true)
                .fit_intercept(intercept)
                .boxed(),
        ] {
            assert_near(&fit(estimator.clone(), &in_place), &fit(estimator, &copied), 1e-9);
        }
    }
}

#[test]
fn a_row_of_huge_values_gives_the_optimum_or_an_error_that_names_a_column() {
    for (n, p) in [(200, 6), (40, 90)] {
        let (x, y) = generated(8, n, p, 1.0);
        let fit_with = |code: f64, n_columns: usize| {
            let mut x = x.clone();
            x.row_mut(3).iter_mut().take(n_columns).for_each(|cell| *cell = code);
            let model = Lasso::new().alpha(0.1).fit(&Dataset::new(&x, &y).unwrap())?;
            let errors = (model.predict(&x)? - aview1(&y)).pow2().sum() / (2 * n) as f64;
            Ok::<_, Error>(errors + 0.1 * aview1(model.coefficients()).abs().sum())
        };
        for code in [1e6, 1e7, 1e9, 1e15, 1e38] {
            assert_relative(&[fit_with(code, 1).unwrap()], &[fit_with(1e5, 1).unwrap()], 1e-3);
            match fit_with(code, 2) {
                Ok(objective) => assert_relative(&[objective], &[fit_with(1e5, 2).unwrap()], 1e-3),
                Err(error) => assert!(
                    code > 1e6 && error.to_string().contains("column 1 all but"),
                    "{code} {error}"
                ),
            }
        }
    }
}

#[test]
fn an_offset_in_a_wide_column_moves_only_the_intercept() {
    let (mut x, y) = generated(8, 40, 100, 0.2);
    x.column_mut(1).mapv_inplace(f64::round);
    let slopes = |x: &Array2<f64>, sparse| {
        fit(Lasso::new().alpha(0.1), &Dataset::new(stored(x, sparse), &y).unwrap())
    };
    let expected = slopes(&x, false);
    x.column_mut(1).mapv_inplace(|value| value + 1.7e12);
    for sparse in [false, true] {
        assert_near(&slopes(&x, sparse)[..100], &expected[..100], 1e-6);
    }
}
