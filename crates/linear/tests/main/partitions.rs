//! However the rows are partitioned, the model is that of one machine, to rounding.

use fitwright_check::fit_dealt;
use fitwright_core::Random;
use fitwright_preprocess::{Imputer, OneHot, Prepared, StandardScaler};

use crate::common::*;

type Numbers = Dataset<'static, Regression>;

#[track_caller]
fn check<E: Fit<Regression>>(estimator: &E, data: &Numbers, seed: u64) -> [E::Model; 2] {
    let models = [fit_dealt(estimator, data, &mut Random::new(seed, 0)), estimator.fit(data)];
    let models = models.map(Result::unwrap);
    let [dealt, due] = models.each_ref().map(|model| model.predict(data).unwrap());
    assert_near(&dealt.to_vec(), &due.to_vec(), 1e-7);
    models
}

fn weighted() -> Numbers {
    let (mut x, y) = generated(1, 300, 8, 1.0);
    x.column_mut(6).fill(0.1);
    x.column_mut(5).mapv_inplace(|value| value + 1e4);
    Dataset::new(x, y).unwrap().with_weights(uneven(300)).unwrap().with_names(names()).unwrap()
}

fn names() -> impl Iterator<Item = String> {
    (0..8).map(|column| format!("x{column}"))
}

#[test]
fn single_fits_with_weights_and_offsets() -> Result<()> {
    let offsets = Vec::from_iter((0..300).map(|row| f64::from(row % 7)));
    for (seed, data) in (0..).zip([weighted(), weighted().with_offsets(offsets)?]) {
        let [dealt, due] = check(&Ols::new(), &data, seed);
        assert_near(dealt.coefficients(), due.coefficients(), 1e-10);
        assert_eq!((dealt.coefficients()[6], dealt.rank()), (0.0, due.rank()));
        check(&Ols::new().fit_intercept(false), &data, seed + 2);
        check(&Ridge::new().standardize(true), &data, seed + 4);
        check(&Lasso::new().alpha(0.05).tol(1e-10), &data, seed + 6);
        check(&ElasticNet::new().alpha(0.05).tol(1e-10).positive(true), &data, seed + 8);
    }
    Ok(())
}

#[test]
fn columns_that_nearly_or_wholly_depend_on_others_keep_their_digits() -> Result<()> {
    // These powers have cross-products with a condition number of about 1e14.
    let powers =
        |row: usize| std::array::from_fn::<_, 10, _>(|k| (row as f64 / 200.0).powi(k as i32 + 1));
    let y = Vec::from_iter((0..200).map(|row| powers(row).iter().sum::<f64>()));
    let data = Dataset::new(Vec::from_iter((0..200).map(powers)), y)?;
    assert_near(check(&Ols::new(), &data, 0)[0].coefficients(), &[1.0; 10], 1e-6);

    let (mut x, y) = generated(2, 100, 4, 1.0);
    let twice = 2.0 * &x.column(0);
    x.column_mut(3).assign(&twice);
    let [dealt, due] = check(&Ols::new(), &Dataset::new(x, y)?, 1);
    assert_near(dealt.coefficients(), due.coefficients(), 1e-10);
    Ok(())
}

#[test]
fn paths_are_scored_on_the_same_folds() -> Result<()> {
    let data = weighted();
    let times = Vec::from_iter((0..300).map(|row| f64::from(row * 7 % 90)));
    let variants = [
        data.clone(),
        data.clone().with_times(times)?,
        data.clone().with_groups(Vec::from_iter((0..300).map(|row| row % 31)))?,
        data.take_rows(&Vec::from_iter((0..300).map(|row| row % 170)))?,
    ];
    let compare = |[dealt, due]: [fitwright_linear::LinearCvModel; 2]| {
        let errors = |model: &fitwright_linear::LinearCvModel| {
            Vec::from_iter(model.curve().iter().map(|point| point.mean_error))
        };
        assert_near(&errors(&dealt), &errors(&due), 1e-7);
    };
    for (seed, data) in (0..).zip(&variants) {
        compare(check(&RidgeCv::new().n_alphas(9), data, seed));
        compare(check(&LassoCv::new().n_alphas(9).tol(1e-10), data, seed + 4));
    }
    let net = ElasticNetCv::new().l1_ratios([0.2, 0.9]).n_alphas(5).tol(1e-10);
    compare(check(&net.clone().folds(KFold::new(3).repeats(2).seed(4)), &data, 8));
    compare(check(&net.folds(ShuffleSplit::new(3, Holdout::new(0.2))), &data, 9));
    Ok(())
}

#[test]
fn steps_are_refitted_in_each_fold() -> Result<()> {
    let (mut x, y) = generated(3, 300, 4, 1.0);
    for row in 0..300 {
        // Level 5 has one row, which some fold cannot have seen.
        x[[row, 3]] = if row == 77 { 5.0 } else { (row / 80) as f64 };
        x[[row, 0]] = if row % 5 == 0 { f64::NAN } else { x[[row, 0]] + row as f64 / 50.0 };
    }
    let (data, lasso) =
        (Dataset::new(x, y)?.with_categories([3])?, LassoCv::new().n_alphas(9).tol(1e-10));
    let steps = Imputer::median().then(OneHot::new().drop_first(true)).then(StandardScaler::new());
    let [dealt, due] = check(&steps.then(lasso.clone()), &data, 0);
    assert_near(&[dealt.last().best().mean_error], &[due.last().best().mean_error], 1e-8);
    check(&Prepared::new(lasso.clone()), &data, 1);
    check(&Prepared::new(Ols::new()), &data, 2);
    check(&Prepared::new(lasso), &weighted(), 3);
    Ok(())
}

#[test]
fn what_needs_all_rows_is_refused_by_name_without_any() {
    let refusal = |outcome: Result<()>| outcome.unwrap_err().to_string();
    assert!(
        refusal(RidgeCv::new().folds(LeaveOneOut).check_partitioned()).contains("`leave-one-out`")
    );
    assert!(refusal(Fit::check_partitioned(&QuantileRegressor::new())).contains("`quantile"));
    let encoded = fitwright_preprocess::TargetEncoder::new().then(Ols::new());
    assert!(refusal(encoded.boxed().check_partitioned()).contains("`target-encoder`"));
}
